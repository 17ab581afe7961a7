//! One session of a model: fastembed's, or a fused one where the graph is a profile's.

use std::fs;
use std::path::PathBuf;

use fastembed::{InitOptionsUserDefined, OutputKey, TextEmbedding, UserDefinedEmbeddingModel};

use super::embedder::unit;
use super::fused::{Fused, WEIGHTS_FOLDER};
use crate::fetch::files::ModelFiles;
use crate::graph::fuse::fuse;
use crate::profile::Pooling;
use crate::tokens::Tokens;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// What sessions are opened from.
pub(super) struct Recipe {
    pub environment: ort::environment::Environment,
    pub files: ModelFiles,
    pub graph: PathBuf,
    pub is_pinned: bool,
    pub pooling: Pooling,
    pub max_tokens: usize,
}

pub(super) enum Session {
    Plain(Box<TextEmbedding>, Pooling),
    Fused(Fused),
}

impl Recipe {
    pub fn open(&self) -> Result<Session> {
        let file = fs::read(&self.graph).map_err(|error| format!("{}: {error}", self.graph.display()))?;
        let fused = self.is_pinned.then(|| fuse(&file)).flatten();
        tracing::debug!(graph = %self.graph.display(), fused = fused.is_some(), "opening a session");
        let folder = self.graph.parent().unwrap_or(&self.graph).to_string_lossy();
        if let Some(graph) = fused {
            return Ok(Session::Fused(Fused::open(&self.environment, &graph, &folder, self.pooling)?));
        }
        let mut model = UserDefinedEmbeddingModel::new(file, self.files.tokenizer()?);
        model.pooling =
            Some(if self.pooling == Pooling::Mean { fastembed::Pooling::Mean } else { fastembed::Pooling::Cls });
        model.output_key.clone_from(&self.files.output_key);
        let options = InitOptionsUserDefined::new()
            .with_environment(self.environment.clone())
            .with_max_length(self.max_tokens)
            .with_session_config(WEIGHTS_FOLDER, folder)
            .with_intra_threads(1);
        Ok(Session::Plain(Box::new(TextEmbedding::try_new_from_user_defined(model, options)?), self.pooling))
    }
}

impl Session {
    pub fn embed(&mut self, tokens: &Tokens, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        match self {
            Self::Fused(fused) => {
                Ok(fused.embed(&texts.iter().map(|text| tokens.ids(text)).collect::<Result<Vec<_>>>()?)?)
            }
            Self::Plain(model, Pooling::Last) => texts.iter().map(|text| last_token(model, text)).collect(),
            Self::Plain(model, _) => texts.iter().map(|text| Ok(model.embed([text], None)?.concat())).collect(),
        }
    }
}

/// fastembed pools by the first token or by the mean only.
fn last_token(model: &mut TextEmbedding, text: &str) -> Result<Vec<f32>> {
    let outputs = model.transform([text], None)?.into_raw();
    let tokens = outputs[0].select_output(&&[OutputKey::OnlyOne, OutputKey::ByName("last_hidden_state")][..])?;
    let last = tokens.rows().into_iter().last().map(|row| row.to_vec());
    Ok(last.and_then(unit).unwrap_or_default())
}

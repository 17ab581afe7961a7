//! Runs a model on this machine, through fastembed.
//!
//! Each text is embedded alone, on the caller's thread. With dynamic int8 a batch would make a vector depend on its
//! neighbours, and a worker for each core is the fastest arrangement anyway. Queries have sessions of their own, so they
//! never wait behind passages.

use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use fastembed::{InitOptionsUserDefined, OutputKey, TextEmbedding, UserDefinedEmbeddingModel};
use pincite_core::process::cores;
use pincite_core::{Error, Result};

use super::embedder::{Embed, Role, cannot_load, unit};
use super::pool::Pool;
use crate::fetch::files::ModelFiles;
use crate::fetch::runtime;
use crate::graph::Output;
use crate::profile::Pooling;
use crate::spec::ModelSpec;

/// Each session has a tokenizer of its own, and a query takes a few milliseconds.
const MAX_QUERY_SESSIONS: usize = 2;

pub(crate) struct Onnx {
    spec: ModelSpec,
    files: ModelFiles,
    graph: PathBuf,
    pooling: Option<Pooling>,
    queries: Pool<TextEmbedding>,
    passages: Pool<TextEmbedding>,
    answers_queries: AtomicBool,
}

impl Onnx {
    pub fn load(spec: &ModelSpec, files: ModelFiles, downloading: &dyn Fn()) -> Result<Self> {
        let pooling = spec.input().pooling.or(files.pooling);
        let output = if pooling == Some(Pooling::First) { Output::FirstToken } else { Output::Tokens };
        let graph = files.obtain_graph(spec.contents.as_deref().unwrap_or_default(), output, downloading)?.shared();
        let model = Self {
            spec: spec.clone(),
            files,
            graph,
            pooling,
            queries: Pool::new(MAX_QUERY_SESSIONS.min(cores())),
            passages: Pool::new(cores()),
            answers_queries: AtomicBool::new(false),
        };
        model.queries.with(|| model.open(), |_| ())?;
        Ok(model)
    }

    fn open(&self) -> Result<TextEmbedding> {
        let graph = fs::read(&self.graph).map_err(Error::io("read the model's file", &self.graph))?;
        let mut model = UserDefinedEmbeddingModel::new(graph, self.files.tokenizer()?);
        model.pooling =
            self.pooling.map(|it| if it == Pooling::Mean { fastembed::Pooling::Mean } else { fastembed::Pooling::Cls });
        model.output_key.clone_from(&self.files.output_key);
        let folder = self.graph.parent().unwrap_or(&self.graph).to_string_lossy();
        let options = InitOptionsUserDefined::new()
            .with_environment(runtime::environment()?)
            .with_max_length(self.spec.input().max_tokens)
            .with_session_config("session.model_external_initializers_file_folder_path", folder)
            .with_intra_threads(1);
        TextEmbedding::try_new_from_user_defined(model, options).map_err(|error| cannot_load(&self.spec, &error))
    }
}

impl Embed for Onnx {
    fn embed(&self, role: Role, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        let run = |session: &mut TextEmbedding| {
            let vectors = texts.iter().map(|text| match self.pooling {
                Some(Pooling::Last) => last_token(session, text),
                _ => session.embed([text], None).map(|vectors| vectors.concat()),
            });
            vectors.collect::<Result<_, _>>().map_err(|error| {
                Error::unavailable(format!("the model {} failed: {error}", self.spec.name)).caused_by(error)
            })
        };
        if role == Role::Query {
            self.expect_queries();
            return self.queries.with(|| self.open(), run)?;
        }
        let spare = || (!self.answers_queries.load(Ordering::Relaxed)).then(|| self.queries.remove()).flatten();
        self.passages.with(|| spare().map_or_else(|| self.open(), Ok), run)?
    }

    fn batch_size(&self) -> usize {
        1
    }

    fn expect_queries(&self) {
        self.answers_queries.store(true, Ordering::Relaxed);
    }

    fn shrink(&self) {
        while self.passages.len() > 1 && self.passages.remove().is_some() {}
    }
}

/// fastembed pools by the first token or by the mean only.
fn last_token(session: &mut TextEmbedding, text: &str) -> fastembed::Result<Vec<f32>> {
    let outputs = session.transform([text], None)?.into_raw();
    let tokens = outputs[0].select_output(&&[OutputKey::OnlyOne, OutputKey::ByName("last_hidden_state")][..])?;
    let last = tokens.rows().into_iter().last().map(|row| row.to_vec());
    Ok(last.and_then(unit).unwrap_or_default())
}

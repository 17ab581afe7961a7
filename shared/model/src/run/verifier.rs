//! A small language model that is asked whether a passage answers a question.

use std::path::PathBuf;

use ort::session::Session;
use ort::value::Tensor;
use pincite_core::process::cores;
use pincite_core::{Error, Result};
use tokenizers::Tokenizer;

use super::pool::Pool;
use crate::fetch::files::{ModelFiles, TOKENIZER};
use crate::fetch::runtime;
use crate::graph::{IDS, MASK, MAX_GRAPH_TOKENS, Output};
use crate::profile::pinned::VERIFIER;
use crate::tokens::split::truncate;

const MAX_SESSIONS: usize = 2;
const MAX_QUESTION_TOKENS: usize = 96;

/// The tokens of `yes` and `no` in the pinned tokenizer.
const REPLIES: [usize; 2] = [4273, 150];

pub struct Verifier {
    tokenizer: Tokenizer,
    graph: PathBuf,
    sessions: Pool<Session>,
}

impl Verifier {
    /// `downloading` is told of each download. Without it there are none.
    pub(crate) fn load(downloading: Option<&dyn Fn()>) -> Result<Self> {
        let mut files = ModelFiles::pinned(&VERIFIER)?;
        match downloading {
            Some(downloading) => runtime::load(downloading)?,
            None => files = runtime::environment().map(|_| files.without_downloads())?,
        }
        let downloading = downloading.unwrap_or(&|| {});
        files.obtain_tokenizer(downloading)?;
        let graph = files.obtain_graph("", Output::Reply(REPLIES), downloading)?.shared();
        let mut tokenizer = Tokenizer::from_bytes(files.read(TOKENIZER)?).map_err(failed)?;
        tokenizer.with_padding(None).with_truncation(None).map_err(failed)?;
        let verifier = Self { tokenizer, graph, sessions: Pool::new(MAX_SESSIONS.min(cores())) };
        verifier.sessions.with(|| verifier.open(), |_| ())?;
        Ok(verifier)
    }

    fn open(&self) -> Result<Session> {
        let environment = runtime::environment()?;
        let open = || -> ort::Result<Session> {
            Session::builder(&environment)?.with_intra_threads(1)?.commit_from_file(&self.graph)
        };
        open().map_err(failed)
    }

    /// The log of the odds that it replies yes rather than no.
    pub fn odds(&self, question: &str, passage: &str) -> Result<f32> {
        let question = truncate(&self.tokenizer, question, MAX_QUESTION_TOKENS);
        let asking = format!("Does the passage above answer this question: {question}\n\nOPTIONS:\n- yes\n- no");
        let [passage, asking] =
            [(passage, false), (&asking, true)].map(|(text, ends)| self.tokenizer.encode(text, ends));
        let (passage, asking) = (passage.map_err(failed)?, asking.map_err(failed)?);
        let passage = passage.get_ids().iter().take(MAX_GRAPH_TOKENS.saturating_sub(asking.len()));
        let ids: Vec<i64> = passage.chain(asking.get_ids()).map(|id| i64::from(*id)).collect();
        let shape = [1, ids.len()];
        let run = |session: &mut Session| -> ort::Result<f32> {
            let (ids, mask) = (Tensor::from_array((shape, ids))?, Tensor::from_array((shape, vec![1_i64; shape[1]]))?);
            let outputs = session.run(ort::inputs![IDS => ids, MASK => mask])?;
            let (_, odds) = outputs[0].try_extract_tensor::<f32>()?;
            Ok(odds[0] - odds[1])
        };
        self.sessions.with(|| self.open(), run)?.map_err(failed)
    }
}

fn failed(error: impl std::fmt::Display) -> Error {
    Error::unavailable(format!("the reader model failed ({error}); delete {} from the cache", VERIFIER.folder))
}

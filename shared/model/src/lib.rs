//! Text to vectors. Documents, code, notes and queries are all embedded by this code.

#![allow(missing_docs, reason = "only pincite's own crates use this one")]

mod files;
mod loader;
mod pool;
mod runtime;
mod spec;
mod split;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use fastembed::{InitOptionsUserDefined, TextEmbedding};
pub use files::is_fetched;
pub use loader::{Loader, Patience};
use pool::Pool;
pub use runtime::runtime_library;
pub use spec::{DEFAULT_MODEL, ModelSpec};
pub use split::{count, split_to_fit, truncate};
pub use tokenizers::Tokenizer;

use pincite_core::process::{cores, expand_home, variable};
use pincite_core::{Error, Result};

/// The longest input, marker tokens included. The default model was trained on no more.
const MAX_INPUT_TOKENS: usize = 256;

/// Sessions for queries. Each holds a copy of the weights, and a query takes a few milliseconds.
const MAX_QUERY_SESSIONS: usize = 2;

/// The per-user folder that holds models and the runtime.
pub fn cache_dir() -> Result<PathBuf> {
    variable("PINCITE_CACHE")
        .map(|dir| expand_home(dir.as_ref()))
        .or_else(|| Some(dirs::cache_dir()?.join("pincite")))
        .ok_or_else(|| Error::unavailable("there is no home folder to keep the model in; set PINCITE_CACHE"))
}

/// A loaded model.
///
/// Each call embeds one text on one thread. With dynamic int8 a batch would make a vector depend on its neighbours,
/// and a worker for each core is the fastest arrangement anyway. Queries have sessions of their own, so they never
/// wait behind an ingest.
pub struct Embedder {
    spec: ModelSpec,
    files: files::ModelFiles,
    tokenizer: Tokenizer,
    max_passage_tokens: usize,
    queries: Pool<TextEmbedding>,
    passages: Pool<TextEmbedding>,
    answers_queries: AtomicBool,
}

impl Embedder {
    fn load(spec: &ModelSpec, files: files::ModelFiles) -> Result<Self> {
        let session = open_session(spec, &files)?;
        let mut tokenizer = session.tokenizer.clone();
        let max_input_tokens = tokenizer.get_truncation().map_or(MAX_INPUT_TOKENS, |limit| limit.max_length);
        // A tokenizer that truncates or pads cannot count.
        tokenizer.with_padding(None).with_truncation(None).map_err(|error| cannot_load(spec, &error))?;
        let overhead = tokenizer.encode(spec.prefixes().1, true).map_err(|error| cannot_load(spec, &error))?.len();
        Ok(Self {
            spec: spec.clone(),
            files,
            tokenizer,
            max_passage_tokens: max_input_tokens.saturating_sub(overhead),
            queries: Pool::new(MAX_QUERY_SESSIONS.min(cores()), vec![session]),
            passages: Pool::new(cores(), Vec::new()),
            answers_queries: AtomicBool::new(false),
        })
    }

    pub fn spec(&self) -> &ModelSpec {
        &self.spec
    }

    /// The model's tokenizer, with truncation and padding off.
    pub fn tokenizer(&self) -> &Tokenizer {
        &self.tokenizer
    }

    /// The most tokens of a passage, markers not counted, that the model sees whole.
    pub fn max_passage_tokens(&self) -> usize {
        self.max_passage_tokens
    }

    /// Keeps the loaded session for queries. Until then, an ingest may take it.
    pub fn expect_queries(&self) {
        self.answers_queries.store(true, Ordering::Relaxed);
    }

    /// The unit vector of a query.
    pub fn embed_query(&self, text: &str) -> Result<Vec<f32>> {
        self.expect_queries();
        let text = format!("{}{text}", self.spec.prefixes().0);
        self.queries.with(|| open_session(&self.spec, &self.files), |session| self.run(session, &text))?
    }

    /// The unit vector of a passage. As many threads as there are cores may call this at once without waiting.
    pub fn embed_passage(&self, text: &str) -> Result<Vec<f32>> {
        let text = format!("{}{text}", self.spec.prefixes().1);
        let open = || {
            let spare = (!self.answers_queries.load(Ordering::Relaxed)).then(|| self.queries.remove()).flatten();
            spare.map_or_else(|| open_session(&self.spec, &self.files), Ok)
        };
        self.passages.with(open, |session| self.run(session, &text))?
    }

    /// Gives back the memory of the idle passage sessions but one.
    pub fn shrink(&self) {
        while self.passages.len() > 1 && self.passages.remove().is_some() {}
    }

    fn run(&self, session: &mut TextEmbedding, text: &str) -> Result<Vec<f32>> {
        let name = &self.spec.name;
        let vectors = session.embed([text], None);
        let vector = vectors.map_err(|error| Error::unavailable(format!("the model {name} failed: {error}")))?.concat();
        if vector.len() != self.spec.dimension || !vector.iter().all(|value| value.is_finite()) {
            return Err(Error::unavailable(format!(
                "the model {name} gave {} values where {} finite ones were expected; choose another with --model",
                vector.len(),
                self.spec.dimension
            )));
        }
        Ok(vector)
    }
}

fn open_session(spec: &ModelSpec, files: &files::ModelFiles) -> Result<TextEmbedding> {
    let options = InitOptionsUserDefined::new()
        .with_environment(runtime::environment()?)
        .with_max_length(MAX_INPUT_TOKENS)
        .with_intra_threads(1);
    TextEmbedding::try_new_from_user_defined(files.read()?, options).map_err(|error| cannot_load(spec, &error))
}

fn cannot_load(spec: &ModelSpec, error: &dyn std::fmt::Display) -> Error {
    Error::unavailable(format!(
        "the model {} cannot be loaded ({error}); replace its files, or choose another with --model",
        spec.name
    ))
}

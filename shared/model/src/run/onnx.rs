//! Runs a model on this machine.
//!
//! Each passage is embedded alone, on the caller's thread. With dynamic int8 a batch would make a vector depend on its
//! neighbours, and a worker for each core is the fastest arrangement anyway. Queries have sessions of their own, so they
//! never wait behind passages. A query is embedded alone too, while its other phrasings share a pass beside it.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use pincite_core::process::cores;
use pincite_core::{Error, Result};

use super::beside::beside;
use super::embedder::{Embed, Role, cannot_load};
use super::pool::Pool;
use super::session::{Recipe, Session};
use crate::fetch::files::ModelFiles;
use crate::fetch::runtime;
use crate::graph::Output;
use crate::profile::Pooling;
use crate::spec::ModelSpec;
use crate::tokens::Tokens;

/// Each keeps its working memory, and a query takes a few milliseconds.
const MAX_QUERY_SESSIONS: usize = 2;

pub(crate) struct Onnx {
    spec: ModelSpec,
    recipe: Recipe,
    pub tokens: Arc<Tokens>,
    queries: Pool<Session>,
    passages: Pool<Session>,
    answers_queries: AtomicBool,
}

impl Onnx {
    /// `tokens` is called last, so that the tokenizer can load meanwhile.
    pub fn load(
        spec: &ModelSpec,
        files: &ModelFiles,
        tokens: impl FnOnce() -> Result<Arc<Tokens>>,
        downloading: &dyn Fn(),
    ) -> Result<Self> {
        runtime::load(downloading)?;
        let pooling = spec.input().pooling.or(files.pooling).unwrap_or(Pooling::First);
        let output = if pooling == Pooling::First { Output::FirstToken } else { Output::Tokens };
        let recipe = Recipe {
            environment: runtime::environment()?,
            graph: files.obtain_graph(spec.contents.as_deref().unwrap_or_default(), output, downloading)?.shared(),
            is_pinned: spec.profile().is_some(),
            pooling,
            files: files.clone(),
            max_tokens: spec.input().max_tokens,
        };
        let queries = Pool::new(MAX_QUERY_SESSIONS.min(cores()));
        queries.with(|| recipe.open().map_err(|error| cannot_load(spec, &error)), |_| ())?;
        let (passages, answers_queries) = (Pool::new(cores()), AtomicBool::new(false));
        Ok(Self { spec: spec.clone(), recipe, tokens: tokens()?, queries, passages, answers_queries })
    }

    fn pass(&self, role: Role, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        let failed = |error: &dyn Display| Error::unavailable(format!("the model {} failed: {error}", self.spec.name));
        let spare = || (!self.answers_queries.load(Ordering::Relaxed)).then(|| self.queries.remove()).flatten();
        let open = || spare().map_or_else(|| self.recipe.open().map_err(|error| cannot_load(&self.spec, &error)), Ok);
        let sessions = if role == Role::Query { &self.queries } else { &self.passages };
        sessions.with(open, |session| session.embed(&self.tokens, texts))?.map_err(|error| failed(&error))
    }
}

impl Embed for Onnx {
    fn embed(&self, role: Role, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        if role == Role::Query {
            self.expect_queries();
            if texts.len() > 1 {
                let (query, others) = beside(|| self.pass(role, &texts[..1]), || self.pass(role, &texts[1..]));
                return Ok([query?, others?].concat());
            }
        }
        Ok(texts.chunks(1).map(|text| self.pass(role, text)).collect::<Result<Vec<_>>>()?.concat())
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

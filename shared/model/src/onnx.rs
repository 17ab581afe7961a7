//! Runs a model on this machine, through fastembed.
//!
//! Each text is embedded alone, on the caller's thread. With dynamic int8 a batch would make a vector depend on its
//! neighbours, and a worker for each core is the fastest arrangement anyway. Queries have sessions of their own, so they
//! never wait behind passages.
//!
//! Sessions share the weights. ONNX Runtime writes them into the cache once, packed as its kernels want them, and every
//! session of every process maps that one file.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use fastembed::{InitOptionsUserDefined, TextEmbedding, UserDefinedEmbeddingModel};
use ort::session::Session;
use ort::session::builder::GraphOptimizationLevel;
use pincite_core::hash::hex_digest;
use pincite_core::lock::FileLock;
use pincite_core::process::cores;
use pincite_core::{Error, Result};

use crate::cache::{cache_dir, digest_of, note_digest, sound_digest};
use crate::embedder::{Embed, Role, cannot_load};
use crate::files::ModelFiles;
use crate::pool::Pool;
use crate::runtime;
use crate::spec::ModelSpec;

/// Each session has a tokenizer of its own, and a query takes a few milliseconds.
const MAX_QUERY_SESSIONS: usize = 2;

const PACKED_FILES: [&str; 2] = ["graph.onnx", "weights"];

pub(crate) struct Onnx {
    spec: ModelSpec,
    files: ModelFiles,
    graph: PathBuf,
    queries: Pool<TextEmbedding>,
    passages: Pool<TextEmbedding>,
    answers_queries: AtomicBool,
}

impl Onnx {
    pub fn load(spec: &ModelSpec, files: ModelFiles) -> Result<Self> {
        // A cache that cannot be written costs memory, and nothing else.
        let graph = packed(spec, &files.graph()).unwrap_or_else(|error| {
            tracing::debug!("each session has its own weights: {error}");
            files.graph()
        });
        let model = Self {
            spec: spec.clone(),
            files,
            graph,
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
        model.pooling.clone_from(&self.files.pooling);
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
            let vectors = texts.iter().map(|text| session.embed([text], None).map(|vectors| vectors.concat()));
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

/// The graph of the model's packed form, which is made first if the cache does not have it whole.
fn packed(spec: &ModelSpec, original: &Path) -> Result<PathBuf> {
    let key = hex_digest(&[spec.contents.as_deref().unwrap_or_default(), ort::info(), std::env::consts::ARCH]);
    let dir = cache_dir()?.join("packed").join(key);
    let is_whole = || PACKED_FILES.iter().all(|name| sound_digest(&dir.join(name), None).is_some());
    if !is_whole() {
        let _lock = FileLock::take(&dir.join("pack.lock"))?;
        if !is_whole() {
            let draft = dir.join("draft");
            let _ = fs::remove_dir_all(&draft);
            fs::create_dir(&draft).map_err(Error::io("create", &draft))?;
            let outcome = pack(original, &draft).and_then(|()| move_in(&draft, &dir));
            let _ = fs::remove_dir_all(&draft);
            outcome?;
        }
    }
    Ok(dir.join(PACKED_FILES[0]))
}

fn pack(original: &Path, draft: &Path) -> Result<()> {
    let (environment, [graph, weights]) = (runtime::environment()?, PACKED_FILES);
    let write = || -> ort::Result<Session> {
        Session::builder(&environment)?
            // The last level would tie the graph to this processor.
            .with_optimization_level(GraphOptimizationLevel::Level2)?
            .with_intra_threads(1)?
            .with_optimized_model_path(draft.join(graph))?
            .with_config_entry("session.optimized_model_external_initializers_file_name", weights)?
            .with_config_entry("session.optimized_model_external_initializers_min_size_in_bytes", "4096")?
            .with_config_entry("session.save_external_prepacked_constant_initializers", "1")?
            .commit_from_file(original)
    };
    write().map(drop).map_err(|error| Error::unavailable(error.to_string()))
}

/// By renaming, since other processes may have the old files mapped.
fn move_in(draft: &Path, dir: &Path) -> Result<()> {
    PACKED_FILES.iter().try_for_each(|name| {
        let (from, to) = (draft.join(name), dir.join(name));
        let digest = digest_of(&from).and_then(|digest| fs::rename(&from, &to).map(|()| digest));
        note_digest(&to, &digest.map_err(Error::io("write", &to))?)
    })
}

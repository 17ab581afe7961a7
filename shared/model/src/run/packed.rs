//! Lets sessions share a model's weights. ONNX Runtime writes them into the cache once, packed as its kernels want
//! them, and every session of every process maps that one file.

use std::fs;
use std::path::{Path, PathBuf};

use ort::session::Session;
use ort::session::builder::GraphOptimizationLevel;
use pincite_core::hash::hex_digest;
use pincite_core::lock::FileLock;
use pincite_core::{Error, Result};

use crate::fetch::cache::{cache_dir, digest_of, note_digest, sound_digest};
use crate::fetch::files::Graph;
use crate::fetch::runtime;

const PACKED_FILES: [&str; 2] = ["graph.onnx", "weights"];

impl Graph {
    /// The file that sessions should open.
    pub fn shared(self) -> PathBuf {
        // A cache that cannot be written costs memory, and nothing else.
        packed(&self).unwrap_or_else(|error| {
            tracing::debug!("each session has its own weights: {error}");
            self.path
        })
    }
}

/// The graph of the model's packed form, which is made first if the cache does not have it whole.
fn packed(original: &Graph) -> Result<PathBuf> {
    let key = hex_digest(&[&original.digest, ort::info(), std::env::consts::ARCH]);
    let dir = cache_dir()?.join("packed").join(key);
    let is_whole = || PACKED_FILES.iter().all(|name| sound_digest(&dir.join(name), None).is_some());
    if !is_whole() {
        let _lock = FileLock::take(&dir.join("pack.lock"))?;
        if !is_whole() {
            let draft = dir.join("draft");
            let _ = fs::remove_dir_all(&draft);
            fs::create_dir(&draft).map_err(Error::io("create", &draft))?;
            let outcome = pack(&original.path, &draft).and_then(|()| move_in(&draft, &dir));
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

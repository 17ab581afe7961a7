//! The project toolkit: what a coding agent must know before it touches a file.
//!
//! The sources are folders that other tools keep, and any of them may be missing or malformed. Reading never writes
//! into the project; only `openspec::transaction` does, and only below the OpenSpec folder.

mod budget;
mod config;
mod files;
mod index;
mod markdown;
mod openspec;
mod recall;
mod sources;
mod template;
mod tools;
mod tree;
mod view;
mod words;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pincite_shared::{Error, Result};
use serde_json::Value;

use self::files::Files;
pub(crate) use self::tools::all as tools;
use crate::app::App;
use crate::indexer::Indexer;

/// The most names that an error offers in place of a wrong one.
const MAX_SUGGESTIONS: usize = 20;
/// How long a single call waits for the index. What is indexed by then is kept for the next call.
const ONE_CALL_PATIENCE: Duration = Duration::from_secs(20);

/// A project's folder, with the cache of what has been read from it.
pub(crate) struct Project {
    files: Files,
    config_file: Option<PathBuf>,
}

impl Project {
    /// `root` must be canonical. Nothing is read until a tool needs it.
    pub(crate) fn new(root: PathBuf, config_file: Option<PathBuf>) -> Self {
        Self { files: Files::new(root), config_file }
    }
}

/// A command that runs once has no background, so a tool that searches the project gets it indexed first.
pub(crate) fn index_for_one_call(app: &Arc<App>, tool: &str, arguments: &Value) -> Result<()> {
    let is_offered = app.tools(&app.own_caller()).any(|offered| offered.name == tool);
    if is_offered && tools::searches(tool, arguments) && !app.options.read_only {
        Indexer::start(app, app.project_dir.iter())?;
        let start = Instant::now();
        while app.indexer.is_indexing() && start.elapsed() < ONE_CALL_PATIENCE {
            std::thread::sleep(Duration::from_millis(5));
        }
    }
    Ok(())
}

/// The refusal of a name, with the names that exist, likeliest first.
fn unknown_name<'a>(what: &str, given: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let given = markdown::shorten(given, 100);
    let mut known: Vec<_> = known.collect();
    let words = words::Words::of(&given);
    known.sort_by_cached_key(|name| words.share_in(&words::Words::of(name)) == 0.0);
    let more = if known.len() > MAX_SUGGESTIONS { " and more" } else { "" };
    Error::not_found(match known[..known.len().min(MAX_SUGGESTIONS)].join(", ") {
        names if names.is_empty() => format!("there is no {what} `{given}`: the project has none"),
        names => format!("there is no {what} `{given}`; there are {names}{more}"),
    })
}

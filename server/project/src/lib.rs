//! The project toolkit: what a coding agent must know before it touches a file.
//!
//! The sources are folders that other tools keep, and any of them may be missing or malformed. Reading never writes
//! into the project; only `openspec::transaction` does, and only below the OpenSpec folder.

#![allow(missing_docs, reason = "only pincite's own crates use this one")]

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

use pincite_shared::{Collection, Error};
pub use pincite_tool::IndexState;

use self::files::Files;
pub use self::tools::{all as tools, searches};

/// The most names that an error offers in place of a wrong one.
const MAX_SUGGESTIONS: usize = 20;

/// A project's folder, with the cache of what has been read from it.
pub struct Project {
    files: Files,
    config_file: Option<PathBuf>,
    collection: Arc<Collection>,
    /// How this process's indexing of the project stands, if it indexes it.
    index_state: Box<dyn Fn() -> Option<IndexState> + Send + Sync>,
}

impl Project {
    /// `root` must be canonical. Nothing is read until a tool needs it.
    pub fn new(
        root: PathBuf,
        config_file: Option<PathBuf>,
        collection: Arc<Collection>,
        index_state: impl Fn() -> Option<IndexState> + Send + Sync + 'static,
    ) -> Self {
        Self { files: Files::new(root), config_file, collection, index_state: Box::new(index_state) }
    }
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

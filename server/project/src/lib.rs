//! The project toolkit: what a coding agent must know before it touches a file.
//!
//! The sources are folders that other tools keep, and any of them may be missing or malformed. Reading never writes
//! into the project; only `openspec::transaction` does, and only below the OpenSpec folder.

#![allow(missing_docs, reason = "only pincite's own crates use this one")]

mod budget;
mod code_map;
mod config;
mod files;
mod focus;
mod folder;
mod index;
mod markdown;
mod names;
mod openspec;
mod paths;
mod project;
mod recall;
mod sources;
mod standing;
mod template;
mod tools;
mod tree;
mod unity;
mod view;
mod words;

pub use pincite_tool::IndexState;

pub use self::project::Project;
pub use self::tools::{all as tools, is_unused, searches};

//! A root that is a copy of another tool's collection, and the documents that its points became.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Where a root's documents are copied from, and how. It holds no key.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Import {
    pub url: String,
    pub collection: String,
    /// The payload fields of each role that does not have its default ones.
    pub fields: BTreeMap<String, Vec<String>>,
    /// The payload fields and values of the points that are not wanted.
    pub leave_out: Vec<(String, String)>,
    /// The repository's folder, as the payloads' absolute paths have it.
    pub strip_prefix: Option<String>,
    /// When the last run ended. `None` from the start of a run until its end.
    pub finished_ms: Option<i64>,
    /// How many points that run could not use.
    pub unusable: usize,
}

impl Import {
    /// An import's documents are listed in this many parts, so that they are never all in memory.
    pub const PARTS: usize = 256;
}

/// The mark of a document that was a point of another tool's collection.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Imported {
    /// Its text starts with this many empty lines, so that its line numbers are its file's. They are not stored.
    pub blank_lines: usize,
}

//! When a file last lost text. A hit carries no version, so this is what tells its text's move from its deletion.
//!
//! It holds no name, and nothing of text that has gone.

use pincite_core::hash::hex_digest;
use serde::{Deserialize, Serialize};

use crate::access::Access;
use crate::entry::Entry;

/// Its times are those at which ingest runs started, as in [`crate::FileRecord::first_ms`].
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Loss {
    /// A [`Loss::key_of`].
    pub key: String,
    /// A [`Loss::key_of`] its root's name.
    pub root: String,
    /// An [`Loss::audience_of`] the file.
    pub audience: String,
    pub edited_ms: Option<i64>,
    pub removed_ms: Option<i64>,
    /// Hashes of its lines that stood more than once under the same headings, in order. `thinned` are those of which
    /// an edit took some and left others.
    pub doubled: Vec<u32>,
    pub thinned: Vec<u32>,
}

impl Loss {
    pub fn key_of(file: &str) -> String {
        hex_digest(&[file])
    }

    pub fn audience_of(access: Option<&Access>) -> String {
        let hidden = access.filter(|access| !access.is_public());
        hidden.map(|access| hex_digest(&[&serde_json::json!(access).to_string()])).unwrap_or_default()
    }
}

impl Entry for Loss {
    const KIND: &'static str = "loss";

    fn key(&self) -> String {
        self.key.clone()
    }

    fn groups(&self) -> Vec<String> {
        vec![self.root.clone()]
    }
}

//! What an owner has said of who sees a folder, a file or an import. It outlives the roots that are there.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::access::{Access, Visibility};
use crate::entry::Entry;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Place {
    /// Canonical. An import has `qdrant:COLLECTION/ROOT`.
    pub path: PathBuf,
    /// The file system's ids of the folders that have been at this path. They are this place wherever they move.
    pub ids: Vec<u64>,
    /// `None` if its owner has made it public.
    pub access: Option<Access>,
    /// Whether the documents that were stored before it changed have been given its access.
    pub is_applied: bool,
}

impl Entry for Place {
    const KIND: &'static str = "place";

    fn key(&self) -> String {
        self.path.to_string_lossy().into_owned()
    }
}

impl Access {
    /// For a document that only the operator sees. No caller is bound to the empty name.
    pub fn nobody() -> Self {
        Self { visibility: Visibility::Private, agent: String::new(), team: None, unbound: false }
    }

    pub fn is_nobodys(&self) -> bool {
        self.agent.is_empty()
    }
}

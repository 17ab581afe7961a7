//! What is remembered of a file that was not public, so that it is recognized elsewhere. It holds digests, never text.

use serde::{Deserialize, Serialize};

use crate::access::Access;
use crate::entry::Entry;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trace {
    /// A digest that similar versions of one file share, so that the later replaces the earlier.
    pub key: String,
    pub access: Access,
    /// The file system's id of the file.
    pub file: Option<u64>,
    /// The ids of the folders between the file and its place.
    pub folders: Vec<u64>,
    /// A digest of all its sentences, until its owner lifts any.
    pub text: Option<u64>,
    /// The digests of its sentences that are at most `limit`, without those that a wider audience has.
    pub sentences: Vec<u64>,
    /// The others that are at most `limit`.
    pub common: Vec<u64>,
    pub limit: u64,
    /// Whether what a wider audience had already has been taken out.
    pub is_checked: bool,
}

impl Trace {
    /// The group of those that are not checked yet.
    pub const UNCHECKED: &str = "unchecked";

    /// Whether it has nothing left to recognize.
    pub fn is_empty(&self) -> bool {
        self.file.is_none() && self.folders.is_empty() && self.sentences.is_empty()
    }
}

impl Entry for Trace {
    const KIND: &'static str = "trace";

    fn key(&self) -> String {
        self.key.clone()
    }

    fn groups(&self) -> Vec<String> {
        Vec::from_iter((!self.is_checked).then(|| Self::UNCHECKED.into()))
    }
}

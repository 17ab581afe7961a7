//! What was deleted on purpose, so that a dump from before does not bring it back. It holds no text and no name.

use std::path::Path;

use pincite_core::hash::hex_digest;
use serde::{Deserialize, Serialize};

use crate::entry::Entry;

#[derive(Clone, Copy)]
pub enum Deleted<'a> {
    /// The put document that was stored under this source.
    Document(&'a str),
    /// Everything that this agent had written.
    Agent(&'a str),
    /// A root that was erased with its agent.
    Folder(&'a Path),
}

impl Deleted<'_> {
    pub fn key(self) -> String {
        match self {
            Self::Document(source) => hex_digest(&["document", source]),
            Self::Agent(agent) => hex_digest(&["agent", agent]),
            Self::Folder(path) => hex_digest(&["folder", &path.to_string_lossy()]),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Deletion {
    /// A [`Deleted::key`].
    pub key: String,
    /// What was written up to this time is deleted.
    pub until_ms: i64,
}

impl Entry for Deletion {
    const KIND: &'static str = "deletion";

    fn key(&self) -> String {
        self.key.clone()
    }
}

//! A document as an earlier reader gave it. It is kept while its file's bytes stay the same, so that an upgrade of
//! pincite breaks no citation.

use serde::{Deserialize, Serialize};

use crate::entry::Entry;

#[derive(Serialize, Deserialize)]
pub struct Former {
    pub source: String,
    /// The source of its file.
    pub file: String,
    pub digest: String,
    /// Empty if its file had secrets.
    pub text: String,
    /// The source of the document that has most of its words now.
    pub successor: Option<String>,
}

impl Former {
    /// The group of all those of one file.
    pub fn of_file(file: &str) -> String {
        format!("file {file}")
    }

    /// The group of those that had this source.
    pub fn at(source: &str) -> String {
        format!("source {source}")
    }
}

impl Entry for Former {
    const KIND: &'static str = "former";

    fn key(&self) -> String {
        format!("{} {}", self.source, self.digest)
    }

    fn groups(&self) -> Vec<String> {
        vec![Self::of_file(&self.file), Self::at(&self.source)]
    }
}

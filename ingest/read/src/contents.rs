//! What a reader gives back.

use pincite_core::document::{Body, Document, Fields};
use serde::{Deserialize, Serialize};

/// The highest [`Format::reader_version`](crate::Format::reader_version).
pub const READER_VERSION: u32 = 7;

/// What a file holds.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Contents {
    pub documents: Vec<Document>,
    /// Guesses and repairs that the file's author may want to check.
    pub warnings: Vec<String>,
    /// Records that could not be read, each as `line 7: ...`. The file's other records are in `documents`.
    pub bad_records: Vec<String>,
    /// Whether semicolons part its cells, which hints at a decimal comma.
    pub has_semicolons: bool,
    /// The attached tables of which that holds.
    pub tables_with_semicolons: Vec<String>,
}

impl Contents {
    /// A file that is one document, or none when it has no text.
    pub(crate) fn whole_file(fields: Fields, body: Body, warnings: Vec<String>) -> Self {
        let documents =
            if body.text.trim().is_empty() { vec![] } else { vec![Document { record_id: None, fields, body }] };
        Self { documents, warnings, ..Self::default() }
    }

    /// Takes in what a `part` of the file holds, such as a message or an attachment.
    pub(crate) fn absorb(&mut self, contents: Self, part: &str) {
        self.documents.extend(contents.documents);
        self.warnings.extend(contents.warnings.iter().map(|warning| format!("{part}: {warning}")));
        self.tables_with_semicolons.extend(contents.tables_with_semicolons);
    }
}

/// Why a file gave no documents. The text names the cause and the cure.
#[derive(Debug, Serialize, Deserialize)]
pub enum ReadError {
    /// The file is sound but holds nothing to index.
    Skipped(String),
    /// The file is corrupt, encrypted or past a limit.
    Failed(String),
}

pub(crate) fn damaged(cause: impl std::fmt::Display) -> ReadError {
    ReadError::Failed(format!("it is cut off or damaged ({cause}); copy or save it again"))
}

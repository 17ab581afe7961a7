//! What a note rests on. It keeps a fingerprint of the cited lines, so that the text can be found when it has moved.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::access::Access;
use crate::document::shown_source;

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Citation {
    pub source: String,
    /// The first and last line as they were cited, or `None` for the whole document.
    pub lines: Option<(usize, usize)>,
    /// The document's digest then. While that stands, its text need not be read.
    pub document: String,
    /// How many of the cited lines are not blank, and their fingerprint.
    pub length: usize,
    pub fingerprint: String,
    /// One of the lines, by which a search finds the text in another document. Empty if it is not followed there.
    pub sample: String,
    /// In place of a sample: a line of the whole document, by which that is found under another name.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub landmark: String,
    /// The hashes of the lines before and after, which tell the cited ones from the same text elsewhere.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub neighbours: Option<[u32; 2]>,
    /// The other documents that had the same text then. Finding it there is no move.
    pub copies: Vec<String>,
    /// Present if the document was not public. Others are not told of the citation, nor of what becomes of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub access: Option<Access>,
}

impl fmt::Display for Citation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&reference(&self.source, self.lines))
    }
}

/// `source` or `source:start-end`.
pub fn reference(stored: &str, lines: Option<(usize, usize)>) -> String {
    let lines = lines.map(|(first, last)| format!(":{first}-{last}")).unwrap_or_default();
    format!("{}{lines}", shown_source(stored))
}

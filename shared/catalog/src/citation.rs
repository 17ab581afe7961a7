//! What a note rests on. It keeps a fingerprint of the cited lines, so that the text can be found when it has moved.

use std::fmt;

use pincite_core::hash::hex_digest;
use serde::{Deserialize, Serialize};

use crate::access::Access;
use crate::document::shown_source;
use crate::entry::Entry;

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
    /// An earlier release took none. An [`Anchor`] may have it then.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub setting: Option<Setting>,
}

/// How cited lines stood in their document. It tells them from the same text elsewhere, and an edit from a move.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Setting {
    /// The fingerprint of the whole document, and how many of its lines that are not blank came before.
    pub whole: String,
    pub start: usize,
    /// Hashes of the headings or the symbol above them, and of their indentation where that has a meaning.
    pub scope: u32,
    pub nesting: u32,
    /// How often the same text stood earlier in that scope, and how often elsewhere in it at all.
    pub twins: [usize; 2],
    /// Whether any twin had the same line before it, and whether any had the same line after it.
    pub shared: [bool; 2],
    /// How often their two neighbours enclosed something else.
    pub gaps: usize,
    /// Whether so many passages had the sample that `copies` may lack some.
    pub is_common: bool,
    /// The keywords of a row, by which it is found after an edit has given it another source.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub row_terms: Vec<u32>,
}

/// The setting of a citation that has none of its own, taken when the cited version was about to go.
#[derive(Serialize, Deserialize)]
pub struct Anchor {
    pub key: String,
    pub setting: Setting,
}

impl Anchor {
    pub fn key_of(citation: &Citation) -> String {
        hex_digest(&[&citation.document, &citation.to_string()])
    }
}

impl Entry for Anchor {
    const KIND: &'static str = "anchor";

    fn key(&self) -> String {
        self.key.clone()
    }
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

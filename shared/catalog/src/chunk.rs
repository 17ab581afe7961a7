//! A chunk: the piece of a document or of a note that a search finds.

use std::ops::Range;
use std::sync::Arc;

use pincite_core::document::{Locator, Symbol};
use pincite_core::hash::digest;
use pincite_core::lexical::Sparse;
use pincite_model::ModelSpec;
use serde::{Deserialize, Serialize};

use crate::vector::Vector;

/// What a chunk is a piece of. Each kind is searched, and its words are counted, apart from the others.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Documents,
    Code,
    Notes,
}

/// The public chunks of one kind, or the others. They are kept apart, so that hidden text has no part in any score.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Lane {
    pub kind: Kind,
    pub is_public: bool,
}

impl Kind {
    /// In the order in which they are embedded.
    pub const ALL: [Self; 3] = [Self::Notes, Self::Documents, Self::Code];

    pub fn lanes(self) -> [Lane; 2] {
        [false, true].map(|is_public| Lane { kind: self, is_public })
    }
}

/// All the chunks that were cut and embedded for one model. A rebuild fills a new one, and then drops the old.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Generation {
    /// From 1.
    pub number: u32,
    /// The width of the models' vectors together.
    pub dimension: usize,
    /// 2 for a pair, and else 1.
    pub models: usize,
}

impl Generation {
    pub fn of(number: u32, model: &ModelSpec) -> Self {
        Self { number, dimension: model.dimension, models: model.models() }
    }
}

/// What a chunk still lacks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Wait {
    /// It has no vector, so only its keywords find it.
    Pending = 1,
    /// It has the vector of a pair's first model, and waits for the second's.
    Partial = 2,
}

/// A slice of a text, with what a hit shows of it. Once it is stored, only its vectors are added to.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Chunk {
    /// The document's title and the headings above the chunk.
    pub title: String,
    #[serde(skip)]
    pub content: String,
    /// Where `content` is in the stored text.
    pub bytes: Range<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    pub start_line: usize,
    pub end_line: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<Symbol>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub locator: Option<Locator>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ocr: bool,
    /// The [`crate::file_name_key`] of a file's first chunk, if its title does not say the file's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file_name: Option<String>,
    /// All that stands under its heading, if that is more than this chunk.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section: Option<Extent>,
    /// What stands between it and the chunk before it, if the two can be shown as one passage.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gap: Option<String>,
    /// What the model is given in front of `content`.
    pub lead: String,
    /// A digest of [`Chunk::input`], by which a vector is reused. `None` for a chunk that only keywords find.
    #[serde(skip)]
    pub input_digest: Option<i64>,
    /// Its BM25 weights.
    #[serde(skip)]
    pub terms: Sparse,
    /// One for each model that has embedded it so far.
    #[serde(skip)]
    pub vectors: Vec<Vector>,
}

/// The bytes of a stretch of the stored text, and its first and last line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extent(pub [usize; 2], pub [usize; 2]);

impl Chunk {
    /// This chunk as one that is to be embedded, with `lead` in front of its content.
    #[must_use]
    pub fn led_by(mut self, lead: String) -> Self {
        self.lead = lead;
        self.input_digest = Some((digest(&[&self.input()]) >> 64) as i64);
        self
    }

    /// What the model is given.
    pub fn input(&self) -> String {
        format!("{}{}", self.lead, self.content).trim_start().to_owned()
    }

    /// What it lacks in a generation of this many models.
    pub fn wait(&self, models: usize) -> Option<Wait> {
        let wait = if self.vectors.is_empty() { Wait::Pending } else { Wait::Partial };
        (self.input_digest.is_some() && self.vectors.len() < models).then_some(wait)
    }
}

/// Names a chunk within its generation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ChunkId(pub u128);

/// A chunk of the present version of its parent, which is a document's head or a note.
#[derive(Debug, Clone)]
pub struct StoredChunk<Parent> {
    pub id: ChunkId,
    /// Ties break by it, the greater first. It is the same in every build of the same files.
    pub order: i64,
    pub chunk: Chunk,
    pub parent: Arc<Parent>,
}

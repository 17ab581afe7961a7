//! The ways to ask for documents and chunks.

use std::cmp::Ordering;

use pincite_core::lexical::Sparse;
use pincite_core::value::Value;

use crate::chunk::Wait;
use crate::note::NoteField;
use crate::time::Time;

/// Some of a collection's documents.
#[derive(Debug, Clone, Copy)]
pub enum Documents<'a> {
    All,
    OfRoot(&'a str),
    /// Those of the files with these sources.
    OfFiles(&'a [String]),
    /// Those that were put.
    Put,
    /// Those that any agent has put under this source.
    PutAs(&'a str),
    /// Those whose source is typed as this one is, but saved otherwise.
    TypedAs(&'a str),
    /// One of the [`crate::Import::PARTS`] parts of an imported root.
    ImportedPart(&'a str, usize),
}

/// What a field's text can be read as. `2026` is both a number and a date.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Reading {
    pub as_number: bool,
    pub as_date: bool,
}

impl Reading {
    pub fn of(values: &[Value]) -> Self {
        let (as_number, as_date) =
            (values.iter().any(|it| it.number().is_some()), values.iter().any(|it| it.date().is_some()));
        Self { as_number, as_date }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (0..4).map(|bits| Self { as_number: bits & 1 > 0, as_date: bits & 2 > 0 })
    }

    /// Whether a text that is read so can be compared with one that is read as `other`.
    pub fn meets(self, other: Self) -> bool {
        self.as_number && other.as_number || self.as_date && other.as_date
    }
}

/// Something that is true of some chunks. Keys, texts and paths match in any letter case.
///
/// A key is `category`, `tags`, one of a document's metadata, or a symbol's `kind`, `language`, `namespace` or
/// `assembly`. The values of `date` are the document's one date.
#[derive(Debug, Clone, PartialEq)]
pub enum Condition {
    /// Its source is this one, or lies below it.
    Below(String),
    /// The key has this text.
    Equals {
        key: String,
        text: String,
    },
    /// The key has a text that is read so.
    Has {
        key: String,
        reading: Reading,
    },
    /// The key has a value that stands so to the bound. A time within the bound's period is equal to it.
    Compares {
        key: String,
        from: Ordering,
        to: Ordering,
        bound: Value,
    },
    /// It is of a symbol with this name.
    Defines(String),
    /// It opens a file of this name, in any order of the words.
    OpensFile(String),
    /// It is of a note that has this.
    Note(NoteField),
    /// It is the first of its kind in its document or note.
    Opens,
    Waits(Wait),
}

impl Condition {
    pub fn equals(key: &str, text: &str) -> Self {
        Self::Equals { key: key.into(), text: text.into() }
    }
}

/// Conditions on chunks. The default matches every chunk.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Filter {
    /// A chunk must meet one condition of each group, so an empty group matches nothing. Put the rarest group first.
    pub all_of: Vec<Vec<Condition>>,
    pub none_of: Vec<Condition>,
}

impl From<Condition> for Filter {
    fn from(condition: Condition) -> Self {
        Self::default().narrowed([condition])
    }
}

impl Filter {
    /// This filter for the few chunks that also meet any of these conditions.
    #[must_use]
    pub fn narrowed(mut self, any_of: impl IntoIterator<Item = Condition>) -> Self {
        self.all_of.insert(0, any_of.into_iter().collect());
        self
    }

    pub fn is_empty(&self) -> bool {
        self.all_of.is_empty() && self.none_of.is_empty()
    }
}

/// Conditions on notes. The default matches every note that is not archived.
#[derive(Debug, Clone, Default)]
pub struct NoteFilter {
    /// A note must have one field of each group. Put the rarest group first.
    pub all_of: Vec<Vec<NoteField>>,
    /// The earliest time of its creation.
    pub since: Option<Time>,
}

impl NoteFilter {
    pub fn any(fields: impl IntoIterator<Item = NoteField>) -> Self {
        Self { all_of: vec![fields.into_iter().collect()], since: None }
    }

    /// The same for the notes' chunks, but for `since`.
    pub fn of_chunks(&self) -> Filter {
        let all_of = self.all_of.iter().map(|group| group.iter().cloned().map(Condition::Note).collect());
        Filter { all_of: all_of.collect(), none_of: Vec::new() }
    }
}

/// Which of the chunks that match come first.
#[derive(Debug, Clone)]
pub enum Prefer {
    /// The best by vector and the best by keywords. Either may be empty, to leave that index out.
    Nearest {
        dense: Vec<f32>,
        terms: Sparse,
        /// Compare with every vector, to measure what approximation costs.
        exact: bool,
    },
    /// Those of the documents with the latest dates. One without a date is left out.
    Newest,
    /// Those of the greatest [`crate::StoredChunk::order`].
    Any,
}

/// A request for chunks.
#[derive(Debug, Clone)]
pub struct Probe {
    pub prefer: Prefer,
    pub filter: Filter,
    /// How many chunks each index gives at least, if it has as many.
    pub limit: usize,
}

/// How many chunks of one kind a caller sees.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Census {
    pub chunks: usize,
    /// How many of them have each term. Unlike Qdrant's own IDF, it never counts what was deleted.
    pub with_term: Vec<usize>,
    pub pending: usize,
    pub partial: usize,
    /// For each filter that was given, how many documents or notes have a chunk that matches.
    pub matching: Vec<usize>,
}

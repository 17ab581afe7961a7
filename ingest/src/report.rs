//! The account of a run, in which every file has its place.

use std::fmt;

use pincite_shared::catalog::{FileRecord, FileState};
use serde::{Deserialize, Serialize};

/// The most skipped files that the readable report lists one by one.
const MAX_LISTED_SKIPS: usize = 10;

/// What a run did. Its `Display` is for people.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// Documents that were new or changed.
    pub indexed: usize,
    /// Documents that were already up to date.
    pub unchanged: usize,
    /// Documents that had vanished.
    pub removed: usize,
    /// Chunks of the indexed documents.
    pub chunks: usize,
    /// Texts that this run put through the model. The other chunks' vectors were reused, or are another job's work.
    pub embedded: usize,
    /// Chunks of the collection that still wait for their vectors, after a run that did not wait for them.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub pending: usize,
    /// How long the run took.
    pub seconds: f64,
    /// Files that hold nothing to index.
    pub skipped: Vec<Problem>,
    /// Files, records and roots that could not be read. What was stored of them stays.
    pub failed: Vec<Problem>,
    /// Guesses and repairs that a file's author may want to check.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Problem>,
}

#[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// Something about one file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Problem {
    /// The file's source.
    pub source: String,
    /// The cause, and the cure if there is one.
    pub reason: String,
}

impl Problem {
    pub(crate) fn new(source: impl Into<String>, reason: impl Into<String>) -> Self {
        Self { source: source.into(), reason: reason.into() }
    }
}

impl Report {
    pub(crate) fn add_unchanged(&mut self, file: &FileRecord) {
        self.unchanged += file.documents;
        if let FileState::Skipped(reason) = &file.state {
            self.skipped.push(Problem::new(&file.source, reason));
        }
    }

    /// Adds another run to this one.
    #[doc(hidden)]
    pub fn absorb(&mut self, other: Self) {
        self.indexed += other.indexed;
        self.unchanged += other.unchanged;
        self.removed += other.removed;
        self.chunks += other.chunks;
        self.embedded += other.embedded;
        self.pending = self.pending.max(other.pending);
        self.seconds += other.seconds;
        self.skipped.extend(other.skipped);
        self.failed.extend(other.failed);
        self.warnings.extend(other.warnings);
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let listed = &self.skipped[..self.skipped.len().min(MAX_LISTED_SKIPS)];
        for (heading, problems) in [("skipped", listed), ("warning", &self.warnings), ("FAILED", &self.failed)] {
            for Problem { source, reason } in problems {
                writeln!(out, "{heading} {source}: {reason}")?;
            }
            if heading == "skipped" && listed.len() < self.skipped.len() {
                writeln!(out, "skipped {} more, which --json lists", self.skipped.len() - listed.len())?;
            }
        }
        let Self { indexed, unchanged, removed, chunks, embedded, seconds, .. } = self;
        write!(
            out,
            "{indexed} indexed, {unchanged} unchanged, {removed} removed, {} skipped, {} failed \
             ({chunks} chunks, {embedded} embedded) in {seconds:.1} s",
            self.skipped.len(),
            self.failed.len()
        )?;
        if self.pending > 0 {
            write!(out, "; {} chunks wait for their vectors, which the next server or ingest adds", self.pending)?;
        }
        Ok(())
    }
}

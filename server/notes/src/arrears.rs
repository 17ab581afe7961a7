//! The notes that only keywords find for now: those that wait for chunks, and those whose chunks are pending.

use pincite_shared::Result;
use pincite_shared::catalog::{Condition, Kind, Note, NoteFilter, Prefer, Probe, Wait};

use crate::reader::Reader;

/// The notes that match and that the reader may see, by what they lack.
#[derive(Default)]
pub(crate) struct Arrears {
    pub waiting: Vec<Note>,
    pub pending: Vec<Note>,
}

impl Arrears {
    /// How many notes wait for chunks and how many chunks for vectors. It reads none of them.
    pub fn counts(reader: &Reader, filter: &NoteFilter) -> Result<[usize; 2]> {
        let Some(stamp) = &reader.stamp else { return Ok([0; 2]) };
        let census = reader.catalog.census(stamp, Kind::Notes, reader.viewer, &[], &[filter.of_chunks()])?;
        Ok([reader.count(filter)?.saturating_sub(census.matching[0]), census.pending])
    }

    pub fn read(reader: &Reader, filter: &NoteFilter) -> Result<Self> {
        let (Some(stamp), [waiting, pending]) = (&reader.stamp, Self::counts(reader, filter)?) else {
            return Ok(Self::default());
        };
        let mut arrears = Self::default();
        if waiting > 0 {
            arrears.waiting = reader.catalog.unchunked_notes(stamp.present(), reader.viewer, filter)?;
        }
        if pending > 0 {
            let filter = filter.of_chunks().narrowed([Condition::Waits(Wait::Pending)]);
            let chunks = reader.find(Probe { prefer: Prefer::Any, filter, limit: pending })?;
            arrears.pending = chunks.iter().map(|chunk| Note::clone(&chunk.parent)).collect();
            arrears.pending.sort_by_key(|note| std::cmp::Reverse((note.created_at, note.id)));
            arrears.pending.dedup_by_key(|note| note.id);
        }
        Ok(arrears)
    }

    pub fn count(&self) -> usize {
        self.waiting.len() + self.pending.len()
    }
}

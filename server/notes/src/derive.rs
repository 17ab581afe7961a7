//! Derives passages for the notes that wait for them: after a rebuild or a restore, or when the tokenizer was missing.
//!
//! A record's label names the generation that holds its passages, so a new generation leaves every note waiting without
//! a write. Nothing depends on this being done: a search reads the keywords of waiting notes from their records. The
//! passages are stored pending, and the collection's backfill gives them their vectors.

use std::collections::{HashMap, HashSet};

use pincite_shared::catalog::Stamp;
use pincite_shared::store::{FORMAT, Filter, Kind, Listing, Point, Points, Space, Swap};
use pincite_shared::{Collection, Result};

use crate::index::{self, LEAD, Passage};
use crate::note::Note;
use crate::record::{indexed_label, record, record_id, waiting};
use crate::writer::stamp_for;

/// Notes in one write.
const BATCH_NOTES: usize = 32;

/// Notes that are listed at once, since a listing looks at every record.
const LISTED_NOTES: usize = 512;

/// What asks for the passages.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    /// It leaves the format as it is, and format 1 has no pending passages, so there they are embedded at once.
    Read,
    Write,
}

/// Gives passages to every waiting note that matches, newest first. A kill loses one batch's work.
pub(crate) fn derive(collection: &Collection, filter: &Filter, cause: Cause) -> Result<()> {
    let listing = Listing { page: Some(0..LISTED_NOTES), vectors: false };
    loop {
        let (stamp, none) = (index::stamp(collection)?, HashMap::new());
        let filter = waiting(filter.clone(), &stamp);
        let records = collection.store().read(|points| points.list(Space::Records, &filter, &listing))?;
        for batch in records.chunks(BATCH_NOTES) {
            let tokens = collection.tokens(&stamp.model)?;
            let notes: Vec<Note> = batch.iter().map(Point::parse).collect::<Result<_>>()?;
            let mut passages: Vec<Point> = notes.iter().flat_map(|note| index::cut(&tokens, note, &none)).collect();
            if cause == Cause::Read && stamp.format < FORMAT {
                collection.embed_now(&stamp.model, &mut passages)?;
            }
            collection.store().write(|points| store(points, stamp.generation, batch, &notes, &passages))?;
        }
        if records.len() < LISTED_NOTES {
            return Ok(());
        }
    }
}

fn store(points: &dyn Points, generation: u32, records: &[Point], notes: &[Note], passages: &[Point]) -> Result<()> {
    let stamp = stamp_for(points, passages.iter().any(Point::is_pending))?;
    if stamp.generation != generation {
        return Ok(());
    }
    let space = stamp.space(Kind::Notes);
    points.put(space, passages)?;
    let swap = |(stored, note): (&Point, &Note)| Swap {
        point: record(note, Some(generation)),
        expected: Some(stored.revision),
    };
    let swapped = points.swap(&records.iter().zip(notes).map(swap).collect::<Vec<_>>())?;
    for (note, _) in notes.iter().zip(swapped).filter(|(_, swapped)| !swapped) {
        // If another process derived the same version first, these are its passages too.
        if points.record::<Note>(record_id(note.id))?.is_none_or(|(now, _)| now.version() != note.version()) {
            points.delete(space, &index::of_version(note))?;
        }
    }
    Ok(())
}

/// Makes the notes whose passages were deleted from outside wait again.
pub(crate) fn unmark_gaps(points: &dyn Points) -> Result<()> {
    let (stamp, all) = (Stamp::require(points)?, Listing::default());
    let marked = points.list(Space::Records, &Filter::label(indexed_label(stamp.generation)), &all)?;
    let leads = points.list(stamp.space(Kind::Notes), &Filter::label(LEAD), &all)?;
    let versions = leads.iter().map(|lead| Ok(lead.parse::<Passage>()?.version)).collect::<Result<HashSet<_>>>()?;
    let mut swaps = Vec::new();
    for stored in marked {
        let note: Note = stored.parse()?;
        if !versions.contains(note.version()) {
            swaps.push(Swap { point: record(&note, None), expected: Some(stored.revision) });
        }
    }
    swaps.chunks(BATCH_NOTES).try_for_each(|batch| points.swap(batch).map(drop))
}

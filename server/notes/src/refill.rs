//! Gives passages to the notes that wait for them: after a rebuild or a restore, or when the model was missing.
//!
//! A record's label names the generation that holds its passages, so a new generation leaves every note waiting without
//! a write. Nothing depends on a refill being done: a search reads the keywords of waiting notes from their records.

use std::collections::{HashMap, HashSet};

use pincite_shared::catalog::Stamp;
use pincite_shared::process::cores;
use pincite_shared::store::{Filter, Kind, Listing, Point, Points, Space, Swap};
use pincite_shared::{Collection, Result};

use crate::index::{self, LEAD, Model, Passage};
use crate::note::Note;
use crate::record::{LIVE, indexed_label, record, record_id, waiting};

/// Notes in one write.
const BATCH_NOTES: usize = 32;

/// Notes that are listed at once, since a listing looks at every record.
const LISTED_NOTES: usize = 512;

/// How many notes wait, and whether any that do not have lost their passages.
pub(crate) fn arrears(points: &dyn Points) -> Result<(usize, bool)> {
    let Some(stamp) = Stamp::read(points)? else { return Ok((0, false)) };
    let marked = points.count(Space::Records, &Filter::label(indexed_label(stamp.generation)))?;
    let has_gaps = points.count(stamp.space(Kind::Notes), &Filter::label(LEAD))? < marked;
    Ok((points.count(Space::Records, &waiting(Filter::label(LIVE), &stamp))?, has_gaps))
}

/// Makes the notes whose passages were deleted from outside wait again, and counts them.
pub(crate) fn unmark_gaps(points: &dyn Points) -> Result<usize> {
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
    swaps.chunks(BATCH_NOTES).try_for_each(|batch| points.swap(batch).map(drop))?;
    Ok(swaps.len())
}

/// Embeds every waiting note, newest first, and tells `progress` how many are done. A kill loses one batch's work.
pub(crate) fn refill(collection: &Collection, progress: &mut dyn FnMut(usize)) -> Result<()> {
    let mut done = 0;
    loop {
        let model = Model::of(collection)?;
        let (filter, listing) =
            (waiting(Filter::label(LIVE), &model.stamp), Listing { page: Some(0..LISTED_NOTES), vectors: false });
        let records = collection.store().read(|points| points.list(Space::Records, &filter, &listing))?;
        for batch in records.chunks(BATCH_NOTES) {
            let notes: Vec<Note> = batch.iter().map(Point::parse).collect::<Result<_>>()?;
            let passages = embed_all(&model, &notes)?;
            collection.store().write(|points| store(points, &model.stamp, batch, &notes, &passages))?;
            done += batch.len();
            progress(done);
        }
        if records.len() < LISTED_NOTES {
            model.embedder.shrink();
            return Ok(());
        }
    }
}

fn embed_all(model: &Model, notes: &[Note]) -> Result<Vec<Point>> {
    let embed = |share: &[Note]| share.iter().map(|note| model.embed(note, &HashMap::new())).collect::<Vec<_>>();
    let embedded: Vec<Result<Vec<Point>>> = std::thread::scope(|scope| {
        let shares = notes.chunks(notes.len().div_ceil(cores()).max(4));
        let workers: Vec<_> = shares.map(|share| scope.spawn(move || embed(share))).collect();
        let join = |worker: std::thread::ScopedJoinHandle<_>| worker.join();
        workers
            .into_iter()
            .map(join)
            .flat_map(|done| done.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    Ok(embedded.into_iter().collect::<Result<Vec<_>>>()?.concat())
}

fn store(points: &dyn Points, stamp: &Stamp, records: &[Point], notes: &[Note], passages: &[Point]) -> Result<()> {
    if Stamp::require(points)?.generation != stamp.generation {
        return Ok(());
    }
    let space = stamp.space(Kind::Notes);
    points.put(space, passages)?;
    let swap = |(stored, note): (&Point, &Note)| Swap {
        point: record(note, Some(stamp.generation)),
        expected: Some(stored.revision),
    };
    let swapped = points.swap(&records.iter().zip(notes).map(swap).collect::<Vec<_>>())?;
    for (note, _) in notes.iter().zip(swapped).filter(|(_, swapped)| !swapped) {
        // If it was another refill that came first, these are its passages too.
        if points.record::<Note>(record_id(note.id))?.is_none_or(|(now, _)| now.version() != note.version()) {
            points.delete(space, &index::of_version(note))?;
        }
    }
    Ok(())
}

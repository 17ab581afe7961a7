//! The writes that replace a note's record.
//!
//! A writer stores any page of events that is full and the new version's passages, swaps the record, and then deletes
//! the passages that it replaced. A kill in between leaves passages that belong to no note's present version, and
//! readers drop those.

#[cfg(test)]
mod tests;

use std::time::Duration;

use pincite_shared::catalog::Stamp;
use pincite_shared::store::{FORMAT, Kind, Point, Points, Space};
use pincite_shared::{Collection, Error, Result};

use crate::access::Viewer;
use crate::event::Action;
use crate::index::{self, Passages};
use crate::note::Note;
use crate::reader::Reader;
use crate::record::{record, record_id};

const MAX_ATTEMPTS: u64 = 40;

/// The stamp, after creating the collection if there was none. A note is saved whatever model `--model` names.
pub(crate) fn stamp_or_create(collection: &Collection) -> Result<Stamp> {
    let stamp = collection.store().read(Stamp::read)?;
    stamp.map_or_else(|| collection.store().write(|points| collection.stamp_or_create(points)), Ok)
}

/// The stamp in a write. If that stores pending passages or pages of events, `is_beyond_format_1` raises the format.
pub(crate) fn stamp_for(points: &dyn Points, is_beyond_format_1: bool) -> Result<Stamp> {
    let stamp = Stamp::require(points)?;
    if is_beyond_format_1 && stamp.format < FORMAT { Stamp::raised(points) } else { Ok(stamp) }
}

/// Stores a note that has no events yet, under an id that is free. It gives the passages too, or why there are none.
pub(crate) fn create(collection: &Collection, draft: &Note) -> Result<(Note, Result<Passages>)> {
    stamp_or_create(collection)?;
    for _ in 0..MAX_ATTEMPTS {
        let mut note = Note { id: Note::mint_id(), ..draft.clone() };
        note.log(Action::Created, &draft.author_agent_name, None);
        let passages = index::passages(collection, &note, None);
        if commit(collection, &note, passages.as_ref().ok(), None)? {
            return Ok((note, passages));
        }
    }
    Err(Error::store("the store refused every new note; try again"))
}

/// Applies `edit` to a note that the viewer may see, again if another writer came first. No change, no event.
pub(crate) fn change(
    collection: &Collection,
    viewer: &Viewer,
    id: i64,
    reason: Option<&str>,
    edit: impl Fn(&mut Note) -> Result<()>,
) -> Result<Note> {
    for attempt in 1..=MAX_ATTEMPTS {
        let (old, revision) = Reader::run(collection, viewer, |reader| reader.with_revision("knowledge_id", id))?;
        let mut note = old.clone();
        edit(&mut note)?;
        note.check()?;
        if note == old {
            return Ok(note);
        }
        if viewer.owns(&old.access()) {
            note.unbound = !viewer.is_bound();
        }
        note.log(if note.archived { Action::Archived } else { Action::Updated }, &viewer.agent, reason.map(Into::into));
        let passages = (!note.archived).then(|| index::passages(collection, &note, Some(&old)).ok()).flatten();
        if commit(collection, &note, passages.as_ref(), Some((&old, revision)))? {
            return Ok(note);
        }
        std::thread::sleep(Duration::from_millis(rand::random_range(0..attempt * 5)));
    }
    Err(Error::conflict("other calls keep changing this note; nothing was changed, so try again"))
}

/// Saves a note, and leaves what is pending of it to the backfill.
fn commit(
    collection: &Collection,
    note: &Note,
    new: Option<&Passages>,
    replaced: Option<(&Note, i64)>,
) -> Result<bool> {
    let is_saved = collection.store().write(|points| save(points, note, new, replaced))?;
    if new.is_some_and(|passages| passages.fault.is_some()) {
        collection.wake_backfill();
    }
    Ok(is_saved)
}

/// Whether the note was stored. `replaced` is the version and the revision that must still be the stored ones.
fn save(points: &dyn Points, note: &Note, new: Option<&Passages>, replaced: Option<(&Note, i64)>) -> Result<bool> {
    let mut note = note.clone();
    let pages = note.events.turn_pages(note.id);
    let is_pending = new.is_some_and(|passages| passages.points.iter().any(Point::is_pending));
    let stamp = stamp_for(points, is_pending || !pages.is_empty())?;
    points.put(Space::Records, &pages)?;
    let (space, new) = (stamp.space(Kind::Notes), new.filter(|passages| passages.generation == stamp.generation));
    let unstored = setback(points, new.map_or(Ok(()), |passages| points.put(space, &passages.points)))?;
    let indexed_in = (new.is_some() && unstored.is_none()).then_some(stamp.generation);
    let (old, revision) = replaced.unzip();
    let is_saved = points.swap_one(record(&note, indexed_in), revision)? || was_built_on(points, &note, old)?;
    let dead = if is_saved { old } else { Some(&note) };
    let undeleted = setback(points, dead.map_or(Ok(()), |dead| points.delete(space, &index::of_version(dead))))?;
    // Only now, since a store that refuses the passages mostly refuses the note too.
    if let Some(error) = unstored.or(undeleted).filter(|_| is_saved) {
        tracing::warn!("a note's passages will be brought up to date later: {error}");
    }
    Ok(is_saved)
}

/// Without transactions, a note that does not read back may have been written and at once replaced by other writers.
fn was_built_on(points: &dyn Points, note: &Note, replaced: Option<&Note>) -> Result<bool> {
    let Some((Note { events, .. }, _)) = points.record::<Note>(record_id(note.id))? else { return Ok(false) };
    // Its event would follow that of the version that it replaced, so older pages cannot have it.
    if replaced.is_some_and(|replaced| events.holds(replaced.version())) {
        return Ok(events.holds(note.version()));
    }
    events.has_had(points, note.id, note.version())
}

/// The failure of a write of passages. It fails the note only where it has spoilt their one transaction.
fn setback(points: &dyn Points, outcome: Result<()>) -> Result<Option<Error>> {
    match outcome {
        Err(error) if points.is_atomic() => Err(error),
        outcome => Ok(outcome.err()),
    }
}

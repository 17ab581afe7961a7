//! The writes that replace a note's record.
//!
//! A writer stores the new version's passages, swaps the record, and then deletes the version that it replaced. A kill
//! in between leaves passages that belong to no note's present version, and readers drop those.

use std::time::Duration;

use pincite_shared::catalog::Stamp;
use pincite_shared::store::{Kind, Points};
use pincite_shared::{Collection, Error, Result};

use crate::access::Viewer;
use crate::index::{self, Passages};
use crate::note::{Action, Note};
use crate::reader::Reader;
use crate::record::{record, record_id};

const MAX_ATTEMPTS: u64 = 40;

/// The stamp, after creating the collection if there was none. A note is saved whatever model `--model` names.
pub(crate) fn stamp_or_create(collection: &Collection) -> Result<Stamp> {
    let stamp = collection.store().read(Stamp::read)?;
    stamp.map_or_else(|| collection.store().write(|points| collection.stamp_or_create(points)), Ok)
}

/// Stores a note that has no events yet, under an id that is free. It gives the passages too, or why there are none.
pub(crate) fn create(collection: &Collection, draft: &Note) -> Result<(Note, Result<Passages>)> {
    stamp_or_create(collection)?;
    for _ in 0..MAX_ATTEMPTS {
        let mut note = Note { id: Note::mint_id(), ..draft.clone() };
        note.log(Action::Created, &draft.author_agent_name, None);
        let passages = index::passages(collection, &note, None);
        if save(collection, &note, passages.as_ref().ok(), None)? {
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
        note.log(if note.archived { Action::Archived } else { Action::Updated }, &viewer.agent, reason.map(Into::into));
        let passages = (!note.archived).then(|| index::passages(collection, &note, Some(&old)).ok()).flatten();
        if save(collection, &note, passages.as_ref(), Some((&old, revision)))? {
            return Ok(note);
        }
        std::thread::sleep(Duration::from_millis(rand::random_range(0..attempt * 5)));
    }
    Err(Error::conflict("other calls keep changing this note; nothing was changed, so try again"))
}

/// Whether the note was stored. `replaced` is the version and the revision that must still be the stored ones.
fn save(collection: &Collection, note: &Note, new: Option<&Passages>, replaced: Option<(&Note, i64)>) -> Result<bool> {
    collection.store().write(|points| {
        let stamp = Stamp::require(points)?;
        let space = stamp.space(Kind::Notes);
        let indexed_in = match new.filter(|passages| passages.generation == stamp.generation) {
            Some(passages) => derived(points, points.put(space, &passages.points))?.then_some(stamp.generation),
            None => None,
        };
        let is_saved = points.swap_one(record(note, indexed_in), replaced.map(|(_, revision)| revision))?
            // Without transactions, it may have been written and at once replaced by a writer who built on it.
            || points.record::<Note>(record_id(note.id))?.is_some_and(|(stored, _)| stored.has_had(note.version()));
        if let Some(dead) = if is_saved { replaced.map(|(version, _)| version) } else { Some(note) } {
            derived(points, points.delete(space, &index::of_version(dead)))?;
        }
        Ok(is_saved)
    })
}

/// Whether a write of passages worked. Its failure fails the note only where it has spoilt their one transaction.
fn derived(points: &dyn Points, outcome: Result<()>) -> Result<bool> {
    match outcome {
        Err(error) if !points.is_atomic() => {
            tracing::warn!("a note's passages will be brought up to date later: {error}");
            Ok(false)
        }
        outcome => outcome.map(|()| true),
    }
}

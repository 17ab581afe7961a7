//! The writes that create and change a note.

use std::time::Duration;

use pincite_shared::access::Viewer;
use pincite_shared::catalog::{Action, Event, Note, Revision, Stamp};
use pincite_shared::store::NoteWrite;
use pincite_shared::{Collection, Error, ErrorKind, Result};

use crate::index::{self, Chunks};
use crate::reader::Reader;

const MAX_ATTEMPTS: u64 = 40;

/// The stamp, after creating the collection if there was none. A note is saved whatever model `--model` names.
pub(crate) fn stamp_or_create(collection: &Collection) -> Result<Stamp> {
    let stamp = collection.store().read(|catalog| catalog.stamp())?;
    stamp.map_or_else(|| collection.store().write(|catalog| collection.stamp_or_create(catalog)), Ok)
}

/// Stores a note that has no events yet, under an id that is free. It gives the chunks too, or why there are none.
pub(crate) fn create(collection: &Collection, draft: &Note) -> Result<(Note, Result<Chunks>)> {
    stamp_or_create(collection)?;
    for _ in 0..MAX_ATTEMPTS {
        let mut note = Note { id: Note::mint_id(), ..draft.clone() };
        let event = note.log(Action::Created, &draft.author_agent_name, None);
        let chunks = index::chunks(collection, &note);
        if save(collection, &note, event, chunks.as_ref().ok(), None)? {
            return Ok((note, chunks));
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
        let old = Reader::run(collection, viewer, |reader| reader.with_revision("knowledge_id", id))?;
        let mut note = old.0.clone();
        edit(&mut note)?;
        note.check()?;
        if note == old.0 {
            return Ok(note);
        }
        if viewer.owns(&old.0.access()) {
            note.unbound = !viewer.is_bound();
        }
        let action = if note.archived { Action::Archived } else { Action::Updated };
        let event = note.log(action, &viewer.agent, reason.map(Into::into));
        let chunks = (!note.archived).then(|| index::chunks(collection, &note).ok()).flatten();
        if save(collection, &note, event, chunks.as_ref(), Some(&old))? {
            return Ok(note);
        }
        std::thread::sleep(Duration::from_millis(rand::random_range(0..attempt * 5)));
    }
    Err(Error::conflict("other calls keep changing this note; nothing was changed, so try again"))
}

/// Whether the note was stored. What is pending of it is left to the backfill.
fn save(
    collection: &Collection,
    note: &Note,
    event: Event,
    new: Option<&Chunks>,
    replaces: Option<&(Note, Revision)>,
) -> Result<bool> {
    let saved = collection.store().write(|catalog| {
        let generation = catalog.require_stamp()?.present();
        let chunks = new.filter(|chunks| chunks.generation == generation).map(|chunks| chunks.all.as_slice());
        catalog.save_notes(generation, &[NoteWrite { note, replaces, events: &[event], chunks }])
    });
    if new.is_some_and(|chunks| chunks.fault.is_some()) {
        collection.wake_backfill();
    }
    match saved {
        Err(error) if error.kind() == ErrorKind::Superseded => Ok(false),
        saved => Ok(saved?[0]),
    }
}

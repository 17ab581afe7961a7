//! Changes to many notes at once, which log no event, since no author wrote them.

use std::collections::HashSet;

use pincite_shared::access::{Access, Viewer};
use pincite_shared::catalog::{Deleted, Note};
use pincite_shared::process::now_ms;
use pincite_shared::shelf::Shelf;
use pincite_shared::store::NoteWrite;
use pincite_shared::{Collection, Result};

use crate::sources::is_of;
use crate::transfer::embed_waiting;

fn all(collection: &Collection) -> Result<Vec<Note>> {
    collection.store().read(|catalog| catalog.all_notes())
}

/// How many notes the agent wrote, hidden and archived ones too.
pub fn count(collection: &Collection, agent: &str) -> Result<usize> {
    Ok(all(collection)?.iter().filter(|note| note.author_agent_name == agent).count())
}

/// Lets any caller that names the agent reach the notes that it hid while bound, and counts them.
pub fn release(collection: &Collection, agent: &str) -> Result<usize> {
    let is_held = |access: &Access| access.agent == agent && !access.unbound && !access.is_public();
    let held = all(collection)?.iter().filter(|note| is_held(&note.access())).count();
    amend(collection, &all(collection)?, |note| {
        note.unbound |= is_held(&note.access());
        for access in note.sources.iter_mut().filter_map(|citation| citation.access.as_mut()) {
            access.unbound |= is_held(access);
        }
    })?;
    Ok(held)
}

/// Deletes the agent's notes with their events and chunks, and counts them. No dump brings them back.
///
/// A citation holds a line of its document, so others' notes lose those of the agent's hidden documents.
pub fn erase(collection: &Collection, agent: &str) -> Result<usize> {
    let mut notes = all(collection)?;
    notes.retain(|note| note.author_agent_name == agent);
    // Another machine's clock may be ahead of this one.
    let until_ms = notes.iter().map(|note| note.created_at.0 / 1000).fold(now_ms(), i64::max);
    collection.store().write(|catalog| {
        catalog.note_deletion(Deleted::Agent(agent), until_ms)?;
        catalog.erase_notes(catalog.require_stamp()?.present(), &notes.iter().map(|note| note.id).collect::<Vec<_>>())
    })?;
    amend(collection, &all(collection)?, |note| {
        note.sources.retain(|citation| citation.access.as_ref().is_none_or(|access| access.agent != agent));
    })?;
    Ok(notes.len())
}

/// Takes out of citations the line that each keeps of a deleted document, unless `viewer` sees it in another.
pub fn drop_lines_of(collection: &Collection, viewer: &Viewer, source: &str) -> Result<()> {
    let (notes, gone) = collection.store().read(|catalog| {
        let (notes, stamp, mut gone) = (catalog.notes_citing([source])?, catalog.require_stamp()?, HashSet::new());
        let citations = notes.iter().flat_map(|note| &note.sources).filter(|citation| is_of(citation, source));
        let lines = citations.flat_map(|citation| [&citation.sample, &citation.landmark]);
        for line in lines.filter(|line| !line.is_empty()).collect::<HashSet<_>>() {
            let others = Shelf { catalog, viewer }.chunks_with(&stamp, line)?;
            gone.extend(others.is_empty().then(|| line.clone()));
        }
        Ok((notes, gone))
    })?;
    if gone.is_empty() {
        return Ok(());
    }
    amend(collection, &notes, |note| {
        let citations = note.sources.iter_mut().filter(|citation| is_of(citation, source));
        let lines = citations.flat_map(|citation| [&mut citation.sample, &mut citation.landmark]);
        lines.filter(|line| gone.contains(*line)).for_each(String::clear);
    })
}

/// Changes these notes. A changed note gets its chunks again.
fn amend(collection: &Collection, notes: &[Note], change: impl Fn(&mut Note)) -> Result<()> {
    let changed = |old: &Note| {
        let mut note = old.clone();
        change(&mut note);
        (note != *old).then_some(note)
    };
    let due: Vec<Note> = notes.iter().filter_map(changed).collect();
    for Note { id, .. } in &due {
        collection.store().write(|catalog| {
            while let Some(old) = catalog.notes_at(&[*id])?.pop()
                && let Some(note) = changed(&old.0)
            {
                let write = NoteWrite { note: &note, replaces: Some(&old), events: &[], chunks: None };
                catalog.save_notes(catalog.require_stamp()?.present(), &[write])?;
            }
            Ok(())
        })?;
    }
    if !due.is_empty()
        && let Err(error) = embed_waiting(collection, &|_| {})
    {
        tracing::warn!("for now only keywords find the changed notes, because {error}");
    }
    Ok(())
}

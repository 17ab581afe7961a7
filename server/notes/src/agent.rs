//! What the operator does to all of one agent's notes at once.

use std::collections::HashSet;

use pincite_shared::access::Access;
use pincite_shared::catalog::{Deletion, Stamp};
use pincite_shared::process::now_ms;
use pincite_shared::store::{Filter, Kind, Listing, Points, Space};
use pincite_shared::{Collection, Result};

use crate::access::author_label;
use crate::history::page_label;
use crate::index::{self, Passage};
use crate::note::Note;
use crate::record::{ANY, record, record_id};
use crate::transfer::embed_waiting;

fn all(points: &dyn Points) -> Result<Vec<Note>> {
    points.records(&Filter::label(ANY))
}

/// How many notes the agent wrote, hidden and archived ones too.
pub fn count(collection: &Collection, agent: &str) -> Result<usize> {
    Ok(collection.store().read(all)?.iter().filter(|note| note.author_agent_name == agent).count())
}

/// Lets any caller that names the agent reach the notes that it hid while bound, and counts them.
pub fn release(collection: &Collection, agent: &str) -> Result<usize> {
    let is_held = |access: &Access| access.agent == agent && !access.unbound && !access.is_public();
    let held = collection.store().read(all)?.iter().filter(|note| is_held(&note.access())).count();
    amend_all(collection, |note| {
        note.unbound |= is_held(&note.access());
        for access in note.sources.iter_mut().filter_map(|citation| citation.access.as_mut()) {
            access.unbound |= is_held(access);
        }
    })?;
    Ok(held)
}

/// Deletes the agent's notes with their events and passages, and counts them. No dump brings them back.
///
/// A citation holds a line of its document, so others' notes lose those of the agent's hidden documents.
pub fn erase(collection: &Collection, agent: &str) -> Result<usize> {
    let erased = collection.store().write(|points| {
        let mut notes = all(points)?;
        notes.retain(|note| note.author_agent_name == agent);
        // Another machine's clock may be ahead of this one.
        let until_ms = notes.iter().map(|note| note.created_at.0 / 1000).fold(now_ms(), i64::max);
        Deletion::Agent(agent).store(points, until_ms)?;
        let ids: HashSet<i64> = notes.iter().map(|note| note.id).collect();
        // By author and not by version, so that what a killed write left goes too. That label ignores letter case.
        let (space, mut passages) = (Stamp::require(points)?.space(Kind::Notes), Vec::new());
        for point in points.list(space, &Filter::label(author_label(agent)), &Listing::default())? {
            passages.extend(ids.contains(&point.parse::<Passage>()?.note).then_some(point.id));
        }
        points.delete_ids(space, &passages)?;
        ids.iter().try_for_each(|id| points.delete(Space::Records, &Filter::label(page_label(*id))))?;
        // Last, so that a run that is killed can be repeated.
        points.delete_ids(Space::Records, &ids.into_iter().map(record_id).collect::<Vec<_>>())?;
        Ok(notes.len())
    })?;
    amend_all(collection, |note| {
        note.sources.retain(|citation| citation.access.as_ref().is_none_or(|access| access.agent != agent));
    })?;
    Ok(erased)
}

/// Changes every note, and logs no event, since no agent wrote. A changed note gets its passages again.
fn amend_all(collection: &Collection, change: impl Fn(&mut Note)) -> Result<()> {
    let changed = |old: &Note| {
        let mut note = old.clone();
        change(&mut note);
        (note != *old).then_some(note)
    };
    let due: Vec<Note> = collection.store().read(all)?.iter().filter_map(changed).collect();
    for Note { id, .. } in &due {
        collection.store().write(|points| {
            while let Some((old, revision)) = points.record::<Note>(record_id(*id))?
                && let Some(note) = changed(&old)
            {
                if points.swap_one(record(&note, None), Some(revision))? {
                    points.delete(Stamp::require(points)?.space(Kind::Notes), &index::of_version(&old))?;
                }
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

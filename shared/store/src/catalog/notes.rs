//! Notes, with their events and chunks.
//!
//! A write's events are a row of their own, which names the version before it and is stored ahead of the note. So
//! whoever can read a note can read its whole history, and a write costs the same however long that is.

use std::collections::HashMap;
use std::ops::Range;

use pincite_catalog::access::{Sort, Viewer};
use pincite_catalog::{Chunk, Event, Generation, Kind, Lane, Note, NoteField, NoteFilter, Revision};
use pincite_core::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};

use super::Catalog;
use crate::keywords::{self, audiences_of, audiences_with};
use crate::plain;
use crate::session::{Edition, Indexed, Keyword, Replacement, Row, Rows, Writer};

/// A new state of a note.
pub struct NoteWrite<'a> {
    pub note: &'a Note,
    /// The state that must still be the stored one, with its revision. `None` for a new note.
    pub replaces: Option<&'a (Note, Revision)>,
    /// The events since then. The last one's id is the note's version.
    pub events: &'a [Event],
    /// `None` leaves it to be chunked later.
    pub chunks: Option<&'a [Chunk]>,
}

#[derive(Serialize, Deserialize)]
struct Step {
    previous: Option<String>,
    events: Vec<Event>,
}

fn key(id: i64) -> String {
    format!("note/{id}")
}

fn step_key(id: i64, version: &str) -> String {
    format!("events/{id}/{version}")
}

fn steps_of(id: i64) -> Keyword {
    Keyword::of(&["events", &id.to_string()])
}

fn any_note() -> Keyword {
    Keyword::of(&["note"])
}

fn live() -> Keyword {
    Keyword::of(&["live note"])
}

fn visible(viewer: &Viewer, filter: &NoteFilter) -> Rows {
    let groups = filter.all_of.iter().map(|group| group.iter().map(keywords::of_note_field).collect());
    let mut all_of: Vec<_> = groups.chain([vec![live()]]).collect();
    all_of.extend(audiences_with(viewer, Sort::Note));
    Rows { all_of, none_of: Vec::new(), min_order: filter.since.map(|time| time.0) }
}

/// An archived note is for no audience.
fn row(note: &Note) -> Row {
    let mut keywords = vec![any_note()];
    keywords.extend(note.source_fields().map(|field| keywords::of_note_field(&field)));
    if !note.archived {
        keywords.extend(note.fields().iter().map(keywords::of_note_field).chain([live()]));
        keywords.extend(audiences_of(Some(&note.access())));
    }
    Row { order: note.created_at.0, ..Row::new(key(note.id), keywords, note) }
}

fn edition<'a>(note: &'a Note, chunks: Option<&[Chunk]>) -> Edition<'a> {
    let (access, fields) = (note.access(), note.fields());
    let indexed = |(index, chunk): (usize, &Chunk)| Indexed {
        chunk: chunk.clone(),
        lane: Lane { kind: Kind::Notes, is_public: access.is_public() },
        order: note.created_at.0,
        opens: index == 0,
        keywords: fields.iter().map(keywords::of_note_field).chain((index == 0).then(keywords::opens)).collect(),
    };
    Edition {
        row: row(note),
        body: None,
        chunks: chunks.map(|chunks| chunks.iter().enumerate().map(indexed).collect()),
        audiences: audiences_of(Some(&access)),
        measures: Vec::new(),
        companions: Vec::new(),
        plain: Box::new(|| plain::of_note(note)),
    }
}

fn newest_first(rows: &[Row]) -> Result<Vec<Note>> {
    let mut notes: Vec<Note> = rows.iter().map(Row::parse).collect::<Result<_>>()?;
    notes.sort_by_key(|note| std::cmp::Reverse((note.created_at, note.id)));
    Ok(notes)
}

impl Catalog<'_> {
    /// The notes that match and that the caller sees, newest first: all, or those at these positions.
    pub fn notes(&self, viewer: &Viewer, filter: &NoteFilter, page: Option<Range<usize>>) -> Result<Vec<Note>> {
        newest_first(&self.0.list(&visible(viewer, filter), page)?)
    }

    pub fn count_notes(&self, viewer: &Viewer, filter: &NoteFilter) -> Result<usize> {
        self.0.count(&visible(viewer, filter))
    }

    /// Those of these notes that the caller sees, in any order.
    pub fn visible_notes(&self, viewer: &Viewer, ids: &[i64]) -> Result<Vec<(Note, Revision)>> {
        let (mut notes, seen) = (self.notes_at(ids)?, visible(viewer, &NoteFilter::default()));
        notes.retain(|(note, _)| seen.matches(&row(note)));
        Ok(notes)
    }

    /// Those of these notes that exist, hidden and archived ones too, in any order.
    pub fn notes_at(&self, ids: &[i64]) -> Result<Vec<(Note, Revision)>> {
        let rows = self.0.get(&ids.iter().copied().map(key).collect::<Vec<_>>())?;
        rows.iter().map(|row| Ok((row.parse()?, row.revision))).collect()
    }

    /// Every note, hidden and archived ones too, newest first.
    pub fn all_notes(&self) -> Result<Vec<Note>> {
        newest_first(&self.0.list(&Rows::with_any([any_note()]), None)?)
    }

    /// Every note that may cite one of these documents, hidden and archived ones too.
    pub fn notes_citing<'s>(&self, sources: impl IntoIterator<Item = &'s str>) -> Result<Vec<Note>> {
        let any_of = sources.into_iter().map(|source| keywords::of_note_field(&NoteField::Cites(source.into())));
        newest_first(&self.0.list(&Rows::with_any(any_of), None)?)
    }

    pub fn count_all_notes(&self) -> Result<usize> {
        self.0.count(&Rows::with_any([any_note()]))
    }

    /// Every event up to this state of a note, oldest first.
    pub fn events(&self, note: &Note) -> Result<Vec<Event>> {
        let rows = self.0.list(&Rows::with_any([steps_of(note.id)]), None)?;
        let mut rows: HashMap<&str, &Row> = rows.iter().map(|row| (row.key.as_str(), row)).collect();
        let (mut steps, mut next) = (Vec::new(), Some(note.version.clone()));
        while let Some(version) = next {
            let missing = || {
                let message = format!("some events of the note {} are gone from the store; restore a backup", note.id);
                Error::store(message).of_kind(ErrorKind::Damaged)
            };
            let Step { previous, events } = rows.remove(&*step_key(note.id, &version)).ok_or_else(missing)?.parse()?;
            steps.push(events);
            next = previous;
        }
        Ok(steps.into_iter().rev().flatten().collect())
    }

    /// Saves each note that nobody else has written since it was read, and says of each whether it was saved.
    pub fn save_notes(&self, generation: Generation, writes: &[NoteWrite]) -> Result<Vec<bool>> {
        let step = |NoteWrite { note, replaces, events, .. }: &NoteWrite| {
            let step = Step { previous: replaces.map(|(old, _)| old.version.clone()), events: events.to_vec() };
            Row::new(step_key(note.id, &note.version), vec![steps_of(note.id)], &step)
        };
        self.0.put(&writes.iter().filter(|write| !write.events.is_empty()).map(step).collect::<Vec<_>>())?;
        let mut editions: Vec<_> = writes.iter().map(|write| edition(write.note, write.chunks)).collect();
        self.complete_vectors(generation, &mut editions)?;
        let change = |(write, edition): (&NoteWrite, _)| Replacement {
            key: key(write.note.id),
            expected: write.replaces.map(|(_, revision)| *revision),
            edition: Some(edition),
        };
        let changes: Vec<_> = writes.iter().zip(editions).map(change).collect();
        let stands = self.0.replace(&Writer::default(), generation, &changes)?;
        let is_saved = |(write, stands): (&NoteWrite, bool)| Ok(stands || self.was_built_on(write)?);
        writes.iter().zip(stands).map(is_saved).collect()
    }

    /// On a server, a note that does not read back may have been written and at once replaced by other writers.
    fn was_built_on(&self, NoteWrite { note, events, .. }: &NoteWrite) -> Result<bool> {
        let Some((now, _)) = self.notes_at(&[note.id])?.pop().filter(|_| !events.is_empty()) else { return Ok(false) };
        Ok(self.events(&now)?.iter().any(|event| event.id == note.version))
    }

    /// Deletes notes for good, with their events and chunks.
    pub fn erase_notes(&self, generation: Generation, ids: &[i64]) -> Result<()> {
        loop {
            let removal = |(note, revision): (Note, Revision)| Replacement {
                key: key(note.id),
                expected: Some(revision),
                edition: None,
            };
            let changes: Vec<_> = self.notes_at(ids)?.into_iter().map(removal).collect();
            if changes.is_empty() {
                break;
            }
            self.0.replace(&Writer::default(), generation, &changes)?;
        }
        let steps = self.0.list(&Rows::with_any(ids.iter().copied().map(steps_of)), None)?;
        self.0.delete(&steps.into_iter().map(|row| row.key).collect::<Vec<_>>())
    }

    /// The notes that match, that the caller sees and that have no chunks in this generation, newest first.
    pub fn unchunked_notes(&self, generation: Generation, viewer: &Viewer, filter: &NoteFilter) -> Result<Vec<Note>> {
        newest_first(&self.0.unchunked(generation, &visible(viewer, filter), &[Kind::Notes])?)
    }

    /// Gives such notes their chunks. One that has changed since it was read is passed over.
    pub fn add_note_chunks(&self, generation: Generation, notes: &[(Note, Vec<Chunk>)]) -> Result<()> {
        let stored = self.notes_at(&notes.iter().map(|(note, _)| note.id).collect::<Vec<_>>())?;
        let mut editions = Vec::new();
        for (note, chunks) in notes {
            if let Some((_, revision)) = stored.iter().find(|(now, _)| now == note) {
                let edition = edition(note, Some(chunks));
                editions.push(Edition { row: Row { revision: *revision, ..edition.row }, ..edition });
            }
        }
        self.complete_vectors(generation, &mut editions)?;
        self.0.add_chunks(generation, &editions)
    }
}

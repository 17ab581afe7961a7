//! The operator's view, which no visibility limits: the event log, and dumps of every note as JSON Lines.

use std::collections::HashSet;
use std::collections::btree_map::{BTreeMap, Entry};
use std::io::BufRead;

use pincite_shared::access::Viewer;
use pincite_shared::backfill::Backfill;
use pincite_shared::catalog::{Deleted, Event, Kind, Note, NoteFilter, Time, folded};
use pincite_shared::store::{Catalog, NoteWrite};
use pincite_shared::{Collection, Error, Result};
use serde::{Deserialize, Serialize};

use crate::{index, writer};

/// The version of a dump's lines.
const DUMP_FORMAT: u32 = 1;
const BATCH_NOTES: usize = 100;

/// A note with all its events, oldest first.
#[derive(Serialize, Deserialize)]
struct Line {
    format: u32,
    #[serde(flatten)]
    note: Note,
    events: Vec<Event>,
}

impl Line {
    /// The events after this version, if it had that version.
    fn since(&self, version: &str) -> Option<&[Event]> {
        Some(&self.events[self.events.iter().position(|event| event.id == version)? + 1..])
    }
}

/// Which events to list.
pub struct EventQuery {
    pub task_code: Option<String>,
    pub knowledge_id: Option<i64>,
    pub since: Option<Time>,
}

/// What a restore did.
#[derive(Default, Serialize)]
pub struct Report {
    /// Notes that the store lacked, or had in an earlier version.
    pub restored: usize,
    /// Notes that the store had in the same version or a later one.
    pub unchanged: usize,
    /// The ids of notes that were changed both here and where the dump was made. The store's version stays.
    pub conflicts: Vec<i64>,
    /// Notes that were left out because their author's data was erased.
    #[serde(skip_serializing_if = "is_zero")]
    pub erased: usize,
    /// Why the notes could not be embedded now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

fn is_zero<T: Default + PartialEq>(count: &T) -> bool {
    *count == T::default()
}

/// Every note that `is_wanted`, archived ones too, oldest first.
fn everything(collection: &Collection, is_wanted: impl Fn(&Note) -> bool) -> Result<Vec<Line>> {
    collection.store().read(|catalog| match catalog.stamp()? {
        Some(_) => {
            let line = |note: Note| {
                let events = catalog.events(&note)?;
                Ok(Line { format: DUMP_FORMAT, note: Note { version: String::new(), ..note }, events })
            };
            catalog.all_notes()?.into_iter().rev().filter(&is_wanted).map(line).collect()
        }
        None => Err(Error::not_found(format!(
            "the collection `{}` does not exist ({}); check --collection and --data",
            collection.name(),
            collection.store().describe()
        ))),
    })
}

/// The id and the text of each note that this viewer sees, with the lines that its citations keep. An operator sees
/// the archived ones too.
pub fn texts(catalog: Catalog, viewer: &Viewer) -> Result<Vec<(i64, String)>> {
    let notes =
        if viewer.sees_all() { catalog.all_notes()? } else { catalog.notes(viewer, &NoteFilter::default(), None)? };
    let text = |note: Note| {
        (
            note.id,
            format!("{}\n{}\n{}", note.title, note.body, serde_json::json!([note.tags, note.artifacts, note.sources])),
        )
    };
    Ok(notes.into_iter().rev().map(text).collect())
}

/// The events that match, oldest first.
pub fn events(collection: &Collection, query: &EventQuery) -> Result<Vec<Event>> {
    let task = query.task_code.as_deref().map(folded);
    let is_wanted = |note: &Note| {
        query.knowledge_id.is_none_or(|id| id == note.id)
            && task.as_ref().is_none_or(|task| *task == folded(&note.task_code))
    };
    let mut events: Vec<Event> = everything(collection, is_wanted)?
        .into_iter()
        .flat_map(|line| line.events)
        .filter(|event| query.since.is_none_or(|since| event.time >= since))
        .collect();
    events.sort_by_key(|event| event.time);
    Ok(events)
}

/// One line for each note, with its events. Equal stores give equal lines.
pub fn dump(collection: &Collection) -> Result<impl Iterator<Item = impl Serialize>> {
    Ok(everything(collection, |_| true)?.into_iter())
}

/// Adds a dump's notes to the collection, and embeds them. It stores nothing unless every line is sound, never undoes a
/// later change, and is safe to repeat. `progress` is told how many chunks are left to embed.
pub fn restore(collection: &Collection, dump: impl BufRead, progress: &dyn Fn(usize)) -> Result<Report> {
    let notes = parse(dump)?;
    writer::stamp_or_create(collection)?;
    let mut report = Report::default();
    for batch in notes.chunks(BATCH_NOTES) {
        collection.store().write(|catalog| merge(catalog, batch.iter().collect(), &mut report))?;
    }
    if let Err(error) = embed_waiting(collection, progress) {
        report.message = Some(format!("For now only keywords find the notes, because {error}."));
    }
    Ok(report)
}

/// Gives chunks and vectors to the notes that lack them.
pub(crate) fn embed_waiting(collection: &Collection, progress: &dyn Fn(usize)) -> Result<()> {
    index::chunk_waiting(collection, &Viewer::everything())?;
    collection.backfill(&Backfill { kinds: &[Kind::Notes], progress, ..Backfill::default() }).map(drop)
}

/// Each note once, in its latest version, so that dumps can be joined.
fn parse(dump: impl BufRead) -> Result<Vec<Line>> {
    let mut notes = BTreeMap::<i64, Line>::new();
    for (index, line) in dump.lines().enumerate() {
        let refuse = |why: &dyn std::fmt::Display| {
            Error::invalid(format!("line {} of the dump cannot be restored: {why}. Nothing was stored", index + 1))
        };
        let line = line.map_err(|error| refuse(&format!("{error}; a dump is UTF-8 text")))?;
        let line = line.trim_start_matches('\u{feff}').trim();
        if line.is_empty() {
            continue;
        }
        let line = parse_line(line).map_err(|error| refuse(&error))?;
        match notes.entry(line.note.id) {
            Entry::Vacant(place) => drop(place.insert(line)),
            Entry::Occupied(known) if known.get().since(&line.note.version).is_some() => {}
            Entry::Occupied(mut known) if line.since(&known.get().note.version).is_some() => drop(known.insert(line)),
            Entry::Occupied(_) => return Err(refuse(&"an earlier line has the same `id` and another history")),
        }
    }
    Ok(notes.into_values().collect())
}

fn parse_line(line: &str) -> Result<Line> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    let unreadable = |error| Error::invalid(format!("it is not a note from `pincite notes dump` ({error})"));
    let Version { format } = serde_json::from_str(line).map_err(unreadable)?;
    if format > DUMP_FORMAT {
        return Err(Error::invalid(format!("it has format {format}, from a later release; upgrade pincite")));
    }
    let mut line: Line = serde_json::from_str(line).map_err(unreadable)?;
    line.note.check()?;
    let Line { note, events, .. } = &mut line;
    let ids: HashSet<&str> = events.iter().map(|event| event.id.as_str()).collect();
    let is_sound = ids.len() == events.len() && events.iter().all(|event| event.knowledge_id == note.id);
    let unsound = || Error::invalid("`events` must hold the note's own events, each with an `id` of its own");
    note.version.clone_from(&events.last().filter(|_| is_sound).ok_or_else(unsound)?.id);
    Ok(line)
}

fn merge(catalog: Catalog, mut lines: Vec<&Line>, report: &mut Report) -> Result<()> {
    // Each round takes up the notes that another writer reached first.
    for _ in 0..20 {
        let stored = catalog.notes_at(&lines.iter().map(|line| line.note.id).collect::<Vec<_>>())?;
        let (mut writes, mut due) = (Vec::new(), Vec::new());
        for line in lines.drain(..) {
            let (note, replaces) = (&line.note, stored.iter().find(|(old, _)| old.id == line.note.id));
            let events = replaces.map_or(Some(line.events.as_slice()), |(old, _)| line.since(&old.version));
            match (replaces, events) {
                (Some((old, _)), None) if !catalog.events(old)?.iter().any(|event| event.id == note.version) => {
                    report.conflicts.push(note.id);
                }
                (_, None | Some([])) => report.unchanged += 1,
                (None, _)
                    if catalog.was_deleted(Deleted::Agent(&note.author_agent_name), note.created_at.0 / 1000)? =>
                {
                    report.erased += 1;
                }
                (_, Some(events)) => {
                    writes.push(NoteWrite { note, replaces, events, chunks: None });
                    due.push(line);
                }
            }
        }
        let saved = catalog.save_notes(catalog.require_stamp()?.present(), &writes)?;
        lines.extend(due.into_iter().zip(saved).filter_map(|(line, is_saved)| (!is_saved).then_some(line)));
        report.restored += writes.len() - lines.len();
        if lines.is_empty() {
            return Ok(());
        }
    }
    Err(Error::conflict("other writers keep changing these notes; run the restore again"))
}

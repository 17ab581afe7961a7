//! The operator's view, which no visibility limits: the event log, and dumps of every note as JSON Lines.

use std::collections::btree_map::{BTreeMap, Entry};
use std::collections::{HashMap, HashSet};
use std::io::BufRead;

use pincite_shared::catalog::Stamp;
use pincite_shared::store::{Filter, Kind, Point, Points, Space, Swap};
use pincite_shared::{Collection, Error, Result};
use serde::{Deserialize, Serialize};

use crate::access::task_label;
use crate::note::{Event, Note};
use crate::record::{ANY, record, record_id};
use crate::time::Time;
use crate::{index, refill, writer};

/// The version of a dump's lines.
const DUMP_FORMAT: u32 = 1;
const BATCH_NOTES: usize = 100;

#[derive(Serialize)]
struct Line {
    format: u32,
    #[serde(flatten)]
    note: Note,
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
    /// Why the notes could not be embedded now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

/// Every note, archived ones too, oldest first.
fn everything(collection: &Collection) -> Result<Vec<Note>> {
    let mut notes: Vec<Note> = collection.store().read(|points| match Stamp::read(points)? {
        Some(_) => points.records(&Filter::label(ANY)),
        None => Err(Error::not_found(format!(
            "the collection `{}` does not exist ({}); check --collection and --data",
            collection.name(),
            collection.store().describe()
        ))),
    })?;
    notes.sort_by_key(|note| (note.created_at, note.id));
    Ok(notes)
}

/// The events that match, oldest first.
pub fn events(collection: &Collection, query: &EventQuery) -> Result<Vec<Event>> {
    let task = query.task_code.as_deref().map(task_label);
    let mut events: Vec<Event> = everything(collection)?
        .into_iter()
        .filter(|note| query.knowledge_id.is_none_or(|id| id == note.id))
        .filter(|note| task.as_ref().is_none_or(|task| *task == task_label(&note.task_code)))
        .flat_map(|note| note.events)
        .filter(|event| query.since.is_none_or(|since| event.time >= since))
        .collect();
    events.sort_by_key(|event| event.time);
    Ok(events)
}

/// One line for each note, with its events. Equal stores give equal lines.
pub fn dump(collection: &Collection) -> Result<impl Iterator<Item = impl Serialize>> {
    Ok(everything(collection)?.into_iter().map(|note| Line { format: DUMP_FORMAT, note }))
}

/// Adds a dump's notes to the collection, and embeds them. It stores nothing unless every line is sound, never undoes a
/// later change, and is safe to repeat. `progress` is told how many notes are embedded.
pub fn restore(collection: &Collection, dump: impl BufRead, progress: &mut dyn FnMut(usize)) -> Result<Report> {
    let notes = parse(dump)?;
    writer::stamp_or_create(collection)?;
    let mut report = Report::default();
    for batch in notes.chunks(BATCH_NOTES) {
        collection.store().write(|points| merge(points, batch.iter().collect(), &mut report))?;
    }
    if let Err(error) = refill::refill(collection, progress) {
        report.message = Some(format!("For now only keywords find the notes, because {error}."));
    }
    Ok(report)
}

/// Each note once, in its latest version, so that dumps can be joined.
fn parse(dump: impl BufRead) -> Result<Vec<Note>> {
    let mut notes = BTreeMap::<i64, Note>::new();
    for (index, line) in dump.lines().enumerate() {
        let refuse = |why: &dyn std::fmt::Display| {
            Error::invalid(format!("line {} of the dump cannot be restored: {why}. Nothing was stored", index + 1))
        };
        let line = line.map_err(|error| refuse(&format!("{error}; a dump is UTF-8 text")))?;
        let line = line.trim_start_matches('\u{feff}').trim();
        if line.is_empty() {
            continue;
        }
        let note = parse_line(line).map_err(|error| refuse(&error))?;
        match notes.entry(note.id) {
            Entry::Vacant(place) => drop(place.insert(note)),
            Entry::Occupied(known) if known.get().has_had(note.version()) => {}
            Entry::Occupied(mut known) if note.has_had(known.get().version()) => drop(known.insert(note)),
            Entry::Occupied(_) => return Err(refuse(&"an earlier line has the same `id` and another history")),
        }
    }
    Ok(notes.into_values().collect())
}

fn parse_line(line: &str) -> Result<Note> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    let unreadable = |error| Error::invalid(format!("it is not a note from `pincite notes dump` ({error})"));
    let Version { format } = serde_json::from_str(line).map_err(unreadable)?;
    if format > DUMP_FORMAT {
        return Err(Error::invalid(format!("it has format {format}, from a later release; upgrade pincite")));
    }
    let note: Note = serde_json::from_str(line).map_err(unreadable)?;
    note.check()?;
    let ids: HashSet<&str> = note.events.iter().map(|event| event.id.as_str()).collect();
    if ids.is_empty() || ids.len() < note.events.len() || note.events.iter().any(|event| event.knowledge_id != note.id)
    {
        return Err(Error::invalid("`events` must hold the note's own events, each with an `id` of its own"));
    }
    Ok(note)
}

fn merge(points: &dyn Points, mut notes: Vec<&Note>, report: &mut Report) -> Result<()> {
    let space = Stamp::require(points)?.space(Kind::Notes);
    // Each round takes up the notes that another writer reached first.
    for _ in 0..20 {
        let ids: Vec<_> = notes.iter().map(|note| record_id(note.id)).collect();
        let stored: HashMap<_, Point> = points.get(Space::Records, &ids)?.into_iter().map(|p| (p.id, p)).collect();
        let (mut swaps, mut due) = (Vec::new(), Vec::new());
        for note in notes.drain(..) {
            let stored = stored.get(&record_id(note.id));
            match stored.map(Point::parse::<Note>).transpose()? {
                Some(old) if old.has_had(note.version()) => report.unchanged += 1,
                Some(old) if !note.has_had(old.version()) => report.conflicts.push(note.id),
                old => {
                    swaps.push(Swap { point: record(note, None), expected: stored.map(|stored| stored.revision) });
                    due.push((note, old));
                }
            }
        }
        let swapped = if swaps.is_empty() { Vec::new() } else { points.swap(&swaps)? };
        for ((note, old), is_swapped) in due.into_iter().zip(swapped) {
            if is_swapped {
                report.restored += 1;
                old.map_or(Ok(()), |old| points.delete(space, &index::of_version(&old)))?;
            } else {
                notes.push(note);
            }
        }
        if notes.is_empty() {
            return Ok(());
        }
    }
    Err(Error::conflict("other writers keep changing these notes; run the restore again"))
}

//! The operator's view, which no visibility limits: the event log, and dumps of every note as JSON Lines.

use std::collections::btree_map::{BTreeMap, Entry};
use std::collections::{HashMap, HashSet};
use std::io::BufRead;

use pincite_shared::backfill::Backfill;
use pincite_shared::catalog::{Deletion, Stamp};
use pincite_shared::store::{Filter, Kind, Point, Points, Space, Swap};
use pincite_shared::{Collection, Error, Result};
use serde::{Deserialize, Serialize};

use crate::access::{Viewer, restrict, task_label};
use crate::derive::{Cause, derive};
use crate::event::Event;
use crate::note::Note;
use crate::record::{ANY, LIVE, record, record_id};
use crate::time::Time;
use crate::{index, writer};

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

/// Every note that `is_wanted`, archived ones too, oldest first. Each comes with all its events, and holds none itself.
fn everything(collection: &Collection, is_wanted: impl Fn(&Note) -> bool) -> Result<Vec<(Note, Vec<Event>)>> {
    let mut notes: Vec<(Note, Vec<Event>)> = collection.store().read(|points| match Stamp::read(points)? {
        Some(_) => {
            let with_events =
                |mut note: Note| std::mem::take(&mut note.events).read(points, note.id).map(|events| (note, events));
            points.records::<Note>(&Filter::label(ANY))?.into_iter().filter(&is_wanted).map(with_events).collect()
        }
        None => Err(Error::not_found(format!(
            "the collection `{}` does not exist ({}); check --collection and --data",
            collection.name(),
            collection.store().describe()
        ))),
    })?;
    notes.sort_by_key(|(note, _)| (note.created_at, note.id));
    Ok(notes)
}

/// How many notes there are, hidden and archived ones too.
pub fn count(points: &dyn Points) -> Result<usize> {
    points.count(Space::Records, &Filter::label(ANY))
}

/// The id and the text of each note that this viewer sees, with the lines that its citations keep. An operator sees
/// the archived ones too.
pub fn texts(points: &dyn Points, viewer: &Viewer) -> Result<Vec<(i64, String)>> {
    let all = Filter::label(ANY);
    let mut notes: Vec<Note> = points.records(&if viewer.sees_all() { all } else { restrict(viewer, all) })?;
    notes.sort_by_key(|note| (note.created_at, note.id));
    let text = |note: Note| {
        (
            note.id,
            format!("{}\n{}\n{}", note.title, note.body, serde_json::json!([note.tags, note.artifacts, note.sources])),
        )
    };
    Ok(notes.into_iter().map(text).collect())
}

/// The events that match, oldest first.
pub fn events(collection: &Collection, query: &EventQuery) -> Result<Vec<Event>> {
    let task = query.task_code.as_deref().map(task_label);
    let is_wanted = |note: &Note| {
        query.knowledge_id.is_none_or(|id| id == note.id)
            && task.as_ref().is_none_or(|task| *task == task_label(&note.task_code))
    };
    let mut events: Vec<Event> = everything(collection, is_wanted)?
        .into_iter()
        .flat_map(|(_, events)| events)
        .filter(|event| query.since.is_none_or(|since| event.time >= since))
        .collect();
    events.sort_by_key(|event| event.time);
    Ok(events)
}

/// One line for each note, with its events. Equal stores give equal lines.
pub fn dump(collection: &Collection) -> Result<impl Iterator<Item = impl Serialize>> {
    let line =
        |(note, events): (Note, Vec<Event>)| Line { format: DUMP_FORMAT, note: Note { events: events.into(), ..note } };
    Ok(everything(collection, |_| true)?.into_iter().map(line))
}

/// Adds a dump's notes to the collection, and embeds them. It stores nothing unless every line is sound, never undoes a
/// later change, and is safe to repeat. `progress` is told how many passages are left to embed.
pub fn restore(collection: &Collection, dump: impl BufRead, progress: &dyn Fn(usize)) -> Result<Report> {
    let notes = parse(dump)?;
    writer::stamp_or_create(collection)?;
    let mut report = Report::default();
    for batch in notes.chunks(BATCH_NOTES) {
        collection.store().write(|points| merge(points, batch.iter().collect(), &mut report))?;
    }
    if let Err(error) = embed_waiting(collection, progress) {
        report.message = Some(format!("For now only keywords find the notes, because {error}."));
    }
    Ok(report)
}

/// Gives passages and vectors to the notes that lack them.
pub(crate) fn embed_waiting(collection: &Collection, progress: &dyn Fn(usize)) -> Result<()> {
    derive(collection, &Filter::label(LIVE), Cause::Write)?;
    collection.backfill(&Backfill { kinds: &[Kind::Notes], progress, ..Backfill::default() }).map(drop)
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
            Entry::Occupied(known) if known.get().events.holds(note.version()) => {}
            Entry::Occupied(mut known) if note.events.holds(known.get().version()) => drop(known.insert(note)),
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
    let events = note.events.as_whole().unwrap_or_default();
    let ids: HashSet<&str> = events.iter().map(|event| event.id.as_str()).collect();
    if ids.is_empty() || ids.len() < events.len() || events.iter().any(|event| event.knowledge_id != note.id) {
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
        let (mut pages, mut swaps, mut due) = (Vec::new(), Vec::new(), Vec::new());
        for note in notes.drain(..) {
            let stored = stored.get(&record_id(note.id));
            match stored.map(Point::parse::<Note>).transpose()? {
                Some(old) if old.events.has_had(points, old.id, note.version())? => report.unchanged += 1,
                Some(old) if !note.events.holds(old.version()) => report.conflicts.push(note.id),
                None if Deletion::Agent(&note.author_agent_name).covers(points, note.created_at.0 / 1000)? => {
                    report.erased += 1;
                }
                old => {
                    let mut trimmed = note.clone();
                    pages.extend(trimmed.events.turn_pages(note.id));
                    swaps.push(Swap { point: record(&trimmed, None), expected: stored.map(|stored| stored.revision) });
                    due.push((note, old));
                }
            }
        }
        if !pages.is_empty() {
            writer::stamp_for(points, true)?;
            points.put(Space::Records, &pages)?;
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

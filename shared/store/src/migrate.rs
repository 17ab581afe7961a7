//! The one migration: reads a collection of format 1 or 2, and writes it through the catalog. It embeds nothing.
//!
//! Those formats held everything as *points*: a JSON payload with text labels, and for a chunk its vectors. Keywords are
//! taken from the text again, by the present rules.

use std::collections::{HashMap, HashSet};

use pincite_catalog::{
    Calibrated, Chunk, Draft, Entry, Event, FileRecord, Forgotten, Former, Generation, Head, Note, Root, Stamp, Vector,
};
use pincite_core::Result;
use pincite_core::document::Body;
use pincite_core::hash::digest;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::catalog::{Catalog, NoteWrite};
use crate::format::damaged;
use crate::session::Writer;

const VERSION: &str = "#version=";

pub(crate) struct Point {
    pub id: u128,
    pub labels: Vec<String>,
    pub order: i64,
    pub payload: String,
    pub dense: Vec<f32>,
}

/// A collection of format 1 or 2.
pub(crate) trait Points {
    /// Hands over the points that are no chunks, a page at a time: all, or those that have any of these labels.
    fn records(&self, labels: Option<&[String]>, each: &mut dyn FnMut(Vec<Point>) -> Result<()>) -> Result<()>;

    /// The chunks of a generation that have any of these labels.
    fn chunks(&self, generation: u32, labels: &[String]) -> Result<Vec<Point>>;
}

impl Point {
    fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.payload).map_err(damaged)
    }

    fn has(&self, label: &str) -> bool {
        self.labels.iter().any(|own| own == label)
    }

    /// What follows `prefix` in a label.
    fn value(&self, prefix: &str) -> Option<&str> {
        self.labels.iter().find_map(|label| label.strip_prefix(prefix))
    }

    /// The chunk that it is, given its title, lines, content and place.
    fn complete(self, chunk: Chunk, models: usize) -> Result<Chunk> {
        #[derive(Deserialize)]
        struct Waiting {
            embed_lead: Option<String>,
        }
        let mut chunk = match self.parse::<Waiting>()?.embed_lead {
            // A note's had its content in it.
            Some(lead) if self.value("#note-version=").is_some() => {
                let lead = lead.strip_suffix(&chunk.content).unwrap_or(&lead).to_owned();
                chunk.led_by(lead)
            }
            Some(lead) => chunk.led_by(lead),
            None => {
                let digest = self.value("#text=").and_then(|hex| u64::from_str_radix(hex.get(..16)?, 16).ok());
                Chunk { input_digest: digest.map(u64::cast_signed), ..chunk }
            }
        };
        if !self.dense.is_empty() {
            chunk.vectors = Vector::split(&self.dense, models);
            chunk.vectors.truncate(if self.has("#partial") { 1 } else { models });
        }
        Ok(chunk)
    }
}

/// A generation of the old collection, and the one that it becomes.
#[derive(Clone, Copy)]
struct Move {
    from: u32,
    to: Generation,
}

struct Migration<'a> {
    old: &'a dyn Points,
    catalog: Catalog<'a>,
    stamp: &'a Stamp,
    present: Move,
    /// That of an unfinished rebuild, with the versions of the documents that it has whole.
    next: Option<(Move, HashSet<String>)>,
}

/// Copies all that `old` holds, and gives the stamp that says so, which the caller stores last.
///
/// The generations get numbers above `stamp.last_generation`. `check` is asked before each page whether to go on.
pub(crate) fn migrate(
    old: &dyn Points,
    catalog: Catalog,
    stamp: &Stamp,
    check: &dyn Fn() -> Result<()>,
) -> Result<Stamp> {
    let mut new = Stamp { format: crate::format::FORMAT, retired: Vec::new(), ..stamp.clone() };
    (new.generation, new.last_generation) = (stamp.last_generation + 1, stamp.last_generation + 2);
    let mut migration =
        Migration { old, catalog, stamp, present: Move { from: stamp.generation, to: new.present() }, next: None };
    catalog.create_generation(new.present())?;
    if let Some(lease) = &mut new.rebuild {
        // Whoever drove it is locked out, so any job may take it up.
        (lease.heartbeat_ms, lease.machine) = (0, String::new());
        if lease.generation == stamp.generation {
            lease.generation = new.generation;
        } else {
            let next = Move { from: lease.generation, to: Generation::of(new.last_generation, &lease.model) };
            catalog.create_generation(next.to)?;
            migration.next = Some((next, migration.rebuilt_versions(next.from)?));
            lease.generation = next.to.number;
        }
    }
    old.records(None, &mut |page| {
        check()?;
        migration.entries(&page)?;
        migration.documents(&page)?;
        migration.notes(&page)
    })?;
    Ok(new)
}

/// A stamp of any format. A rebuild of format 1 names no model and cannot be resumed, so it is left out.
pub(crate) fn parse_stamp(json: &str) -> Result<Stamp> {
    let mut stamp: Value = serde_json::from_str(json).map_err(damaged)?;
    if stamp["rebuild"]["model"].is_null() {
        stamp["rebuild"] = Value::Null;
    }
    serde_json::from_value(stamp).map_err(damaged)
}

fn by_label(points: Vec<Point>, prefix: &str) -> HashMap<String, Vec<Point>> {
    let mut groups = HashMap::<_, Vec<_>>::new();
    for point in points {
        groups.entry(point.value(prefix).unwrap_or_default().to_owned()).or_default().push(point);
    }
    groups
}

impl Migration<'_> {
    fn labelled(&self, labels: &[String]) -> Result<Vec<Point>> {
        let mut all = Vec::new();
        self.old.records(Some(labels), &mut |page| {
            all.extend(page);
            Ok(())
        })?;
        Ok(all)
    }

    fn rebuilt_versions(&self, generation: u32) -> Result<HashSet<String>> {
        #[derive(Deserialize)]
        struct Filled {
            versions: Vec<String>,
            is_whole: bool,
        }
        let batches = self.labelled(&[format!("#rebuilt={generation}")])?;
        let batches: Vec<Filled> = batches.iter().map(Point::parse).collect::<Result<_>>()?;
        Ok(batches.into_iter().filter(|batch| batch.is_whole).flat_map(|batch| batch.versions).collect())
    }

    fn copy<E: Entry>(&self, page: &[Point], is_one: impl Fn(&Point) -> bool) -> Result<()> {
        let entries: Vec<E> = page.iter().filter(|point| is_one(point)).map(Point::parse).collect::<Result<_>>()?;
        self.catalog.put(&entries)
    }

    fn entries(&self, page: &[Point]) -> Result<()> {
        self.copy::<Root>(page, |point| point.has("#root"))?;
        self.files(page)?;
        self.copy::<Former>(page, |point| point.value("#former=").is_some())?;
        self.copy::<Forgotten>(page, |point| point.has("#forgotten"))?;
        for model in [&self.stamp.model].into_iter().chain(self.stamp.rebuild.iter().map(|lease| &lease.model)) {
            let id = digest(&["calibration", &model.fingerprint]);
            if let Some(point) = page.iter().find(|point| point.id == id) {
                self.catalog.put([&Calibrated { model: model.fingerprint.clone(), calibration: point.parse()? }])?;
            }
        }
        Ok(())
    }

    fn files(&self, page: &[Point]) -> Result<()> {
        const FILE: &str = "#file=";
        let files = page.iter().filter(|point| point.has("#file"));
        let mut files: Vec<FileRecord> = files.map(Point::parse).collect::<Result<_>>()?;
        let labels: Vec<String> = files.iter().map(|file| format!("{FILE}{}", file.source)).collect();
        let heads = by_label(self.labelled(&labels)?, FILE);
        // A version starts with the time at which it was stored.
        let stored_ms = |head: &Point| u64::from_str_radix(head.value(VERSION)?.get(..12)?, 16).ok();
        for file in &mut files {
            file.stored_ms = heads.get(&file.source).into_iter().flatten().filter_map(stored_ms).max();
        }
        self.catalog.put(&files)
    }

    fn documents(&self, page: &[Point]) -> Result<()> {
        #[derive(Deserialize)]
        struct Text {
            body: Body,
        }
        let heads: Vec<&Point> = page.iter().filter(|point| point.has("#document")).collect();
        let version = |point: &Point| point.value(VERSION).unwrap_or_default().to_owned();
        let labels: Vec<String> = heads.iter().map(|head| format!("{VERSION}{}", version(head))).collect();
        let (mut texts, mut drafts) = (by_label(self.labelled(&labels)?, VERSION), Vec::new());
        for head in &heads {
            let text = texts.remove(&version(head)).into_iter().flatten().find(|point| !point.has("#document"));
            let head: Head = head.parse()?;
            // The old release could not read a document without its text either.
            let mut body = text.map(|text| text.parse::<Text>()).transpose()?.map(|it| it.body).unwrap_or_default();
            body.text.insert_str(0, &"\n".repeat(head.blank_lines()));
            drafts.push(Draft { head, body, chunks: Vec::new() });
        }
        let chunk = |drafts: &mut [Draft], Move { from, to }| {
            let mut points = by_label(self.old.chunks(from, &labels)?, VERSION);
            for (draft, head) in drafts.iter_mut().zip(&heads) {
                draft.chunks = chunks_of(draft, points.remove(&version(head)).unwrap_or_default(), to.models)?;
            }
            Ok::<_, pincite_core::Error>(())
        };
        chunk(&mut drafts, self.present)?;
        // A rebuild that was killed just after its switch has yet to chunk some documents.
        self.catalog.write_documents(&Writer::default(), self.present.to, &drafts)?;
        let Some((next, whole)) = &self.next else { return Ok(()) };
        chunk(&mut drafts, *next)?;
        let mut is_whole = heads.iter().map(|head| whole.contains(&version(head)));
        drafts.retain(|_| is_whole.next() == Some(true));
        self.catalog.add_document_chunks(next.to, &drafts)
    }

    fn notes(&self, page: &[Point]) -> Result<()> {
        #[derive(Deserialize)]
        struct Passage {
            bytes: std::ops::Range<usize>,
        }
        const VERSION: &str = "#note-version=";
        let Move { from, to } = self.present;
        let mut notes = Vec::new();
        for point in page.iter().filter(|point| point.has("#note")) {
            let (mut note, mut stored): (Note, Value) = (point.parse()?, point.parse()?);
            let events = self.events(note.id, stored["events"].take())?;
            note.version = events.last().map(|event| event.id.clone()).unwrap_or_default();
            notes.push((note, events, point.has(&format!("#note-indexed={from}"))));
        }
        let version = |note: &Note| format!("{}/{}", note.id, note.version);
        let labels: Vec<_> = notes.iter().map(|(note, ..)| format!("{VERSION}{}", version(note))).collect();
        let (mut points, mut all_chunks) = (by_label(self.old.chunks(from, &labels)?, VERSION), Vec::new());
        for (note, _, is_chunked) in &notes {
            let mut chunks = Vec::new();
            for point in points.remove(&version(note)).into_iter().flatten().filter(|_| *is_chunked) {
                chunks.push(point.parse().and_then(|Passage { bytes }| point.complete(note.chunk(bytes), to.models))?);
            }
            chunks.sort_by_key(|chunk| chunk.bytes.start);
            all_chunks.push(chunks);
        }
        let writes = notes.iter().zip(&all_chunks).map(|((note, events, _), chunks)| NoteWrite {
            note,
            replaces: None,
            events,
            chunks: Some(chunks.as_slice()).filter(|chunks| !chunks.is_empty()),
        });
        self.catalog.save_notes(to, &writes.collect::<Vec<_>>()).map(drop)
    }

    /// A history was a list, or else its latest events with the name of the page of earlier ones.
    fn events(&self, note: i64, mut history: Value) -> Result<Vec<Event>> {
        let pages = if history.is_array() { Vec::new() } else { self.labelled(&[format!("#note-events={note}")])? };
        let mut parts = Vec::new();
        while let Some(name) = history["earlier"].as_str() {
            let id = digest(&["note events", name]);
            let page = pages.iter().find(|page| page.id == id).map(Point::parse).transpose()?;
            parts.push(history["latest"].take());
            history = page.unwrap_or_else(|| Value::Array(Vec::new()));
        }
        let parts = parts.into_iter().chain([history]).rev().map(serde_json::from_value::<Vec<Event>>);
        Ok(parts.collect::<Result<Vec<_>, _>>().map_err(damaged)?.concat())
    }
}

/// A document's chunks in order, each with its place in the text.
fn chunks_of(Draft { head, body, .. }: &Draft, mut points: Vec<Point>, models: usize) -> Result<Vec<Chunk>> {
    #[derive(Deserialize)]
    struct Content {
        content: String,
    }
    let positions: HashMap<i64, usize> = (0..points.len()).map(|index| (head.order_of_chunk(index), index)).collect();
    points.sort_by_key(|point| positions.get(&point.order));
    let (text, mut searched, mut chunks) = (&body.text[head.blank_lines()..], 0, Vec::new());
    for point in points {
        let (mut chunk, Content { content }) = (point.parse::<Chunk>()?, point.parse()?);
        if let Some(start) = text[searched..].find(&content).map(|at| searched + at) {
            searched = start + content.len();
            chunk.bytes = start..searched;
        }
        chunks.push(point.complete(Chunk { content, ..chunk }, models)?);
    }
    pincite_catalog::complete(head, &body.text, &mut chunks);
    Ok(chunks)
}

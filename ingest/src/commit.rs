//! Stores a batch of changes so that a kill at any moment leaves every document whole, in its old or its new form.
//!
//! On the embedded store a batch is one transaction. A server has none, so the order matters there:
//!
//! 1. mark the files pending, and record an intent that names every version involved;
//! 2. write the new versions' texts and chunks, which no reader believes yet;
//! 3. switch each head, on condition that nobody else did;
//! 4. delete the versions that lost, then the intent, and mark the files finished.
//!
//! An intent that stays behind tells a later run what to sweep.

use std::collections::HashMap;

use pincite_shared::catalog::{FileRecord, FileState, Head, Root, Stamp, Text, version_label};
use pincite_shared::document::Body;
use pincite_shared::hash::token;
use pincite_shared::process::now_ms;
use pincite_shared::store::{Filter, Kind, Point, PointId, Points, Space, Swap};
use pincite_shared::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::chunk::Piece;
use crate::job::Job;

const INTENT_LABEL: &str = "#intent";

/// A writer gives up rather than switch heads later than this after its intent...
const WRITER_PATIENCE_MS: i64 = 10 * 60 * 1000;
/// ...so another machine's intent is dead at this age, even if the clocks differ.
const DEAD_AFTER_MS: i64 = 60 * 60 * 1000;

/// A document with its chunks.
pub(crate) struct Draft {
    pub head: Head,
    pub body: Body,
    pub pieces: Vec<Piece>,
}

pub(crate) enum Change {
    /// A file's documents are about to change.
    Begin(FileRecord),
    Write(Box<Draft>),
    Remove(Head),
    /// All of a file's changes have come.
    Finish(FileRecord),
    /// The file with this source is gone, and so are its documents.
    Forget(String),
}

#[derive(Serialize, Deserialize)]
struct Intent {
    id: String,
    machine: String,
    root: String,
    started_ms: i64,
    documents: Vec<Contest>,
}

/// The versions of one document, of which at most one survives.
#[derive(Serialize, Deserialize)]
struct Contest {
    source: String,
    /// The head's revision beforehand. Once it has another, the outcome is decided for good. Not so for a head that did
    /// not exist, which may be deleted again before this writer's turn.
    revision: Option<i64>,
    versions: Vec<String>,
}

/// Stores `changes`. Their vectors belong to `generation`.
pub(crate) fn commit(job: &Job, root: &Root, generation: Option<u32>, changes: Vec<Change>) -> Result<()> {
    let (mut begun, mut drafts, mut removals, mut finished, mut forgotten) = (vec![], vec![], vec![], vec![], vec![]);
    for change in changes {
        match change {
            Change::Begin(file) => begun.push(FileRecord { state: FileState::Pending, ..file }.point()),
            Change::Write(draft) => drafts.push(*draft),
            Change::Remove(head) => removals.push(head),
            Change::Finish(file) => finished.push(file.point()),
            Change::Forget(source) => forgotten.push(FileRecord::id(&source)),
        }
    }
    let chunks = drafts.iter().map(|draft| draft.pieces.len()).sum();
    job.write(|points, stamp| {
        if generation.is_some_and(|generation| generation != stamp.generation) {
            return Err(rebuilt());
        }
        if points.is_atomic() {
            begun.retain(|file| finished.iter().all(|other| other.id != file.id));
        }
        points.put(Space::Records, &begun)?;
        for _ in 0..5 {
            if !drafts.is_empty() || !removals.is_empty() {
                drafts = attempt(job, root, points, stamp, drafts, &std::mem::take(&mut removals))?;
            }
        }
        if let Some(draft) = drafts.first() {
            return Err(Error::conflict(format!("another job keeps rewriting {}; try again", draft.head.source)));
        }
        points.put(Space::Records, &finished)?;
        points.delete_ids(Space::Records, &forgotten)
    })?;
    job.wrote_chunks(chunks);
    Ok(())
}

fn rebuilt() -> Error {
    Error::conflict("the collection was rebuilt during this run; run it again")
}

/// Gives back the drafts that lost their head to another job.
fn attempt(
    job: &Job,
    root: &Root,
    points: &dyn Points,
    stamp: &Stamp,
    mut drafts: Vec<Draft>,
    removals: &[Head],
) -> Result<Vec<Draft>> {
    let sources = drafts.iter().map(|draft| &draft.head).chain(removals).map(|head| head.source.as_str());
    let stored = heads(points, sources)?;
    drafts.retain(|draft| stored.get(&draft.head.source).is_none_or(|(head, _)| head.digest != draft.head.digest));
    for draft in &mut drafts {
        draft.head.version = token();
    }
    let contest = |head: &Head| {
        let old = stored.get(&head.source);
        let versions = old.map(|(old, _)| old.version.clone()).into_iter().chain([head.version.clone()]).collect();
        Contest { source: head.source.clone(), revision: old.map(|(_, revision)| *revision), versions }
    };
    let documents = drafts.iter().map(|draft| &draft.head).chain(removals).map(contest).collect();
    let intent =
        Intent { id: token(), machine: job.machine.clone(), root: root.name.clone(), started_ms: now_ms(), documents };
    if !points.is_atomic() {
        points.put(Space::Records, &[Point::new(intent.point_id(), &intent).label(INTENT_LABEL)])?;
    }

    let texts: Vec<Point> = drafts.iter().map(|draft| Text::point(&draft.head.version, &draft.body)).collect();
    points.put(Space::Records, &texts)?;
    put_chunks(points, stamp.generation, &drafts)?;
    if !points.is_atomic() && now_ms() - intent.started_ms > WRITER_PATIENCE_MS {
        return Err(Error::store("the store took over ten minutes for one batch; run the ingest again"));
    }
    let swap = |(draft, contest): (&Draft, &Contest)| Swap { point: draft.head.point(), expected: contest.revision };
    let won = points.swap(&drafts.iter().zip(&intent.documents).map(swap).collect::<Vec<_>>())?;
    delete_heads(points, removals.iter())?;
    // A rebuild that ended just now has missed these versions, so the next run must write them again.
    if !points.is_atomic() && Stamp::require(points)?.generation != stamp.generation {
        delete_heads(points, drafts.iter().map(|draft| &draft.head))?;
        return Err(rebuilt());
    }
    intent.settle(points, stamp, true)?;
    Ok(drafts.into_iter().zip(won).filter_map(|(draft, won)| (!won).then_some(draft)).collect())
}

pub(crate) fn put_chunks(points: &dyn Points, generation: u32, drafts: &[Draft]) -> Result<()> {
    let mut by_kind = HashMap::<Kind, Vec<Point>>::new();
    for draft in drafts {
        for (kind, point) in draft.pieces.iter().enumerate().map(|(index, piece)| piece.point(&draft.head, index)) {
            by_kind.entry(kind).or_default().push(point);
        }
    }
    by_kind.into_iter().try_for_each(|(kind, chunks)| points.put(Space::Chunks { generation, kind }, &chunks))
}

pub(crate) fn delete_chunks(points: &dyn Points, generation: u32, versions: &Filter) -> Result<()> {
    [Kind::Documents, Kind::Code]
        .into_iter()
        .try_for_each(|kind| points.delete(Space::Chunks { generation, kind }, versions))
}

/// Deletes each head, unless another job has switched it to another version.
fn delete_heads<'a>(points: &dyn Points, heads: impl Iterator<Item = &'a Head>) -> Result<()> {
    let versions: Vec<String> = heads.map(|head| version_label(&head.version)).collect();
    if versions.is_empty() {
        return Ok(());
    }
    let mut filter = Head::filter();
    filter.all_of.insert(0, versions);
    points.delete(Space::Records, &filter)
}

/// The stored heads and their revisions, by source.
fn heads<'a>(points: &dyn Points, sources: impl Iterator<Item = &'a str>) -> Result<HashMap<String, (Head, i64)>> {
    let found = points.get(Space::Records, &sources.map(Head::id).collect::<Vec<_>>())?;
    found.iter().map(|point| point.parse().map(|head: Head| (head.source.clone(), (head, point.revision)))).collect()
}

impl Intent {
    fn point_id(&self) -> PointId {
        PointId::of(&["intent", &self.id])
    }

    /// Deletes the versions that can never be current again. With `is_over`, its writer will switch no more heads.
    fn settle(&self, points: &dyn Points, stamp: &Stamp, is_over: bool) -> Result<()> {
        let now = heads(points, self.documents.iter().map(|contest| contest.source.as_str()))?;
        let mut lost = Vec::new();
        for contest in &self.documents {
            let (head, revision) = now.get(&contest.source).map(|(head, revision)| (head, *revision)).unzip();
            if is_over || (contest.revision.is_some() && revision != contest.revision) {
                let is_lost = |version: &&String| head.is_none_or(|head| head.version != **version);
                lost.extend(contest.versions.iter().filter(is_lost).map(|version| version_label(version)));
            }
        }
        if !lost.is_empty() {
            let lost = Filter::any(lost);
            delete_chunks(points, stamp.generation, &lost)?;
            points.delete(Space::Records, &lost)?;
        }
        if is_over && !points.is_atomic() {
            points.delete_ids(Space::Records, &[self.point_id()])?;
        }
        Ok(())
    }
}

/// Clears away what killed jobs left, and nothing that a live one still needs. The caller holds the root's lock.
pub(crate) fn sweep(job: &Job, root: &Root) -> Result<()> {
    for intent in job.read(|points| points.records::<Intent>(&Filter::label(INTENT_LABEL)))? {
        let held_our_lock = intent.machine == job.machine && intent.root == root.name;
        let is_dead = held_our_lock || now_ms() - intent.started_ms > DEAD_AFTER_MS;
        job.write(|points, stamp| intent.settle(points, stamp, is_dead))?;
    }
    Ok(())
}

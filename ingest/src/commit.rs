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

use std::collections::{HashMap, HashSet};

use pincite_shared::backfill::known_vectors;
use pincite_shared::catalog::{FileRecord, FileState, Former, Head, Root, Stamp, new_version, version_label};
use pincite_shared::document::Body;
use pincite_shared::embed::{ModelSpec, Patience, Tokens};
use pincite_shared::hash::token;
use pincite_shared::process::now_ms;
use pincite_shared::store::{FORMAT, Filter, Kind, Point, PointId, Points, Space, Swap, superseded};
use pincite_shared::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};

use crate::chunk::{self, Piece};
use crate::job::Job;
use crate::options::Options;

const INTENT_LABEL: &str = "#intent";
const MAX_ATTEMPTS: usize = 5;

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

impl Draft {
    pub fn new(tokens: &Tokens, options: &Options, head: Head, body: Body) -> Self {
        let mut pieces = chunk::pieces(tokens, &head, &body);
        if let Some(source) = &options.vectors {
            for piece in &mut pieces {
                piece.dense = piece.input().map(|input| source(&input)).unwrap_or_default();
            }
        }
        Self { head, body, pieces }
    }
}

pub(crate) enum Change {
    /// What an earlier reader made of a file whose bytes are the same.
    Keep(Former),
    /// The file with this source has other bytes now, so its [`Former`] documents go.
    Edited(String),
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

/// Stores `changes`, whose documents were chunked for `model`.
pub(crate) fn commit(job: &Job, root: &Root, model: Option<&ModelSpec>, changes: Vec<Change>) -> Result<()> {
    let mut batch = Sorted::default();
    for change in changes {
        match change {
            Change::Begin(file) => batch.begun.push(FileRecord { state: FileState::Pending, ..file }.point()),
            Change::Keep(former) => batch.begun.push(former.point()),
            Change::Edited(source) => batch.edited.push(Former::file_label(&source)),
            Change::Write(draft) => batch.drafts.push(*draft),
            Change::Remove(head) => batch.removals.push(head),
            Change::Finish(file) => batch.finished.push(file.point()),
            Change::Forget(source) => {
                batch.forgotten.push(FileRecord::id(&source));
                batch.edited.push(Former::file_label(&source));
            }
        }
    }
    job.will_write_chunks(batch.drafts.iter().map(|draft| draft.pieces.len()).sum())?;
    let mut model = model.cloned();
    for _ in 0..MAX_ATTEMPTS {
        let outcome = job.write(|points, stamp| match &model {
            Some(model) if !model.is_like(&stamp.model) => Err(superseded()),
            _ => batch.store(job, root, points, stamp),
        });
        if !outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Superseded) {
            return outcome;
        }
        // A rebuild has just ended, perhaps with a model whose chunks are of another size.
        let tokens = job.collection.loader().tokens(model.insert(job.model()?), Patience::Unlimited)?;
        let again = |Draft { head, body, .. }| Draft::new(&tokens, job.options, head, body);
        batch.drafts = batch.drafts.into_iter().map(again).collect();
    }
    Err(superseded())
}

/// A batch, by kind of change.
#[derive(Default)]
struct Sorted {
    edited: Vec<String>,
    begun: Vec<Point>,
    drafts: Vec<Draft>,
    removals: Vec<Head>,
    finished: Vec<Point>,
    forgotten: Vec<PointId>,
}

impl Sorted {
    fn store(&mut self, job: &Job, root: &Root, points: &dyn Points, stamp: &Stamp) -> Result<()> {
        if points.is_atomic() {
            let finished: HashSet<PointId> = self.finished.iter().map(|file| file.id).collect();
            self.begun.retain(|file| !finished.contains(&file.id));
        }
        if !self.edited.is_empty() {
            points.delete(Space::Records, &Filter::any(self.edited.clone()))?;
        }
        points.put(Space::Records, &self.begun)?;
        for _ in 0..MAX_ATTEMPTS {
            if !self.drafts.is_empty() || !self.removals.is_empty() {
                attempt(job, root, points, stamp, &mut self.drafts, &self.removals)?;
                self.removals.clear();
            }
        }
        if let Some(draft) = self.drafts.first() {
            return Err(Error::conflict(format!("another job keeps rewriting {}; try again", draft.head.source)));
        }
        points.put(Space::Records, &self.finished)?;
        points.delete_ids(Space::Records, &self.forgotten)
    }
}

/// Leaves only the drafts that lost their head to another job.
fn attempt(
    job: &Job,
    root: &Root,
    points: &dyn Points,
    stamp: &Stamp,
    drafts: &mut Vec<Draft>,
    removals: &[Head],
) -> Result<()> {
    let sources = drafts.iter().map(|draft| &draft.head).chain(removals).map(|head| head.source.as_str());
    let stored = heads(points, sources)?;
    drafts.retain(|draft| {
        stored
            .get(&draft.head.source)
            .is_none_or(|(head, _)| head.digest != draft.head.digest || head.access != draft.head.access)
    });
    for draft in drafts.iter_mut() {
        draft.head.version = new_version();
    }
    carry_vectors(points, stamp.generation, drafts, &stored)?;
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

    let texts: Vec<Point> = drafts.iter().map(|draft| draft.head.text_point(&draft.body)).collect();
    points.put(Space::Records, &texts)?;
    put_chunks(points, stamp.generation, drafts, stamp.format == FORMAT)?;
    if !points.is_atomic() && now_ms() - intent.started_ms > WRITER_PATIENCE_MS {
        return Err(Error::store("the store took over ten minutes for one batch; run the ingest again"));
    }
    let swap = |(draft, contest): (&Draft, &Contest)| Swap { point: draft.head.point(), expected: contest.revision };
    let won = points.swap(&drafts.iter().zip(&intent.documents).map(swap).collect::<Vec<_>>())?;
    delete_heads(points, removals.iter())?;
    // A rebuild that ended just now has missed these versions, so they must be written again.
    if !points.is_atomic() && Stamp::require(points)?.generation != stamp.generation {
        delete_heads(points, drafts.iter().map(|draft| &draft.head))?;
        return Err(superseded());
    }
    // In one transaction, documents that are all new leave nothing to sweep.
    if !points.is_atomic() || !stored.is_empty() {
        intent.settle(points, stamp, true)?;
    }
    let mut won = won.into_iter();
    drafts.retain(|_| won.next() == Some(false));
    Ok(())
}

/// Gives its old vectors to each document of which only the access changes, since that may move it to another space.
fn carry_vectors(
    points: &dyn Points,
    generation: u32,
    drafts: &mut [Draft],
    stored: &HashMap<String, (Head, i64)>,
) -> Result<()> {
    for kind in Kind::OF_DOCUMENTS {
        let mut moving: Vec<&mut Piece> = Vec::new();
        for Draft { head, pieces, .. } in drafts.iter_mut() {
            if let Some((old, _)) = stored.get(&head.source).filter(|(old, _)| old.digest == head.digest) {
                moving
                    .extend(pieces.iter_mut().filter(|piece| piece.dense.is_empty() && piece.chunk.kind(old) == kind));
            }
        }
        let labels: Vec<String> = moving.iter().filter_map(|piece| piece.label.clone()).collect();
        if !labels.is_empty() {
            let known = known_vectors(points, Space::Chunks { generation, kind }, &labels)?;
            for piece in moving {
                piece.dense = piece.label.as_ref().and_then(|label| known.get(label)).cloned().unwrap_or_default();
            }
        }
    }
    Ok(())
}

/// Stores the drafts' chunks. One whose text the generation has a vector for gets it, and the others are pending.
pub(crate) fn put_chunks(points: &dyn Points, generation: u32, drafts: &[Draft], is_raised: bool) -> Result<()> {
    for kind in Kind::OF_DOCUMENTS {
        let space = Space::Chunks { generation, kind };
        let pieces = || {
            let all =
                drafts.iter().flat_map(|draft| draft.pieces.iter().enumerate().map(move |piece| (&draft.head, piece)));
            all.filter(|(head, (_, piece))| piece.chunk.kind(head) == kind)
        };
        if pieces().next().is_none() {
            continue;
        }
        let lacking = pieces().map(|(_, (_, piece))| piece).filter(|piece| piece.dense.is_empty());
        let labels: HashSet<String> = lacking.filter_map(|piece| piece.label.clone()).collect();
        let known = known_vectors(points, space, &Vec::from_iter(labels))?;
        let chunks: Vec<Point> = pieces().map(|(head, (index, piece))| piece.point(head, index, &known)).collect();
        if !is_raised && (kind == kind.restricted() || chunks.iter().any(Point::is_pending)) {
            Stamp::raised(points)?;
        }
        points.put(space, &chunks)?;
    }
    Ok(())
}

pub(crate) fn delete_chunks(points: &dyn Points, generation: u32, versions: &Filter) -> Result<()> {
    Kind::OF_DOCUMENTS.into_iter().try_for_each(|kind| points.delete(Space::Chunks { generation, kind }, versions))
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

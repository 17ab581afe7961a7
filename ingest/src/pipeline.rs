//! Overlaps reading, embedding and storing.
//!
//! The calling thread reads and chunks, a worker for each core embeds, and one thread stores documents in the order
//! that they were read. Every queue is bounded, so memory does not grow with the corpus.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, SyncSender, channel, sync_channel};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pincite_shared::catalog::{Head, Stamp, text_label, version_label};
use pincite_shared::document::Body;
use pincite_shared::embed::{Embedder, ModelSpec};
use pincite_shared::process::cores;
use pincite_shared::store::{Filter, Kind, Listing};
use pincite_shared::{Error, Result};

use crate::Report;
use crate::chunk::{self, Piece};
use crate::commit::{Change, Draft};
use crate::job::Job;
use crate::progress::Progress;

/// Enough chunks to keep the workers busy while a slow file is parsed.
const QUEUED_CHUNKS: usize = 256;
const QUEUED_CHANGES: usize = 512;

/// A batch is stored when it is this large or this old, which is also the most that a kill wastes.
const BATCH_POINTS: usize = 512;
const BATCH_AGE: Duration = Duration::from_secs(1);

type Vectors = (usize, Result<Vec<f32>>);

struct Embedding {
    embedder: Arc<Embedder>,
    input: String,
    index: usize,
    reply: Sender<Vectors>,
}

struct Queued {
    change: Change,
    /// The vectors that the change still lacks. The channel closes when all have been sent.
    awaited: Option<Receiver<Vectors>>,
    /// How much progress it stands for.
    work: u64,
}

pub(crate) struct Plan<'a> {
    pub job: &'a Job<'a>,
    pub model: &'a ModelSpec,
    /// The generation in which to look for a text's vector before embedding it.
    pub reuse_from: Option<&'a Stamp>,
    pub progress: &'a Progress,
}

/// The mouth of the pipeline.
pub(crate) struct Feed<'a> {
    pub report: &'a mut Report,
    plan: &'a Plan<'a>,
    embeddings: SyncSender<Embedding>,
    changes: SyncSender<Queued>,
}

impl Plan<'_> {
    /// Runs `produce`, and hands what it feeds to `store` in batches. What was fed before an error is still stored.
    pub fn run(
        &self,
        report: &mut Report,
        store: &(dyn Fn(Vec<Change>) -> Result<()> + Sync),
        produce: impl FnOnce(&mut Feed) -> Result<()>,
    ) -> Result<()> {
        let (embeddings, inbox) = sync_channel(QUEUED_CHUNKS);
        let (changes, queue) = sync_channel(QUEUED_CHANGES);
        let (inbox, abandoned) = (Mutex::new(inbox), AtomicBool::new(false));
        std::thread::scope(|scope| {
            for _ in 0..self.job.options.workers.unwrap_or_else(cores).clamp(1, cores()) {
                scope.spawn(|| self.embed(&inbox, &abandoned));
            }
            let storing = scope.spawn(|| {
                let queue = queue;
                self.store(&queue, store).inspect_err(|_| abandoned.store(true, Ordering::Relaxed))
            });
            let produced = produce(&mut Feed { report, plan: self, embeddings, changes });
            storing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(produced)
        })
    }

    fn embed(&self, inbox: &Mutex<Receiver<Embedding>>, abandoned: &AtomicBool) {
        let next = || inbox.lock().recv().ok();
        while let Some(Embedding { embedder, input, index, reply }) = next() {
            if !abandoned.load(Ordering::Relaxed) {
                let given = self.job.options.vectors.as_ref().map(|source| Ok(source(&input)));
                let _ = reply.send((index, given.unwrap_or_else(|| embedder.embed_passage(&input))));
            }
        }
    }

    fn store(&self, queue: &Receiver<Queued>, store: &dyn Fn(Vec<Change>) -> Result<()>) -> Result<()> {
        let mut batch = Batch { changes: Vec::new(), points: 0, begun: Instant::now(), store };
        while let Some(Queued { mut change, awaited, work }) = batch.wait_for(queue)? {
            if let (Change::Write(draft), Some(awaited)) = (&mut change, awaited) {
                let share = work / draft.pieces.len().max(1) as u64;
                let mut left = work;
                while let Some((index, vector)) = batch.wait_for(&awaited)? {
                    draft.pieces[index].dense = vector?;
                    self.progress.advance(share);
                    left -= share;
                }
                if draft.pieces.iter().any(|piece| piece.input.is_some() && piece.dense.is_empty()) {
                    return Err(Error::unavailable(format!("the model crashed on {}", draft.head.source)));
                }
                self.progress.advance(left);
            } else {
                self.progress.advance(work);
            }
            batch.push(change);
        }
        batch.flush()
    }
}

struct Batch<'a> {
    changes: Vec<Change>,
    points: usize,
    begun: Instant,
    store: &'a dyn Fn(Vec<Change>) -> Result<()>,
}

impl Batch<'_> {
    fn push(&mut self, change: Change) {
        if self.changes.is_empty() {
            self.begun = Instant::now();
        }
        self.points += if let Change::Write(draft) = &change { draft.pieces.len() } else { 1 };
        self.changes.push(change);
    }

    /// The channel's next message, or `None` once it is closed. The batch is stored meanwhile when it is due.
    fn wait_for<T>(&mut self, channel: &Receiver<T>) -> Result<Option<T>> {
        loop {
            if self.points >= BATCH_POINTS || self.begun.elapsed() >= BATCH_AGE {
                self.flush()?;
            }
            match channel.recv_timeout(BATCH_AGE / 4) {
                Ok(message) => return Ok(Some(message)),
                Err(RecvTimeoutError::Disconnected) => return Ok(None),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }

    fn flush(&mut self) -> Result<()> {
        self.points = 0;
        if self.changes.is_empty() { Ok(()) } else { (self.store)(std::mem::take(&mut self.changes)) }
    }
}

impl Feed<'_> {
    /// Queues a change that needs no model.
    pub fn change(&self, change: Change, work: u64) -> Result<()> {
        self.changes.send(Queued { change, awaited: None, work }).map_err(|_| stopped())
    }

    /// Counts work that turned out not to be needed.
    pub fn skip(&self, work: u64) {
        self.plan.progress.advance(work);
    }

    /// Chunks a document and queues it. `old` is the version that it replaces.
    pub fn document(&mut self, head: Head, body: Body, old: Option<&Head>, work: u64) -> Result<()> {
        self.report.indexed += 1;
        if self.plan.job.options.dry_run {
            return Ok(());
        }
        let embedder = self.plan.job.embedder(self.plan.model)?;
        let mut pieces = chunk::pieces(&embedder, &head, &body);
        self.reuse_vectors(&mut pieces, old)?;
        let lacking = pieces.iter().enumerate().filter(|(_, piece)| piece.dense.is_empty());
        let inputs: Vec<(usize, String)> =
            lacking.filter_map(|(index, piece)| Some((index, piece.input.clone()?))).collect();
        self.report.chunks += pieces.len();
        self.report.embedded += inputs.len();
        let (reply, awaited) = channel();
        let change = Change::Write(Box::new(Draft { head, body, pieces }));
        self.changes.send(Queued { change, awaited: Some(awaited), work }).map_err(|_| stopped())?;
        inputs.into_iter().try_for_each(|(index, input)| {
            let embedding = Embedding { embedder: embedder.clone(), input, index, reply: reply.clone() };
            self.embeddings.send(embedding).map_err(|_| stopped())
        })
    }

    /// Fills in the vectors of texts that the old version had, or that any document has, as after a rename.
    fn reuse_vectors(&self, pieces: &mut [Piece], old: Option<&Head>) -> Result<()> {
        let Some(stamp) = self.plan.reuse_from else { return Ok(()) };
        for (kind, version) in [Kind::Documents, Kind::Code].into_iter().flat_map(|kind| [(kind, old), (kind, None)]) {
            let mut lacking = HashMap::<String, Vec<&mut Piece>>::new();
            for piece in pieces.iter_mut().filter(|piece| piece.dense.is_empty() && piece.chunk.kind() == kind) {
                if let Some(label) = piece.input.as_deref().map(text_label) {
                    lacking.entry(label).or_default().push(piece);
                }
            }
            if lacking.is_empty() {
                continue;
            }
            let (filter, page) = match version {
                Some(old) => (Filter::label(version_label(&old.version)), None),
                // Boilerplate can be in thousands of documents.
                None => (Filter::any(lacking.keys().cloned()), Some(0..lacking.len() * 4 + 16)),
            };
            let listing = Listing { page, vectors: true };
            for point in self.plan.job.read(|points| points.list(stamp.space(kind), &filter, &listing))? {
                for piece in point.labels.iter().filter_map(|label| lacking.remove(label)).flatten() {
                    piece.dense.clone_from(&point.dense);
                }
            }
        }
        Ok(())
    }
}

/// Stands in for the storing thread's own error, which is the one reported.
fn stopped() -> Error {
    Error::store("the run stopped")
}

//! The one backfill. Text is stored and found by its keywords at once, and this gives it vectors afterwards.
//!
//! What is left to do is in the store, as the chunks' [`PENDING`] mark. So any process can take the work up, and a kill
//! loses only the vectors that were not stored yet. One process of a machine works at a time.

mod page;
mod pending;
mod signals;

use std::time::{Duration, Instant};

use page::Page;
pub use pending::{known_vectors, mark_pending};
pub use signals::Searching;
pub(crate) use signals::Signals;

use crate::catalog::Stamp;
use crate::embed::{Embedder, ModelSpec, Patience};
use crate::lock::FileLock;
use crate::process::cores;
use crate::store::{Filter, Kind, PENDING, Point, Points, Space};
use crate::{Collection, ErrorKind, Result};

/// Points that each worker gets of one page. What is stored meanwhile waits for the page to end.
const PAGE_POINTS: usize = 64;

/// How long another process may have the turn and get nothing done before this one works beside it.
const STALLED_AFTER: Duration = Duration::from_secs(10);
const LOOK_EVERY: Duration = Duration::from_millis(200);

/// A machine's turn at the backfill, until it is dropped.
pub struct Turn(#[expect(dead_code, reason = "it is held, not read")] FileLock);

/// How to backfill.
#[derive(Clone, Copy)]
pub struct Backfill<'a> {
    pub kinds: &'a [Kind],
    /// Fill the generation that a rebuild is making, instead of the one that answers.
    pub is_for_rebuild: bool,
    /// How many threads embed. The default is one for each core.
    pub workers: Option<usize>,
    /// The turn, if the caller has taken it already.
    pub turn: Option<&'a Turn>,
    /// Is told how many chunks are left: at the start, and whenever some were stored.
    pub progress: &'a dyn Fn(usize),
}

impl Default for Backfill<'_> {
    fn default() -> Self {
        Self {
            kinds: &[Kind::Notes, Kind::Documents, Kind::Code],
            is_for_rebuild: false,
            workers: None,
            turn: None,
            progress: &|_| {},
        }
    }
}

/// The generation that is filled.
struct Target {
    generation: u32,
    model: ModelSpec,
    pending: usize,
}

#[doc(hidden)]
impl Collection {
    /// How many chunks of the generation that answers wait for their vectors.
    pub fn pending(&self) -> Result<usize> {
        Ok(self.target(&Backfill::default())?.map_or(0, |target| target.pending))
    }

    /// The same of the generation that a rebuild is making.
    pub fn pending_in_rebuild(&self) -> Result<usize> {
        Ok(self.target(&Backfill { is_for_rebuild: true, ..Backfill::default() })?.map_or(0, |target| target.pending))
    }

    /// The turn, unless another job of this machine has it.
    pub fn backfill_turn(&self) -> Result<Option<Turn>> {
        Ok(FileLock::try_take(&self.lock_file("backfill"))?.map(Turn))
    }

    /// Returns when no chunk is pending, and says how many texts this call put through the model.
    pub fn backfill(&self, how: &Backfill) -> Result<usize> {
        let (mut embedded, mut own_turn, mut last_change) = (0, None, (usize::MAX, Instant::now()));
        while let Some(target) = self.target(how)?.filter(|target| target.pending > 0) {
            (how.progress)(target.pending);
            // A rebuild has a lease of its own.
            if !how.is_for_rebuild && how.turn.is_none() && own_turn.is_none() {
                own_turn = self.backfill_turn()?;
                if target.pending != last_change.0 {
                    last_change = (target.pending, Instant::now());
                }
                if own_turn.is_none() && last_change.1.elapsed() < STALLED_AFTER {
                    std::thread::sleep(LOOK_EVERY);
                    continue;
                }
            }
            match self.fill_next(how, &target) {
                Ok((texts, left)) => (embedded, last_change.0) = (embedded + texts, left),
                Err(error) if error.kind() == ErrorKind::Superseded => {}
                Err(error) => return Err(error),
            }
        }
        if let Some(embedder) = self.loader().loaded().filter(|_| embedded > 0) {
            embedder.shrink();
        }
        Ok(embedded)
    }

    /// Gives the pending ones of these points their vectors, here and now. Nothing is stored.
    pub fn embed_now(&self, model: &ModelSpec, points: &mut [Point]) -> Result<()> {
        let embedder = self.embedder(model)?;
        points.iter_mut().filter(|point| point.is_pending()).try_for_each(|point| {
            let text = pending::input(point)?;
            pending::fill(point, &text, embedder.embed_passage(&text)?)
        })
    }

    /// Holds this process's backfill back until the result is dropped.
    pub fn searching(&self) -> Searching<'_> {
        self.signals().searching()
    }

    /// Tells this process's background backfill that there is work, and says whether it has one.
    pub fn wake_backfill(&self) -> bool {
        self.signals().wake()
    }

    /// For that background: returns when it is woken, or after `longest`.
    pub fn sleep_until_woken(&self, longest: Duration) {
        self.signals().sleep(longest);
    }

    fn target(&self, how: &Backfill) -> Result<Option<Target>> {
        self.store().read(|points| {
            let Some(stamp) = self.stamp(points)? else { return Ok(None) };
            let next = stamp.rebuild.and_then(|lease| Some((lease.generation, lease.model?)));
            let Some((generation, model)) =
                (if how.is_for_rebuild { next } else { Some((stamp.generation, stamp.model)) })
            else {
                return Ok(None);
            };
            let count = |kind: &Kind| points.count(Space::Chunks { generation, kind: *kind }, &Filter::label(PENDING));
            Ok(Some(Target { generation, model, pending: how.kinds.iter().map(count).sum::<Result<_>>()? }))
        })
    }

    /// Fills a page of each kind. It says how many texts it embedded, and how many chunks that should leave.
    fn fill_next(&self, how: &Backfill, target: &Target) -> Result<(usize, usize)> {
        let embedder = self.loader().get(&target.model, Patience::Unlimited)?;
        if target.model.contents.is_none() {
            self.store().write(|points| pin(points, &embedder))?;
        }
        let (workers, mut texts, mut left) = (how.workers.unwrap_or_else(cores).clamp(1, cores()), 0, target.pending);
        for kind in how.kinds {
            let space = Space::Chunks { generation: target.generation, kind: *kind };
            let size = PAGE_POINTS.max(embedder.batch_size()) * workers;
            let page = self.store().read(|points| Page::read(points, space, size))?;
            if page.is_empty() {
                continue;
            }
            texts += page.embed(&embedder, workers, self.signals(), &mut |filled| {
                self.store().write(|points| points.update(space, &filled))?;
                left = left.saturating_sub(filled.len());
                (how.progress)(left);
                Ok(())
            })?;
        }
        Ok((texts, left))
    }
}

/// Writes into the stamp which files its model has, so that other files under the same name are refused from now on.
fn pin(points: &dyn Points, embedder: &Embedder) -> Result<()> {
    Stamp::amend(points, |stamp| {
        let next = stamp.rebuild.iter_mut().filter_map(|lease| lease.model.as_mut());
        for model in next.chain([&mut stamp.model]).filter(|model| model.is_like(embedder.spec())) {
            model.contents.clone_from(&embedder.spec().contents);
        }
        Ok(())
    })
    .map(drop)
}

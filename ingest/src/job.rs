//! What the steps of one run share.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use pincite_shared::catalog::Stamp;
use pincite_shared::embed::{Embedder, ModelSpec, Patience};
use pincite_shared::store::Points;
use pincite_shared::{Collection, Result};

use crate::{Options, Report, rebuild};

/// A run that wrote fewer chunks than this to a collection that had some leaves the index to the next server, since
/// opening it would take longer than the run did.
const MIN_CHUNKS_TO_INDEX: usize = 256;

pub(crate) struct Job<'a> {
    pub collection: &'a Collection,
    pub options: &'a Options,
    /// The id of this data folder. A dry run makes none.
    pub machine: String,
    started: Instant,
    /// How many chunks may still be written before this process offers to keep the index.
    unindexed_allowance: AtomicUsize,
}

impl<'a> Job<'a> {
    /// Refuses at once if the collection cannot be written to.
    pub fn new(collection: &'a Collection, options: &'a Options) -> Result<Self> {
        let started = Instant::now();
        let configured = collection.configured_model()?;
        let stamp = collection.store().read(|points| collection.stamp(points))?;
        if let Some(stamp) = &stamp {
            rebuild::refuse_while_rebuilding(collection, stamp)?;
            if !options.dry_run {
                rebuild::clean_up(collection, stamp)?;
            }
        }
        let mut job = Self::unchecked(collection, options)?;
        // A new collection must not be stamped with a chosen model that turns out not to load.
        if let Some(model) = configured.filter(|_| stamp.is_none() && !options.dry_run) {
            job.embedder(&model)?;
        }
        job.started = started;
        job.unindexed_allowance = AtomicUsize::new(if stamp.is_some() { MIN_CHUNKS_TO_INDEX } else { 0 });
        Ok(job)
    }

    pub fn unchecked(collection: &'a Collection, options: &'a Options) -> Result<Self> {
        let machine = if options.dry_run {
            collection.machine().unwrap_or_default().into()
        } else {
            collection.machine_or_create()?
        };
        Ok(Self { collection, options, machine, started: Instant::now(), unindexed_allowance: AtomicUsize::new(0) })
    }

    pub fn read<T>(&self, work: impl FnOnce(&dyn Points) -> Result<T>) -> Result<T> {
        self.collection.store().read(work)
    }

    /// Writes, unless a rebuild has begun. A dry run skips it.
    pub fn write<T: Default>(&self, work: impl FnOnce(&dyn Points, &Stamp) -> Result<T>) -> Result<T> {
        if self.options.dry_run {
            return Ok(T::default());
        }
        self.collection.store().write(|points| {
            let stamp = self.collection.stamp_or_create(points)?;
            rebuild::refuse_while_rebuilding(self.collection, &stamp)?;
            work(points, &stamp)
        })
    }

    pub fn embedder(&self, model: &ModelSpec) -> Result<Arc<Embedder>> {
        self.collection.loader().get(model, Patience::Unlimited)
    }

    pub fn wrote_chunks(&self, count: usize) {
        let spend = |left: usize| left.checked_sub(count);
        if self.unindexed_allowance.fetch_update(Ordering::Relaxed, Ordering::Relaxed, spend).is_err() {
            self.collection.store().keep_index();
        }
    }

    pub fn finish(&self, mut report: Report) -> Report {
        if report.chunks > 0 {
            self.collection.store().settle_index();
        }
        if let Some(embedder) = self.collection.loader().loaded() {
            embedder.shrink();
        }
        for problems in [&mut report.skipped, &mut report.failed] {
            problems.sort_by(|a, b| a.source.cmp(&b.source));
        }
        report.seconds = (self.started.elapsed().as_secs_f64() * 1000.0).round() / 1000.0;
        report
    }
}

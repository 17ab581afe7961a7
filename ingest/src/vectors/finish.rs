//! The second stage of a run, once its text is stored: vectors, a rebuild that was left unfinished, and the index.

use std::time::Duration;

use pincite_shared::backfill::Backfill;
use pincite_shared::catalog::{Calibrated, Place, Root, Stamp};
use pincite_shared::search::calibration;
use pincite_shared::{Collection, Error, Result};

use crate::privacy::protect::{Depth, protect};
use crate::run::job::Job;
use crate::run::options::Options;
use crate::run::report::Report;
use crate::vectors::rebuild;

/// How often a server looks for work that other processes have left, and how long it rests after a failure.
const LOOK_EVERY: Duration = Duration::from_secs(2);
const REST_AFTER_FAILURE: Duration = Duration::from_secs(16);

pub(crate) fn finish(job: &Job, mut report: Report) -> Result<Report> {
    let (collection, options) = (job.collection, job.options);
    share_calibration(job)?;
    if options.no_wait {
        report.pending = collection.pending()?;
        collection.wake_backfill();
    } else if !options.dry_run {
        job.backfill(false, &mut report)?;
        rebuild::resume(job, &mut report)?;
        if options.vectors.is_some() {
            // A benchmark times the graph apart.
            collection.store().level_index();
        } else if report.chunks + report.embedded > 0 {
            collection.store().settle_index();
        }
    }
    Ok(job.close(report))
}

/// Gives a collection on a server this machine's saved calibration, if it has none, so that all machines use that one.
fn share_calibration(job: &Job) -> Result<()> {
    if job.collection.settings().qdrant_url.is_none() {
        return Ok(());
    }
    let Some(Stamp { model, .. }) = job.read(|catalog| catalog.stamp())? else { return Ok(()) };
    let Ok(Some(saved)) = calibration::saved(job.collection.data_dir(), &model) else { return Ok(()) };
    job.write(|catalog, _| catalog.swap(&Calibrated { model: model.fingerprint, calibration: saved }, None)).map(drop)
}

/// A server's background: embeds whatever any job has left pending, and resumes a rebuild that nobody drives.
///
/// It never returns. `observe` is told how each round ended.
pub fn keep_embedding(collection: &Collection, options: &Options, mut observe: impl FnMut(Result<()>)) -> ! {
    let resume = || {
        // A server that has nothing to do creates nothing.
        if collection.store().read(|catalog| catalog.stamp())?.is_some_and(|stamp| stamp.rebuild.is_some()) {
            rebuild::resume(&Job::unchecked(collection, options)?, &mut Report::default())?;
        }
        Ok::<(), Error>(())
    };
    // It finishes a change of visibility that was killed, and hides what an earlier release had let out.
    let protect_stored = || {
        let (roots, places) =
            collection.store().read(|catalog| Ok((catalog.all::<Root>()?, catalog.all::<Place>()?)))?;
        let is_unlisted = |root: &Root| root.access.is_some() && places.is_empty();
        if places.iter().any(|it| !it.is_applied) || roots.iter().any(|it| it.is_changing_access || is_unlisted(it)) {
            let mut report = Report::default();
            protect(&Job::unchecked(collection, options)?, Depth::Changed, &mut report)?;
            report.troubles().for_each(|trouble| tracing::warn!("{trouble}"));
        }
        Ok::<(), Error>(())
    };
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let _ = protect_stored().inspect_err(|error| tracing::warn!("cannot check who sees what: {error}"));
            loop {
                let outcome = resume().inspect_err(|error| tracing::info!("the rebuild cannot go on now: {error}"));
                std::thread::sleep(if outcome.is_ok() { LOOK_EVERY * 2 } else { REST_AFTER_FAILURE });
            }
        });
        loop {
            let outcome = collection.backfill(&Backfill { workers: options.workers, ..Backfill::default() });
            if let Ok(embedded @ 1..) = outcome {
                tracing::info!("no chunk waits for its vector ({embedded} embedded)");
            }
            let rest = if outcome.is_ok() { LOOK_EVERY } else { REST_AFTER_FAILURE };
            observe(outcome.map(drop));
            collection.sleep_until_woken(rest);
        }
    })
}

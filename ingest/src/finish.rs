//! The second stage of a run, once its text is stored: vectors, a rebuild that was left unfinished, and the index.

use std::time::Duration;

use pincite_shared::{Collection, Result};

use crate::job::Job;
use crate::options::Options;
use crate::rebuild;
use crate::report::Report;

/// How often a server looks for work that other processes have left, and how long it rests after a failure.
const LOOK_EVERY: Duration = Duration::from_secs(2);
const REST_AFTER_FAILURE: Duration = Duration::from_secs(16);

pub(crate) fn finish(job: &Job, mut report: Report) -> Result<Report> {
    let (collection, options) = (job.collection, job.options);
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

/// A server's background: embeds whatever any job has left pending, and resumes a rebuild that nobody drives.
///
/// It never returns. `observe` is told how each round ended.
pub fn keep_embedding(collection: &Collection, options: &Options, mut observe: impl FnMut(Result<()>)) -> ! {
    collection.sleep_until_woken(Duration::ZERO);
    loop {
        let round = || {
            // A server that is only read from creates nothing.
            let stamp = collection.store().read(|points| collection.stamp(points))?;
            if stamp.is_none_or(|stamp| stamp.rebuild.is_none()) && collection.pending()? == 0 {
                return Ok(());
            }
            let (job, mut report) = (Job::unchecked(collection, options)?, Report::default());
            job.backfill(false, &mut report)?;
            rebuild::resume(&job, &mut report)
        };
        let outcome = round();
        let rest = if outcome.is_ok() { LOOK_EVERY } else { REST_AFTER_FAILURE };
        observe(outcome);
        collection.sleep_until_woken(rest);
    }
}

//! A server's backfill, which adds the vectors that any job has left pending.

use std::sync::Arc;

use pincite_ingest::Options;
use pincite_shared::Collection;
use pincite_shared::process::cores;

use crate::indexer::Indexer;

/// Starts its thread, which ends with the process. That is safe at any moment.
pub(crate) fn start(collection: Arc<Collection>, indexer: Arc<Indexer>) {
    let mut options = Options::default();
    // One core is left for searches, and for the user.
    options.workers = Some(cores() - 1);
    // So that writers leave their vectors to it from now on.
    collection.sleep_until_woken(std::time::Duration::ZERO);
    std::thread::spawn(move || {
        let mut last_failure = None;
        pincite_ingest::keep_embedding(&collection, &options, |outcome| {
            let failure = outcome.err();
            if failure.is_some() || indexer.awaits_vectors() && collection.pending() == Ok(0) {
                indexer.end_wait_for_vectors(failure.as_ref());
            }
            if let Some(error) = failure.as_ref().filter(|_| failure != last_failure) {
                tracing::info!("vectors cannot be added now: {error}");
            }
            last_failure = failure;
        })
    });
}

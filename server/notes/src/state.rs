//! What the notes' tools share, and how much of the upkeep a call takes on.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use pincite_shared::lock::FileLock;
use pincite_shared::{Collection, Result};

use crate::refill;

/// A server's call does not wait for more notes than this.
const FEW_NOTES: usize = 32;

/// What the notes' tools share.
pub struct Notes {
    pub(crate) collection: Arc<Collection>,
    read_only: bool,
    is_server: AtomicBool,
}

impl Notes {
    pub fn new(collection: Arc<Collection>, read_only: bool) -> Arc<Self> {
        Arc::new(Self { collection, read_only, is_server: AtomicBool::new(false) })
    }

    /// Says that this process is a server, which does long work in the background, and starts on what waits.
    pub fn start(self: &Arc<Self>) {
        self.is_server.store(true, Ordering::Relaxed);
        let notes = self.clone();
        // A store that fails is reported by the first call.
        std::thread::spawn(move || notes.catch_up());
    }

    /// Refills as far as a call should wait for it, and says whether any note may still be waiting.
    pub(crate) fn catch_up(&self) -> Result<bool> {
        let store = self.collection.store();
        let (count, has_gaps) = store.read(refill::arrears)?;
        if self.read_only || (count == 0 && !has_gaps) {
            return Ok(count > 0);
        }
        let mend = || {
            let count = count + if has_gaps { store.write(refill::unmark_gaps)? } else { 0 };
            if count <= FEW_NOTES || !self.is_server.load(Ordering::Relaxed) {
                return refill::refill(&self.collection, &mut |_| {});
            }
            // One of this machine's servers is enough.
            if let Some(lock) = FileLock::try_take(&self.collection.lock_file("notes"))? {
                let collection = self.collection.clone();
                std::thread::spawn(move || {
                    log(refill::refill(&collection, &mut |_| {}));
                    drop(lock);
                });
            }
            Ok(())
        };
        log(mend());
        Ok(true)
    }
}

fn log(outcome: Result<()>) {
    if let Err(error) = outcome {
        tracing::debug!("notes still wait for their passages: {error}");
    }
}

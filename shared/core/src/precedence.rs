//! Lets a search go ahead of background embedding, also of another process.
//!
//! A search holds a shared lock on a file, and a worker looks at that lock between the layers of its model. A low
//! priority alone does not do: Linux still gives such a worker whole time slices, and its idle class would stop an
//! ingest altogether while other programs are busy.

use std::cell::RefCell;
use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use crate::lock::{self, FileLock};

const LOOK_EVERY: Duration = Duration::from_micros(500);

thread_local! {
    /// The file that this thread looks at, and how much longer it may wait.
    static DEFERENCE: RefCell<Option<(File, Duration)>> = const { RefCell::new(None) };
}

/// Holds back the workers that defer to this file until the result is dropped. It never waits, and writes nothing.
pub fn go_ahead(path: &Path) -> Option<FileLock> {
    File::open(path).ok().filter(|file| file.try_lock_shared().is_ok()).map(FileLock)
}

/// Runs `work`, in which [`let_searches_pass`] waits for up to `longest` in all.
pub fn deferring<T>(path: &Path, longest: Duration, work: impl FnOnce() -> T) -> T {
    DEFERENCE.set(lock::open(path).ok().map(|file| (file, longest)));
    let outcome = work();
    DEFERENCE.set(None);
    outcome
}

/// Within [`deferring`], waits while a search is under way.
pub fn let_searches_pass() {
    DEFERENCE.with_borrow_mut(|deference| {
        let Some((file, left)) = deference else { return };
        while !left.is_zero() && matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
            let start = Instant::now();
            std::thread::sleep(LOOK_EVERY);
            *left = left.saturating_sub(start.elapsed());
        }
        let _ = file.unlock();
    });
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering};

    use super::*;

    #[test]
    fn a_worker_waits_for_a_search_but_not_for_ever() {
        let folder = tempfile::tempdir().unwrap();
        let (path, has_ended) = (folder.path().join("searching"), AtomicBool::new(false));
        assert!(go_ahead(&path).is_none() && !path.exists());
        deferring(&path, Duration::MAX, let_searches_pass);

        let search = go_ahead(&path).unwrap();
        deferring(&path, Duration::from_millis(2), let_searches_pass);
        let_searches_pass();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                deferring(&path, Duration::MAX, let_searches_pass);
                assert!(has_ended.load(Ordering::SeqCst));
            });
            std::thread::sleep(Duration::from_millis(50));
            has_ended.store(true, Ordering::SeqCst);
            drop(search);
        });
    }
}

//! How a backfill is steered: searches hold it back, also those of other processes, and writers wake it.

use std::path::PathBuf;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use pincite_core::precedence::{deferring, go_ahead, let_searches_pass};

use crate::lock::FileLock;

/// The longest that a worker waits for searches before each text, so that a busy server still gets its vectors.
const LONGEST_COURTESY: Duration = Duration::from_millis(200);

/// The same within a text, for any process's searches. A busy server thus slows another's ingest by about half.
const LONGEST_PAUSES: Duration = Duration::from_millis(25);

pub(crate) struct Signals {
    /// The file by which searches hold back the workers of all processes.
    searching: PathBuf,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    searches: usize,
    has_background: bool,
    is_woken: bool,
}

/// A search that is under way, until it is dropped.
pub struct Searching<'a> {
    signals: &'a Signals,
    _precedence: Option<FileLock>,
}

impl Drop for Searching<'_> {
    fn drop(&mut self) {
        let mut state = self.signals.state.lock();
        state.searches -= 1;
        if state.searches == 0 {
            self.signals.changed.notify_all();
        }
    }
}

impl Signals {
    pub fn new(searching: PathBuf) -> Self {
        Self { searching, state: Mutex::default(), changed: Condvar::new() }
    }

    pub fn searching(&self) -> Searching<'_> {
        self.state.lock().searches += 1;
        Searching { signals: self, _precedence: go_ahead(&self.searching) }
    }

    /// Embeds a text, or a batch, with pauses for searches.
    pub fn behind_searches<T>(&self, embed: impl FnOnce() -> T) -> T {
        self.changed.wait_while_for(&mut self.state.lock(), |state| state.searches > 0, LONGEST_COURTESY);
        deferring(&self.searching, LONGEST_PAUSES, || {
            let_searches_pass();
            embed()
        })
    }

    pub fn wake(&self) -> bool {
        let mut state = self.state.lock();
        state.is_woken = true;
        self.changed.notify_all();
        state.has_background
    }

    pub fn sleep(&self, longest: Duration) {
        let mut state = self.state.lock();
        state.has_background = true;
        self.changed.wait_while_for(&mut state, |state| !state.is_woken, longest);
        state.is_woken = false;
    }
}

//! How the rest of a process steers its backfill: searches hold it back, and writers wake it.

use std::time::Duration;

use parking_lot::{Condvar, Mutex};

/// The longest that a worker waits for searches before each text, so that a busy server still gets its vectors.
const LONGEST_COURTESY: Duration = Duration::from_millis(200);

#[derive(Default)]
pub(crate) struct Signals {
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
pub struct Searching<'a>(&'a Signals);

impl Drop for Searching<'_> {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        state.searches -= 1;
        if state.searches == 0 {
            self.0.changed.notify_all();
        }
    }
}

impl Signals {
    pub fn searching(&self) -> Searching<'_> {
        self.state.lock().searches += 1;
        Searching(self)
    }

    pub fn wait_for_searches(&self) {
        self.changed.wait_while_for(&mut self.state.lock(), |state| state.searches > 0, LONGEST_COURTESY);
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

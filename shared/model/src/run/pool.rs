//! A bounded set of costly things, each made when first needed and used by one thread at a time.

use parking_lot::{Condvar, Mutex};

use pincite_core::Result;

pub(crate) struct Pool<T> {
    capacity: usize,
    state: Mutex<State<T>>,
    returned: Condvar,
}

struct State<T> {
    idle: Vec<T>,
    lent: usize,
}

/// Gives its place back even when its user panics.
struct Loan<'a, T> {
    pool: &'a Pool<T>,
    item: Option<T>,
}

impl<T> Pool<T> {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, state: Mutex::new(State { idle: Vec::new(), lent: 0 }), returned: Condvar::new() }
    }

    /// Runs `work` on an idle item or a new one. Waits when the pool is full and all are in use.
    pub fn with<R>(&self, make: impl FnOnce() -> Result<T>, work: impl FnOnce(&mut T) -> R) -> Result<R> {
        let mut state = self.state.lock();
        while state.lent >= self.capacity {
            self.returned.wait(&mut state);
        }
        state.lent += 1;
        let mut loan = Loan { pool: self, item: state.idle.pop() };
        drop(state);
        let item = loan.item.take().map_or_else(make, Ok)?;
        Ok(work(loan.item.insert(item)))
    }

    /// Takes an idle item out for good.
    pub fn remove(&self) -> Option<T> {
        self.state.lock().idle.pop()
    }

    pub fn len(&self) -> usize {
        let state = self.state.lock();
        state.idle.len() + state.lent
    }
}

impl<T> Drop for Loan<'_, T> {
    fn drop(&mut self) {
        let mut state = self.pool.state.lock();
        state.lent -= 1;
        state.idle.extend(self.item.take());
        self.pool.returned.notify_one();
    }
}

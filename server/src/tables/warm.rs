//! Keeps the copies of the latest audiences, within a limit of memory.

use std::sync::Arc;

use parking_lot::Mutex;
use pincite_shared::access::Viewer;

use super::copy::Copy;

/// What the copies may take together. The latest stays whatever its size.
pub(super) const MAX_BYTES: usize = 256 << 20;
const MAX_AUDIENCES: usize = 16;

/// A copy, and the revision of the documents that it is of. One audience's queries take turns at it.
pub(super) type Slot = Arc<Mutex<Option<(super::stored::Revision, Copy)>>>;

/// Each audience with its slot and that slot's bytes, the latest last.
#[derive(Default)]
pub(super) struct Warm(Mutex<Vec<(Viewer, Slot, usize)>>);

impl Warm {
    pub fn slot(&self, viewer: &Viewer) -> Slot {
        let mut all = self.0.lock();
        let own = all.iter().position(|(own, ..)| own == viewer).map(|at| all.remove(at));
        let own = own.unwrap_or_else(|| (viewer.clone(), Slot::default(), 0));
        let slot = own.1.clone();
        all.push(own);
        slot
    }

    /// Notes the size of an audience's copy, and drops the oldest copies that no longer fit.
    pub fn weigh(&self, viewer: &Viewer, bytes: usize) {
        let mut all = self.0.lock();
        if let Some(own) = all.iter_mut().find(|(own, ..)| own == viewer) {
            own.2 = bytes;
        }
        while all.len() > MAX_AUDIENCES
            || all.len() > 1 && all.iter().map(|(.., bytes)| bytes).sum::<usize>() > MAX_BYTES
        {
            all.remove(0);
        }
    }
}

//! Results that a process keeps between calls, for as long as what they were made from stands.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use super::Shelf;
use crate::Result;
use crate::catalog::Revision;

/// Values by name, each with the version of what it was made from. It starts again when it is full.
pub struct Memo<Version, Value> {
    max_bytes: usize,
    kept: Mutex<Kept<Version, Value>>,
}

struct Kept<Version, Value> {
    values: BTreeMap<String, (Version, Value, usize)>,
    bytes: usize,
}

impl<Version, Value: Clone> Memo<Version, Value> {
    /// It always holds the last value, however large.
    pub const fn new(max_bytes: usize) -> Self {
        Self { max_bytes, kept: Mutex::new(Kept { values: BTreeMap::new(), bytes: 0 }) }
    }

    pub(super) fn get(&self, name: &str, is_current: impl FnOnce(&Version) -> bool) -> Option<Value> {
        self.kept.lock().values.get(name).filter(|(version, ..)| is_current(version)).map(|(_, value, _)| value.clone())
    }

    pub(super) fn keep(&self, name: String, version: Version, value: Value, bytes: usize) {
        let (mut kept, bytes) = (self.kept.lock(), bytes + name.len());
        kept.bytes -= kept.values.remove(&name).map_or(0, |(.., bytes)| bytes);
        if kept.bytes + bytes > self.max_bytes {
            *kept = Kept { values: BTreeMap::new(), bytes: 0 };
        }
        kept.bytes += bytes;
        kept.values.insert(name, (version, value, bytes));
    }
}

impl<Value: Clone> Memo<Revision, Value> {
    /// What `make` gave this caller for `name`, if no document has changed since. It gives a value and its bytes.
    pub fn recall(&self, visible: Shelf, name: &str, make: impl FnOnce() -> Result<(Value, usize)>) -> Result<Value> {
        self.recall_at(visible, visible.catalog.documents_revision()?, name, make)
    }

    /// The same, for a caller that has read the documents' revision.
    pub fn recall_at(
        &self,
        visible: Shelf,
        revision: Revision,
        name: &str,
        make: impl FnOnce() -> Result<(Value, usize)>,
    ) -> Result<Value> {
        let name = format!("{:?} {name}", visible.viewer);
        if let Some(value) = self.get(&name, |known| *known == revision) {
            return Ok(value);
        }
        let (value, bytes) = make()?;
        // No two collections have the same revision, unless they have none.
        if revision != Revision::default() {
            self.keep(name, revision, value.clone(), bytes);
        }
        Ok(value)
    }
}

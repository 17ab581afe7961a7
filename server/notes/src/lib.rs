//! Knowledge objects: what agents record about their tasks, for each other.
//!
//! A note cannot be ingested again from anywhere. So a note and its events are one record, which is only ever replaced
//! on condition of its revision and never deleted. The passages by which it is searched are derived from it.

#![allow(missing_docs, reason = "only pincite's own crates use this one")]

mod access;
mod index;
mod note;
mod reader;
mod refill;
mod search;
mod similar;
mod snippet;
mod sources;
mod time;
mod tools;
mod transfer;
mod writer;

use std::sync::Arc;

use pincite_shared::Collection;
use refill::Refiller;
pub use time::Time;
pub use tools::tools;
pub use transfer::{EventQuery, dump, events, restore};

/// What the notes' tools share.
pub struct Notes {
    collection: Arc<Collection>,
    read_only: bool,
    refiller: Refiller,
}

impl Notes {
    pub fn new(collection: Arc<Collection>, read_only: bool) -> Arc<Self> {
        Arc::new(Self { collection, read_only, refiller: Refiller::default() })
    }

    /// Starts a server's background work.
    pub fn start(self: &Arc<Self>) {
        Refiller::start(self);
    }
}

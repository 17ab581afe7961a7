//! The vectors of queries that one call searches for several times.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;

use crate::Result;

/// Calls that keep overlapping would otherwise keep every query.
const MAX_QUERIES: usize = 64;

type Vectors = Result<Vec<Vec<f32>>>;

/// While one of these is held, the collection embeds each query once, however many threads search for it.
#[derive(Default)]
pub struct SharedQueries(Mutex<HashMap<String, Arc<OnceLock<Vectors>>>>);

#[derive(Default)]
pub(crate) struct Queries(Mutex<Weak<SharedQueries>>);

impl Queries {
    pub fn share(&self) -> Arc<SharedQueries> {
        let mut held = self.0.lock();
        let shared = held.upgrade().unwrap_or_default();
        *held = Arc::downgrade(&shared);
        shared
    }

    /// What `embed` gives for these phrasings with the model of this fingerprint.
    pub fn vectors(&self, model: &str, phrasings: &[&str], embed: impl FnOnce() -> Vectors) -> Vectors {
        let Some(shared) = self.0.lock().upgrade() else { return embed() };
        let mut known = shared.0.lock();
        if known.len() >= MAX_QUERIES {
            known.clear();
        }
        let vectors = known.entry(format!("{model} {phrasings:?}")).or_default().clone();
        drop(known);
        vectors.get_or_init(embed).clone()
    }
}

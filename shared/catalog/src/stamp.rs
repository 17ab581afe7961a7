//! The one entry that says how a collection was built.

use serde::{Deserialize, Serialize};

use pincite_model::ModelSpec;

use crate::chunk::Generation;
use crate::entry::Entry;

/// A collection's format, model and present generation of chunks.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub format: u32,
    pub model: ModelSpec,
    pub generation: u32,
    /// The highest generation ever begun, so that none is used twice.
    pub last_generation: u32,
    /// Generations whose chunks may still have to be dropped.
    #[serde(default)]
    pub retired: Vec<u32>,
    /// The rebuild that is under way, or that was killed.
    #[serde(default)]
    pub rebuild: Option<Lease>,
}

/// A rebuild's claim on the collection.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lease {
    pub generation: u32,
    pub machine: String,
    /// Other machines cannot see its lock, so they go by this.
    pub heartbeat_ms: i64,
    /// The model of the new generation, by which any job can resume it.
    pub model: ModelSpec,
}

impl Stamp {
    /// The generation that answers.
    pub fn present(&self) -> Generation {
        Generation::of(self.generation, &self.model)
    }
}

impl Entry for Stamp {
    const KIND: &'static str = "stamp";

    fn key(&self) -> String {
        String::new()
    }
}

//! A calibration that is stored with a collection.

use pincite_model::Calibration;
use serde::{Deserialize, Serialize};

use crate::entry::Entry;

/// A collection's own calibration of a model, on which every machine that uses the collection agrees.
#[derive(Serialize, Deserialize)]
pub struct Calibrated {
    /// The model's fingerprint.
    pub model: String,
    pub calibration: Calibration,
}

impl Entry for Calibrated {
    const KIND: &'static str = "calibration";

    fn key(&self) -> String {
        self.model.clone()
    }
}

//! The weights that turn a hit's evidence into its `similarity` and `support`.

use serde::{Deserialize, Serialize};

use crate::entry::Entry;

/// The weights of a logistic curve over a hit's evidence.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    pub bias: f32,
    pub cosine: f32,
    pub coverage: f32,
    /// Negative: the more passages there are, the closer the best of them comes to any question by chance.
    pub size: f32,
    /// A hit answers if these, times its features of support, add up to more than 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub support: Option<[f32; 5]>,
    /// The same for a hit that the verifier has seen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verified: Option<[f32; 5]>,
}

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

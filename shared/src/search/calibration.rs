//! Turns absolute evidence into `similarity`, so that one threshold means the same for every query and corpus.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Explanation;
use crate::embed::ModelSpec;

/// The `similarity` from which a passage is worth showing.
pub const DEFAULT_THRESHOLD: f32 = 0.7;

/// The least `similarity` of a passage with the very identifier that was asked for.
const EXACT_MATCH: f32 = 0.9;

/// The weights of a logistic curve over a hit's evidence.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    pub bias: f32,
    pub cosine: f32,
    pub coverage: f32,
}

impl Calibration {
    /// For the default model.
    pub const DEFAULT: Self = Self { bias: -4.7, cosine: 12.0, coverage: 4.5 };

    /// For a passage or a query without a vector.
    pub const KEYWORDS: Self = Self { bias: -2.0, cosine: 0.0, coverage: 7.0 };

    /// Where `pincite-eval calibrate` saves a model's calibration.
    pub fn file(data_dir: &Path, model: &ModelSpec) -> PathBuf {
        data_dir.join(".calibrations").join(format!("{}.json", model.fingerprint))
    }

    /// The saved calibration, else the built-in one if the model is the default.
    pub fn of(data_dir: &Path, model: &ModelSpec) -> Option<Self> {
        let saved = std::fs::read(Self::file(data_dir, model)).ok().and_then(|json| serde_json::from_slice(&json).ok());
        saved.or_else(|| model.is_default().then_some(Self::DEFAULT))
    }

    /// From 0 to 1, in thousandths, so that what is shown is what is compared with the threshold.
    pub fn similarity(&self, evidence: &Explanation) -> f32 {
        let (weights, cosine) = evidence.cosine.map_or((&Self::KEYWORDS, 0.0), |cosine| (self, cosine));
        let odds = weights.bias + weights.cosine * cosine + weights.coverage * evidence.coverage;
        let similarity = 1.0 / (1.0 + (-odds).exp());
        let similarity = if evidence.exact { similarity.max(EXACT_MATCH) } else { similarity };
        (similarity * 1000.0).round() / 1000.0
    }
}

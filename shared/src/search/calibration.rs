//! Turns absolute evidence into `similarity`, so that one threshold means the same for every query and corpus.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Explanation;
use crate::embed::ModelSpec;

/// The `similarity` from which a passage is worth showing.
pub const DEFAULT_THRESHOLD: f32 = 0.7;

/// The least `similarity` of a passage with the very identifier that was asked for.
const EXACT_MATCH: f32 = 0.9;

/// The smallest collection that the curve was fitted on.
const MIN_CHUNKS: usize = 128;

/// The weights of a logistic curve over a hit's evidence.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    pub bias: f32,
    pub cosine: f32,
    pub coverage: f32,
    /// Negative: the more passages there are, the closer the best of them comes to any question by chance.
    pub size: f32,
}

impl Calibration {
    /// For the default model, as `pincite-eval calibrate` fits it. docs/evaluation.md has the command.
    pub const DEFAULT: Self = Self { bias: 1.881, cosine: 6.766, coverage: 2.067, size: -1.428 };

    /// For a passage or a query without a vector.
    pub const KEYWORDS: Self = Self { bias: -2.0, cosine: 0.0, coverage: 7.0, size: 0.0 };

    /// Where `pincite-eval calibrate` saves a model's calibration.
    pub fn file(data_dir: &Path, model: &ModelSpec) -> PathBuf {
        data_dir.join(".calibrations").join(format!("{}.json", model.fingerprint))
    }

    /// The saved calibration, else the built-in one if the model is the default.
    pub fn of(data_dir: &Path, model: &ModelSpec) -> Option<Self> {
        let saved = std::fs::read(Self::file(data_dir, model)).ok().and_then(|json| serde_json::from_slice(&json).ok());
        saved.or_else(|| model.is_default().then_some(Self::DEFAULT))
    }

    /// What the weights multiply, in the order of their fields.
    pub fn features(evidence: &Explanation) -> [f32; 4] {
        // A few passages are unlikely to cover any question at all, so far below the fitted sizes the bar rises again.
        // Otherwise a note on pruning old images would answer a question on pruning roses.
        let least = MIN_CHUNKS as f32 * ((MIN_CHUNKS / evidence.chunks.max(1)) as f32).sqrt();
        // The highest of n chance scores grows as the root of log n.
        let size = least.max(evidence.chunks as f32).max(1.0).ln().sqrt();
        [1.0, evidence.cosine.unwrap_or(0.0), evidence.coverage, size]
    }

    /// From 0 to 1, in thousandths, so that what is shown is what is compared with the threshold.
    pub fn similarity(&self, evidence: &Explanation) -> f32 {
        let Self { bias, cosine, coverage, size } = if evidence.cosine.is_some() { *self } else { Self::KEYWORDS };
        let odds: f32 = [bias, cosine, coverage, size].iter().zip(Self::features(evidence)).map(|(a, b)| a * b).sum();
        let similarity = 1.0 / (1.0 + (-odds).exp());
        let similarity = if evidence.exact { similarity.max(EXACT_MATCH) } else { similarity };
        (similarity * 1000.0).round() / 1000.0
    }
}

//! Turns absolute evidence into `similarity`, so that one threshold means the same for every query and corpus.

use std::path::{Path, PathBuf};

use super::request::{Explanation, Support};
use crate::catalog::{Calibrated, Calibration};
use crate::embed::{ModelSpec, Tuning};
use crate::{Error, ErrorKind, Result};

/// The `similarity` from which a passage is worth showing.
pub const DEFAULT_THRESHOLD: f32 = 0.7;

/// The least `similarity` of a passage with the very identifier that was asked for.
const EXACT_MATCH: f32 = 0.9;

/// The smallest collection that the curve was fitted on.
const MIN_CHUNKS: usize = 128;

/// For a model without a calibration, whose `similarity` is said to be a guess.
pub const GUESS: Calibration =
    Calibration { bias: 1.881, cosine: 6.766, coverage: 2.067, size: -1.428, support: None, verified: None };

/// For a passage or a query without a vector.
const KEYWORDS: Calibration = Calibration { bias: -2.0, cosine: 0.0, coverage: 7.0, size: 0.0, ..GUESS };

/// Where `pincite-eval calibrate` saves a model's calibration.
pub fn file(data_dir: &Path, model: &ModelSpec) -> PathBuf {
    data_dir.join(".calibrations").join(format!("{}.json", model.fingerprint))
}

/// The one in the model's profile.
pub fn built_in(model: &ModelSpec) -> Option<Calibration> {
    let Tuning { calibration, support, verified, .. } = model.tuning();
    calibration.map(|[bias, cosine, coverage, size]| Calibration { bias, cosine, coverage, size, support, verified })
}

/// The one in the data folder. One that cannot be read is an error.
pub fn saved(data_dir: &Path, model: &ModelSpec) -> Result<Option<Calibration>> {
    let file = file(data_dir, model);
    let json = match std::fs::read(&file) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
        json => json.map_err(Error::io("read", &file))?,
    };
    serde_json::from_slice(&json).map(Some).map_err(|error| {
        let message =
            format!("{} is damaged ({error}); delete it, or run `pincite-eval calibrate --save`", file.display());
        Error::unavailable(message).of_kind(ErrorKind::Damaged).caused_by(error)
    })
}

/// The one that a collection's searches use: its `own`, else the data folder's, else the built-in one.
pub fn choose(own: Option<Calibrated>, data_dir: &Path, model: &ModelSpec) -> Result<Option<Calibration>> {
    let saved = own.map_or_else(|| saved(data_dir, model), |own| Ok(Some(own.calibration)))?;
    // One that was fitted without unanswerable questions says nothing of `support`.
    let Tuning { support, verified, .. } = model.tuning();
    let whole =
        |own: Calibration| Calibration { support: own.support.or(support), verified: own.verified.or(verified), ..own };
    Ok(saved.map(whole).or_else(|| built_in(model)))
}

/// What the weights of `similarity` multiply, in the order of their fields.
pub fn features(evidence: &Explanation) -> [f32; 4] {
    // A few passages are unlikely to cover any question at all, so far below the fitted sizes the bar rises again.
    // Otherwise a note on pruning old images would answer a question on pruning roses.
    let least = MIN_CHUNKS as f32 * ((MIN_CHUNKS / evidence.chunks.max(1)) as f32).sqrt();
    // The highest of n chance scores grows as the root of log n.
    let size = least.max(evidence.chunks as f32).max(1.0).ln().sqrt();
    [1.0, evidence.cosine.unwrap_or(0.0), evidence.coverage, size]
}

/// What the weights of `support` multiply: 1, and then the evidence.
pub fn support_features(evidence: &Explanation) -> [f32; 5] {
    let Explanation { cosine, in_title, beyond_title, reader, .. } = *evidence;
    [1.0, cosine.unwrap_or(0.0), in_title, beyond_title, reader.unwrap_or(0.0)]
}

/// Without weights that fit the evidence, only the verifier can vouch for a hit.
pub fn support(calibration: &Calibration, evidence: &Explanation) -> Support {
    let passes = |weights: Option<[f32; 5]>| {
        let weights = weights.filter(|_| evidence.cosine.is_some())?;
        Some(weights.iter().zip(support_features(evidence)).map(|(a, b)| a * b).sum::<f32>() > 0.0)
    };
    let answers = match evidence.reader {
        Some(odds) => {
            passes(calibration.verified).unwrap_or_else(|| odds > 0.0 && passes(calibration.support).unwrap_or(true))
        }
        None => passes(calibration.support).unwrap_or(false),
    };
    if answers { Support::Answers } else { Support::Related }
}

/// From 0 to 1, in thousandths, so that what is shown is what is compared with the threshold.
pub fn similarity(calibration: &Calibration, evidence: &Explanation) -> f32 {
    let Calibration { bias, cosine, coverage, size, .. } =
        if evidence.cosine.is_some() { *calibration } else { KEYWORDS };
    let odds: f32 = [bias, cosine, coverage, size].iter().zip(features(evidence)).map(|(a, b)| a * b).sum();
    let similarity = 1.0 / (1.0 + (-odds).exp());
    let similarity = if evidence.exact { similarity.max(EXACT_MATCH) } else { similarity };
    (similarity * 1000.0).round() / 1000.0
}

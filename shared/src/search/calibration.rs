//! Turns absolute evidence into `similarity`, so that one threshold means the same for every query and corpus.

use std::path::{Path, PathBuf};

use super::candidate::Candidate;
use super::evidence::Explanation;
use super::fuse::best;
use crate::catalog::{Calibrated, Calibration, dot};
use crate::embed::{ModelSpec, SUPPORT_FEATURES, TOPIC_FEATURES, Tuning};
use crate::{Error, ErrorKind, Result};

/// The `similarity` from which a passage is worth showing.
pub const DEFAULT_THRESHOLD: f32 = 0.7;

/// The least `similarity` of a hit that answers, and the most of one that is related, which never rounds up to that.
const ANSWERS: f32 = 0.9;
const MAX_RELATED: f32 = 0.89;

/// The least relevance of a passage with the very identifier that was asked for.
const EXACT_MATCH: f32 = 0.95;

/// The smallest collection that the curve was fitted on.
const MIN_CHUNKS: usize = 128;

/// A longer passage is likelier to hold the answer, but one line of a note is no worse than two.
const SHORT_BYTES: usize = 250;

/// How many of the nearest passages tell a question's topic, and how much less close than the nearest one a passage
/// may be and still gain by that.
const NEIGHBOURS: usize = 10;
const MAX_LAG: f32 = 0.06;

/// For a model without a calibration, whose `similarity` is said to be a guess.
pub const GUESS: Calibration = Calibration {
    bias: 1.881,
    cosine: 6.766,
    coverage: 2.067,
    size: -1.428,
    topic: None,
    support: None,
    verified: None,
};

/// For a passage or a query without a vector.
const KEYWORDS: Calibration = Calibration { bias: -2.0, cosine: 0.0, coverage: 7.0, size: 0.0, ..GUESS };

/// Where `pincite-eval calibrate` saves a model's calibration.
pub fn file(data_dir: &Path, model: &ModelSpec) -> PathBuf {
    data_dir.join(".calibrations").join(format!("{}.json", model.fingerprint))
}

/// The one in the model's profile.
pub fn built_in(model: &ModelSpec) -> Option<Calibration> {
    model.tuning().calibration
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
    let Calibration { support, verified, .. } = built_in(model).unwrap_or(GUESS);
    let whole =
        |own: Calibration| Calibration { support: own.support.or(support), verified: own.verified.or(verified), ..own };
    Ok(saved.map(whole).or_else(|| built_in(model)))
}

/// What the weights of the curve multiply, in the order of their fields.
pub fn features(evidence: &Explanation) -> [f32; 4] {
    // A few passages are unlikely to cover any question at all, so far below the fitted sizes the bar rises again.
    // Otherwise a note on pruning old images would answer a question on pruning roses.
    let least = MIN_CHUNKS as f32 * (MIN_CHUNKS as f32 / evidence.chunks.max(1) as f32).powf(0.2);
    // The highest of n chance scores grows as the root of log n.
    let size = least.max(evidence.chunks as f32).ln().sqrt();
    [1.0, evidence.cosine.unwrap_or(0.0), evidence.coverage, size]
}

/// Tells the nearest candidates the mean of each model's highest cosines, unless there are too few passages to say much.
pub(super) fn note_neighbourhood<P>(candidates: &mut [Candidate<P>], tuning: &Tuning) {
    let mean = |model: usize| {
        let nearest = best(candidates.iter().map(|candidate| Some(candidate.cosines?[model])), NEIGHBOURS);
        (nearest.len() == NEIGHBOURS).then(|| nearest.iter().map(|(_, cosine)| cosine).sum::<f32>() / NEIGHBOURS as f32)
    };
    let neighbourhood = mean(0).zip(mean(1)).map(Into::into);
    let closeness = |evidence: &Explanation| evidence.cosine.map_or(f32::MIN, |cosine| tuning.closeness(cosine));
    let least = candidates.iter().map(|candidate| closeness(&candidate.evidence)).fold(0.0, f32::max) - MAX_LAG;
    for Candidate { evidence, .. } in candidates {
        evidence.neighbourhood =
            neighbourhood.filter(|_| evidence.chunks >= MIN_CHUNKS && closeness(evidence) >= least);
    }
}

/// What the weights of `topic` multiply. A question in slang is far from each passage and still near many of them,
/// while one on another subject comes near only a few, by chance.
pub fn topic_features(evidence: &Explanation) -> Option<[f32; TOPIC_FEATURES]> {
    let ([one, cosine, coverage, size], [first, second]) = (features(evidence), evidence.neighbourhood?);
    evidence.cosine.map(|_| [one, cosine, coverage, size, first, second])
}

/// What the weights of `support` multiply. They are stored, so a new one goes at the end.
pub fn support_features(evidence: &Explanation) -> [f32; SUPPORT_FEATURES] {
    let Explanation { cosine, in_title, beyond_title, reader, signs, .. } = *evidence;
    let [amount, asks, explanation] = [signs.lacks_amount, signs.asks, signs.wants_explanation].map(f32::from);
    let length = (signs.bytes.max(SHORT_BYTES) as f32).ln();
    [1.0, cosine.unwrap_or(0.0), in_title, beyond_title, reader.unwrap_or(0.0), amount, asks, explanation, length]
}

/// The log odds that a hit answers, counted from where it gets the label. Without weights that fit the evidence, only
/// the reader can vouch for a hit.
pub fn support_odds(calibration: &Calibration, evidence: &Explanation) -> f32 {
    let odds = |weights: Option<[f32; SUPPORT_FEATURES]>| {
        let weights = weights.filter(|_| evidence.cosine.is_some())?;
        Some(dot(&weights, &support_features(evidence)))
    };
    match (evidence.reader, odds(calibration.support)) {
        (Some(reader), plain) => odds(calibration.verified).unwrap_or(plain.map_or(reader, |plain| plain.min(reader))),
        (None, plain) => plain.unwrap_or(0.0),
    }
}

/// How surely a passage is on a phrasing's subject, from 0 to 1. It is in thousandths, so that what is shown is what
/// is compared with the threshold.
pub fn relevance(calibration: &Calibration, evidence: &Explanation) -> f32 {
    let Calibration { bias, cosine, coverage, size, topic, .. } =
        if evidence.cosine.is_some() { *calibration } else { KEYWORDS };
    let is_on_topic = topic.zip(topic_features(evidence)).is_some_and(|(weights, own)| dot(&weights, &own) > 0.0);
    let least = [(evidence.exact, EXACT_MATCH), (is_on_topic, DEFAULT_THRESHOLD)].into_iter().find(|(holds, _)| *holds);
    let curve = logistic(dot(&[bias, cosine, coverage, size], &features(evidence)));
    rounded(curve.max(least.map_or(0.0, |(_, least)| least)))
}

/// What a hit shows. Up to the default threshold it is the relevance. From there it grows with the odds that the hit
/// answers too, and it reaches [`ANSWERS`] exactly where the hit gets that label.
pub fn similarity(relevance: f32, support_odds: f32) -> f32 {
    if support_odds > 0.0 {
        return rounded(ANSWERS + (1.0 - ANSWERS) * (2.0 * logistic(support_odds) - 1.0));
    }
    if relevance <= DEFAULT_THRESHOLD {
        return relevance;
    }
    let share = (relevance - DEFAULT_THRESHOLD) / (1.0 - DEFAULT_THRESHOLD) * (2.0 * logistic(support_odds)).sqrt();
    rounded(DEFAULT_THRESHOLD + (MAX_RELATED - DEFAULT_THRESHOLD) * share)
}

fn logistic(odds: f32) -> f32 {
    1.0 / (1.0 + (-odds).exp())
}

fn rounded(share: f32) -> f32 {
    (share * 1000.0).round() / 1000.0
}

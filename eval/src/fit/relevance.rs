//! Fits what decides whether a passage is worth showing: the curve over its own evidence, and the weights of `topic`.
//!
//! The curve is moved and stretched so that the default threshold refuses enough off-topic questions on every corpus,
//! and the median right answer scores [`TYPICAL_ANSWER`].

use pincite_shared::catalog::Calibration;
use pincite_shared::search::calibration::{self, GUESS};
use pincite_shared::search::{DEFAULT_THRESHOLD, Explanation};
use pincite_shared::{Error, Result};

use super::contrast::{self, Contrast};
use super::pool::{Candidate, Pool, Sample};
use crate::metrics::CUT;

/// Low enough to leave room between a good passage and a very good one.
const TYPICAL_ANSWER: f64 = 0.95;

/// The log odds by which the curve is stricter than it need be, so that `topic` can let other questions through.
const ROOM_FOR_TOPIC: f64 = 0.3;

pub fn is_answered(calibration: &Calibration, pool: &Pool) -> bool {
    pool.candidates.iter().any(|it| calibration::relevance(calibration, &it.evidence) >= DEFAULT_THRESHOLD)
}

/// `refuse` is the share of each sample's off-topic questions that must get nothing.
pub fn fit(samples: &[&Sample], refuse: f64) -> Result<Calibration> {
    let sizes = || samples.iter().map(|sample| sample.chunks);
    // Corpora of much the same size say nothing about what size does.
    let tells_size = sizes().max() >= sizes().min().map(|least| 10 * least.max(100));
    let allowed = |sample: &Sample| (sample.off_topic().count() as f64 * (1.0 - refuse) + 1e-9) as usize;

    let own = |evidence: &Explanation| evidence.cosine.map(|_| calibration::features(evidence));
    let contrasts: Vec<_> =
        samples.iter().map(|sample| contrast_of(sample, sample.off_topic(), tells_size, own)).collect();
    let weights = contrast::fit(&contrasts);
    let cuts =
        samples.iter().zip(&contrasts).filter_map(|(sample, it)| contrast::cut(&it.wrong, &weights, allowed(sample)));
    let cut = cuts.fold(f64::MIN, f64::max);
    let median =
        |it: &Contrast<4>| contrast::cut(&it.right, &weights, it.right.iter().filter(|it| !it.is_empty()).count() / 2);
    let medians: Vec<f64> = contrasts.iter().filter_map(median).collect();
    let typical = medians.iter().sum::<f64>() / medians.len().max(1) as f64;
    if medians.is_empty() || typical <= cut || weights[1] <= 0.0 {
        return Err(Error::invalid(
            "right answers score no higher than off-topic questions do; check the questions' labels, or lower --refuse",
        ));
    }
    let logit = |chance: f64| (chance / (1.0 - chance)).ln();
    let floor = logit(f64::from(DEFAULT_THRESHOLD));
    let stretch = (logit(TYPICAL_ANSWER) - floor) / (typical - cut);
    let topics: Vec<_> =
        samples.iter().map(|it| contrast_of(it, it.off_topic(), tells_size, calibration::topic_features)).collect();
    let has_topic = topics.iter().any(|it| it.wrong.iter().any(|hits| !hits.is_empty()));
    let shift = cut * stretch - floor + if has_topic { ROOM_FOR_TOPIC } else { 0.0 };
    let [bias, cosine, coverage, size] = contrast::stored(weights.map(|weight| weight * stretch), shift);
    let curve = Calibration { bias, cosine, coverage, size, ..GUESS };

    let weights = contrast::fit(&topics);
    let cut = |sample: &&Sample| {
        let (answered, refused): (Vec<_>, Vec<_>) = sample.off_topic().partition(|pool| is_answered(&curve, pool));
        let rest = contrast_of(sample, refused.into_iter(), tells_size, calibration::topic_features);
        contrast::cut(&rest.wrong, &weights, allowed(sample).saturating_sub(answered.len()))
    };
    let topic = samples.iter().filter_map(cut).reduce(f64::max).map(|cut| contrast::stored(weights, cut));
    Ok(Calibration { topic, ..curve })
}

/// The fourth of the features is the collection's size.
fn contrast_of<'s, const N: usize>(
    sample: &'s Sample,
    off_topic: impl Iterator<Item = &'s Pool>,
    tells_size: bool,
    features: impl Fn(&Explanation) -> Option<[f32; N]>,
) -> Contrast<N> {
    let of = |candidate: &Candidate| {
        let mut features = features(&candidate.evidence)?.map(f64::from);
        features[3] *= f64::from(tells_size);
        Some(features)
    };
    let right =
        |pool: &Pool| pool.candidates.iter().take(CUT).filter(|it| !it.matches.is_empty()).filter_map(of).collect();
    let wrong = off_topic.map(|pool| pool.candidates.iter().filter_map(of).collect()).collect();
    Contrast { right: sample.answerable().map(right).collect(), wrong, weight: 1.0 }
}

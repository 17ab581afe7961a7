//! Fits the weights that decide a hit's `support`.
//!
//! A logistic regression tells right hits from the strongest hit of each question that is on the subject and has no
//! answer. The cut is then put where no corpus has too many of those questions labelled.

use pincite_shared::Result;
use pincite_shared::search::calibration::support_features;
use pincite_shared::search::{Hit, SearchRequest};

use super::{MIN_QUESTIONS, ROUNDS};
use crate::corpus::Corpus;
use crate::logistic::{self, Example, dot};
use crate::questions::{DataSet, UNCOVERED};

type Weights = [f64; 5];

/// The features of one corpus's hits, question by question.
pub struct Labelled {
    right: Vec<Vec<Weights>>,
    uncovered: Vec<Vec<Weights>>,
}

impl Labelled {
    /// `None` if the set has too few uncovered questions.
    pub fn gather(set: &DataSet, corpus: &Corpus, verify: bool) -> Result<Option<Self>> {
        let is_uncovered = |kind: Option<&str>| kind == Some(UNCOVERED);
        if set.questions.iter().filter(|question| is_uncovered(question.kind.as_deref())).count() < MIN_QUESTIONS {
            return Ok(None);
        }
        let (mut right, mut uncovered) = (Vec::new(), Vec::new());
        for question in set.questions.iter().filter(|it| !it.expect.is_empty() || is_uncovered(it.kind.as_deref())) {
            let mut request = SearchRequest::new(&question.query);
            (request.match_threshold, request.explain, request.verify) = (Some(0.0), true, verify);
            let counts = |hit: &Hit| question.expect.is_empty() || question.expect.iter().any(|it| it.matches(hit));
            let evidence =
                corpus.search(&request)?.results.into_iter().filter(counts).filter_map(|hit| hit.explanation);
            let weighed = evidence.filter(|evidence| evidence.cosine.is_some() && evidence.reader.is_some() == verify);
            let features = weighed.map(|evidence| support_features(&evidence).map(f64::from)).collect();
            if question.expect.is_empty() { &mut uncovered } else { &mut right }.push(features);
        }
        Ok(Some(Self { right, uncovered }))
    }
}

/// The weights under which at most `mislabel` of each corpus's uncovered questions have a hit above 0.
pub fn fit(samples: &[Labelled], mislabel: f64) -> Option<[f32; 5]> {
    let mut weights = [0.0, 1.0, 0.0, 0.0, 0.0];
    for _ in 0..ROUNDS {
        let mut examples = Vec::new();
        for (questions, is_positive) in samples.iter().flat_map(|it| [(&it.right, true), (&it.uncovered, false)]) {
            let best: Vec<Weights> = questions.iter().filter_map(|hits| strongest(hits, &weights)).collect();
            // A corpus counts by its size, and its two sorts of question alike.
            let weight = (questions.len().min(150) as f64) / best.len() as f64;
            examples.extend(best.into_iter().map(|features| Example { features, is_positive, weight }));
        }
        weights = logistic::fit(&examples);
    }
    let cut = |sample: &Labelled| {
        let best = sample.uncovered.iter().filter_map(|hits| strongest(hits, &weights));
        let mut odds: Vec<f64> = best.map(|hit| dot(&hit, &weights)).collect();
        odds.sort_by(|a, b| b.total_cmp(a));
        odds.get((sample.uncovered.len() as f64 * mislabel) as usize).or(odds.last()).copied()
    };
    weights[0] -= samples.iter().filter_map(cut).reduce(f64::max)?;
    Some(weights.map(|weight| (weight * 1000.0).round() as f32 / 1000.0))
}

fn strongest(hits: &[Weights], weights: &Weights) -> Option<Weights> {
    hits.iter().copied().max_by(|a, b| dot(a, weights).total_cmp(&dot(b, weights)))
}

//! Takes candidates from both indexes and ranks them. This is done here, so that every back end ranks alike.

use super::{Explanation, Method};
use crate::Result;
use crate::lexical::{QueryTerms, Sparse, idf};
use crate::store::{Filter, Point, Points, Probe, Space, dot};

/// How many chunks each index contributes.
pub const DEPTH: usize = 50;

// The fused score is 0.5 z(dense) + z(BM25) + 0.7 z(feedback).
const DENSE_WEIGHT: f32 = 0.5;
const FEEDBACK_WEIGHT: f32 = 0.7;
const FEEDBACK_CHUNKS: usize = 5;

/// A query, ready for the indexes.
#[derive(Debug, Clone)]
pub struct Question {
    pub terms: QueryTerms,
    /// Empty when there is no model.
    pub vector: Vec<f32>,
    pub method: Method,
    /// See [`Probe::exact`].
    pub exact: bool,
}

/// A chunk with its evidence.
#[derive(Debug, Clone)]
pub struct Candidate {
    pub point: Point,
    pub evidence: Explanation,
}

impl Question {
    pub fn new(text: &str, vector: Vec<f32>) -> Self {
        Self { terms: QueryTerms::parse(text), vector, method: Method::Hybrid, exact: false }
    }

    /// The top `depth` chunks of each index, best first. `named` chunks join them as exact matches.
    pub fn rank(
        &self,
        points: &dyn Points,
        space: Space,
        filter: &Filter,
        depth: usize,
        named: Vec<Point>,
    ) -> Result<Vec<Candidate>> {
        let counts = points.term_counts(space, &self.terms.all)?;
        let weights = counts.with_term.iter().map(|with_term| idf(*with_term, counts.total));
        let weights = Sparse(self.terms.all.iter().copied().zip(weights).collect());
        let probe = Probe {
            dense: if self.method == Method::Keywords { Vec::new() } else { self.vector.clone() },
            sparse: if self.method == Method::Dense { Sparse::default() } else { weights.clone() },
            filter: filter.clone(),
            limit: depth,
            exact: self.exact,
        };
        let found = points.nearest(space, &probe)?.into_iter().filter(|point| named.iter().all(|n| n.id != point.id));
        let mut candidates =
            top_of_each_index(found.map(|point| self.weigh(point, &weights, counts.total)).collect(), &probe);
        candidates.extend(named.into_iter().map(|point| {
            let mut candidate = self.weigh(point, &weights, counts.total);
            candidate.evidence.exact = true;
            candidate
        }));
        self.fuse(&mut candidates);
        candidates.sort_by(|a, b| {
            let (left, right) = (&a.evidence, &b.evidence);
            right
                .exact
                .cmp(&left.exact)
                .then(right.score.total_cmp(&left.score))
                .then(b.point.order.cmp(&a.point.order))
        });
        Ok(candidates)
    }

    /// Both scores of a chunk, whichever index returned it.
    fn weigh(&self, point: Point, weights: &Sparse, chunks: usize) -> Candidate {
        let has = |term: u32| point.sparse.weight(term) > 0.0;
        let matched: f32 = weights.0.iter().filter(|(term, _)| has(*term)).map(|(_, weight)| weight).sum();
        let total: f32 = weights.0.iter().map(|(_, weight)| weight).sum();
        let exact = &self.terms.exact;
        let evidence = Explanation {
            cosine: (!self.vector.is_empty() && !point.dense.is_empty()).then(|| dot(&self.vector, &point.dense)),
            bm25: weights.dot(&point.sparse),
            coverage: if matched > 0.0 { matched / total } else { 0.0 },
            chunks,
            exact: self.method == Method::Hybrid && !exact.is_empty() && exact.iter().all(|term| has(*term)),
            score: 0.0,
        };
        Candidate { point, evidence }
    }

    fn fuse(&self, candidates: &mut [Candidate]) {
        let dense = z_scores(&candidates.iter().map(|candidate| candidate.evidence.cosine).collect::<Vec<_>>());
        let keywords = z_scores(&candidates.iter().map(|candidate| Some(candidate.evidence.bm25)).collect::<Vec<_>>());
        let plain: Vec<f32> = dense.iter().zip(&keywords).map(|(dense, keywords)| dense + keywords).collect();
        let feedback = z_scores(&feedback(candidates, &plain, self.vector.len()));
        for (index, candidate) in candidates.iter_mut().enumerate() {
            candidate.evidence.score = match self.method {
                Method::Hybrid => DENSE_WEIGHT * dense[index] + keywords[index] + FEEDBACK_WEIGHT * feedback[index],
                Method::Keywords => keywords[index],
                Method::Dense => dense[index],
            };
        }
    }
}

/// Cuts what the store gave to exactly the top of each index, in an order that depends on no back end.
fn top_of_each_index(mut found: Vec<Candidate>, probe: &Probe) -> Vec<Candidate> {
    found.sort_by_key(|candidate| std::cmp::Reverse(candidate.point.order));
    let dense = found.iter().map(|c| c.evidence.cosine.filter(|_| !probe.dense.is_empty())).collect::<Vec<_>>();
    let keywords = found.iter().map(|c| Some(c.evidence.bm25).filter(|bm25| *bm25 > 0.0 && !probe.sparse.is_empty()));
    let mut kept = vec![false; found.len()];
    for scores in [dense, keywords.collect()] {
        for (index, _) in best(scores, probe.limit) {
            kept[index] = true;
        }
    }
    found.into_iter().zip(kept).filter_map(|(candidate, kept)| kept.then_some(candidate)).collect()
}

/// The positions and values of the highest scores. The earlier of two equal ones comes first.
fn best(scores: impl IntoIterator<Item = Option<f32>>, count: usize) -> Vec<(usize, f32)> {
    let mut ranked: Vec<_> =
        scores.into_iter().enumerate().filter_map(|(index, score)| Some((index, score?))).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked.truncate(count);
    ranked
}

/// How close each candidate is to the best few, whose vectors say what the query is about better than its own does.
fn feedback(candidates: &[Candidate], plain: &[f32], dimension: usize) -> Vec<Option<f32>> {
    let leaders =
        best(candidates.iter().zip(plain).map(|(c, score)| c.evidence.cosine.map(|_| *score)), FEEDBACK_CHUNKS);
    let mut centre = vec![0.0; dimension];
    for (index, score) in &leaders {
        // A softmax, without the divisor that z-scores would cancel.
        let weight = (score - leaders[0].1).exp();
        centre.iter_mut().zip(&candidates[*index].point.dense).for_each(|(sum, value)| *sum += weight * value);
    }
    candidates.iter().map(|c| c.evidence.cosine.map(|_| dot(&centre, &c.point.dense))).collect()
}

/// Standard scores. A missing value scores as the lowest.
fn z_scores(values: &[Option<f32>]) -> Vec<f32> {
    let present: Vec<f32> = values.iter().flatten().copied().collect();
    let count = present.len().max(1) as f32;
    let mean = present.iter().sum::<f32>() / count;
    let spread = (present.iter().map(|value| (value - mean).powi(2)).sum::<f32>() / count).sqrt();
    let lowest = present.iter().copied().fold(mean, f32::min);
    values.iter().map(|value| if spread > 1e-6 { (value.unwrap_or(lowest) - mean) / spread } else { 0.0 }).collect()
}

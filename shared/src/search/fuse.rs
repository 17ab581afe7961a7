//! Scores each candidate against the others. It needs no inference and nothing more from the store.
//!
//! A score is a weighted sum of [`Parts`], so that `pincite-eval fit` can try other weights without searching again.

use super::candidate::Candidate;
use super::evidence::Parts;
use crate::catalog::dot;
use crate::embed::Tuning;
use crate::lexical::Sparse;

/// One rare term says more than two common ones with the same sum of IDF.
const RARITY_POWER: f32 = 1.5;

/// How many of the best candidates give feedback, and how evenly.
const LEADERS: usize = 10;
const LEADER_TEMPERATURE: f32 = 2.0;

/// The least difference of scores that survives rounding.
const RUNG: f32 = 0.001;

/// The hybrid score of each candidate, which also gets its [`Parts`]. `weights` has the IDF of each term of the query.
///
/// A pending candidate has only its keywords to show, so it gets the score of the rank that they give it.
pub(super) fn scores<P>(candidates: &mut [Candidate<P>], weights: &Sparse, tuning: &Tuning) -> Vec<f32> {
    let whole: Vec<&Candidate<P>> = candidates.iter().filter(|candidate| !candidate.is_pending).collect();
    let parts = parts(&whole, weights, tuning);
    let own: Vec<f32> = parts.iter().map(|parts| parts.score(&tuning.ranking)).collect();
    for (candidate, parts) in candidates.iter_mut().filter(|candidate| !candidate.is_pending).zip(parts) {
        candidate.evidence.parts = parts;
    }
    if own.len() == candidates.len() {
        return own;
    }
    let bm25 = z_scores_of(candidates.iter().map(|candidate| candidate.evidence.bm25));
    let ladder: Vec<f32> = best(own.iter().copied().map(Some), own.len()).into_iter().map(|(_, score)| score).collect();
    let by_rank = |index: usize| {
        // Ties take a rung each, or many of them would all come before the candidate whose rung they share.
        let keywords = bm25[index];
        let rank = bm25[..index].iter().filter(|other| **other >= keywords).count()
            + bm25[index..].iter().filter(|other| **other > keywords).count();
        let Some(lowest) = ladder.last() else { return keywords };
        ladder.get(rank).map_or_else(|| lowest - RUNG * (rank + 1 - ladder.len()) as f32, |score| score + RUNG)
    };
    let mut own = own.iter().copied();
    let score = |(index, candidate): (usize, &Candidate<P>)| {
        if candidate.is_pending { by_rank(index) } else { own.next().unwrap_or(0.0) }
    };
    candidates.iter().enumerate().map(score).collect()
}

fn parts<P>(candidates: &[&Candidate<P>], weights: &Sparse, tuning: &Tuning) -> Vec<Parts> {
    let cosines: Vec<_> = candidates.iter().map(|candidate| candidate.evidence.cosine).collect();
    let (dense, bm25) = (z_scores(&cosines), z_scores_of(candidates.iter().map(|c| c.evidence.bm25)));
    let plain = best(dense.iter().zip(&bm25).map(|(dense, bm25)| Some(dense + bm25)), LEADERS);
    // A softmax, without the divisor that standard scores would cancel.
    let share = |score: f32| ((score - plain[0].1) / LEADER_TEMPERATURE).exp();
    let leaders: Vec<_> = plain.iter().map(|(index, score)| (*index, share(*score))).collect();
    let of_model = |model: usize| {
        let own: Vec<_> = candidates.iter().map(|candidate| Some(candidate.cosines?[model])).collect();
        if tuning.calibration.is_some() { centred(&own) } else { z_scores(&own) }
    };
    let rarities = Sparse(weights.0.iter().map(|(term, idf)| (*term, idf.powf(RARITY_POWER))).collect());
    // A passage that is like all the other candidates comes close to many questions that it does not answer.
    let nobody: Vec<_> = (0..candidates.len()).map(|index| (index, -1.0)).collect();
    let lengths: Vec<_> = candidates.iter().map(|it| Some((it.stored.chunk.bytes.len() as f32).ln_1p())).collect();
    let columns = [
        of_model(0),
        of_model(1),
        z_scores_of(candidates.iter().map(|candidate| rarities.share_in(&candidate.stored.chunk.terms))),
        z_scores(&vector_feedback(candidates, &leaders)),
        z_scores(&vector_feedback(candidates, &nobody)),
        centred(&lengths),
    ];
    let technicality = technicality(candidates);
    (0..candidates.len())
        .map(|at| Parts { values: columns.each_ref().map(|column| column[at]), technicality })
        .collect()
}

/// From 0 for a question in words of its own to 1 for one in the documents' terms, which some candidate then matches
/// closely and nearly word for word.
fn technicality<P>(candidates: &[&Candidate<P>]) -> f32 {
    let closest = candidates.iter().filter_map(|candidate| Some(candidate.cosines?[1])).fold(0.0, f32::max);
    let fullest = candidates.iter().map(|candidate| candidate.evidence.coverage).fold(0.0, f32::max);
    // The cosine counts within granite's range only, so that a model with a wider one is led by the words.
    (0.65 + 6.0 * (closest.clamp(0.75, 1.0) - 0.87) + 1.7 * (fullest - 0.6)).clamp(0.0, 1.0)
}

/// The positions and values of the highest scores. The earlier of two equal ones comes first.
pub(super) fn best(scores: impl IntoIterator<Item = Option<f32>>, count: usize) -> Vec<(usize, f32)> {
    let mut ranked: Vec<_> =
        scores.into_iter().enumerate().filter_map(|(index, score)| Some((index, score?))).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked.truncate(count);
    ranked
}

/// How close each candidate is to the leaders, whose vectors say what the query is about better than its own does.
fn vector_feedback<P>(candidates: &[&Candidate<P>], leaders: &[(usize, f32)]) -> Vec<Option<f32>> {
    let mut centre = vec![0.0; candidates.iter().map(|c| c.dense.len()).max().unwrap_or(0)];
    for (index, share) in leaders {
        centre.iter_mut().zip(&candidates[*index].dense).for_each(|(sum, value)| *sum += share * value);
    }
    candidates.iter().map(|c| c.evidence.cosine.map(|_| dot(&centre, &c.dense))).collect()
}

/// Differences from the mean. A missing value counts as the lowest.
fn centred(values: &[Option<f32>]) -> Vec<f32> {
    let present = || values.iter().flatten().copied();
    let mean = present().sum::<f32>() / present().count().max(1) as f32;
    let lowest = present().fold(mean, f32::min);
    values.iter().map(|value| value.unwrap_or(lowest) - mean).collect()
}

/// Standard scores. A missing value scores as the lowest.
pub(super) fn z_scores(values: &[Option<f32>]) -> Vec<f32> {
    let centred = centred(values);
    let squares = || centred.iter().zip(values).filter(|(_, value)| value.is_some()).map(|(value, _)| value * value);
    let spread = (squares().sum::<f32>() / squares().count().max(1) as f32).sqrt();
    // Less spread than this is rounding.
    let least = 1e-5 * values.iter().flatten().fold(0.1_f32, |most, value| most.max(value.abs()));
    centred.iter().map(|value| if spread > least { value / spread } else { 0.0 }).collect()
}

pub(super) fn z_scores_of(values: impl IntoIterator<Item = f32>) -> Vec<f32> {
    z_scores(&values.into_iter().map(Some).collect::<Vec<_>>())
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::catalog::{Chunk, ChunkId, StoredChunk};
    use crate::search::Explanation;

    fn tuning(model: &str) -> Tuning {
        crate::embed::ModelSpec::resolve(model).unwrap().tuning()
    }

    fn candidate(terms: &[u32], cosine: Option<f32>) -> Candidate<()> {
        let chunk = Chunk { terms: Sparse(terms.iter().map(|term| (*term, 1.0)).collect()), ..Chunk::default() };
        Candidate {
            stored: StoredChunk { id: ChunkId(0), order: 0, chunk, parent: ().into() },
            dense: cosine.map_or(Vec::new(), |cosine| vec![cosine, (1.0 - cosine * cosine).sqrt()]),
            is_pending: false,
            cosines: cosine.map(|cosine| [cosine; 2]),
            evidence: Explanation { cosine, bm25: terms.len() as f32, ..Explanation::default() },
        }
    }

    #[test]
    fn a_pending_candidate_stands_where_its_keywords_put_it() {
        let pending = |terms| Candidate { is_pending: true, ..candidate(terms, None) };
        let mut candidates = [
            candidate(&[1, 2], Some(0.6)),
            candidate(&[1, 3], Some(0.4)),
            candidate(&[], Some(0.1)),
            pending(&[1, 2, 3]),
            pending(&[2]),
        ];
        let scores = scores(&mut candidates, &Sparse(vec![(1, 1.0), (2, 1.0), (3, 1.0)]), &tuning("fast"));
        let order: Vec<usize> = best(scores.into_iter().map(Some), 3).into_iter().map(|(index, _)| index).collect();
        assert_eq!(order, [3, 0, 1]);

        let mut tied = [&candidates[..3], &[pending(&[1, 2, 3]), pending(&[1, 2, 3]), pending(&[1, 2, 3])]].concat();
        let scores = super::scores(&mut tied, &Sparse(vec![(1, 1.0), (2, 1.0), (3, 1.0)]), &tuning("fast"));
        assert!(scores[3] > scores[0] && scores[0] > scores[4] && scores[4] > scores[5], "{scores:?}");
    }

    #[test]
    fn scores_are_finite_and_copies_tie() {
        let mut random = StdRng::seed_from_u64(2);
        let weights = Sparse((0..4).map(|term| (term, 0.5 + term as f32)).collect());
        for _ in 0..300 {
            let terms = |random: &mut StdRng| (0..8).filter(|_| random.random_bool(0.3)).collect::<Vec<u32>>();
            let one = |_| {
                let cosine = random.random_bool(0.8).then(|| random.random_range(-1.0..1.0));
                candidate(&terms(&mut random), cosine)
            };
            let mut candidates: Vec<_> = (0..15).map(one).collect();
            candidates.truncate(random.random_range(0..LEADERS - 1));
            let copied = terms(&mut random);
            candidates.extend([(); 2].map(|()| candidate(&copied, Some(0.5))));
            let scores = scores(&mut candidates, &weights, &tuning(["fast", "default"][random.random_range(0..2)]));
            let [.., first, second] = scores[..] else { unreachable!() };
            assert!(scores.iter().all(|score| score.is_finite()) && (first - second).abs() < 0.01, "{scores:?}");
        }
        assert!(scores::<()>(&mut [], &weights, &tuning("default")).is_empty());
    }
}

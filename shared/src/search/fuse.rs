//! Scores each candidate against the others. It needs no inference and nothing more from the store.
//!
//! The weights were fitted on the train and dev splits that docs/evaluation.md names.

use std::collections::HashMap;
use std::sync::Arc;

use super::candidate::Candidate;
use crate::catalog::dot;
use crate::embed::Ranking;
use crate::lexical::Sparse;

/// The weight of a standardised cosine, for a model whose own scale is not known.
const DENSE_WEIGHT: f32 = 0.65;

/// One rare term says more than two common ones with the same sum of IDF.
const RARITY_POWER: f32 = 1.5;

/// How many of the best candidates give feedback, and how evenly.
const LEADERS: usize = 10;
const LEADER_TEMPERATURE: f32 = 2.0;

/// Chunks of one document share words whatever the query is about.
const SAME_DOCUMENT_FEEDBACK: f32 = 0.25;

/// The least difference of scores that survives rounding.
const RUNG: f32 = 0.001;

/// The hybrid score of each candidate. `weights` has the IDF of each term of the query.
///
/// A pending candidate has only its keywords to show, so it gets the score of the rank that they give it.
pub(super) fn scores<P>(candidates: &[Candidate<P>], weights: &Sparse, ranking: [Ranking; 2]) -> Vec<f32> {
    let whole: Vec<&Candidate<P>> = candidates.iter().filter(|candidate| !candidate.is_pending).collect();
    if whole.len() == candidates.len() {
        return fused(&whole, weights, ranking);
    }
    let (own, bm25) = (fused(&whole, weights, ranking), z_scores_of(candidates.iter().map(|c| c.evidence.bm25)));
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

fn fused<P>(candidates: &[&Candidate<P>], weights: &Sparse, ranking: [Ranking; 2]) -> Vec<f32> {
    let cosines: Vec<_> = candidates.iter().map(|candidate| candidate.evidence.cosine).collect();
    let (dense, bm25) = (z_scores(&cosines), z_scores_of(candidates.iter().map(|c| c.evidence.bm25)));
    let plain = best(dense.iter().zip(&bm25).map(|(dense, bm25)| Some(dense + bm25)), LEADERS);
    // A softmax, without the divisor that standard scores would cancel.
    let share = |score: f32| ((score - plain[0].1) / LEADER_TEMPERATURE).exp();
    let leaders: Vec<_> = plain.iter().map(|(index, score)| (*index, share(*score))).collect();
    let documents = documents(candidates);
    let (own_terms, helped_terms) = rare_terms(candidates, &documents, weights);
    let ranking = ranking[0].towards(ranking[1], technicality(candidates));
    let raw = |[first, second]: [f32; 2]| -> Vec<_> {
        candidates.iter().map(|candidate| candidate.cosines.map(|own| first * own[0] + second * own[1])).collect()
    };
    let everyone: Vec<_> = (0..candidates.len()).map(|index| (index, -1.0)).collect();
    let parts = [
        ranking.cosines.map_or((DENSE_WEIGHT, dense), |weights| (1.0, centred(&raw(weights)))),
        (ranking.bm25, bm25),
        (ranking.vector_feedback, z_scores(&vector_feedback(candidates, &leaders))),
        (ranking.word_feedback, z_scores_of(word_feedback(candidates, &documents, &leaders))),
        // Turned round, so that a candidate without a vector counts as the blandest.
        (-ranking.blandness, z_scores(&vector_feedback(candidates, &everyone))),
    ];
    let with = |terms: Vec<f32>| -> Vec<f32> {
        let rest = |index: usize| parts.iter().map(|(weight, scores)| weight * scores[index]).sum::<f32>();
        z_scores_of(terms).iter().enumerate().map(|(index, terms)| ranking.rare_terms * terms + rest(index)).collect()
    };
    dealt_by_merit(&with(helped_terms), &with(own_terms), &documents)
}

/// From 0 for a question in words of its own to 1 for one in the documents' terms, which some candidate then matches
/// closely and nearly word for word.
fn technicality<P>(candidates: &[&Candidate<P>]) -> f32 {
    let closest = candidates.iter().filter_map(|candidate| Some(candidate.cosines?[1])).fold(0.0, f32::max);
    let fullest = candidates.iter().map(|candidate| candidate.evidence.coverage).fold(0.0, f32::max);
    // The cosine counts within granite's range only, so that a model with a wider one is led by the words.
    (0.65 + 6.0 * (closest.clamp(0.75, 1.0) - 0.87) + 1.7 * (fullest - 0.6)).clamp(0.0, 1.0)
}

/// Hands each document's scores to its candidates in their order of `merit`. Siblings' words lift a document, but
/// they would make the one row of a table that has the asked name look like every other.
fn dealt_by_merit(scores: &[f32], merit: &[f32], documents: &[usize]) -> Vec<f32> {
    let order = |values: &[f32]| {
        let mut order: Vec<usize> = (0..values.len()).collect();
        order.sort_by(|a, b| documents[*a].cmp(&documents[*b]).then(values[*b].total_cmp(&values[*a])));
        order
    };
    let mut dealt = vec![0.0; scores.len()];
    for (to, from) in order(merit).into_iter().zip(order(scores)) {
        dealt[to] = scores[from];
    }
    dealt
}

/// The positions and values of the highest scores. The earlier of two equal ones comes first.
pub(super) fn best(scores: impl IntoIterator<Item = Option<f32>>, count: usize) -> Vec<(usize, f32)> {
    let mut ranked: Vec<_> =
        scores.into_iter().enumerate().filter_map(|(index, score)| Some((index, score?))).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked.truncate(count);
    ranked
}

/// For each candidate, the position of the first one from the same document.
fn documents<P>(candidates: &[&Candidate<P>]) -> Vec<usize> {
    let mut firsts = HashMap::new();
    candidates
        .iter()
        .enumerate()
        .map(|(index, it)| *firsts.entry(Arc::as_ptr(&it.stored.parent)).or_insert(index))
        .collect()
}

/// How much of the query's rare vocabulary each candidate has, alone and with help. An answer may straddle a cut, so
/// its document's best other candidate can make up what it lacks, but can at most double it.
fn rare_terms<P>(candidates: &[&Candidate<P>], documents: &[usize], weights: &Sparse) -> (Vec<f32>, Vec<f32>) {
    let rarities: Vec<_> = weights.0.iter().map(|(term, idf)| (*term, idf.powf(RARITY_POWER))).collect();
    let has = |index: usize, term| candidates[index].stored.chunk.terms.weight(term) > 0.0;
    let sum = |counts: &dyn Fn(u32) -> bool| -> f32 {
        rarities.iter().filter(|(term, _)| counts(*term)).map(|(_, rarity)| rarity).sum()
    };
    let own: Vec<f32> = (0..candidates.len()).map(|index| sum(&|term| has(index, term))).collect();
    let ranked = best(own.iter().copied().map(Some), own.len());
    let with_help = |(index, own): (usize, &f32)| {
        let sibling = ranked.iter().find(|(other, _)| *other != index && documents[*other] == documents[index]);
        own + sibling.map_or(0.0, |(other, _)| sum(&|term| has(*other, term) && !has(index, term)).min(*own))
    };
    let helped = own.iter().enumerate().map(with_help).collect();
    (own, helped)
}

/// How close each candidate is to the leaders, whose vectors say what the query is about better than its own does.
fn vector_feedback<P>(candidates: &[&Candidate<P>], leaders: &[(usize, f32)]) -> Vec<Option<f32>> {
    let mut centre = vec![0.0; candidates.iter().map(|c| c.dense.len()).max().unwrap_or(0)];
    for (index, share) in leaders {
        centre.iter_mut().zip(&candidates[*index].dense).for_each(|(sum, value)| *sum += share * value);
    }
    candidates.iter().map(|c| c.evidence.cosine.map(|_| dot(&centre, &c.dense))).collect()
}

/// The same by words: the cosine of term vectors, each term weighted by its rarity among the candidates.
fn word_feedback<P>(candidates: &[&Candidate<P>], documents: &[usize], leaders: &[(usize, f32)]) -> Vec<f32> {
    let count = candidates.len();
    let mut postings: Vec<(u32, u32, f32)> = Vec::new();
    for (index, candidate) in (0..).zip(candidates) {
        postings.extend(candidate.stored.chunk.terms.0.iter().map(|(term, weight)| (*term, index, *weight)));
    }
    postings.sort_unstable_by_key(|(term, ..)| *term);
    let mut places = vec![None; count];
    for (place, (index, _)) in leaders.iter().enumerate() {
        places[*index] = Some(place);
    }
    let rarities: Vec<f32> = (1..=count).map(|with_term| (count as f32 / with_term as f32).ln_1p().powi(2)).collect();
    let (mut squares, mut products) = (vec![0.0; count], vec![[0.0; LEADERS]; count]);
    for list in postings.chunk_by(|a, b| a.0 == b.0) {
        let rarity = rarities[list.len().min(count) - 1];
        for (_, index, weight) in list {
            squares[*index as usize] += rarity * weight * weight;
            if let Some(place) = places[*index as usize] {
                for (_, other, theirs) in list {
                    products[*other as usize][place] += rarity * weight * theirs;
                }
            }
        }
    }
    let closeness = |index: usize| {
        let to_leader = |((leader, share), product): (&(usize, f32), f32)| {
            let discount = if documents[*leader] == documents[index] { SAME_DOCUMENT_FEEDBACK } else { 1.0 };
            discount * share * product / f32::sqrt(squares[index] * squares[*leader]).max(f32::EPSILON)
        };
        leaders.iter().zip(products[index]).map(to_leader).sum()
    };
    (0..count).map(closeness).collect()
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

    fn ranking(model: &str) -> [Ranking; 2] {
        crate::embed::ModelSpec::resolve(model).unwrap().tuning().ranking
    }

    thread_local!(static PARENTS: std::cell::RefCell<HashMap<String, Arc<()>>> = std::cell::RefCell::default());

    fn candidate(document: &str, terms: &[u32], cosine: Option<f32>) -> Candidate<()> {
        let parent = PARENTS.with_borrow_mut(|all| all.entry(document.into()).or_default().clone());
        let chunk = Chunk { terms: Sparse(terms.iter().map(|term| (*term, 1.0)).collect()), ..Chunk::default() };
        Candidate {
            stored: StoredChunk { id: ChunkId(0), order: 0, chunk, parent },
            dense: cosine.map_or(Vec::new(), |cosine| vec![cosine, (1.0 - cosine * cosine).sqrt()]),
            is_pending: false,
            cosines: cosine.map(|cosine| [cosine; 2]),
            evidence: Explanation { cosine, bm25: terms.len() as f32, ..Explanation::default() },
        }
    }

    #[test]
    fn a_sibling_completes_a_match_but_never_makes_one() {
        let found = [("a", &[1, 2][..]), ("a", &[3]), ("a", &[]), ("b", &[1, 2])];
        let candidates = found.map(|(document, terms)| candidate(document, terms, None));
        let weights = Sparse(vec![(1, 1.0), (2, 1.0), (3, 1.0)]);
        assert_eq!(
            rare_terms(&candidates.each_ref(), &documents(&candidates.each_ref()), &weights).1,
            [3.0, 2.0, 0.0, 2.0]
        );
    }

    #[test]
    fn a_document_keeps_its_scores_and_its_own_best_passage_gets_the_highest() {
        let dealt = dealt_by_merit(&[5.0, 4.0, 3.0, 1.0], &[2.0, 9.0, 1.0, 3.0], &[0, 1, 0, 0]);
        assert_eq!(dealt, [3.0, 4.0, 1.0, 5.0]);
    }

    #[test]
    fn a_pending_candidate_stands_where_its_keywords_put_it() {
        let pending = |terms| Candidate { is_pending: true, ..candidate("p", terms, None) };
        let candidates = [
            candidate("a", &[1, 2], Some(0.6)),
            candidate("b", &[1, 3], Some(0.4)),
            candidate("c", &[], Some(0.1)),
            pending(&[1, 2, 3]),
            pending(&[2]),
        ];
        let scores = scores(&candidates, &Sparse(vec![(1, 1.0), (2, 1.0), (3, 1.0)]), ranking("fast"));
        let order: Vec<usize> = best(scores.into_iter().map(Some), 3).into_iter().map(|(index, _)| index).collect();
        assert_eq!(order, [3, 0, 1]);

        let tied = [&candidates[..3], &[pending(&[1, 2, 3]), pending(&[1, 2, 3]), pending(&[1, 2, 3])]].concat();
        let scores = super::scores(&tied, &Sparse(vec![(1, 1.0), (2, 1.0), (3, 1.0)]), ranking("fast"));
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
                candidate(&random.random_range(0..5).to_string(), &terms(&mut random), cosine)
            };
            let mut candidates: Vec<_> = (0..15).map(one).collect();
            candidates.truncate(random.random_range(0..LEADERS - 1));
            let copied = terms(&mut random);
            candidates.extend(["x", "y"].map(|document| candidate(document, &copied, Some(0.5))));
            let scores = scores(&candidates, &weights, ranking(["fast", "default"][random.random_range(0..2)]));
            let [.., first, second] = scores[..] else { unreachable!() };
            assert!(scores.iter().all(|score| score.is_finite()) && (first - second).abs() < 0.01, "{scores:?}");
        }
        assert!(scores::<()>(&[], &weights, ranking("default")).is_empty());
    }
}

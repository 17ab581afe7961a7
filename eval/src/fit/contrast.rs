//! A logistic regression that tells each question's strongest right passage from the strongest passage of questions
//! that have none.

use super::logistic::{self, Example, dot};

/// Which passage of a question is the strongest depends on the weights, so the two are settled in turns.
const ROUNDS: usize = 4;

/// The features of one corpus's passages, question by question.
pub struct Contrast<const N: usize> {
    pub right: Vec<Vec<[f64; N]>>,
    pub wrong: Vec<Vec<[f64; N]>>,
    /// What the corpus counts for. Its two sorts of question count alike.
    pub weight: f64,
}

/// The second feature is the cosine, which leads in the first round.
pub fn fit<const N: usize>(all: &[Contrast<N>]) -> [f64; N] {
    let mut weights = std::array::from_fn(|at| f64::from(at == 1));
    for _ in 0..ROUNDS {
        let mut examples = Vec::new();
        for contrast in all {
            for (questions, is_positive) in [(&contrast.right, true), (&contrast.wrong, false)] {
                let best: Vec<_> = questions.iter().filter_map(|hits| strongest(hits, &weights)).collect();
                let weight = contrast.weight / best.len() as f64;
                examples.extend(best.into_iter().map(|features| Example { features, is_positive, weight }));
            }
        }
        weights = logistic::fit(&examples);
    }
    weights
}

fn strongest<const N: usize>(hits: &[[f64; N]], weights: &[f64; N]) -> Option<[f64; N]> {
    hits.iter().copied().max_by(|a, b| dot(a, weights).total_cmp(&dot(b, weights)))
}

/// The log odds of each question's strongest passage, the highest first.
pub fn odds<const N: usize>(questions: &[Vec<[f64; N]>], weights: &[f64; N]) -> Vec<f64> {
    let mut odds: Vec<_> = questions.iter().filter_map(|hits| Some(dot(&strongest(hits, weights)?, weights))).collect();
    odds.sort_by(|a, b| b.total_cmp(a));
    odds
}

/// The lowest log odds that no more than `count` of the questions exceed.
pub fn cut<const N: usize>(questions: &[Vec<[f64; N]>], weights: &[f64; N], count: usize) -> Option<f64> {
    let odds = odds(questions, weights);
    odds.get(count).or(odds.last()).copied()
}

/// The weights as they are stored, moved so that what had the log odds `cut` is just under 0, also after rounding.
pub fn stored<const N: usize>(mut weights: [f64; N], cut: f64) -> [f32; N] {
    weights[0] -= cut + 0.01;
    weights.map(|weight| (weight * 1000.0).round() as f32 / 1000.0)
}

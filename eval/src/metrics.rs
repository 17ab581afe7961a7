//! Ranking metrics as `trec_eval` defines them, and how sure their means are.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

/// How many hits are scored.
pub const CUT: usize = 10;

const RESAMPLES: usize = 2000;

/// The four metrics, of one question or of many.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Metrics<T> {
    #[serde(rename = "ndcg@10")]
    pub ndcg: T,
    #[serde(rename = "mrr@10")]
    pub mrr: T,
    #[serde(rename = "recall@3")]
    pub recall_3: T,
    #[serde(rename = "recall@10")]
    pub recall_10: T,
}

impl<T: Copy> Metrics<T> {
    pub fn named(&self) -> [(&'static str, T); 4] {
        [("nDCG@10", self.ndcg), ("MRR@10", self.mrr), ("recall@3", self.recall_3), ("recall@10", self.recall_10)]
    }
}

impl Metrics<f64> {
    /// `ranks` has, for each relevant item, its grade and the position from 0 at which it was found.
    pub fn of(ranks: &[(u32, Option<usize>)]) -> Self {
        let gain =
            |grade: u32, rank: usize| if rank < CUT { f64::from(grade) / (rank as f64 + 2.0).log2() } else { 0.0 };
        let mut grades: Vec<u32> = ranks.iter().map(|(grade, _)| *grade).collect();
        grades.sort_unstable_by(|a, b| b.cmp(a));
        let ideal: f64 = grades.into_iter().enumerate().map(|(rank, grade)| gain(grade, rank)).sum();
        let gained = ranks.iter().filter_map(|(grade, rank)| Some(gain(*grade, (*rank)?))).fold(0.0, |a, b| a + b);
        let found = || ranks.iter().filter_map(|(_, rank)| *rank);
        let recall = |cut| found().filter(|rank| *rank < cut).count() as f64 / ranks.len() as f64;
        Self {
            // One passage can hold two expected phrases, which no ranking of separate items could match.
            ndcg: (gained / ideal).min(1.0),
            mrr: found().min().filter(|rank| *rank < CUT).map_or(0.0, |rank| 1.0 / (rank as f64 + 1.0)),
            recall_3: recall(3),
            recall_10: recall(CUT),
        }
    }
}

impl Metrics<Estimate> {
    pub fn over(questions: &[Metrics<f64>]) -> Option<Self> {
        let of = |pick: fn(&Metrics<f64>) -> f64| Estimate::of_mean(&questions.iter().map(pick).collect::<Vec<_>>());
        Some(Self {
            ndcg: of(|m| m.ndcg)?,
            mrr: of(|m| m.mrr)?,
            recall_3: of(|m| m.recall_3)?,
            recall_10: of(|m| m.recall_10)?,
        })
    }
}

/// A mean over `count` questions, with its 95% confidence interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub mean: f64,
    pub low: f64,
    pub high: f64,
    pub count: usize,
}

impl Estimate {
    /// By the percentile bootstrap, with a fixed seed. `None` for no values.
    pub fn of_mean(values: &[f64]) -> Option<Self> {
        let count = Some(values.len()).filter(|count| *count > 0)?;
        let mut random = StdRng::seed_from_u64(0);
        let mut resample = || (0..count).map(|_| values[random.random_range(0..count)]).sum::<f64>() / count as f64;
        let mut means: Vec<f64> = (0..RESAMPLES).map(|_| resample()).collect();
        means.sort_by(f64::total_cmp);
        let (mean, tail) = (values.iter().sum::<f64>() / count as f64, RESAMPLES / 40);
        Some(Self { mean, low: means[tail], high: means[RESAMPLES - 1 - tail], count })
    }

    /// Wilson's interval, which stays honest at 0% and 100% where the bootstrap has no width.
    pub fn of_share(outcomes: impl IntoIterator<Item = bool>) -> Option<Self> {
        let (count, yes) = outcomes.into_iter().fold((0, 0), |(count, yes), is| (count + 1, yes + usize::from(is)));
        let total = Some(count as f64).filter(|_| count > 0)?;
        let (mean, pull) = (yes as f64 / total, 1.96_f64.powi(2) / total);
        let centre = (mean + pull / 2.0) / (1.0 + pull);
        let reach = (pull * mean * (1.0 - mean) + pull * pull / 4.0).sqrt() / (1.0 + pull);
        Some(Self { mean, low: (centre - reach).max(0.0), high: (centre + reach).min(1.0), count })
    }
}

impl std::fmt::Display for Estimate {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{:.3} [{:.3}, {:.3}]", self.mean, self.low, self.high)
    }
}

#[cfg(test)]
mod tests {
    use rand::seq::SliceRandom;

    use super::*;

    #[test]
    fn metrics_match_a_worked_example() {
        let metrics = Metrics::of(&[(1, Some(1)), (2, Some(4)), (1, None), (1, Some(10))]);
        let ideal = 2.0 + 1.0 / 3_f64.log2() + 0.5 + 1.0 / 5_f64.log2();
        assert!((metrics.ndcg - (1.0 / 3_f64.log2() + 2.0 / 6_f64.log2()) / ideal).abs() < 1e-12);
        assert_eq!((metrics.mrr, metrics.recall_3, metrics.recall_10), (0.5, 0.25, 0.5));
    }

    #[test]
    fn moving_a_relevant_item_up_never_lowers_a_metric() {
        let mut random = StdRng::seed_from_u64(4);
        for _ in 0..500 {
            let mut places: Vec<usize> = (0..15).collect();
            places.shuffle(&mut random);
            let count = random.random_range(1..14);
            let mut ranks: Vec<_> = places[..count].iter().map(|at| (random.random_range(1..4), Some(*at))).collect();
            let before = Metrics::of(&ranks);
            ranks[0].1 = Some(places[0].min(places[count]));
            for ((name, old), (_, new)) in before.named().into_iter().zip(Metrics::of(&ranks).named()) {
                assert!(0.0 <= old && old <= new && new <= 1.0, "{name}: {ranks:?}");
            }
        }
    }

    #[test]
    fn intervals_have_the_textbook_width() {
        let coin: Vec<f64> = (0..400).map(|toss| f64::from(toss % 2)).collect();
        let mean = Estimate::of_mean(&coin).unwrap();
        assert!((mean.high - mean.low - 0.098).abs() < 0.01, "{mean}");
        assert_eq!(Estimate::of_share([true; 10]).unwrap().to_string(), "1.000 [0.722, 1.000]");
        assert_eq!(Estimate::of_share([]), None);
    }
}

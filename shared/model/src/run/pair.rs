//! Two models as one. A vector is theirs end to end, so one index serves both.

use std::sync::Arc;

use pincite_core::Result;

use super::beside::beside;
use super::embedder::{Embed, Embedder, Role};

/// Each model's share of a pair's cosine. The second's cosines spread a third as widely, so the two count alike.
const SHARES: [f32; 2] = [0.25, 0.75];

/// A pair's unit vector, from the unit vectors of its models, which are equally wide.
pub fn join(first: &[f32], second: &[f32]) -> Vec<f32> {
    let mut joined = Vec::with_capacity(first.len() + second.len());
    for (half, length) in [first, second].into_iter().zip(SHARES.map(f32::sqrt)) {
        joined.extend(half.iter().map(|value| value * length));
    }
    joined
}

/// The two unit vectors that a pair's was joined from.
pub fn split(vector: &[f32]) -> [Vec<f32>; 2] {
    let halves = <[&[f32]; 2]>::from(vector.split_at(vector.len() / 2));
    [0, 1].map(|half| halves[half].iter().map(|value| value / SHARES[half].sqrt()).collect())
}

/// Each model's own cosine, given the dot products of the halves of two vectors of a pair.
pub fn cosines(products: [f32; 2]) -> [f32; 2] {
    [0, 1].map(|half| products[half] / SHARES[half])
}

pub(crate) struct Pair(pub [Arc<Embedder>; 2]);

impl Embed for Pair {
    fn embed(&self, role: Role, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
        let [first, second] = &self.0;
        // Passages have a worker on each core already.
        let (firsts, seconds) = if role == Role::Passage {
            (first.embed(role, &texts), second.embed(role, &texts))
        } else {
            beside(|| first.embed(role, &texts), || second.embed(role, &texts))
        };
        Ok(firsts?.iter().zip(&seconds?).map(|(first, second)| join(first, second)).collect())
    }

    fn batch_size(&self) -> usize {
        1
    }

    fn expect_queries(&self) {
        self.0.iter().for_each(|model| model.expect_queries());
    }
}

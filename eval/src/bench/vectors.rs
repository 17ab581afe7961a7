//! Vectors for more texts than there is time to embed, derived from real ones.
//!
//! Random vectors are all equally far apart, which misleads an approximate index. These are blends of the model's own,
//! so they have the clusters and the spread that real ones have.

use std::path::Path;

use pincite_shared::Result;
use pincite_shared::catalog::dot;
use pincite_shared::embed::{Loader, ModelSpec, Patience, Role};
use pincite_shared::hash::{digest, hex_digest};
use pincite_shared::process::{cores, eprint, write_atomically};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

/// How much each real vector of a blend counts. The squares add up to 1, which keeps the real spread around the mean.
const SHARES: [f32; 5] = [0.75, 0.45, 0.35, 0.25, 0.22];

pub(super) struct Vectors {
    mean: Vec<f32>,
    /// Each real vector less the mean.
    real: Vec<Vec<f32>>,
}

impl Vectors {
    /// Embeds the texts, unless `dir` has their vectors from an earlier run.
    pub fn of(texts: &[&str], model: &ModelSpec, dir: &Path) -> Result<Self> {
        let file = dir.join(format!("vectors-{}.json", hex_digest(texts)));
        let kept = std::fs::read(&file).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let mut real: Vec<Vec<f32>> = kept.map_or_else(|| embed(texts, model), Ok)?;
        write_atomically(&file, serde_json::json!(real).to_string().as_bytes())?;
        let mean: Vec<f32> =
            (0..real[0].len()).map(|at| real.iter().map(|it| it[at]).sum::<f32>() / real.len() as f32).collect();
        for vector in &mut real {
            vector.iter_mut().zip(&mean).for_each(|(value, mean)| *value -= mean);
        }
        Ok(Self { mean, real })
    }

    /// A unit vector that depends on the text alone.
    pub fn vector(&self, text: &str) -> Vec<f32> {
        let (mut blend, mut random) = (self.mean.clone(), SmallRng::seed_from_u64(digest(&[text]) as u64));
        for (real, share) in self.real.sample(&mut random, SHARES.len()).zip(SHARES) {
            blend.iter_mut().zip(real).for_each(|(sum, value)| *sum += share * value);
        }
        let length = dot(&blend, &blend).sqrt();
        blend.into_iter().map(|value| value / length).collect()
    }
}

fn embed(texts: &[&str], model: &ModelSpec) -> Result<Vec<Vec<f32>>> {
    eprint(format!("Embedding {} texts, to derive vectors from", texts.len()));
    let embedder = &Loader::default().get(model, Patience::Unlimited)?;
    std::thread::scope(|scope| {
        let shares = texts.chunks(texts.len().div_ceil(cores()));
        let workers: Vec<_> = shares.map(|share| scope.spawn(move || embedder.embed(Role::Passage, share))).collect();
        let done =
            workers.into_iter().map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        Ok(done.collect::<Result<Vec<_>>>()?.concat())
    })
}

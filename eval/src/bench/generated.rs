//! Made-up passages, queries and vectors, the same in every run.

use std::fmt::Write;
use std::path::Path;

use pincite_shared::Result;
use pincite_shared::embed::{Loader, ModelSpec, Patience};
use pincite_shared::hash::digest;
use pincite_shared::process::write_atomically;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::json;

/// About 1 KB, which is one chunk.
const PASSAGE_WORDS: usize = 170;
pub(super) const QUERY_WORDS: usize = 9;

/// How many categories and tags the passages are dealt among.
pub(super) const CATEGORIES: usize = 2;
pub(super) const TAGS: usize = 50;

/// English words, commonest first, drawn by Zipf's law so that the keyword index has lists of realistic lengths.
pub(super) struct Words(Vec<String>);

impl Words {
    /// The whole words of the default model's vocabulary, which lists them by frequency.
    pub fn load() -> Result<Self> {
        let counter = Loader::default().tokens(&ModelSpec::default(), Patience::Unlimited)?;
        let tokenizer = counter.tokenizer();
        let tokens = (0..tokenizer.get_vocab_size(false) as u32).filter_map(|id| tokenizer.id_to_token(id));
        Ok(Self(tokens.filter(|word| word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_lowercase())).collect()))
    }

    /// The same `count` words for the same seed.
    pub fn draw(&self, seed: usize, count: usize) -> Vec<&str> {
        let mut random = SmallRng::seed_from_u64(seed as u64);
        let rank = |share: f64| (self.0.len() as f64).powf(share) as usize - 1;
        (0..count).map(|_| self.0[rank(random.random())].as_str()).collect()
    }

    pub fn passage(&self, number: usize) -> String {
        self.draw(number, PASSAGE_WORDS).chunks(17).map(|words| words.join(" ") + ".").collect::<Vec<_>>().join(" ")
    }

    /// Words of one of the first `passages` passages. No two queries are alike, so no cache can help.
    pub fn query(&self, number: usize, passages: usize) -> String {
        self.phrasings(number, passages, 1).concat()
    }

    /// That query, and then others from the same passage.
    pub fn phrasings(&self, number: usize, passages: usize, count: usize) -> Vec<String> {
        let mut random = SmallRng::seed_from_u64(!(number as u64));
        let words = self.draw(random.random_range(0..passages), PASSAGE_WORDS);
        (0..count).map(|_| words.sample(&mut random, QUERY_WORDS).copied().collect::<Vec<_>>().join(" ")).collect()
    }

    /// Writes these passages as JSON Lines, unless the file has them already.
    pub fn write(&self, file: &Path, numbers: std::ops::Range<usize>) -> Result<()> {
        let mut lines = String::new();
        for number in numbers {
            let (category, tag) = (format!("c{}", number % CATEGORIES), format!("t{}", number % TAGS));
            let record =
                json!({"_id": number.to_string(), "text": self.passage(number), "category": category, "tags": [tag]});
            let _ = writeln!(lines, "{record}");
        }
        if std::fs::read(file).is_ok_and(|old| old == lines.as_bytes()) {
            return Ok(());
        }
        write_atomically(file, lines.as_bytes())
    }
}

/// A unit vector that depends on the text alone.
pub(super) fn vector(text: &str, dimension: usize) -> Vec<f32> {
    let mut random = SmallRng::seed_from_u64(digest(&[text]) as u64);
    let values: Vec<f32> = (0..dimension).map(|_| random.random::<f32>() - random.random::<f32>()).collect();
    let length = values.iter().map(|value| value * value).sum::<f32>().sqrt();
    values.into_iter().map(|value| value / length).collect()
}

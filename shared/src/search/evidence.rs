//! What is known of a candidate, by which it is ranked, kept and labelled.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::catalog::dot;
use crate::embed::PARTS;

/// The evidence for a hit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Explanation {
    /// The cosine of the query's vector and the passage's, when both have one.
    pub cosine: Option<f32>,
    /// The keyword score.
    pub bm25: f32,
    /// The share of the query's terms that the passage has, each weighted by its rarity.
    pub coverage: f32,
    /// The share that its title has.
    #[serde(default)]
    pub in_title: f32,
    /// The share of the other terms that its text has.
    #[serde(default)]
    pub beyond_title: f32,
    /// Whether it lacks or contradicts a number, date, name or negation of the query, or was ranked down.
    #[serde(default)]
    pub conflicts: bool,
    /// What else speaks for or against its answering.
    #[serde(skip)]
    pub signs: Signs,
    /// The mean cosine of the query's nearest passages, by each model of a pair.
    #[serde(skip)]
    pub neighbourhood: Option<[f32; 2]>,
    #[serde(skip)]
    pub parts: Parts,
    /// The reader model's log odds that it answers, if that was asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reader: Option<f32>,
    /// How many passages the collection has. Among more, it takes stronger evidence to stand out from chance.
    pub chunks: usize,
    /// Whether it has the very identifier that was asked for, or its file has that name.
    pub exact: bool,
    /// The fused score that ranks it. It is relative to the other candidates.
    pub score: f32,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Signs {
    /// The question asks how many or when, and the passage's closest sentence has no number.
    pub lacks_amount: bool,
    /// The passage asks a question itself.
    pub asks: bool,
    /// The question asks how or why, which closeness says less about.
    pub wants_explanation: bool,
    pub bytes: usize,
}

/// What a candidate's score is made of. Each value is relative to the other candidates.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Parts {
    pub(super) values: [f32; PARTS],
    /// From 0 for a question in words of its own to 1 for one in the documents' terms.
    pub(super) technicality: f32,
}

impl Parts {
    pub const NAMES: [&str; PARTS] =
        ["first cosine", "second cosine", "rare terms", "vector feedback", "distinctness", "length"];

    /// The score under [`crate::embed::Tuning::ranking`].
    pub fn score(&self, [casual, technical]: &[[f32; PARTS]; 2]) -> f32 {
        dot(casual, &self.values) * (1.0 - self.technicality) + dot(technical, &self.values) * self.technicality
    }
}

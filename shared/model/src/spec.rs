//! A model's identity, with which a collection is stamped.

use fastembed::Pooling;
use pincite_core::hash::hex_digest;
use serde::{Deserialize, Serialize};

use crate::profile::{DEFAULT, PROFILES, Profile, Tuning};

/// The longest input of a model without a profile.
const MAX_TOKENS: usize = 256;

/// A model's identity. [`ModelSpec::is_like`] says whether two give vectors that can be compared.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModelSpec {
    /// What `--model` takes: a name, or an absolute folder.
    pub name: String,
    /// A digest of its weights, tokenizer and pooling, or else of its name in fastembed's list.
    pub fingerprint: String,
    /// The width of its vectors.
    pub dimension: usize,
    /// A stamp of format 1 has none, and means what its name implied then.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) input: Option<Input>,
    /// A digest of every file that shapes its vectors, external weights included. A named model has one once it has
    /// been loaded, and a stamp of format 1 has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contents: Option<String>,
}

/// How a text is given to a model.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Input {
    pub query_prefix: String,
    pub passage_prefix: String,
    /// The longest input, marker tokens included, unless the tokenizer's own limit is lower.
    pub max_tokens: usize,
}

impl Default for ModelSpec {
    fn default() -> Self {
        Self::of_profile(DEFAULT)
    }
}

impl ModelSpec {
    pub(crate) fn new(name: String, fingerprint: String, dimension: usize, contents: Option<String>) -> Self {
        let spec = Self { name, fingerprint, dimension, input: None, contents };
        Self { input: Some(spec.input()), ..spec }
    }

    pub(crate) fn of_profile(profile: &Profile) -> Self {
        Self::new(profile.name.into(), profile.fingerprint(), profile.dimension, None)
    }

    pub(crate) fn profile(&self) -> Option<&'static Profile> {
        PROFILES.into_iter().find(|profile| profile.fingerprint() == self.fingerprint)
    }

    pub fn tuning(&self) -> Tuning {
        self.profile().map_or(Tuning::UNFITTED, |profile| profile.tuning)
    }

    /// Whether it is the model that a new collection gets, under any name.
    pub fn is_default(&self) -> bool {
        self.fingerprint == DEFAULT.fingerprint()
    }

    /// Whether their vectors can be compared, as far as both say.
    pub fn is_like(&self, other: &Self) -> bool {
        fn agree<T: PartialEq>(left: Option<&T>, right: Option<&T>) -> bool {
            left.zip(right).is_none_or(|(left, right)| left == right)
        }
        self.fingerprint == other.fingerprint
            && agree(self.input.as_ref(), other.input.as_ref())
            && agree(self.contents.as_ref(), other.contents.as_ref())
    }

    /// This model, read from where `other` is. It is given texts as before, whatever that place is called.
    #[must_use]
    pub fn found_at(&self, other: &Self) -> Self {
        Self { name: other.name.clone(), input: Some(self.input()), ..self.clone() }
    }

    pub(crate) fn input(&self) -> Input {
        self.input.clone().unwrap_or_else(|| {
            let (prefixes, max_tokens) = match self.profile() {
                Some(profile) => (profile.prefixes, profile.max_tokens),
                None => (prefixes_by_name(&self.name), MAX_TOKENS),
            };
            Input { query_prefix: prefixes.0.into(), passage_prefix: prefixes.1.into(), max_tokens }
        })
    }
}

impl Profile {
    fn fingerprint(&self) -> String {
        let digest = |file| self.digest_of(file).unwrap_or_default();
        fingerprint(digest(self.weights), digest("tokenizer.json"), &self.pooling)
    }
}

pub(crate) fn fingerprint(weights: &str, tokenizer: &str, pooling: &Pooling) -> String {
    hex_digest(&[weights, tokenizer, if *pooling == Pooling::Cls { "cls" } else { "mean" }])
}

/// Stamps of format 1 rest on this rule, so it never changes.
fn prefixes_by_name(name: &str) -> (&'static str, &'static str) {
    let name = name.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase().replace(['-', '_'], "");
    let named = |families: &[&str]| families.iter().any(|family| name.contains(family));
    if named(&["e5small", "e5base", "e5large"]) {
        ("query: ", "passage: ")
    } else if named(&["nomic", "modernbertembed"]) {
        ("search_query: ", "search_document: ")
    } else if named(&["bgesmallen", "bgebaseen", "bgelargeen", "mxbai", "arctic"]) {
        ("Represent this sentence for searching relevant passages: ", "")
    } else if named(&["embeddinggemma"]) {
        ("task: search result | query: ", "title: none | text: ")
    } else {
        ("", "")
    }
}

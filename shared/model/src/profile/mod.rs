//! The models that pincite knows well. Each is pinned to exact files, and has figures that were fitted to it.
//!
//! A stamp finds its profile by fingerprint, so a row is never removed, and what shapes its vectors is never changed.

pub(crate) mod pinned;
pub(crate) mod tuning;

use std::sync::LazyLock;

use fastembed::EmbeddingModel;
use pincite_core::hash::hex_digest;
use serde::{Deserialize, Serialize};

use pinned::Pinned;
use tuning::{Tuning, fitted};

/// The name of the model that a new collection gets.
pub const DEFAULT_MODEL: &str = DEFAULT.name;

/// The name of the model that `--model fast` stands for.
pub const FAST_MODEL: &str = MINI_LM.name;

pub(crate) const DEFAULT: &Profile = &PAIR;

/// Where rows share a short name, it means the first. A collection of a later row still answers to it.
pub(crate) const PROFILES: [&Profile; 8] =
    [&PAIR, &MINI_LM, &BEST, &GRANITE, &GRANITE_MULTILINGUAL, &MULTILINGUAL, &MPNET, &GRANITE_BASE];

#[derive(Debug)]
pub(crate) struct Profile {
    /// `--model` takes either.
    pub name: &'static str,
    pub short_name: &'static str,
    /// The entry of fastembed's list that means this model.
    pub listed_as: Option<EmbeddingModel>,
    pub makeup: Makeup,
    pub dimension: usize,
    /// The longest input, marker tokens included.
    pub max_tokens: usize,
    pub tuning: fn() -> Tuning,
}

#[derive(Debug)]
pub(crate) enum Makeup {
    Single(&'static Pinned, Pooling),
    /// The first is the quicker. Its tokenizer cuts the chunks, and its vectors are made first.
    Pair([&'static Profile; 2]),
}

/// Which of the tokens' vectors make the text's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Pooling {
    First,
    Mean,
    Last,
}

impl Profile {
    pub fn with_fingerprint(fingerprint: &str) -> Option<&'static Self> {
        // A search asks for each of its candidates.
        static ALL: LazyLock<Vec<String>> = LazyLock::new(|| PROFILES.map(Profile::fingerprint).into());
        ALL.iter().position(|own| own == fingerprint).map(|at| PROFILES[at])
    }

    pub fn fingerprint(&self) -> String {
        match self.makeup {
            Makeup::Single(pinned, pooling) => {
                let digest = |file| pinned.digest_of(file).unwrap_or_default();
                fingerprint(digest(pinned.weights()), digest("tokenizer.json"), pooling)
            }
            Makeup::Pair([first, second]) => hex_digest(&[&first.fingerprint(), &second.fingerprint()]),
        }
    }
}

pub(crate) fn fingerprint(weights: &str, tokenizer: &str, pooling: Pooling) -> String {
    hex_digest(&[weights, tokenizer, if pooling == Pooling::First { "cls" } else { "mean" }])
}

const PAIR: Profile = Profile {
    name: "MiniLM+granite-int8",
    short_name: "default",
    listed_as: None,
    makeup: Makeup::Pair([&MINI_LM, &GRANITE]),
    dimension: MINI_LM.dimension + GRANITE.dimension,
    max_tokens: MINI_LM.max_tokens,
    tuning: fitted!("default"),
};

const MINI_LM: Profile = Profile {
    name: pinned::MINI_LM.folder,
    short_name: "fast",
    listed_as: Some(EmbeddingModel::AllMiniLML6V2Q),
    makeup: Makeup::Single(&pinned::MINI_LM, Pooling::Mean),
    dimension: 384,
    max_tokens: 256,
    tuning: fitted!("fast"),
};

const GRANITE: Profile = Profile {
    name: pinned::GRANITE.folder,
    short_name: "granite",
    listed_as: None,
    makeup: Makeup::Single(&pinned::GRANITE, Pooling::First),
    dimension: 384,
    max_tokens: 512,
    tuning: fitted!("granite"),
};

const MULTILINGUAL: Profile = Profile {
    name: pinned::MULTILINGUAL.folder,
    short_name: "multilingual",
    listed_as: None,
    makeup: Makeup::Single(&pinned::MULTILINGUAL, Pooling::Mean),
    dimension: 384,
    max_tokens: 256,
    tuning: fitted!("multilingual-minilm"),
};

const GRANITE_MULTILINGUAL: Profile = Profile {
    name: pinned::GRANITE_MULTILINGUAL.folder,
    short_name: "multilingual",
    listed_as: None,
    makeup: Makeup::Single(&pinned::GRANITE_MULTILINGUAL, Pooling::First),
    dimension: 384,
    max_tokens: 256,
    tuning: fitted!("multilingual"),
};

const BEST: Profile = Profile {
    name: "mpnet+granite-base-int8",
    short_name: "best",
    listed_as: None,
    makeup: Makeup::Pair([&MPNET, &GRANITE_BASE]),
    dimension: MPNET.dimension + GRANITE_BASE.dimension,
    max_tokens: MPNET.max_tokens,
    tuning: fitted!("best"),
};

const MPNET: Profile = Profile {
    name: pinned::MPNET.folder,
    short_name: "mpnet",
    listed_as: None,
    makeup: Makeup::Single(&pinned::MPNET, Pooling::Mean),
    dimension: 768,
    max_tokens: 256,
    tuning: fitted!("mpnet"),
};

const GRANITE_BASE: Profile = Profile {
    name: pinned::GRANITE_BASE.folder,
    short_name: "granite-base",
    listed_as: None,
    makeup: Makeup::Single(&pinned::GRANITE_BASE, Pooling::First),
    dimension: 768,
    max_tokens: 512,
    tuning: || Tuning::UNFITTED,
};

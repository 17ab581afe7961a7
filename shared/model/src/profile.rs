//! The models that pincite knows well. Each is pinned to exact files, and has figures that were fitted to it.
//!
//! A stamp finds its profile by fingerprint, so a row is never changed or removed, whichever one is the default.

use fastembed::{EmbeddingModel, Pooling};

/// The name of the model that a new collection gets.
pub const DEFAULT_MODEL: &str = MINI_LM.name;

pub(crate) const DEFAULT: &Profile = &MINI_LM;
pub(crate) const PROFILES: [&Profile; 1] = [&MINI_LM];

#[derive(Debug)]
pub(crate) struct Profile {
    /// What `--model` takes, and its folder in the cache.
    pub name: &'static str,
    /// The entry of fastembed's list that means this model.
    pub listed_as: Option<EmbeddingModel>,
    pub repository: &'static str,
    pub revision: &'static str,
    pub weights: &'static str,
    /// Each file with its SHA-256.
    pub files: &'static [(&'static str, &'static str)],
    pub pooling: Pooling,
    pub dimension: usize,
    /// What it was trained to see in front of a query, and in front of a passage.
    pub prefixes: (&'static str, &'static str),
    /// The longest input, marker tokens included.
    pub max_tokens: usize,
    pub tuning: Tuning,
}

/// The figures that depend on the scale of a model's cosines.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Tuning {
    /// The bias of the curve of `similarity`, and its weights of cosine, coverage and size.
    pub calibration: Option<[f32; 4]>,
    /// The weight of the raw cosine in ranking. Without one, cosines are standardised.
    pub cosine_weight: Option<f32>,
    /// A note with no word of the query must be at least this close to it.
    pub note_match: f32,
    /// From this cosine two notes are related, and from the next they are duplicates.
    pub note_related: f32,
    pub note_duplicate: f32,
}

impl Tuning {
    /// For a model without a profile.
    pub const UNFITTED: Self =
        Self { calibration: None, cosine_weight: None, note_match: 0.25, note_related: 0.45, note_duplicate: 0.9 };
}

const MINI_LM: Profile = Profile {
    name: "all-MiniLM-L6-v2-int8",
    listed_as: Some(EmbeddingModel::AllMiniLML6V2Q),
    repository: "Xenova/all-MiniLM-L6-v2",
    revision: "751bff37182d3f1213fa05d7196b954e230abad9",
    weights: "onnx/model_quantized.onnx",
    files: &[
        ("onnx/model_quantized.onnx", "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"),
        ("tokenizer.json", "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"),
        ("config.json", "7135149f7cffa1a573466c6e4d8423ed73b62fd2332c575bf738a0d033f70df7"),
        ("special_tokens_map.json", "b6d346be366a7d1d48332dbc9fdf3bf8960b5d879522b7799ddba59e76237ee3"),
        ("tokenizer_config.json", "9261e7d79b44c8195c1cada2b453e55b00aeb81e907a6664974b4d7776172ab3"),
    ],
    pooling: Pooling::Mean,
    dimension: 384,
    prefixes: ("", ""),
    max_tokens: 256,
    // docs/evaluation.md has the commands that fit these.
    tuning: Tuning { calibration: Some([1.881, 6.766, 2.067, -1.428]), cosine_weight: Some(8.0), ..Tuning::UNFITTED },
};

impl Profile {
    pub fn digest_of(&self, file: &str) -> Option<&'static str> {
        self.files.iter().find(|(name, _)| *name == file).map(|(_, digest)| *digest)
    }
}

//! Which model a name or a folder stands for. A collection is stamped with this identity.

use std::path::Path;

use fastembed::{EmbeddingModel, ModelInfo, Pooling, TextEmbedding};
use serde::{Deserialize, Serialize};

use super::files::{DEFAULT_TOKENIZER_SHA256, DEFAULT_WEIGHTS_SHA256, ModelFiles};
use pincite_core::hash::{hex_digest, sha256};
use pincite_core::process::expand_home;
use pincite_core::{Error, Result};

/// The name of the default model.
pub const DEFAULT_MODEL: &str = "all-MiniLM-L6-v2-int8";

/// A model's identity.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModelSpec {
    /// What `--model` takes: a name, or an absolute folder.
    pub name: String,
    /// Equal for two models exactly when their vectors can be compared. Two models can share a width.
    pub fingerprint: String,
    /// The width of its vectors.
    pub dimension: usize,
}

impl Default for ModelSpec {
    fn default() -> Self {
        let fingerprint = fingerprint(DEFAULT_WEIGHTS_SHA256, DEFAULT_TOKENIZER_SHA256, &Pooling::Mean);
        Self { name: DEFAULT_MODEL.into(), fingerprint, dimension: 384 }
    }
}

impl ModelSpec {
    /// The model that `--model` names. Nothing is downloaded.
    pub fn resolve(given: &str) -> Result<Self> {
        let folder = expand_home(given.as_ref());
        if folder.is_dir() {
            return Self::of_folder(&folder.canonicalize().map_err(Error::io("find", &folder))?);
        }
        let info = listed(given).ok_or_else(|| {
            let mut names: Vec<_> =
                TextEmbedding::list_supported_models().iter().map(|info| format!("{:?}", info.model)).collect();
            names.sort();
            Error::invalid(format!(
                "`{given}` is neither a folder nor a model's name. The names are {DEFAULT_MODEL} (the default), {}",
                names.join(", ")
            ))
        })?;
        if info.model == EmbeddingModel::AllMiniLML6V2Q {
            return Ok(Self::default());
        }
        let name = format!("{:?}", info.model);
        Ok(Self { fingerprint: hex_digest(&[&name]), name, dimension: info.dim })
    }

    pub(super) fn of_folder(folder: &Path) -> Result<Self> {
        let model = ModelFiles::in_folder(folder)?.read()?;
        let config: serde_json::Value = serde_json::from_slice(&model.tokenizer_files.config_file).unwrap_or_default();
        let dimension = ["hidden_size", "dim", "d_model", "n_embd"].iter().find_map(|key| config[key].as_u64());
        let dimension = dimension.ok_or_else(|| {
            Error::invalid(format!("{} must give the model's `hidden_size`", folder.join("config.json").display()))
        })?;
        Ok(Self {
            name: folder.to_string_lossy().into_owned(),
            fingerprint: fingerprint(
                &sha256(&model.onnx_file),
                &sha256(&model.tokenizer_files.tokenizer_file),
                &model.pooling.unwrap_or(Pooling::Mean),
            ),
            dimension: dimension as usize,
        })
    }

    /// Whether it is the default model, under any name.
    pub fn is_default(&self) -> bool {
        self.fingerprint == Self::default().fingerprint
    }

    /// What the model was trained to see in front of a query, and in front of a passage.
    pub(super) fn prefixes(&self) -> (&'static str, &'static str) {
        let name = self.name.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase().replace(['-', '_'], "");
        let named = |families: &[&str]| !self.is_default() && families.iter().any(|family| name.contains(family));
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
}

/// The entry of fastembed's list with this name or this repository.
pub(super) fn listed(name: &str) -> Option<ModelInfo<EmbeddingModel>> {
    let name = if name.eq_ignore_ascii_case(DEFAULT_MODEL) { "AllMiniLML6V2Q" } else { name };
    let mut models = TextEmbedding::list_supported_models();
    // A repository can hold a full model and a quantized one, whose name is the longer.
    models.sort_by_key(|info| format!("{:?}", info.model));
    models.into_iter().find(|info| {
        format!("{:?}", info.model).eq_ignore_ascii_case(name) || info.model_code.eq_ignore_ascii_case(name)
    })
}

fn fingerprint(weights: &str, tokenizer: &str, pooling: &Pooling) -> String {
    hex_digest(&[weights, tokenizer, if *pooling == Pooling::Cls { "cls" } else { "mean" }])
}

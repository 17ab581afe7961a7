//! Which model a name or a folder stands for, and its files: in that folder, or downloaded into the cache.

use std::fs;
use std::path::{Path, PathBuf};

use fastembed::{EmbeddingModel, ModelInfo, OutputKey, Pooling, TextEmbedding, TokenizerFiles};
use pincite_core::hash::hex_digest;
use pincite_core::process::expand_home;
use pincite_core::{Error, Result};

use crate::cache::{cache_dir, digest_of};
use crate::hub::Repository;
use crate::profile::{DEFAULT_MODEL, PROFILES, Profile};
use crate::spec::{ModelSpec, fingerprint};

const TOKENIZER: &str = "tokenizer.json";
const TOKENIZER_FILES: [&str; 4] = [TOKENIZER, "config.json", "special_tokens_map.json", "tokenizer_config.json"];
const WEIGHT_NAMES: [&str; 4] = ["model.onnx", "onnx/model.onnx", "model_quantized.onnx", "onnx/model_quantized.onnx"];

/// Where a model lies on this machine, or will.
pub(crate) struct ModelFiles {
    folder: PathBuf,
    weights: String,
    external_weights: Vec<String>,
    pub pooling: Option<Pooling>,
    pub output_key: Option<OutputKey>,
    /// `None` for a folder of the user's.
    repository: Option<Repository>,
}

/// Whether the model can be loaded without a download. Its files are not checked.
pub fn is_fetched(spec: &ModelSpec) -> bool {
    ModelFiles::of(spec).is_ok_and(|files| {
        let mut names = TOKENIZER_FILES.into_iter().chain(files.weight_names());
        files.repository.is_none() || names.all(|name| files.folder.join(name).is_file())
    })
}

impl ModelSpec {
    /// The model that `--model` names. Nothing is downloaded.
    pub fn resolve(given: &str) -> Result<Self> {
        let folder = expand_home(given.as_ref());
        if folder.is_dir() {
            return Self::of_folder(&folder.canonicalize().map_err(Error::io("find", &folder))?);
        }
        let info = listed(given);
        let is_meant = |profile: &&Profile| {
            profile.name.eq_ignore_ascii_case(given)
                || info.as_ref().is_some_and(|info| profile.listed_as.as_ref() == Some(&info.model))
        };
        if let Some(profile) = PROFILES.into_iter().find(is_meant) {
            return Ok(Self::of_profile(profile));
        }
        let info = info.ok_or_else(|| {
            let mut names: Vec<_> =
                TextEmbedding::list_supported_models().iter().map(|info| format!("{:?}", info.model)).collect();
            names.sort();
            Error::invalid(format!(
                "`{given}` is neither a folder nor a model's name. The names are {DEFAULT_MODEL} (the default), {}",
                names.join(", ")
            ))
        })?;
        let name = format!("{:?}", info.model);
        Ok(Self::new(name.clone(), hex_digest(&[&name]), info.dim, None))
    }

    fn of_folder(folder: &Path) -> Result<Self> {
        let files = ModelFiles::in_folder(folder)?;
        let config: serde_json::Value = serde_json::from_slice(&files.tokenizer()?.config_file).unwrap_or_default();
        let dimension = ["hidden_size", "dim", "d_model", "n_embd"].iter().find_map(|key| config[key].as_u64());
        let dimension = dimension.ok_or_else(|| {
            Error::invalid(format!("{} must give the model's `hidden_size`", folder.join("config.json").display()))
        })?;
        let (fingerprint, contents) = files.digests(|name| files.digest(name))?;
        Ok(Self::new(folder.to_string_lossy().into_owned(), fingerprint, dimension as usize, Some(contents)))
    }
}

impl ModelFiles {
    pub fn of(spec: &ModelSpec) -> Result<Self> {
        let folder = Path::new(&spec.name);
        if folder.is_absolute() && folder.is_dir() {
            return Self::in_folder(folder);
        }
        let cache = cache_dir()?.join("models");
        if let Some(profile) = spec.profile() {
            return Ok(Self {
                folder: cache.join(profile.name),
                weights: profile.weights.into(),
                external_weights: Vec::new(),
                pooling: Some(profile.pooling.clone()),
                output_key: None,
                repository: Some(Repository { id: profile.repository.into(), pins: Some(profile) }),
            });
        }
        let info = listed(&spec.name).ok_or_else(|| {
            Error::unavailable(format!("the model {} is not on this machine; pass its folder with --model", spec.name))
        })?;
        Ok(Self {
            folder: cache.join(&spec.name),
            pooling: TextEmbedding::get_default_pooling_method(&info.model),
            weights: info.model_file,
            external_weights: info.additional_files,
            output_key: info.output_key,
            repository: Some(Repository { id: info.model_code, pins: None }),
        })
    }

    /// The files of a model that the user keeps in a folder, laid out as on Hugging Face.
    fn in_folder(folder: &Path) -> Result<Self> {
        let weights = WEIGHT_NAMES.into_iter().find(|name| folder.join(name).is_file()).ok_or_else(|| {
            Error::unavailable(format!("{} holds no model: it needs {}", folder.display(), WEIGHT_NAMES.join(" or ")))
        })?;
        let pooling = fs::read(folder.join("1_Pooling/config.json")).unwrap_or_default();
        let pooling: serde_json::Value = serde_json::from_slice(&pooling).unwrap_or_default();
        let external = format!("{weights}_data");
        Ok(Self {
            folder: folder.to_owned(),
            weights: weights.into(),
            external_weights: folder.join(&external).is_file().then_some(external).into_iter().collect(),
            pooling: Some(if pooling["pooling_mode_cls_token"] == true { Pooling::Cls } else { Pooling::Mean }),
            output_key: None,
            repository: None,
        })
    }

    /// Downloads the tokenizer's files that are missing or damaged. `downloading` is told if there are any.
    pub fn obtain_tokenizer(&self, downloading: &dyn Fn()) -> Result<()> {
        let Some(repository) = &self.repository else { return Ok(()) };
        TOKENIZER_FILES.iter().try_for_each(|name| repository.obtain(&self.folder, name, downloading).map(drop))
    }

    /// The same for the weights. It gives the digest of the model's contents, which must be those that `spec` knows.
    pub fn obtain_weights(&self, spec: &ModelSpec, downloading: &dyn Fn()) -> Result<String> {
        let (fingerprint, contents) = self.digests(|name| match &self.repository {
            Some(repository) => repository.obtain(&self.folder, name, downloading),
            None => self.digest(name),
        })?;
        let is_other_folder = self.repository.is_none() && fingerprint != spec.fingerprint;
        if is_other_folder || spec.contents.as_ref().is_some_and(|known| *known != contents) {
            return Err(self.changed(spec));
        }
        Ok(contents)
    }

    pub fn changed(&self, spec: &ModelSpec) -> Error {
        Error::unavailable(format!(
            "the model in {} has changed since the collection was built; restore it, or run \
             `pincite-ingest --rebuild --model {}`",
            self.folder.display(),
            spec.name
        ))
    }

    /// The fingerprint that these files have as a folder, and the digest of their contents.
    fn digests(&self, digest: impl Fn(&str) -> Result<String>) -> Result<(String, String)> {
        let all = [TOKENIZER].into_iter().chain(self.weight_names()).map(digest).collect::<Result<Vec<_>>>()?;
        let fingerprint = fingerprint(&all[1], &all[0], self.pooling.as_ref().unwrap_or(&Pooling::Mean));
        Ok((fingerprint, hex_digest(&all.iter().map(String::as_str).collect::<Vec<_>>())))
    }

    fn digest(&self, name: &str) -> Result<String> {
        let path = self.folder.join(name);
        digest_of(&path).map_err(Error::io("read the model's file", &path))
    }

    fn weight_names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.weights).chain(&self.external_weights).map(String::as_str)
    }

    /// The ONNX file. External weights lie beside it.
    pub fn graph(&self) -> PathBuf {
        self.folder.join(&self.weights)
    }

    pub fn tokenizer(&self) -> Result<TokenizerFiles> {
        let read = |name: &str| {
            let path = self.folder.join(name);
            fs::read(&path).map_err(Error::io("read the model's file", &path))
        };
        Ok(TokenizerFiles {
            tokenizer_file: read(TOKENIZER)?,
            config_file: read("config.json")?,
            special_tokens_map_file: read("special_tokens_map.json").unwrap_or_else(|_| b"{}".to_vec()),
            tokenizer_config_file: read("tokenizer_config.json")?,
        })
    }
}

/// The entry of fastembed's list with this name or this repository.
fn listed(name: &str) -> Option<ModelInfo<EmbeddingModel>> {
    let mut models = TextEmbedding::list_supported_models();
    // A repository can hold a full model and a quantized one, whose name is the longer.
    models.sort_by_key(|info| format!("{:?}", info.model));
    models.into_iter().find(|info| {
        format!("{:?}", info.model).eq_ignore_ascii_case(name) || info.model_code.eq_ignore_ascii_case(name)
    })
}

//! A model's files: found in a folder, or downloaded into the cache and checked.

use std::fs;
use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use fastembed::{OutputKey, Pooling, TextEmbedding, TokenizerFiles, UserDefinedEmbeddingModel};
use indicatif::{ProgressBar, ProgressStyle};
use ureq::tls::{RootCerts, TlsConfig, TlsProvider};

use super::spec::{ModelSpec, listed};
use pincite_core::hash::sha256;
use pincite_core::lock::FileLock;
use pincite_core::process::{eprint, variable, write_atomically};
use pincite_core::{Error, Result};

const DEFAULT_REVISION: &str = "751bff37182d3f1213fa05d7196b954e230abad9";
pub(super) const DEFAULT_WEIGHTS_SHA256: &str = "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1";
pub(super) const DEFAULT_TOKENIZER_SHA256: &str = "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0";

/// The files beside the weights, with their digests in the default model.
const TOKENIZER_FILES: [(&str, &str); 4] = [
    ("tokenizer.json", DEFAULT_TOKENIZER_SHA256),
    ("config.json", "7135149f7cffa1a573466c6e4d8423ed73b62fd2332c575bf738a0d033f70df7"),
    ("special_tokens_map.json", "b6d346be366a7d1d48332dbc9fdf3bf8960b5d879522b7799ddba59e76237ee3"),
    ("tokenizer_config.json", "9261e7d79b44c8195c1cada2b453e55b00aeb81e907a6664974b4d7776172ab3"),
];

const WEIGHT_NAMES: [&str; 4] = ["model.onnx", "onnx/model.onnx", "model_quantized.onnx", "onnx/model_quantized.onnx"];

/// Where a model lies on this machine.
pub(super) struct ModelFiles {
    folder: PathBuf,
    weights: String,
    external_weights: Vec<String>,
    pooling: Option<Pooling>,
    output_key: Option<OutputKey>,
}

/// Whether the model can be loaded without a download. Its files are not checked.
pub fn is_fetched(spec: &ModelSpec) -> bool {
    ModelFiles::in_cache(spec).map_or_else(
        |_| ModelFiles::in_folder(spec.name.as_ref()).is_ok(),
        |(files, _)| files.names().all(|name| files.folder.join(name).is_file()),
    )
}

impl ModelFiles {
    /// The files of a model that the user keeps in a folder, laid out as on Hugging Face.
    pub fn in_folder(folder: &Path) -> Result<Self> {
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
        })
    }

    /// The place of a named model in the cache, and its repository.
    fn in_cache(spec: &ModelSpec) -> Result<(Self, String)> {
        let info = listed(&spec.name).ok_or_else(|| {
            Error::unavailable(format!("the model {} is not on this machine; pass its folder with --model", spec.name))
        })?;
        let files = Self {
            folder: super::cache_dir()?.join("models").join(&spec.name),
            pooling: TextEmbedding::get_default_pooling_method(&info.model),
            weights: info.model_file,
            external_weights: info.additional_files,
            output_key: info.output_key,
        };
        Ok((files, info.model_code))
    }

    /// The model's files, with any that are missing or damaged downloaded first. `downloading` is told if so.
    pub fn obtain(spec: &ModelSpec, downloading: &dyn Fn()) -> Result<Self> {
        let folder = Path::new(&spec.name);
        if folder.is_absolute() && folder.is_dir() {
            if ModelSpec::of_folder(folder)?.fingerprint != spec.fingerprint {
                return Err(Error::unavailable(format!(
                    "the model in {0} has changed since the collection was built; restore it, or run \
                     `pincite-ingest --rebuild --model {0}`",
                    spec.name
                )));
            }
            return Self::in_folder(folder);
        }
        let default = ModelSpec::default();
        let spec = if spec.is_default() { &default } else { spec };
        let (files, repository) = Self::in_cache(spec)?;
        for name in files.names() {
            let pinned = spec.is_default().then(|| {
                TOKENIZER_FILES.iter().find(|(file, _)| *file == name).map_or(DEFAULT_WEIGHTS_SHA256, |(_, sum)| *sum)
            });
            let path = files.folder.join(name);
            if is_sound(&path, pinned) {
                continue;
            }
            downloading();
            let _lock = FileLock::take(&files.folder.join("download.lock"))?;
            if !is_sound(&path, pinned) {
                download(&repository, name, &path, pinned)?;
            }
        }
        Ok(files)
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        let weights = std::iter::once(&self.weights).chain(&self.external_weights).map(String::as_str);
        TOKENIZER_FILES.iter().map(|(name, _)| *name).chain(weights)
    }

    pub fn read(&self) -> Result<UserDefinedEmbeddingModel> {
        let read = |name: &str| {
            let path = self.folder.join(name);
            fs::read(&path).map_err(Error::io("read the model's file", &path))
        };
        let tokenizer = TokenizerFiles {
            tokenizer_file: read("tokenizer.json")?,
            config_file: read("config.json")?,
            special_tokens_map_file: read("special_tokens_map.json").unwrap_or_else(|_| b"{}".to_vec()),
            tokenizer_config_file: read("tokenizer_config.json")?,
        };
        let mut model = UserDefinedEmbeddingModel::new(read(&self.weights)?, tokenizer);
        model.pooling.clone_from(&self.pooling);
        model.output_key.clone_from(&self.output_key);
        for name in &self.external_weights {
            model = model.with_external_initializer(name.rsplit('/').next().unwrap_or(name).into(), read(name)?);
        }
        Ok(model)
    }
}

/// Whether the file has its pinned digest, or else the one noted when it was downloaded.
fn is_sound(path: &Path, pinned: Option<&str>) -> bool {
    let expected = pinned.map(str::to_owned).or_else(|| fs::read_to_string(path.with_added_extension("sha256")).ok());
    expected.is_some_and(|expected| fs::read(path).is_ok_and(|bytes| sha256(&bytes) == expected))
}

fn download(repository: &str, name: &str, path: &Path, pinned: Option<&str>) -> Result<()> {
    let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
    let revision = if pinned.is_some() { DEFAULT_REVISION } else { "main" };
    let url = format!("{}/{repository}/resolve/{revision}/{name}", endpoint.trim_end_matches('/'));
    let failed = |cause: &dyn std::fmt::Display| {
        Error::unavailable(format!(
            "the model's file {} is missing or damaged, and cannot be downloaded from {url}: {cause}. Check the \
             connection, set HF_ENDPOINT to a mirror, or pass a folder with --model",
            path.display()
        ))
    };
    if variable("HF_HUB_OFFLINE").is_some_and(|value| value != "0") {
        return Err(failed(&"HF_HUB_OFFLINE is set"));
    }
    let bytes = get(&url, name).map_err(|error| failed(&error))?;
    let digest = sha256(&bytes);
    if pinned.is_some_and(|pinned| pinned != digest) {
        return Err(failed(&"what arrived has the wrong SHA-256"));
    }
    write_atomically(path, &bytes)?;
    write_atomically(&path.with_added_extension("sha256"), digest.as_bytes())
}

fn get(url: &str, name: &str) -> Result<Vec<u8>, ureq::Error> {
    // The system's certificates, so that a company's proxy is trusted as it is by every other program.
    let tls = TlsConfig::builder().provider(TlsProvider::NativeTls).root_certs(RootCerts::PlatformVerifier).build();
    let agent: ureq::Agent = ureq::Agent::config_builder()
        .tls_config(tls)
        .timeout_connect(Some(Duration::from_secs(15)))
        .timeout_recv_response(Some(Duration::from_mins(5)))
        .timeout_recv_body(Some(Duration::from_hours(1)))
        .build()
        .into();
    let mut request = agent.get(url);
    if let Some(token) = variable("HF_TOKEN") {
        request = request.header("Authorization", format!("Bearer {}", token.trim()));
    }
    let body = request.call()?.into_body();
    let length = body.content_length().unwrap_or(0);
    if !std::io::stderr().is_terminal() && length > 1 << 20 {
        eprint(format!("Downloading the model ({name}, {} MB), once only", length / 1_000_000));
    }
    let style = ProgressStyle::with_template("Downloading {msg} {wide_bar} {bytes}/{total_bytes}");
    let bar = ProgressBar::new(length).with_style(style.expect("the template is valid")).with_message(name.to_owned());
    let mut bytes = Vec::new();
    let outcome = bar.wrap_read(body.into_reader()).read_to_end(&mut bytes);
    bar.finish_and_clear();
    outcome?;
    Ok(bytes)
}

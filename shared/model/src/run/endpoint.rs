//! Runs a model behind an OpenAI-compatible `/embeddings` route, such as Ollama's or llama.cpp's.
//!
//! The address and the key come from this process's own settings alone. A stamp holds neither.

use std::time::Duration;

use pincite_core::process::variable;
use pincite_core::{Error, Result};
use serde::Deserialize;
use serde_json::json;
use ureq::http::Uri;

use super::embedder::{Embed, Role, unit};
use crate::fetch::hub::system_tls;
use crate::spec::{ModelSpec, Sample};

const KEY_VARIABLE: &str = "PINCITE_EMBED_KEY";
const BATCH_SIZE: usize = 32;

/// The text whose vector tells one model from another of the same name.
const SAMPLE_TEXT: &str = "Seven otters counted 42 smooth stones beside the old mill before the rain began.";

/// For a query and for passages: the longest wait for a reply, and the pauses before the later attempts.
const QUERY_PATIENCE: (Duration, &[u64]) = (Duration::from_secs(15), &[200]);
const PASSAGE_PATIENCE: (Duration, &[u64]) = (Duration::from_mins(5), &[200, 1000, 4000]);
const LONGEST_PAUSE: Duration = Duration::from_mins(1);

/// Where `--embed-url` points.
#[derive(Clone)]
pub struct Endpoint {
    url: String,
    /// The host, which is all of the address that is safe to print.
    host: String,
    agent: ureq::Agent,
}

pub(crate) struct Remote {
    endpoint: Endpoint,
    name: String,
    sample: Sample,
}

/// Why an attempt failed, and the least pause before another if one may help.
struct Refusal(String, Option<Duration>);

impl Endpoint {
    pub fn new(url: &str) -> Result<Self> {
        let uri = url.parse::<Uri>().ok().filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
        let Some((uri, authority)) = uri.as_ref().and_then(|uri| Some((uri, uri.authority()?))) else {
            return Err(Error::invalid("--embed-url must be an address such as `http://localhost:11434/v1`"));
        };
        let path = match uri.path().trim_end_matches('/').trim_end_matches("/embeddings") {
            "" if !uri.path().contains("embeddings") => "/v1",
            path => path,
        };
        let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        let url = format!("{}://{authority}{path}/embeddings{query}", uri.scheme_str().unwrap_or_default());
        // A redirect would send the texts to an address that nobody configured.
        let mut config = ureq::Agent::config_builder().tls_config(system_tls()).max_redirects(0);
        if matches!(authority.host(), "localhost" | "127.0.0.1" | "[::1]") {
            config = config.proxy(None);
        }
        let agent = config.http_status_as_error(false).timeout_connect(Some(Duration::from_secs(5))).build().into();
        Ok(Self { url, host: authority.as_str().rsplit('@').next().unwrap_or_default().into(), agent })
    }

    fn embed(&self, model: &str, role: Role, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        let (wait, pauses) = if role == Role::Query { QUERY_PATIENCE } else { PASSAGE_PATIENCE };
        let (body, mut pauses) = (json!({"model": model, "input": texts}).to_string(), pauses.iter());
        let key = variable(KEY_VARIABLE).map(|key| key.trim().to_owned()).filter(|key| !key.is_empty());
        loop {
            let Refusal(cause, asked) = match self.attempt(&body, key.as_deref(), wait, texts.len()) {
                Ok(vectors) => return Ok(vectors),
                Err(refusal) => refusal,
            };
            if let Some((asked, pause)) = asked.filter(|asked| *asked <= wait.min(LONGEST_PAUSE)).zip(pauses.next()) {
                std::thread::sleep(asked.max(Duration::from_millis(*pause)));
                continue;
            }
            // Some servers quote the key that they refuse.
            let cause = key.map_or(cause.clone(), |key| cause.replace(&key, "..."));
            return Err(Error::unavailable(format!(
                "the endpoint at {} gave no vectors of the model {model} ({cause:.300}); check that it runs, \
                 --embed-url, --model and {KEY_VARIABLE}",
                self.host
            )));
        }
    }

    fn attempt(&self, body: &str, key: Option<&str>, wait: Duration, count: usize) -> Result<Vec<Vec<f32>>, Refusal> {
        #[derive(Deserialize)]
        struct Reply {
            data: Vec<Item>,
        }
        #[derive(Deserialize)]
        struct Item {
            index: Option<usize>,
            embedding: Vec<f32>,
        }
        let mut request = self.agent.post(&self.url).config().timeout_global(Some(wait)).build();
        if let Some(key) = key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let broken = |error: ureq::Error| Refusal(error.to_string(), Some(Duration::ZERO));
        let mut response = request.content_type("application/json").send(body).map_err(broken)?;
        let (status, text) = (response.status(), response.body_mut().read_to_string().map_err(broken)?);
        if !status.is_success() {
            let asked = response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
            let may_pass = status.is_server_error() || matches!(status.as_u16(), 408 | 429);
            return Err(Refusal(
                format!("{status}: {text}"),
                may_pass.then(|| Duration::from_secs(asked.unwrap_or(0))),
            ));
        }
        let unfit = |cause: &dyn std::fmt::Display| Refusal(format!("its reply does not fit: {cause}"), None);
        let mut items = serde_json::from_str::<Reply>(&text).map_err(|error| unfit(&error))?.data;
        items.sort_by_key(|item| item.index);
        if items.len() != count || items.iter().enumerate().any(|(at, item)| item.index.is_some_and(|own| own != at)) {
            return Err(unfit(&"it lacks a vector for each text"));
        }
        items.into_iter().map(|item| unit(item.embedding).ok_or_else(|| unfit(&"a vector has no length"))).collect()
    }
}

impl Remote {
    /// The model, and `spec` with the width and the sample that it has now.
    pub fn load(endpoint: Option<Endpoint>, spec: &ModelSpec) -> Result<(Self, ModelSpec)> {
        let name = spec.name.clone();
        let endpoint = endpoint.ok_or_else(|| {
            Error::unavailable(format!("the model {name} runs at an endpoint; give its address with --embed-url"))
        })?;
        let vector = endpoint.embed(&name, Role::Passage, &[SAMPLE_TEXT])?.concat();
        let remote = Self { endpoint, name, sample: spec.sample.clone().unwrap_or_else(|| Sample::of(&vector)) };
        remote.check(&vector)?;
        let spec = ModelSpec { dimension: vector.len(), sample: Some(remote.sample.clone()), ..spec.clone() };
        Ok((remote, spec))
    }

    fn check(&self, sample: &[f32]) -> Result<()> {
        if self.sample.is_like(&Sample::of(sample)) {
            return Ok(());
        }
        let Self { name, endpoint: Endpoint { host, .. }, .. } = self;
        Err(Error::unavailable(format!(
            "the model {name} at {host} has changed since the collection was built; restore it, or run \
             `pincite ingest --rebuild --model {name}`"
        )))
    }
}

impl Embed for Remote {
    fn embed(&self, role: Role, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        let mut vectors = Vec::new();
        for batch in texts.chunks(BATCH_SIZE - 1) {
            // The model behind a name can be replaced at any moment.
            let batch: Vec<&str> = batch.iter().map(String::as_str).chain([SAMPLE_TEXT]).collect();
            vectors.extend(self.endpoint.embed(&self.name, role, &batch)?);
            self.check(&vectors.pop().unwrap_or_default())?;
        }
        Ok(vectors)
    }

    fn batch_size(&self) -> usize {
        BATCH_SIZE - 1
    }
}

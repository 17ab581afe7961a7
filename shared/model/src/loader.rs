//! Loads tokenizers and models in the background, so that callers choose how long to wait for them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use pincite_core::{Error, ErrorKind, Result};

use crate::embedder::{Embedder, cannot_load};
use crate::files::ModelFiles;
use crate::onnx::Onnx;
use crate::runtime;
use crate::spec::ModelSpec;
use crate::tokens::Tokens;

/// How long a failure stands before the next caller tries again.
const RETRY_AFTER: Duration = Duration::from_secs(15);

/// The longest that [`Patience::Brief`] waits for files that are already on this machine.
const BRIEF_WAIT: Duration = Duration::from_secs(20);

/// During a change of model, one answers and another fills the next generation.
const MAX_MODELS: usize = 2;

/// How long a caller waits for the model.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    /// Until it is loaded or has failed.
    Unlimited,
    /// While it loads from disk, but not while it is downloaded.
    Brief,
}

/// Holds the models that were asked for last.
#[derive(Default)]
pub struct Loader {
    tokens: Arc<Shelf<Tokens>>,
    models: Shelf<Embedder>,
}

impl Loader {
    /// The model, or why it cannot be had now.
    pub fn get(&self, spec: &ModelSpec, patience: Patience) -> Result<Arc<Embedder>> {
        let tokens = self.tokens.clone();
        let embedder = self.models.get(spec, patience, move |spec, downloading| {
            runtime::load(downloading)?;
            let files = ModelFiles::of(spec)?;
            files.obtain_tokenizer(downloading)?;
            let spec = ModelSpec { contents: Some(files.obtain_weights(spec, downloading)?), ..spec.clone() };
            let engine = Box::new(Onnx::load(&spec, files)?);
            Ok(Embedder::new(spec.clone(), tokens.get(&spec, Patience::Unlimited, load_tokens)?, engine))
        })?;
        // It may have been loaded before anything said what its files must be.
        if embedder.spec().is_like(spec) { Ok(embedder) } else { Err(ModelFiles::of(spec)?.changed(spec)) }
    }

    /// The model's tokenizer alone, or why it cannot be had now.
    pub fn tokens(&self, spec: &ModelSpec, patience: Patience) -> Result<Arc<Tokens>> {
        self.tokens.get(spec, patience, load_tokens)
    }

    /// The model that was asked for last, of those that are loaded already.
    pub fn loaded(&self) -> Option<Arc<Embedder>> {
        self.models.0.lock().iter().rev().find_map(|attempt| match &*attempt.state.lock() {
            State::Ready(embedder) => Some(embedder.clone()),
            _ => None,
        })
    }
}

fn load_tokens(spec: &ModelSpec, downloading: &dyn Fn()) -> Result<Tokens> {
    let files = ModelFiles::of(spec)?;
    files.obtain_tokenizer(downloading)?;
    Tokens::new(&files.tokenizer()?, &spec.input()).map_err(|error| cannot_load(spec, &error))
}

/// What is loaded, or on its way, for each model. The last is the one that was asked for last.
struct Shelf<T>(Mutex<Vec<Arc<Attempt<T>>>>);

impl<T> Default for Shelf<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

struct Attempt<T> {
    spec: ModelSpec,
    state: Mutex<State<T>>,
    changed: Condvar,
}

enum State<T> {
    Loading,
    Downloading,
    Ready(Arc<T>),
    Failed(Error, Instant),
}

impl<T: Send + Sync + 'static> Shelf<T> {
    fn get(
        &self,
        spec: &ModelSpec,
        patience: Patience,
        load: impl FnOnce(&ModelSpec, &dyn Fn()) -> Result<T> + Send + 'static,
    ) -> Result<Arc<T>> {
        let mut attempts = self.0.lock();
        let found = attempts.iter().position(|attempt| attempt.is_for(spec)).map(|index| attempts.remove(index));
        let is_due = |attempt: &Arc<Attempt<T>>| matches!(&*attempt.state.lock(), State::Failed(_, when) if when.elapsed() > RETRY_AFTER);
        let attempt = found.filter(|attempt| !is_due(attempt)).unwrap_or_else(|| Attempt::start(spec.clone(), load));
        attempts.push(attempt.clone());
        if attempts.len() > MAX_MODELS {
            attempts.remove(0);
        }
        drop(attempts);
        attempt.wait(&spec.name, patience)
    }
}

impl<T: Send + Sync + 'static> Attempt<T> {
    fn start(spec: ModelSpec, load: impl FnOnce(&ModelSpec, &dyn Fn()) -> Result<T> + Send + 'static) -> Arc<Self> {
        let attempt = Arc::new(Self { spec: spec.clone(), state: Mutex::new(State::Loading), changed: Condvar::new() });
        let running = attempt.clone();
        std::thread::spawn(move || {
            let outcome = catch_unwind(AssertUnwindSafe(|| load(&spec, &|| running.set(State::Downloading))))
                .unwrap_or_else(|_| Err(cannot_load(&spec, &"ONNX Runtime or the tokenizer crashed on it")));
            tracing::debug!(model = spec.name, loaded = outcome.is_ok(), "loading ended");
            running
                .set(outcome.map_or_else(|error| State::Failed(error, Instant::now()), |it| State::Ready(it.into())));
        });
        attempt
    }

    fn is_for(&self, spec: &ModelSpec) -> bool {
        self.spec.is_like(spec) && self.spec.input() == spec.input()
    }

    fn set(&self, state: State<T>) {
        *self.state.lock() = state;
        self.changed.notify_all();
    }

    fn wait(&self, name: &str, patience: Patience) -> Result<Arc<T>> {
        let deadline = Instant::now() + BRIEF_WAIT;
        let not_yet =
            |doing| Error::unavailable(format!("the model {name} is still {doing}")).of_kind(ErrorKind::NotReady);
        let mut state = self.state.lock();
        loop {
            match (&*state, patience) {
                (State::Ready(loaded), _) => return Ok(loaded.clone()),
                (State::Failed(error, _), _) => return Err(error.clone()),
                (State::Downloading, Patience::Brief) => return Err(not_yet("downloading")),
                (State::Loading, Patience::Brief) => {
                    if self.changed.wait_until(&mut state, deadline).timed_out() {
                        return Err(not_yet("loading"));
                    }
                }
                (_, Patience::Unlimited) => self.changed.wait(&mut state),
            }
        }
    }
}

//! Loads a model in the background, so that callers choose how long to wait for it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::files::ModelFiles;
use super::{Embedder, ModelSpec, runtime};
use pincite_core::{Error, Result};

/// How long a failure stands before the next caller tries again.
const RETRY_AFTER: Duration = Duration::from_secs(15);

/// The longest that [`Patience::Brief`] waits for files that are already on this machine.
const BRIEF_WAIT: Duration = Duration::from_secs(20);

/// How long a caller waits for the model.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    /// Until it is loaded or has failed.
    Unlimited,
    /// While it loads from disk, but not while it is downloaded.
    Brief,
}

/// Holds the model that was asked for last.
#[derive(Default)]
pub struct Loader {
    current: Mutex<Option<Arc<Attempt>>>,
}

struct Attempt {
    fingerprint: String,
    state: Mutex<State>,
    changed: Condvar,
}

enum State {
    Loading,
    Downloading,
    Ready(Arc<Embedder>),
    Failed(Error, Instant),
}

impl Loader {
    /// The model, or why it cannot be had now.
    pub fn get(&self, spec: &ModelSpec, patience: Patience) -> Result<Arc<Embedder>> {
        let attempt = self.attempt(spec);
        let deadline = Instant::now() + BRIEF_WAIT;
        let not_yet = |doing: &str| Error::unavailable(format!("the model {} is still {doing}", spec.name));
        let mut state = attempt.state.lock();
        loop {
            match (&*state, patience) {
                (State::Ready(embedder), _) => return Ok(embedder.clone()),
                (State::Failed(error, _), _) => return Err(error.clone()),
                (State::Downloading, Patience::Brief) => return Err(not_yet("downloading")),
                (State::Loading, Patience::Brief) => {
                    if attempt.changed.wait_until(&mut state, deadline).timed_out() {
                        return Err(not_yet("loading"));
                    }
                }
                (_, Patience::Unlimited) => attempt.changed.wait(&mut state),
            }
        }
    }

    /// The model if it is loaded already.
    pub fn loaded(&self) -> Option<Arc<Embedder>> {
        let attempt = self.current.lock().clone()?;
        let state = attempt.state.lock();
        if let State::Ready(embedder) = &*state { Some(embedder.clone()) } else { None }
    }

    fn attempt(&self, spec: &ModelSpec) -> Arc<Attempt> {
        let mut current = self.current.lock();
        if let Some(attempt) = current.as_ref().filter(|attempt| attempt.fingerprint == spec.fingerprint)
            && !matches!(&*attempt.state.lock(), State::Failed(_, when) if when.elapsed() > RETRY_AFTER)
        {
            return attempt.clone();
        }
        let attempt = Arc::new(Attempt {
            fingerprint: spec.fingerprint.clone(),
            state: Mutex::new(State::Loading),
            changed: Condvar::new(),
        });
        let (running, spec) = (attempt.clone(), spec.clone());
        std::thread::spawn(move || running.run(&spec));
        current.insert(attempt).clone()
    }
}

impl Attempt {
    fn run(&self, spec: &ModelSpec) {
        let downloading = || self.set(State::Downloading);
        let load = || {
            runtime::load(&downloading)?;
            Embedder::load(spec, ModelFiles::obtain(spec, &downloading)?)
        };
        let outcome = catch_unwind(AssertUnwindSafe(load))
            .unwrap_or_else(|_| Err(super::cannot_load(spec, &"ONNX Runtime or the tokenizer crashed on it")));
        tracing::debug!(model = spec.name, loaded = outcome.is_ok(), "model loading ended");
        self.set(outcome.map_or_else(|error| State::Failed(error, Instant::now()), |model| State::Ready(model.into())));
    }

    fn set(&self, state: State) {
        *self.state.lock() = state;
        self.changed.notify_all();
    }
}

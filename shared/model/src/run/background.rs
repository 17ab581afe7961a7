//! Loads costly things in the background, so that callers choose how long to wait for them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use pincite_core::{Error, ErrorKind, Result};

use super::embedder::cannot_load;
use crate::spec::ModelSpec;

/// How long a failure stands before the next caller tries again.
const RETRY_AFTER: Duration = Duration::from_secs(15);

/// The longest that [`Patience::Brief`] waits for files that are already on this machine.
const BRIEF_WAIT: Duration = Duration::from_secs(20);

/// During a change of model, one answers and another fills the next generation. Both may be pairs.
const MAX_MODELS: usize = 4;

/// How long a caller waits for the model.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    /// Until it is loaded or has failed.
    Unlimited,
    /// While it loads from disk, but not while it is downloaded.
    Brief,
}

/// What is loaded, or on its way, for each model. The last is the one that was asked for last.
pub(crate) struct Background<T>(Mutex<Vec<Arc<Attempt<T>>>>);

impl<T> Default for Background<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

pub(crate) struct Attempt<T> {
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

impl<T: Send + Sync + 'static> Background<T> {
    /// The attempt to load it, which starts now unless there is one.
    pub fn ask(
        &self,
        spec: &ModelSpec,
        load: impl FnOnce(&ModelSpec, &dyn Fn()) -> Result<T> + Send + 'static,
    ) -> Arc<Attempt<T>> {
        let mut attempts = self.0.lock();
        let found = attempts.iter().position(|attempt| attempt.is_for(spec)).map(|index| attempts.remove(index));
        let is_due = |attempt: &Arc<Attempt<T>>| matches!(&*attempt.state.lock(), State::Failed(_, when) if when.elapsed() > RETRY_AFTER);
        let attempt = found.filter(|attempt| !is_due(attempt)).unwrap_or_else(|| Attempt::start(spec.clone(), load));
        attempts.push(attempt.clone());
        if attempts.len() > MAX_MODELS {
            attempts.remove(0);
        }
        attempt
    }

    /// Lets the next caller try at once.
    pub fn forget_failures(&self) {
        self.0.lock().retain(|attempt| !matches!(*attempt.state.lock(), State::Failed(..)));
    }

    /// What is ready. The last is the one that was asked for last.
    pub fn loaded(&self) -> Vec<Arc<T>> {
        let ready = |attempt: &Arc<Attempt<T>>| match &*attempt.state.lock() {
            State::Ready(loaded) => Some(loaded.clone()),
            _ => None,
        };
        self.0.lock().iter().filter_map(ready).collect()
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

    pub fn wait(&self, patience: Patience) -> Result<Arc<T>> {
        let (name, deadline) = (&self.spec.name, Instant::now() + BRIEF_WAIT);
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

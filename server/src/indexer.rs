//! Indexes watched paths in the background, and knows how far each has got.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use pincite_ingest::{Options, WatchEvent};
use pincite_shared::process::{cores, expand_home};
use pincite_shared::{Collection, Error, Result};
use pincite_tool::IndexState;

#[derive(Default)]
pub(crate) struct Indexer(Mutex<BTreeMap<PathBuf, IndexState>>);

impl Indexer {
    /// Starts a thread for each path. They end with the process, which is safe at any moment.
    pub fn start<'a>(
        self: &Arc<Self>,
        collection: &Arc<Collection>,
        paths: impl Iterator<Item = &'a PathBuf>,
    ) -> Result<()> {
        let mut options = Options::default();
        // One core is left for searches, and for the user.
        options.workers = Some(cores() - 1);
        for given in paths {
            let path = expand_home(given).canonicalize();
            let path =
                path.map_err(|_| Error::invalid(format!("cannot watch {}: it does not exist", given.display())))?;
            if self.0.lock().insert(path.clone(), IndexState::Indexing).is_some() {
                continue;
            }
            let (indexer, collection, options) = (self.clone(), collection.clone(), options.clone());
            std::thread::spawn(move || {
                let outcome = pincite_ingest::watch(&collection, &path, &options, |event| {
                    indexer.observe(&path, &event);
                    ControlFlow::Continue(())
                });
                outcome.unwrap_or_else(|error| indexer.observe(&path, &WatchEvent::Failed(&error)));
            });
        }
        Ok(())
    }

    fn observe(&self, path: &Path, event: &WatchEvent) {
        let state = match event {
            WatchEvent::Failed(error) => IndexState::Failing(error.to_string()),
            _ => IndexState::Current,
        };
        let is_news = self.0.lock().insert(path.to_owned(), state.clone()) != Some(state);
        match event {
            WatchEvent::Failed(error) if is_news => tracing::warn!("cannot index {}: {error}", path.display()),
            WatchEvent::Synced(report) if is_news && !report.failed.is_empty() => tracing::warn!("{report}"),
            WatchEvent::Synced(report) if is_news || report.indexed + report.removed > 0 => tracing::info!("{report}"),
            _ => {}
        }
    }

    /// Every watched path, which is none in a command that runs once.
    pub fn states(&self) -> BTreeMap<PathBuf, IndexState> {
        self.0.lock().clone()
    }

    pub fn is_indexing(&self) -> bool {
        self.0.lock().values().any(|state| *state == IndexState::Indexing)
    }

    /// What the reader of an answer should know of the index, if anything.
    pub fn remark(&self) -> Option<String> {
        self.states().into_iter().find_map(|(path, state)| {
            let name = path.file_name().unwrap_or_default().display();
            match state {
                IndexState::Indexing => {
                    Some(format!("Still indexing `{name}`: it is under way, so results may be missing."))
                }
                IndexState::Failing(reason) => Some(format!("`{name}` is not being kept current: {reason}.")),
                IndexState::Current => None,
            }
        })
    }
}

//! The state that the tools close over.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use pincite_notes::Notes;
use pincite_shared::access::Viewer;
use pincite_shared::catalog::Root;
use pincite_shared::{Collection, Error, Result};
use pincite_tool::{Caller, IndexState};

use crate::files::Files;
use crate::unity;

/// The namespace of each indexed version of a file, which never changes.
pub(crate) type Namespaces = Mutex<HashMap<String, Option<String>>>;

/// A project's folder, with the cache of what has been read from it.
pub struct Project {
    pub(crate) files: Files,
    pub(crate) config_file: Option<PathBuf>,
    pub(crate) collection: Arc<Collection>,
    /// Serena's folder in the user's home, if the operator lets us read it.
    pub(crate) serena_home: Option<Files>,
    /// `None` where notes are not offered.
    pub(crate) notes: Option<Arc<Notes>>,
    pub(crate) namespaces: Namespaces,
    /// The roots as they were last read, which say who may read the files while the store is out of reach.
    roots: Mutex<Vec<Root>>,
    pub(crate) editor: unity::Link,
    /// How this process's indexing of the project stands, if it indexes it.
    pub(crate) index_state: Box<dyn Fn() -> Option<IndexState> + Send + Sync>,
}

impl Project {
    /// `root` must be canonical. Nothing is read until a tool needs it.
    pub fn new(
        root: PathBuf,
        config_file: Option<PathBuf>,
        collection: Arc<Collection>,
        notes: Option<Arc<Notes>>,
        index_state: impl Fn() -> Option<IndexState> + Send + Sync + 'static,
    ) -> Self {
        Self {
            files: Files::new(root),
            config_file,
            collection,
            serena_home: None,
            notes,
            namespaces: Namespaces::default(),
            roots: Mutex::default(),
            editor: unity::Link::default(),
            index_state: Box::new(index_state),
        }
    }

    /// The files that this caller may read: all but those of the roots that are hidden from it.
    pub(crate) fn files_for(&self, caller: &Caller) -> Result<Files> {
        let (viewer, top) =
            (Viewer::new(caller.agent.as_deref(), caller.team.as_deref(), None)?, self.files.folder.root());
        if let Ok(roots) = self.collection.store().read(Root::all) {
            *self.roots.lock() = roots;
        }
        let roots = self.roots.lock();
        let around = roots.iter().filter(|root| top.starts_with(&root.path)).max_by_key(|root| &root.path);
        if around.is_some_and(|root| !viewer.sees(root.access.as_ref())) {
            return Err(Error::forbidden(
                "the project's root is hidden from you; call as its owner, by a token or --agent",
            ));
        }
        let hidden = roots.iter().filter(|root| root.path.starts_with(top) && !viewer.sees(root.access.as_ref()));
        Ok(self.files.without(hidden.map(|root| root.path.clone()).collect()))
    }

    /// Adds Serena's global memories and settings, which are kept in this folder.
    #[must_use]
    pub fn with_serena_home(self, home: Option<PathBuf>) -> Self {
        Self { serena_home: home.map(|home| Files::new(home.canonicalize().unwrap_or(home))), ..self }
    }
}

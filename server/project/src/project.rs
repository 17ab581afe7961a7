//! The state that the tools close over.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use pincite_notes::Notes;
use pincite_shared::Collection;
use pincite_tool::IndexState;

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
            editor: unity::Link::default(),
            index_state: Box::new(index_state),
        }
    }

    /// Adds Serena's global memories and settings, which are kept in this folder.
    #[must_use]
    pub fn with_serena_home(self, home: Option<PathBuf>) -> Self {
        Self { serena_home: home.map(|home| Files::new(home.canonicalize().unwrap_or(home))), ..self }
    }
}

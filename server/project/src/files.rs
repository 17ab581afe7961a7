//! A cache of the project's parsed files and of its tree, which notices changes.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;

use super::folder::{Folder, Unread};
use super::tree::Tree;

/// Entries of deleted files are never asked for again, so the cache starts afresh at this size.
const MAX_CACHED_FILES: usize = 20_000;
/// File systems keep times as coarsely as this, so a younger file may change again without its stamp changing.
const CLOCK_GRAIN: Duration = Duration::from_secs(2);
const QUICK_WALK: Duration = Duration::from_millis(20);

/// What tells one version of a file from the next without reading it.
#[derive(PartialEq)]
struct Stamp {
    bytes: u64,
    modified: Option<SystemTime>,
    /// The inode and its change time, which also catch a copy that keeps the old modification time.
    #[cfg(unix)]
    inode: (u64, i64, i64),
}

impl Stamp {
    fn of(metadata: &fs::Metadata) -> Self {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        Self {
            bytes: metadata.len(),
            modified: metadata.modified().ok(),
            #[cfg(unix)]
            inode: (metadata.ino(), metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    fn is_settled(&self) -> bool {
        self.modified.is_some_and(|time| time.elapsed().unwrap_or_else(|ahead| ahead.duration()) > CLOCK_GRAIN)
    }
}

type Parsed = Result<Arc<dyn Any + Send + Sync>, Unread>;
type Cache = HashMap<(String, TypeId), (Stamp, Parsed)>;

pub(super) struct Files {
    pub folder: Folder,
    cache: Arc<Mutex<Cache>>,
    tree: Arc<Mutex<Option<Walked>>>,
}

struct Walked {
    tree: Arc<Tree>,
    took: Duration,
    at: Instant,
}

impl Walked {
    fn now(root: &Path) -> Self {
        let start = Instant::now();
        Self { tree: Arc::new(Tree::walk(root)), took: start.elapsed(), at: Instant::now() }
    }
}

impl Files {
    /// `root` must be canonical.
    pub fn new(root: PathBuf) -> Self {
        Self { folder: Folder::new(root), cache: Arc::default(), tree: Arc::default() }
    }

    /// The same files and cache, for a caller from whom these canonical paths are hidden.
    pub fn without(&self, closed: Vec<PathBuf>) -> Self {
        Self { folder: self.folder.without(closed), cache: self.cache.clone(), tree: self.tree.clone() }
    }

    /// The file as `parse` reads it, from the cache while it is unchanged. Each type must have one parser.
    ///
    /// Secrets are removed first, so nothing that this gives may be written back.
    pub fn load<T: Any + Send + Sync>(
        &self,
        path: &str,
        parse: impl FnOnce(String) -> Result<T, String>,
    ) -> Result<Arc<T>, Unread> {
        if self.folder.is_closed(path) {
            return Err(Unread::Missing);
        }
        let metadata = fs::metadata(self.folder.absolute(path));
        let stamp = Stamp::of(&metadata.map_err(|error| self.folder.explain(path, error.into()))?);
        let key = (path.to_owned(), TypeId::of::<T>());
        let cached = self.cache.lock().get(&key).filter(|(known, _)| *known == stamp).map(|(_, parsed)| parsed.clone());
        let parsed = if let Some(parsed) = cached {
            parsed
        } else {
            let settled = stamp.is_settled();
            let text = pincite_read::text_of(&self.folder.read(path)?).map(pincite_read::without_secrets);
            let parsed: Parsed = match text.and_then(parse) {
                Ok(value) => Ok(Arc::new(value)),
                Err(reason) => Err(Unread::Malformed(reason)),
            };
            if settled {
                let mut cache = self.cache.lock();
                if cache.len() >= MAX_CACHED_FILES {
                    cache.clear();
                }
                cache.insert(key, (stamp, parsed.clone()));
            }
            parsed
        };
        parsed.map(|value| value.downcast().expect("the key holds the type"))
    }

    pub fn tree(&self) -> Arc<Tree> {
        let (tree, closed) = (self.whole_tree(), self.folder.closed());
        let is_open = |path: &str| !closed.iter().any(|closed| self.folder.absolute(path).starts_with(closed));
        if closed.is_empty() { tree } else { Arc::new(tree.only(is_open)) }
    }

    /// A small project is walked afresh. A large one answers from its last walk, and is walked again in the background.
    fn whole_tree(&self) -> Arc<Tree> {
        let mut last = self.tree.lock();
        let Some(walked) = last.as_mut().filter(|walked| walked.took > QUICK_WALK) else {
            return last.insert(Walked::now(self.folder.root())).tree.clone();
        };
        if walked.at.elapsed() > 10 * walked.took {
            walked.at = Instant::now();
            let (root, shared) = (self.folder.root().to_owned(), self.tree.clone());
            std::thread::spawn(move || {
                let fresh = Walked::now(&root);
                *shared.lock() = Some(fresh);
            });
        }
        walked.tree.clone()
    }
}

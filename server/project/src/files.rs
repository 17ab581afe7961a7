//! The project's files: paths that cannot leave it, and a cache of parsed files that notices changes.
//!
//! Every path that leaves this module is relative to the project and uses `/`. The project itself is `""`.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use pincite_shared::{Error, Result};

use super::tree::Tree;

const MAX_FILE_BYTES: u64 = 32 << 20;
const MAX_PATH_BYTES: usize = 4096;
const MAX_DEPTH: usize = 16;
/// Entries of deleted files are never asked for again, so the cache starts afresh at this size.
const MAX_CACHED_FILES: usize = 20_000;
/// File systems keep times as coarsely as this, so a younger file may change again without its stamp changing.
const CLOCK_GRAIN: Duration = Duration::from_secs(2);
const QUICK_WALK: Duration = Duration::from_millis(20);

/// Why a file gave nothing.
#[derive(Debug, Clone)]
pub(super) enum Unread {
    Missing,
    Bad(String),
}

impl From<std::io::Error> for Unread {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => Self::Missing,
            _ => Self::Bad(error.to_string()),
        }
    }
}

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

/// One entry of a folder.
pub(super) struct Entry {
    pub name: String,
    /// False for a link to a folder, so that no walk follows one.
    pub is_folder: bool,
}

pub(super) struct Files {
    root: PathBuf,
    cache: Mutex<HashMap<(String, TypeId), (Stamp, Parsed)>>,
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
        Self { root, cache: Mutex::default(), tree: Arc::default() }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn absolute(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    pub fn exists(&self, path: &str) -> bool {
        self.absolute(path).symlink_metadata().is_ok()
    }

    pub fn is_folder(&self, path: &str) -> bool {
        self.absolute(path).is_dir()
    }

    /// Checks a path from a caller. It need not exist, but neither it nor a link on the way may lead outside.
    pub fn resolve(&self, given: &str) -> Result<String> {
        if given.len() > MAX_PATH_BYTES || given.contains(char::is_control) {
            return Err(Error::invalid(format!("a path is one line of at most {MAX_PATH_BYTES} bytes")));
        }
        let outside = || Error::forbidden(format!("`{given}` is outside the project; give a path below its folder"));
        let path = given.trim().replace('\\', "/");
        let has_drive = matches!(path.as_bytes(), [letter, b':', b'/', ..] if letter.is_ascii_alphabetic());
        if path.starts_with("~/") || path.contains("://") || (has_drive && cfg!(not(windows))) {
            return Err(outside());
        }
        let real = real_path(&self.root.join(path)).ok_or_else(outside)?;
        let below = real.strip_prefix(&self.root).map_err(|_| outside())?;
        Ok(below.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"))
    }

    /// The file as `parse` reads it, from the cache while it is unchanged. Each type must have one parser.
    pub fn load<T: Any + Send + Sync>(
        &self,
        path: &str,
        parse: impl FnOnce(String) -> Result<T, String>,
    ) -> Result<Arc<T>, Unread> {
        let stamp = Stamp::of(&fs::metadata(self.absolute(path))?);
        let key = (path.to_owned(), TypeId::of::<T>());
        let cached = self.cache.lock().get(&key).filter(|(known, _)| *known == stamp).map(|(_, parsed)| parsed.clone());
        let parsed = if let Some(parsed) = cached {
            parsed
        } else {
            let settled = stamp.is_settled();
            let parsed: Parsed = match pincite_read::text_of(&self.read(path)?).and_then(parse) {
                Ok(value) => Ok(Arc::new(value)),
                Err(reason) => Err(Unread::Bad(reason)),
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

    /// The file's bytes as they are now.
    pub fn read(&self, path: &str) -> Result<Vec<u8>, Unread> {
        let real = self.inside(path)?;
        let metadata = fs::metadata(&real)?;
        if !metadata.is_file() {
            return Err(Unread::Bad("it is not a regular file".into()));
        }
        if metadata.len() > MAX_FILE_BYTES {
            return Err(Unread::Bad(format!("it is larger than {} MB", MAX_FILE_BYTES >> 20)));
        }
        Ok(fs::read(real)?)
    }

    /// A folder's entries by name, without the hidden ones.
    pub fn list(&self, folder: &str) -> Result<Vec<Entry>, Unread> {
        entries(&self.inside(folder)?)
    }

    /// The files at any depth in a folder, relative to it and sorted, without the hidden ones.
    pub fn walk(&self, folder: &str) -> Result<Vec<String>, Unread> {
        let top = self.inside(folder)?;
        let mut found = Vec::new();
        let mut pending = vec![(String::new(), 0)];
        while let Some((below, depth)) = pending.pop() {
            for entry in entries(&top.join(&below))? {
                let path = join(&below, &entry.name);
                if !entry.is_folder {
                    found.push(path);
                } else if depth < MAX_DEPTH {
                    pending.push((path, depth + 1));
                }
            }
        }
        found.sort();
        Ok(found)
    }

    /// A small project is walked afresh. A large one answers from its last walk, and is walked again in the background.
    pub fn tree(&self) -> Arc<Tree> {
        let mut last = self.tree.lock();
        let Some(walked) = last.as_mut().filter(|walked| walked.took > QUICK_WALK) else {
            return last.insert(Walked::now(&self.root)).tree.clone();
        };
        if walked.at.elapsed() > 10 * walked.took {
            walked.at = Instant::now();
            let (root, shared) = (self.root.clone(), self.tree.clone());
            std::thread::spawn(move || {
                let fresh = Walked::now(&root);
                *shared.lock() = Some(fresh);
            });
        }
        walked.tree.clone()
    }

    fn inside(&self, path: &str) -> Result<PathBuf, Unread> {
        let real = self.absolute(path).canonicalize()?;
        if real.starts_with(&self.root) { Ok(real) } else { Err(Unread::Bad("it links outside the project".into())) }
    }
}

fn entries(folder: &Path) -> Result<Vec<Entry>, Unread> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if !name.starts_with('.') {
            entries.push(Entry { name, is_folder: entry.file_type()?.is_dir() });
        }
    }
    entries.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(entries)
}

/// Follows links as far as the path exists, and takes the rest as written. `None` for a link that leads nowhere.
fn real_path(path: &Path) -> Option<PathBuf> {
    let mut real = PathBuf::new();
    for part in path.components() {
        if part == std::path::Component::ParentDir {
            real.pop();
            continue;
        }
        real.push(part);
        if real.has_root() && real.symlink_metadata().is_ok() {
            real = real.canonicalize().ok()?;
        }
    }
    Some(real)
}

pub(super) fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

pub(super) fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub(super) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The file's name up to its first dot.
pub(super) fn stem(path: &str) -> &str {
    file_name(path).split('.').next().unwrap_or_default()
}

pub(super) fn has_extension(path: &str, extension: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, last)| last.eq_ignore_ascii_case(extension))
}

/// Whether `path` is `folder` or lies below it.
pub(super) fn is_within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// A path as another tool wrote it, in our form.
pub(super) fn tidy(path: &str) -> String {
    path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>().join("/")
}

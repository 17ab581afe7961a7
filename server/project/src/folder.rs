//! The project's folder, which no path or link leads out of.
//!
//! Files are read and written through a `cap_std` handle on the folder, so the bound holds even if a link is changed
//! between a check and the use.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use cap_std::fs::Dir;
use pincite_shared::{Error, Result};

use crate::paths;

const MAX_FILE_BYTES: u64 = 32 << 20;
const MAX_PATH_BYTES: usize = 4096;
const MAX_DEPTH: usize = 16;

/// Why a file gave nothing.
#[derive(Debug, Clone)]
pub(super) enum Unread {
    Missing,
    /// It is there, and cannot be opened.
    Bad(String),
    /// It was read, and is not what it should be.
    Malformed(String),
}

impl From<io::Error> for Unread {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => Self::Missing,
            _ => Self::Bad(error.to_string()),
        }
    }
}

/// One entry of a folder.
pub(super) struct Entry {
    pub name: String,
    /// False for a link to a folder, so that no walk follows one.
    pub is_folder: bool,
}

pub(super) struct Folder {
    root: PathBuf,
    /// The canonical paths in it that are hidden from the caller.
    closed: Vec<PathBuf>,
}

impl Folder {
    /// `root` must be canonical.
    pub fn new(root: PathBuf) -> Self {
        Self { root, closed: Vec::new() }
    }

    pub fn without(&self, closed: Vec<PathBuf>) -> Self {
        Self { root: self.root.clone(), closed }
    }

    pub fn closed(&self) -> &[PathBuf] {
        &self.closed
    }

    /// Whether a path, or the place where its links lead, is hidden from the caller.
    pub fn is_closed(&self, path: &str) -> bool {
        self.closed.iter().any(|closed| real_path(&self.root.join(path)).is_some_and(|real| real.starts_with(closed)))
    }

    /// A handle is never kept, since the folder may be deleted and checked out again under a running server.
    pub fn open(&self) -> io::Result<Dir> {
        Dir::open_ambient_dir(&self.root, cap_std::ambient_authority())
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
        if self.is_closed(&path) {
            return Err(Error::forbidden(format!("`{given}` is hidden from you")));
        }
        let real = real_path(&self.root.join(path)).ok_or_else(outside)?;
        let below = real.strip_prefix(&self.root).map_err(|_| outside())?;
        Ok(below.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"))
    }

    /// The file's bytes as they are now.
    pub fn read(&self, path: &str) -> Result<Vec<u8>, Unread> {
        self.inside(path, |project, path| {
            // Asked before the file is opened, since opening a pipe would block.
            let metadata = project.metadata(path)?;
            if !metadata.is_file() {
                return Err(io::Error::other("it is not a regular file"));
            }
            if metadata.len() > MAX_FILE_BYTES {
                return Err(io::Error::other(format!("it is larger than {} MB", MAX_FILE_BYTES >> 20)));
            }
            project.read(path)
        })
    }

    /// A folder's entries by name, without the hidden ones.
    pub fn list(&self, folder: &str) -> Result<Vec<Entry>, Unread> {
        let mut found = self.inside(folder, entries).map_err(|unread| self.explain(folder, unread))?;
        found.retain(|entry| !self.is_closed(&paths::join(folder, &entry.name)));
        Ok(found)
    }

    /// What seems missing may be a link to nothing, or a file in place of a folder.
    pub fn explain(&self, path: &str, unread: Unread) -> Unread {
        match unread {
            Unread::Missing if self.absolute(path).is_file() => Unread::Bad("it is not a folder".into()),
            Unread::Missing if self.absolute(path).is_symlink() => Unread::Bad("it links to nothing".into()),
            other => other,
        }
    }

    /// The files at any depth in a folder, relative to it and sorted, without the hidden ones.
    pub fn walk(&self, folder: &str) -> Result<Vec<String>, Unread> {
        self.inside(folder, |project, top| {
            let mut found = Vec::new();
            let mut pending = vec![(String::new(), 0)];
            while let Some((below, depth)) = pending.pop() {
                for entry in entries(project, &top.join(&below))? {
                    let path = paths::join(&below, &entry.name);
                    if !entry.is_folder {
                        found.push(path);
                    } else if depth < MAX_DEPTH {
                        pending.push((path, depth + 1));
                    }
                }
            }
            found.retain(|path| !self.is_closed(&paths::join(folder, path)));
            found.sort();
            Ok(found)
        })
    }

    /// `cap_std` also denies a link that is absolute, or that goes out and comes back in. Such a link ends inside, so
    /// `read` gets a second try with the place where it ends.
    fn inside<T>(&self, path: &str, read: impl Fn(&Dir, &Path) -> io::Result<T>) -> Result<T, Unread> {
        if self.is_closed(path) {
            return Err(Unread::Missing);
        }
        let (project, top) = (self.open()?, Path::new("."));
        match read(&project, &top.join(path)) {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                let resolved = self.absolute(path).canonicalize()?;
                let below = resolved
                    .strip_prefix(&self.root)
                    .map_err(|_| Unread::Bad("it links outside the project".into()))?;
                Ok(read(&project, &top.join(below))?)
            }
            outcome => Ok(outcome?),
        }
    }
}

fn entries(project: &Dir, folder: &Path) -> io::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for entry in project.read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if !name.starts_with('.') {
            let kind = entry.file_type()?;
            // Some network file systems list no types.
            let is_folder = kind.is_dir() || !kind.is_file() && entry.metadata().is_ok_and(|found| found.is_dir());
            entries.push(Entry { name, is_folder });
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

//! Locks between processes. The operating system frees one when its holder dies, so none expires by age.

use std::fs::{DirBuilder, File, TryLockError};
use std::path::Path;

use crate::{Error, Result};

/// A lock, held until it is dropped.
#[derive(Debug)]
pub struct FileLock(pub(crate) File);

impl FileLock {
    /// Waits for the lock.
    pub fn take(path: &Path) -> Result<Self> {
        let file = open(path)?;
        file.lock().map_err(Error::io("lock", path))?;
        Ok(Self(file))
    }

    /// Waits for a lock that any number may hold, but not beside an exclusive one.
    pub fn take_shared(path: &Path) -> Result<Self> {
        let file = open(path)?;
        file.lock_shared().map_err(Error::io("lock", path))?;
        Ok(Self(file))
    }

    /// The lock, or `None` while another holds it.
    pub fn try_take(path: &Path) -> Result<Option<Self>> {
        let file = open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(Error::io("lock", path)(error)),
        }
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        // Closing is not enough: a child that is being started shares the open file for a moment.
        let _ = self.0.unlock();
    }
}

pub(crate) fn open(path: &Path) -> Result<File> {
    if let Some(dir) = path.parent() {
        create_private_dir(dir)?;
    }
    File::options().create(true).truncate(false).write(true).open(path).map_err(Error::io("open", path))
}

/// Creates `dir` and its missing parents, for this user alone.
pub fn create_private_dir(dir: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(dir).map_err(Error::io("create", dir))
}

//! Writes below the OpenSpec folder that happen wholly or not at all.
//!
//! New content is staged under a hidden name and renamed into place, so no file is ever half written. Dropping a
//! transaction that was not committed undoes its steps, last first.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use parking_lot::{Mutex, MutexGuard};
use pincite_shared::{Error, Result};

use super::OpenSpec;
use crate::files::{self, Files};

/// Windows cannot lock a folder, so there this alone keeps writers apart.
static WRITER: Mutex<()> = Mutex::new(());

enum Undo {
    RemoveFolder(PathBuf),
    RemoveFile(PathBuf),
    Rename { from: PathBuf, to: PathBuf },
}

pub(super) struct Transaction<'a> {
    files: &'a Files,
    folder: &'static str,
    undo: Vec<Undo>,
    /// Earlier versions of replaced and deleted files, kept until the commit.
    kept: Vec<PathBuf>,
    _locks: (Option<File>, MutexGuard<'static, ()>),
}

impl<'a> Transaction<'a> {
    /// Waits for other writers. Read what the writes depend on only after this.
    pub fn begin(openspec: &OpenSpec<'a>) -> Self {
        let files = openspec.view.files;
        let writer = WRITER.lock();
        // Locking the folder itself keeps other processes out and leaves no lock file in the project.
        let folder_lock = File::open(files.root()).ok().filter(|folder| folder.lock().is_ok());
        Self { files, folder: openspec.folder, undo: Vec::new(), kept: Vec::new(), _locks: (folder_lock, writer) }
    }

    /// Where a path really is, provided that no link takes it out of the OpenSpec folder.
    pub fn place(&self, path: &str) -> Result<PathBuf> {
        let real = self.files.resolve(path)?;
        if !files::is_within(&real, &self.files.resolve(self.folder)?) {
            return Err(Error::forbidden(format!("{path} links outside {}/, so nothing was written", self.folder)));
        }
        Ok(self.files.absolute(&real))
    }

    pub fn write(&mut self, path: &str, text: &str) -> Result<()> {
        let target = self.place(path)?;
        self.make_parents(&target)?;
        let staged = hidden_sibling(&target);
        let mut file = File::create_new(&staged).map_err(Error::io("write", &target))?;
        self.undo.push(Undo::RemoveFile(staged.clone()));
        file.write_all(text.as_bytes()).and_then(|()| file.sync_all()).map_err(Error::io("write", &target))?;
        drop(file);
        let undo = if let Ok(old) = fs::metadata(&target) {
            fs::set_permissions(&staged, old.permissions()).map_err(Error::io("write", &target))?;
            let copy = hidden_sibling(&target);
            self.undo.push(Undo::RemoveFile(copy.clone()));
            fs::hard_link(&target, &copy)
                .or_else(|_| fs::copy(&target, &copy).map(drop))
                .map_err(Error::io("keep a copy of", &target))?;
            self.kept.push(copy.clone());
            Undo::Rename { from: copy, to: target.clone() }
        } else {
            Undo::RemoveFile(target.clone())
        };
        fs::rename(&staged, &target).map_err(Error::io("write", &target))?;
        self.undo.push(undo);
        Ok(())
    }

    /// Deletes a file, and on commit the folders that this leaves empty.
    pub fn delete(&mut self, path: &str) -> Result<()> {
        // The parent is resolved, not the file, so that a link is deleted rather than what it points to.
        let target = self.place(files::parent(path))?.join(files::file_name(path));
        let aside = hidden_sibling(&target);
        fs::rename(&target, &aside).map_err(Error::io("delete", &target))?;
        self.kept.push(aside.clone());
        self.undo.push(Undo::Rename { from: aside, to: target });
        Ok(())
    }

    pub fn rename(&mut self, from: &str, to: &str) -> Result<()> {
        let (from, to) = (self.place(from)?, self.place(to)?);
        self.make_parents(&to)?;
        fs::rename(&from, &to).map_err(Error::io("move", &from))?;
        self.undo.push(Undo::Rename { from: to, to: from });
        Ok(())
    }

    fn make_parents(&mut self, path: &Path) -> Result<()> {
        let missing: Vec<_> = path.ancestors().skip(1).take_while(|folder| !folder.is_dir()).collect();
        for folder in missing.into_iter().rev() {
            fs::create_dir(folder).map_err(Error::io("create", folder))?;
            self.undo.push(Undo::RemoveFolder(folder.to_owned()));
        }
        Ok(())
    }

    pub fn commit(mut self) {
        self.undo.clear();
        let specs = self.place(&format!("{}/specs", self.folder));
        for path in &self.kept {
            if let Err(error) = fs::remove_file(path) {
                tracing::warn!("could not remove {}: {error}", path.display());
            }
            let below_specs =
                |folder: &&Path| specs.as_ref().is_ok_and(|specs| folder.starts_with(specs) && folder != specs);
            // `remove_dir` refuses a folder that still holds something, which ends the climb.
            let _ = path.ancestors().skip(1).take_while(below_specs).try_for_each(fs::remove_dir);
        }
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        while let Some(step) = self.undo.pop() {
            let (result, path) = match &step {
                Undo::RemoveFolder(path) => (fs::remove_dir(path), path),
                Undo::RemoveFile(path) => (fs::remove_file(path), path),
                Undo::Rename { from, to } => (fs::rename(from, to), from),
            };
            if let Some(error) = result.err().filter(|error| error.kind() != std::io::ErrorKind::NotFound) {
                tracing::error!("could not undo a write, so {} was left behind: {error}", path.display());
                // Going on would delete the only copy of the earlier version.
                if matches!(step, Undo::Rename { .. }) {
                    return;
                }
            }
        }
    }
}

/// A name that OpenSpec and our index both pass over.
pub(super) fn hidden_name() -> String {
    format!(".pincite-{:016x}", rand::random::<u64>())
}

fn hidden_sibling(path: &Path) -> PathBuf {
    path.with_file_name(hidden_name())
}

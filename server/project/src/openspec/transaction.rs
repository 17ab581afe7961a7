//! Writes below the OpenSpec folder that happen wholly or not at all.
//!
//! New content is staged under a hidden name and renamed into place, so no file is ever half written. Dropping a
//! transaction that was not committed undoes its steps, last first.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, OpenOptions};
use parking_lot::{Mutex, MutexGuard};
use pincite_shared::{Error, Result};

use super::root::OpenSpec;
use crate::folder::Folder;
use crate::paths;

/// Windows cannot lock a folder, so there this alone keeps writers apart.
static WRITER: Mutex<()> = Mutex::new(());

enum Undo {
    RemoveFolder(PathBuf),
    RemoveFile(PathBuf),
    Rename { from: PathBuf, to: PathBuf },
}

pub(super) struct Transaction<'a> {
    folder: &'a Folder,
    /// Every write goes through this handle, by a path relative to it.
    project: Dir,
    openspec: &'static str,
    undo: Vec<Undo>,
    /// Earlier versions of replaced and deleted files, kept until the commit.
    kept: Vec<PathBuf>,
    _locks: (Option<File>, MutexGuard<'static, ()>),
}

impl<'a> Transaction<'a> {
    /// Waits for other writers. Read what the writes depend on only after this.
    pub fn begin(openspec: &OpenSpec<'a>) -> Result<Self> {
        let folder = openspec.view.folder;
        let writer = WRITER.lock();
        // Locking the folder itself keeps other processes out and leaves no lock file in the project.
        let folder_lock = File::open(folder.root()).ok().filter(|folder| folder.lock().is_ok());
        Ok(Self {
            folder,
            project: folder.open().map_err(Error::io("open", folder.root()))?,
            openspec: openspec.folder,
            undo: Vec::new(),
            kept: Vec::new(),
            _locks: (folder_lock, writer),
        })
    }

    /// Where in the project a path really is, provided that no link takes it out of the OpenSpec folder.
    pub fn place(&self, path: &str) -> Result<PathBuf> {
        let real = self.folder.resolve(path)?;
        if !paths::is_within(&real, &self.folder.resolve(self.openspec)?) {
            return Err(Error::forbidden(format!("{path} links outside {}/, so nothing was written", self.openspec)));
        }
        Ok(real.into())
    }

    pub fn write(&mut self, path: &str, text: &str) -> Result<()> {
        let target = self.place(path)?;
        self.make_parents(&target)?;
        let (staged, unwritten) = (hidden_sibling(&target), self.failure("write", &target));
        let mut file =
            self.project.open_with(&staged, OpenOptions::new().write(true).create_new(true)).map_err(&unwritten)?;
        self.undo.push(Undo::RemoveFile(staged.clone()));
        file.write_all(text.as_bytes()).and_then(|()| file.sync_all()).map_err(&unwritten)?;
        let undo = if let Ok(old) = self.project.metadata(&target) {
            file.set_permissions(old.permissions()).map_err(&unwritten)?;
            let copy = hidden_sibling(&target);
            self.undo.push(Undo::RemoveFile(copy.clone()));
            (self.project.hard_link(&target, &self.project, &copy))
                .or_else(|_| self.project.copy(&target, &self.project, &copy).map(drop))
                .map_err(self.failure("keep a copy of", &target))?;
            self.kept.push(copy.clone());
            Undo::Rename { from: copy, to: target.clone() }
        } else {
            Undo::RemoveFile(target.clone())
        };
        drop(file);
        self.project.rename(&staged, &self.project, &target).map_err(&unwritten)?;
        self.undo.push(undo);
        Ok(())
    }

    /// Deletes a file, and on commit the folders that this leaves empty.
    pub fn delete(&mut self, path: &str) -> Result<()> {
        // The parent is resolved, not the file, so that a link is deleted rather than what it points to.
        let target = self.place(paths::parent(path))?.join(paths::file_name(path));
        let aside = hidden_sibling(&target);
        self.project.rename(&target, &self.project, &aside).map_err(self.failure("delete", &target))?;
        self.kept.push(aside.clone());
        self.undo.push(Undo::Rename { from: aside, to: target });
        Ok(())
    }

    pub fn rename(&mut self, from: &str, to: &str) -> Result<()> {
        let (from, to) = (self.place(from)?, self.place(to)?);
        self.make_parents(&to)?;
        self.project.rename(&from, &self.project, &to).map_err(self.failure("move", &from))?;
        self.undo.push(Undo::Rename { from: to, to: from });
        Ok(())
    }

    fn make_parents(&mut self, path: &Path) -> Result<()> {
        let is_missing = |folder: &&Path| !folder.as_os_str().is_empty() && !self.project.is_dir(folder);
        let missing: Vec<_> = path.ancestors().skip(1).take_while(is_missing).collect();
        for folder in missing.into_iter().rev() {
            self.project.create_dir(folder).map_err(self.failure("create", folder))?;
            self.undo.push(Undo::RemoveFolder(folder.to_owned()));
        }
        Ok(())
    }

    /// For `map_err`: names the file by its whole path.
    fn failure(&self, verb: &'static str, path: &Path) -> impl Fn(io::Error) -> Error + use<> {
        let path = self.folder.root().join(path);
        move |error| Error::io(verb, &path)(error)
    }

    pub fn commit(mut self) {
        self.undo.clear();
        let specs = self.place(&format!("{}/specs", self.openspec));
        for path in &self.kept {
            if let Err(error) = self.project.remove_file(path) {
                tracing::warn!("could not remove {}: {error}", path.display());
            }
            let below_specs =
                |folder: &&Path| specs.as_ref().is_ok_and(|specs| folder.starts_with(specs) && folder != specs);
            // `remove_dir` refuses a folder that still holds something, which ends the climb.
            let _ =
                path.ancestors().skip(1).take_while(below_specs).try_for_each(|empty| self.project.remove_dir(empty));
        }
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        while let Some(step) = self.undo.pop() {
            let (result, path) = match &step {
                Undo::RemoveFolder(path) => (self.project.remove_dir(path), path),
                Undo::RemoveFile(path) => (self.project.remove_file(path), path),
                Undo::Rename { from, to } => (self.project.rename(from, &self.project, to), from),
            };
            if let Some(error) = result.err().filter(|error| error.kind() != io::ErrorKind::NotFound) {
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

//! Lists a root's files, each once, honouring `.gitignore`, `.pinciteignore` and the root's excludes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use pincite_shared::catalog::{Root, Stat};
use pincite_shared::{Error, Result};

use crate::Problem;

/// The hidden folders that a project's tools keep. They are read even if Git ignores them.
pub(crate) const PROJECT_FOLDERS: [&str; 3] = [".serena", ".openspec", ".project-brain"];

pub(crate) const IGNORE_FILE: &str = ".pinciteignore";

pub(crate) struct Found {
    pub path: PathBuf,
    pub source: String,
    pub stat: Stat,
}

#[derive(Default)]
pub(crate) struct Walk {
    pub files: Vec<Found>,
    pub skipped: Vec<Problem>,
    /// Folders and files that could not be looked at. Nothing below them has vanished.
    pub unreadable: Vec<Problem>,
}

/// The source of a path at or below the root's.
pub(crate) fn source_of(root: &Root, path: &Path) -> String {
    let below = path.strip_prefix(&root.path).unwrap_or(Path::new(""));
    below.iter().fold(root.name.clone(), |source, component| format!("{source}/{}", component.to_string_lossy()))
}

pub(crate) fn excludes(root: &Root) -> Result<Gitignore> {
    let invalid = |error| Error::invalid(format!("--exclude takes patterns such as `drafts/` or `*.tmp.md`: {error}"));
    let mut builder = GitignoreBuilder::new(&root.path);
    for pattern in &root.excludes {
        builder
            .add_line(
                None,
                pattern.strip_prefix("./").map_or_else(|| pattern.clone(), |rest| format!("/{rest}")).as_str(),
            )
            .map_err(invalid)?;
    }
    builder.build().map_err(invalid)
}

/// The files of `root` within `scopes`, in order of name. The `foreign` paths belong to others and are left out.
pub(crate) fn walk(root: &Root, scopes: &[PathBuf], foreign: &[PathBuf]) -> Result<Walk> {
    let mut walk = Walk::default();
    let mut linked = HashSet::new();
    let hidden = PROJECT_FOLDERS.iter().map(|name| root.path.join(name)).filter(|dir| root.project && dir.is_dir());
    for start in std::iter::once(root.path.clone()).chain(hidden.filter(|dir| !dir.is_symlink())) {
        let mut links: Vec<PathBuf> = Vec::new();
        for entry in walker(root, &start, scopes, foreign)? {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    walk.note(root, &error);
                    continue;
                }
            };
            let (path, source) = (entry.path(), source_of(root, entry.path()));
            if entry.path_is_symlink() {
                links.push(path.to_owned());
            }
            if entry.file_type().is_none_or(|kind| kind.is_dir()) || !scopes.iter().any(|scope| path.starts_with(scope))
            {
                continue;
            }
            // Two links can lead to one file outside the root.
            if links.iter().any(|link| path.starts_with(link))
                && !path.canonicalize().is_ok_and(|real| !real.starts_with(&root.path) && linked.insert(real))
            {
                continue;
            }
            match entry.metadata() {
                Ok(_) if path.to_str().is_none() => {
                    walk.unreadable.push(Problem::new(source, "its name is not valid Unicode; rename it"));
                }
                Ok(file) if file.is_file() => {
                    walk.files.push(Found { path: path.to_owned(), source, stat: Stat::from(&file) });
                }
                Ok(_) => walk.skipped.push(Problem::new(source, "it is not a regular file")),
                Err(error) => walk.note(root, &error),
            }
        }
    }
    Ok(walk)
}

fn walker(root: &Root, start: &Path, scopes: &[PathBuf], foreign: &[PathBuf]) -> Result<ignore::Walk> {
    let is_root = start == root.path;
    // Ignore files above the root count only within its repository.
    let in_repository = root.path.ancestors().any(|dir| dir.join(".git").exists());
    let (excludes, root, scopes, foreign) = (excludes(root)?, root.clone(), scopes.to_vec(), foreign.to_vec());
    Ok(WalkBuilder::new(start)
        .add_custom_ignore_filename(IGNORE_FILE)
        .ignore(false)
        .git_global(false)
        .git_ignore(is_root)
        .git_exclude(is_root)
        .require_git(in_repository)
        .parents(in_repository || !is_root)
        .follow_links(true)
        .sort_by_file_name(std::ffi::OsStr::cmp)
        .filter_entry(move |entry| {
            let (path, is_dir) = (entry.path(), entry.file_type().is_some_and(|kind| kind.is_dir()));
            let is_generated =
                is_dir && (entry.file_name() == "node_modules" || !is_root && entry.file_name() == "cache");
            // A link into the root or above it would repeat files. A project may be a stranger's, and is never left.
            let leads_away = |real: PathBuf| !real.starts_with(&root.path) && !root.path.starts_with(&real);
            scopes.iter().any(|scope| path.starts_with(scope) || scope.starts_with(path))
                && !is_generated
                && !foreign.iter().any(|other| other == path)
                && !excludes.matched_path_or_any_parents(path, is_dir).is_ignore()
                && (!entry.path_is_symlink() || !root.project && path.canonicalize().is_ok_and(leads_away))
        })
        .build())
}

impl Walk {
    fn note(&mut self, root: &Root, error: &ignore::Error) {
        // Anything but an I/O error is a loop of links or a bad line in an ignore file, and hides no file.
        let Some(cause) = error.io_error() else { return };
        let path = path_of(error).unwrap_or(&root.path);
        if cause.kind() != std::io::ErrorKind::NotFound && !path.is_symlink() {
            let reason = format!("it cannot be read ({}); check its permissions", cause.kind());
            self.unreadable.push(Problem::new(source_of(root, path), reason));
        } else if path.is_symlink() && !path.file_name().unwrap_or_default().to_string_lossy().starts_with('.') {
            self.skipped.push(Problem::new(source_of(root, path), "it is a link that leads nowhere"));
        }
    }
}

fn path_of(error: &ignore::Error) -> Option<&Path> {
    match error {
        ignore::Error::WithPath { path, .. } => Some(path),
        ignore::Error::WithDepth { err, .. } | ignore::Error::WithLineNumber { err, .. } => path_of(err),
        _ => None,
    }
}

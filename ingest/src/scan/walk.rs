//! Lists the files that a root's rules let in, each once.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Sender, channel};

use pincite_shared::catalog::{Folder, Root, Stat};

use crate::privacy::places::id_of;
use crate::run::report::{Ignored, Problem};
use crate::scan::cloud;
use crate::scan::links::follows;
use crate::scan::rules::{Matcher, Rules};
use crate::scan::source::source_of;

pub(crate) struct Found {
    pub path: PathBuf,
    pub source: String,
    pub stat: Stat,
    pub id: Option<u64>,
    /// The folders above it, from the root down.
    pub folders: Vec<Folder>,
}

#[derive(Default)]
pub(crate) struct Walk {
    pub files: Vec<Found>,
    pub skipped: Vec<Problem>,
    pub ignored: Vec<Ignored>,
    /// Folders and files that could not be looked at. Nothing below them has vanished.
    pub unreadable: Vec<Problem>,
}

/// The files of the root within `scopes`, in order of name.
pub(crate) fn walk(rules: &Rules, scopes: &[PathBuf]) -> Walk {
    let root = &rules.root;
    let (mut walk, mut matcher) = (Walk::default(), rules.matcher());
    let (mut linked, mut seen, mut entered) = (HashSet::new(), HashSet::new(), Vec::new());
    let (refuse, refused_links) = channel();
    for start in rules.starts().filter(|start| *start == root.path || start.is_dir() && !start.is_symlink()) {
        let mut links: Vec<PathBuf> = Vec::new();
        let mut folders = if start == root.path { Vec::new() } else { vec![Folder::at(&root.path)] };
        let start_depth = folders.len();
        for entry in walker(rules, &start, scopes, refuse.clone()) {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    walk.note(root, scopes, &mut matcher, &error);
                    continue;
                }
            };
            let (path, source) = (entry.path(), source_of(root, entry.path()));
            seen.insert(path.to_owned());
            if entry.path_is_symlink() {
                links.push(path.to_owned());
            }
            folders.truncate(start_depth + entry.depth());
            if entry.file_type().is_none_or(|kind| kind.is_dir()) {
                folders.push(Folder::at(path));
                entered.push(path.to_owned());
                continue;
            }
            if !scopes.iter().any(|scope| path.starts_with(scope)) {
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
                    let (stat, folders) = (Stat::from(&file), folders.clone());
                    walk.files.push(Found { path: path.to_owned(), source, stat, id: id_of(&file), folders });
                }
                Ok(_) => walk.skipped.push(Problem::new(source, "it is not a regular file")),
                Err(error) => walk.note(root, scopes, &mut matcher, &error),
            }
        }
    }
    let reason = if root.project {
        "it is a link out of the project, and is not followed; ingest what it leads to as a root of its own"
    } else {
        "it is a link out of the root, and is not followed; add --follow-links to follow such links"
    };
    walk.skipped.extend(refused_links.try_iter().map(|link: PathBuf| Problem::new(source_of(root, &link), reason)));
    let (ignored, mut evicted) = crate::scan::ignored::count(rules, &entered, &seen, |path| touches(scopes, path));
    evicted.retain(|path| !matcher.leaves_out(path, false));
    walk.skipped.extend(evicted.iter().map(|path| Problem::new(source_of(root, path), cloud::IN_ICLOUD)));
    walk.ignored = ignored;
    walk
}

fn walker(rules: &Rules, start: &Path, scopes: &[PathBuf], refuse: Sender<PathBuf>) -> ignore::Walk {
    let mut builder = rules.builder(start);
    let (rules, start, scopes) = (rules.clone(), start.to_owned(), scopes.to_vec());
    builder
        .sort_by_file_name(std::ffi::OsStr::cmp)
        .filter_entry(move |entry| {
            let (root, path) = (&rules.root, entry.path());
            let is_dir = entry.file_type().is_some_and(|kind| kind.is_dir());
            if !touches(&scopes, path) || rules.refuses(&start, path, is_dir) {
                return false;
            } else if !entry.path_is_symlink() {
                return true;
            }
            // A link into the root or above it would repeat files.
            let leads_away = |real: PathBuf| !real.starts_with(&root.path) && !root.path.starts_with(&real);
            let (leads_away, is_followed) = (path.canonicalize().is_ok_and(leads_away), follows(root, path));
            if leads_away && !is_followed {
                let _ = refuse.send(path.to_owned());
            }
            leads_away && is_followed
        })
        .build()
}

/// Whether `path` is in a scope, or on the way to one.
fn touches(scopes: &[PathBuf], path: &Path) -> bool {
    scopes.iter().any(|scope| path.starts_with(scope) || scope.starts_with(path))
}

impl Walk {
    fn note(&mut self, root: &Root, scopes: &[PathBuf], matcher: &mut Matcher, error: &ignore::Error) {
        // Anything but an I/O error is a loop of links or a bad line in an ignore file, and hides no file.
        let Some(cause) = error.io_error() else { return };
        let path = path_of(error).unwrap_or(&root.path);
        // The walker follows a link before it applies any rule, and cannot tell what a broken one stood for.
        let is_link = path.is_symlink();
        if is_link && (!touches(scopes, path) || matcher.leaves_out(path, false) || matcher.leaves_out(path, true)) {
            return;
        }
        if is_link && path.metadata().is_err_and(|error| root.project || error.kind() != ErrorKind::PermissionDenied) {
            self.skipped.push(Problem::new(source_of(root, path), "it is a link that leads nowhere"));
        } else if cause.kind() != ErrorKind::NotFound {
            let reason = format!("it cannot be read ({}); check its permissions", cause.kind());
            self.unreadable.push(Problem::new(source_of(root, path), reason));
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

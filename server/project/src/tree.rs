//! The names of all the project's files, for finding the one that a change calls by a bare name or a glob.

use std::collections::HashMap;
use std::path::Path;

use super::paths;

/// Walking further would take seconds, and a change's full paths are found without the tree.
const MAX_FILES: usize = 200_000;

/// Without hidden files, and without those that `.gitignore` or `.pinciteignore` exclude.
pub(super) struct Tree {
    /// Sorted paths, by their file's name up to its first dot, in lower case.
    by_stem: HashMap<String, Vec<String>>,
    /// All of them, sorted.
    paths: Vec<String>,
}

impl Tree {
    pub fn walk(root: &Path) -> Self {
        let mut walk = ignore::WalkBuilder::new(root);
        walk.require_git(false).parents(false).git_global(false).add_custom_ignore_filename(".pinciteignore");
        walk.filter_entry(|entry| entry.file_name() != "node_modules");
        let entries = walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
        let below =
            |entry: ignore::DirEntry| Some(paths::tidy(&entry.path().strip_prefix(root).ok()?.to_string_lossy()));
        Self::of(entries.filter_map(below).take(MAX_FILES).collect())
    }

    pub fn only(&self, is_wanted: impl Fn(&str) -> bool) -> Self {
        Self::of(self.paths.iter().filter(|path| is_wanted(path)).cloned().collect())
    }

    fn of(mut paths: Vec<String>) -> Self {
        paths.sort();
        let mut by_stem = HashMap::<_, Vec<_>>::new();
        for path in &paths {
            by_stem.entry(paths::stem(path).to_lowercase()).or_default().push(path.clone());
        }
        Self { by_stem, paths }
    }

    pub fn has(&self, path: &str) -> bool {
        self.paths.binary_search_by(|known| known.as_str().cmp(path)).is_ok()
    }

    /// The files that a mention could mean. Unity's `.meta` companions are never what is meant.
    pub fn named_like<'a>(&'a self, mention: &'a str) -> impl Iterator<Item = &'a str> {
        let (candidates, literal) = match mention.find(['*', '{']) {
            Some(wildcard) => (self.paths.as_slice(), &mention[..wildcard]),
            None => (self.by_stem.get(&paths::stem(mention).to_lowercase()).map_or(&[][..], Vec::as_slice), ""),
        };
        candidates
            .iter()
            .map(String::as_str)
            .filter(move |path| path.contains(literal) && !paths::has_extension(path, "meta"))
    }
}

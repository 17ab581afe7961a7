//! What a root leaves out: hidden and generated files, and what `.gitignore`, `.pinciteignore` or its excludes name.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use ignore::{IncrementalIgnore, WalkBuilder};
use pincite_shared::catalog::Root;
use pincite_shared::{Error, Result};

/// The hidden folders that a project's tools keep. They are read even if Git ignores them.
const PROJECT_FOLDERS: [&str; 3] = [".serena", ".openspec", ".project-brain"];

pub(crate) const IGNORE_FILE: &str = ".pinciteignore";

#[derive(Clone)]
pub(crate) struct Rules {
    pub root: Root,
    excludes: Gitignore,
    /// Paths that belong to others: inner roots, and the data folder.
    foreign: Vec<PathBuf>,
}

impl Rules {
    pub fn new(root: &Root, foreign: Vec<PathBuf>) -> Result<Self> {
        let invalid =
            |error| Error::invalid(format!("--exclude takes patterns such as `drafts/` or `*.tmp.md`: {error}"));
        let mut builder = GitignoreBuilder::new(&root.path);
        for pattern in &root.excludes {
            let pattern = pattern.strip_prefix("./").map_or_else(|| pattern.clone(), |rest| format!("/{rest}"));
            builder.add_line(None, &pattern).map_err(invalid)?;
        }
        Ok(Self { root: root.clone(), excludes: builder.build().map_err(invalid)?, foreign })
    }

    /// The places that are each walked under rules of their own. The root is the first.
    pub fn starts(&self) -> impl Iterator<Item = PathBuf> {
        let hidden = PROJECT_FOLDERS.iter().filter(|_| self.root.project).map(|name| self.root.path.join(name));
        std::iter::once(self.root.path.clone()).chain(hidden)
    }

    /// A walk of `start` that honours the ignore files. The other rules are in [`Self::refuses`].
    pub fn builder(&self, start: &Path) -> WalkBuilder {
        let is_root = start == self.root.path;
        // Ignore files above the root count only within its repository.
        let in_repository = self.root.path.ancestors().any(|dir| dir.join(".git").exists());
        let mut builder = WalkBuilder::new(start);
        builder
            .add_custom_ignore_filename(IGNORE_FILE)
            .ignore(false)
            .git_global(false)
            .git_ignore(is_root)
            .git_exclude(is_root)
            .require_git(in_repository)
            .parents(in_repository || !is_root)
            .follow_links(true);
        builder
    }

    /// Whether a rule that is in no ignore file leaves out this entry, which is below `start`.
    pub fn refuses(&self, start: &Path, path: &Path, is_dir: bool) -> bool {
        let is_generated = path.ends_with("node_modules") || start != self.root.path && path.ends_with("cache");
        is_dir && is_generated
            || self.foreign.iter().any(|other| other == path)
            || self.excludes.matched_path_or_any_parents(path, is_dir).is_ignore()
    }

    pub fn matcher(&self) -> Matcher {
        let ignores = self.starts().flat_map(|start| self.builder(&start).build_matchers()).collect();
        Matcher { rules: self.clone(), ignores }
    }
}

/// Applies the rules to single paths, which need not exist. It reads each ignore file once, and sees no later edit.
pub(crate) struct Matcher {
    rules: Rules,
    ignores: Vec<IncrementalIgnore>,
}

impl Matcher {
    /// Whether the rules leave out `path` or a folder above it.
    pub fn leaves_out(&mut self, path: &Path, is_dir: bool) -> bool {
        let Some(ignore) = self.ignores.iter_mut().rfind(|ignore| path.starts_with(ignore.root())) else {
            return false;
        };
        let start = ignore.root().to_owned();
        let mut places = path.ancestors().take_while(|place| *place != start);
        path.strip_prefix(&start).is_ok_and(|below| ignore.matched(below, is_dir).is_ignore())
            || places.any(|place| self.rules.refuses(&start, place, is_dir || place != path))
    }
}

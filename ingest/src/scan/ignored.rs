//! Counts what a root's rules leave out, by the rule that does it, so that no file goes missing in silence.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::run::report::Ignored;
use crate::scan::cloud;
use crate::scan::rules::{IGNORE_FILE, Rules};
use crate::scan::source::source_of;

/// How many entries of ignored folders one walk counts. A build's output can have millions.
const MAX_COUNTED: usize = 20_000;

/// What is in the `folders` that a walk entered, but not among what it `saw`. `is_wanted` keeps it to the walk's scopes.
///
/// The files that placeholders stand for are given apart.
pub(crate) fn count(
    rules: &Rules,
    folders: &[PathBuf],
    saw: &HashSet<PathBuf>,
    is_wanted: impl Fn(&Path) -> bool,
) -> (Vec<Ignored>, Vec<PathBuf>) {
    let mut evicted = Vec::new();
    let (mut by_rule, mut files, mut budget) = (BTreeMap::new(), IgnoreFiles::default(), MAX_COUNTED);
    for folder in folders {
        let mut entries: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().collect();
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            let (path, is_dir) = (entry.path(), entry.file_type().is_ok_and(|kind| kind.is_dir()));
            if let Some(original) = cloud::original_of(&path).filter(|original| cloud::is_evicted(original)) {
                evicted.extend(is_wanted(&original).then_some(original));
                continue;
            }
            let is_own = [".git", ".gitignore", IGNORE_FILE].iter().any(|name| path.ends_with(name));
            if saw.contains(&path) || is_own || rules.is_foreign(&path) || !is_wanted(&path) {
                continue;
            }
            let rule = rules.own_rule(&rules.root.path, &path, is_dir).map(str::to_owned);
            let rule =
                rule.or_else(|| files.naming(&path, is_dir)).or_else(|| Rules::hidden_rule(&path).map(Into::into));
            let Some(rule) = rule else { continue };
            let blank = || Ignored::new(&rule, &source_of(&rules.root, &path));
            let ignored = by_rule.entry(rule.clone()).or_insert_with(blank);
            let (count, is_cut) = if is_dir { files_below(path.clone(), &mut budget) } else { (1, false) };
            (ignored.files, ignored.has_more) = (ignored.files + count, ignored.has_more || is_cut);
        }
    }
    (by_rule.into_values().filter(|ignored| ignored.files > 0 || ignored.has_more).collect(), evicted)
}

/// How many there are, and whether the `budget` ran out first.
fn files_below(top: PathBuf, budget: &mut usize) -> (usize, bool) {
    let (mut folders, mut files) = (vec![top], 0);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let Some(left) = budget.checked_sub(1) else { return (files, true) };
            *budget = left;
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(entry.path());
            } else {
                files += 1;
            }
        }
    }
    (files, false)
}

#[derive(Default)]
struct IgnoreFiles(HashMap<PathBuf, Gitignore>);

impl IgnoreFiles {
    /// The nearest ignore file that names `path`.
    fn naming(&mut self, path: &Path, is_dir: bool) -> Option<String> {
        for name in [IGNORE_FILE, ".gitignore", ".git/info/exclude"] {
            for folder in path.ancestors().skip(1) {
                let file = folder.join(name);
                let patterns = self.0.entry(file.clone()).or_insert_with(|| {
                    let mut builder = GitignoreBuilder::new(folder);
                    builder.add(&file);
                    builder.build().unwrap_or_else(|_| Gitignore::empty())
                });
                if patterns.matched_path_or_any_parents(path, is_dir).is_ignore() {
                    return Some(format!("{} names them", file.display()));
                }
            }
        }
        None
    }
}

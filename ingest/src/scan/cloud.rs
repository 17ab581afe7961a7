//! What programs that sync a folder leave in it: copies of a file in conflict, and placeholders.

use std::path::{Path, PathBuf};

use pincite_read::pattern;

pub(crate) const CONFLICT: &str = "it is a sync program's conflicted copy; merge it into its original, or rename it";

pub(crate) const IN_ICLOUD: &str =
    "it is only in iCloud, and what was indexed of it is kept; choose Keep Downloaded in Finder to have it read";

/// Whether Dropbox, Syncthing, Nextcloud, ownCloud, Seafile or Obsidian Sync gave a file this name.
pub(crate) fn is_conflicted(name: &str) -> bool {
    pattern!(
        r"(?ix) [._] (?:sync-)? conflict-[0-9]{8}-[0-9]{6}
        | \( [^()]* (?: conflicted\ copy | in\ konflikt\ stehende\ kopie | copie\ en\ conflit | copia\ en\ conflicto
                      | copia\ in\ conflitto | cópia\ em\ conflito | SFConflict ) [^()]* \)"
    )
    .is_match(name)
}

/// The file that `path` stands for, if it has the name of a placeholder.
pub(crate) fn original_of(path: &Path) -> Option<PathBuf> {
    let name = path.file_name()?.to_str()?.strip_prefix('.')?.strip_suffix(".icloud")?;
    (!name.is_empty()).then(|| path.with_file_name(name))
}

/// Whether iCloud has put a placeholder in the place of `path`, to save room.
pub(crate) fn is_evicted(path: &Path) -> bool {
    let placeholder = |name: &std::ffi::OsStr| path.with_file_name(format!(".{}.icloud", name.display()));
    path.file_name().is_some_and(|name| placeholder(name).is_file()) && !path.exists()
}

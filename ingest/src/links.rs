//! Which links out of a root are followed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use pincite_shared::catalog::{FileRecord, Head, Root, file_label};
use pincite_shared::store::Filter;
use pincite_shared::{Collection, Result};

/// Whether a root follows the link at this path, if that leads out of it. A project may be a stranger's, and never does.
pub(crate) fn follows(root: &Root, link: &Path) -> bool {
    let kept = link.strip_prefix(&root.path).ok().and_then(|below| root.kept_links.as_ref()?.get(below));
    !root.project && (root.follow_links || kept.is_some_and(|kept| link.read_link().is_ok_and(|now| now == *kept)))
}

/// The links through which a root of an earlier release has documents, each with its target.
pub(crate) fn in_use(collection: &Collection, root: &Root, files: &[FileRecord]) -> Result<BTreeMap<PathBuf, PathBuf>> {
    let mut links = BTreeMap::new();
    for file in files.iter().filter(|file| file.documents > 0) {
        let path = file.path(&root.path);
        for link in path.ancestors().take_while(|place| *place != root.path) {
            if let (Ok(below), Ok(target)) = (link.strip_prefix(&root.path), link.read_link())
                && !links.contains_key(below)
                && was_read_through(collection, root, file, link)?
            {
                links.insert(below.to_owned(), target);
            }
        }
    }
    Ok(links)
}

/// False for a link that has taken the place of a file or folder since it was read.
fn was_read_through(collection: &Collection, root: &Root, file: &FileRecord, link: &Path) -> Result<bool> {
    if !file.is_stale(&root.path, Some(&file.machine)) {
        return Ok(true);
    }
    let made = link.symlink_metadata().and_then(|link| link.modified()).ok();
    let made_ms = made.and_then(|time| time.duration_since(UNIX_EPOCH).ok()).map_or(u128::MAX, |it| it.as_millis());
    let heads: Vec<Head> =
        collection.store().read(|points| points.records(&Filter::label(file_label(&file.source))))?;
    // A version starts with the time at which it was stored.
    let stored_ms = |head: &Head| u128::from_str_radix(head.version.get(..12)?, 16).ok();
    Ok(heads.iter().filter_map(stored_ms).any(|stored_ms| made_ms <= stored_ms))
}

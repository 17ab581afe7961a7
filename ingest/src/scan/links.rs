//! Which links out of a root are followed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use pincite_shared::catalog::{FileRecord, Root};

/// Whether a root follows the link at this path, if that leads out of it. A project may be a stranger's, and never does.
pub(crate) fn follows(root: &Root, link: &Path) -> bool {
    let kept = link.strip_prefix(&root.path).ok().and_then(|below| root.kept_links.as_ref()?.get(below));
    !root.project && (root.follow_links || kept.is_some_and(|kept| link.read_link().is_ok_and(|now| now == *kept)))
}

/// The links through which a root of an earlier release has documents, each with its target.
pub(crate) fn in_use(root: &Root, files: &[FileRecord]) -> BTreeMap<PathBuf, PathBuf> {
    let mut links = BTreeMap::new();
    for file in files.iter().filter(|file| file.documents > 0) {
        let path = file.path(&root.path);
        for link in path.ancestors().take_while(|place| *place != root.path) {
            if let (Ok(below), Ok(target)) = (link.strip_prefix(&root.path), link.read_link())
                && !links.contains_key(below)
                && was_read_through(root, file, link)
            {
                links.insert(below.to_owned(), target);
            }
        }
    }
    links
}

/// False for a link that has taken the place of a file or folder since it was read.
fn was_read_through(root: &Root, file: &FileRecord, link: &Path) -> bool {
    let made = link.symlink_metadata().and_then(|link| link.modified()).ok();
    let stored = file.stored_ms.map(|ms| UNIX_EPOCH + Duration::from_millis(ms + 1));
    !file.is_stale(&root.path, Some(&file.machine)) || made.zip(stored).is_some_and(|(made, stored)| made < stored)
}

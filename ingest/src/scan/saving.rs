//! Waits out a save. Vim renames a file away, or cuts it to nothing, before it writes the new text.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use pincite_shared::catalog::FileRecord;

use crate::scan::walk::{Found, Walk};

/// A file that stays missing or empty for this long is not being saved.
const LONGEST_SAVE: Duration = Duration::from_secs(1);
const PAUSE: Duration = Duration::from_millis(50);

/// Looks again while any file with documents is missing or empty, and puts those that come back into `walk`.
pub(crate) fn outwait(walk: &mut Walk, known: &HashMap<String, FileRecord>, look_again: impl Fn() -> Walk) {
    let has_bytes = |found: &Found| found.stat.size > 0;
    let mut doubtful: HashSet<&String> =
        known.values().filter(|file| file.documents > 0 && !file.is_missing).map(|file| &file.source).collect();
    for found in walk.files.iter().filter(|found| has_bytes(found)) {
        doubtful.remove(&found.source);
    }
    let (mut returned, deadline) = (Vec::new(), Instant::now() + LONGEST_SAVE);
    while !doubtful.is_empty() && Instant::now() < deadline {
        std::thread::sleep(PAUSE);
        returned
            .extend(look_again().files.into_iter().filter(|found| has_bytes(found) && doubtful.remove(&found.source)));
    }
    let sources: HashSet<&String> = returned.iter().map(|found| &found.source).collect();
    walk.files.retain(|found| !sources.contains(&found.source));
    walk.files.extend(returned);
}

#[cfg(test)]
mod tests {
    use pincite_shared::catalog::Stat;

    use super::*;

    fn walk_of(files: &[(&str, u64)]) -> Walk {
        let found = |&(source, size): &(&str, u64)| Found {
            path: source.into(),
            source: source.into(),
            stat: Stat { size, ..Stat::default() },
            id: None,
            folders: Vec::new(),
        };
        Walk { files: files.iter().map(found).collect(), ..Walk::default() }
    }

    #[test]
    fn files_that_come_back_are_found_and_the_others_stay_missing_or_empty() {
        let record = |source: &str| FileRecord { source: source.into(), documents: 1, ..FileRecord::default() };
        let known = ["renamed", "cut", "emptied", "deleted"].map(|source| (source.to_owned(), record(source))).into();
        let mut walk = walk_of(&[("cut", 0), ("emptied", 0)]);
        outwait(&mut walk, &known, || walk_of(&[("renamed", 5), ("cut", 7), ("emptied", 0)]));
        let sizes: Vec<_> = walk.files.iter().map(|found| (found.source.as_str(), found.stat.size)).collect();
        assert_eq!(sizes, [("emptied", 0), ("renamed", 5), ("cut", 7)]);
    }
}

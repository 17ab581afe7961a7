//! Turns the system's file events into the paths that need another look.
//!
//! `notify-debouncer-full` does not serve here. It is silent about a file for as long as that file keeps changing, and
//! about the old name of a file that is saved and then renamed at once.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded};
use notify::event::{AccessKind, AccessMode};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;

use crate::scan::cloud;
use crate::scan::rules::{IGNORE_FILE, Matcher};

/// Editors save in several steps, so a burst ends after this much quiet, or after `MAX_DELAY` without any.
const QUIET: Duration = Duration::from_millis(150);
const MAX_DELAY: Duration = Duration::from_millis(600);

/// With more changed paths than this, walking everything is quicker.
const MAX_SCOPES: usize = 200;

/// Events past this many are dropped, and everything is walked in their place. A save makes about five.
const MAX_QUEUED_EVENTS: usize = 4096;

/// Decides which events matter.
pub(crate) struct Sieve {
    /// The watched path.
    pub top: PathBuf,
    /// The data folder, to which every run writes.
    pub data: PathBuf,
    /// The root's rules, once a run has found the root.
    pub matcher: Mutex<Option<Matcher>>,
}

impl Sieve {
    /// What must be looked at again when `path` has changed, if anything.
    fn scope_of<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        let is_ignore_file = path.ends_with(IGNORE_FILE)
            || path.ends_with(".gitignore")
            || pincite_read::serena::PROJECT_FILES.iter().any(|file| path.ends_with(file));
        let scope = if is_ignore_file { path.parent()? } else { path };
        // What has gone may have been a file or a folder.
        let is_left_out = |matcher: &mut Matcher| {
            matcher.leaves_out(scope, true) && (scope.is_dir() || matcher.leaves_out(scope, false))
                || matcher.leaves_out(scope, false) && scope.is_file()
        };
        let is_ours = scope.starts_with(&self.top) && !scope.starts_with(&self.data);
        (is_ours && !self.matcher.lock().as_mut().is_some_and(is_left_out)).then_some(scope)
    }
}

/// The events since its making. Dropping it drops those that wait.
pub(crate) struct Subscription {
    _watcher: RecommendedWatcher,
    inbox: Inbox,
}

impl Subscription {
    /// `None` if the system will not watch the path.
    pub fn new(sieve: &Arc<Sieve>) -> Option<Self> {
        let top = sieve.top.as_path();
        // A file is watched through its folder, since editors replace it with another.
        let (dir, mode) =
            if top.is_dir() { (top, RecursiveMode::Recursive) } else { (top.parent()?, RecursiveMode::NonRecursive) };
        let (post, inbox) = mailbox(Arc::clone(sieve));
        notify::recommended_watcher(move |event| post.deliver(event))
            .and_then(|mut watcher| watcher.watch(dir, mode).map(|()| Self { _watcher: watcher, inbox }))
            .inspect_err(|error| tracing::info!("{} is polled, since it sends no events: {error}", top.display()))
            .ok()
    }

    /// The paths that change in the next burst. `None` when everything needs a look, as it does at `deadline`.
    pub fn changes(&self, deadline: Instant) -> Option<BTreeSet<PathBuf>> {
        self.inbox.changes(deadline)
    }
}

struct Post {
    sieve: Arc<Sieve>,
    changed: Sender<PathBuf>,
    has_overflowed: Arc<AtomicBool>,
}

struct Inbox {
    changed: Receiver<PathBuf>,
    has_overflowed: Arc<AtomicBool>,
}

fn mailbox(sieve: Arc<Sieve>) -> (Post, Inbox) {
    let ((sender, receiver), has_overflowed) = (bounded(MAX_QUEUED_EVENTS), Arc::new(AtomicBool::new(false)));
    let post = Post { sieve, changed: sender, has_overflowed: Arc::clone(&has_overflowed) };
    (post, Inbox { changed: receiver, has_overflowed })
}

impl Post {
    /// Never waits, since the system's own queue would overflow meanwhile.
    fn deliver(&self, event: notify::Result<notify::Event>) {
        // Reading a file is an event too, and a run reads files.
        let is_reading = |kind| matches!(kind, EventKind::Access(how) if how != AccessKind::Close(AccessMode::Write));
        let paths = match event {
            Ok(event) if is_reading(event.kind) => return,
            Ok(event) if !event.need_rescan() => event.paths,
            _ => vec![self.sieve.top.clone()],
        };
        // When a placeholder goes, so may the file that it stands for.
        let paths: Vec<PathBuf> = paths.into_iter().map(|path| cloud::original_of(&path).unwrap_or(path)).collect();
        for scope in paths.iter().filter_map(|path| self.sieve.scope_of(path)) {
            if self.changed.try_send(scope.to_owned()).is_err() {
                self.has_overflowed.store(true, Ordering::Relaxed);
            }
        }
    }
}

impl Inbox {
    fn changes(&self, deadline: Instant) -> Option<BTreeSet<PathBuf>> {
        let mut changed = BTreeSet::from([self.changed.recv_deadline(deadline).ok()?]);
        let first = Instant::now();
        while first.elapsed() < MAX_DELAY
            && let Ok(path) = self.changed.recv_timeout(QUIET)
        {
            changed.insert(path);
        }
        let is_complete = !self.has_overflowed.load(Ordering::Relaxed);
        (is_complete && changed.len() <= MAX_SCOPES && first < deadline).then_some(changed)
    }
}

#[cfg(test)]
mod tests {
    use pincite_shared::catalog::Root;

    use super::*;
    use crate::scan::rules::Rules;

    fn project(top: &Path) -> Arc<Sieve> {
        let root = Root { path: top.to_owned(), excludes: vec!["drafts/".into()], project: true, ..Root::default() };
        let matcher = Mutex::new(Some(Rules::new(&root, Vec::new()).unwrap().matcher()));
        Arc::new(Sieve { top: top.to_owned(), data: top.join("data"), matcher })
    }

    #[test]
    fn only_what_a_walk_would_read_wakes_the_watcher() {
        let dir = tempfile::tempdir().unwrap();
        std::fs::create_dir(dir.path().join("target")).unwrap();
        std::fs::write(dir.path().join(".gitignore"), "target/\n/[Ll]ibrary/\n.serena/\n*.log\n").unwrap();
        let sieve = project(dir.path());
        let scope_of = |path: &str| sieve.scope_of(&dir.path().join(path)).map(Path::to_owned);
        for path in [
            "target",
            "target/debug/a.rs",
            "target/.gitignore",
            "Library/a.json",
            "web/node_modules/a.js",
            "drafts/a.md",
            "run.log",
            ".git/index",
            ".a.md.swp",
            ".serena/cache/a.json",
            "data/a.sqlite",
        ] {
            assert_eq!(scope_of(path), None, "{path}");
        }
        for path in ["a.md", "src/Library/a.cs", "src/cache/a.cs", ".serena", ".serena/memories/a.md"] {
            assert_eq!(scope_of(path), Some(dir.path().join(path)), "{path}");
        }
        assert_eq!(scope_of("src/.pinciteignore"), Some(dir.path().join("src")));
    }

    #[test]
    fn events_that_nobody_takes_are_bounded_and_call_for_a_whole_walk() {
        let dir = tempfile::tempdir().unwrap();
        let (post, inbox) = mailbox(project(dir.path()));
        let save = || post.deliver(Ok(notify::Event::new(EventKind::Any).add_path(dir.path().join("a.md"))));
        let far = Instant::now() + Duration::from_hours(1);
        save();
        assert_eq!(inbox.changes(far), Some([dir.path().join("a.md")].into()));
        (0..2 * MAX_QUEUED_EVENTS).for_each(|_| save());
        assert_eq!(inbox.changed.len(), MAX_QUEUED_EVENTS);
        assert_eq!(inbox.changes(far), None);
    }
}

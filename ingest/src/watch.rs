//! Keeps a path current as its files change.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use notify::event::{AccessKind, AccessMode};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use pincite_shared::{Collection, Error, Result};

use crate::job::Job;
use crate::walk::{IGNORE_FILE, PROJECT_FOLDERS};
use crate::{Options, Report, roots, sync};

/// Editors save in several steps, so a run starts after this much quiet, or after `MAX_DELAY` without any.
const QUIET: Duration = Duration::from_millis(150);
const MAX_DELAY: Duration = Duration::from_millis(600);

/// Everything is looked at this often, for changes that send no event, as on a network drive.
const RESCAN: Duration = Duration::from_mins(1);

/// The wait after a run that could not go on, and between runs when there are no events to be had.
const RETRY: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_secs(1);

/// With more changed paths than this, walking everything is quicker.
const MAX_SCOPES: usize = 200;

/// What a watcher tells its owner.
#[derive(Debug)]
#[non_exhaustive]
pub enum WatchEvent<'a> {
    /// A run ended. The first one has covered the whole path.
    Synced(&'a Report),
    /// A run could not go on. It is tried again shortly.
    Failed(&'a Error),
}

/// Ingests `path`, and again whenever something in it changes, until `observe` breaks.
pub fn watch(
    collection: &Collection,
    path: &Path,
    options: &Options,
    mut observe: impl FnMut(WatchEvent) -> ControlFlow<()>,
) -> Result<()> {
    let path = roots::canonical(path)?;
    let (sender, events) = channel();
    let (mut options, mut watcher) = (options.clone(), None);
    let mut scopes = BTreeSet::from([path.clone()]);
    let mut rescan_at = Instant::now();
    loop {
        if scopes.contains(&path) {
            // Before the walk, so that no change falls between them. The folder may also be a new one by now.
            drop(watcher.replace(subscribe(collection, &path, sender.clone())));
            rescan_at = Instant::now() + RESCAN;
        }
        let outcome = run(collection, &path, &options, &scopes);
        if observe(outcome.as_ref().map_or_else(WatchEvent::Failed, WatchEvent::Synced)).is_break() {
            return Ok(());
        }
        if outcome.is_err() {
            std::thread::sleep(RETRY);
            scopes = BTreeSet::from([path.clone()]);
            continue;
        }
        options = options.without_root_changes();
        let has_events = matches!(watcher, Some(Some(_))) && path.exists();
        scopes = changes(&events, if has_events { rescan_at } else { Instant::now() + POLL });
        if scopes.is_empty() || scopes.len() > MAX_SCOPES {
            scopes = BTreeSet::from([path.clone()]);
        }
    }
}

fn run(collection: &Collection, path: &Path, options: &Options, scopes: &BTreeSet<PathBuf>) -> Result<Report> {
    let job = Job::new(collection, options)?;
    let mut report = Report::default();
    for mut target in roots::resolve_all(&job, &[path.to_owned()], &mut report)? {
        if target.root.complete || target.root.path != path {
            target.scopes = scopes.iter().cloned().collect();
        }
        sync::sync(&job, &target, &mut report)?;
    }
    crate::finish::finish(&job, report)
}

/// The paths that change in the next burst of events. None if `deadline` comes first.
fn changes(events: &Receiver<PathBuf>, deadline: Instant) -> BTreeSet<PathBuf> {
    let mut changed = BTreeSet::from_iter(events.recv_timeout(deadline.saturating_duration_since(Instant::now())));
    let first = Instant::now();
    while !changed.is_empty() && first.elapsed() < MAX_DELAY {
        let Ok(path) = events.recv_timeout(QUIET) else { break };
        changed.insert(path);
    }
    changed
}

fn subscribe(collection: &Collection, path: &Path, changed: Sender<PathBuf>) -> Option<RecommendedWatcher> {
    let (top, data) = (path.to_owned(), roots::canonical(collection.data_dir()).ok()?);
    let handler = move |event: notify::Result<notify::Event>| {
        let paths = match event {
            // Reading a file is an event too, and a run reads files.
            Ok(event) if matches!(event.kind, EventKind::Access(kind) if kind != AccessKind::Close(AccessMode::Write)) =>
            {
                vec![]
            }
            Ok(event) if !event.need_rescan() => event.paths,
            _ => vec![top.clone()],
        };
        for scope in paths.iter().filter(|path| !path.starts_with(&data)).filter_map(|path| scope_of(&top, path)) {
            let _ = changed.send(scope);
        }
    };
    // A file is watched through its folder, since editors replace it with another.
    let (dir, mode) =
        if path.is_dir() { (path, RecursiveMode::Recursive) } else { (path.parent()?, RecursiveMode::NonRecursive) };
    let watcher =
        notify::recommended_watcher(handler).and_then(|mut watcher| watcher.watch(dir, mode).map(|()| watcher));
    watcher.inspect_err(|error| tracing::info!("{} is polled, since it sends no events: {error}", path.display())).ok()
}

/// What must be looked at again when `path` has changed, if anything.
fn scope_of(top: &Path, path: &Path) -> Option<PathBuf> {
    let is_ignore_file = path.ends_with(IGNORE_FILE) || path.ends_with(".gitignore");
    let scope = if is_ignore_file { path.parent()? } else { path };
    let mut names = scope.strip_prefix(top).ok()?.iter().map(|name| name.to_string_lossy());
    let is_hidden = names.any(|name| name.starts_with('.') && !PROJECT_FOLDERS.contains(&&*name));
    (!is_hidden).then(|| scope.to_owned())
}

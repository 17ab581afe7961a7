//! Gives stored documents the access that their places and traces call for.
//!
//! It works from the stored texts, so a file that is out of reach is no exception. A change is recorded before it is
//! applied, so the next job finishes one that was killed.

use pincite_read::Format;
use pincite_shared::Result;
use pincite_shared::access::{Access, Visibility};
use pincite_shared::catalog::{Documents, Head, Import, Place, Root};

use crate::pipeline::commit::{self, Change};
use crate::pipeline::stored;
use crate::pipeline::{Feed, Plan};
use crate::privacy::guard::{Guard, plain_access};
use crate::privacy::places::{Places, describe, id_at, place_of, visibility_of};
use crate::privacy::traces;
use crate::run::job::Job;
use crate::run::progress::Progress;
use crate::run::report::{Problem, Report};

/// Which files are judged by their stored text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    /// Those whose place has changed. What is public already stays so, whoever has a copy.
    Changed,
    /// All, for a store that is older than its traces.
    Everything,
}

/// Brings every root level with the places, and gives those. It writes nothing if they are level.
pub(crate) fn protect(job: &Job, depth: Depth, report: &mut Report) -> Result<Places> {
    let places = Places::change(job, |places| {
        // A restricted root is a place of its own from now on, whichever release or run made it.
        for root in job.all::<Root>()? {
            if root.access.as_ref().is_some_and(|it| !it.is_nobodys()) && places.get(&place_of(&root)).is_none() {
                places.set(&place_of(&root), root.access.clone());
            }
        }
        places.note_folders();
        Ok(())
    })?;
    if job.options.dry_run {
        return Ok(places);
    }
    let changed: Vec<&Place> = places.0.iter().filter(|place| !place.is_applied).collect();
    for root in job.all::<Root>()? {
        let is_due = root.is_changing_access || root.access != places.access_at(&place_of(&root));
        if is_due || !changed.is_empty() || depth == Depth::Everything {
            let _lock = stored::lock(job, &root.name)?;
            apply(job, &root.name, depth, report)?;
        }
    }
    if changed.is_empty() {
        return Ok(places);
    }
    Places::change(job, |places| {
        places.0.iter_mut().for_each(|place| place.is_applied |= changed.contains(&&*place));
        // A public place matters only inside a restricted one.
        let all = places.clone();
        let is_inside = |place: &Place| place.path.parent().and_then(|parent| all.around(parent)).is_some();
        places.0.retain(|place| place.access.is_some() || !place.is_applied || is_inside(place));
        Ok(())
    })
}

/// Brings one root level. The caller holds its lock.
pub(crate) fn apply(job: &Job, name: &str, depth: Depth, report: &mut Report) -> Result<()> {
    let (Some(before), places) = (stored::root(job, name)?, Places::read(job.collection)?) else { return Ok(()) };
    let path = place_of(&before);
    let around = places.around(&path);
    // A root that has just been made is not among the places yet.
    let is_unlisted = places.get(&path).is_none() && before.access.as_ref().is_some_and(|it| !it.is_nobodys());
    let access = if is_unlisted { before.access.clone() } else { around.clone().map(|(_, access)| access) };
    let root = Root { access, ..before.clone() };
    if root.access != before.access {
        stored::amend(job, name, |now| (now.access, now.is_changing_access) = (root.access.clone(), true))?;
        if let Some((place, access)) = around.filter(|(place, access)| *place != path || access.is_nobodys()) {
            let reason = format!("it is now {}, like all of {}", describe(&access), place.display());
            report.warnings.push(Problem::new(name, reason));
        }
    }
    let (model, progress, guard) = (job.model()?, Progress::new(false, "", 0), Guard::new(job, &root, &places)?);
    let (plan, mut own) = (Plan { job, model: &model, progress: &progress }, Report::default());
    plan.run(&mut own, &|changes| guard.commit(&model, changes), |feed| match root.import {
        Some(_) => rewrite_import(job, &root, feed),
        None => rewrite_files(job, &root, (&places, &guard), depth, feed),
    })?;
    commit::sweep(job, &root)?;
    if root.access != before.access {
        report.absorb(own);
    }
    if root.access == before.access && !before.is_changing_access {
        return Ok(());
    }
    stored::amend(job, name, |now| now.is_changing_access = now.access != root.access)
}

fn rewrite_import(job: &Job, root: &Root, feed: &mut Feed) -> Result<()> {
    for part in 0..Import::PARTS {
        let mut heads = job.heads(Documents::ImportedPart(&root.name, part))?;
        heads.retain(|head| head.access != root.access);
        for (head, body) in traces::with_bodies(job, &heads)? {
            feed.document(Head { access: root.access.clone(), ..head }, body, 0)?;
        }
    }
    Ok(())
}

fn rewrite_files(
    job: &Job,
    root: &Root,
    (places, guard): (&Places, &Guard),
    depth: Depth,
    feed: &mut Feed,
) -> Result<()> {
    let mut by_file = traces::heads_by_file(job, root)?;
    for before in stored::files(job, &root.name)? {
        let (heads, plain) = (by_file.remove(&before.source).unwrap_or_default(), plain_access(places, root, &before));
        let shown = |access: Option<Access>| if before.is_missing { Some(Access::nobody()) } else { access };
        let (held, wanted) = (plain.clone().filter(|_| plain != root.access), shown(plain.clone()));
        let is_level = heads.iter().all(|head| head.access == wanted) && before.held == held;
        if is_level && before.is_traced == plain.is_some() && depth == Depth::Changed {
            continue;
        }
        let (documents, mut file) = (traces::with_bodies(job, &heads)?, before.clone());
        // A record of an earlier release has no id.
        if file.id.is_none() && !file.is_stale(&root.path, Some(&file.machine)) {
            file.id = id_at(&file.path(&root.path));
        }
        let access = shown(guard.judge(&mut file, &documents)?);
        for (head, body) in documents {
            if head.access != access && !stays_hidden(&head, visibility_of(access.as_ref())) {
                feed.document(Head { access: access.clone(), ..head }, body, 0)?;
            }
        }
        if file != before {
            feed.change(Change::Finish(file), 0)?;
        }
    }
    Ok(())
}

/// Whether a document keeps its access when it is opened further than its front matter allows. Reading its file again
/// takes it out.
fn stays_hidden(head: &Head, visibility: Visibility) -> bool {
    let has_front_matter = Format::of(head.source.as_ref()) == Some(Format::Markdown);
    has_front_matter && Visibility::asked_by(&head.fields).min(visibility_of(head.access.as_ref())) > visibility
}

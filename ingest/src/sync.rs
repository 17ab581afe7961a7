//! Brings one root level with the disk: what changed goes in, and then what vanished goes out.

use std::collections::HashMap;

use pincite_shared::catalog::{FileRecord, Head, Root, file_label, root_label};
use pincite_shared::lock::FileLock;
use pincite_shared::store::{Filter, Space};
use pincite_shared::{Error, Result};

use crate::commit::{self, Change};
use crate::file::{self, Recipes};
use crate::job::Job;
use crate::progress::Progress;
use crate::report::{Problem, Report};
use crate::roots::Target;
use crate::rules::Rules;
use crate::walk::{self, Walk, is_within};
use crate::{admit, forget, outage, pipeline, saving};

/// Files whose documents are removed in one write.
pub(crate) const REMOVAL_BATCH: usize = 200;

pub(crate) fn sync(job: &Job, target: &Target, report: &mut Report) -> Result<()> {
    let lock = lock(job, &target.root.name)?;
    let (roots, known) =
        job.read(|points| Ok((Root::all(points)?, points.records(&FileRecord::filter(&target.root.name))?)))?;
    // Another job may have changed these while this one waited for its turn.
    let root = &match roots.iter().find(|stored| stored.name == target.root.name).cloned() {
        _ if job.options.dry_run => target.root.clone(),
        Some(Root { access, is_changing_access, forgotten, .. }) => {
            Root { forgotten, access, is_changing_access, ..target.root.clone() }
        }
        None => {
            return Err(Error::conflict(format!("the root `{}` was forgotten meanwhile; try again", target.root.name)));
        }
    };
    if root.is_changing_access {
        change_access(job, root, report)?;
    }
    let scopes: Vec<String> = target.scopes.iter().map(|scope| walk::source_of(root, scope)).collect();
    let known = known.into_iter().map(|file: FileRecord| (file.source.clone(), file));
    let mut known: HashMap<_, _> =
        known.filter(|(source, _)| scopes.iter().any(|scope| is_within(source, scope))).collect();

    if let Some(problem) = outage::of_root(root, target.is_whole() && !known.is_empty()) {
        report.failed.push(problem);
        return Ok(());
    }
    let rules = Rules::among(job.collection, &roots, root)?;
    let mut walk = walk::walk(&rules, &target.scopes);
    outage::spare(&rules, &mut walk, &mut known);
    if target.is_watched {
        saving::outwait(&mut walk, &known, || walk::walk(&rules, &target.scopes));
    }
    update(job, &rules, &walk, &mut known, report)?;
    remove(job, root, known.into_keys().collect(), report)?;
    commit::sweep(job, root)?;
    report.skipped.extend(walk.skipped);
    report.ignored.extend(walk.ignored);
    report.failed.extend(walk.unreadable);
    if target.is_whole() && !root.complete {
        amend(job, &root.name, |root| root.complete = true)?;
    }
    drop(lock);
    target.former_name.as_ref().map_or(Ok(()), |name| forget::whole(job, name, report))
}

/// Changes a stored root, if it is still there.
pub(crate) fn amend(job: &Job, name: &str, change: impl Fn(&mut Root)) -> Result<()> {
    job.write(|points, _| {
        while let Some((mut root, revision)) = points.record::<Root>(Root::id(name))? {
            change(&mut root);
            if points.swap_one(root.point(), Some(revision))? {
                break;
            }
        }
        Ok(())
    })
}

/// Gives the root's documents its access. It works from the stored texts, so a file that is out of reach is no exception.
pub(crate) fn change_access(job: &Job, root: &Root, report: &mut Report) -> Result<()> {
    let heads: Vec<Head> = job.read(|points| points.records(&Head::filter_in_root(&root.name)))?;
    let (model, progress) = (job.model()?, Progress::new(false, "", 0));
    let store = |changes| commit::commit(job, root, Some(&model), changes);
    pipeline::Plan { job, model: &model, progress: &progress }.run(report, &store, |feed| {
        for old in heads.iter().filter(|head| head.access != root.access && !file::stays_hidden(head, root)) {
            if let Some((head, body)) = job.read(|points| Head::read_with_body(points, &old.source))? {
                feed.document(Head { access: root.access.clone(), ..head }, body, 0)?;
            }
        }
        Ok(())
    })?;
    amend(job, &root.name, |now| now.is_changing_access = now.access != root.access)
}

/// Jobs on one machine take turns at a root, so the second finds the work done.
pub(crate) fn lock(job: &Job, root: &str) -> Result<Option<FileLock>> {
    if job.options.dry_run {
        return Ok(None);
    }
    let path = job.collection.lock_file(&root_label(root));
    FileLock::try_take(&path)?
        .map(Ok)
        .or_else(|| {
            if job.options.progress {
                pincite_shared::process::eprint(format!("Waiting for another job that is ingesting `{root}`"));
            }
            Some(FileLock::take(&path))
        })
        .transpose()
}

/// Indexes the changed files, and takes every file that is still wanted out of `known`.
fn update(
    job: &Job,
    rules: &Rules,
    walk: &Walk,
    known: &mut HashMap<String, FileRecord>,
    report: &mut Report,
) -> Result<()> {
    let (root, mut recipes) = (&rules.root, Recipes::default());
    let mut changed = Vec::new();
    for found in &walk.files {
        let admitted = match admit::by_name(rules, &found.path) {
            Ok(admitted) => admitted,
            Err(reason) => {
                report.skipped.push(Problem::new(&found.source, reason));
                continue;
            }
        };
        let task = file::Task {
            root,
            found,
            admitted,
            recipes: recipes.of(root, found, admitted),
            before: known.remove(&found.source),
        };
        match &task.before {
            Some(before) if task.is_untouched(&job.machine) => report.add_unchanged(before),
            _ => changed.push(task),
        }
    }
    if changed.is_empty() {
        return Ok(());
    }
    let bytes = changed.iter().map(|task| task.found.stat.size).sum();
    let (model, progress) =
        (job.model()?, Progress::new(job.options.progress, &format!("Reading {}", root.name), bytes));
    let store = |changes| commit::commit(job, root, Some(&model), changes);
    let plan = pipeline::Plan { job, model: &model, progress: &progress };
    plan.run(report, &store, |feed| changed.iter().try_for_each(|task| task.run(job, feed)))
}

pub(crate) fn remove(job: &Job, root: &Root, files: Vec<String>, report: &mut Report) -> Result<()> {
    let mut files = files.into_iter().peekable();
    while files.peek().is_some() {
        let batch: Vec<String> = files.by_ref().take(REMOVAL_BATCH).collect();
        let (heads, records): (Vec<Head>, _) = job.read(|points| {
            let ids: Vec<_> = batch.iter().map(|file| FileRecord::id(file)).collect();
            Ok((
                points.records(&Filter::any(batch.iter().map(|file| file_label(file))))?,
                points.get(Space::Records, &ids)?,
            ))
        })?;
        report.removed += heads.len();
        // Pending first, or a file that came back after a kill would pass for indexed.
        let pending = records.iter().map(|record| Ok(Change::Begin(record.parse()?))).collect::<Result<Vec<_>>>()?;
        let changes = pending.into_iter().chain(heads.into_iter().map(Change::Remove));
        commit::commit(job, root, None, changes.chain(batch.into_iter().map(Change::Forget)).collect())?;
    }
    Ok(())
}

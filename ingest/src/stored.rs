//! Changes to what is stored of a root: its record, its documents, and the marks of forgotten paths.

use std::collections::HashSet;
use std::path::Path;

use pincite_shared::Result;
use pincite_shared::catalog::{Deletion, FileRecord, Head, Import, Root, file_label, root_label};
use pincite_shared::lock::FileLock;
use pincite_shared::store::{Filter, Point, PointId, Space};

use crate::commit::{self, Change};
use crate::job::Job;
use crate::report::{Problem, Report};

/// Files whose documents are removed in one write.
pub(crate) const REMOVAL_BATCH: usize = 200;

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

pub(crate) fn root(job: &Job, name: &str) -> Result<Option<Root>> {
    job.read(|points| Ok(points.record(Root::id(name))?.map(|(root, _)| root)))
}

pub(crate) fn files(job: &Job, root: &str) -> Result<Vec<FileRecord>> {
    job.read(|points| points.records(&FileRecord::filter(root)))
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

/// Stores records that change who sees their documents. The root is marked first, so that a kill delays that change
/// and does not lose it. The caller holds the root's lock.
pub(crate) fn change_files(job: &Job, root: &Root, files: Vec<FileRecord>) -> Result<()> {
    amend(job, &root.name, |root| root.is_changing_access = true)?;
    commit::commit(job, root, None, files.into_iter().map(Change::Finish).collect())
}

/// Removes the files with these sources. The caller holds the root's lock.
pub(crate) fn remove_files(job: &Job, root: &Root, files: Vec<String>, report: &mut Report) -> Result<()> {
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

/// Removes an import's documents but for those with the `kept` ids. The caller holds its lock.
pub(crate) fn remove_imported(job: &Job, root: &Root, kept: &HashSet<PointId>, report: &mut Report) -> Result<()> {
    for part in Import::parts(&root.name) {
        let mut heads: Vec<Head> = job.read(|points| points.records(&part))?;
        heads.retain(|head| !kept.contains(&Head::id(&head.source)));
        if !heads.is_empty() {
            report.removed += heads.len();
            commit::commit(job, root, None, heads.into_iter().map(Change::Remove).collect())?;
        }
    }
    commit::sweep(job, root)
}

/// Removes a root of files, with its record.
pub(crate) fn remove_root(job: &Job, name: &str, report: &mut Report) -> Result<()> {
    let _lock = lock(job, name)?;
    let root = Root { name: name.into(), ..Root::default() };
    remove_files(job, &root, files(job, name)?.into_iter().map(|file| file.source).collect(), report)?;
    commit::sweep(job, &root)?;
    // Last, so that a run that is killed can be repeated.
    job.write(|points, _| points.delete_ids(Space::Records, &[Root::id(name)]))
}

fn mark_id(path: &Path) -> PointId {
    PointId::of(&["forgotten", &path.to_string_lossy()])
}

/// Records that a path was forgotten, so that nobody who watches it brings it back.
pub(crate) fn mark_forgotten(job: &Job, path: &Path) -> Result<()> {
    job.write(|points, _| points.put(Space::Records, &[Point::new(mark_id(path), &path).label("#forgotten")]))
}

pub(crate) fn is_forgotten(job: &Job, path: &Path) -> Result<bool> {
    job.read(|points| Ok(!points.get(Space::Records, &[mark_id(path)])?.is_empty()))
}

/// Whether a path was forgotten because its agent was erased. Only naming it to an ingest takes it back.
pub(crate) fn is_erased(job: &Job, path: &Path) -> Result<bool> {
    Ok(job.read(|points| Deletion::Folder(path).covers(points, 0))? && is_forgotten(job, path)?)
}

/// For a path that is asked for again.
pub(crate) fn take_back(job: &Job, path: &Path, report: &mut Report) -> Result<()> {
    if is_forgotten(job, path)? {
        job.write(|points, _| points.delete_ids(Space::Records, &[mark_id(path)]))?;
        let reason = "it had been forgotten, and is indexed again because it was named";
        report.warnings.push(Problem::new(path.to_string_lossy(), reason));
    }
    Ok(())
}

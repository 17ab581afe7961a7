//! Restores a backup without making public anything that has become private since.
//!
//! The backup is brought level with the present places and traces in a folder of its own, and only then replaces the
//! collection. So no search sees it before, and a kill leaves the collection as it was.

use std::collections::HashMap;
use std::path::Path;

use pincite_shared::access::Access;
use pincite_shared::catalog::{Documents, Head, Place, Root, Trace, twin_source};
use pincite_shared::hash::hex_digest;
use pincite_shared::{Collection, Error, ErrorKind, Result};

use crate::pipeline::Plan;
use crate::pipeline::{commit, stored};
use crate::privacy::guard::tell_of_held;
use crate::privacy::places::{Places, visibility_of};
use crate::privacy::protect::{Depth, protect};
use crate::privacy::traces;
use crate::run::job::Job;
use crate::run::options::Options;
use crate::run::progress::Progress;
use crate::run::report::Report;

/// Replaces the collection by a backup. The report's warnings name what was made private again.
///
/// The caller keeps other jobs out of the collection.
pub fn restore(collection: &Collection, backup: &Path) -> Result<Report> {
    let (options, mut report) = (Options { no_wait: true, ..Options::default() }, Report::default());
    // Each store has its own model, whatever `--model` says.
    let mut settings = collection.settings().clone();
    settings.model = None;
    let known = match Known::of(&Collection::open(settings.clone())?, &options) {
        Err(error) if error.kind() == ErrorKind::Damaged => Known::without_record(collection),
        known => known?,
    };
    if known.places.is_empty() && known.traces.is_empty() && known.put.is_empty() {
        return collection.store().restore(backup).map(|()| report);
    }

    let dir = collection.data_dir().join(format!(".restoring-{}", collection.name()));
    let clear = || if dir.exists() { std::fs::remove_dir_all(&dir).map_err(Error::io("delete", &dir)) } else { Ok(()) };
    clear()?;
    settings.data = Some(dir.to_string_lossy().into_owned());
    let (staged, file) = (Collection::open(settings)?, dir.join("backup.sqlite"));
    let outcome = staged.store().restore(backup).and_then(|()| {
        bring_level(&Job::unchecked(&staged, &options)?, known, &mut report)?;
        staged.store().backup(&file)?;
        collection.store().restore(&file)
    });
    staged.store().close();
    outcome.and(clear()).map(|()| report)
}

/// What a collection knows of who sees what.
#[derive(Default)]
struct Known {
    places: Vec<Place>,
    traces: Vec<Trace>,
    /// The documents that were put, and are not public.
    put: Vec<Head>,
}

impl Known {
    fn of(collection: &Collection, options: &Options) -> Result<Self> {
        if collection.store().read(|catalog| catalog.stamp())?.is_none() {
            return Ok(Self::without_record(collection));
        }
        let job = Job::alone(collection, options)?;
        let places = protect(&job, Depth::Changed, &mut Report::default())?.0;
        traces::check(&job)?;
        let mut put = job.heads(Documents::Put)?;
        put.retain(Head::is_restricted);
        Ok(Self { places, traces: job.all::<Trace>()?, put })
    }

    fn without_record(collection: &Collection) -> Self {
        Self { places: Places::kept(collection), ..Self::default() }
    }
}

/// Narrows each document that was put to the visibility of its `later` version.
fn narrow_put(job: &Job, later: &[Head]) -> Result<()> {
    let (model, progress) = (job.model()?, Progress::new(false, "", 0));
    let store = |changes| commit::commit(job, &Root::default(), Some(&model), changes);
    Plan { job, model: &model, progress: &progress }.run(&mut Report::default(), &store, |feed| {
        for Head { source, access, put, .. } in later {
            let replaced = twin_source(source).filter(|_| put.is_some_and(|put| put.replaced_twin_ms.is_some()));
            for source in replaced.iter().chain([source]) {
                if let Some((head, body)) = job.read(|catalog| catalog.document(source))?
                    && visibility_of(head.access.as_ref()) < visibility_of(access.as_ref())
                {
                    let unbound = head.access.as_ref().is_some_and(|own| own.unbound);
                    let access = access.clone().map(|access| Access { unbound, ..access });
                    feed.document(Head { access, ..head }, body, 0)?;
                }
            }
        }
        Ok(())
    })
}

fn bring_level(job: &Job, Known { places, traces: mut later, put }: Known, report: &mut Report) -> Result<()> {
    narrow_put(job, &put)?;
    protect(job, Depth::Changed, report)?;
    traces::check(job)?;
    let own: HashMap<String, Trace> = job.all::<Trace>()?.into_iter().map(|it| (it.key.clone(), it)).collect();
    // Where the two stores differ, both versions of a trace hold.
    for trace in later.iter_mut().filter(|trace| own.get(&trace.key).is_some_and(|own| own != *trace)) {
        trace.key = hex_digest(&[&format!("{trace:?}")]);
    }
    traces::store(job, &later)?;
    Places::change(job, |own| {
        own.take_in(&places);
        // A public place inside a restricted one may have been made private again since.
        own.0.retain(|place| place.access.is_some() || places.iter().any(|later| later.path == place.path));
        Ok(())
    })?;
    let places = protect(job, Depth::Everything, report)?;
    for root in job.all::<Root>()? {
        report.warnings.extend(tell_of_held(&places, &root, stored::files(job, &root.name)?.iter()));
    }
    Ok(())
}

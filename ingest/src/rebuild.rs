//! Chunks and embeds every stored document again, into a new generation. The old one answers until the new is whole.

use std::collections::HashMap;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use pincite_shared::catalog::{Head, Lease, Stamp, version_label};
use pincite_shared::embed::ModelSpec;
use pincite_shared::lock::FileLock;
use pincite_shared::process::now_ms;
use pincite_shared::store::{Filter, Points};
use pincite_shared::{Collection, Error, Result};

use crate::commit::{self, Change, Draft};
use crate::job::Job;
use crate::pipeline::Plan;
use crate::progress::Progress;
use crate::{Options, Report};

const HEARTBEAT: Duration = Duration::from_secs(15);

/// Another machine's rebuild counts as killed after this long without a heartbeat.
const LEASE_MS: i64 = 2 * 60 * 1000;

/// Embeds every document again, with the configured model or else the collection's own.
///
/// It works from the stored texts, so it needs no files. Notes are not touched. Other ingests are refused meanwhile.
pub fn rebuild(collection: &Collection, options: &Options) -> Result<Report> {
    let job = Job::unchecked(collection, options)?;
    let mut report = Report::default();
    let Some(stamp) = job.read(Stamp::read)? else { return Ok(report) };
    refuse_while_rebuilding(collection, &stamp)?;
    if options.dry_run {
        report.indexed = job.read(|points| points.records::<Head>(&Head::filter()))?.len();
        return Ok(job.finish(report));
    }
    let model = collection.configured_model()?.unwrap_or(stamp.model);
    job.embedder(&model)?;

    let (generation, lock) = claim(&job)?;
    let mut filler = Filler { job: &job, generation, model: &model, done: HashMap::new() };
    let outcome = std::thread::scope(|scope| {
        let (_running, ended) = channel::<()>();
        let job = &job;
        scope.spawn(move || {
            while ended.recv_timeout(HEARTBEAT) == Err(RecvTimeoutError::Timeout) {
                let _ = while_leased(job, generation, |stamp| stamp.rebuild = Some(lease(job, generation)));
            }
        });
        filler.fill(&mut report)
    });
    let published = outcome.and_then(|()| {
        while_leased(&job, generation, |stamp| {
            stamp.retired.push(stamp.generation);
            (stamp.generation, stamp.model, stamp.rebuild) = (generation, model.clone(), None);
        })?;
        filler.catch_up(&mut report)
    });
    drop(lock);
    let cleaned = job.read(Stamp::require).and_then(|stamp| clean_up(collection, &stamp));
    published.and(cleaned)?;
    Ok(job.finish(report))
}

pub(crate) fn refuse_while_rebuilding(collection: &Collection, stamp: &Stamp) -> Result<()> {
    match &stamp.rebuild {
        Some(lease) if is_alive(collection, lease)? => Err(Error::conflict(format!(
            "the collection `{}` is being rebuilt; run this again when that has finished",
            collection.name()
        ))),
        _ => Ok(()),
    }
}

/// Ends a killed rebuild's lease, and drops the generations that nobody uses any more.
pub(crate) fn clean_up(collection: &Collection, stamp: &Stamp) -> Result<()> {
    let mut stamp = stamp.clone();
    if let Some(dead) = stamp.rebuild.clone() {
        if is_alive(collection, &dead)? {
            return Ok(());
        }
        stamp = amend(collection, |stamp| {
            stamp.retired.extend(stamp.rebuild.take_if(|lease| *lease == dead).map(|lease| lease.generation));
            Ok(())
        })?;
    }
    for generation in stamp.retired {
        collection.store().write(|points| {
            points.publish_generation(Stamp::require(points)?.generation)?;
            points.drop_generation(generation)
        })?;
        amend(collection, |stamp| {
            stamp.retired.retain(|other| *other != generation);
            Ok(())
        })?;
    }
    Ok(())
}

fn lock_file(collection: &Collection, generation: u32) -> std::path::PathBuf {
    collection.lock_file(&format!("rebuild {generation}"))
}

fn is_alive(collection: &Collection, lease: &Lease) -> Result<bool> {
    if collection.machine() != Some(&lease.machine) {
        return Ok(now_ms() - lease.heartbeat_ms < LEASE_MS);
    }
    Ok(FileLock::try_take(&lock_file(collection, lease.generation))?.is_none())
}

fn lease(job: &Job, generation: u32) -> Lease {
    Lease { generation, machine: job.machine.clone(), heartbeat_ms: now_ms() }
}

/// Changes the stamp, again if another job changed it first.
fn amend(collection: &Collection, mut change: impl FnMut(&mut Stamp) -> Result<()>) -> Result<Stamp> {
    collection.store().write(|points| {
        for _ in 0..20 {
            let mut stamp = Stamp::require(points)?;
            change(&mut stamp)?;
            if stamp.replace(points)? {
                return Ok(stamp);
            }
        }
        Err(Error::conflict("other jobs keep changing the collection's stamp; try again"))
    })
}

/// Takes the lease on a new generation.
fn claim(job: &Job) -> Result<(u32, Option<FileLock>)> {
    let mut lock = None;
    let stamp = amend(job.collection, |stamp| {
        refuse_while_rebuilding(job.collection, stamp)?;
        stamp.last_generation += 1;
        lock = None;
        lock = FileLock::try_take(&lock_file(job.collection, stamp.last_generation))?;
        if lock.is_none() {
            return Err(Error::conflict("another rebuild is starting; run this again when that has finished"));
        }
        let dead = stamp.rebuild.replace(lease(job, stamp.last_generation));
        stamp.retired.extend(dead.map(|lease| lease.generation));
        Ok(())
    })?;
    Ok((stamp.last_generation, lock))
}

fn check_lease(stamp: &Stamp, generation: u32) -> Result<()> {
    if stamp.rebuild.as_ref().is_some_and(|lease| lease.generation == generation) {
        return Ok(());
    }
    Err(Error::conflict("this rebuild stalled, and another job took the collection over; run it again"))
}

fn while_leased(job: &Job, generation: u32, change: impl Fn(&mut Stamp)) -> Result<()> {
    amend(job.collection, |stamp| check_lease(stamp, generation).map(|()| change(stamp))).map(drop)
}

/// Fills one generation from the stored texts.
struct Filler<'a> {
    job: &'a Job<'a>,
    generation: u32,
    model: &'a ModelSpec,
    /// The version of each document that the generation has, by source.
    done: HashMap<String, String>,
}

impl Filler<'_> {
    fn write(&self, work: impl FnOnce(&dyn Points) -> Result<()>) -> Result<()> {
        self.job.collection.store().write(|points| {
            let stamp = Stamp::require(points)?;
            if stamp.generation != self.generation {
                check_lease(&stamp, self.generation)?;
            }
            work(points)
        })
    }

    fn fill(&mut self, report: &mut Report) -> Result<()> {
        self.write(|points| points.create_generation(self.generation, self.model.dimension))?;
        // On a server, a batch that was under way when the lease was taken can still land. So go round until none did.
        while self.round(report)? {}
        Ok(())
    }

    /// Takes in a batch that landed between the last round and the switch. A later one sees the switch for itself.
    fn catch_up(&mut self, report: &mut Report) -> Result<()> {
        if !self.job.read(|points| Ok(points.is_atomic()))? && self.round(report)? {
            self.round(report)?;
        }
        Ok(())
    }

    /// Brings the generation level with the heads, and says whether any document had to be added.
    fn round(&mut self, report: &mut Report) -> Result<bool> {
        let Self { job, generation, model, .. } = *self;
        let heads: Vec<Head> = job.read(|points| points.records(&Head::filter()))?;
        let current: HashMap<&String, &String> = heads.iter().map(|head| (&head.source, &head.version)).collect();
        let outdated = self.done.extract_if(|source, version| current.get(source).is_none_or(|now| *now != version));
        let outdated = Filter::any(outdated.map(|(_, version)| version_label(&version)));
        if !outdated.all_of[0].is_empty() {
            self.write(|points| commit::delete_chunks(points, generation, &outdated))?;
        }
        let due: Vec<&Head> = heads.iter().filter(|head| !self.done.contains_key(&head.source)).collect();
        if due.is_empty() {
            return Ok(false);
        }
        let store = |changes: Vec<Change>| {
            let draft = |change| if let Change::Write(draft) = change { Some(*draft) } else { None };
            let drafts: Vec<Draft> = changes.into_iter().filter_map(draft).collect();
            job.wrote_chunks(drafts.len());
            self.write(|points| commit::put_chunks(points, generation, &drafts))
        };
        let (progress, mut added) = (Progress::new(job, "rebuild", due.len() as u64 * 1000), Vec::new());
        Plan { job, model, reuse_from: None, progress: &progress }.run(report, &store, |feed| {
            for source in due.iter().map(|head| &head.source) {
                if let Some((head, body)) = job.read(|points| Head::read_with_body(points, source))? {
                    added.push((head.source.clone(), head.version.clone()));
                    feed.document(head, body, None, 1000)?;
                }
            }
            Ok(())
        })?;
        self.done.extend(added);
        Ok(true)
    }
}

//! A rebuild's claim on the collection: who holds it, whether they are alive, and what a dead one leaves behind.

use pincite_shared::catalog::{Lease, Stamp};
use pincite_shared::embed::ModelSpec;
use pincite_shared::lock::FileLock;
use pincite_shared::process::now_ms;
use pincite_shared::store::{Filter, Space};
use pincite_shared::{Collection, Error, ErrorKind, Result};

/// Another machine's rebuild counts as killed after this long without a heartbeat.
const LEASE_MS: i64 = 2 * 60 * 1000;

/// A rebuild that this process drives. Dropping it leaves the rebuild to any other job of this machine.
pub(crate) struct Held {
    pub generation: u32,
    pub model: ModelSpec,
    machine: String,
    _lock: FileLock,
}

/// The label of the records that say how far a generation is filled.
pub(crate) fn progress_label(generation: u32) -> String {
    format!("#rebuilt={generation}")
}

fn lock(collection: &Collection, generation: u32) -> Result<Option<FileLock>> {
    FileLock::try_take(&collection.lock_file(&format!("rebuild {generation}")))
}

pub(crate) fn is_alive(collection: &Collection, lease: &Lease) -> Result<bool> {
    if collection.machine() != Some(&lease.machine) {
        return Ok(now_ms() - lease.heartbeat_ms < LEASE_MS);
    }
    Ok(lock(collection, lease.generation)?.is_none())
}

pub(crate) fn busy(collection: &Collection) -> Error {
    Error::conflict(format!(
        "the collection `{}` is being rebuilt; run this again when that has finished",
        collection.name()
    ))
    .of_kind(ErrorKind::Busy)
}

/// A rebuild by a release of format 1 takes in nothing that is written meanwhile.
pub(crate) fn refuse_during_old_rebuild(collection: &Collection, stamp: &Stamp) -> Result<()> {
    match &stamp.rebuild {
        Some(lease) if lease.model.is_none() && is_alive(collection, lease)? => Err(busy(collection)),
        _ => Ok(()),
    }
}

/// Ends a killed rebuild that cannot be resumed, and drops the generations that nobody uses any more.
pub(crate) fn clean_up(collection: &Collection, stamp: &Stamp) -> Result<()> {
    let mut stamp = stamp.clone();
    if let Some(dead) = stamp.rebuild.clone().filter(|lease| lease.model.is_none()) {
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
            points.delete(Space::Records, &Filter::label(progress_label(generation)))?;
            points.drop_generation(generation)
        })?;
        amend(collection, |stamp| {
            stamp.retired.retain(|other| *other != generation);
            Ok(())
        })?;
    }
    Ok(())
}

fn amend(collection: &Collection, change: impl FnMut(&mut Stamp) -> Result<()>) -> Result<Stamp> {
    collection.store().write(|points| Stamp::amend(points, change))
}

impl Held {
    /// Takes over the rebuild that has this model, if nobody drives it. Otherwise, with `may_begin`, begins one.
    pub fn take(collection: &Collection, machine: &str, model: &ModelSpec, may_begin: bool) -> Result<Option<Self>> {
        let mut held = None;
        collection.store().write(|points| {
            Stamp::raised(points)?;
            Stamp::amend(points, |stamp| {
                held = None;
                if stamp.rebuild.as_ref().map_or(Ok(false), |lease| is_alive(collection, lease))? {
                    return Err(busy(collection));
                }
                // One that has switched already must end before any other begins.
                let resumed = stamp.rebuild.as_ref().and_then(|lease| {
                    let own = lease.model.as_ref()?;
                    let like = own.is_like(model).then(|| own.found_at(model));
                    Some((
                        lease.generation,
                        like.or_else(|| (lease.generation == stamp.generation).then(|| own.clone()))?,
                    ))
                });
                let (generation, model) = match resumed {
                    Some(resumed) => resumed,
                    None if may_begin => {
                        stamp.retired.extend(stamp.rebuild.take().map(|lease| lease.generation));
                        stamp.last_generation += 1;
                        (stamp.last_generation, model.clone())
                    }
                    None => return Ok(()),
                };
                let lock = lock(collection, generation)?.ok_or_else(|| busy(collection))?;
                stamp.rebuild = Some(Lease {
                    generation,
                    machine: machine.into(),
                    heartbeat_ms: now_ms(),
                    model: Some(model.clone()),
                });
                held = Some(Self { generation, model, machine: machine.into(), _lock: lock });
                Ok(())
            })
        })?;
        Ok(held)
    }

    /// The lease in this stamp, unless another job has taken it over.
    pub fn check<'a>(&self, stamp: &'a mut Stamp) -> Result<&'a mut Lease> {
        let own = stamp
            .rebuild
            .as_mut()
            .filter(|lease| (lease.generation, &lease.machine) == (self.generation, &self.machine));
        own.ok_or_else(|| Error::conflict("this rebuild stalled, and another job took it over; see `pincite status`"))
    }

    /// Tells other machines that the rebuild is alive, or else that they may take it up at once.
    pub fn beat(&self, collection: &Collection, is_alive: bool) -> Result<()> {
        let heartbeat_ms = if is_alive { now_ms() } else { 0 };
        amend(collection, |stamp| self.check(stamp).map(|lease| lease.heartbeat_ms = heartbeat_ms)).map(drop)
    }
}

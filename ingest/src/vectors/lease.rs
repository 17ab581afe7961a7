//! A rebuild's claim on the collection: who holds it, and whether they are alive.

use pincite_shared::catalog::{Generation, Lease, Stamp};
use pincite_shared::embed::ModelSpec;
use pincite_shared::lock::FileLock;
use pincite_shared::process::now_ms;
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

impl Held {
    /// Takes over the rebuild that has this model, if nobody drives it. Otherwise, with `may_begin`, begins one.
    pub fn take(collection: &Collection, machine: &str, model: &ModelSpec, may_begin: bool) -> Result<Option<Self>> {
        let mut held = None;
        collection.store().write(|catalog| {
            catalog.amend_stamp(|stamp| {
                held = None;
                if stamp.rebuild.as_ref().map_or(Ok(false), |lease| is_alive(collection, lease))? {
                    return Err(busy(collection));
                }
                // One that has switched already must end before any other begins.
                let resumed = stamp.rebuild.as_ref().and_then(|lease| {
                    let own = &lease.model;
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
                stamp.rebuild =
                    Some(Lease { generation, machine: machine.into(), heartbeat_ms: now_ms(), model: model.clone() });
                held = Some(Self { generation, model, machine: machine.into(), _lock: lock });
                Ok(())
            })
        })?;
        Ok(held)
    }

    /// The generation that it fills.
    pub fn target(&self) -> Generation {
        Generation::of(self.generation, &self.model)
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
        let beat = |stamp: &mut Stamp| self.check(stamp).map(|lease| lease.heartbeat_ms = heartbeat_ms);
        collection.store().write(|catalog| catalog.amend_stamp(beat)).map(drop)
    }
}

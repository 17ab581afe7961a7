//! The thread that takes the shards' lock when it is free, and then keeps the shards level with the record.
//!
//! Nothing here can fail a request. While a shard is missing or behind, searches scan the record.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use rusqlite::Connection;

use super::index::Shards;
use super::record::Record;
use super::rows::{self, COLUMNS, SpaceRow};
use super::shard::Shard;
use super::socket::Listener;
use crate::Point;
use pincite_core::lock::FileLock;
use pincite_core::{Error, Result};

const TICK: Duration = Duration::from_millis(250);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(30);

/// Points in one update. A search may have to wait for an update, so they are small.
const BATCH_POINTS: usize = 64;

/// Batches between two looks at the inbox, each ending in a checkpoint.
const BATCHES_A_STEP: usize = 16;

/// While writes go on, fewer changes than this are left to the scan, which is cheaper than a flush for each.
const BUSY_BACKLOG: usize = 256;

/// qdrant-edge never trims its log, so a shard is begun afresh after this many more deletions than it has points.
const MAX_CHURN: usize = 20_000;

/// Writing to a mapped file on a full disk kills the process, so the shards rest when less than this is free.
const MIN_FREE_BYTES: u64 = 256 << 20;

pub(super) enum Order {
    /// Catch up, then reply.
    Settle(Sender<()>),
    /// Close the shards and free the lock, then reply.
    Stop(Sender<()>),
}

pub(super) struct Keeper {
    dir: PathBuf,
    record: Arc<Record>,
    shards: Arc<Shards>,
    office: Option<(Option<Listener>, FileLock)>,
    /// The record's clock at the last tick. The shards go no further, so that they stay behind every open search.
    seen: i64,
    paused_until: Instant,
}

impl Keeper {
    pub fn new(dir: PathBuf, record: Arc<Record>, shards: Arc<Shards>) -> Self {
        Self { dir, record, shards, office: None, seen: -1, paused_until: Instant::now() }
    }

    pub fn run(mut self, inbox: &Receiver<Order>) {
        let reply = loop {
            let behind = self.guarded_step(false);
            match inbox.recv_timeout(if behind { Duration::ZERO } else { TICK }) {
                Ok(Order::Settle(done)) => {
                    while self.guarded_step(true) {}
                    let _ = done.send(());
                }
                Ok(Order::Stop(done)) => break Some(done),
                Err(RecvTimeoutError::Disconnected) => break None,
                Err(RecvTimeoutError::Timeout) => {}
            }
        };
        self.resign();
        if let Some(done) = reply {
            let _ = done.send(());
        }
    }

    fn resign(&mut self) {
        self.shards.0.write().clear();
        self.office = None;
    }

    /// Whether there is more to do at once.
    fn guarded_step(&mut self, settling: bool) -> bool {
        if Instant::now() < self.paused_until {
            return false;
        }
        let outcome = catch_unwind(AssertUnwindSafe(|| self.step(settling)));
        outcome.unwrap_or_else(|_| Err(Error::store("the search index crashed"))).unwrap_or_else(|error| {
            tracing::warn!("searches are slower until the index is rebuilt: {error}");
            self.shards.0.read().values().for_each(|shard| shard.condemn());
            self.resign();
            self.paused_until = Instant::now() + PAUSE_AFTER_FAILURE;
            false
        })
    }

    fn step(&mut self, settling: bool) -> Result<bool> {
        if !self.hold_office() {
            return Ok(false);
        }
        let (now, spaces) =
            self.record.transaction(false, |record| Ok((rows::clock(record)?, rows::spaces(record)?)))?;
        let (target, is_quiet) =
            if settling || self.seen < 0 { (now, settling) } else { (self.seen.min(now), self.seen == now) };
        self.seen = now;
        self.drop_outdated(&spaces, now);
        let mut behind = false;
        for space in spaces {
            let open = self.shards.0.read().get(&space.key).cloned();
            if open.as_ref().map_or(space.points == 0, |shard| shard.seq() >= target) || !self.has_room(space) {
                continue;
            }
            let shard = open.map_or_else(|| self.open(space, now), Ok)?;
            behind |= self.catch_up(&shard, space, target, is_quiet)?;
        }
        Ok(behind)
    }

    fn hold_office(&mut self) -> bool {
        let lock_file = self.dir.join("run/keeper.lock");
        // If the folder was deleted, the lock guards nothing any more.
        if self.office.is_some() && !lock_file.exists() {
            self.shards.0.read().values().for_each(|shard| shard.condemn());
            self.resign();
        }
        if self.office.is_none()
            && self.record.exists()
            && let Ok(Some(lock)) = FileLock::try_take(&lock_file)
        {
            let shards = self.shards.clone();
            let listener = Listener::start(&self.dir.join("run"), move |request| shards.search(request));
            let listener = listener.inspect_err(|error| tracing::warn!("other processes will search slowly: {error}"));
            self.office = Some((listener.ok(), lock));
            tracing::debug!("this process keeps the search index");
        }
        self.office.is_some()
    }

    fn has_room(&self, space: SpaceRow) -> bool {
        // Merging segments needs room for a second copy.
        fs4::available_space(&self.dir).is_ok_and(|free| free > MIN_FREE_BYTES + 4096 * space.points as u64)
    }

    fn open(&self, space: SpaceRow, now: i64) -> Result<Arc<Shard>> {
        let dir = self.dir.join("shard").join(space.key.to_string());
        let shard = Arc::new(Shard::open(&dir, self.record.clone(), space, now)?);
        self.shards.0.write().insert(space.key, shard.clone());
        Ok(shard)
    }

    /// Closes the shards that are condemned or whose space is gone, and deletes the folders of the latter.
    fn drop_outdated(&self, spaces: &[SpaceRow], now: i64) {
        let is_current = |key: &i64, shard: &Arc<Shard>| {
            spaces.iter().any(|space| (space.key, space.epoch) == (*key, shard.epoch))
                && shard.seq() <= now
                && !shard.is_deleted()
        };
        if !self.shards.0.read().iter().all(|(key, shard)| is_current(key, shard)) {
            self.shards.0.write().retain(|key, shard| is_current(key, shard));
        }
        for folder in std::fs::read_dir(self.dir.join("shard")).into_iter().flatten().flatten() {
            if !spaces.iter().any(|space| folder.file_name() == *space.key.to_string()) {
                let _ = std::fs::remove_dir_all(folder.path());
            }
        }
    }

    /// Applies a step's worth of changes, and says whether more are waiting.
    fn catch_up(&self, shard: &Shard, space: SpaceRow, target: i64, is_quiet: bool) -> Result<bool> {
        let (backlog, churn) = self.record.transaction(false, |record| {
            let count = |table, seq| rows::count_after(record, table, space.key, seq);
            Ok((count("points", shard.seq())? + count("tombstones", shard.seq())?, count("tombstones", shard.born)?))
        })?;
        if churn > space.points + MAX_CHURN {
            shard.condemn();
            return Ok(true);
        }
        if backlog == 0 {
            // Only other spaces changed.
            return shard.apply(Vec::new(), Vec::new(), target).map(|()| false);
        }
        if !is_quiet && backlog < BUSY_BACKLOG {
            return Ok(false);
        }
        for _ in 0..BATCHES_A_STEP {
            if shard.seq() < target {
                let batch = self.record.transaction(false, |record| batch(record, space.key, shard, target))?;
                shard.apply(batch.added, batch.deleted, batch.seq)?;
            }
        }
        shard.optimize()?;
        shard.checkpoint()?;
        Ok(shard.seq() < target)
    }
}

struct Batch {
    added: Vec<(i64, Point)>,
    deleted: Vec<i64>,
    seq: i64,
}

fn batch(record: &Connection, space: i64, shard: &Shard, target: i64) -> Result<Batch> {
    let range = "space = ? AND seq > ? AND seq <= ?";
    let sql = format!("SELECT {COLUMNS} FROM points WHERE {range} ORDER BY seq LIMIT {BATCH_POINTS}");
    let mut points = record.prepare_cached(&sql)?;
    let added = points.query_map([space, shard.seq(), target], |row| Ok((row.get(0)?, rows::point(row, true)?)))?;
    let added: Vec<(i64, Point)> = added.collect::<Result<_, _>>()?;
    let seq = added.get(BATCH_POINTS - 1).map_or(target, |(seq, _)| *seq);
    // What died before the shard was begun was never in it.
    let mut tombstones = record.prepare_cached(&format!("SELECT dead_seq FROM tombstones WHERE {range}"))?;
    let deleted = tombstones.query_map([space, shard.seq().max(shard.born), seq], |row| row.get(0))?;
    Ok(Batch { added, deleted: deleted.collect::<Result<_, _>>()?, seq })
}

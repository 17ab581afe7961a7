//! This process's way to the shards: its own when it is the keeper, or else the keeper's.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, RwLock};

use super::keeper::{Keeper, Order};
use super::record::Record;
use super::shard::{Found, Request, Shard};
use super::socket;

/// How long a keeper that was slow to answer, perhaps because it is suspended, is left alone.
const BACK_OFF: Duration = Duration::from_secs(5);

/// MCP clients kill a server two seconds after they close its input.
const CLOSE_WAIT: Duration = Duration::from_millis(1500);

/// The shards that this process has open, by space. A search holds the read lock, so no shard closes under it.
#[derive(Default)]
pub(super) struct Shards(pub RwLock<HashMap<i64, Arc<Shard>>>);

impl Shards {
    pub fn search(&self, request: &Request) -> Option<Found> {
        let shards = self.0.read();
        let shard = shards.get(&request.space).filter(|shard| shard.epoch == request.epoch)?;
        let found = catch_unwind(AssertUnwindSafe(|| shard.search(&request.probe).ok())).ok().flatten();
        if found.is_none() {
            shard.condemn();
        }
        found
    }
}

pub(super) struct Index {
    dir: PathBuf,
    record: Arc<Record>,
    shards: Arc<Shards>,
    keeper: Mutex<Option<Sender<Order>>>,
    quiet_until: Mutex<Instant>,
}

impl Index {
    pub fn new(dir: PathBuf, record: Arc<Record>) -> Self {
        Self { dir, record, shards: Arc::default(), keeper: Mutex::new(None), quiet_until: Mutex::new(Instant::now()) }
    }

    /// A shard's answer, or `None` when no process has that shard ready.
    pub fn search(&self, request: &Request) -> Option<Found> {
        if !self.shards.0.read().is_empty() {
            return self.shards.search(request);
        }
        let started = Instant::now();
        if started < *self.quiet_until.lock() {
            return None;
        }
        socket::ask(&self.dir.join("run"), request).unwrap_or_else(|error| {
            tracing::debug!("no keeper answered, so the record is scanned: {error}");
            if started.elapsed() > Duration::from_millis(500) {
                *self.quiet_until.lock() = Instant::now() + BACK_OFF;
            }
            None
        })
    }

    pub fn keep(&self) {
        self.keeper.lock().get_or_insert_with(|| {
            let (orders, inbox) = channel();
            let keeper = Keeper::new(self.dir.clone(), self.record.clone(), self.shards.clone());
            std::thread::spawn(move || keeper.run(&inbox));
            orders
        });
    }

    pub fn settle(&self) {
        let (done, wait) = channel();
        let Some(keeper) = self.keeper.lock().clone() else { return };
        if keeper.send(Order::Settle(done)).is_ok() {
            let _ = wait.recv();
        }
    }

    pub fn close(&self) {
        let (done, wait) = channel();
        if self.keeper.lock().take().is_some_and(|keeper| keeper.send(Order::Stop(done)).is_ok()) {
            let _ = wait.recv_timeout(CLOSE_WAIT);
        }
    }
}

impl Drop for Index {
    fn drop(&mut self) {
        self.close();
    }
}

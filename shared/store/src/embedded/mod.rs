//! The embedded back end: a SQLite record of every point, and qdrant-edge shards as an index over it.
//!
//! ```text
//! <data>/<collection>/record.sqlite   all that is stored
//!                     shard/<space>/  a folder for each shard: derived, and rebuilt when it is missing or damaged
//!                     run/            locks, and the address of the process that keeps the shards
//! ```
//!
//! Every process writes to the record. One keeps the shards and answers the others over a local socket. A search
//! takes the shards' candidates and scans the record for what no shard covers, so an answer never waits for the shards
//! to be there or to be current.

mod backup;
mod engine;
mod fault;
mod index;
mod keeper;
mod nearest;
mod parts;
mod plan;
mod record;
mod restore;
mod rows;
mod session;
mod shard;
mod socket;
mod turn;
mod upkeep;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use index::Index;
use keeper::Goal;
use record::{RECORD_FILE, Record};
use session::Session;

use super::{Backend, Work};
use pincite_core::Result;

pub(super) struct Embedded {
    data: PathBuf,
    dir: PathBuf,
    record: Arc<Record>,
    index: Index,
}

impl Embedded {
    pub fn new(data: &Path, collection: &str) -> Self {
        let dir = data.join(collection);
        let record = Arc::new(Record::new(dir.join(RECORD_FILE)));
        Self { data: data.to_owned(), index: Index::new(dir.clone(), record.clone()), dir, record }
    }
}

impl Backend for Embedded {
    fn run(&self, writes: bool, work: Work<'_>) -> Result<()> {
        Ok(self.record.transaction(writes, |connection, format| {
            let session = Session::new(connection, &self.index, format);
            work(&session)?;
            session.finish()
        })?)
    }

    fn describe(&self) -> String {
        format!("embedded, in {}", self.data.display())
    }

    fn collections(&self) -> Result<Vec<String>> {
        let folders = std::fs::read_dir(&self.data).into_iter().flatten().flatten();
        let mut names: Vec<String> = folders
            .filter(|folder| folder.path().join(RECORD_FILE).is_file())
            .map(|folder| folder.file_name().to_string_lossy().into_owned())
            .filter(|name| !name.starts_with('.'))
            .collect();
        names.sort();
        Ok(names)
    }

    fn backup(&self, file: &Path) -> Result<()> {
        Ok(self.record.backup(&self.dir.file_name().unwrap_or_default().to_string_lossy(), file)?)
    }

    fn check_backup(&self, file: &Path) -> Result<Option<String>> {
        Ok(backup::collection_of(&restore::open_backup(file)?))
    }

    fn restore(&self, file: &Path) -> Result<()> {
        restore::restore(&self.record, &self.dir.join(RECORD_FILE), file)
    }

    fn destroy(&self) -> Result<()> {
        self.close();
        restore::destroy(&self.dir)
    }

    fn keep_index(&self) {
        self.index.keep();
    }

    fn level_index(&self) {
        self.index.reach(Goal::Level, Duration::MAX);
    }

    fn settle_index(&self) {
        self.index.reach(Goal::Settled, Duration::MAX);
    }

    fn close(&self) {
        self.index.close();
        self.record.close();
    }
}

//! Writers take turns at the record. One that has stalled is waited for briefly, and named.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use pincite_core::{Error, ErrorKind};
use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior};

use super::fault::Result;

/// How long another writer may hold the record without writing anything, and how long at all.
const STALLED_AFTER: Duration = Duration::from_secs(9);
const LONGEST_WAIT: Duration = Duration::from_mins(5);

/// Says which process is writing, until it is dropped.
pub(super) struct Badge(PathBuf);

impl Drop for Badge {
    fn drop(&mut self) {
        // The next writer may have put its own in place already.
        if holder(&self.0) == Some(std::process::id()) {
            let _ = fs::remove_file(&self.0);
        }
    }
}

/// Begins a write to the record at `path`.
pub(super) fn take<'a>(connection: &'a Connection, path: &Path) -> Result<(Transaction<'a>, Badge)> {
    let (begun, badge) = (Instant::now(), path.with_file_name("run").join("writer"));
    let mut last_sign = (last_written(path), begun);
    loop {
        match Transaction::new_unchecked(connection, TransactionBehavior::Immediate) {
            Ok(transaction) => {
                let _ = fs::write(&badge, std::process::id().to_string());
                return Ok((transaction, Badge(badge)));
            }
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {}
            Err(error) => return Err(error.into()),
        }
        let sign = last_written(path);
        if sign != last_sign.0 {
            last_sign = (sign, Instant::now());
        }
        if last_sign.1.elapsed() > STALLED_AFTER || begun.elapsed() > LONGEST_WAIT {
            let who = holder(&badge).map_or_else(|| "another process".into(), |id| format!("process {id}"));
            let seconds = begun.elapsed().as_secs();
            return Err(Error::store(format!(
                "{who} has been writing to the embedded store for {seconds} s, and may be suspended; resume it or end \
                 it, and try again. Nothing was changed"
            ))
            .of_kind(ErrorKind::Busy)
            .into());
        }
    }
}

fn holder(badge: &Path) -> Option<u32> {
    fs::read_to_string(badge).ok()?.parse().ok()
}

fn last_written(record: &Path) -> Option<SystemTime> {
    fs::metadata(record.with_extension("sqlite-wal")).and_then(|log| log.modified()).ok()
}

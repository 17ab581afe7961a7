//! Whether a file is still the one that was read.

use std::fs::Metadata;
use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::process::now_ms;

/// What can be learnt of a file without reading it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stat {
    pub size: u64,
    pub modified_us: i64,
    /// The inode's change time, which tools that restore a file's date cannot set.
    pub changed_us: i64,
}

impl Stat {
    /// How long another write could still leave the times as they are, within one tick of the file system's clock.
    pub fn unsettled_for(&self) -> Duration {
        let tick_ms = if self.changed_us % 1_000_000 == 0 { 2000 } else { 20 };
        Duration::from_millis((tick_ms - (now_ms() - self.changed_us / 1000)).clamp(0, tick_ms) as u64)
    }
}

impl From<&Metadata> for Stat {
    fn from(file: &Metadata) -> Self {
        let modified = file.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let modified_us = modified.map_or(0, |time| time.as_micros() as i64);
        #[cfg(unix)]
        let changed_us = {
            use std::os::unix::fs::MetadataExt;
            file.ctime() * 1_000_000 + file.ctime_nsec() / 1000
        };
        #[cfg(not(unix))]
        let changed_us = modified_us;
        Self { size: file.len(), modified_us, changed_us }
    }
}

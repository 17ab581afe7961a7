//! One run: its options, its hold on the store, its progress and its report.

pub(crate) mod job;
pub(crate) mod options;
pub(crate) mod progress;
pub(crate) mod report;

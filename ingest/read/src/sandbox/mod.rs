//! Runs parsers and other programs where a crash, a hang or a full memory costs one file.

pub(crate) mod child;
pub(crate) mod isolate;

//! The second stage, once text is stored: vectors, and rebuilds.

pub(crate) mod finish;
pub(crate) mod lease;
pub(crate) mod rebuild;

//! Builds a document's text and sections. The readers of all formats share these parts.

pub(crate) mod compose;
pub(crate) mod grid;
pub(crate) mod links;
pub(crate) mod loss;
pub(crate) mod outline;
pub(crate) mod paper;
pub(crate) mod pictures;
pub(crate) mod references;
pub(crate) mod words;

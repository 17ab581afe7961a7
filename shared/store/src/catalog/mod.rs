//! The one door to storage. It speaks of entries, documents, chunks and notes, and means the same on every back end.

mod chunks;
mod documents;
mod entries;
mod notes;
mod stamp;

pub use notes::NoteWrite;

use crate::session::Session;

/// A collection, for the length of one [`crate::Store::read`] or [`crate::Store::write`].
///
/// Each of its writes leaves every document and note whole, whenever the process is killed.
#[derive(Clone, Copy)]
pub struct Catalog<'a>(pub(crate) &'a dyn Session);

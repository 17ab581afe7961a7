//! The records and chunks that describe what was ingested. With the notes, these types are the stored format.

mod checkout;
mod chunk;
mod deletion;
mod document;
mod file;
mod former;
mod import;
mod names;
mod place;
mod quote;
mod repository;
mod root;
mod shelf;
mod stamp;
mod trace;

pub use checkout::Checkout;
pub use chunk::{Chunk, field_label, name_label, path_label, text_label};
pub use deletion::Deletion;
pub use document::{Head, Put, Text, new_version, put_source, shown_source, twin_source, version_label};
pub use file::{FileRecord, FileState, Folder, Freshness, Stat, file_label};
pub use former::Former;
pub use import::{Import, Imported};
pub(crate) use names::spellings;
pub use names::{composed, file_name_label, name_of};
pub use place::Place;
pub use quote::{MIN_FOLLOWED_BYTES, occurrences, sample_of};
pub use repository::{is_below, prefix_labels};
pub use root::{Root, root_label};
pub use shelf::Shelf;
pub use stamp::{Lease, Stamp};
pub use trace::Trace;

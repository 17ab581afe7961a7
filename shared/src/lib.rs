//! The core of pincite: settings, embedding, storage and search.
//!
//! ```no_run
//! use pincite_shared::{Collection, SearchRequest, Settings};
//!
//! let collection = Collection::open(Settings::default())?;
//! for hit in collection.search(&SearchRequest::new("how long should a nap be?"))?.results {
//!     println!("{}:{}-{}", hit.source, hit.start_line, hit.end_line);
//! }
//! # Ok::<(), pincite_shared::Error>(())
//! ```
//!
//! Every call blocks. The hidden modules serve pincite's own crates and may change in any release.

#[doc(hidden)]
pub mod access;
#[doc(hidden)]
pub mod backfill;
#[doc(hidden)]
pub mod catalog;
mod collection;
#[doc(hidden)]
pub mod search;

pub use collection::Collection;
pub use pincite_core::document::Symbol;
pub use pincite_core::{Code, Error, Result, Settings};
#[doc(hidden)]
pub use pincite_core::{ErrorKind, document, hash, lexical, lock, process, value};
#[doc(hidden)]
pub use pincite_model as embed;
#[doc(hidden)]
pub use pincite_store as store;
pub use search::{Answer, Explanation, Hit, SearchRequest, Support};

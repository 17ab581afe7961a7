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
pub mod catalog;
mod collection;
#[doc(hidden)]
pub mod document;
#[doc(hidden)]
pub mod embed;
mod error;
#[doc(hidden)]
pub mod hash;
#[doc(hidden)]
pub mod lexical;
#[doc(hidden)]
pub mod lock;
#[doc(hidden)]
pub mod process;
#[doc(hidden)]
pub mod search;
mod settings;
#[doc(hidden)]
pub mod store;

pub use collection::Collection;
pub use document::Symbol;
pub use error::{Code, Error, Result};
pub use search::{Answer, Explanation, Hit, SearchRequest};
pub use settings::Settings;

//! What every part of pincite shares: errors, settings, documents, keywords, digests and locks.
//!
//! Programs use these through `pincite-shared`. The hidden modules serve pincite's own crates.

#[doc(hidden)]
pub mod document;
mod error;
#[doc(hidden)]
pub mod hash;
#[doc(hidden)]
pub mod lexical;
#[doc(hidden)]
pub mod lock;
#[doc(hidden)]
pub mod process;
mod settings;
#[doc(hidden)]
pub mod value;

#[doc(hidden)]
pub use error::ErrorKind;
pub use error::{Code, Error, Result};
pub use settings::Settings;

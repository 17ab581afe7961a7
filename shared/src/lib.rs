//! The core of pincite.

#[doc(hidden)]
pub mod document;

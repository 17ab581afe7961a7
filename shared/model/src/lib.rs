//! Text to tokens and to vectors. Documents, code, notes and queries are all embedded by this code.

#![allow(missing_docs, reason = "only pincite's own crates use this one")]

mod cache;
mod embedder;
mod files;
mod hub;
mod loader;
mod onnx;
mod pool;
mod profile;
mod runtime;
mod spec;
mod split;
mod tokens;

pub use cache::cache_dir;
pub use embedder::{Embed, Embedder, Role};
pub use files::is_fetched;
pub use loader::{Loader, Patience};
pub use profile::{DEFAULT_MODEL, Tuning};
pub use runtime::runtime_library;
pub use spec::ModelSpec;
pub use split::{split_to_fit, truncate};
pub use tokens::{Tokenize, Tokens};

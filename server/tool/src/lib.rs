//! One definition for each tool. MCP, REST, `pincite call`, `pincite tools` and the reference page all come from it.

#![allow(missing_docs, reason = "only pincite's own crates use this one")]

mod arguments;
mod definition;
mod envelope;
mod flat;
mod index_state;
pub mod json;
mod page;
pub mod reference;
mod tool;
mod values;

pub use arguments::flag;
pub use definition::{Definition, DefinitionFormat};
pub use envelope::{Failure, Success};
pub use index_state::IndexState;
pub use page::{PAGE_BYTES, fitting};
pub use tool::{Caller, Effect, Tool, ToolSet};
pub use values::{MaxBytes, Name};

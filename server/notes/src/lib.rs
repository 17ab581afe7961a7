//! Knowledge objects: what agents record about their tasks, for each other.
//!
//! A note cannot be ingested again from anywhere. So it is only ever replaced on condition of its revision, and deleted
//! only when its author is erased.

#![allow(missing_docs, reason = "only pincite's own crates use this one")]

pub mod agent;
mod arrears;
mod follow;
mod index;
mod inert;
mod reader;
mod reply;
mod search;
mod similar;
mod snippet;
mod sources;
mod state;
mod task;
mod tools;
mod transfer;
mod writer;

pub use follow::{CitedText, Follower, Found, Origin, Whereabouts};
pub use reader::follow_citation;
pub use sources::split_lines;
pub use state::Notes;
pub use task::{NoteHeading, Task, TaskNotes};
pub use tools::{AsAgent, tool_as_agent, tools};
pub use transfer::{EventQuery, dump, events, restore, texts};

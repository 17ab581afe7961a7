//! Knowledge objects: what agents record about their tasks, for each other.
//!
//! A note cannot be ingested again from anywhere. So a note and its latest events are one record, which is only ever
//! replaced on condition of its revision and deleted only when its author is erased. The passages by which it is searched are derived from it.

#![allow(missing_docs, reason = "only pincite's own crates use this one")]

mod access;
pub mod agent;
mod arrears;
mod candidates;
mod derive;
mod event;
mod fingerprint;
mod follow;
mod history;
mod index;
mod inert;
mod note;
mod reader;
mod record;
mod reply;
mod search;
mod similar;
mod snippet;
mod sources;
mod state;
mod task;
mod time;
mod tools;
mod transfer;
mod writer;

pub use follow::{CitedText, Document, Follower, Whereabouts};
pub use reader::follow_citation;
pub use sources::split_lines;
pub use state::Notes;
pub use task::{NoteHeading, Task, TaskNotes};
pub use time::Time;
pub use tools::{AsAgent, tool_as_agent, tools};
pub use transfer::{EventQuery, count, dump, events, restore, texts};

//! Knowledge objects: what agents record about their tasks, for each other.
//!
//! A note cannot be ingested again from anywhere. So a note and its events are one record, which is only ever replaced
//! on condition of its revision and never deleted. The passages by which it is searched are derived from it.

mod access;
mod index;
mod note;
mod reader;
mod refill;
mod search;
mod similar;
mod snippet;
mod sources;
mod time;
mod tools;
mod transfer;
mod writer;

pub(crate) use refill::Refiller;
pub(crate) use time::Time;
pub(crate) use tools::tools;
pub(crate) use transfer::{EventQuery, dump, events, restore};

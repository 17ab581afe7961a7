//! What the server tells a tool of its background work.

use serde::Serialize;

/// How the indexing of a watched path stands, which tools tell their callers.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case", tag = "state", content = "reason")]
pub enum IndexState {
    /// The first pass is under way, here or in another process.
    Indexing,
    Current,
    /// The last run could not go on. It is tried again.
    Failing(String),
}

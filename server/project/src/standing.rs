//! Why a source gives what it gives: one that is broken must never look like one that is absent.

use schemars::JsonSchema;
use serde::Serialize;

use crate::folder::Unread;

/// `unreadable`: it cannot be opened. `broken`: it is not what it should be. `elsewhere`: OpenSpec's settings name a
/// store outside the project.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "SourceStatus")]
pub(super) enum Status {
    Present,
    Absent,
    SwitchedOff,
    Unreadable,
    Broken,
    Elsewhere,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[schemars(rename = "SourceStanding")]
pub(super) struct Standing {
    pub status: Status,
    /// Where it is, or is looked for.
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
}

impl Standing {
    pub fn new(status: Status, path: &str, reason: Option<String>) -> Self {
        Self { status, path: path.to_owned(), reason }
    }

    pub fn of_read<T>(path: &str, read: Result<T, Unread>) -> Self {
        match read {
            Ok(_) => Self::new(Status::Present, path, None),
            Err(Unread::Missing) => Self::new(Status::Absent, path, None),
            Err(Unread::Bad(reason)) => Self::new(Status::Unreadable, path, Some(reason)),
            Err(Unread::Malformed(reason)) => Self::new(Status::Broken, path, Some(reason)),
        }
    }

    /// Whether a tool that reads it has something to say, if only what is wrong with it.
    pub fn is_in_use(&self) -> bool {
        !matches!(self.status, Status::Absent | Status::SwitchedOff)
    }
}

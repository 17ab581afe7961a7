//! What is logged of each write, as it is stored and printed.

use serde::{Deserialize, Serialize};

use crate::time::Time;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Action {
    #[serde(rename = "knowledge_created")]
    Created,
    #[serde(rename = "knowledge_updated")]
    Updated,
    #[serde(rename = "knowledge_archived")]
    Archived,
}

/// A write, with the note's fields as it left them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    /// Random, so that a writer can tell afterwards whether its write is the one that landed.
    pub(crate) id: String,
    #[serde(rename = "event")]
    pub(crate) action: Action,
    pub(crate) time: Time,
    pub(crate) actor: String,
    pub(crate) task_code: String,
    pub(crate) knowledge_id: i64,
    pub(crate) knowledge_type: String,
    pub(crate) visibility: String,
    pub(crate) tags: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) reason: Option<String>,
    pub(crate) correlation_id: String,
}

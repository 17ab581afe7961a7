//! What is logged of each write, as it is stored and printed.

use serde::{Deserialize, Serialize};

use crate::time::Time;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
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
    pub id: String,
    #[serde(rename = "event")]
    pub action: Action,
    pub time: Time,
    pub actor: String,
    pub task_code: String,
    pub knowledge_id: i64,
    pub knowledge_type: String,
    pub visibility: String,
    pub tags: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub correlation_id: String,
}

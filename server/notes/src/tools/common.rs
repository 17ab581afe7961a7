//! The arguments that several tools take.

use pincite_tool::Name;
use schemars::JsonSchema;
use serde::Deserialize;

/// The note's id.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[schemars(extend("aliases" = ["id"]))]
pub(super) struct NoteId(pub i64);

/// The task, such as AUTH-12.
#[derive(Deserialize, JsonSchema)]
#[schemars(extend("orNumber" = true))]
pub(super) struct TaskCode(pub Name);

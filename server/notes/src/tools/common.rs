//! The parameters that several tools take, and how they are read.

use std::sync::Arc;

use pincite_shared::{Error, Result};
use pincite_tool::{Args, Call, Effect, Param, Tool, ToolSet};
use schemars::JsonSchema;
use serde::Serialize;

use crate::note::{TYPES, VISIBILITIES};
use crate::state::Notes;

pub(super) fn tool<Reply: Serialize + JsonSchema + 'static>(
    notes: &Arc<Notes>,
    name: &'static str,
    effect: Effect,
    description: &str,
    mut params: Vec<Param>,
    run: fn(&Notes, &Call) -> Result<Reply>,
) -> Tool {
    let agent = Param::text("requesting_agent", "Your agent name. Leave it out if the server already knows you.");
    params.push(agent.alias("requesting_agent_name"));
    let notes = notes.clone();
    Tool::new(name, ToolSet::Notes, effect, description, params, move |call| run(&notes, call))
}

pub(super) fn id_param() -> Param {
    Param::integer("knowledge_id", "The note's id.").alias("id")
}

pub(super) fn task_param() -> Param {
    Param::text("task_code", "The task, such as AUTH-12.").required()
}

pub(super) fn types_param() -> Param {
    Param::list("knowledge_types", "Only notes of any of these types.").choices(&TYPES).alias("knowledge_type")
}

pub(super) fn visibility_param(description: &str) -> Param {
    Param::text("visibility", description).choices(&VISIBILITIES)
}

pub(super) fn required_id(args: &Args, name: &str) -> Result<i64> {
    args.integer(name)?.ok_or_else(|| Error::invalid(format!("`{name}` is required: the `id` of a note")))
}

/// A trimmed text, unless it is blank.
pub(super) fn trimmed(args: &Args, name: &str) -> Result<Option<String>> {
    Ok(args.text(name)?.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()))
}

pub(super) fn task_code(args: &Args) -> Result<String> {
    trimmed(args, "task_code")?.ok_or_else(|| Error::invalid("`task_code` is required: a task's name, such as AUTH-12"))
}

pub(super) fn offset(args: &Args) -> Result<usize> {
    let offset = args.integer("offset")?.unwrap_or(0);
    usize::try_from(offset).map_err(|_| Error::invalid(format!("`offset` must be 0 or more, not {offset}")))
}

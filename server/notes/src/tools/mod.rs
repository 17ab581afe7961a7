//! The ten tools of the `notes` set.

mod export;
mod links;
mod read;
mod write;

use pincite_shared::{Error, Result};
use serde_json::Value;

use super::note::{TYPES, VISIBILITIES};
use crate::Notes;
use pincite_tool::{Args, Call, Effect, Param, Tool, ToolSet};
use std::sync::Arc;

pub fn tools(notes: &Arc<Notes>) -> Vec<Tool> {
    vec![
        write::create_knowledge(notes),
        read::get_knowledge(notes),
        read::search_knowledge_objects(notes),
        links::get_knowledge_tree(notes),
        links::get_related_knowledge(notes),
        write::update_knowledge_tags(notes),
        write::update_knowledge(notes),
        write::archive_knowledge(notes),
        links::get_knowledge_graph(notes),
        export::export_knowledge(notes),
    ]
}

fn tool(
    notes: &Arc<Notes>,
    name: &'static str,
    effect: Effect,
    description: &str,
    mut params: Vec<Param>,
    run: fn(&Notes, &Call) -> Result<Value>,
) -> Tool {
    let agent = Param::text("requesting_agent", "Your agent name. Leave it out if the server already knows you.");
    params.push(agent.alias("requesting_agent_name"));
    let notes = notes.clone();
    Tool::new(name, ToolSet::Notes, effect, description, params, move |call| run(&notes, call))
}

fn id_param() -> Param {
    Param::integer("knowledge_id", "The note's id.").alias("id")
}

fn task_param() -> Param {
    Param::text("task_code", "The task, such as AUTH-12.").required()
}

fn types_param() -> Param {
    Param::list("knowledge_types", "Only notes of any of these types.").choices(&TYPES).alias("knowledge_type")
}

fn visibility_param(description: &str) -> Param {
    Param::text("visibility", description).choices(&VISIBILITIES)
}

fn required_id(args: &Args, name: &str) -> Result<i64> {
    args.integer(name)?.ok_or_else(|| Error::invalid(format!("`{name}` is required: the `id` of a note")))
}

/// A trimmed text, unless it is blank.
fn trimmed(args: &Args, name: &str) -> Result<Option<String>> {
    Ok(args.text(name)?.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()))
}

fn task_code(args: &Args) -> Result<String> {
    trimmed(args, "task_code")?.ok_or_else(|| Error::invalid("`task_code` is required: a task's name, such as AUTH-12"))
}

fn offset(args: &Args) -> Result<usize> {
    let offset = args.integer("offset")?.unwrap_or(0);
    usize::try_from(offset).map_err(|_| Error::invalid(format!("`offset` must be 0 or more, not {offset}")))
}

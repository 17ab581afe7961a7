//! The ten tools of the `notes` set.

mod agent;
mod common;
mod export;
mod links;
mod read;
mod write;

use std::sync::Arc;

use pincite_tool::Effect::{Adds, Changes, Reads};
use pincite_tool::{Tool, ToolSet};

pub use self::agent::{AsAgent, tool_as_agent};
use crate::state::Notes;

pub fn tools(notes: &Arc<Notes>) -> Vec<Tool> {
    vec![
        tool_as_agent(notes, "create_knowledge", ToolSet::Notes, Adds, write::create),
        tool_as_agent(notes, "get_knowledge", ToolSet::Notes, Reads, read::list),
        tool_as_agent(notes, "search_knowledge_objects", ToolSet::Notes, Reads, read::search),
        tool_as_agent(notes, "get_knowledge_tree", ToolSet::Notes, Reads, links::tree),
        tool_as_agent(notes, "get_related_knowledge", ToolSet::Notes, Reads, links::related),
        tool_as_agent(notes, "update_knowledge_tags", ToolSet::Notes, Changes, write::retag),
        tool_as_agent(notes, "update_knowledge", ToolSet::Notes, Changes, write::update),
        tool_as_agent(notes, "archive_knowledge", ToolSet::Notes, Changes, write::archive),
        tool_as_agent(notes, "get_knowledge_graph", ToolSet::Notes, Reads, links::graph),
        tool_as_agent(notes, "export_knowledge", ToolSet::Notes, Reads, export::export),
    ]
}

//! The ten tools of the `notes` set.

mod common;
mod export;
mod links;
mod read;
mod write;

use std::sync::Arc;

use pincite_tool::Tool;

use crate::state::Notes;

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

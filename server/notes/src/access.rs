//! The labels by which notes are found and hidden. They are stored data.

use pincite_shared::access::Sort;
pub(crate) use pincite_shared::access::Viewer;
use pincite_shared::catalog::field_label;
use pincite_shared::store::Filter;

use crate::note::Note;

/// `filter`, for records and passages alike, narrowed to the notes that this agent may see.
pub(crate) fn restrict(viewer: &Viewer, filter: Filter) -> Filter {
    filter.and_any(viewer.labels(Sort::Note))
}

/// The labels that a note's record and its passages share. An archived note has none, so no viewer's filter finds it.
pub(crate) fn labels(note: &Note) -> Vec<String> {
    if note.archived {
        return Vec::new();
    }
    let mut labels = note.access().labels(Sort::Note);
    labels.extend([task_label(&note.task_code), type_label(&note.knowledge_type)]);
    labels.extend([author_label(&note.author_agent_name), visibility_label(&note.visibility)]);
    labels.extend(note.tags.iter().map(|tag| tag_label(tag)));
    labels
}

pub(crate) fn task_label(task_code: &str) -> String {
    field_label("note-task", task_code)
}

pub(crate) fn type_label(knowledge_type: &str) -> String {
    field_label("note-type", knowledge_type)
}

pub(crate) fn author_label(agent: &str) -> String {
    field_label("note-author", agent)
}

pub(crate) fn visibility_label(visibility: &str) -> String {
    field_label("note-visibility", visibility)
}

pub(crate) fn tag_label(tag: &str) -> String {
    field_label("note-tag", tag)
}

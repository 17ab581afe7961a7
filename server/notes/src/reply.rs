//! What the tools answer. The output schemas and the page's types come from these.

use std::ops::Not;

use pincite_shared::catalog::note;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

#[derive(Serialize, JsonSchema)]
pub(crate) struct Note {
    pub id: i64,
    pub task_code: String,
    pub author_agent_name: String,
    pub created_at: String,
    pub updated_at: String,
    pub knowledge_type: String,
    pub title: String,
    pub body: String,
    pub tags: Vec<String>,
    pub visibility: String,
    /// Null too if the caller may not see the parent.
    pub parent_knowledge_id: Option<i64>,
    pub confidence_score: Option<f64>,
    pub artifacts: Option<Map<String, Value>>,
    pub sources: Vec<String>,
    /// Whether the text of any of its sources has changed.
    pub needs_review: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed_sources: Vec<String>,
    /// The sources whose text is the same, but is now on other lines or in another document.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub moved_sources: Vec<MovedSource>,
    /// Present if `max_bytes` cut the body: the `body_offset` with which get_knowledge reads on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_body_offset: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct MovedSource {
    /// As it is in `sources`.
    pub cited: String,
    pub now: String,
}

impl Note {
    /// Keeps the part of its body from the character at `offset` that fits into a reply of `max_bytes`.
    pub fn cut(&mut self, offset: usize, max_bytes: usize) {
        let whole = std::mem::take(&mut self.body);
        let size = |value: &dyn Fn() -> serde_json::Result<Vec<u8>>| value().map_or(0, |json| json.len());
        // Some of the body comes even if the rest of the note leaves no room, so that reading on ends.
        let mut room = max_bytes.saturating_sub(size(&|| serde_json::to_vec(self)) + 150).max(200);
        let fits = |letter: &char| {
            let left = room.checked_sub(size(&|| serde_json::to_vec(letter)) - 2);
            left.inspect(|left| room = *left).is_some()
        };
        self.body = whole.chars().skip(offset).take_while(fits).collect();
        self.next_body_offset = Some(offset + self.body.chars().count()).filter(|next| *next < whole.chars().count());
    }
}

/// Enough of a note to choose it by.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Brief {
    pub id: i64,
    pub task_code: String,
    pub author_agent_name: String,
    pub created_at: String,
    pub knowledge_type: String,
    pub title: String,
    pub tags: Vec<String>,
    pub visibility: String,
}

impl From<&note::Note> for Brief {
    fn from(note: &note::Note) -> Self {
        Self {
            id: note.id,
            task_code: note.task_code.clone(),
            author_agent_name: note.author_agent_name.clone(),
            created_at: note.created_at.into(),
            knowledge_type: note.knowledge_type.clone(),
            title: note.title.clone(),
            tags: note.tags.clone(),
            visibility: note.visibility.clone(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct CreatedNote {
    #[serde(flatten)]
    pub note: Note,
    pub near_duplicates: Vec<NearDuplicate>,
    /// For now only keywords find it.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub degraded: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct NearDuplicate {
    #[serde(flatten)]
    pub note: Brief,
    pub similarity: f64,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct ArchivedNote {
    pub id: i64,
    pub archived: bool,
    pub archived_at: String,
    pub archived_by: String,
    pub reason: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct NoteList {
    pub knowledge_objects: Vec<Note>,
    pub total_count: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<usize>,
    /// On request: the tasks of all the notes that match, the latest first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tasks: Option<Vec<TaskCount>>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct TaskCount {
    pub task_code: String,
    pub notes: usize,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct NoteAnswer {
    pub results: Vec<NoteHit>,
    pub result_count: usize,
    /// With `offset`: how many notes match, up to 1,000.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total_count: Option<usize>,
    /// How many of the notes that were searched are not embedded yet.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub pending: usize,
    /// Some notes, or all, were matched by keywords alone.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub degraded: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct NoteHit {
    pub knowledge: Note,
    /// From 0 to 1.
    pub relevance_score: f64,
    pub snippet: String,
    /// Those of `title`, `body` and `tags` that have a word of the query.
    pub matched_fields: Vec<&'static str>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct NoteTree {
    pub tree: NoteBranch,
    pub total_nodes: usize,
    pub truncated: bool,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct NoteBranch {
    pub knowledge: Note,
    pub children: Vec<NoteBranch>,
    pub depth: usize,
    /// It may have more children.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub truncated: bool,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct RelatedNotes {
    pub related: Vec<RelatedNote>,
    pub total_count: usize,
    /// Some notes could not be compared by meaning.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub degraded: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct RelatedNote {
    pub knowledge: Note,
    pub reason: Relation,
    pub shared_tags: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub similarity: Option<f64>,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Relation {
    Parent,
    Child,
    Sibling,
    SimilarMeaning,
    SharedTags,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Graph {
    pub task_code: String,
    pub nodes: Vec<GraphNode>,
    pub edges: Vec<Edge>,
    pub total_count: usize,
    pub truncated: bool,
    /// The `offset` that gives older notes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct GraphNode {
    #[serde(flatten)]
    pub note: Brief,
    /// Present if the caller may see its parent, which may be past this page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_knowledge_id: Option<i64>,
    /// With any, it needs review.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed_sources: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Edge {
    pub source: i64,
    pub target: i64,
    #[serde(rename = "type")]
    pub kind: EdgeType,
    /// The shared ones, on a `shared_tag` edge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tags: Option<Vec<String>>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum EdgeType {
    ParentChild,
    SharedTag,
}

/// It has `knowledge_objects` or `markdown`, as `format` asked.
#[derive(Serialize, JsonSchema)]
pub(crate) struct NoteExport {
    pub task_code: String,
    pub export_date: String,
    pub exported_by: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub knowledge_objects: Option<Vec<Note>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub markdown: Option<String>,
    pub total_count: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<usize>,
}

#[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// A score in thousandths.
pub(crate) fn rounded(score: f32) -> f64 {
    (f64::from(score) * 1000.0).round() / 1000.0
}

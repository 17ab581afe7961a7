//! The tools that follow the links between notes: a tree, a note's neighbours, and a task's graph.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use pincite_shared::Result;
use pincite_shared::access::Viewer;
use pincite_shared::catalog::{Note, NoteField, NoteFilter};
use pincite_tool::{MaxBytes, fitting};
use schemars::JsonSchema;
use serde::Deserialize;

use super::common::{NoteId, TaskCode};
use crate::arrears::Arrears;
use crate::reader::Reader;
use crate::reply::{
    self, Brief, Edge, EdgeType, Graph, GraphNode, NoteBranch, NoteTree, RelatedNote, RelatedNotes, Relation, rounded,
};
use crate::similar;
use crate::state::Notes;

/// A level is two levels of JSON, and common parsers stop at 128.
const MAX_DEPTH: usize = 50;
const MAX_TREE_NODES: usize = 500;
const MAX_GRAPH_NODES: usize = 200;
const MAX_GRAPH_EDGES: usize = 1000;

/// Read a note and the notes below it.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Tree {
    /// The id of the note at the top.
    #[schemars(extend("aliases" = ["knowledge_id"]))]
    root_knowledge_id: i64,
    /// How many levels below the root to return, from 0 to 50.
    #[schemars(range(max = MAX_DEPTH), extend("default" = 10))]
    max_depth: usize,
    max_bytes: Option<MaxBytes>,
}

/// Find notes linked or similar to a note.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Related {
    knowledge_id: NoteId,
    /// How many notes to return, from 1 to 50.
    #[schemars(range(min = 1, max = 50), extend("default" = 10))]
    limit: usize,
}

/// A task's notes as a graph, without bodies.
#[derive(Deserialize, JsonSchema)]
pub(super) struct TaskGraph {
    task_code: TaskCode,
    /// How many of the newest notes to skip.
    offset: Option<usize>,
}

pub(super) fn tree(notes: &Notes, viewer: &Viewer, args: &Tree) -> Result<NoteTree> {
    let max_bytes = args.max_bytes.map_or(usize::MAX, MaxBytes::get);
    Reader::run(&notes.collection, viewer, |reader| grow(reader, args.root_knowledge_id, args.max_depth, max_bytes))
}

fn grow(reader: &Reader, root: i64, max_depth: usize, max_bytes: usize) -> Result<NoteTree> {
    // Level by level, so that the stack stays flat however long a chain is.
    let mut nodes = vec![(reader.one("root_knowledge_id", root)?, 0)];
    let (mut level, mut cut) = (vec![root], HashSet::new());
    for depth in 1..=max_depth + 1 {
        let places = if depth > max_depth { 0 } else { MAX_TREE_NODES - nodes.len() };
        let below = NoteFilter::any(level.iter().copied().map(NoteField::Parent));
        let mut children = reader.page(&below, 0..places + MAX_TREE_NODES)?;
        if children.len() == places + MAX_TREE_NODES {
            // There are too many to tell which parents have more.
            cut.extend(&level);
        }
        // Only an edited dump can make a circle, and any circle passes through the root.
        children.retain(|child| child.id != root);
        cut.extend(children.drain(places.min(children.len())..).filter_map(|child| child.parent_knowledge_id));
        level = children.iter().map(|child| child.id).collect();
        nodes.extend(children.into_iter().rev().map(|child| (child, depth)));
        if level.is_empty() {
            break;
        }
    }
    let mut shown = reader.show(nodes.iter().map(|(note, _)| note))?;
    // Each node takes some bytes beside its note. Parents come before their children, so what is kept is a tree.
    let kept = fitting(&shown.iter().map(|note| (note, [0; 25])).collect::<Vec<_>>(), max_bytes);
    cut.extend(nodes.drain(kept..).filter_map(|(note, _)| note.parent_knowledge_id));
    let top = shown.remove(0);
    let mut branches = HashMap::<Option<i64>, Vec<NoteBranch>>::new();
    let branch = |knowledge: reply::Note, children: Option<Vec<NoteBranch>>, depth: usize| NoteBranch {
        truncated: cut.contains(&knowledge.id),
        knowledge,
        children: children.into_iter().flatten().rev().collect(),
        depth,
    };
    for ((note, depth), knowledge) in nodes[1..].iter().zip(shown).rev() {
        let children = branches.remove(&Some(note.id));
        branches.entry(note.parent_knowledge_id).or_default().push(branch(knowledge, children, *depth));
    }
    let tree = branch(top, branches.remove(&Some(root)), 0);
    Ok(NoteTree { tree, total_nodes: nodes.len(), truncated: !cut.is_empty() })
}

pub(super) fn related(notes: &Notes, viewer: &Viewer, args: &Related) -> Result<RelatedNotes> {
    let Related { knowledge_id: NoteId(id), limit } = *args;
    let has_arrears = notes.catch_up(Some(viewer))?;
    Reader::run(&notes.collection, viewer, |reader| {
        let note = reader.one("knowledge_id", id)?;
        let children_of = |id: i64| reader.page(&NoteFilter::any([NoteField::Parent(id)]), 0..limit + 1);
        // Siblings under a hidden parent would give that parent away.
        let parent = reader.some(note.parent_knowledge_id)?;
        let siblings = parent.first().map_or(Ok(Vec::new()), |parent| children_of(parent.id))?;
        let kin = [(Relation::Parent, parent), (Relation::Child, children_of(id)?), (Relation::Sibling, siblings)];
        let kin = kin.into_iter().flat_map(|(reason, notes)| notes.into_iter().map(move |note| (note, reason, None)));
        let (alike, has_meaning) = similar::alike(reader, &note, limit)?;
        let alike = alike.into_iter().map(|other| {
            let reason = if other.cosine.is_some() { Relation::SimilarMeaning } else { Relation::SharedTags };
            (other.note, reason, other.cosine)
        });
        let mut seen = HashSet::from([id]);
        let found: Vec<_> = kin.chain(alike).filter(|(other, ..)| seen.insert(other.id)).take(limit).collect();
        let shown = reader.show(found.iter().map(|(other, ..)| other))?;
        let entry = |((other, reason, cosine), knowledge): (&(Note, Relation, Option<f32>), reply::Note)| RelatedNote {
            knowledge,
            reason: *reason,
            shared_tags: note.shared_tags(other),
            similarity: cosine.map(rounded),
        };
        let degraded = !has_meaning || (has_arrears && Arrears::read(reader, &NoteFilter::default())?.count() > 0);
        Ok(RelatedNotes {
            related: found.iter().zip(shown).map(entry).collect(),
            total_count: found.len(),
            degraded,
            message: degraded.then(|| "Some notes are not embedded yet, so only links and tags relate them.".into()),
        })
    })
}

pub(super) fn graph(notes: &Notes, viewer: &Viewer, args: &TaskGraph) -> Result<Graph> {
    let (filter, offset) = (NoteFilter::any([NoteField::Task(args.task_code.0.to_owned())]), args.offset.unwrap_or(0));
    let (total, shown, notes) = Reader::run(&notes.collection, viewer, |reader| {
        let total = reader.count(&filter)?;
        let mut notes = reader.page(&filter, offset..total.min(offset.saturating_add(MAX_GRAPH_NODES)))?;
        notes.reverse();
        Ok((total, reader.show(&notes)?, notes))
    })?;
    let ids: HashSet<i64> = notes.iter().map(|note| note.id).collect();
    let to_parent = |note: &Note| {
        let parent = note.parent_knowledge_id.filter(|parent| ids.contains(parent))?;
        Some(Edge { source: parent, target: note.id, kind: EdgeType::ParentChild, tags: None })
    };
    let mut edges: Vec<Edge> = notes.iter().filter_map(to_parent).collect();
    let pairs = tagged_alike(&notes);
    let truncated = total > notes.len() || edges.len() + pairs.len() > MAX_GRAPH_EDGES;
    for (older, newer) in pairs.into_iter().take(MAX_GRAPH_EDGES - edges.len()) {
        let (older, newer) = (&notes[older], &notes[newer]);
        let tags = Some(older.shared_tags(newer));
        edges.push(Edge { source: older.id, target: newer.id, kind: EdgeType::SharedTag, tags });
    }
    let node = |(note, shown): (&Note, reply::Note)| GraphNode {
        note: Brief::from(note),
        parent_knowledge_id: shown.parent_knowledge_id,
        changed_sources: shown.changed_sources,
    };
    let next_offset = Some(offset + notes.len()).filter(|next| *next < total);
    Ok(Graph {
        task_code: args.task_code.0.to_owned(),
        nodes: notes.iter().zip(shown).map(node).collect(),
        edges,
        total_count: total,
        truncated,
        next_offset,
    })
}

/// The pairs of positions whose notes share a tag: those that share most first, and then those closest in time.
fn tagged_alike(notes: &[Note]) -> Vec<(usize, usize)> {
    let (mut carriers, mut shared) = (HashMap::<String, Vec<usize>>::new(), BTreeMap::<_, usize>::new());
    for (newer, note) in notes.iter().enumerate() {
        for tag in &note.tags {
            let carriers = carriers.entry(tag.to_lowercase()).or_default();
            for older in carriers.iter().filter(|older| **older != newer) {
                *shared.entry((*older, newer)).or_default() += 1;
            }
            carriers.push(newer);
        }
    }
    let mut pairs = Vec::from_iter(shared);
    pairs.sort_by_key(|((older, newer), count)| (Reverse(*count), newer - older));
    pairs.into_iter().map(|(pair, _)| pair).collect()
}

//! The tools that follow the links between notes: a tree, a note's neighbours, and a task's graph.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use pincite_shared::Result;
use pincite_shared::store::Filter;
use serde_json::{Value, json};

use super::{id_param, required_id, task_code, task_param, tool};
use crate::Notes;
use crate::access::{Viewer, task_label};
use crate::note::Note;
use crate::reader::{Reader, brief};
use crate::search::rounded;
use crate::writer::parent_label;
use crate::{refill, similar};
use pincite_tool::{Call, Effect, Param, Tool};
use std::sync::Arc;

const DEFAULT_DEPTH: usize = 10;

/// A level is two levels of JSON, and common parsers stop at 128.
const MAX_DEPTH: usize = 50;
const MAX_TREE_NODES: usize = 500;
const DEFAULT_RELATED: usize = 10;
const MAX_RELATED: usize = 50;
const MAX_GRAPH_NODES: usize = 200;
const MAX_GRAPH_EDGES: usize = 1000;

pub(super) fn get_knowledge_tree(notes: &Arc<Notes>) -> Tool {
    let description = "Read a note with all that follows from it, such as a question with its answers. A node marked \
                       `truncated` has more below it: ask again with that node as the root.";
    let params = vec![
        Param::integer("root_knowledge_id", "The id of the note at the top.").required().alias("knowledge_id"),
        Param::integer("max_depth", "How many levels below the root to return, from 0 to 50.").default(DEFAULT_DEPTH),
    ];
    tool(notes, "get_knowledge_tree", Effect::Reads, description, params, |notes, call| {
        let (viewer, root) = (Viewer::of(call)?, required_id(&call.args, "root_knowledge_id")?);
        let max_depth = call.args.clamped("max_depth", DEFAULT_DEPTH, 0..=MAX_DEPTH);
        Reader::run(&notes.collection, &viewer, |reader| tree(reader, root, max_depth))
    })
}

pub(super) fn get_related_knowledge(notes: &Arc<Notes>) -> Tool {
    let description = "Find what else bears on a note: its parent, children and siblings, then notes of any task that are \
                       similar in meaning or share its tags. Each comes with the reason.";
    let limit = Param::integer("limit", "How many notes to return, from 1 to 50.").default(DEFAULT_RELATED);
    tool(notes, "get_related_knowledge", Effect::Reads, description, vec![id_param().required(), limit], related)
}

pub(super) fn get_knowledge_graph(notes: &Arc<Notes>) -> Tool {
    let description = "See how a task's notes hang together: its newest 200 notes as nodes, without their bodies, joined by \
                       `parent_child` and `shared_tag` edges.";
    tool(notes, "get_knowledge_graph", Effect::Reads, description, vec![task_param()], graph)
}

fn tree(reader: &Reader, root: i64, max_depth: usize) -> Result<Value> {
    // Level by level, so that the stack stays flat however long a chain is.
    let mut nodes = vec![(reader.one("root_knowledge_id", root)?, 0)];
    let (mut level, mut cut) = (vec![root], HashSet::new());
    for depth in 1..=max_depth + 1 {
        let places = if depth > max_depth { 0 } else { MAX_TREE_NODES - nodes.len() };
        let below = Filter::any(level.iter().copied().map(parent_label));
        let mut children = reader.page(below, 0..places + MAX_TREE_NODES)?;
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
    let shown = reader.show(nodes.iter().map(|(note, _)| note))?;
    let mut data = json!({"tree": null, "total_nodes": nodes.len(), "truncated": !cut.is_empty()});
    let mut branches = HashMap::<i64, Vec<Value>>::new();
    for ((note, depth), knowledge) in nodes.iter().zip(shown).rev() {
        let mut node = json!({"knowledge": null, "children": [], "depth": depth});
        node["knowledge"] = knowledge;
        node["children"] = branches.remove(&note.id).into_iter().flatten().rev().collect();
        if cut.contains(&note.id) {
            node["truncated"] = true.into();
        }
        match note.parent_knowledge_id.filter(|_| *depth > 0) {
            Some(parent) => branches.entry(parent).or_default().push(node),
            None => data["tree"] = node,
        }
    }
    Ok(data)
}

fn related(notes: &Notes, call: &Call) -> Result<Value> {
    let (viewer, id) = (Viewer::of(call)?, required_id(&call.args, "knowledge_id")?);
    let limit = call.args.clamped("limit", DEFAULT_RELATED, 1..=MAX_RELATED);
    let any_waiting = refill::catch_up(notes)?;
    Reader::run(&notes.collection, &viewer, |reader| {
        let note = reader.one("knowledge_id", id)?;
        let children_of = |id: i64| reader.page(Filter::label(parent_label(id)), 0..limit + 1);
        // Siblings under a hidden parent would give that parent away.
        let parent = reader.some(note.parent_knowledge_id, Filter::default())?;
        let siblings = parent.first().map_or(Ok(Vec::new()), |parent| children_of(parent.id))?;
        let kin = [("parent", parent), ("child", children_of(id)?), ("sibling", siblings)];
        let kin = kin.into_iter().flat_map(|(reason, notes)| notes.into_iter().map(move |note| (note, reason, None)));
        let (alike, has_meaning) = similar::alike(reader, &note, limit)?;
        let alike = alike.into_iter().map(|other| {
            (other.note, if other.cosine.is_some() { "similar_meaning" } else { "shared_tags" }, other.cosine)
        });
        let mut seen = HashSet::from([id]);
        let found: Vec<_> = kin.chain(alike).filter(|(other, ..)| seen.insert(other.id)).take(limit).collect();
        let shown = reader.show(found.iter().map(|(other, ..)| other))?;
        let entry = |((other, reason, cosine), knowledge): (&(Note, &str, Option<f32>), Value)| {
            let mut entry = json!({"knowledge": knowledge, "reason": reason, "shared_tags": note.shared_tags(other)});
            if let Some(cosine) = cosine {
                entry["similarity"] = rounded(*cosine).into();
            }
            entry
        };
        let related: Vec<Value> = found.iter().zip(shown).map(entry).collect();
        let mut data = json!({"related": related, "total_count": found.len()});
        let waiting =
            reader.stamp.as_ref().filter(|_| any_waiting).map(|stamp| refill::waiting(Filter::default(), stamp));
        if !has_meaning || waiting.map_or(Ok(0), |filter| reader.count(filter))? > 0 {
            data["degraded"] = true.into();
            data["message"] = "Some notes are not embedded yet, so only links and tags relate them.".into();
        }
        Ok(data)
    })
}

fn graph(notes: &Notes, call: &Call) -> Result<Value> {
    let (viewer, task) = (Viewer::of(call)?, task_code(&call.args)?);
    let filter = Filter::label(task_label(&task));
    let (total, mut notes) = Reader::run(&notes.collection, &viewer, |reader| {
        Ok((reader.count(filter.clone())?, reader.page(filter, 0..MAX_GRAPH_NODES)?))
    })?;
    notes.reverse();
    let ids: HashSet<i64> = notes.iter().map(|note| note.id).collect();
    let to_parent = |note: &Note| {
        let parent = note.parent_knowledge_id.filter(|parent| ids.contains(parent))?;
        Some(json!({"source": parent, "target": note.id, "type": "parent_child"}))
    };
    let mut edges: Vec<Value> = notes.iter().filter_map(to_parent).collect();
    let pairs = tagged_alike(&notes);
    let truncated = total > notes.len() || edges.len() + pairs.len() > MAX_GRAPH_EDGES;
    for (older, newer) in pairs.into_iter().take(MAX_GRAPH_EDGES - edges.len()) {
        let (older, newer) = (&notes[older], &notes[newer]);
        edges.push(
            json!({"source": older.id, "target": newer.id, "type": "shared_tag", "tags": older.shared_tags(newer)}),
        );
    }
    let briefs: Vec<Value> = notes.iter().map(brief).collect();
    Ok(json!({"task_code": task, "nodes": briefs, "edges": edges, "total_count": total, "truncated": truncated}))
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

//! `implement_change`: all that it takes to start on a change, within a budget.

use std::collections::HashSet;

use pincite_shared::Result;
use serde_json::{Value, json};

use super::context::{persona_item, rules_item};
use crate::budget::{Budget, Contents, Item, Section};
use crate::files;
use crate::index::{Index, Search};
use crate::openspec::mentions::{Place, Target};
use crate::openspec::{Change, OpenSpec};
use crate::recall::Recall;
use crate::sources::brain::State;
use crate::sources::intents;
use crate::sources::memories::Memories;
use crate::sources::personas::Personas;
use crate::tree::Tree;
use crate::view::View;
use crate::words::{Passages, Words};

const MAX_NAMED_FILES: usize = 12;
const MAX_FILE_TOKENS: usize = 800;
/// Reading more of a file to pick a few passages from it is not worth the time.
const MAX_FILE_BYTES: u64 = 500_000;
const MAX_PERSONAS: usize = 3;

pub(super) fn implement(view: &View, id: &str, budget: Budget) -> Result<Value> {
    let openspec = OpenSpec::of(view);
    let change = openspec.find_change(id)?;
    let (proposal, tasks) = (change.proposal(), change.tasks());
    let summary = proposal.as_ref().map_or("", |proposal| &proposal.summary);
    let query = format!("{}. {summary} {}", change.title(), tasks.open.join(" "));
    let words = Words::of(&query);

    let (index, memories, personas) = (Index::new(view), Memories::load(view), Personas::load(view));
    let mut recall = Recall::new(view, &memories);
    let [remembered] = index.search([recall.search(&query)]);
    let tree = view.files.tree();
    let paths = named_paths(view, &tree, &change);
    let mut seen = HashSet::new();
    let choices = paths.iter().filter_map(|path| personas.for_path(view, path));
    let choices: Vec<_> = choices.filter(|choice| seen.insert(&choice.persona.id)).take(MAX_PERSONAS).collect();
    recall.add_intents(&intents::detect(view, State::load(view).as_deref(), &words));
    recall.add_searched(&index, &remembered, &words);
    for choice in &choices {
        recall.add_persona(choice.persona);
    }
    let mut code: Vec<_> = paths.iter().map(|path| code_item(view, &tree, path, &words)).collect();
    if !paths.iter().any(|path| view.files.absolute(path).is_file()) {
        let [related] = index.search([Some(Search::code(&query, 3))]);
        code.extend(related.into_iter().map(|found| Item::text(found.label(), found.fields(), found.hit.content)));
    }

    let validity = change.validity();
    for error in validity.errors.iter().take(3) {
        view.warn(format!("the change is not valid: {error}"));
    }
    let header = json!({"id": change.id, "title": change.title(), "path": change.path, "tasks": tasks.progress,
                        "valid": validity.errors.is_empty()});
    let open_tasks = tasks
        .open
        .iter()
        .map(|task| Item::whole(format!("task {}", task.split(' ').next().unwrap_or_default()), task.as_str().into()));
    let deltas = change.deltas().into_iter().map(|(capability, delta)| {
        let fields = json!({"capability": capability, "path": change.delta_path(&capability)});
        Item::text(format!("delta {capability}"), fields, delta.text.clone())
    });
    let document = |name: &str| {
        let path = change.file(name);
        view.text(&path).map(|text| Item::text(name, json!({"path": path}), text.to_string()))
    };
    let conventions = openspec.conventions().map(|(path, text)| Item::text("conventions", json!({"path": path}), text));
    let sections = vec![
        Section::single("change", 4, Some(Item::whole("change", header))),
        Section::list("open_tasks", 16, open_tasks),
        Section::single("critical_rules", 12, rules_item(view, &words)),
        Section::list("deltas", 20, deltas),
        Section::single("proposal", 8, document("proposal.md")),
        Section::list("code", 14, code),
        Section::list("memories", 12, recall.items(&words)),
        Section::list("personas", 6, choices.iter().map(|choice| persona_item(choice, &words))),
        Section::single("design", 5, document("design.md")),
        Section::single("conventions", 3, conventions),
    ];
    Ok(budget.fill(Contents { sections, warnings: view.warnings(), instead_of_tokens: None }))
}

/// The files that the change names, those under Impact first, and the folders that it lists there.
fn named_paths(view: &View, tree: &Tree, change: &Change) -> Vec<String> {
    let (documents, openspec_folder) = (change.mentions(), change.path.split('/').next().unwrap_or_default());
    let mut mentions: Vec<_> = documents.iter().flat_map(|(_, mentions)| &mentions.all).collect();
    mentions.retain(|mention| mention.place <= Place::Prose);
    mentions.sort_by_key(|mention| mention.place);
    let mut paths: Vec<String> = Vec::new();
    let mut tried = HashSet::new();
    for mention in mentions.into_iter().filter(|mention| tried.insert(&mention.text)) {
        let Ok(path) = view.files.resolve(&mention.text) else { continue };
        let is_listed = mention.place == Place::Impact;
        let found = if view.files.exists(&path) {
            let is_wanted = !view.files.is_folder(&path) || is_listed && mention.text.contains('/');
            is_wanted.then_some(path).into_iter().collect()
        } else {
            let meant =
                tree.named_like(&mention.text).filter(|file| mention.means(&Target::new(view.files, file)).is_some());
            match meant.take(MAX_NAMED_FILES).map(str::to_owned).collect::<Vec<_>>() {
                // A full path under Impact that is not there is a file to be written.
                meant if meant.is_empty() && is_listed && mention.is_file() && path.contains('/') => vec![path],
                // A bare name that many files have means none of them in particular.
                meant if meant.len() > 2 && !mention.text.contains('*') => Vec::new(),
                meant => meant,
            }
        };
        for path in found {
            if !files::is_within(&path, openspec_folder) && !paths.contains(&path) {
                paths.push(path);
            }
        }
        if paths.len() >= MAX_NAMED_FILES {
            break;
        }
    }
    paths
}

fn code_item(view: &View, tree: &Tree, path: &str, query: &Words) -> Item {
    let size = view.files.absolute(path).metadata().ok().filter(std::fs::Metadata::is_file).map(|file| file.len());
    let fields = json!({"path": path, "exists": view.files.exists(path)});
    // What the project keeps out of version control may be a secret, so it is named but never quoted.
    let is_quotable = size.is_some_and(|bytes| bytes <= MAX_FILE_BYTES) && tree.has(path);
    let text = is_quotable.then(|| view.files.load(path, |text| Ok(Passages::new(text))).ok()).flatten();
    match text {
        Some(passages) => Item::passages(path, fields, passages, query).at_most(MAX_FILE_TOKENS),
        None => Item::whole(path, fields),
    }
}

//! `implement_change`: all that it takes to start on a change, within a budget.

use std::collections::HashSet;

use pincite_shared::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::parts::{QuotedFile, QuotedPersona, QuotedRule, critical_item, persona_item, rule_items};
use super::read::{ChangeId, Size};
use crate::budget::{Accounting, Item, Quote, Section};
use crate::index::{Evidence, Located, Search, Searcher};
use crate::openspec::mentions::{Place, Target};
use crate::openspec::{Change, OpenSpec, TaskProgress};
use crate::paths;
use crate::recall::{Recall, RecalledMemory};
use crate::sources::brain::State;
use crate::sources::memories::Memories;
use crate::sources::personas::Personas;
use crate::sources::{intents, rules};
use crate::tree::Tree;
use crate::view::View;
use crate::words::{Passages, Words};

const MAX_NAMED_FILES: usize = 12;
const MAX_FILE_TOKENS: usize = 800;
/// Reading more of a file to pick a few passages from it is not worth the time.
const MAX_FILE_BYTES: u64 = 500_000;
const MAX_PERSONAS: usize = 3;

#[derive(Default, Serialize, JsonSchema)]
pub(super) struct ChangeBrief {
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<ChangeHeader>,
    #[serde(skip_serializing_if = "Option::is_none")]
    open_tasks: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    critical_rules: Option<QuotedFile>,
    /// From `AGENTS.md`, `CLAUDE.md` and `.cursor/rules`, the nearest first.
    #[serde(skip_serializing_if = "Option::is_none")]
    rules: Option<Vec<QuotedRule>>,
    /// What OpenSpec's settings advise for applying a change.
    #[serde(skip_serializing_if = "Option::is_none")]
    guidance: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    deltas: Option<Vec<QuotedDelta>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    proposal: Option<QuotedFile>,
    /// The files that the change names, or search hits if none of them exists yet.
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<Vec<ChangeCode>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    memories: Option<Vec<RecalledMemory>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    personas: Option<Vec<QuotedPersona>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    design: Option<QuotedFile>,
    #[serde(skip_serializing_if = "Option::is_none")]
    conventions: Option<QuotedFile>,
    #[serde(flatten)]
    accounting: Accounting,
}

#[derive(Serialize, JsonSchema)]
struct ChangeHeader {
    id: String,
    title: String,
    path: String,
    tasks: TaskProgress,
    valid: bool,
}

#[derive(Serialize, JsonSchema)]
struct QuotedDelta {
    capability: String,
    path: String,
    #[serde(flatten)]
    quote: Quote,
}

#[derive(Serialize, JsonSchema)]
struct ChangeCode {
    path: String,
    /// Absent from a search hit.
    #[serde(skip_serializing_if = "Option::is_none")]
    exists: Option<bool>,
    #[serde(flatten)]
    evidence: Option<Evidence>,
    #[serde(flatten)]
    quote: Option<Quote>,
}

/// Get the brief for an active OpenSpec change. It changes nothing.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Implement {
    id: ChangeId,
    #[serde(flatten)]
    size: Size,
}

pub(super) fn implement(view: &View, args: &Implement) -> Result<ChangeBrief> {
    let (openspec, budget) = (OpenSpec::of(view), args.size.budget()?);
    let change = openspec.find_change(&args.id.0)?;
    let (proposal, tasks) = (change.proposal(), change.tasks());
    let summary = proposal.as_ref().map_or("", |proposal| &proposal.summary);
    let query = format!("{}. {summary} {}", change.title(), tasks.open.join(" "));
    let words = Words::of(&query);

    let (index, memories, personas) = (Searcher::new(view), Memories::load(view), Personas::load(view));
    let mut recall = Recall::new(view, &memories);
    let [remembered] = index.search([recall.search(&query)]);
    let tree = view.tree();
    let paths = named_paths(view, tree, &change);
    let mut seen = HashSet::new();
    let choices = paths.iter().filter_map(|path| personas.for_path(view, path));
    let choices: Vec<_> = choices.filter(|choice| seen.insert(&choice.persona.id)).take(MAX_PERSONAS).collect();
    recall.add_intents(&intents::detect(view, State::load(view).as_deref(), &words));
    recall.add_searched(&index, &remembered, &words);
    for choice in &choices {
        recall.add_persona(choice.persona);
    }
    recall.add_linked(&words);
    let mut code: Vec<_> = paths.iter().map(|path| code_item(view, tree, path, &words)).collect();
    if !paths.iter().any(|path| view.folder.absolute(path).is_file()) {
        let [related] = index.search([Some(Search::code(&query, 3))]);
        code.extend(related.into_iter().map(hit_item));
    }

    let validity = change.validity();
    for error in validity.errors.iter().take(3) {
        view.warn(format!("the change is not valid: {error}"));
    }
    let header = ChangeHeader {
        id: change.id.clone(),
        title: change.title(),
        path: change.path.clone(),
        tasks: tasks.progress,
        valid: validity.errors.is_empty(),
    };
    let open_tasks = tasks
        .open
        .iter()
        .map(|task| Item::whole(format!("task {}", task.split(' ').next().unwrap_or_default()), task.clone()));
    let deltas = change.deltas().into_iter().map(|(capability, delta)| {
        let (label, path) = (format!("delta {capability}"), change.delta_path(&capability));
        let entry = move |quote| QuotedDelta { capability: capability.clone(), path: path.clone(), quote };
        Item::text(label, delta.text.clone(), entry)
    });
    let document = |name: &str| {
        let path = change.file(name);
        view.text(&path).map(|text| file_item(name, path, text.to_string()))
    };
    let conventions = openspec.conventions().map(|(path, text)| file_item("conventions", path, text));
    let rules = rules::for_task(view, &paths.iter().map(String::as_str).collect::<Vec<_>>(), &words);
    let guidance = Some(openspec.guidance("apply")).filter(|advice| !advice.is_empty());
    let mut reply = ChangeBrief::default();
    let sections = vec![
        Section::single("change", &mut reply.change, 4, Some(Item::whole("change", header))),
        Section::list("open_tasks", &mut reply.open_tasks, 14, open_tasks),
        Section::single("critical_rules", &mut reply.critical_rules, 10, critical_item(view, &words)),
        Section::list("rules", &mut reply.rules, 6, rule_items(rules, &words)),
        Section::single("guidance", &mut reply.guidance, 2, guidance.map(|advice| Item::whole("guidance", advice))),
        Section::list("deltas", &mut reply.deltas, 18, deltas),
        Section::single("proposal", &mut reply.proposal, 8, document("proposal.md")),
        Section::list("code", &mut reply.code, 14, code),
        Section::list("memories", &mut reply.memories, 10, recall.items(&words)),
        Section::list("personas", &mut reply.personas, 6, choices.iter().map(|choice| persona_item(choice, &words))),
        Section::single("design", &mut reply.design, 5, document("design.md")),
        Section::single("conventions", &mut reply.conventions, 3, conventions),
    ];
    reply.accounting = budget.fill(sections, view.warnings(), None);
    Ok(reply)
}

/// The files that the change names, those under Impact first, and the folders that it lists there.
fn named_paths(view: &View, tree: &Tree, change: &Change) -> Vec<String> {
    let (documents, openspec_folder) = (change.mentions(), change.path.split('/').next().unwrap_or_default());
    let mut mentions: Vec<_> = documents.iter().flat_map(|(_, mentions)| &mentions.all).collect();
    mentions.retain(|mention| mention.place <= Place::Cited);
    mentions.sort_by_key(|mention| mention.place);
    let mut paths: Vec<String> = Vec::new();
    let mut tried = HashSet::new();
    for mention in mentions.into_iter().filter(|mention| tried.insert(&mention.text)) {
        let Ok(path) = view.folder.resolve(&mention.text) else { continue };
        let is_listed = mention.place == Place::Impact;
        let found = if view.folder.exists(&path) {
            let is_wanted = !view.folder.is_folder(&path) || is_listed && mention.text.contains('/');
            is_wanted.then_some(path).into_iter().collect()
        } else {
            let meant =
                tree.named_like(&mention.text).filter(|file| mention.means(&Target::new(view.folder, file)).is_some());
            match meant.take(MAX_NAMED_FILES).map(str::to_owned).collect::<Vec<_>>() {
                // A full path under Impact that is not there is a file to be written.
                meant if meant.is_empty() && is_listed && mention.is_file() && path.contains('/') => vec![path],
                // A bare name that many files have means none of them in particular.
                meant if meant.len() > 2 && !mention.text.contains('*') => Vec::new(),
                meant => meant,
            }
        };
        for path in found {
            if !paths::is_within(&path, openspec_folder) && !paths.contains(&path) {
                paths.push(path);
            }
        }
        if paths.len() >= MAX_NAMED_FILES {
            break;
        }
    }
    paths
}

fn code_item(view: &View, tree: &Tree, path: &str, query: &Words) -> Item<ChangeCode> {
    let size = view.folder.absolute(path).metadata().ok().filter(std::fs::Metadata::is_file).map(|file| file.len());
    let (named, exists) = (path.to_owned(), Some(view.folder.exists(path)));
    let entry = move |quote| ChangeCode { path: named.clone(), exists, evidence: None, quote };
    // What the project keeps out of version control may be a secret, so it is named but never quoted.
    let is_quotable = size.is_some_and(|bytes| bytes <= MAX_FILE_BYTES) && tree.has(path);
    let text = is_quotable.then(|| view.files.load(path, |text| Ok(Passages::new(text))).ok()).flatten();
    match text {
        Some(passages) => {
            Item::passages(path, passages, query, move |quote| entry(Some(quote))).at_most(MAX_FILE_TOKENS)
        }
        None => Item::whole(path, entry(None)),
    }
}

fn hit_item(found: Located) -> Item<ChangeCode> {
    let (label, evidence, path) = (found.label(), Some(found.evidence()), found.path);
    let entry =
        move |quote| ChangeCode { path: path.clone(), exists: None, evidence: evidence.clone(), quote: Some(quote) };
    Item::text(label, found.hit.content, entry)
}

fn file_item(label: &str, path: String, text: String) -> Item<QuotedFile> {
    Item::text(label, text, move |quote| QuotedFile { path: path.clone(), quote })
}

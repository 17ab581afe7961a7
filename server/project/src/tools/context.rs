//! `search_with_context`: hits from the project, with all that an agent must know beside them.

use pincite_shared::Result;
use serde_json::{Value, json};

use super::conflicts;
use crate::budget::{Budget, Contents, Item, Section, tokens};
use crate::config::Source;
use crate::files;
use crate::index::{Found, Index, Search};
use crate::openspec::OpenSpec;
use crate::recall::Recall;
use crate::sources::brain::State;
use crate::sources::intents::{self, Intent};
use crate::sources::memories::{self, Memories};
use crate::sources::personas::{Choice, Personas};
use crate::sources::{self, is_in_namespace};
use crate::view::View;
use crate::words::Words;

const MAX_RESULTS: usize = 5;
/// More documents are fetched than shown, since those that have a section of their own are dropped.
const DOCUMENT_CANDIDATES: usize = 25;
/// What a hit from the persona's namespaces gains on the others, in `similarity`. The figure shown stays as it was.
const PERSONA_LIFT: f64 = 0.15;
const MAX_PERSONA_TOKENS: usize = 1200;
const MAX_STATE_ENTRIES: usize = 5;

pub(super) struct Request<'a> {
    pub query: &'a str,
    pub file_path: Option<String>,
    pub persona: Option<&'a str>,
    pub use_context: bool,
    pub budget: Budget,
}

pub(super) fn search(view: &View, request: &Request) -> Result<Value> {
    let (query, file_path) = (request.query, request.file_path.as_deref());
    let index = Index::new(view);
    let personas =
        (request.use_context || request.persona.is_some() || file_path.is_some()).then(|| Personas::load(view));
    let choice = personas.as_ref().and_then(|personas| {
        let named =
            request.persona.and_then(|name| personas.named(name).inspect_err(|e| view.warn(e.to_string())).ok());
        named.or_else(|| personas.for_path(view, file_path?))
    });
    let namespaces = choice.as_ref().map(|choice| choice.persona.namespaces()).unwrap_or_default();
    let memories = if request.use_context { Memories::load(view) } else { Memories(Vec::new()) };
    let mut recall = Recall::new(view, &memories);

    let [code, persona_code, documents, remembered] = index.try_search([
        Some(Search::code(query, MAX_RESULTS)),
        (!namespaces.is_empty()).then(|| Search { namespaces: &namespaces, ..Search::code(query, MAX_RESULTS) }),
        Some(Search::documents(query, "", DOCUMENT_CANDIDATES)),
        recall.search(query),
    ])?;
    let documents = documents.into_iter().filter(|found| is_result(view, &found.path, request.use_context)).collect();
    let results = Section::list("results", 15, merge([code, persona_code, documents], &namespaces));
    if !request.use_context {
        let contents = Contents { sections: vec![results], warnings: view.warnings(), instead_of_tokens: None };
        return Ok(request.budget.fill(contents));
    }

    let words = Words::of(query);
    let state = State::load(view);
    let intents = intents::detect(view, state.as_deref(), &words);
    recall.add_intents(&intents);
    recall.add_searched(&index, &remembered, &words);
    if let Some(choice) = &choice {
        recall.add_persona(choice.persona);
    }
    if let Some(state) = state.as_ref().filter(|state| is_about_current_task(state, &words)) {
        recall.add_named(&state.recommended_memories, "the current task");
    }
    let touches = file_path.map(|path| conflicts::touching(view, &OpenSpec::of(view), path)).unwrap_or_default();
    let conflicts = touches.iter().filter(|touch| !touch.is_ruled_out());
    let sections = vec![
        Section::single("critical_rules", 45, rules_item(view, &words)),
        Section::single("project_state", 5, state.map(|state| state_item(view, &state))),
        Section::list("intents", 3, intents.iter().map(intent_item)),
        Section::list("memories", 17, recall.items(&words)),
        Section::single("persona", 7, choice.map(|choice| persona_item(&choice, &words))),
        Section::list(
            "conflicts",
            8,
            conflicts.map(|touch| Item::whole(format!("conflict {}", touch.id), json!(touch))),
        ),
        results,
    ];
    let instead_of_tokens = Some(tokens(memories.bytes()));
    Ok(request.budget.fill(Contents { sections, warnings: view.warnings(), instead_of_tokens }))
}

/// The tools' own files are context, not results. Without context, a memory is as good a hit as any document.
fn is_result(view: &View, path: &str, use_context: bool) -> bool {
    if files::is_within(path, memories::FOLDER) {
        return !use_context && view.config.is_on(Source::Memories);
    }
    match path.split('/').next() {
        Some(".serena" | ".project-brain") => false,
        Some("openspec" | ".openspec") => view.config.is_on(Source::OpenSpec) && !path.contains("/changes/archive/"),
        _ => true,
    }
}

/// Interleaves ranked lists by similarity, keeping the order within each, and lifts the persona's code.
fn merge(lists: [Vec<Found>; 3], namespaces: &[&str]) -> Vec<Item> {
    let mut scored = Vec::new();
    for list in lists {
        let mut ceiling = 1.0_f64;
        for found in list {
            ceiling = ceiling.min(found.hit.similarity);
            let namespace = found.hit.symbol.as_ref().and_then(|symbol| symbol.namespace.as_deref());
            let is_lifted = namespace.is_some_and(|inner| namespaces.iter().any(|outer| is_in_namespace(inner, outer)));
            scored.push((ceiling + if is_lifted { PERSONA_LIFT } else { 0.0 }, is_lifted, found));
        }
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut seen = std::collections::HashSet::new();
    scored.retain(|(_, _, found)| seen.insert(found.label()));
    let item = |(_, is_lifted, found): (f64, bool, Found)| {
        let mut fields = found.fields();
        if is_lifted {
            fields["lifted"] = true.into();
        }
        Item::text(format!("result {}", found.label()), fields, found.hit.content)
    };
    scored.into_iter().take(MAX_RESULTS).map(item).collect()
}

/// Project Brain recommends memories for its current task, which need not be what the query is about.
fn is_about_current_task(state: &State, query: &Words) -> bool {
    state.current_task.as_ref().is_none_or(|task| Words::of(task).share_in(query) >= 0.25)
}

pub(super) fn rules_item(view: &View, query: &Words) -> Option<Item> {
    let rules = sources::critical_rules(view)?;
    Some(Item::passages("critical_rules", json!({"path": sources::RULES_PATH}), rules, query))
}

pub(super) fn persona_item(choice: &Choice, query: &Words) -> Item {
    let Choice { persona, chosen_by, matched } = choice;
    let fields = json!({"id": persona.id, "chosen_by": chosen_by, "matched": matched});
    Item::passages(format!("persona {}", persona.id), fields, persona.passages(), query).at_most(MAX_PERSONA_TOKENS)
}

fn intent_item(intent: &Intent) -> Item {
    Item::whole(format!("intent {}", intent.name), json!({"name": intent.name, "warnings": intent.warnings}))
}

/// The state in brief. `get_project_state` has the rest.
fn state_item(view: &View, state: &State) -> Item {
    let first = |entries: &[Value]| entries.iter().take(MAX_STATE_ENTRIES).cloned().collect::<Value>();
    state.age_seconds(view);
    let mut fields = json!({"health": state.health, "issues": first(&state.issues)});
    for (key, value) in [("current_task", json!(state.current_task)), ("constraints", state.constraints.clone())] {
        if !value.is_null() {
            fields[key] = value;
        }
    }
    Item::whole("project_state", fields)
}

//! What the replies of several tools have in common.

use schemars::JsonSchema;
use serde::Serialize;

use crate::budget::{Item, Quote};
use crate::index::{Evidence, Located};
use crate::sources::personas::{Choice, ChosenBy};
use crate::sources::rules::{self, Reason, Rule};
use crate::view::View;
use crate::words::Words;

const MAX_PERSONA_TOKENS: usize = 1200;
const MAX_RULE_TOKENS: usize = 1500;

/// `None` is written as `null`. In an `Option` that is skipped, it tells a field that is null from one that is absent.
pub(super) type Nullable<T> = Option<T>;

#[derive(Serialize, JsonSchema)]
pub(super) struct QuotedFile {
    pub path: String,
    #[serde(flatten)]
    pub quote: Quote,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct QuotedRule {
    path: String,
    reason: Reason,
    #[serde(flatten)]
    quote: Quote,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct QuotedPersona {
    id: String,
    chosen_by: ChosenBy,
    matched: String,
    #[serde(flatten)]
    quote: Quote,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct ProjectHit {
    path: String,
    #[serde(flatten)]
    evidence: Evidence,
    /// It ranks higher for being in the persona's namespaces.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    lifted: bool,
    #[serde(flatten)]
    quote: Quote,
}

impl ProjectHit {
    pub fn whole(found: Located) -> Self {
        Self { evidence: found.evidence(), path: found.path, lifted: false, quote: Quote::whole(found.hit.content) }
    }

    pub fn item(found: Located, lifted: bool) -> Item<Self> {
        let (label, evidence, path) = (format!("result {}", found.label()), found.evidence(), found.path);
        Item::text(label, found.hit.content, move |quote| Self {
            path: path.clone(),
            evidence: evidence.clone(),
            lifted,
            quote,
        })
    }
}

pub(super) fn critical_item(view: &View, query: &Words) -> Option<Item<QuotedFile>> {
    let entry = |quote| QuotedFile { path: rules::CRITICAL.to_owned(), quote };
    Some(Item::passages("critical_rules", rules::critical(view)?, query, entry))
}

pub(super) fn rule_items(rules: Vec<Rule>, query: &Words) -> Vec<Item<QuotedRule>> {
    let item = |Rule { path, reason, passages, .. }| {
        let label = format!("rules {path}");
        let entry = move |quote| QuotedRule { path: path.clone(), reason, quote };
        Item::passages(label, passages, query, entry).at_most(MAX_RULE_TOKENS)
    };
    rules.into_iter().map(item).collect()
}

pub(super) fn persona_item(choice: &Choice, query: &Words) -> Item<QuotedPersona> {
    let (persona, chosen_by) = (choice.persona, choice.chosen_by);
    let (id, matched) = (persona.id.clone(), choice.matched.clone());
    let entry = move |quote| QuotedPersona { id: id.clone(), chosen_by, matched: matched.clone(), quote };
    Item::passages(format!("persona {}", persona.id), persona.passages(), query, entry).at_most(MAX_PERSONA_TOKENS)
}

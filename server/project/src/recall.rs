//! Chooses the memories that a task needs: those mapped to its intent and persona, then those that a search finds.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::budget::{Item, Quote, tokens};
use super::index::{Located, Search, Searcher};
use super::sources::brain::Intent;
use super::sources::memories::{self, Memories, Memory};
use super::sources::personas::Persona;
use super::view::View;
use super::words::Words;

/// A longer memory is cut to its passages that bear on the task, however large the budget.
const MAX_MEMORY_TOKENS: usize = 1500;
const MAX_SEARCHED: usize = 3;
/// The memory that Serena has every agent read first.
const CORE: &str = "core";
const MAX_LINKED: usize = 2;
/// A missing memory costs more than a needless one. So the closest hit needs only to be plausible, and those that have
/// this share of its `similarity` are taken too.
const PLAUSIBLE: f64 = 0.53;
const NEARLY_AS_CLOSE: f64 = 0.75;
/// The share of the query's vocabulary that a match by words alone needs: without the index, and beside it.
const PLAUSIBLE_COVERAGE: f32 = 0.25;
const RELEVANT_COVERAGE: f32 = 0.5;

#[derive(Serialize, JsonSchema)]
pub(super) struct RecalledMemory {
    name: String,
    /// Why it was chosen.
    reason: String,
    /// The size of the whole memory.
    tokens: usize,
    #[serde(flatten)]
    quote: Quote,
}

pub(super) struct Recall<'a> {
    view: &'a View<'a>,
    memories: &'a Memories,
    /// Each with the reason that it was chosen.
    chosen: Vec<(Arc<Memory>, String)>,
}

impl<'a> Recall<'a> {
    pub fn new(view: &'a View<'a>, memories: &'a Memories) -> Self {
        Self { view, memories, chosen: Vec::new() }
    }

    /// The search whose hits [`Self::add_searched`] takes.
    pub fn search<'q>(&self, query: &'q str) -> Option<Search<'q>> {
        let search = Search { threshold: 0.0, ..Search::documents(query, memories::FOLDER, MAX_SEARCHED + 2) };
        (!self.memories.0.is_empty()).then_some(search)
    }

    pub fn add_intents(&mut self, intents: &[Intent]) {
        for intent in intents {
            self.add_named(&intent.memories, &format!("intent {}", intent.name));
        }
    }

    pub fn add_persona(&mut self, persona: &Persona) {
        self.add_named(&persona.memories, &format!("persona {}", persona.id));
    }

    pub fn add_named(&mut self, references: &[String], reason: &str) {
        for reference in references.iter().filter(|_| !self.memories.0.is_empty()) {
            let named = self.memories.named(reference);
            // The critical rules often head such a list, and every answer has them anyway.
            if named.is_empty() && !reference.ends_with(".llm.txt") {
                self.view.warn(format!("{reason} names the memory {reference}, which does not exist"));
            }
            for memory in named {
                self.add(memory, reason);
            }
        }
    }

    /// The index may be unfinished, behind the files, or told to ignore the memories, so their words count too.
    pub fn add_searched(&mut self, index: &Searcher, hits: &[Located], query: &Words) {
        let searchable: Vec<_> = self.memories.0.iter().filter(|memory| !memory.is_index()).collect();
        let by_meaning = hits.iter().filter_map(|found| {
            Some((*searchable.iter().find(|memory| memory.path == found.path)?, found.hit.similarity))
        });
        let closest = by_meaning.clone().map(|(_, similarity)| similarity).fold(0.0, f64::max);
        let mut found: Vec<_> = by_meaning
            .filter(|(_, similarity)| closest >= PLAUSIBLE && *similarity >= closest * NEARLY_AS_CLOSE)
            .map(|(memory, _)| memory)
            .take(MAX_SEARCHED)
            .collect();

        let fits = query.rank(searchable.iter().map(|memory| &memory.words));
        let best_score = fits.first().map_or(0.0, |fit| fit.score);
        let (count, coverage) = if index.is_complete() && !hits.is_empty() {
            (1, RELEVANT_COVERAGE)
        } else {
            (MAX_SEARCHED, PLAUSIBLE_COVERAGE)
        };
        let by_words = fits.iter().take(count).filter(|fit| fit.coverage >= coverage && fit.score >= 0.6 * best_score);
        found.extend(by_words.map(|fit| searchable[fit.index]));
        for memory in found {
            self.add(memory.clone(), "search");
        }
    }

    /// Adds the core memory, and those that it or a chosen one points to in words like the query's.
    pub fn add_linked(&mut self, query: &Words) {
        let named = |name: &str| self.memories.0.iter().find(|memory| memory.name == name).cloned();
        if let Some(core) = named(CORE) {
            self.add(core, CORE);
        }
        for _ in 0..MAX_LINKED {
            let links = self.chosen.iter().flat_map(|(from, _)| from.links.iter().map(move |link| (from, link)));
            let links: Vec<_> = links.collect();
            let fits = query.rank(links.iter().map(|(_, (_, line))| line));
            let fitting = fits
                .iter()
                .map(|fit| links[fit.index])
                .filter(|(_, (_, line))| query.share_in(line) >= PLAUSIBLE_COVERAGE);
            let mut unchosen =
                fitting.filter(|(_, (name, _))| self.chosen.iter().all(|(known, _)| known.name != *name));
            let next = unchosen.find_map(|(from, (name, _))| {
                if name.starts_with("global/") && self.view.project.serena_home.is_none() {
                    self.view.warn(format!("{} points to {name}; start pincite with --global-memories", from.name));
                }
                Some((named(name)?, format!("linked from {}", from.name)))
            });
            let Some((memory, reason)) = next else { break };
            self.add(memory, &reason);
        }
    }

    fn add(&mut self, memory: Arc<Memory>, reason: &str) {
        if self.chosen.iter().all(|(chosen, _)| chosen.path != memory.path) {
            self.chosen.push((memory, reason.to_owned()));
        }
    }

    pub fn items(&self, query: &Words) -> Vec<Item<RecalledMemory>> {
        let item = |(memory, reason): &(Arc<Memory>, String)| {
            let (name, reason, tokens) = (memory.name.clone(), reason.clone(), tokens(memory.text().len()));
            let entry = move |quote| RecalledMemory { name: name.clone(), reason: reason.clone(), tokens, quote };
            Item::passages(format!("memory {}", memory.name), memory.passages.clone(), query, entry)
                .at_most(MAX_MEMORY_TOKENS)
        };
        self.chosen.iter().map(item).collect()
    }
}

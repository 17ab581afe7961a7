//! What kind of task a query is, going by the intents that the project itself defines.

use super::brain::{Intent, State};
use crate::names::fold;
use crate::view::View;
use crate::words::Words;

/// A task seldom spans more, and each brings its memories.
const MAX_INTENTS: usize = 2;

/// Project Brain's intents, extended by the settings.
fn defined(view: &View, state: Option<&State>) -> Vec<Intent> {
    let mut intents = state.map(|state| state.intents.clone()).unwrap_or_default();
    for (name, settings) in &view.config.intents {
        let index = intents.iter().position(|intent| fold(&intent.name) == fold(name)).unwrap_or_else(|| {
            intents.push(Intent { name: name.clone(), ..Intent::default() });
            intents.len() - 1
        });
        intents[index].keywords.extend_from_slice(&settings.keywords);
        intents[index].memories.extend_from_slice(&settings.memories);
        intents[index].warnings.extend_from_slice(&settings.warnings);
    }
    intents
}

/// The intents whose name or keywords the query uses, best first.
pub(crate) fn detect(view: &View, state: Option<&State>, query: &Words) -> Vec<Intent> {
    // Words that any task might use, so that `add_network_feature` is told by "network" alone.
    const FILLER: [&str; 14] = [
        "add",
        "new",
        "create",
        "make",
        "implement",
        "implementation",
        "fix",
        "update",
        "work",
        "task",
        "tasks",
        "feature",
        "development",
        "system",
    ];
    let mut scored: Vec<_> = (defined(view, state).into_iter())
        .filter_map(|intent| {
            let parts =
                intent.name.split(['_', '-', ' ']).filter(|part| !FILLER.contains(&part.to_lowercase().as_str()));
            let name = parts.collect::<Vec<_>>().join(" ");
            let by_name = Words::of(if name.is_empty() { &intent.name } else { &name }).share_in(query);
            let by_keyword = intent.keywords.iter().filter(|keyword| Words::of(keyword).share_in(query) >= 1.0);
            let score = by_name + by_keyword.count() as f32;
            (score >= 0.5).then_some((score, intent))
        })
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    // Half a name is a guess, which a sure match makes needless.
    let least = scored.first().map_or(0.0, |(best, _)| best.min(1.0));
    scored.into_iter().take_while(|(score, _)| *score >= least).take(MAX_INTENTS).map(|(_, intent)| intent).collect()
}

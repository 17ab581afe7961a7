//! Compares the names that people write, and refuses one that means nothing.

use pincite_shared::Error;

use crate::markdown;
use crate::words::Words;

/// The most names that an error offers in place of a wrong one.
const MAX_SUGGESTIONS: usize = 20;

/// A name without its case and punctuation, so that `Game Creator`, `game-creator` and `GameCreator` are one.
pub(super) fn fold(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether a namespace is `outer` or lies inside it. `Game.Inventory` is not inside `Game.Inv`.
pub(super) fn is_in_namespace(namespace: &str, outer: &str) -> bool {
    namespace.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', ':', '/', '\\']))
}

/// The refusal of a name, with the names that exist, likeliest first.
pub(super) fn unknown_name<'a>(what: &str, given: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let given = markdown::shorten(given, 100);
    let mut known: Vec<_> = known.collect();
    let words = Words::of(&given);
    known.sort_by_cached_key(|name| words.share_in(&Words::of(name)) == 0.0);
    let more = if known.len() > MAX_SUGGESTIONS { " and more" } else { "" };
    Error::not_found(match known[..known.len().min(MAX_SUGGESTIONS)].join(", ") {
        names if names.is_empty() => format!("there is no {what} `{given}`: the project has none"),
        names => format!("there is no {what} `{given}`; there are {names}{more}"),
    })
}

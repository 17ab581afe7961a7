//! Readers for what Serena and Project Brain keep in a project. Each takes every shape that is found in the wild.

pub(super) mod brain;
pub(super) mod code;
pub(super) mod intents;
pub(super) mod memories;
pub(super) mod personas;
pub(super) mod symbols;

use std::sync::Arc;

use serde_json::Value;

use super::config::Source;
use super::view::View;
use super::words::Passages;

pub(super) const RULES_PATH: &str = ".serena/ai/critical.llm.txt";

/// The rules that always apply.
pub(super) fn critical_rules(view: &View) -> Option<Arc<Passages>> {
    let rules = view.has(Source::Rules, RULES_PATH).then(|| {
        view.load(RULES_PATH, |text| match Passages::from_ruled(&text) {
            rules if rules.text.is_empty() => Err("it is empty".to_owned()),
            rules => Ok(rules),
        })
    });
    rules.flatten()
}

fn parse_object(text: &str) -> Result<Value, String> {
    match <[Value; 1]>::try_from(pincite_read::parse_json(text)?) {
        Ok([object @ Value::Object(_)]) => Ok(object),
        _ => Err("it is not one JSON object".to_owned()),
    }
}

/// The first of these keys that holds some text.
fn string(object: &Value, keys: &[&str]) -> Option<String> {
    keys.iter().filter_map(|key| object[key].as_str()).find(|text| !text.trim().is_empty()).map(str::to_owned)
}

/// The strings under any of these keys, whether each holds one or a list.
fn strings(object: &Value, keys: &[&str]) -> Vec<String> {
    let values = keys.iter().flat_map(|key| match &object[key] {
        Value::Array(list) => list.as_slice(),
        other => std::slice::from_ref(other),
    });
    values.filter_map(Value::as_str).filter(|text| !text.trim().is_empty()).map(str::to_owned).collect()
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn elements(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

/// A name without its case and punctuation, so that `Game Creator`, `game-creator` and `GameCreator` are one.
pub(super) fn fold(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether a namespace is `outer` or lies inside it. `Game.Inventory` is not inside `Game.Inv`.
pub(super) fn is_in_namespace(namespace: &str, outer: &str) -> bool {
    namespace.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', ':', '/', '\\']))
}

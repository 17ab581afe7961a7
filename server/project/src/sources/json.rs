//! Picks fields out of JSON whose shape nobody promised.

use serde_json::Value;

pub(super) fn parse_object(text: &str) -> Result<Value, String> {
    match <[Value; 1]>::try_from(pincite_read::parse_json(text)?) {
        Ok([object @ Value::Object(_)]) => Ok(object),
        _ => Err("it is not one JSON object".to_owned()),
    }
}

/// The first of these keys that holds some text.
pub(super) fn string(object: &Value, keys: &[&str]) -> Option<String> {
    keys.iter().filter_map(|key| object[key].as_str()).find(|text| !text.trim().is_empty()).map(str::to_owned)
}

/// The strings under any of these keys, whether each holds one or a list.
pub(super) fn strings(object: &Value, keys: &[&str]) -> Vec<String> {
    let values = keys.iter().flat_map(|key| match &object[key] {
        Value::Array(list) => list.as_slice(),
        other => std::slice::from_ref(other),
    });
    values.filter_map(Value::as_str).filter(|text| !text.trim().is_empty()).map(str::to_owned).collect()
}

pub(super) fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

pub(super) fn elements(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

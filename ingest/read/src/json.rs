//! Reads the records of JSON and JSON Lines files.

use serde_json::{Map, Value};

use crate::contents::{Contents, ReadError};
use crate::jsonc::{self, Fault};
use crate::records::{Records, unfenced};

/// Reads one record a line. A bad line costs only itself.
pub(super) fn read_lines(text: &str) -> Result<Contents, ReadError> {
    let first_line = text.trim_start().lines().next().unwrap_or_default().trim();
    if first_line.starts_with('[') || first_line == "{" {
        // An ordinary JSON file under this name.
        if let Ok(values) = jsonc::parse(text) {
            return from_values(values);
        }
    }
    let mut records = Records::default();
    for (number, line) in (1..).zip(text.lines()) {
        let line = line.trim().trim_end_matches(',');
        if line.is_empty() || line.starts_with('#') || line.starts_with("//") {
            continue;
        }
        match jsonc::parse(line) {
            Ok(values) if values.iter().all(|value| value.is_object() || value.is_string()) => {
                for value in values {
                    add(&mut records, value);
                }
            }
            Ok(_) => records.reject(number, r#"not a record; write an object such as {"id": "1", "text": "..."}"#),
            Err(Fault { cause, .. }) => {
                records.reject(number, &format!("not valid JSON ({cause}); mend or remove the line"));
            }
        }
    }
    Ok(records.finish())
}

/// Reads an array of records, bare or inside an object.
pub(super) fn read(text: &str) -> Result<Contents, ReadError> {
    from_values(parse_json(text).map_err(ReadError::Failed)?)
}

/// The values in `text`, which may have comments and trailing commas. The error names the line.
pub fn parse_json(text: &str) -> Result<Vec<Value>, String> {
    jsonc::parse(unfenced(text))
        .map_err(|Fault { line, cause }| format!("line {line}: not valid JSON ({cause}); mend the file"))
}

fn from_values(mut values: Vec<Value>) -> Result<Contents, ReadError> {
    let no_records = || ReadError::Skipped("it holds no array of records; to index it as text, name it .txt".into());
    let items = match values.as_mut_slice() {
        [Value::Array(items)] => std::mem::take(items),
        [Value::Object(object)] if !has_prose(object) => take_records(object).ok_or_else(no_records)?,
        _ => values,
    };
    let is_empty = items.is_empty();
    let mut records = Records::default();
    for item in items {
        add(&mut records, item);
    }
    let contents = records.finish();
    if contents.documents.is_empty() && !is_empty { Err(no_records()) } else { Ok(contents) }
}

/// Whether a lone object is a record itself, rather than settings or a wrapper.
fn has_prose(object: &Map<String, Value>) -> bool {
    ["text", "content", "body"].iter().any(|key| object.get(*key).is_some_and(Value::is_string))
}

/// The records of a wrapper such as `{"count": 2, "results": [...]}`, where they are most of the file.
fn take_records(object: &mut Map<String, Value>) -> Option<Vec<Value>> {
    let is_list = |value: &Value| value.as_array().is_some_and(|items| items.iter().any(Value::is_object));
    let size = |lists: bool| object.values().filter(|value| is_list(value) == lists).map(text_bytes).sum::<usize>();
    if size(true) > size(false) {
        let lists = object.values_mut().filter(|value| is_list(value)).filter_map(Value::as_array_mut);
        return Some(lists.flat_map(std::mem::take).collect());
    }
    if let Some(records) = object
        .values_mut()
        .filter_map(Value::as_object_mut)
        .find(|inner| inner.len() <= 3 && inner.values().any(is_list))
        && let Some(records) = take_records(records)
    {
        return Some(records);
    }
    take_keyed_records(object)
}

/// The records of `{"squat": {...}, "lunge": {...}}`, which all have a field in common.
fn take_keyed_records(object: &mut Map<String, Value>) -> Option<Vec<Value>> {
    let first = object.values().next()?.as_object()?;
    if object.len() < 2 || !first.keys().any(|key| object.values().all(|record| record.get(key).is_some())) {
        return None;
    }
    let with_id = |(id, mut record): (String, Value)| {
        record.as_object_mut()?.entry("_id").or_insert(id.into());
        Some(record)
    };
    std::mem::take(object).into_iter().map(with_id).collect()
}

fn text_bytes(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(text_bytes).sum(),
        Value::Object(object) => object.iter().map(|(key, value)| key.len() + text_bytes(value)).sum(),
        _ => 1,
    }
}

fn add(records: &mut Records, value: Value) {
    match value {
        Value::Object(record) => records.add(&record),
        Value::String(_) => records.add(&Map::from_iter([("text".to_owned(), value)])),
        Value::Array(items) if items.iter().any(Value::is_object) => {
            for item in items {
                add(records, item);
            }
        }
        Value::Array(ref items) if items.iter().any(Value::is_string) => {
            records.add(&Map::from_iter([("values".to_owned(), value)]));
        }
        _ => {}
    }
}

//! Removes the values of a record's password fields, before its text, its metadata and its id are made of them.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::SECRET_MARK;
use super::values::is_secret_field;

/// The record with a mark in place of each password. An id that is a digest of the row would give a weak one away.
pub(crate) fn without_passwords(record: &Map<String, Value>) -> Cow<'_, Map<String, Value>> {
    if !has_passwords(record) {
        return Cow::Borrowed(record);
    }
    let mut record = record.clone();
    remove_all(&mut record);
    Cow::Owned(record)
}

/// What each field is a value of. In a list of settings, `value` is named by the field before it.
fn names(record: &Map<String, Value>) -> impl Iterator<Item = &str> {
    let before = [None].into_iter().chain(record.values().map(Value::as_str));
    record.keys().zip(before).map(|(key, before)| before.filter(|_| key.eq_ignore_ascii_case("value")).unwrap_or(key))
}

fn has_passwords(record: &Map<String, Value>) -> bool {
    names(record).zip(record.values()).any(|(name, value)| has_password(name, value))
}

fn has_password(name: &str, value: &Value) -> bool {
    match value {
        Value::String(text) => is_secret_field(name, text),
        Value::Number(number) => is_secret_field(name, &number.to_string()),
        Value::Array(items) => items.iter().any(|item| has_password(name, item)),
        Value::Object(inner) => has_passwords(inner),
        Value::Bool(_) | Value::Null => false,
    }
}

fn remove_all(record: &mut Map<String, Value>) {
    let names: Vec<String> = names(record).map(Into::into).collect();
    names.iter().zip(record.values_mut()).for_each(|(name, value)| remove(name, value));
}

fn remove(name: &str, value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| remove(name, item)),
        Value::Object(inner) => remove_all(inner),
        _ if has_password(name, value) => *value = SECRET_MARK.into(),
        _ => {}
    }
}

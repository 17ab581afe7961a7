//! The fields of a chunk that other programs read, filter and group by. docs/qdrant.md lists them.

use pincite_catalog::access::{Access, Visibility};
use pincite_catalog::{Head, Note, shown_source};
use pincite_core::value::{self, Period};
use serde_json::{Map, Value, json};

pub(crate) fn of_document(head: &Head) -> Map<String, Value> {
    let fields = &head.fields;
    let mut metadata = Map::new();
    for (key, text, values) in fields.values() {
        let value = match values.first() {
            Some(value::Value::Number(number)) => json!(number),
            Some(value::Value::Date(date)) => json!(timestamp(date)),
            None => json!(text),
        };
        match metadata.get_mut(key) {
            None => drop(metadata.insert(key.into(), value)),
            Some(Value::Array(earlier)) => earlier.push(value),
            Some(first) => *first = json!([first, value]),
        }
    }
    let own = [
        ("source", json!(shown_source(&head.source))),
        ("category", json!(fields.category)),
        ("tags", json!(fields.tags)),
        ("date", json!(fields.date().as_ref().map(timestamp))),
        ("metadata", metadata.into()),
    ];
    with_access(own, head.access.as_ref())
}

pub(crate) fn of_note(note: &Note) -> Map<String, Value> {
    let own = [
        ("source", json!(format!("note/{}", note.id))),
        ("category", json!(note.knowledge_type)),
        ("tags", json!(note.tags)),
        ("date", json!(note.created_at)),
        ("metadata", json!({"task_code": note.task_code})),
    ];
    with_access(own, Some(&note.access()))
}

fn with_access(own: [(&str, Value); 5], access: Option<&Access>) -> Map<String, Value> {
    let access = [
        ("visibility", json!(access.map_or(Visibility::Public, |access| access.visibility))),
        ("owner", json!(access.map(|access| &access.agent))),
        ("team", json!(access.and_then(|access| access.team.as_ref()))),
    ];
    own.into_iter().chain(access).map(|(name, value)| (name.to_owned(), value)).collect()
}

/// A period's first moment, as Qdrant's ranges of dates read it.
fn timestamp(period: &Period) -> String {
    let zone = period.zone.map(|zone| zone.to_string()).unwrap_or_default();
    format!("{}{zone}", period.start.format("%Y-%m-%dT%H:%M:%S"))
}

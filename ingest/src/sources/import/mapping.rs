//! Which field of a payload plays which role.

use std::collections::BTreeMap;

use pincite_shared::{Error, Result};
use serde_json::{Map, Value};

/// Each role, with the fields that are tried for it in turn. Unity code indexes and mcp-server-qdrant need no
/// others.
const ROLES: [(&str, &[&str]); 16] = [
    ("text", &["document", "content", "text", "page_content", "code", "code_preview"]),
    ("title", &["title", "doc_title", "metadata.title"]),
    ("path", &["file_path", "filePath", "path", "metadata.file_path", "metadata.path"]),
    ("start_line", &["start_line", "startLine", "metadata.start_line"]),
    ("end_line", &["end_line", "endLine", "metadata.end_line"]),
    ("category", &["category", "metadata.category"]),
    ("tags", &["tags", "metadata.tags"]),
    ("name", &["name", "symbol_name"]),
    ("kind", &["kind", "symbol_kind"]),
    ("language", &["language"]),
    ("namespace", &["namespace"]),
    ("enclosing_type", &["class_name"]),
    ("assembly", &["assembly_name", "assembly"]),
    ("signature", &["signature"]),
    ("doc", &["documentation", "docstring"]),
    // With none, all that is left over.
    ("metadata", &[]),
];

/// The roles that do not have their default fields.
pub(super) type Mapping = BTreeMap<String, Vec<String>>;

/// Applies `ROLE=FIELD,FIELD`. `ROLE=` gives the role no field, and `ROLE` alone its default ones.
pub(super) fn amend(mapping: &mut Mapping, given: &str) -> Result<()> {
    let (role, fields) = given.split_once('=').map_or((given, None), |(role, fields)| (role, Some(fields)));
    let Some((role, _)) = ROLES.iter().find(|(known, _)| *known == role.trim()) else {
        return Err(Error::invalid(format!(
            "--field takes ROLE=FIELD, such as `text=body`, and `{role}` is no role. The roles are {}",
            ROLES.map(|(role, _)| role).join(", ")
        )));
    };
    match fields.map(|fields| fields.split(',').map(str::trim).filter(|field| !field.is_empty())) {
        Some(fields) => mapping.insert((*role).into(), fields.map(Into::into).collect()),
        None => mapping.remove(*role),
    };
    Ok(())
}

/// The fields of a payload that have a value and no role yet. A nested field's name has dots.
pub(super) struct Payload(pub BTreeMap<String, Vec<String>>);

impl Payload {
    pub fn new(object: Map<String, Value>) -> Self {
        let mut payload = Self(BTreeMap::new());
        object.into_iter().for_each(|(name, value)| payload.add(&name, value));
        payload
    }

    fn add(&mut self, name: &str, value: Value) {
        match value {
            Value::Null => {}
            Value::Array(items) => items.into_iter().for_each(|item| self.add(name, item)),
            Value::Object(inner) => {
                inner.into_iter().for_each(|(key, value)| self.add(&format!("{name}.{key}"), value));
            }
            Value::String(text) if text.trim().is_empty() => {}
            Value::String(text) => self.0.entry(name.into()).or_default().push(text),
            other => self.0.entry(name.into()).or_default().push(other.to_string()),
        }
    }

    /// The first of the role's fields that has a value.
    pub fn field_of(&self, mapping: &Mapping, role: &str) -> Option<String> {
        let is_there = |field: &&str| self.0.contains_key(*field);
        match mapping.get(role) {
            Some(fields) => fields.iter().map(String::as_str).find(is_there),
            None => ROLES.iter().find(|(known, _)| *known == role)?.1.iter().copied().find(is_there),
        }
        .map(Into::into)
    }
}

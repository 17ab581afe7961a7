//! `put_document` and `delete_document`.

use pincite_ingest::put::{self, Given, Stored};
use pincite_shared::access::{VISIBILITIES, Viewer};
use pincite_shared::{Collection, Error, Result};
use pincite_tool::Name;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Serialize, JsonSchema)]
pub(super) struct Deleted {
    source: String,
    deleted: bool,
}

/// Store text as a searchable document, or replace yours at `source`.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Put {
    /// The name that it is cited by, such as `log/2026-12-01`.
    source: String,
    /// Markdown or plain text, up to 4 MiB.
    content: String,
    /// Its category. The default is the front matter's, else the folder in `source`.
    category: Option<Name>,
    /// Its tags, beside the front matter's.
    tags: Vec<String>,
    /// Values to filter by, such as `{"date": "2026-12-01"}`.
    #[schemars(extend("brief" = "To filter by, such as date"))]
    metadata: Option<Map<String, Value>>,
    /// Who sees it. A new one is private if a token or --agent binds you, and otherwise public. A replaced one keeps
    /// what it had. Front matter can narrow it.
    #[schemars(extend("enum" = VISIBILITIES, "brief" = "Default: private if you are a bound agent, else public"))]
    visibility: Option<String>,
}

/// Delete a document that you put.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Delete {
    /// The source that you put it under.
    source: String,
}

pub(super) fn put(collection: &Collection, viewer: &Viewer, args: &Put) -> Result<Stored> {
    let given = Given {
        source: args.source.clone(),
        content: args.content.clone(),
        category: args.category.as_deref().map(Into::into),
        tags: args.tags.clone(),
        metadata: args.metadata.iter().flatten().map(metadata_entry).collect::<Result<_>>()?,
        visibility: args.visibility.clone(),
    };
    put::put(collection, viewer, &given)
}

pub(super) fn delete(collection: &Collection, viewer: &Viewer, Delete { source }: &Delete) -> Result<Deleted> {
    let stored = put::delete(collection, viewer, source)?;
    pincite_notes::agent::drop_lines_of(collection, viewer, &stored)?;
    Ok(Deleted { source: source.clone(), deleted: true })
}

fn metadata_entry((key, value): (&String, &Value)) -> Result<(String, Vec<String>)> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let text = |item: &Value| match item {
        _ if key.trim().is_empty() => Err(Error::invalid("`metadata` has a key with no name; name it")),
        Value::String(text) => Ok(text.clone()),
        Value::Number(_) | Value::Bool(_) => Ok(item.to_string()),
        _ => Err(Error::invalid(format!("`{key:.60}` in `metadata` must be a text, a number or a list of those"))),
    };
    Ok((key.clone(), items.iter().filter(|item| !item.is_null()).map(text).collect::<Result<_>>()?))
}

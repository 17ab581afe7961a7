//! `put_document` and `delete_document`.

use std::collections::BTreeMap;
use std::sync::Arc;

use pincite_ingest::put::{self, Given};
use pincite_shared::access::VISIBILITIES;
use pincite_shared::{Collection, Error, Result};
use pincite_tool::{Args, Effect, Param, Tool, ToolSet};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::viewer;

#[derive(Serialize, JsonSchema)]
struct Deleted {
    source: String,
    deleted: bool,
}

pub(super) fn put_document(collection: Arc<Collection>) -> Tool {
    let params = vec![
        Param::text("source", "The name that it is cited by, such as `log/2026-12-01`.").required(),
        Param::text("content", "Markdown or plain text, up to 4 MiB.").required(),
        Param::text("category", "Its category. The default is the front matter's, else the folder in `source`."),
        Param::list("tags", "Its tags, beside the front matter's."),
        Param::object("metadata", "Values to filter by, such as `{\"date\": \"2026-12-01\"}`.")
            .brief("To filter by, such as date"),
        Param::text("visibility", "Who sees it. A new one is private if a token or --agent binds you, and otherwise public. A replaced one keeps what it had. Front matter can narrow it.")
            .brief("Default: private if you are a bound agent, else public")
            .choices(&VISIBILITIES),
        Param::requesting_agent(),
    ];
    let description = "Store text as a searchable document, or replace yours at `source`.";
    Tool::new("put_document", ToolSet::Put, Effect::Changes, description, params, move |call| {
        let args = &call.args;
        let given = Given {
            source: args.required_text("source")?,
            content: args.required_text("content")?,
            category: args.text("category")?.map(|it| it.trim().to_owned()).filter(|it| !it.is_empty()),
            tags: args.list("tags")?.into_iter().flatten().filter(|tag| !tag.is_empty()).collect(),
            metadata: metadata(args)?,
            visibility: args.choice("visibility", &VISIBILITIES)?.map(Into::into),
        };
        put::put(&collection, &viewer(call)?, &given)
    })
}

pub(super) fn delete_document(collection: Arc<Collection>) -> Tool {
    let params = vec![Param::text("source", "The source that you put it under.").required(), Param::requesting_agent()];
    Tool::new(
        "delete_document",
        ToolSet::Put,
        Effect::Changes,
        "Delete a document that you put.",
        params,
        move |call| {
            let source = call.args.required_text("source")?;
            put::delete(&collection, &viewer(call)?, &source).map(|()| Deleted { source, deleted: true })
        },
    )
}

fn metadata(args: &Args) -> Result<BTreeMap<String, Vec<String>>> {
    let entry = |(key, value): (String, Value)| {
        let items = if let Value::Array(items) = value { items } else { vec![value] };
        let text = |item: Value| match item {
            _ if key.trim().is_empty() => Err(Error::invalid("`metadata` has a key with no name; name it")),
            Value::String(text) => Ok(text),
            Value::Number(_) | Value::Bool(_) => Ok(item.to_string()),
            _ => Err(Error::invalid(format!("`{key:.60}` in `metadata` must be a text, a number or a list of those"))),
        };
        let values = items.into_iter().filter(|item| !item.is_null()).map(text).collect::<Result<Vec<_>>>()?;
        Ok((key, values))
    };
    args.object("metadata")?.into_iter().flatten().map(entry).collect()
}

//! `search_knowledge` and `search_code`.

use std::sync::Arc;

use pincite_shared::{Answer, Collection, Error, Result, SearchRequest};
use pincite_tool::{Call, Effect, Param, Tool, ToolSet};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::{brief, uses};
use crate::indexer::{Indexer, Watched};

const MAX_MATCHES: usize = 10;
const SORTS: [&str; 2] = ["relevance", "newest"];

/// The arguments of `search_code` that are filters by another name.
const SYMBOL_FILTERS: [(&str, &str); 4] = [
    ("language", "Only this language, such as csharp, python, cpp or sql."),
    ("kind", "Only this kind of symbol, such as class, struct, interface, function or method."),
    ("namespace", "Only this namespace, module or package, and those inside it."),
    ("assembly", "Only this assembly, crate or package."),
];

pub(super) fn search_knowledge(collection: Arc<Collection>, indexer: Arc<Indexer>, subject: &str) -> Tool {
    let description = format!(
        "Search the documents{subject}, before you advise or state facts. Cite source and lines. Give the user's words \
         as `query`, and the field's own terms, in the documents' language, as `also`. A `related` hit may not answer, \
         and none covers `unmatched_terms`. If nothing answers, say so."
    );
    let mut params = params("The question, or an exact identifier. At most 2,000 characters.");
    params.extend([
        filters_param().brief("Such as sport=running, date>=2026-12-01"),
        also_param().brief("Up to 4 phrasings or sub-questions"),
        Param::flag("verify", "Have a reader model check each hit's `support`. It is slower."),
        Param::text("sort", "`newest` orders the passages that pass the threshold by their `date`.").choices(&SORTS),
    ]);
    Tool::new("search_knowledge", ToolSet::Search, Effect::Reads, description, params, move |call| {
        let request = request(call)?;
        Ok(reply(&indexer.seen_by(&collection, &super::viewer(call)?), collection.search(&request)?))
    })
}

pub(super) fn search_code(collection: Arc<Collection>, indexer: Arc<Indexer>) -> Tool {
    let mut params = params("A symbol's name, or what the code does in plain words. At most 2,000 characters.");
    params.extend([filters_param(), also_param()]);
    params.extend(SYMBOL_FILTERS.map(|(name, description)| Param::text(name, description)));
    params.extend([
        Param::flag("uses", "List every line that has the name as a whole word, in `uses`, in place of hits.")
            .brief("List every line with the name")
            .mistaken_for(&["references", "usages", "callers", "all"]),
        Param::text("cursor", "The `next_cursor` of a list of uses.")
            .alias("next_cursor")
            .mistaken_for(&["offset", "page"]),
        Param::flag("brief", "Cut each hit to six lines, and its doc comment to a sentence."),
    ]);
    let description = "Find source code by a name, or by what it does.";
    Tool::new("search_code", ToolSet::Search, Effect::Reads, description, params, move |call| {
        let (mut request, viewer, mut conditions) = (request(call)?, super::viewer(call)?, Vec::new());
        for (key, _) in SYMBOL_FILTERS {
            let value = call
                .args
                .text(key)?
                .map(|value| if key == "language" { pincite_read::language_name(&value) } else { value });
            conditions.extend(value.map(|value| (key, value)));
        }
        let (watched, cursor) = (indexer.seen_by(&collection, &viewer), call.args.text("cursor")?);
        if call.args.flag("uses")?.unwrap_or(cursor.is_some()) {
            if request.category.is_some()
                || [&request.tags, &request.filters, &request.also].iter().any(|it| !it.is_empty())
            {
                return Err(Error::invalid(
                    "`uses` takes no `category`, `tags`, `filters` or `also`; narrow it with `source_prefix`, `language`, \
                     `kind`, `namespace` or `assembly`",
                ));
            }
            let source_prefix = request.source_prefix.as_deref().unwrap_or_default();
            let asked = uses::Request { query: &request.query, source_prefix, conditions, cursor };
            let ((uses, message), mut answer) =
                (uses::list(&collection, &viewer, &watched, &asked)?, Answer::default());
            answer.message = Some(message);
            return Ok(CodeReply { uses: Some(uses), search: SearchReply { answer, indexing: false } });
        }
        request.filters.extend(conditions.iter().map(|(key, value)| format!("{key}={value}")));
        let (is_brief, mut answer) = (call.args.flag("brief")? == Some(true), collection.search_code(&request)?);
        answer.results.iter_mut().filter(|_| is_brief).for_each(|hit| brief::shorten(hit, &request.query));
        Ok(CodeReply { uses: None, search: reply(&watched, answer) })
    })
}

fn params(query: &str) -> Vec<Param> {
    vec![
        Param::text("query", query).required(),
        Param::integer("match_count", "How many passages to return, from 1 to 10.")
            .default(3)
            .mistaken_for(&["limit", "top_k", "k", "n"]),
        Param::number(
            "match_threshold",
            "The least similarity, from 0 to 1. 0.7 means worth showing; lower it to see weaker matches.",
        )
        .default(0.7),
        Param::text("category", "Only documents of this category."),
        Param::list("tags", "Only documents with any of these tags.").alias("tag"),
        Param::text("source_prefix", "Only what is at or below this source or path, such as `docs/guides`."),
        Param::integer("max_per_source", "The most passages from one document.").default(2),
        Param::flag("explain", "Add each hit's cosine, keyword score and coverage."),
        Param::requesting_agent(),
    ]
}

fn also_param() -> Param {
    Param::list("also", "Up to 4 more phrasings or sub-questions, in the terms that the text would use.")
}

fn filters_param() -> Param {
    let description = "Conditions on metadata. With `key=value`, a repeated key means any of its values. `>=`, `<=`, `>`, \
                       `<` and `!=` compare dates and numbers. All else must hold at once.";
    Param::list("filters", description)
        .mistaken_for(&["since", "until", "after", "before", "date", "from", "metadata", "where"])
}

fn request(call: &Call) -> Result<SearchRequest> {
    let args = &call.args;
    let mut request = SearchRequest::new(args.required_text("query")?);
    let list = |name| -> Result<Vec<String>> {
        Ok(args.list(name)?.into_iter().flatten().filter(|item| !item.is_empty()).collect())
    };
    request.match_count = args.clamped("match_count", request.match_count, 1..=MAX_MATCHES);
    request.match_threshold = args.number("match_threshold").ok().flatten().map(|threshold| threshold as f32);
    request.max_per_source = args.clamped("max_per_source", request.max_per_source, 1..=MAX_MATCHES);
    request.category = args.text("category")?.filter(|category| !category.trim().is_empty());
    request.source_prefix = args.text("source_prefix")?;
    request.explain = args.flag("explain")?.unwrap_or(false);
    request.filters = match args.object("filters") {
        // Models often send the conditions as an object.
        Ok(Some(object)) => object.iter().flat_map(|(key, value)| conditions(key, value)).collect(),
        _ => list("filters")?,
    };
    request.tags = list("tags")?;
    request.viewer = Some(super::viewer(call)?);
    request.newest_first = args.choice("sort", &SORTS)? == Some("newest");
    request.also = list("also")?;
    request.verify = args.flag("verify")?.unwrap_or(false);
    Ok(request)
}

fn conditions(key: &str, value: &Value) -> Vec<String> {
    let operator = if key.ends_with(['=', '<', '>']) { "" } else { "=" };
    match value {
        Value::Null => Vec::new(),
        Value::Array(values) => values.iter().flat_map(|value| conditions(key, value)).collect(),
        // As in `{"date": {"gte": "2026-12-01"}}`.
        Value::Object(bounds) if bounds.keys().all(|name| comparison(name).is_some()) => {
            let compare = |(name, bound): (&String, _)| {
                conditions(&format!("{key}{}", comparison(name).unwrap_or_default()), bound)
            };
            bounds.iter().flat_map(compare).collect()
        }
        Value::String(text) if ["<=", ">=", "!="].iter().any(|own| text.starts_with(own)) => {
            vec![format!("{key}{text}")]
        }
        Value::String(text) => vec![format!("{key}{operator}{text}")],
        other => vec![format!("{key}{operator}{other}")],
    }
}

fn comparison(name: &str) -> Option<&'static str> {
    let known = [("gte", ">="), ("lte", "<="), ("gt", ">"), ("lt", "<"), ("ne", "!="), ("eq", "=")];
    known.into_iter().find(|(word, sign)| [*word, *sign].contains(&name.trim_start_matches('$'))).map(|(_, sign)| sign)
}

#[derive(Serialize, JsonSchema)]
struct SearchReply {
    #[serde(flatten)]
    answer: Answer,
    /// Whether a watched path is in its first indexing, so that results may be missing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    indexing: bool,
}

#[derive(Serialize, JsonSchema)]
struct CodeReply {
    #[serde(skip_serializing_if = "Option::is_none")]
    uses: Option<uses::Uses>,
    #[serde(flatten)]
    search: SearchReply,
}

fn reply(indexer: &Watched, mut answer: Answer) -> SearchReply {
    if let Some(remark) = indexer.remark() {
        // While the first documents are on their way, "nothing has been ingested" would mislead.
        let own = answer.message.filter(|_| !indexer.is_indexing() || answer.result_count > 0 || answer.degraded);
        answer.message = Some([remark].into_iter().chain(own).collect::<Vec<_>>().join(" "));
    }
    SearchReply { answer, indexing: indexer.is_indexing() }
}

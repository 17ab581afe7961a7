//! `get_document` and `list_sources`. Both answer from the store alone, so they reach nothing that was not ingested.

use std::collections::BTreeMap;
use std::ops::Range;

use pincite_shared::catalog::{Freshness, Head, Root};
use pincite_shared::document::Body;
use pincite_shared::{Error, Result};
use serde_json::{Value, json};

use crate::indexer::Indexer;
use pincite_shared::Collection;
use pincite_tool::{Args, Effect, Param, Tool, ToolSet};
use std::sync::Arc;

/// About 6,000 tokens. Clients warn at 10,000.
const MAX_CONTENT_BYTES: usize = 24_000;

/// The most categories or tags listed, the most metadata keys, and the most values of each key.
const MAX_VALUES: usize = 100;
const MAX_KEYS: usize = 30;
const MAX_METADATA_VALUES: usize = 20;

pub(super) fn get_document(collection: Arc<Collection>) -> Tool {
    let description = "Read an ingested document, or some lines or one page of it. Use it to see the text around a search \
                      hit. A long text is cut, and `next` then has the arguments that read on.";
    let params = vec![
        Param::text("source", "The document's source, as a search hit gives it.").required(),
        Param::integer("start_line", "The first line to read, counted from 1."),
        Param::integer("end_line", "The last line to read."),
        Param::integer("page", "The page to read, in a PDF."),
        Param::integer("offset", "Characters to skip, to read on inside a very long line."),
    ];
    Tool::new("get_document", ToolSet::Search, Effect::Reads, description, params, move |call| {
        read(&collection, &call.args)
    })
}

pub(super) fn list_sources(collection: Arc<Collection>, indexer: Arc<Indexer>) -> Tool {
    let description = "See what the knowledge base holds: its roots, categories, tags and metadata values, with counts of \
                      documents. Use it to choose filters for a search.";
    let params = vec![Param::text(
        "source_prefix",
        "Count only the documents at or below this path, and list the first 100 of them.",
    )];
    Tool::new("list_sources", ToolSet::Search, Effect::Reads, description, params, move |call| {
        list(&collection, &indexer, &call.args)
    })
}

fn read(collection: &Collection, args: &Args) -> Result<Value> {
    let source = args.required_text("source")?;
    let found = collection.store().read(|points| {
        collection.stamp(points)?;
        let Some((head, body)) = Head::read_with_body(points, &source)? else { return Ok(None) };
        let freshness = Freshness::read(points, [head.file.as_str()])?;
        Ok(Some((head, body, freshness)))
    })?;
    let (head, body, freshness) = found.ok_or_else(|| {
        let shown: String = source.chars().take(300).collect();
        Error::not_found(format!("no document has the source `{shown}`; use the `source` of a search hit, exactly"))
    })?;
    let text = &body.text;
    let wanted = span(args, &body)?;
    let mut end = text.floor_char_boundary(wanted.end.min(wanted.start + MAX_CONTENT_BYTES));
    if end < wanted.end {
        end = text[wanted.start..end].rfind('\n').map_or(end, |at| wanted.start + at + 1);
    }
    let line_of = |byte: usize| text.as_bytes()[..byte].split(|byte| *byte == b'\n').count();
    let mut data = json!({
        "source": head.source,
        "title": head.fields.title,
        "category": head.fields.category,
        "tags": head.fields.tags,
        "metadata": head.fields.metadata,
        "content": text[wanted.start..end],
        "start_line": line_of(wanted.start),
        "end_line": line_of(end.saturating_sub(1).max(wanted.start)),
        "total_lines": text.lines().count(),
        "truncated": end < wanted.end,
    });
    if !body.page_starts.is_empty() {
        data["page"] = body.page_starts.partition_point(|start| *start <= wanted.start).into();
        data["total_pages"] = body.page_starts.len().into();
    }
    if end < wanted.end {
        let offset = text[..end].rsplit('\n').next().unwrap_or_default().chars().count();
        let (start_line, end_line) = (line_of(end), line_of(wanted.end - 1));
        data["next"] = json!({"source": head.source, "start_line": start_line, "end_line": end_line, "offset": offset});
    }
    if !freshness.stale(collection.machine()).is_empty() {
        data["stale"] = true.into();
    }
    Ok(data)
}

/// The bytes that the arguments ask for.
fn span(args: &Args, body: &Body) -> Result<Range<usize>> {
    let text = &body.text;
    let position = |name: &str| -> Result<Option<usize>> {
        match args.integer(name)? {
            Some(number) if number < 1 => {
                Err(Error::invalid(format!("`{name}` counts from 1, and cannot be {number}")))
            }
            number => Ok(number.map(|number| number as usize)),
        }
    };
    let (first, last, lines) =
        (position("start_line")?.unwrap_or(1), position("end_line")?, text.lines().count().max(1));
    if first > lines {
        return Err(Error::invalid(format!("`start_line` is {first}, but the document has {lines} lines")));
    }
    if last.is_some_and(|last| last < first) {
        return Err(Error::invalid("`end_line` is before `start_line`"));
    }
    let after_lines = |count: usize| text.split_inclusive('\n').take(count).map(str::len).sum::<usize>();
    let mut span = after_lines(first - 1)..last.map_or(text.len(), after_lines);
    if let Some(page) = position("page")? {
        let pages = &body.page_starts;
        let start = *pages.get(page - 1).ok_or_else(|| match pages.len() {
            0 => Error::invalid("`page` is given, but this document has no pages; use `start_line` and `end_line`"),
            count => Error::invalid(format!("`page` is {page}, but the document has {count} pages")),
        })?;
        span = span.start.max(start)..span.end.min(pages.get(page).copied().unwrap_or(text.len()));
        if span.start > span.end {
            return Err(Error::invalid(format!("those lines are not on `page` {page}; give either lines or a page")));
        }
    }
    let offset = args.integer("offset")?.unwrap_or(0).max(0) as usize;
    span.start = text[span.clone()].char_indices().nth(offset).map_or(span.end, |(at, _)| span.start + at);
    Ok(span)
}

/// Counts of documents by value. Values that differ only in letter case are one, as they are for filters.
#[derive(Default)]
struct Tally<'a>(BTreeMap<String, (&'a str, usize)>);

impl<'a> Tally<'a> {
    fn add(&mut self, values: impl IntoIterator<Item = &'a String>) {
        for value in values {
            self.0.entry(value.to_lowercase()).or_insert((value, 0)).1 += 1;
        }
    }

    /// The commonest values. `truncated` is set if there are more.
    fn top(self, limit: usize, truncated: &mut bool) -> Vec<Value> {
        let mut counts: Vec<_> = self.0.into_values().collect();
        counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        *truncated |= counts.len() > limit;
        counts.iter().take(limit).map(|(name, documents)| json!({"name": name, "documents": documents})).collect()
    }
}

fn list(collection: &Collection, indexer: &Indexer, args: &Args) -> Result<Value> {
    let prefix = args.text("source_prefix")?.map(|prefix| prefix.trim().trim_matches('/').to_lowercase());
    let (roots, mut heads): (_, Vec<Head>) = collection.store().read(|points| {
        collection.stamp(points)?;
        Ok((Root::all(points)?, points.records(&Head::filter())?))
    })?;
    if let Some(prefix) = prefix.as_ref().filter(|prefix| !prefix.is_empty()) {
        let is_below = |rest: &str| rest.is_empty() || rest.starts_with(['/', '#']);
        heads.retain(|head| head.source.to_lowercase().strip_prefix(prefix).is_some_and(is_below));
    }
    heads.sort_by(|a, b| a.source.cmp(&b.source));
    let (mut categories, mut tags, mut metadata) = (Tally::default(), Tally::default(), BTreeMap::<_, Tally>::new());
    for fields in heads.iter().map(|head| &head.fields) {
        categories.add(&fields.category);
        tags.add(&fields.tags);
        for (key, values) in &fields.metadata {
            metadata.entry(key.as_str()).or_default().add(values);
        }
    }
    let mut truncated = metadata.len() > MAX_KEYS;
    // The keys with the fewest values make the most useful filters.
    let mut metadata = Vec::from_iter(metadata);
    metadata.sort_by_key(|(_, values)| values.0.len());
    let metadata =
        metadata.into_iter().take(MAX_KEYS).map(|(key, values)| (key, values.top(MAX_METADATA_VALUES, &mut truncated)));
    let metadata: BTreeMap<_, _> = metadata.collect();
    let root = |root: &Root| json!({"name": root.name, "documents": heads.iter().filter(|head| head.root == root.name).count()});
    let mut data = json!({
        "document_count": heads.len(),
        "roots": roots.iter().map(root).collect::<Vec<_>>(),
        "categories": categories.top(MAX_VALUES, &mut truncated),
        "tags": tags.top(MAX_VALUES, &mut truncated),
        "metadata": metadata,
    });
    if prefix.is_some() {
        truncated |= heads.len() > MAX_VALUES;
        data["documents"] = heads
            .iter()
            .take(MAX_VALUES)
            .map(|head| json!({"source": head.source, "title": head.fields.title}))
            .collect();
    }
    data["truncated"] = truncated.into();
    if let Some(remark) = indexer.remark() {
        data["message"] = remark.into();
    }
    Ok(data)
}

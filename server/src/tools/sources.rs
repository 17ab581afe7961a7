//! `list_sources`.

use std::collections::BTreeMap;
use std::sync::Arc;

use pincite_shared::access::Viewer;
use pincite_shared::catalog::{Documents, Head, Root, folded, shown_source};
use pincite_shared::shelf::{Shelf, is_below};
use pincite_shared::{Collection, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::indexer::Indexer;

/// The most metadata keys, and the most values of each key.
const MAX_KEYS: usize = 30;
const MAX_METADATA_VALUES: usize = 20;

/// What the knowledge base holds.
#[derive(Serialize, JsonSchema)]
pub(super) struct Sources {
    document_count: usize,
    roots: Vec<DocumentCount>,
    categories: Vec<DocumentCount>,
    tags: Vec<DocumentCount>,
    /// The commonest values of each key.
    metadata: BTreeMap<String, Vec<DocumentCount>>,
    /// Present with `offset`, or with an argument that narrows them.
    #[serde(skip_serializing_if = "Option::is_none")]
    documents: Option<Vec<ListedDocument>>,
    /// The `offset` that lists more of `documents`.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
    /// Whether a list was cut short.
    truncated: bool,
    /// What the reader should know of the index.
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
}

/// How many documents have this root, category, tag or value.
#[derive(Serialize, JsonSchema)]
struct DocumentCount {
    name: String,
    documents: usize,
}

#[derive(Serialize, JsonSchema)]
struct ListedDocument {
    source: String,
    /// The agent that put it, if it is in no file.
    #[serde(skip_serializing_if = "Option::is_none")]
    author: Option<String>,
    /// Present unless it is public.
    #[serde(skip_serializing_if = "Option::is_none")]
    visibility: Option<String>,
    title: String,
}

/// List the roots, tags and metadata of the documents, to filter by.
#[derive(Deserialize, JsonSchema)]
pub(super) struct List {
    /// Count only the documents at or below this path, and list them.
    source_prefix: Option<String>,
    /// The same for the documents of this category.
    category: Option<String>,
    /// The same for the documents with this tag.
    tag: Option<String>,
    /// The same for the documents that agents have put.
    put: bool,
    /// List the documents, past this many.
    #[schemars(range(max = u32::MAX))]
    offset: Option<usize>,
    /// The most categories, tags and documents to list, up to 10,000.
    #[schemars(range(min = 1, max = 10_000), extend("default" = 100))]
    limit: usize,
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
    fn top(self, limit: usize, truncated: &mut bool) -> Vec<DocumentCount> {
        let mut counts: Vec<_> = self.0.into_values().collect();
        counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        *truncated |= counts.len() > limit;
        counts.into_iter().take(limit).map(|(name, documents)| DocumentCount { name: name.into(), documents }).collect()
    }
}

pub(super) fn list(
    (collection, indexer): &(Arc<Collection>, Arc<Indexer>),
    viewer: &Viewer,
    args: &List,
) -> Result<Sources> {
    let List { source_prefix: prefix, category, tag, .. } = args;
    let (only_put, offset, limit) = (args.put, args.offset.unwrap_or(0), args.limit);
    let lists_documents = prefix.is_some() || category.is_some() || tag.is_some() || only_put || args.offset.is_some();
    let (roots, prefixes, mut heads): (_, _, Vec<Head>) = collection.store().read(|catalog| {
        collection.stamp(catalog)?;
        let shelf = Shelf { catalog, viewer };
        Ok((shelf.roots()?, shelf.prefixes(prefix.as_deref().unwrap_or_default())?, shelf.heads(Documents::All)?))
    })?;
    // A tag includes those below it, as `home` does `home/kitchen`.
    let is_within = |own: &str, wanted: &str| (folded(own) + "/").starts_with(&(folded(wanted) + "/"));
    heads.retain(|Head { source, fields, put, .. }| {
        is_below(shown_source(source), &prefixes)
            && category.as_ref().is_none_or(|wanted| fields.category.iter().any(|own| folded(own) == folded(wanted)))
            && tag.as_ref().is_none_or(|wanted| fields.tags.iter().any(|own| is_within(own, wanted)))
            && (put.is_some() || !only_put)
    });
    heads.sort_by(|a, b| (shown_source(&a.source), a.author()).cmp(&(shown_source(&b.source), b.author())));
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
    let metadata = metadata
        .into_iter()
        .take(MAX_KEYS)
        .map(|(key, values)| (key.to_owned(), values.top(MAX_METADATA_VALUES, &mut truncated)));
    let metadata: BTreeMap<_, _> = metadata.collect();
    let root = |root: Root| DocumentCount {
        documents: heads.iter().filter(|head| head.root == root.name).count(),
        name: root.name,
    };
    let listed = |head: &Head| ListedDocument {
        source: shown_source(&head.source).into(),
        author: head.author().map(Into::into),
        visibility: head
            .access
            .as_ref()
            .filter(|access| !access.is_public())
            .map(|access| access.visibility.to_string()),
        title: head.fields.title.clone(),
    };
    let next_offset = Some(offset + limit).filter(|next| lists_documents && *next < heads.len());
    Ok(Sources {
        document_count: heads.len(),
        roots: roots.into_iter().map(root).collect(),
        categories: categories.top(limit, &mut truncated),
        tags: tags.top(limit, &mut truncated),
        metadata,
        documents: lists_documents.then(|| heads.iter().skip(offset).take(limit).map(listed).collect()),
        next_offset,
        truncated: truncated || next_offset.is_some(),
        message: indexer.seen_by(collection, viewer).remark(),
    })
}

//! `browse_openspec`: lists of specs and changes, or one of them whole.

use pincite_shared::Result;
use serde_json::{Value, json};

use crate::files;
use crate::index::{Found, Index, Search};
use crate::openspec::{Change, OpenSpec, Spec};
use crate::view::View;
use crate::words::Words;

const PAGE: usize = 100;
const MAX_SIMILAR: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shelf {
    Proposals,
    Specs,
    Archives,
}

impl Shelf {
    pub const NAMES: [&str; 3] = ["proposals", "specs", "archives"];
    pub const ALL: [Self; 3] = [Self::Proposals, Self::Specs, Self::Archives];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

pub(super) fn list(view: &View, shelf: Shelf, filter: Option<&str>, offset: usize) -> Result<Value> {
    let openspec = OpenSpec::of(view);
    let passes = |id: &str, text: &str| {
        let Some(filter) = filter else { return true };
        let text = format!("{id} {text}").to_lowercase();
        filter.to_lowercase().split_whitespace().all(|word| text.contains(word))
    };
    let items: Vec<Value> = match (shelf, filter) {
        (Shelf::Specs, _) => (openspec.capabilities().iter())
            .filter_map(|id| {
                openspec.spec(id).filter(|spec| passes(id, &spec.text)).map(|spec| spec_entry(&openspec, id, &spec))
            })
            .collect(),
        (Shelf::Proposals, _) => (openspec.changes().iter())
            .filter(|change| passes(&change.id, change.proposal().as_ref().map_or("", |proposal| &proposal.text)))
            .map(proposal_entry)
            .collect(),
        (Shelf::Archives, None) => openspec.archives().iter().map(archive_entry).collect(),
        (Shelf::Archives, Some(query)) => {
            let (index, folder) = (Index::new(view), openspec.archive_folder());
            let [hits] = index.try_search([Some(archive_search(query, &folder))])?;
            similar_changes(&openspec, &index, &hits, query)
        }
    };
    let total = items.len();
    let mut answer = json!({"type": shelf.name(), "total": total});
    answer["items"] = items.into_iter().skip(offset).take(PAGE).collect();
    if total.saturating_sub(offset) > PAGE {
        answer["next_offset"] = (offset + PAGE).into();
    }
    Ok(view.answer(answer))
}

/// With no shelf named, the first that has the id.
pub(super) fn show(view: &View, shelf: Option<Shelf>, id: &str) -> Result<Value> {
    let openspec = OpenSpec::of(view);
    let on = |shelf| {
        let item = match shelf {
            Shelf::Specs => openspec.find_spec(id).map(|(id, spec)| whole_spec(&openspec, &id, &spec)),
            Shelf::Proposals => openspec.find_change(id).map(|change| {
                let mut entry = proposal_entry(&change);
                entry["errors"] = change.validity().errors.into();
                entry["merge_errors"] = change.merge_errors().into();
                with_documents(view, &change, entry)
            }),
            Shelf::Archives => openspec.find_archive(id).map(|old| with_documents(view, &old, archive_entry(&old))),
        };
        item.map(|item| view.answer(json!({"type": shelf.name(), "item": item})))
    };
    match shelf {
        Some(shelf) => on(shelf),
        None => on(Shelf::Proposals).or_else(|error| on(Shelf::Specs).or_else(|_| on(Shelf::Archives)).or(Err(error))),
    }
}

fn with_validity(mut entry: Value, errors: &[String]) -> Value {
    entry["valid"] = errors.is_empty().into();
    if !errors.is_empty() {
        entry["errors"] = json!(errors[..errors.len().min(3)]);
    }
    entry
}

fn spec_entry(openspec: &OpenSpec, id: &str, spec: &Spec) -> Value {
    let entry = json!({
        "id": id,
        "title": spec.title.as_deref().unwrap_or(id),
        "path": openspec.spec_path(id),
        "summary": spec.summary,
        "requirement_count": spec.requirements.len(),
    });
    with_validity(entry, &spec.errors)
}

fn whole_spec(openspec: &OpenSpec, id: &str, spec: &Spec) -> Value {
    let mut entry = spec_entry(openspec, id, spec);
    entry["errors"] = json!(spec.errors);
    entry["requirements"] = spec.requirements.iter().map(|requirement| requirement.name.as_str()).collect();
    entry["content"] = spec.text.as_str().into();
    entry
}

fn archive_entry(change: &Change) -> Value {
    json!({"id": change.id, "title": change.title(), "path": change.path, "date": change.date(), "tasks": change.tasks().progress})
}

fn proposal_entry(change: &Change) -> Value {
    let entry = json!({
        "id": change.id,
        "title": change.title(),
        "path": change.path,
        "summary": change.proposal().as_ref().map(|proposal| &proposal.summary),
        "tasks": change.tasks().progress,
        "capabilities": change.capabilities(),
    });
    with_validity(entry, &change.validity().errors)
}

fn with_documents(view: &View, change: &Change, mut entry: Value) -> Value {
    let names = view.walk(&change.path).into_iter().filter(|name| files::has_extension(name, "md"));
    entry["documents"] = names
        .filter_map(|name| Some((view.text(&change.file(&name))?, name)))
        .map(|(text, name)| (name, text.to_string()))
        .collect();
    entry
}

/// The search whose hits [`similar_changes`] takes. A change has several files, so it asks for several times as many.
pub(super) fn archive_search<'a>(query: &'a str, folder: &'a str) -> Search<'a> {
    Search::documents(query, folder, 6 * MAX_SIMILAR)
}

/// The archived changes most like the query. While the index cannot tell, the words of their proposals do.
pub(super) fn similar_changes(openspec: &OpenSpec, index: &Index, hits: &[Found], query: &str) -> Vec<Value> {
    let archives = openspec.archives();
    let mut similar: Vec<(&Change, Option<&Found>)> = Vec::new();
    let mut add = |change, found| {
        let change: &Change = change;
        if similar.iter().all(|(known, _)| known.id != change.id) {
            similar.push((change, found));
        }
    };
    for found in hits {
        if let Some(change) = archives.iter().find(|change| files::is_within(&found.path, &change.path)) {
            add(change, Some(found));
        }
    }
    if !index.is_complete() || hits.is_empty() {
        let proposals: Vec<_> = archives.iter().filter_map(|change| Some((change, change.proposal()?))).collect();
        for fit in Words::of(query).rank(proposals.iter().map(|(_, proposal)| &proposal.words)) {
            if fit.coverage >= 0.3 {
                add(proposals[fit.index].0, None);
            }
        }
    }
    let entry = |(change, found): (&Change, Option<&Found>)| {
        let mut entry = archive_entry(change);
        entry["summary"] = json!(change.proposal().as_ref().map(|proposal| &proposal.summary));
        if let Some(found) = found {
            entry["similarity"] = found.hit.similarity.into();
            entry["matched"] = found.label().into();
        }
        entry
    };
    similar.into_iter().take(MAX_SIMILAR).map(entry).collect()
}

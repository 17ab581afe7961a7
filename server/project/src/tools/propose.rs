//! `create_proposal`: scaffolds a change, and points to what its author should read first.

use pincite_shared::Result;
use serde_json::{Value, json};

use super::{browse, conflicts};
use crate::index::{Found, Index, Search};
use crate::markdown::shorten;
use crate::openspec::OpenSpec;
use crate::openspec::scaffold::Draft;
use crate::view::View;

const MAX_RELATED: usize = 5;
const MAX_CONVENTION_BYTES: usize = 4000;

pub(super) fn create(view: &View, draft: &Draft) -> Result<Value> {
    draft.check()?;
    let (openspec, index) = (OpenSpec::of(view), Index::new(view));
    let query = format!("{}. {} {}", draft.id.replace('-', " "), draft.why, draft.what_changes.join(" "));
    let folder = openspec.archive_folder();
    let [archived, code] =
        index.search([Some(browse::archive_search(&query, &folder)), Some(Search::code(&query, MAX_RELATED))]);
    let similar = browse::similar_changes(&openspec, &index, &archived, &query);
    let mut overlaps: Vec<_> = draft
        .affected_paths
        .iter()
        .flat_map(|path| conflicts::touching(view, &openspec, path.trim_end_matches('/')))
        .collect();
    let mut seen = std::collections::HashSet::new();
    overlaps.retain(|touch| !touch.is_ruled_out() && seen.insert(touch.id.clone()));

    let similar_ids: Vec<_> = similar.iter().filter_map(|change| change["id"].as_str()).map(str::to_owned).collect();
    let (path, files) = draft.write(&openspec, &similar_ids)?;
    let next_step = if draft.capabilities.is_empty() {
        "Add a delta in specs/<capability>/spec.md, or put `skip_specs: true` in .openspec.yaml if no behaviour changes."
    } else {
        "Write the requirements in each spec.md. Until then the change is not valid."
    };
    let conventions = openspec
        .conventions()
        .map(|(path, text)| json!({"path": path, "content": shorten(&text, MAX_CONVENTION_BYTES)}));
    Ok(view.answer(json!({
        "id": draft.id,
        "path": path,
        "files": files,
        "next_step": next_step,
        "similar_changes": similar,
        "related_code": code.iter().map(Found::fields).collect::<Value>(),
        "conflicts": overlaps,
        "conventions": conventions,
    })))
}

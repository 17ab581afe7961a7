//! `create_proposal`: scaffolds a change, and points to what its author should read first.

use std::collections::BTreeMap;

use pincite_shared::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::browse::{self, Entry};
use super::conflicts;
use crate::index::{Evidence, Search, Searcher};
use crate::markdown::shorten;
use crate::openspec::OpenSpec;
use crate::openspec::scaffold::Draft;
use crate::openspec::touch::Touch;
use crate::view::View;

const MAX_RELATED: usize = 5;
const MAX_CONVENTION_BYTES: usize = 4000;

#[derive(Serialize, JsonSchema)]
pub(super) struct CreatedProposal {
    id: String,
    path: String,
    files: Vec<String>,
    /// In a dry run, which writes nothing: the text that each file would have.
    #[serde(skip_serializing_if = "Option::is_none")]
    contents: Option<BTreeMap<String, String>>,
    next_step: &'static str,
    similar_changes: Vec<Entry>,
    related_code: Vec<RelatedCode>,
    /// The active changes that touch the same paths.
    conflicts: Vec<Touch>,
    conventions: Option<Conventions>,
    /// What OpenSpec's settings ask of each artifact, such as `proposal` or `tasks`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    artifact_rules: BTreeMap<String, Vec<String>>,
    warnings: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct RelatedCode {
    path: String,
    #[serde(flatten)]
    evidence: Evidence,
}

#[derive(Serialize, JsonSchema)]
struct Conventions {
    path: String,
    content: String,
}

pub(super) fn create(view: &View, draft: &Draft) -> Result<CreatedProposal> {
    draft.check()?;
    let (openspec, index) = (OpenSpec::of(view), Searcher::new(view));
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
    overlaps.retain(|touch| touch.is_conflict() && seen.insert(touch.id.clone()));

    let similar_ids: Vec<_> = similar.iter().map(|change| change.id.clone()).collect();
    let (path, files) = draft.write(&openspec, &similar_ids)?;
    let next_step = if draft.capabilities.is_empty() {
        "Add a delta in specs/<capability>/spec.md, or put `skip_specs: true` in .openspec.yaml if no behaviour changes."
    } else {
        "Write the requirements in each spec.md. Until then the change is not valid."
    };
    let conventions =
        openspec.conventions().map(|(path, text)| Conventions { path, content: shorten(&text, MAX_CONVENTION_BYTES) });
    let related = code.into_iter().map(|found| RelatedCode { evidence: found.evidence(), path: found.path });
    Ok(CreatedProposal {
        id: draft.id.clone(),
        path,
        files: files.iter().map(|(path, _)| path.clone()).collect(),
        contents: draft.is_dry_run.then(|| files.into_iter().collect()),
        next_step,
        similar_changes: similar,
        related_code: related.collect(),
        conflicts: overlaps,
        conventions,
        artifact_rules: openspec.artifact_rules(),
        warnings: view.warnings(),
    })
}

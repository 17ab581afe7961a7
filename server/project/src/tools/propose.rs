//! `create_proposal`: scaffolds a change, and points to what its author should read first.

use std::collections::{BTreeMap, HashSet};

use pincite_shared::{Error, Result};
use pincite_tool::Name;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::browse::{self, Entry};
use super::conflicts;
use super::read::locate;
use crate::index::{Evidence, Search, Searcher};
use crate::markdown::shorten;
use crate::openspec::OpenSpec;
use crate::openspec::scaffold::Draft;
use crate::openspec::touch::Touch;
use crate::view::View;

const MAX_RELATED: usize = 5;
const MAX_CONVENTION_BYTES: usize = 4000;
const MAX_PROSE_BYTES: usize = 20_000;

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

/// Write a new OpenSpec change: proposal, tasks and empty deltas to fill in.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Propose {
    /// Lower-case words joined by hyphens, such as add-trade-window.
    #[schemars(extend("brief" = "Such as add-trade-window"))]
    id: Name,
    /// The problem that the change solves.
    #[schemars(length(max = MAX_PROSE_BYTES))]
    why: String,
    /// What will change, one item each.
    #[schemars(extend("needed" = true))]
    what_changes: Vec<String>,
    /// The specs that it adds or changes, by id.
    capabilities: Vec<String>,
    /// The files, folders or globs that it will touch.
    affected_paths: Vec<String>,
    /// Write nothing, and give each file's text.
    dry_run: bool,
}

/// The distinct lines of a list's items, since a lone string is often a Markdown list.
fn lines(name: &str, items: &[String]) -> Result<Vec<String>> {
    if items.concat().len() > MAX_PROSE_BYTES {
        return Err(Error::invalid(format!("`{name}` is longer than {MAX_PROSE_BYTES} bytes; shorten it")));
    }
    let mut seen = HashSet::new();
    let lines = items.iter().flat_map(|item| item.lines()).map(str::trim);
    Ok(lines.filter(|line| !line.is_empty() && seen.insert(*line)).map(str::to_owned).collect())
}

pub(super) fn create(view: &View, args: &Propose) -> Result<CreatedProposal> {
    let inside = |given: &String| {
        let path = locate(view, given)?;
        Ok(if given.ends_with(['/', '\\']) || view.folder.is_folder(&path) { path + "/" } else { path })
    };
    let draft = Draft {
        id: args.id.to_owned(),
        why: args.why.clone(),
        what_changes: lines("what_changes", &args.what_changes)?,
        capabilities: lines("capabilities", &args.capabilities)?,
        affected_paths: lines("affected_paths", &args.affected_paths)?.iter().map(inside).collect::<Result<_>>()?,
        is_dry_run: args.dry_run,
    };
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
    let mut seen = HashSet::new();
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

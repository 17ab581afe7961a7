//! The arguments that the project tools have in common.

use pincite_shared::Result;
use pincite_tool::{MaxBytes, Name};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::budget::{BYTES_PER_TOKEN, Budget, MAX_TOKENS};
use crate::index::Searcher;
use crate::paths;
use crate::view::View;

/// The file that you will work on, relative to the project. It need not exist yet.
#[derive(Deserialize, JsonSchema)]
#[schemars(extend("aliases" = ["path"]))]
pub(super) struct FilePath(Name);

impl FilePath {
    pub fn locate(&self, view: &View) -> Result<String> {
        locate(view, &self.0)
    }
}

/// The `next_offset` of the last answer, to read on.
#[derive(Deserialize, JsonSchema)]
#[schemars(extend("default" = 0))]
pub(super) struct Offset(pub usize);

/// The change's id, as browse_openspec lists it.
#[derive(Deserialize, JsonSchema)]
#[schemars(extend("aliases" = ["change_id"]))]
pub(super) struct ChangeId(pub Name);

#[derive(Deserialize, JsonSchema)]
pub(super) struct Size {
    /// The most tokens that the answer may take, from 50 to 8,000.
    #[schemars(extend("shownAs" = "integer", "default" = MAX_TOKENS))]
    token_budget: f64,
    max_bytes: Option<MaxBytes>,
}

impl Size {
    pub fn budget(&self) -> Result<Budget> {
        let by_bytes = self.max_bytes.map_or(usize::MAX, MaxBytes::get) / BYTES_PER_TOKEN;
        Budget::new(by_bytes.min(self.token_budget as usize))
    }
}

/// A path, or else a file that exists as a hit or a note cites it: by its `source`, and perhaps with lines.
pub(super) fn locate(view: &View, given: &str) -> Result<String> {
    let (path, exists) = (view.folder.resolve(given)?, |path: &String| view.folder.exists(path));
    if exists(&path) {
        return Ok(path);
    }
    let cited = pincite_notes::split_lines(&path).map_or(path.as_str(), |(file, _)| file).to_owned();
    if exists(&cited) {
        return view.folder.resolve(&cited);
    }
    // In a folder that exists, it is a new file. The store is asked only about what could be a source.
    let may_be_source = !view.folder.is_folder(paths::parent(&cited))
        && cited.match_indices('/').any(|(at, _)| view.folder.exists(&cited[at + 1..]));
    let below = may_be_source.then(|| Searcher::path_of(view, &cited)).flatten().filter(exists);
    below.map_or(Ok(path), |below| view.folder.resolve(&below))
}

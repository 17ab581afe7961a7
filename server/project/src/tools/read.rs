//! Reads and bounds the arguments that the project tools have in common.

use std::collections::HashSet;

use pincite_shared::{Error, Result};
use pincite_tool::Args;

use crate::budget::Budget;
use crate::index::Searcher;
use crate::paths;
use crate::view::View;

/// The longest name or id, and the longest prose, that any argument may be.
const MAX_NAME_BYTES: usize = 2000;
const MAX_PROSE_BYTES: usize = 20_000;

pub(super) fn name(args: &Args, param: &str) -> Result<Option<String>> {
    let text = args.text(param)?.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
    within(param, text.as_deref().unwrap_or_default(), MAX_NAME_BYTES).map(|()| text)
}

pub(super) fn path(args: &Args, view: &View, param: &str) -> Result<Option<String>> {
    name(args, param)?.map(|path| locate(view, &path)).transpose()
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

pub(super) fn prose(args: &Args, param: &str) -> Result<String> {
    let text = args.required_text(param)?;
    within(param, &text, MAX_PROSE_BYTES).map(|()| text)
}

/// The distinct lines of a list's items, since a lone string is often a Markdown list.
pub(super) fn lines(args: &Args, param: &str) -> Result<Vec<String>> {
    let items = args.list(param)?.unwrap_or_default();
    within(param, &items.concat(), MAX_PROSE_BYTES)?;
    let mut seen = HashSet::new();
    let lines = items.iter().flat_map(|item| item.lines()).map(str::trim);
    Ok(lines.filter(|line| !line.is_empty() && seen.insert(*line)).map(str::to_owned).collect())
}

pub(super) fn budget(args: &Args) -> Result<Budget> {
    let by_bytes =
        args.max_bytes()?.map(|bytes| (bytes / crate::budget::BYTES_PER_TOKEN).min(crate::budget::MAX_TOKENS) as f64);
    Budget::new(args.number("token_budget")?.into_iter().chain(by_bytes).reduce(f64::min))
}

pub(super) fn offset(args: &Args) -> Result<usize> {
    usize::try_from(args.integer("offset")?.unwrap_or(0)).map_err(|_| Error::invalid("`offset` cannot be negative"))
}

pub(super) fn line(args: &Args) -> Result<Option<usize>> {
    let from_one = |line| usize::try_from(line).ok().filter(|line| *line > 0);
    args.integer("line")?.map(|line| from_one(line).ok_or_else(|| Error::invalid("`line` counts from 1"))).transpose()
}

fn within(param: &str, text: &str, max_bytes: usize) -> Result<()> {
    if text.len() > max_bytes {
        return Err(Error::invalid(format!("`{param}` is longer than {max_bytes} bytes; shorten it")));
    }
    Ok(())
}

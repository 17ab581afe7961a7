//! `check_proposal_conflicts`: the active changes that touch a file.

use serde_json::{Value, json};

use crate::openspec::OpenSpec;
use crate::openspec::mentions::{Target, Touch};
use crate::view::View;

/// Surest first.
pub(super) fn touching(view: &View, openspec: &OpenSpec, path: &str) -> Vec<Touch> {
    let target = Target::new(view.files, path);
    let mut touches: Vec<_> = openspec.changes().iter().filter_map(|change| change.touch(&target)).collect();
    touches.sort_by_key(Touch::doubt);
    touches
}

pub(super) fn check(view: &View, path: &str) -> Value {
    let (ruled_out, conflicts): (Vec<_>, Vec<_>) =
        touching(view, &OpenSpec::of(view), path).into_iter().partition(Touch::is_ruled_out);
    view.answer(json!({
        "file_path": path,
        "conflicts": conflicts,
        "conflict_count": conflicts.len(),
        "ruled_out": ruled_out,
    }))
}

//! `check_proposal_conflicts`: the active changes that touch a file.

use pincite_shared::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::read::FilePath;
use crate::openspec::OpenSpec;
use crate::openspec::mentions::Target;
use crate::openspec::touch::{Touch, Verdict};
use crate::view::View;

#[derive(Serialize, JsonSchema)]
pub(super) struct ProposalConflicts {
    file_path: String,
    /// Surest first.
    conflicts: Vec<Touch>,
    conflict_count: usize,
    /// The changes that name the file only to say that they leave it alone.
    ruled_out: Vec<Touch>,
    /// The changes that name it without saying that they edit it.
    mentioned: Vec<Touch>,
    warnings: Vec<String>,
}

/// Surest first.
pub(super) fn touching(view: &View, openspec: &OpenSpec, path: &str) -> Vec<Touch> {
    let target = Target::new(view.folder, path);
    let mut touches: Vec<_> = openspec.changes().iter().filter_map(|change| change.touch(&target)).collect();
    touches.sort_by_key(Touch::doubt);
    touches
}

/// List the active OpenSpec proposals that touch a file or folder.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Check {
    file_path: FilePath,
}

pub(super) fn check(view: &View, args: &Check) -> Result<ProposalConflicts> {
    let file_path = args.file_path.locate(view)?;
    let (conflicts, others): (Vec<_>, Vec<_>) =
        touching(view, &OpenSpec::of(view), &file_path).into_iter().partition(Touch::is_conflict);
    let (ruled_out, mentioned) = others.into_iter().partition(|touch| touch.verdict == Verdict::RuledOut);
    Ok(ProposalConflicts {
        file_path,
        conflict_count: conflicts.len(),
        conflicts,
        ruled_out,
        mentioned,
        warnings: view.warnings(),
    })
}

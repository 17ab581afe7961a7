//! `archive_change`.

use pincite_shared::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::read::ChangeId;
use crate::openspec::{OpenSpec, archive};
use crate::view::View;

/// Validate an OpenSpec change, merge it into the specs and archive it. Try `dry_run` first.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Archive {
    id: ChangeId,
    /// Only say what would happen.
    #[schemars(extend("default" = false))]
    dry_run: bool,
}

pub(super) fn archive(view: &View, args: &Archive) -> Result<archive::ArchivedChange> {
    archive::archive(&OpenSpec::of(view), &args.id.0, args.dry_run)
}

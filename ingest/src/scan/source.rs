//! The sources of a root's files.

use std::path::Path;

use pincite_shared::catalog::Root;

/// The source of a path at or below the root's.
pub(crate) fn source_of(root: &Root, path: &Path) -> String {
    let below = path.strip_prefix(&root.path).unwrap_or(Path::new(""));
    below.iter().fold(root.name.clone(), |source, component| format!("{source}/{}", component.to_string_lossy()))
}

/// Whether `source` is `scope` or lies below it.
pub(crate) fn is_within(source: &str, scope: &str) -> bool {
    source.strip_prefix(scope).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

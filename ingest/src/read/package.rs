//! Finds the assembly, crate, package or module that builds a source file.

use std::path::Path;

use super::Format;

/// The name in the nearest manifest of the file's language.
pub(crate) fn package_of(_path: &Path, _format: Format) -> Option<String> {
    None
}

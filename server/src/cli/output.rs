//! JSON on stdout.

use std::io::IsTerminal;

use pincite_shared::process::print;
use pincite_shared::{Error, Result};
use serde::Serialize;

/// Indented for a person at a terminal, and on one line for a program.
pub(super) fn print_json(value: &impl Serialize) -> Result<()> {
    let text = if std::io::stdout().is_terminal() {
        serde_json::to_string_pretty(value)
    } else {
        serde_json::to_string(value)
    };
    text.map(print).map_err(|error| Error::store(format!("the result is not JSON: {error}")).caused_by(error))
}

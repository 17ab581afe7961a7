//! Reads files of records: JSON, JSON Lines and tables.

pub(crate) mod json;
mod jsonc;
pub(crate) mod records;
pub(crate) mod table;
mod typing;

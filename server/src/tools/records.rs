//! `query_records`.

use pincite_shared::Result;
use pincite_shared::access::Viewer;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::tables::{Records, Tables};

/// Count, sum, rank or list all rows of logs, tables and documents with SQL. Without `sql`, it lists the tables. Dates
/// are ISO text. Cite rows by `_source`.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Query {
    /// One SQLite SELECT. Put a name that has spaces in double quotes.
    #[schemars(extend("aliases" = ["query"]))]
    sql: Option<String>,
}

pub(super) fn query(tables: &Tables, viewer: &Viewer, Query { sql }: &Query) -> Result<Records> {
    tables.query(viewer, sql.as_deref().filter(|sql| !sql.trim().is_empty()))
}

//! One audience's tables in a database in memory. SQL runs only here, so it reaches nothing that is hidden, and no file.

use std::cmp::Ordering;
use std::collections::HashMap;

use pincite_shared::catalog::Head;
use pincite_shared::shelf::Shelf;
use pincite_shared::value::Kind;
use pincite_shared::{Error, Result};
use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;
use rusqlite::types::Value as Sql;
use rusqlite::{Connection, ErrorCode, params_from_iter};

use super::layout::{self, Table};
use super::stored;

/// The most that the tables of one query may take.
const MAX_BYTES: usize = 1 << 30;
const PAGE_BYTES: usize = 4096;

/// How many bodies are in memory at once.
const BODIES_AT_ONCE: usize = 500;

pub(super) struct Copy {
    pub connection: Connection,
    pub tables: Vec<Table>,
    /// The bytes of the longest row so far.
    pub longest_row: usize,
    /// The tables that have their rows, each with whether those have their long cells.
    filled: HashMap<usize, bool>,
}

impl Copy {
    /// A copy whose tables are still empty, and the rows of each.
    pub fn new(shelf: Shelf) -> Result<(Self, Vec<Vec<Head>>)> {
        let (tables, rows): (Vec<_>, Vec<_>) = layout::tables(stored::heads(shelf, None)?).into_iter().unzip();
        let connection = open(&tables).map_err(failed)?;
        Ok((Self { connection, tables, longest_row: 0, filled: HashMap::new() }, rows))
    }

    pub fn has(&self, table: usize, with_bodies: bool) -> bool {
        self.filled.get(&table).is_some_and(|has_bodies| *has_bodies || !with_bodies)
    }

    /// Puts a table's rows in. They are read again unless they are `at_hand`.
    pub fn fill(&mut self, seen: Shelf, at: usize, with_bodies: bool, at_hand: Option<Vec<Head>>) -> Result<()> {
        let table = &self.tables[at];
        let read_again = || {
            let tables = layout::tables(stored::heads(seen, table.key.file())?);
            Ok::<_, Error>(
                tables.into_iter().find(|(own, _)| own.key == table.key).map(|(_, rows)| rows).unwrap_or_default(),
            )
        };
        let rows = at_hand.map_or_else(read_again, Ok)?;
        self.connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, i32::MAX).map_err(failed)?;
        let (batch, name) = (self.connection.transaction().map_err(failed)?, quoted(&table.name));
        batch.execute(&format!("DELETE FROM {name}"), []).map_err(failed)?;
        let blanks = vec!["?"; table.fields.len()].join(",");
        let mut insert = batch.prepare(&format!("INSERT INTO {name} VALUES ({blanks})")).map_err(failed)?;
        for heads in rows.chunks(BODIES_AT_ONCE) {
            let bodies = if with_bodies { stored::bodies(seen, heads)? } else { Vec::new() };
            for (at, head) in heads.iter().enumerate() {
                let row = table.row(head, bodies.get(at).map_or("", |body| &body.text));
                let bytes = row.iter().map(|value| if let Sql::Text(text) = value { text.len() } else { 8 }).sum();
                self.longest_row = self.longest_row.max(bytes);
                insert.execute(params_from_iter(row)).map_err(failed)?;
            }
        }
        drop(insert);
        batch.commit().map_err(failed)?;
        self.filled.insert(at, with_bodies);
        Ok(())
    }

    pub fn bytes(&self) -> usize {
        let pages = self.connection.pragma_query_value(None, "page_count", |row| row.get::<_, i64>(0));
        pages.map_or(MAX_BYTES, |pages| pages as usize * PAGE_BYTES)
    }
}

fn open(tables: &[Table]) -> rusqlite::Result<Connection> {
    let connection = Connection::open_in_memory()?;
    connection.create_collation("period", compare_periods)?;
    // Otherwise a misspelt "column" is a text, whose sum is 0.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
    connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 1000)?;
    let pages = MAX_BYTES / PAGE_BYTES;
    // The first use of such a function declares its table, which a query is not allowed to.
    connection.execute_batch(&format!(
        "PRAGMA page_size = {PAGE_BYTES}; PRAGMA max_page_count = {pages}; PRAGMA temp_store = MEMORY;
         SELECT * FROM json_each('[]'), json_tree('[]')"
    ))?;
    for table in tables {
        let declared = table.fields.iter().map(|field| {
            // Whole numbers are real too, so that `7 / 2` of two columns is 3.5.
            let kind = match field.column.kind {
                Kind::Number => "REAL",
                Kind::Date => "TEXT COLLATE period",
                Kind::Text => "TEXT COLLATE nocase",
            };
            format!("{} {kind}", quoted(&field.column.name))
        });
        let declared = declared.collect::<Vec<_>>().join(", ");
        connection.execute(&format!("CREATE TABLE {} ({declared})", quoted(&table.name)), [])?;
    }
    Ok(connection)
}

/// Compares ISO dates as far as the less precise one goes, so that `<= '2026-03-31'` has all of that day.
fn compare_periods(left: &str, right: &str) -> Ordering {
    let (left, right) = (left.as_bytes(), right.as_bytes());
    let shared = left.len().min(right.len());
    if shared < 4 {
        return left.cmp(right);
    }
    // Either `T` or a space stands between the day and the time.
    let (day, time) = (..shared.min(10), shared.min(11)..shared);
    left[day].cmp(&right[day]).then_with(|| left[time.clone()].cmp(&right[time]))
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

fn failed(error: rusqlite::Error) -> Error {
    if error.sqlite_error_code() == Some(ErrorCode::DiskFull) {
        return Error::invalid(format!(
            "the tables of this query take more than the limit of {} MiB; name fewer tables, and no column of long text",
            MAX_BYTES >> 20
        ));
    }
    Error::store(format!("the tables could not be copied for SQL: {error}")).caused_by(error)
}

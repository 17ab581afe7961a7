//! The table of rows, and its index of keywords.

use std::fmt::Write;
use std::ops::Range;

use pincite_catalog::Revision;
use rusqlite::types::Value;
use rusqlite::{Connection, params, params_from_iter};

use super::codec;
use super::fault::Result;
use super::sql::Sql;
use crate::session::{Keyword, Row, Rows};

const COLUMNS: &str = "SELECT key, ord, revision, json FROM rows";

fn read(row: &rusqlite::Row) -> rusqlite::Result<Row> {
    Ok(Row {
        key: row.get(0)?,
        keywords: Vec::new(),
        order: row.get(1)?,
        revision: Revision(row.get(2)?),
        json: row.get(3)?,
    })
}

pub(super) fn with_key(connection: &Connection, key: &str) -> Result<Option<Row>> {
    Ok(connection.map(&format!("{COLUMNS} WHERE key = ?"), [key], read)?.pop())
}

pub(super) fn with_ids(connection: &Connection, ids: impl IntoIterator<Item = i64>) -> Result<Vec<Row>> {
    let mut statement = connection.prepare_cached(&format!("{COLUMNS} WHERE id = ?"))?;
    Ok(ids.into_iter().map(|id| statement.query_row([id], read)).collect::<Result<_, _>>()?)
}

/// The id and the revision of the row with this key.
pub(super) fn find(connection: &Connection, key: &str) -> Result<Option<(i64, Revision)>> {
    let found = connection.first("SELECT id, revision FROM rows WHERE key = ?", [key])?;
    Ok(found.map(|(id, revision)| (id, Revision(revision))))
}

/// A query for the `row` and `ord` of those that match, and its parameters.
fn matching(rows: &Rows) -> (String, Vec<Value>) {
    let mut values = vec![Value::Integer(rows.min_order.unwrap_or(i64::MIN))];
    let mut is_among = |keywords: &[Keyword]| {
        // A short list is quickest as parameters, and a long one would pass the limit on their number.
        if keywords.len() > 8 {
            values.push(serde_json::json!(keywords).to_string().into());
            return format!("keyword IN (SELECT value FROM json_each(?{}))", values.len());
        }
        let place = |keyword: &Keyword| {
            values.push(keyword.0.into());
            format!("?{}", values.len())
        };
        format!("keyword IN ({})", keywords.iter().map(place).collect::<Vec<_>>().join(", "))
    };
    let (first, distinct) = (is_among(&rows.all_of[0]), if rows.all_of[0].len() > 1 { "DISTINCT" } else { "" });
    let mut sql = format!("SELECT {distinct} row, ord FROM row_keywords k WHERE ord >= ?1 AND {first}");
    let wanted = rows.all_of[1..].iter().map(|group| ("", group));
    for (not, group) in wanted.chain((!rows.none_of.is_empty()).then_some(("NOT", &rows.none_of))) {
        let _ = write!(sql, " AND {not} EXISTS (SELECT 1 FROM row_keywords WHERE {} AND row = k.row)", is_among(group));
    }
    (sql, values)
}

pub(super) fn list(connection: &Connection, rows: &Rows, page: Option<Range<usize>>) -> Result<Vec<Row>> {
    let (mut sql, mut values) = matching(rows);
    if let Some(page) = page {
        sql += " ORDER BY ord DESC, row DESC LIMIT ? OFFSET ?";
        values.extend([page.len(), page.start].map(|count| i64::try_from(count).unwrap_or(i64::MAX).into()));
    }
    with_ids(connection, connection.column(&sql, params_from_iter(values))?)
}

pub(super) fn count(connection: &Connection, rows: &Rows) -> Result<usize> {
    let (sql, values) = matching(rows);
    Ok(connection.column::<i64>(&format!("SELECT count(*) FROM ({sql})"), params_from_iter(values))?[0] as usize)
}

pub(super) fn unchunked(connection: &Connection, rows: &Rows, generation: u32) -> Result<Vec<Row>> {
    let (mut sql, mut values) = matching(rows);
    sql += " AND NOT EXISTS (SELECT 1 FROM chunkings WHERE row = k.row AND generation = ?)";
    values.push(generation.into());
    with_ids(connection, connection.column(&sql, params_from_iter(values))?)
}

/// Stores a row in place of any with its key, and gives its id.
pub(super) fn put(connection: &Connection, row: &Row) -> Result<i64> {
    let (id, keywords) = (delete(connection, &row.key)?, codec::keywords_blob(row.keywords.iter().copied()));
    let values = params![id, row.key, row.order, row.revision.0, keywords, row.json];
    connection.run("INSERT INTO rows VALUES (?, ?, ?, ?, ?, ?)", values)?;
    let id = connection.last_insert_rowid();
    for keyword in codec::keywords(&keywords) {
        connection.run("INSERT INTO row_keywords VALUES (?, ?, ?)", [keyword.0, id, row.order])?;
    }
    Ok(id)
}

/// Gives the id that the row had, if there was one.
pub(super) fn delete(connection: &Connection, key: &str) -> Result<Option<i64>> {
    let found = connection.first::<(i64, Vec<u8>)>("SELECT id, keywords FROM rows WHERE key = ?", [key])?;
    let Some((id, keywords)) = found else { return Ok(None) };
    connection.run("DELETE FROM rows WHERE id = ?", [id])?;
    for keyword in codec::keywords(&keywords) {
        connection.run("DELETE FROM row_keywords WHERE keyword = ? AND row = ?", [keyword.0, id])?;
    }
    Ok(Some(id))
}

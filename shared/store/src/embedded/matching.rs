//! The ids of the chunks that a selection matches, from the file's own indexes.

use rusqlite::{Connection, params};

use super::fault::Result;
use super::sql::Sql;
use crate::session::{Keyword, Selection, Test};

/// Up to this many chunks are tested for a keyword one by one. For more, reading all that have it is quicker.
const FEW_CHUNKS: usize = 1000;

/// In ascending order.
pub(super) fn ids(connection: &Connection, space: i64, Selection { all_of, none_of }: &Selection) -> Result<Vec<i64>> {
    let mut ids = match all_of.first() {
        Some(first) => passing(connection, space, first)?,
        None => sorted(connection.column("SELECT chunk FROM states WHERE space = ?", [space])?),
    };
    for (tests, must_pass) in all_of.iter().skip(1).map(|group| (group, true)).chain([(none_of, false)]) {
        let is_quick = ids.len() <= FEW_CHUNKS && tests.iter().all(|test| matches!(test, Test::Has(_)));
        let passing =
            if is_quick { having(connection, space, &ids, tests)? } else { passing(connection, space, tests)? };
        ids.retain(|id| passing.binary_search(id).is_ok() == must_pass);
    }
    Ok(ids)
}

fn sorted(mut ids: Vec<i64>) -> Vec<i64> {
    ids.sort_unstable();
    ids.dedup();
    ids
}

/// The chunks that pass any of the tests.
fn passing(connection: &Connection, space: i64, tests: &[Test]) -> Result<Vec<i64>> {
    let mut ids = Vec::new();
    for test in tests {
        ids.append(&mut match *test {
            Test::Has(Keyword(keyword)) => connection
                .column("SELECT chunk FROM chunk_keywords WHERE space = ? AND keyword = ?", [space, keyword])?,
            Test::Between(Keyword(name), least, most) => {
                let sql = "SELECT chunk FROM measures WHERE space = ? AND name = ? AND value BETWEEN ? AND ?";
                connection.column(sql, params![space, name, least, most])?
            }
            Test::Waits(wait) => {
                connection.column("SELECT chunk FROM states WHERE space = ? AND wait = ?", [space, wait as i64])?
            }
        });
    }
    Ok(sorted(ids))
}

/// Those of `ids` that have any of the tests' keywords.
fn having(connection: &Connection, space: i64, ids: &[i64], tests: &[Test]) -> Result<Vec<i64>> {
    let mut statement =
        connection.prepare_cached("SELECT 1 FROM chunk_keywords WHERE space = ? AND keyword = ? AND chunk = ?")?;
    let mut found = Vec::new();
    for keyword in tests.iter().filter_map(Test::keyword) {
        for id in ids {
            found.extend(statement.exists([space, keyword.0, *id])?.then_some(id));
        }
    }
    Ok(sorted(found))
}

/// The first `limit` of these chunks, or of all, from the latest date down.
pub(super) fn newest(connection: &Connection, space: i64, among: Option<&[i64]>, limit: usize) -> Result<Vec<i64>> {
    let sql = "SELECT chunk FROM measures WHERE space = ? AND name = ? ORDER BY value DESC";
    let mut statement = connection.prepare_cached(sql)?;
    let all = statement.query_map([space, Keyword::newest().0], |row| row.get(0))?;
    let is_wanted = |id: &i64| among.is_none_or(|ids| ids.binary_search(id).is_ok());
    Ok(all.filter(|id| id.as_ref().map_or(true, is_wanted)).take(limit).collect::<Result<_, _>>()?)
}

/// The `limit` of these chunks whose order is greatest.
pub(super) fn first_in_order(connection: &Connection, mut ids: Vec<i64>, limit: usize) -> Result<Vec<i64>> {
    if ids.len() > limit {
        let sql = "SELECT id FROM chunks WHERE id IN (SELECT value FROM json_each(?)) ORDER BY ord DESC, id LIMIT ?";
        ids = connection.column(sql, params![serde_json::json!(ids).to_string(), limit as i64])?;
    }
    Ok(ids)
}

//! Migrates a file of format 1 or 2 where it is, in one transaction, so that a kill leaves it as it was.

use pincite_core::Error;
use pincite_core::hash::digest;
use rusqlite::{Connection, Row, params};

use super::database::SCHEMA;
use super::fault::Result;
use super::index::Index;
use super::session::Transaction;
use super::sql::{Sql, blob};
use crate::catalog::Catalog;
use crate::format::{FORMAT, damaged};
use crate::migrate::{Point, Points, migrate, parse_stamp};

const PAGE_POINTS: i64 = 256;
const POINTS: &str = "SELECT seq, id, ord, labels, dense, payload FROM points";
const LABELLED: &str = "seq IN (SELECT seq FROM labels WHERE space = ? AND label IN (SELECT value FROM json_each(?)))";

/// The tables `points` and `labels`. Space 0 has the records, and the next five after ten times its number a generation.
struct Old<'a>(&'a Connection);

impl Old<'_> {
    fn select(&self, condition: &str, parameters: impl rusqlite::Params) -> Result<Vec<(i64, Point)>> {
        let read = |row: &Row| {
            let point = Point {
                id: u128::from_be_bytes(row.get(1)?),
                labels: Vec::new(),
                order: row.get(2)?,
                payload: row.get(5)?,
                dense: blob(row, 4)?.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect(),
            };
            Ok((row.get(0)?, row.get::<_, String>(3)?, point))
        };
        let labelled = |(seq, labels, point): (i64, String, Point)| {
            Ok((seq, Point { labels: serde_json::from_str(&labels).map_err(damaged)?, ..point }))
        };
        self.0.map(&format!("{POINTS} WHERE {condition}"), parameters, read)?.into_iter().map(labelled).collect()
    }

    fn labelled(&self, space: u32, labels: &[String]) -> Result<Vec<Point>> {
        let points = self.select(LABELLED, params![space, serde_json::json!(labels).to_string()])?;
        Ok(points.into_iter().map(|(_, point)| point).collect())
    }
}

impl Points for Old<'_> {
    fn records(
        &self,
        labels: Option<&[String]>,
        each: &mut dyn FnMut(Vec<Point>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if let Some(labels) = labels {
            return each(self.labelled(0, labels)?);
        }
        let mut after = 0;
        loop {
            let page = self.select("space = 0 AND seq > ? ORDER BY seq LIMIT ?", [after, PAGE_POINTS])?;
            let Some((last, _)) = page.last() else { return Ok(()) };
            after = *last;
            each(page.into_iter().map(|(_, point)| point).collect())?;
        }
    }

    fn chunks(&self, generation: u32, labels: &[String]) -> Result<Vec<Point>, Error> {
        let spaces = (1..=5).map(|kind| self.labelled(generation * 10 + kind, labels));
        Ok(spaces.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }
}

/// `connection` is in a write. A running release of the old format refuses the file from its next use on.
pub(super) fn upgrade(connection: &Connection, index: &Index) -> Result<()> {
    // The compaction that follows leaves nothing of the old tables, so they need not be overwritten first.
    connection.execute_batch(&format!(
        "PRAGMA secure_delete = OFF; DROP TABLE clock; DROP TABLE writes; DROP TABLE spaces; DROP TABLE terms;
         DROP TABLE tombstones; {SCHEMA} UPDATE clock SET is_compact = 0; PRAGMA user_version = {FORMAT};"
    ))?;
    let (old, transaction) = (Old(connection), Transaction::new(connection, index));
    if let Some((_, stamp)) = old.select("space = 0 AND id = ?", [digest(&["stamp"]).to_be_bytes()])?.pop() {
        let catalog = Catalog(&transaction);
        catalog.put([&migrate(&old, catalog, &parse_stamp(&stamp.payload)?, &|| Ok(()))?])?;
    }
    Ok(connection.execute_batch("DROP TABLE points; DROP TABLE labels; PRAGMA secure_delete = ON")?)
}

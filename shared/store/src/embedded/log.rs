//! The sequence of the chunks' changes, which the shards follow.

use pincite_catalog::{Vector, Wait};
use pincite_core::lexical::Sparse;
use rusqlite::{Connection, Row};
use serde::{Deserialize, Serialize};

use super::codec::{self, SECOND_MODEL};
use super::fault::Result;
use super::sql::{Sql, blob};
use crate::session::Keyword;

/// How many writes the file remembers. A shard whose checkpoint is older than them all is filled again.
const KEPT_WRITES: i64 = 20_000;
const FORGET_EVERY: i64 = 256;

/// One lane of one generation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Space {
    pub key: i64,
    pub dimension: usize,
    pub models: usize,
    pub epoch: i64,
    pub chunks: usize,
}

const SPACES: &str = "SELECT space, dimension, models, epoch,
    (SELECT coalesce(sum(chunks), 0) FROM audiences WHERE audiences.space = spaces.space) FROM spaces";

fn read_space(row: &Row) -> rusqlite::Result<Space> {
    let size = |column| row.get::<_, i64>(column).map(|value| value as usize);
    Ok(Space { key: row.get(0)?, dimension: size(1)?, models: size(2)?, epoch: row.get(3)?, chunks: size(4)? })
}

pub(super) fn spaces(connection: &Connection) -> Result<Vec<Space>> {
    connection.map(SPACES, [], read_space)
}

pub(super) fn space(connection: &Connection, key: i64) -> Result<Option<Space>> {
    Ok(connection.map(&format!("{SPACES} WHERE space = ?"), [key], read_space)?.pop())
}

/// The last sequence number that was handed out.
pub(super) fn clock(connection: &Connection) -> Result<i64> {
    Ok(connection.first("SELECT seq FROM clock", [])?.map_or(0, |(seq,)| seq))
}

/// Notes a write that has used the numbers up to `seq`.
pub(super) fn advance(connection: &Connection, seq: i64) -> Result<()> {
    if clock(connection)? / FORGET_EVERY < seq / FORGET_EVERY {
        let sql = "DELETE FROM writes WHERE seq <= (SELECT seq FROM writes ORDER BY seq DESC LIMIT 1 OFFSET ?)";
        connection.run(sql, [KEPT_WRITES])?;
    }
    connection.run("UPDATE clock SET seq = ?", [seq])?;
    connection.run("INSERT INTO writes VALUES (?, ?)", [seq, rand::random()])
}

/// A write, by which the file's history is told from one that a restored backup has undone.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Moment {
    pub seq: i64,
    token: i64,
}

impl Moment {
    /// Whether the file remembers it.
    pub fn happened(self, connection: &Connection) -> Result<bool> {
        let sql = "SELECT 1 FROM writes WHERE seq = ? AND token = ?";
        Ok(connection.prepare_cached(sql)?.exists([self.seq, self.token])?)
    }
}

/// The last write.
pub(super) fn now(connection: &Connection) -> Result<Moment> {
    let last = connection.first("SELECT seq, token FROM writes ORDER BY seq DESC LIMIT 1", [])?;
    Ok(last.map(|(seq, token)| Moment { seq, token }).unwrap_or_default())
}

/// Two columns, for the vectors of a chunk in `states`.
pub(super) fn vectors() -> String {
    let pending = Wait::Pending as i64;
    let column =
        |shift| format!("iif(wait = {pending}, NULL, (SELECT vector FROM vectors WHERE id = chunk + {shift}))");
    [0, SECOND_MODEL].map(column).join(", ")
}

/// What the columns of [`vectors`] have, from this one on.
pub(super) fn vectors_in(row: &Row, column: usize) -> rusqlite::Result<Vec<Vector>> {
    Ok([row.get::<_, Option<_>>(column)?, row.get(column + 1)?].into_iter().flatten().map(Vector).collect())
}

/// A chunk, as far as an index needs it.
pub(super) struct Searchable {
    pub id: i64,
    pub seq: i64,
    pub keywords: Vec<Keyword>,
    pub terms: Sparse,
    /// Empty if it has no vector.
    pub dense: Vec<f32>,
}

impl Searchable {
    /// A query for what [`Searchable::read`] reads, with this condition on `states`.
    pub fn query(condition: &str) -> String {
        format!(
            "SELECT chunk, seq, ord, keywords, terms, {} FROM states CROSS JOIN chunks ON chunks.id = chunk
             WHERE {condition}",
            vectors()
        )
    }

    pub fn dense(row: &Row, models: usize) -> rusqlite::Result<Vec<f32>> {
        Ok(Vector::joined(&vectors_in(row, 5)?, models))
    }

    pub fn read(row: &Row, models: usize) -> rusqlite::Result<Self> {
        Ok(Self {
            id: row.get(0)?,
            seq: row.get(1)?,
            keywords: codec::keywords(blob(row, 3)?).collect(),
            terms: codec::terms(blob(row, 4)?),
            dense: Self::dense(row, models)?,
        })
    }
}

/// The condition for a space's first chunks, up to a limit, from after one sequence number through another.
pub(super) const STRETCH: &str = "space = ? AND seq > ? AND seq <= ? ORDER BY seq LIMIT ?";

pub(super) fn between(
    connection: &Connection,
    space: Space,
    after: i64,
    through: i64,
    limit: usize,
) -> Result<Vec<Searchable>> {
    let read = |row: &Row| Searchable::read(row, space.models);
    connection.map(&Searchable::query(STRETCH), [space.key, after, through, limit as i64], read)
}

/// How many [`between`] would give.
pub(super) fn count_between(
    connection: &Connection,
    space: i64,
    after: i64,
    through: i64,
    limit: usize,
) -> Result<usize> {
    let sql = format!("SELECT count(*) FROM (SELECT 1 FROM states WHERE {STRETCH})");
    Ok(connection.column::<i64>(&sql, [space, after, through, limit as i64])?[0] as usize)
}

//! How many chunks each audience has, how many of them wait, and how many have each word.

use std::collections::HashMap;

use pincite_catalog::{Census, Wait};
use pincite_core::lexical::Sparse;
use rusqlite::{Connection, params};

use super::codec;
use super::fault::Result;
use super::sql::{Sql, blob};
use crate::session::Keyword;

/// One transaction's changes to the counts, summed so that each line is written once.
#[derive(Default)]
pub(super) struct Tally(HashMap<i64, Change>);

#[derive(Default)]
struct Change {
    chunks: i64,
    /// Of the pending chunks, and of the partial ones.
    waiting: [i64; 2],
    words: HashMap<u32, i64>,
}

impl Tally {
    /// `by` is 1 for a chunk that is added, and -1 for one that is removed.
    pub fn count_chunk(&mut self, audience: i64, terms: &Sparse, by: i64) {
        let change = self.0.entry(audience).or_default();
        change.chunks += by;
        for (term, _) in &terms.0 {
            *change.words.entry(*term).or_default() += by;
        }
    }

    pub fn count_wait(&mut self, audience: i64, wait: Option<Wait>, by: i64) {
        if let Some(wait) = wait {
            self.0.entry(audience).or_default().waiting[wait as usize - 1] += by;
        }
    }

    /// Writes the changes. A count that falls to nothing is deleted, so that no trace of deleted text stays.
    pub fn write(self, connection: &Connection) -> Result<()> {
        for (audience, Change { chunks, waiting: [pending, partial], words }) in self.0 {
            let sql =
                "UPDATE audiences SET chunks = chunks + ?, pending = pending + ?, partial = partial + ? WHERE id = ?";
            connection.run(sql, [chunks, pending, partial, audience])?;
            connection.run("DELETE FROM audiences WHERE id = ? AND chunks = 0", [audience])?;
            let mut words: Vec<_> = words.into_iter().filter(|(_, change)| *change != 0).collect();
            words.sort_unstable();
            let sql = "INSERT INTO words VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET chunks = chunks + ?3";
            let mut add = connection.prepare_cached(sql)?;
            for (term, change) in words {
                add.execute([audience, term.into(), change])?;
                if change < 0 {
                    let sql = "DELETE FROM words WHERE audience = ? AND term = ? AND chunks = 0";
                    connection.run(sql, [audience, term.into()])?;
                }
            }
        }
        Ok(())
    }
}

/// The id of a space's audience, which is made if there is none.
pub(super) fn audience_id(connection: &Connection, space: i64, keywords: &[Keyword]) -> Result<i64> {
    let values = params![space, codec::keywords_blob(keywords.iter().copied())];
    if let Some((id,)) = connection.first("SELECT id FROM audiences WHERE space = ? AND keywords = ?", values)? {
        return Ok(id);
    }
    connection.run("INSERT INTO audiences (space, keywords) VALUES (?, ?)", values)?;
    Ok(connection.last_insert_rowid())
}

/// The part of a space that a caller sees.
pub(super) struct Visible {
    audiences: Vec<i64>,
    pub is_all: bool,
    pub chunks: usize,
    pub waiting: [usize; 2],
}

impl Visible {
    /// `own` are the caller's audiences, or `None` for one who sees everything.
    pub fn read(connection: &Connection, space: i64, own: Option<&[Keyword]>) -> Result<Self> {
        let mut visible = Self { audiences: Vec::new(), is_all: true, chunks: 0, waiting: [0; 2] };
        let sql = "SELECT id, keywords, chunks, pending, partial FROM audiences WHERE space = ?";
        let mut statement = connection.prepare_cached(sql)?;
        let mut rows = statement.query([space])?;
        while let Some(row) = rows.next()? {
            let mut keywords = codec::keywords(blob(row, 1)?);
            if own.is_some_and(|own| !keywords.any(|keyword| own.contains(&keyword))) {
                visible.is_all = false;
                continue;
            }
            visible.audiences.push(row.get(0)?);
            let [pending, partial] = &mut visible.waiting;
            for (column, sum) in (2..).zip([&mut visible.chunks, pending, partial]) {
                *sum += row.get::<_, i64>(column)? as usize;
            }
        }
        Ok(visible)
    }

    pub fn add_to(&self, connection: &Connection, terms: &[u32], census: &mut Census) -> Result<()> {
        census.chunks += self.chunks;
        census.pending += self.waiting[0];
        census.partial += self.waiting[1];
        for audience in &self.audiences {
            for (term, sum) in terms.iter().zip(&mut census.with_term) {
                let sql = "SELECT chunks FROM words WHERE audience = ? AND term = ?";
                *sum += connection.first(sql, params![audience, term])?.map_or(0, |(count,): (i64,)| count as usize);
            }
        }
        Ok(())
    }
}

//! Scores chunks exactly, straight from the file, for several queries in one pass.

use pincite_catalog::dot;
use rusqlite::{Connection, Params};

use super::codec;
use super::fault::Result;
use super::index::{By, Query};
use super::log::{Searchable, Space};
use super::sql::blob;

/// A score, with its chunk's order and id.
type Scored = (f32, i64, i64);

pub(super) struct Scan<'a> {
    connection: &'a Connection,
    space: Space,
    queries: Vec<(&'a Query, Vec<Scored>)>,
}

impl<'a> Scan<'a> {
    pub fn new(connection: &'a Connection, space: Space, queries: impl IntoIterator<Item = &'a Query>) -> Self {
        Self { connection, space, queries: queries.into_iter().map(|query| (query, Vec::new())).collect() }
    }

    /// Takes in the chunks whose states meet this condition.
    pub fn add(&mut self, condition: &str, parameters: impl Params) -> Result<()> {
        let mut statement = self.connection.prepare_cached(&Searchable::query(condition))?;
        let (mut rows, mut keywords) = (statement.query(parameters)?, Vec::new());
        while let Some(row) = rows.next()? {
            let (id, order, mut dense) = (row.get(0)?, row.get(2)?, None);
            keywords.clear();
            keywords.extend(codec::keywords(blob(row, 3)?));
            for (query, scored) in self.queries.iter_mut().filter(|(query, _)| query.admits(id, &keywords)) {
                let score = match &query.by {
                    By::Terms(terms) => Some(codec::dot_with_terms(terms, blob(row, 4)?)).filter(|score| *score > 0.0),
                    By::Vector(vector) => {
                        let own = dense.take().map_or_else(|| Searchable::dense(row, self.space.models), Ok)?;
                        Some(dense.insert(own)).filter(|own| !own.is_empty()).map(|own| dot(vector, own))
                    }
                };
                scored.extend(score.map(|score| (score, order, id)));
            }
        }
        Ok(())
    }

    /// The ids of each query's best chunks.
    pub fn best(self) -> impl Iterator<Item = Vec<i64>> {
        self.queries.into_iter().map(|(Query { limit, .. }, mut scored)| {
            if scored.len() > *limit {
                scored.select_nth_unstable_by(*limit, |a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
            }
            scored.into_iter().take(*limit).map(|(_, _, id)| id).collect()
        })
    }
}

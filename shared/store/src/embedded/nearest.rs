//! Finds a search's candidates: the shards' best, and the best of the chunks that no shard covers.

use std::collections::BTreeSet;

use pincite_catalog::dot;
use rusqlite::{Connection, Params};

use super::fault::Result;
use super::index::{Covered, Index, Query, Request};
use super::log::{self, STRETCH, Searchable, Space};
use super::sql::Sql;

/// Extra candidates from the shards, whose vectors are coarser and whose ties break at random.
const SLACK: usize = 10;

/// The shards are asked for more while deleted chunks crowd their answers. Beyond this, the file is scanned.
const MAX_ASKED: usize = 16_384;

/// The ids of the candidates. With `exact`, no shard is asked.
pub(super) fn ids(
    connection: &Connection,
    index: &Index,
    space: Space,
    query: &Query,
    exact: bool,
) -> Result<BTreeSet<i64>> {
    let mut scan = Scan { connection, space, query, by_dense: Vec::new(), by_terms: Vec::new() };
    if let Some(few) = query.only.as_ref().filter(|ids| ids.len() <= 2 * query.limit) {
        few.iter().try_for_each(|id| scan.add("chunk = ?", [id]))?;
        return Ok(scan.best());
    }
    let (now, limit) = (log::clock(connection)?, query.limit + SLACK);
    let mut request = Request { space: space.key, epoch: space.epoch, query: Query { limit, ..query.clone() } };
    while !exact && request.query.limit <= MAX_ASKED {
        let mut answers = index.search(&request, space.chunks);
        // A shard that is ahead of this transaction may lack chunks that the transaction still sees.
        answers.retain(|answer| answer.read_at <= now);
        let best = |ranking| best_alive(connection, &answers, ranking, request.query.limit, query.limit);
        if let Some((by_dense, by_terms)) = best(0)?.zip(best(1)?) {
            let starts = std::iter::once(0).chain(answers.iter().map(|answer| answer.through));
            let mut gaps = starts.zip(answers.iter().map(|answer| answer.after).chain([now]));
            gaps.try_for_each(|(after, through)| scan.add(STRETCH, [space.key, after, through, i64::MAX]))?;
            return Ok(scan.best().into_iter().chain(by_dense).chain(by_terms).collect());
        }
        request.query.limit *= 4;
    }
    scan.add(STRETCH, [space.key, 0, now, i64::MAX])?;
    Ok(scan.best())
}

/// The best chunks of one ranking that are still as their shard has them. `None` if too few are left of what each shard
/// was `asked` for.
fn best_alive(
    connection: &Connection,
    answers: &[Covered],
    ranking: usize,
    asked: usize,
    needed: usize,
) -> Result<Option<Vec<i64>>> {
    // A shard that gave all that it was asked for may have more below its last.
    let lasts = answers.iter().filter_map(|answer| answer.rankings[ranking].get(asked - 1));
    let floor = lasts.map(|(_, score)| *score).reduce(f32::max);
    let mut merged: Vec<_> =
        answers.iter().flat_map(|answer| answer.rankings[ranking].iter().map(move |hit| (hit, answer))).collect();
    merged.sort_by(|((_, a), _), ((_, b), _)| b.total_cmp(a));
    let mut kept = Vec::new();
    for ((id, _), answer) in merged.into_iter().take_while(|((_, score), _)| floor.is_none_or(|floor| *score >= floor))
    {
        if kept.len() < needed + SLACK {
            let sql = "SELECT chunk FROM states WHERE chunk = ? AND seq > ? AND seq <= ?";
            kept.extend(connection.column::<i64>(sql, [*id, answer.after, answer.through])?);
        }
    }
    Ok((floor.is_none() || kept.len() >= needed + SLACK / 2).then_some(kept))
}

/// Scores chunks exactly. Each score comes with its chunk's order and id.
struct Scan<'a> {
    connection: &'a Connection,
    space: Space,
    query: &'a Query,
    by_dense: Vec<(f32, i64, i64)>,
    by_terms: Vec<(f32, i64, i64)>,
}

impl Scan<'_> {
    /// Takes in the chunks whose states meet this condition.
    fn add(&mut self, condition: &str, parameters: impl Params) -> Result<()> {
        let mut statement = self.connection.prepare_cached(&Searchable::query(condition))?;
        for chunk in statement.query_map(parameters, |row| Searchable::read(row, self.space.models))? {
            let Searchable { id, order, keywords, terms, dense, .. } = chunk?;
            if !self.query.admits(id, &keywords) {
                continue;
            }
            if !dense.is_empty() && !self.query.dense.is_empty() {
                self.by_dense.push((dot(&self.query.dense, &dense), order, id));
            }
            let score = self.query.terms.dot(&terms);
            self.by_terms.extend((score > 0.0).then_some((score, order, id)));
        }
        Ok(())
    }

    fn best(self) -> BTreeSet<i64> {
        let limit = self.query.limit;
        let best = |mut scored: Vec<(f32, i64, i64)>| {
            if scored.len() > limit {
                scored.select_nth_unstable_by(limit, |a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
            }
            scored.into_iter().take(limit).map(|(_, _, id)| id)
        };
        [self.by_dense, self.by_terms].into_iter().flat_map(best).collect()
    }
}

//! Finds searches' candidates: the shards' best, and the best of the chunks that no shard covers.

use std::collections::HashSet;

use rusqlite::Connection;

use super::fault::Result;
use super::index::{By, Covered, Index, Query, Request};
use super::log::{self, STRETCH, Space};
use super::scan::Scan;
use super::spread::spread;
use super::sql::Sql;

/// Extra candidates from the shards, whose vectors are coarser and whose ties break at random.
const SLACK: usize = 10;

/// Keyword scores within this share of each other may be a tie, summed in another order.
const ROUNDING: f32 = 1e-4;

/// The shards are asked for more while deleted chunks crowd their answers. Beyond this, the file is scanned.
const MAX_ASKED: usize = 16_384;

/// A search of one space, by vector or by terms.
pub(super) struct Lookup {
    /// Which of the caller's lists its candidates go to.
    pub list: usize,
    pub space: Space,
    pub query: Query,
    /// Whether to leave the shards out.
    pub exact: bool,
}

impl Lookup {
    /// The chunks that count, if they are too few for an index to help.
    fn few(&self) -> Option<&Vec<i64>> {
        self.query.only.as_ref().filter(|ids| ids.len() <= 2 * self.query.limit)
    }

    fn ask(&self, index: &Index, limit: usize) -> Vec<Covered> {
        if self.exact || limit > MAX_ASKED {
            return Vec::new();
        }
        let query = Query { limit, ..self.query.clone() };
        index.search(&Request { space: self.space.key, epoch: self.space.epoch, query })
    }
}

/// Hands `found` each lookup's list with the ids of its candidates, in parts and in any order. An id may come twice.
///
/// `found` works on one answer while other threads wait for the next from the shards.
pub(super) fn find(
    connection: &Connection,
    index: &Index,
    lookups: &[Lookup],
    mut found: impl FnMut(usize, Vec<i64>) -> Result<()>,
) -> Result<()> {
    let mut wide = Vec::new();
    for lookup in lookups {
        let Some(few) = lookup.few() else {
            wide.push(lookup);
            continue;
        };
        let mut scan = Scan::new(connection, lookup.space, [&lookup.query]);
        few.iter().try_for_each(|id| scan.add("chunk = ?", [id]))?;
        scan.best().try_for_each(|ids| found(lookup.list, ids))?;
    }
    // A walk through a graph takes longest.
    wide.sort_by_key(|lookup| matches!(lookup.query.by, By::Terms(_)));
    wide.iter().filter(|lookup| !lookup.exact).for_each(|lookup| index.await_opening(lookup.space.chunks));

    let (now, mut scanned) = (log::clock(connection)?, HashSet::new());
    let take = |lookup: &&Lookup, mut answers: Vec<Covered>| {
        let (space, mut asked) = (lookup.space, lookup.query.limit + SLACK);
        let mut best = loop {
            // A shard that is ahead of this transaction may lack chunks that the transaction still sees.
            answers.retain(|answer| answer.read_at <= now);
            if let Some(best) = best_alive(connection, &answers, asked, &lookup.query)? {
                break best;
            }
            asked *= 4;
            answers = lookup.ask(index, asked);
        };
        // Neighbours share pages of the file.
        best.sort_unstable();
        found(lookup.list, best)?;

        // What no shard covers is read once, for all the lookups of its space.
        let starts = std::iter::once(0).chain(answers.iter().map(|answer| answer.through));
        let gaps = starts.zip(answers.iter().map(|answer| answer.after).chain([now]));
        let alike = || wide.iter().filter(|other| other.space.key == space.key);
        let mut scan = Scan::new(connection, space, alike().map(|lookup| &lookup.query));
        gaps.filter(|(after, through)| after < through && scanned.insert((space.key, *after, *through)))
            .try_for_each(|(after, through)| scan.add(STRETCH, [space.key, after, through, i64::MAX]))?;
        alike().zip(scan.best()).try_for_each(|(lookup, ids)| found(lookup.list, ids))
    };
    spread(&wide, |lookup| lookup.ask(index, lookup.query.limit + SLACK), take)
}

/// The best chunks that are still as their shard has them. `None` if too few are left of what each shard was `asked` for.
fn best_alive(connection: &Connection, answers: &[Covered], asked: usize, query: &Query) -> Result<Option<Vec<i64>>> {
    // A shard that gave all that it was asked for may have more below its last.
    let lasts = answers.iter().filter_map(|answer| answer.ranking.get(asked - 1));
    let floor = lasts.map(|(_, score)| *score).reduce(f32::max);
    let mut merged: Vec<_> =
        answers.iter().flat_map(|answer| answer.ranking.iter().map(move |(id, score)| (*id, *score, answer))).collect();
    merged.sort_by(|(_, a, _), (_, b, _)| b.total_cmp(a));
    let (mut kept, mut least) = (Vec::new(), f32::MIN);
    for (id, score, answer) in merged.into_iter().take_while(|(_, score, _)| floor.is_none_or(|floor| *score >= floor))
    {
        if kept.len() == query.limit + SLACK || score < least {
            return Ok(Some(kept));
        }
        let sql = "SELECT chunk FROM states WHERE chunk = ? AND seq > ? AND seq <= ?";
        kept.extend(connection.first::<(i64,)>(sql, [id, answer.after, answer.through])?.map(|(id,)| id));
        // The shards' keyword scores are exact, so only a tie can need more.
        if kept.len() == query.limit && matches!(query.by, By::Terms(_)) {
            least = least.max(score - ROUNDING * score.abs());
        }
    }
    Ok((floor.is_none() || kept.len() >= query.limit + SLACK / 2).then_some(kept))
}

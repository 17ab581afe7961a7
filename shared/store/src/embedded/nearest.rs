//! Finds a search's candidates: the shard's, and the best of the record's rows that the shard has not seen.

use std::collections::BTreeSet;

use rusqlite::Connection;

use super::index::Index;
use super::rows;
use super::shard::Request;
use crate::{Probe, dot};
use pincite_core::Result;
use pincite_core::lexical::Sparse;

/// Extra candidates from the shard, whose vectors are rounded and whose ties break at random.
const SLACK: usize = 10;

/// With more deletions than this that the shard has not seen, scanning the record is quicker than asking around them.
const MAX_UNSEEN_DELETIONS: usize = 4000;

/// The sequence numbers of the candidates. Some may be of deleted points.
pub(super) fn candidates(connection: &Connection, index: &Index, space: i64, probe: &Probe) -> Result<BTreeSet<i64>> {
    let Some(row) = rows::space(connection, space)?.filter(|row| row.points > 0) else { return Ok(BTreeSet::new()) };
    let now = rows::clock(connection)?;
    let mut request = Request { space, epoch: row.epoch, probe: Probe { limit: probe.limit + SLACK, ..probe.clone() } };
    let mut allowed_for = 0;
    // A shard that is ahead of this transaction may have dropped points that the transaction still sees.
    while let Some(found) = (!probe.exact).then(|| index.search(&request)).flatten().filter(|found| found.upper <= now)
    {
        let deleted = rows::count_after(connection, "tombstones", space, found.lower)?;
        if deleted <= allowed_for {
            let mut seqs = scan(connection, space, found.lower, probe)?;
            for list in [found.dense, found.sparse] {
                seqs.extend(alive(connection, list, probe.limit + SLACK, deleted)?);
            }
            return Ok(seqs);
        }
        if deleted > MAX_UNSEEN_DELETIONS {
            break;
        }
        allowed_for = deleted;
        request.probe.limit = probe.limit + SLACK + deleted;
    }
    scan(connection, space, 0, probe)
}

/// The first `limit` of `seqs` that the record still has.
fn alive(connection: &Connection, seqs: Vec<i64>, limit: usize, deleted: usize) -> Result<Vec<i64>> {
    let mut statement = connection.prepare_cached("SELECT 1 FROM points WHERE seq = ?")?;
    let mut kept = Vec::new();
    for seq in seqs {
        if kept.len() < limit && (deleted == 0 || statement.exists([seq])?) {
            kept.push(seq);
        }
    }
    Ok(kept)
}

/// The best rows after `after` by each score, exactly.
fn scan(connection: &Connection, space: i64, after: i64, probe: &Probe) -> Result<BTreeSet<i64>> {
    let sql = "SELECT seq, ord, labels, dense, sparse FROM points WHERE space = ? AND seq > ?";
    let mut statement = connection.prepare_cached(sql)?;
    let mut found = statement.query([space, after])?;
    let (mut by_dense, mut by_sparse) = (Vec::new(), Vec::new());
    let (mut dense, mut sparse) = (Vec::new(), Sparse::default());
    let filters = !probe.filter.is_empty();
    while let Some(row) = found.next()? {
        let (seq, order): (i64, i64) = (row.get(0)?, row.get(1)?);
        if filters && !probe.filter.matches(&rows::labels(row, 2)?, order) {
            continue;
        }
        let blob = |column| row.get_ref(column).and_then(|value| Ok(value.as_blob()?));
        rows::read_dense(blob(3)?, &mut dense);
        if !dense.is_empty() && !probe.dense.is_empty() {
            by_dense.push((dot(&probe.dense, &dense), order, seq));
        }
        rows::read_sparse(blob(4)?, &mut sparse);
        let score = probe.sparse.dot(&sparse);
        if score > 0.0 {
            by_sparse.push((score, order, seq));
        }
    }
    Ok([by_dense, by_sparse].into_iter().flat_map(|scored| best(scored, probe.limit)).collect())
}

fn best(mut scored: Vec<(f32, i64, i64)>, limit: usize) -> impl Iterator<Item = i64> {
    if scored.len() > limit {
        scored.select_nth_unstable_by(limit, |a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
    }
    scored.into_iter().take(limit).map(|(_, _, seq)| seq)
}

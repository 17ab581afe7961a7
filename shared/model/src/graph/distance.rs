//! The relative positions of T5 and MPNet: a learnt score for each head and each distance between two tokens.

use pincite_core::Result;

use super::MAX_GRAPH_TOKENS;
use super::builder::{Builder, Value};
use super::proto::Attribute;

/// How distances are grouped into the rows of the table of scores.
pub(super) struct Buckets {
    pub count: usize,
    pub max_distance: usize,
}

impl Buckets {
    /// What each head adds to its scores for how far one token is after another.
    pub fn scores(&self, graph: &mut Builder, table: &str) -> Result<Value> {
        let reach = MAX_GRAPH_TOKENS as i64;
        let buckets: Vec<usize> = (-reach..=reach).map(|offset| self.of(offset)).collect();
        let table = graph.rows(table, &buckets)?;
        let (table, positions) =
            (graph.floats(&[buckets.len(), table.len() / buckets.len()], &table), graph.positions());
        let (offsets, reach) = (graph.offsets(&positions, &[1]), graph.integers(&[], &[reach]));
        let rows = graph.op("Add", &[&offsets, &reach]);
        let scores = graph.op("Gather", &[&table, &rows]);
        Ok(graph.op_with("Transpose", &[&scores], [Attribute::integers("perm", &[0, 3, 1, 2])]))
    }

    /// Half of the buckets are for each direction. Of those, half are for one distance each, and the rest grow wider.
    fn of(&self, offset: i64) -> usize {
        let (one_way, distance) = (self.count / 2, offset.unsigned_abs() as usize);
        let near = one_way / 2;
        let growth = |distance: usize| (distance as f32 / near as f32).ln();
        let far = || near + (growth(distance) / growth(self.max_distance) * near as f32) as usize;
        usize::from(offset > 0) * one_way + if distance < near { distance } else { far().min(one_way - 1) }
    }
}

//! Chooses the passages that a search looks at, from those that the caller may see and from nothing else.
//!
//! The store's term counts include hidden notes, so they are not used. Instead the keyword index is asked a few times:
//! first with every word alike, and then with most weight on the words that the passages found so far lack. So a rare
//! word gets its passages in, however common the others are.

use std::collections::BTreeMap;

use pincite_shared::Result;
use pincite_shared::lexical::{Sparse, idf};
use pincite_shared::store::{Filter, Point, PointId, Points, Probe, Space, dot};

const KEYWORD_ROUNDS: usize = 3;

/// What is looked for. `vector` is empty without the model.
pub(crate) struct Wanted<'a> {
    pub terms: &'a [u32],
    pub vector: &'a [f32],
    pub filter: Filter,
}

impl Wanted<'_> {
    /// `None` if the query or the passage has no vector.
    pub fn cosine(&self, passage: &Point) -> Option<f32> {
        (!self.vector.is_empty() && !passage.dense.is_empty()).then(|| dot(self.vector, &passage.dense))
    }

    /// The `limit` closest passages, and the `limit` best of each round of keywords, each once.
    pub fn candidates(&self, points: &dyn Points, space: Space, limit: usize) -> Result<Vec<Point>> {
        if self.terms.is_empty() && self.vector.is_empty() {
            return Ok(Vec::new());
        }
        let sparse = Sparse(self.terms.iter().map(|term| (*term, 1.0)).collect());
        let mut probe = Probe { dense: self.vector.to_vec(), sparse, filter: self.filter.clone(), limit, exact: false };
        let mut found = BTreeMap::<PointId, Point>::new();
        for _ in 0..KEYWORD_ROUNDS {
            let (nearest, before) = (points.nearest(space, &probe)?, found.len());
            let by_meaning = best(&nearest, limit, |point| self.cosine(point).filter(|_| !probe.dense.is_empty()));
            let by_keywords = best(&nearest, limit, |point| Some(probe.sparse.dot(&point.sparse)).filter(|s| *s > 0.0));
            let has_every_match = by_keywords.len() < limit;
            found.extend(by_meaning.into_iter().chain(by_keywords).map(|point| (point.id, point.clone())));
            if has_every_match || self.terms.len() == 1 || found.len() == before {
                break;
            }
            probe.dense.clear();
            for (term, weight) in &mut probe.sparse.0 {
                *weight = idf(found.values().filter(|point| point.sparse.weight(*term) > 0.0).count(), found.len());
            }
        }
        Ok(found.into_values().collect())
    }
}

/// No more than `limit`. How many more the store gives depends on the state of its index, which hidden writes change.
fn best(points: &[Point], limit: usize, score: impl Fn(&Point) -> Option<f32>) -> Vec<&Point> {
    let mut scored: Vec<_> = points.iter().filter_map(|point| Some((score(point)?, point))).collect();
    scored.sort_by(|(a, left), (b, right)| b.total_cmp(a).then((right.order, right.id).cmp(&(left.order, left.id))));
    scored.into_iter().take(limit).map(|(_, point)| point).collect()
}

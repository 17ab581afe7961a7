//! Picks the hits from ranked candidates: the threshold first, then the limits.

use std::collections::{HashMap, HashSet};

use super::rank::{Candidate, DEPTH, Question};
use super::{Calibration, Hit, SearchRequest, code};
use crate::Result;
use crate::catalog::{Chunk, Head, name_label};
use crate::store::{Filter, Kind, Listing, Point, PointId, Points, Space};

/// How far the candidates are widened when a few long documents fill them.
const MAX_DEPTH: usize = 800;

/// The most symbols of one name that are ranked.
const MAX_NAMESAKES: usize = 200;

/// One search of one space.
pub(super) struct Selector<'a> {
    pub request: &'a SearchRequest,
    pub question: &'a Question,
    pub filter: &'a Filter,
    pub space: Space,
    pub calibration: Calibration,
    pub threshold: f32,
}

#[derive(Default)]
pub(super) struct Selection {
    /// Each with the source of its file.
    pub hits: Vec<(Hit, String)>,
    /// The highest similarity of any candidate.
    pub best_similarity: Option<f32>,
    /// Whether the limit on hits from one document turned any away.
    crowded: bool,
    /// Whether any chunk belonged to a version that its document no longer has, or does not have yet.
    outdated: bool,
}

impl Selector<'_> {
    pub fn select(&self, points: &dyn Points) -> Result<Selection> {
        let named = self.named(points)?;
        let (mut depth, mut retried) = (DEPTH.max(self.request.match_count), false);
        loop {
            let candidates = self.question.rank(points, self.space, self.filter, depth, named.clone())?;
            let has_more = candidates.len() >= depth;
            let selection = self.pick(points, candidates, &named)?;
            let is_short = selection.hits.len() < self.request.match_count;
            if selection.outdated && !retried {
                // The new version may have arrived after the indexes were asked.
                retried = true;
            } else if is_short && has_more && (selection.crowded || selection.outdated) && depth < MAX_DEPTH {
                depth *= 4;
            } else {
                return Ok(selection);
            }
        }
    }

    /// The symbols whose name the query is. `Type.Member` and `module::name` count.
    fn named(&self, points: &dyn Points) -> Result<Vec<Point>> {
        let query = self.request.query.trim().trim_end_matches("()");
        if !matches!(self.space, Space::Chunks { kind: Kind::Code, .. }) || query.contains(char::is_whitespace) {
            return Ok(Vec::new());
        }
        let mut filter = Filter::label(name_label(query.rsplit(['.', ':']).next().unwrap_or(query)));
        filter.all_of.extend(self.filter.all_of.iter().cloned());
        points.list(self.space, &filter, &Listing { page: Some(0..MAX_NAMESAKES), vectors: true })
    }

    fn pick(&self, points: &dyn Points, candidates: Vec<Candidate>, named: &[Point]) -> Result<Selection> {
        let mut selection = Selection::default();
        let mut passing = Vec::new();
        for mut candidate in candidates {
            let similarity = self.calibration.similarity(&candidate.evidence);
            selection.best_similarity = Some(selection.best_similarity.unwrap_or(0.0).max(similarity));
            if similarity >= self.threshold {
                let is_named = named.iter().any(|point| point.id == candidate.point.id);
                let chunk = candidate.point.parse::<Chunk>()?;
                candidate.evidence.score -= code::handicap(&chunk, &self.request.query);
                passing.push((chunk, similarity, candidate.evidence, is_named));
            }
        }
        passing.sort_by(|(.., a, _), (.., b, _)| b.exact.cmp(&a.exact).then(b.score.total_cmp(&a.score)));
        passing.sort_by_key(|(chunk, .., is_named)| code::namesake_rank(chunk, &self.request.query, *is_named));
        let versions =
            (!points.is_atomic()).then(|| versions(points, passing.iter().map(|entry| &entry.0))).transpose()?;
        let mut per_source = HashMap::<String, usize>::new();
        let mut symbols = HashSet::new();
        for (chunk, similarity, evidence, _) in passing {
            if selection.hits.len() >= self.request.match_count {
                break;
            }
            if versions.as_ref().is_some_and(|versions| !versions.contains(&chunk.version)) {
                selection.outdated = true;
                continue;
            }
            let taken = per_source.entry(chunk.source.clone()).or_default();
            let symbol =
                chunk.symbol.as_ref().map(|symbol| (chunk.source.clone(), symbol.name.clone(), symbol.first_line));
            if *taken >= self.request.max_per_source || symbol.is_some_and(|symbol| !symbols.insert(symbol)) {
                selection.crowded = true;
                continue;
            }
            *taken += 1;
            let file = chunk.file().to_owned();
            selection.hits.push((Hit::new(chunk, similarity, self.request.explain.then_some(evidence)), file));
        }
        Ok(selection)
    }
}

/// The present versions of the documents that these chunks belong to.
fn versions<'a>(points: &dyn Points, chunks: impl Iterator<Item = &'a Chunk>) -> Result<HashSet<String>> {
    let ids: HashSet<PointId> = chunks.map(|chunk| Head::id(&chunk.source)).collect();
    let heads = points.get(Space::Records, &Vec::from_iter(ids))?;
    heads.iter().map(|head| Ok(head.parse::<Head>()?.version)).collect()
}

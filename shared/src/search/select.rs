//! Picks the hits from ranked candidates: the threshold first, then the limits.

use std::collections::{HashMap, HashSet};

use super::candidate::Candidate;
use super::rank::{DEPTH, Question, Retrieved};
use super::{Calibration, Explanation, Hit, SearchRequest, Setting, code};
use crate::catalog::{Chunk, Freshness, Head, name_label};
use crate::store::{Filter, Kind, Listing, Point, PointId, Points, Space};
use crate::{Collection, Result};

/// How far the candidates are widened when a few long documents fill them.
const MAX_DEPTH: usize = 800;

/// The most symbols of one name that are ranked.
const MAX_NAMESAKES: usize = 200;

/// One search of one space.
pub(super) struct Selector<'a> {
    pub collection: &'a Collection,
    pub setting: &'a Setting,
    pub request: &'a SearchRequest,
    pub question: &'a Question,
    pub filter: &'a Filter,
    pub space: Space,
    pub calibration: Calibration,
    pub threshold: f32,
}

pub(super) struct Selection {
    pub hits: Vec<Hit>,
    /// The highest similarity of any candidate.
    pub best_similarity: Option<f32>,
    pub pending: usize,
}

/// A candidate that passes the threshold.
struct Passing {
    point: Point,
    similarity: f32,
    evidence: Explanation,
}

/// What the limits let through.
struct Picked {
    hits: Vec<(Chunk, f32, Explanation)>,
    /// Whether the limit on hits from one document turned any away.
    is_crowded: bool,
}

impl Selector<'_> {
    /// `None` if the setting no longer holds.
    pub fn select(&self) -> Result<Option<Selection>> {
        let (mut depth, mut has_retried) = (DEPTH.max(self.request.match_count), false);
        // The versions that their documents no longer have, or do not have yet.
        let mut outdated = HashSet::new();
        loop {
            let (retrieved, is_atomic) =
                self.collection.store().read(|points| Ok((self.retrieve(points, depth)?, points.is_atomic())))?;
            let (pending, named) = (retrieved.counts.pending, retrieved.named.iter().map(|point| point.id).collect());
            let candidates = self.question.judge(retrieved);
            let has_more = candidates.len() >= depth && depth < MAX_DEPTH;
            let best_similarity =
                candidates.iter().map(|it| self.calibration.similarity(&it.evidence)).reduce(f32::max);
            let passing = self.passing(candidates, &named)?;
            loop {
                let picked = self.pick(&passing, &outdated)?;
                let is_short = picked.hits.len() < self.request.match_count;
                if is_short && has_more && (picked.is_crowded || !outdated.is_empty()) {
                    depth *= 4;
                    break;
                }
                let records = self.records(&picked)?;
                if !self.setting.holds(&records) {
                    return Ok(None);
                }
                let replaced = replaced(&picked, &records)?;
                if !replaced.is_empty() && !std::mem::replace(&mut has_retried, true) {
                    // The new version may have arrived after the indexes were asked.
                    break;
                }
                // With transactions, each hit was its document's present text when it was retrieved.
                if replaced.is_empty() || is_atomic {
                    return Ok(Some(Selection {
                        hits: self.hits(picked, &records, &replaced)?,
                        best_similarity,
                        pending,
                    }));
                }
                outdated.extend(replaced);
            }
        }
    }

    fn retrieve(&self, points: &dyn Points, depth: usize) -> Result<Retrieved> {
        Ok(Retrieved { named: self.named(points)?, ..self.question.retrieve(points, self.space, self.filter, depth)? })
    }

    fn is_code(&self) -> bool {
        matches!(self.space, Space::Chunks { kind: Kind::Code, .. })
    }

    /// The symbols whose name the query is. `Type.Member` and `module::name` count.
    fn named(&self, points: &dyn Points) -> Result<Vec<Point>> {
        let query = self.request.query.trim().trim_end_matches("()");
        if !self.is_code() || query.contains(char::is_whitespace) {
            return Ok(Vec::new());
        }
        let mut filter = Filter::label(name_label(query.rsplit(['.', ':']).next().unwrap_or(query)));
        filter.all_of.extend(self.filter.all_of.iter().cloned());
        points.list(self.space, &filter, &Listing { page: Some(0..MAX_NAMESAKES), vectors: true })
    }

    /// The candidates that pass the threshold, best first.
    fn passing(&self, candidates: Vec<Candidate>, named: &HashSet<PointId>) -> Result<Vec<Passing>> {
        let passing = candidates.into_iter().filter_map(|Candidate { point, evidence }| {
            let similarity = self.calibration.similarity(&evidence);
            (similarity >= self.threshold).then_some(Passing { point, similarity, evidence })
        });
        if !self.is_code() {
            return Ok(passing.collect());
        }
        let mut ranked = Vec::new();
        for mut candidate in passing {
            let chunk: Chunk = candidate.point.parse()?;
            candidate.evidence.score -= code::handicap(&chunk, &self.request.query);
            ranked.push((
                code::namesake_rank(&chunk, &self.request.query, named.contains(&candidate.point.id)),
                candidate,
            ));
        }
        ranked.sort_by(|(rank, a), (other, b)| {
            let (a, b) = (&a.evidence, &b.evidence);
            rank.cmp(other).then(b.exact.cmp(&a.exact)).then(b.score.total_cmp(&a.score))
        });
        Ok(ranked.into_iter().map(|(_, candidate)| candidate).collect())
    }

    fn pick(&self, passing: &[Passing], outdated: &HashSet<String>) -> Result<Picked> {
        let mut picked = Picked { hits: Vec::new(), is_crowded: false };
        let (mut per_source, mut symbols) = (HashMap::<String, usize>::new(), HashSet::new());
        for Passing { point, similarity, evidence } in passing {
            if picked.hits.len() >= self.request.match_count {
                break;
            }
            let chunk: Chunk = point.parse()?;
            if outdated.contains(&chunk.version) {
                continue;
            }
            let taken = per_source.entry(chunk.source.clone()).or_default();
            let symbol =
                chunk.symbol.as_ref().map(|symbol| (chunk.source.clone(), symbol.name.clone(), symbol.first_line));
            if *taken >= self.request.max_per_source || symbol.is_some_and(|symbol| !symbols.insert(symbol)) {
                picked.is_crowded = true;
                continue;
            }
            *taken += 1;
            picked.hits.push((chunk, *similarity, *evidence));
        }
        Ok(picked)
    }

    /// The setting's records, and the heads, files and roots of what was picked.
    fn records(&self, picked: &Picked) -> Result<HashMap<PointId, Point>> {
        let chunks = || picked.hits.iter().map(|(chunk, ..)| chunk);
        let mut ids = Freshness::ids(chunks().map(Chunk::file));
        ids.extend(chunks().map(|chunk| Head::id(&chunk.source)).chain(self.setting.ids()));
        let records = self.collection.store().read(|points| points.get(Space::Records, &ids))?;
        Ok(records.into_iter().map(|point| (point.id, point)).collect())
    }

    fn hits(&self, picked: Picked, records: &HashMap<PointId, Point>, replaced: &HashSet<String>) -> Result<Vec<Hit>> {
        let files = picked.hits.iter().map(|(chunk, ..)| chunk.file());
        let stale = Freshness::among(records, files)?.stale(self.collection.machine());
        let hit = |(chunk, similarity, evidence): (Chunk, f32, Explanation)| Hit {
            stale: replaced.contains(&chunk.version) || stale.iter().any(|file| file == chunk.file()),
            ..Hit::new(chunk, similarity, self.request.explain.then_some(evidence))
        };
        Ok(picked.hits.into_iter().map(hit).collect())
    }
}

/// The versions of what was picked that are not their documents' present ones.
fn replaced(picked: &Picked, records: &HashMap<PointId, Point>) -> Result<HashSet<String>> {
    let mut replaced = HashSet::new();
    for (chunk, ..) in &picked.hits {
        let head = records.get(&Head::id(&chunk.source)).map(Point::parse::<Head>).transpose()?;
        if head.is_none_or(|head| head.version != chunk.version) {
            replaced.insert(chunk.version.clone());
        }
    }
    Ok(replaced)
}

//! Finds the hits of one search: the threshold first, then the limits, then a check against the records.

use std::collections::{HashMap, HashSet};

use super::candidate::Candidate;
use super::pick::{self, Passing, Picked};
use super::rank::{Asked, DEPTH, Question, Retrieved};
use super::support::Judge;
use super::{Hit, SearchRequest, Setting, code, measure, unmatched};
use crate::access::Viewer;
use crate::catalog::{Chunk, Freshness, Head, Root, Shelf, file_name_label, name_label, shown_source};
use crate::store::{Filter, Kind, Listing, Point, PointId, Points, Space};
use crate::{Collection, Result};

/// How far the candidates are widened when a few long documents fill them.
const MAX_DEPTH: usize = 800;

/// How many chunks each index contributes when the newest of those that pass are wanted, and not the best.
const DEPTH_BY_DATE: usize = 400;

/// The most symbols of one name that are ranked.
const MAX_NAMESAKES: usize = 200;

/// The most files of one name that are ranked, and the most words of a name.
const MAX_NAMED_FILES: usize = 10;
const MAX_NAME_WORDS: usize = 8;

const NEAREST_TITLES: usize = 3;

/// One search of one space.
pub(super) struct Selector<'a> {
    pub collection: &'a Collection,
    pub setting: &'a Setting,
    pub request: &'a SearchRequest,
    /// The query, and then its other phrasings.
    pub questions: &'a [Question],
    pub filter: &'a Filter,
    pub viewer: &'a Viewer,
    pub kind: Kind,
    pub judge: Judge<'a>,
    pub threshold: f32,
}

#[derive(Default)]
pub(super) struct Selection {
    pub hits: Vec<Hit>,
    /// The highest similarity of any candidate.
    pub best_similarity: Option<f32>,
    /// The titles of the best candidates, if none passes.
    pub nearest_titles: Vec<String>,
    pub unmatched_terms: Vec<String>,
    pub unknown_identifiers: Vec<String>,
    pub pending: usize,
    pub partial: usize,
}

impl Selector<'_> {
    /// `None` if the setting no longer holds.
    pub fn select(&self) -> Result<Option<Selection>> {
        let (mut depth, mut has_retried) =
            (if self.request.newest_first { DEPTH_BY_DATE } else { DEPTH }.max(self.request.match_count), false);
        // The versions that their documents no longer have, or do not have yet.
        let mut outdated = HashSet::new();
        loop {
            let (retrieved, is_atomic) = self.collection.store().read(|points| {
                let each = self.questions.iter().map(|question| self.retrieve(points, question, depth));
                Ok((each.collect::<Result<Vec<_>>>()?, points.is_atomic()))
            })?;
            let (pending, partial) = (retrieved[0].counts.pending, retrieved[0].counts.partial);
            if (partial > 0) != self.setting.is_partial(self.kind) {
                return Ok(None);
            }
            let mut selection = Selection { pending, partial, ..Selection::default() };
            let (mut asked, mut lists, mut failing, mut has_more) = (Vec::new(), Vec::new(), Vec::new(), false);
            for (phrasing, (question, retrieved)) in self.questions.iter().zip(retrieved).enumerate() {
                let named = retrieved.named.iter().map(|point| point.id).collect();
                asked.push(question.asked(&retrieved));
                let candidates = question.judge(retrieved);
                has_more |= candidates.len() >= depth && depth < MAX_DEPTH;
                let weighed = candidates.into_iter().map(|Candidate { point, evidence, .. }| {
                    let similarity = self.judge.calibration.similarity(&evidence);
                    selection.best_similarity =
                        Some(selection.best_similarity.map_or(similarity, |it| it.max(similarity)));
                    Passing { point, phrasing, similarity, evidence }
                });
                let (passing, rest) = weighed.partition(|candidate| candidate.similarity >= self.threshold);
                lists.push(self.ordered(passing, &question.text, &named)?);
                failing.push(rest);
            }
            let mut passing = pick::merged(lists);
            if self.request.newest_first {
                passing = self.newest_first(passing)?;
            }
            loop {
                let picked = pick::pick(self.request, &passing, &outdated)?;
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
                    let terms: Vec<_> = picked.hits.iter().map(|(_, hit)| &hit.point.sparse).collect();
                    return Ok(Some(Selection {
                        nearest_titles: if terms.is_empty() { titles(&pick::merged(failing))? } else { Vec::new() },
                        unmatched_terms: unmatched::terms(&asked[0], &terms),
                        unknown_identifiers: unmatched::unknown_identifiers(&asked[0]),
                        hits: self.hits(picked, &asked, &records, &replaced)?,
                        ..selection
                    }));
                }
                outdated.extend(replaced);
            }
        }
    }

    fn retrieve(&self, points: &dyn Points, question: &Question, depth: usize) -> Result<Retrieved> {
        let spaces = Shelf { points, viewer: self.viewer }.spaces(&self.setting.stamp, self.kind, self.filter);
        let mut retrieved =
            question.retrieve(points, &spaces, &self.viewer.among_restricted(Filter::default()), depth)?;
        // A name's words are among its file's, so a query with a word that is nowhere names none.
        if self.kind == Kind::Code || retrieved.counts.with_term.iter().min().is_some_and(|least| *least > 0) {
            for (space, filter) in &spaces[..=usize::from(retrieved.has_restricted)] {
                retrieved.named.extend(self.named(points, *space, filter, &question.text)?);
            }
        }
        Ok(retrieved)
    }

    /// The symbols whose name the query is, or the openings of such files. `Type.Member` and `module::name` count.
    fn named(&self, points: &dyn Points, space: Space, filter: &Filter, query: &str) -> Result<Vec<Point>> {
        let (query, words) = (query.trim_end_matches("()"), query.split_whitespace().count());
        let (label, most) = match self.kind {
            Kind::Code if words == 1 => (name_label(query.rsplit(['.', ':']).next().unwrap_or(query)), MAX_NAMESAKES),
            Kind::Documents if words <= MAX_NAME_WORDS => (file_name_label(query), MAX_NAMED_FILES),
            _ => return Ok(Vec::new()),
        };
        let mut filter = filter.clone();
        filter.all_of.insert(0, vec![label]);
        points.list(space, &filter, &Listing { page: Some(0..most), vectors: true })
    }

    /// Those without a date come last. Equal ones stay in their order.
    fn newest_first(&self, passing: Vec<Passing>) -> Result<Vec<Passing>> {
        let sources = passing.iter().map(|it| Ok(it.point.parse::<Chunk>()?.source)).collect::<Result<Vec<_>>>()?;
        let heads = self.collection.store().read(|points| {
            Shelf { points, viewer: self.viewer }
                .heads_of(sources.iter().map(String::as_str).collect::<HashSet<_>>().into_iter())
        })?;
        let date = |head: &Head| {
            let put = head.put.and_then(|put| chrono::DateTime::from_timestamp_millis(put.at_ms));
            measure::date_of(&head.fields.metadata).or(put.map(|time| time.naive_utc()))
        };
        let dates: HashMap<&String, _> = heads.iter().map(|head| (&head.source, date(head))).collect();
        let mut ordered: Vec<_> =
            sources.iter().map(|source| dates.get(source).copied().flatten()).zip(passing).collect();
        ordered.sort_by_key(|(date, _)| std::cmp::Reverse(*date));
        Ok(ordered.into_iter().map(|(_, candidate)| candidate).collect())
    }

    /// Candidates in their order of score, with what else orders symbols.
    fn ordered(&self, passing: Vec<Passing>, query: &str, named: &HashSet<PointId>) -> Result<Vec<Passing>> {
        if self.kind != Kind::Code {
            return Ok(passing);
        }
        let mut ranked = Vec::new();
        for mut candidate in passing {
            let chunk: Chunk = candidate.point.parse()?;
            candidate.evidence.score -= code::handicap(&chunk, query);
            ranked.push((code::namesake_rank(&chunk, query, named.contains(&candidate.point.id)), candidate));
        }
        ranked.sort_by(|(rank, a), (other, b)| {
            let (a, b) = (&a.evidence, &b.evidence);
            rank.cmp(other).then(b.exact.cmp(&a.exact)).then(b.score.total_cmp(&a.score))
        });
        Ok(ranked.into_iter().map(|(_, candidate)| candidate).collect())
    }

    /// The setting's records, and the heads, files and roots of what was picked.
    fn records(&self, picked: &Picked) -> Result<HashMap<PointId, Point>> {
        let chunks = || picked.hits.iter().map(|(chunk, _)| chunk);
        let mut ids = Freshness::ids(chunks().map(Chunk::file));
        let copies = picked.copies.iter().map(|(_, copy)| copy);
        ids.extend(chunks().chain(copies).map(|chunk| Head::id(&chunk.source)).chain(self.setting.ids()));
        let records = self.collection.store().read(|points| points.get(Space::Records, &ids))?;
        Ok(records.into_iter().map(|point| (point.id, point)).collect())
    }

    fn hits(
        &self,
        picked: Picked,
        asked: &[Asked],
        records: &HashMap<PointId, Point>,
        replaced: &HashSet<String>,
    ) -> Result<Vec<Hit>> {
        let files = picked.hits.iter().map(|(chunk, _)| chunk.file());
        let stale = Freshness::among(records, files)?.stale(self.collection.machine());
        let hit = |(at, (chunk, found)): (usize, (Chunk, &Passing))| {
            let copies = picked.copies.iter().filter(|(of, copy)| *of == at && !replaced.contains(&copy.version));
            let (own, mut evidence) = (&asked[found.phrasing], found.evidence);
            let support = self.judge.label(own, &chunk, &found.point.sparse, &mut evidence)?;
            let head = records.get(&Head::id(&chunk.source)).map(Point::parse::<Head>).transpose()?;
            let head = head.filter(|head| self.viewer.sees(head.access.as_ref()));
            let root = records.get(&Root::id(chunk.file().split('/').next().unwrap_or_default()));
            Ok(Hit {
                path: root.map(Point::parse::<Root>).transpose()?.and_then(|root| root.path_of(chunk.file())),
                author: head.as_ref().and_then(Head::author).map(Into::into),
                visibility: head
                    .as_ref()
                    .filter(|head| head.is_restricted())
                    .and_then(|it| Some(it.access.as_ref()?.visibility.to_string())),
                date: head.as_ref().and_then(|head| head.fields.date()).map(|date| date.to_string()),
                metadata: head.map(|head| head.fields.metadata).unwrap_or_default(),
                stale: replaced.contains(&chunk.version) || stale.iter().any(|file| file == chunk.file()),
                support,
                copies: copies.map(|(_, copy)| shown_source(&copy.source).into()).collect(),
                found_by: (found.phrasing > 0).then(|| own.text.clone()),
                ..Hit::new(chunk, found.similarity, self.request.explain.then_some(evidence))
            })
        };
        picked.hits.into_iter().enumerate().map(hit).collect()
    }
}

fn titles(candidates: &[Passing]) -> Result<Vec<String>> {
    let mut titles = Vec::new();
    for candidate in candidates {
        let Chunk { title, .. } = candidate.point.parse()?;
        if !titles.contains(&title) {
            titles.push(title);
        }
        if titles.len() == NEAREST_TITLES {
            break;
        }
    }
    Ok(titles)
}

/// The versions of what was picked that are not their documents' present ones.
fn replaced(picked: &Picked, records: &HashMap<PointId, Point>) -> Result<HashSet<String>> {
    let mut replaced = HashSet::new();
    for chunk in picked.hits.iter().map(|(hit, _)| hit).chain(picked.copies.iter().map(|(_, copy)| copy)) {
        let head = records.get(&Head::id(&chunk.source)).map(Point::parse::<Head>).transpose()?;
        if head.is_none_or(|head| head.version != chunk.version) {
            replaced.insert(chunk.version.clone());
        }
    }
    Ok(replaced)
}

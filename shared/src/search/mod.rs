//! Hybrid search: from a request to cited hits, or to the reason that there are none.

mod calibration;
mod code;
mod fuse;
mod rank;
mod request;
mod select;

pub use calibration::{Calibration, DEFAULT_THRESHOLD};
pub use rank::{Candidate, DEPTH, Question};
pub use request::{Answer, Explanation, Hit, MAX_QUERY_CHARS, Method, SearchRequest, checked_query};
use select::{Selection, Selector};

use crate::catalog::{Freshness, Root, Stamp};
use crate::store::{Filter, Kind, Points};
use crate::{Collection, Error, Result};

impl Collection {
    /// Searches the ingested documents: never notes, and never code.
    ///
    /// Without the model it matches keywords alone and marks the answer `degraded`. A store that cannot be reached is
    /// an error, never an empty answer.
    pub fn search(&self, request: &SearchRequest) -> Result<Answer> {
        self.search_in(Kind::Documents, request)
    }

    /// Searches the symbols of ingested source code. `language`, `kind`, `namespace` and `assembly` are filter keys.
    pub fn search_code(&self, request: &SearchRequest) -> Result<Answer> {
        self.search_in(Kind::Code, request)
    }

    fn search_in(&self, kind: Kind, request: &SearchRequest) -> Result<Answer> {
        let (query, filter) = (checked_query(&request.query)?, request.filter()?);
        for _ in 0..3 {
            let Some(stamp) = self.store().read(|points| self.stamp(points))? else {
                return Ok(Answer { message: Some(self.nothing_ingested(kind)), ..Answer::default() });
            };
            if let Some(answer) = self.search_generation(&stamp, kind, request, query, &filter)? {
                return Ok(answer);
            }
        }
        Err(Error::store("the collection was rebuilt again and again during the search; try again"))
    }

    /// `None` if a rebuild replaced the stamp's generation meanwhile.
    fn search_generation(
        &self,
        stamp: &Stamp,
        kind: Kind,
        request: &SearchRequest,
        query: &str,
        filter: &Filter,
    ) -> Result<Option<Answer>> {
        let mut remarks = Vec::new();
        let vector = match request.method {
            Method::Keywords => Ok(Vec::new()),
            _ => self.embedder(&stamp.model).and_then(|model| model.embed_query(query)),
        };
        let degraded = vector.is_err();
        let vector = vector.unwrap_or_else(|error| {
            remarks.push(format!("Only keywords were matched, because {error}."));
            Vec::new()
        });
        let calibration = Calibration::of(self.data_dir(), &stamp.model);
        let is_calibrated = calibration.is_some() || vector.is_empty();
        if !is_calibrated {
            remarks.push(format!(
                "The model {} has no calibration, so `similarity` is a guess and the default threshold is 0. Run \
                 `pincite-eval calibrate`.",
                stamp.model.name
            ));
        }
        let threshold = request.match_threshold.filter(|threshold| !threshold.is_nan());
        let selector = Selector {
            request,
            question: &Question {
                is_default_model: stamp.model.is_default(),
                method: request.method,
                exact: request.exact,
                ..Question::new(query, vector)
            },
            filter,
            space: stamp.space(kind),
            calibration: calibration.unwrap_or(Calibration::DEFAULT),
            threshold: threshold.unwrap_or(if is_calibrated { DEFAULT_THRESHOLD } else { 0.0 }).clamp(0.0, 1.0),
        };
        let found = self.store().read(|points| {
            let selection = selector.select(points)?;
            if Stamp::read(points)?.is_none_or(|now| now.generation != stamp.generation) {
                return Ok(None);
            }
            if selection.hits.is_empty() {
                remarks.insert(0, self.why_empty(points, kind, &selector, &selection)?);
            }
            let freshness = Freshness::read(points, selection.hits.iter().map(|(_, file)| file.as_str()))?;
            Ok(Some((selection.hits, freshness)))
        })?;
        Ok(found.map(|(hits, freshness)| {
            let stale = freshness.stale(self.machine());
            let results: Vec<Hit> =
                hits.into_iter().map(|(hit, file)| Hit { stale: stale.contains(&file), ..hit }).collect();
            let message = (!remarks.is_empty()).then(|| remarks.join(" "));
            Answer { result_count: results.len(), results, message, degraded, pending: 0 }
        }))
    }

    fn why_empty(&self, points: &dyn Points, kind: Kind, selector: &Selector, selection: &Selection) -> Result<String> {
        let unfinished: Vec<String> =
            Root::all(points)?.into_iter().filter(|root| !root.complete).map(|r| r.name).collect();
        let reason = match selection.best_similarity {
            Some(best) => format!(
                "Nothing relevant was found: the closest passage has similarity {best}, and the threshold is {}.",
                selector.threshold
            ),
            None if points.count(selector.space, &Filter::default())? == 0 => self.nothing_ingested(kind),
            None if points.count(selector.space, selector.filter)? == 0 => {
                "The filters leave out every document. `list_sources` shows the values that exist.".into()
            }
            None => "Nothing relevant was found: no passage has any word of the query.".into(),
        };
        Ok(if unfinished.is_empty() {
            reason
        } else {
            format!("Still indexing `{}`, unless that ingest was interrupted. {reason}", unfinished.join("`, `"))
        })
    }

    fn nothing_ingested(&self, kind: Kind) -> String {
        let (what, flag) = if kind == Kind::Code { ("No source code", " --code") } else { ("Nothing", "") };
        format!("{what} has been ingested into the collection `{}`. Run `pincite-ingest{flag} PATH`.", self.name())
    }
}

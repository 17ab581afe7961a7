//! Hybrid search: from a request to cited hits, or to the reason that there are none.
//!
//! A search retrieves candidates, lets the store go, judges and selects them, and then checks its choice against the
//! records in one more read.

mod calibration;
mod candidate;
mod code;
mod fuse;
mod rank;
mod request;
mod select;
mod setting;

pub use calibration::{Calibration, DEFAULT_THRESHOLD};
pub use candidate::Candidate;
pub use rank::{DEPTH, Question};
pub use request::{Answer, Explanation, Hit, MAX_QUERY_CHARS, Method, SearchRequest, checked_query};
use select::{Selection, Selector};
pub(crate) use setting::Setting;

use crate::catalog::Root;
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
        let _searching = self.searching();
        let mut remembered = self.last_setting().lock().clone();
        for _ in 0..4 {
            let is_remembered = remembered.is_some();
            let Some(setting) = remembered.take().map_or_else(|| self.setting(), |it| Ok(Some(it)))? else {
                return Ok(Answer { message: Some(self.nothing_ingested(kind)), ..Answer::default() });
            };
            *self.last_setting().lock() = Some(setting.clone());
            match self.search_under(&setting, kind, request, query, &filter) {
                Ok(Some(answer)) => return Ok(answer),
                // What was remembered may be why it failed.
                Err(error) if !is_remembered || error.is_transient() => return Err(error),
                Ok(None) | Err(_) => *self.last_setting().lock() = None,
            }
        }
        Err(Error::store("the collection was rebuilt again and again during the search; try again"))
    }

    fn setting(&self) -> Result<Option<Setting>> {
        self.store().read(|points| self.stamp(points)?.map(|stamp| Setting::read(points, stamp)).transpose())
    }

    /// `None` if the setting has changed meanwhile.
    fn search_under(
        &self,
        setting: &Setting,
        kind: Kind,
        request: &SearchRequest,
        query: &str,
        filter: &Filter,
    ) -> Result<Option<Answer>> {
        let (model, mut remarks) = (&setting.stamp.model, Vec::new());
        let vector = match request.method {
            Method::Keywords => Ok(Vec::new()),
            _ => self.embedder(model).and_then(|model| model.embed_query(query)),
        };
        let degraded = vector.is_err();
        let vector = vector.unwrap_or_else(|error| {
            remarks.push(format!("Only keywords were matched, because {error}."));
            Vec::new()
        });
        let calibration = setting.calibration(self.data_dir()).unwrap_or_else(|error| {
            remarks.push(format!("A saved calibration was passed over: {error}."));
            Calibration::built_in(model)
        });
        let is_calibrated = calibration.is_some() || vector.is_empty();
        if !is_calibrated {
            remarks.push(format!(
                "The model {} has no calibration, so `similarity` is a guess and the default threshold is 0. Run \
                 `pincite-eval calibrate`.",
                model.name
            ));
        }
        let threshold = request.match_threshold.filter(|threshold| !threshold.is_nan());
        let selector = Selector {
            collection: self,
            setting,
            request,
            question: &Question {
                cosine_weight: model.tuning().cosine_weight,
                method: request.method,
                exact: request.exact,
                ..Question::new(query, vector)
            },
            filter,
            space: setting.stamp.space(kind),
            calibration: calibration.unwrap_or(Calibration::GUESS),
            threshold: threshold.unwrap_or(if is_calibrated { DEFAULT_THRESHOLD } else { 0.0 }).clamp(0.0, 1.0),
        };
        let Some(selection) = selector.select()? else { return Ok(None) };
        if selection.hits.is_empty() {
            remarks.insert(0, self.store().read(|points| self.why_empty(points, kind, &selector, &selection))?);
        }
        let Selection { hits: results, pending, .. } = selection;
        if pending > 0 && !degraded {
            remarks.push(format!(
                "Passages still waiting for their vectors: {pending}. Until then only their own words find them, so a \
                 match in meaning may be missing."
            ));
        }
        let message = (!remarks.is_empty()).then(|| remarks.join(" "));
        Ok(Some(Answer { result_count: results.len(), results, message, degraded, pending }))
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

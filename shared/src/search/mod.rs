//! Hybrid search: from a request to cited hits, or to the reason that there are none.
//!
//! A search retrieves candidates, lets the store go, judges and selects them, and then checks its choice against the
//! records in one more read.

mod calibration;
mod candidate;
mod code;
mod conditions;
mod fuse;
mod measure;
mod pick;
mod rank;
mod remarks;
mod request;
mod select;
mod setting;
mod support;
mod unmatched;

use std::sync::Arc;

pub use calibration::{Calibration, DEFAULT_THRESHOLD};
use conditions::Conditions;
pub use rank::DEPTH;
use rank::{Question, Stored};
pub use request::{Answer, Explanation, Hit, MAX_QUERY_CHARS, Method, SearchRequest, Support, checked_query};
use select::{Selection, Selector};
pub(crate) use setting::Setting;
use support::Judge;
pub use support::support_features;

use crate::access::Viewer;
use crate::catalog::Shelf;
use crate::embed::{ModelSpec, Role, Verifier};
use crate::lexical::QueryTerms;
use crate::store::Kind;
use crate::{Collection, Error, Result};

impl Collection {
    /// Searches the documents that the agent of its settings may see: never notes, and never code.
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
        let (phrasings, conditions) = (request.phrasings()?, Conditions::of(request)?);
        let _searching = self.searching();
        let mut remembered = self.last_setting().lock().clone();
        for _ in 0..4 {
            let is_remembered = remembered.is_some();
            let Some(setting) = remembered.take().map_or_else(|| self.setting(), |it| Ok(Some(it)))? else {
                return Ok(Answer { message: Some(remarks::nothing_ingested(self, kind)), ..Answer::default() });
            };
            *self.last_setting().lock() = Some(setting.clone());
            match self.search_under(&setting, kind, request, &phrasings, &conditions) {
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
        phrasings: &[&str],
        conditions: &Conditions,
    ) -> Result<Option<Answer>> {
        let (mut caveats, viewer) =
            (Vec::new(), &request.viewer.clone().unwrap_or_else(|| Viewer::of(self.settings())));
        let (filter, mut warnings) =
            self.store().read(|points| conditions.filter(Shelf { points, viewer }, &setting.stamp, kind))?;
        let (model, stored, vectors) = self.vectors(setting, kind, request, phrasings, &mut caveats);
        let degraded = vectors.is_err();
        let vectors = vectors.unwrap_or_else(|error| {
            caveats.push(format!("Only keywords were matched, because {error}."));
            vec![Vec::new(); phrasings.len()]
        });
        let calibration = setting.calibration(self.data_dir(), &model).unwrap_or_else(|error| {
            caveats.push(format!("A saved calibration was passed over: {error}."));
            Calibration::built_in(&model)
        });
        let is_calibrated = calibration.is_some() || vectors[0].is_empty();
        if !is_calibrated {
            caveats.push(format!(
                "The model {} has no calibration, so `similarity` is a guess and the default threshold is 0. Run \
                 `pincite-eval calibrate`.",
                model.name
            ));
        }
        let reader = request.verify.then(|| self.reader()).transpose().unwrap_or_else(|error| {
            caveats.push(format!("The hits were not verified, because {error}."));
            None
        });
        let (tuning, method, exact) = (model.tuning(), request.method, request.exact);
        let question = |(text, vector): (&&str, Vec<f32>)| Question {
            text: (*text).into(),
            terms: QueryTerms::parse(text),
            vector,
            stored,
            tuning,
            method,
            exact,
        };
        let threshold = request.match_threshold.filter(|threshold| !threshold.is_nan());
        let selector = Selector {
            collection: self,
            setting,
            request,
            questions: &phrasings.iter().zip(vectors).map(question).collect::<Vec<_>>(),
            filter: &filter,
            viewer,
            kind,
            judge: Judge { calibration: calibration.unwrap_or(Calibration::GUESS), tuning, reader: reader.as_deref() },
            threshold: threshold.unwrap_or(if is_calibrated { DEFAULT_THRESHOLD } else { 0.0 }).clamp(0.0, 1.0),
        };
        let Some(selection) = selector.select()? else { return Ok(None) };
        if selection.hits.is_empty() {
            self.store().read(|points| {
                let visible = Shelf { points, viewer };
                caveats.insert(0, remarks::why_empty(visible, &selector, &selection)?);
                if selection.best_similarity.is_none() {
                    warnings.extend(conditions.unknown_keys(visible)?);
                }
                Ok(())
            })?;
        }
        caveats.extend(remarks::of(&selection, degraded));
        let Selection { hits: results, unmatched_terms, nearest_titles, pending, partial, .. } = selection;
        Ok(Some(Answer {
            result_count: results.len(),
            results,
            unmatched_terms,
            nearest_titles,
            warnings,
            verified: reader.is_some(),
            message: (!caveats.is_empty()).then(|| caveats.join(" ")),
            degraded,
            pending: pending + partial,
        }))
    }

    /// The model that ranks, and each phrasing's vector. The first of a pair ranks alone while the second cannot.
    fn vectors(
        &self,
        setting: &Setting,
        kind: Kind,
        request: &SearchRequest,
        phrasings: &[&str],
        caveats: &mut Vec<String>,
    ) -> (ModelSpec, Stored, Result<Vec<Vec<f32>>>) {
        let embed = |model: &ModelSpec| match request.method {
            Method::Keywords => Ok(vec![Vec::new(); phrasings.len()]),
            _ => self.embedder(model)?.embed(Role::Query, phrasings),
        };
        let model = setting.stamp.model.clone();
        let Some([first, _]) = model.halves() else { return (model.clone(), Stored::Single, embed(&model)) };
        let fault = match (!setting.is_partial(kind)).then(|| embed(&model)) {
            Some(Ok(vectors)) => return (model, Stored::Pair, Ok(vectors)),
            other => other.and_then(Result::err),
        };
        let vectors = embed(&first);
        let fault = fault.filter(|_| vectors.is_ok());
        caveats.extend(fault.map(|error| format!("The first of the two models ranked alone, because {error}.")));
        (first, Stored::Wider, vectors)
    }

    /// The reader, if it is switched on and on this machine. A search never downloads it.
    fn reader(&self) -> Result<Arc<Verifier>> {
        if !self.settings().verifier {
            return Err(Error::unavailable("the operator has not started pincite with --verifier"));
        }
        self.loader().verifier(false, self.patience())
    }

    /// Downloads the reader model behind [`SearchRequest::verify`], if [`crate::Settings::verifier`] is set.
    pub fn prepare_verifier(&self) -> Result<()> {
        self.settings()
            .verifier
            .then(|| self.loader().verifier(true, crate::embed::Patience::Unlimited))
            .transpose()
            .map(drop)
    }
}

//! Embedded hybrid engines beside pincite: the same texts, vectors and model, at the same recall.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use pincite_shared::access::Viewer;
use pincite_shared::catalog::{ChunkId, Filter, Head, Kind, Prefer, Probe, Vector, dot};
use pincite_shared::embed::Embedder;
use pincite_shared::lexical::Sparse;
use pincite_shared::process::eprint;
use pincite_shared::search::DEPTH;
use pincite_shared::{Collection, Error, Result};
use serde_json::json;

use super::peer::Peer;
use super::{Client, Figure, HITS, Rig, Timings, WARM_UP_QUERIES, rig};

/// An engine searches its graph with the first of these beams that has pincite's recall, or else with the last.
const BEAMS: [usize; 13] = [64, 80, 96, 128, 160, 192, 224, 256, 320, 384, 448, 512, 640];

/// How many of the timed queries the recall is taken on.
const RECALL_QUERIES: usize = 100;

/// A query's vector, and the positions of the ten chunks that are nearest to it.
struct Case {
    vector: Vec<f32>,
    nearest: Vec<usize>,
}

/// Queries on which recall is taken, with pincite's own.
struct Trial {
    name: &'static str,
    cases: Vec<Case>,
    own: f64,
}

/// The engines with their indexes, ready to be timed.
pub(super) struct Engines<'a> {
    stores: Vec<(&'a Peer, PathBuf)>,
    embedder: Arc<Embedder>,
    /// The first chooses the beam.
    trials: Vec<Trial>,
}

impl<'a> Engines<'a> {
    /// Gives each engine the chunks in `data`, unless it has them from an earlier run. `openings` are of real texts.
    pub fn prepare(rig: &'a Rig, data: &Path, queries: &[String], openings: &[String]) -> Result<Self> {
        let collection = rig.collection(data)?;
        let count = rig::chunks(&collection)?;
        let mut chunks = collection.store().read(|catalog| rig::some_chunks(catalog, count))?;
        chunks.sort_by_key(|stored| stored.order);
        let vectors: Vec<_> = chunks.iter().map(|it| Vector::joined(&it.chunk.vectors, rig.model.models())).collect();

        let scratch = rig.fresh()?;
        let files = ["texts.json", "vectors"].map(|name| scratch.path().join(name));
        let texts: Vec<_> = chunks.iter().map(|it| &it.chunk.content).collect();
        crate::run::write(&files[0], &json!(texts).to_string())?;
        let bytes: Vec<_> = vectors.iter().flatten().map(|value| value.to_le_bytes()).collect();
        std::fs::write(&files[1], bytes.as_flattened()).map_err(Error::io("write", &files[1]))?;
        let stores = rig.engines.iter().map(|engine| Ok((engine, engine.filled(&files)?))).collect::<Result<_>>()?;

        let embedder = collection.embedder(&rig.model)?;
        let positions: HashMap<_, _> = chunks.iter().enumerate().map(|(at, stored)| (stored.id, at)).collect();
        let trial = |(name, texts): (_, &[String])| {
            let asked = texts.iter().map(|text| embedder.embed_query(text)).collect::<Result<_>>()?;
            let cases = cases(asked, &vectors);
            let own =
                recall(&cases, |vector| Ok(own_nearest(&collection, vector)?.map(|id| positions[&id]).collect()))?;
            Ok(Trial { name, cases, own })
        };
        collection.store().keep_index();
        collection.store().settle_index();
        let sets = [("timed queries", &queries[..queries.len().min(RECALL_QUERIES)]), ("real texts", openings)];
        let trials = sets.into_iter().filter(|(_, texts)| !texts.is_empty()).map(trial).collect::<Result<_>>();
        collection.store().close();
        Ok(Self { stores, embedder, trials: trials? })
    }

    /// Each engine's times and recall beside pincite's, whose searches of the same `queries` took `own`.
    pub fn figures(&self, queries: &[String], own: &Timings, at: &str) -> Result<Vec<Figure>> {
        let mut figures = Vec::new();
        for (engine, store) in &self.stores {
            eprint(format!("Searching {}", engine.name));
            let (mut client, mut beam) = (engine.serve(store)?, 0);
            for wider in BEAMS {
                beam = wider;
                if their_recall(&mut client, &self.trials[0], beam)? >= self.trials[0].own {
                    break;
                }
            }
            let (model, whole) = self.time(&mut client, queries, beam)?;
            let name = format!("{} (beam {beam})", engine.name);
            let beside = |what: &str, own, unit, theirs| {
                Figure::new(format!("{what}, {at}"), own, unit).beside(Some((name.as_str(), theirs)))
            };
            figures.push(beside("Median search", own.percentile(50), "ms", whole.percentile(50)));
            figures.push(beside("p99 search", own.percentile(99), "ms", whole.percentile(99)));
            for trial in &self.trials {
                let what = format!("Nearest {HITS} vectors found, {}", trial.name);
                figures.push(beside(&what, trial.own, "%", their_recall(&mut client, trial, beam)?));
            }
            figures.push(Figure::new(
                format!("The model's part of {}'s median", engine.name),
                model.percentile(50),
                "ms",
            ));
        }
        Ok(figures)
    }

    /// The model's time for each query, and that with the engine's. They take turns, as they would in one process.
    fn time(&self, client: &mut Client, queries: &[String], beam: usize) -> Result<(Timings, Timings)> {
        let (mut model, mut whole) = (Timings::default(), Timings::default());
        for (number, text) in queries.iter().enumerate() {
            let started = Instant::now();
            let (vector, embedding) = (self.embedder.embed_query(text)?, started.elapsed());
            let reply = client.call("hybrid", &json!({"text": text, "vector": vector, "beam": beam, "limit": HITS}))?;
            let seconds = reply["seconds"].as_f64().filter(|_| reply["hits"] == self.trials[0].cases[0].nearest.len());
            let seconds = seconds.ok_or_else(|| Error::unavailable(format!("a search for `{text}` gave {reply}")))?;
            if number >= WARM_UP_QUERIES {
                model.0.push(embedding);
                whole.0.push(embedding + Duration::from_secs_f64(seconds));
            }
        }
        Ok((model, whole))
    }
}

/// Compares each of the `asked` vectors with all that are `stored`.
fn cases(asked: Vec<Vec<f32>>, stored: &[Vec<f32>]) -> Vec<Case> {
    let mut scores = vec![Vec::new(); asked.len()];
    for (at, theirs) in stored.iter().enumerate() {
        asked.iter().zip(&mut scores).for_each(|(own, scores)| scores.push((dot(own, theirs), at)));
    }
    let case = |(vector, mut scores): (_, Vec<(f32, usize)>)| {
        scores.select_nth_unstable_by(HITS.min(stored.len() - 1), |a, b| b.0.total_cmp(&a.0));
        Case { vector, nearest: scores.iter().take(HITS).map(|(_, at)| *at).collect() }
    };
    asked.into_iter().zip(scores).map(case).collect()
}

/// The percentage of the cases' nearest chunks that `search` gives.
fn recall(cases: &[Case], mut search: impl FnMut(&[f32]) -> Result<Vec<usize>>) -> Result<f64> {
    let (mut shared, mut all) = (0, 0);
    for Case { vector, nearest } in cases {
        shared += search(vector)?.iter().filter(|at| nearest.contains(at)).count();
        all += nearest.len();
    }
    Ok(100.0 * shared as f64 / all as f64)
}

/// What the vector index gives a search of documents.
fn own_nearest(collection: &Collection, vector: &[f32]) -> Result<impl Iterator<Item = ChunkId> + use<>> {
    let prefer = Prefer::Nearest { dense: vector.to_vec(), terms: Sparse::default(), exact: false };
    let probes = [Probe { prefer, filter: Filter::default(), limit: DEPTH }];
    let found = collection.store().read(|catalog| {
        catalog.find_without_content::<Head>(&catalog.require_stamp()?, Kind::Documents, &Viewer::everything(), &probes)
    })?;
    Ok(found.into_iter().flatten().map(|stored| stored.id))
}

/// Among as many candidates as pincite takes.
fn their_recall(client: &mut Client, trial: &Trial, beam: usize) -> Result<f64> {
    recall(&trial.cases, |vector| {
        let reply = client.call("nearest", &json!({"vector": vector, "beam": beam, "limit": DEPTH}))?;
        Ok(reply["positions"].as_array().into_iter().flatten().filter_map(|at| Some(at.as_u64()? as usize)).collect())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recall_is_the_share_of_the_ten_nearest_that_a_search_gives() {
        let stored: Vec<_> = (0..30_u8).map(|at| vec![f32::from(at)]).collect();
        let cases = cases(vec![vec![1.0], vec![-1.0]], &stored);
        // All of the first's nearest, and three of the second's.
        assert_eq!(recall(&cases, |_| Ok((7..30).collect())).unwrap().round() as u8, 65);
    }
}

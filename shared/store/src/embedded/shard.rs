//! One space's qdrant-edge shard. A point's id there is its sequence number in the record.
//!
//! qdrant-edge does not replay its log, and a damaged file can crash it. So a shard is opened only if its files are
//! exactly as the last checkpoint left them. Any other is thrown away and filled again from the record.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::SystemTime;

use qdrant_edge as edge;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::record::Record;
use super::rows::{self, SpaceRow};
use crate::{Filter, Point, Probe};
use pincite_core::process::write_atomically;
use pincite_core::{Error, Result};

const CHECKPOINT_FILE: &str = "checkpoint.json";

/// Each insert walks its terms' whole lists in the open segment, so that segment is sealed at about this size.
const OPEN_SEGMENT_POINTS: usize = 3000;

/// A search of one shard.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Request {
    pub space: i64,
    pub epoch: i64,
    pub probe: Probe,
}

/// Sequence numbers, best first, from a shard that had every change up to `lower` and none after `upper`.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Found {
    pub dense: Vec<i64>,
    pub sparse: Vec<i64>,
    pub lower: i64,
    pub upper: i64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Checkpoint {
    pub epoch: i64,
    pub seq: i64,
    /// The sequence number at which the shard was begun.
    pub born: i64,
    /// The record's token for `seq` or `born`, whichever is later.
    token: Option<i64>,
    files: BTreeMap<PathBuf, (u64, SystemTime)>,
}

impl Checkpoint {
    /// The checkpoint in `dir`, if it still describes the files there.
    pub fn read(dir: &Path) -> Option<Self> {
        let checkpoint: Self = serde_json::from_slice(&fs::read(dir.join(CHECKPOINT_FILE)).ok()?).ok()?;
        (checkpoint.files == files(dir).ok()?).then_some(checkpoint)
    }
}

pub(super) struct Shard {
    /// `None` only while it is dropped.
    engine: Option<edge::EdgeShard>,
    dir: PathBuf,
    record: Arc<Record>,
    pub epoch: i64,
    pub born: i64,
    lower: AtomicI64,
    upper: AtomicI64,
}

impl Shard {
    /// The shard in `dir`, or a new one in its place. `now` is the record's clock.
    pub fn open(dir: &Path, record: Arc<Record>, space: SpaceRow, now: i64) -> Result<Self> {
        let checkpoint = Checkpoint::read(dir).filter(|saved| {
            let token = record.transaction(false, |record| rows::token(record, saved.seq.max(saved.born)));
            saved.epoch == space.epoch && saved.seq <= now && token == Ok(saved.token)
        });
        let _ = fs::remove_file(dir.join(CHECKPOINT_FILE));
        trim_log(dir);
        let loaded = checkpoint.and_then(|saved| Some((edge::EdgeShard::load(dir, None).ok()?, saved.seq, saved.born)));
        let (engine, seq, born) = match loaded {
            Some(loaded) => loaded,
            None => (create(dir, space.dimension)?, 0, now),
        };
        let (lower, upper) = (AtomicI64::new(seq), AtomicI64::new(seq));
        let shard = Self { engine: Some(engine), dir: dir.to_owned(), record, epoch: space.epoch, born, lower, upper };
        shard.checkpoint()?;
        Ok(shard)
    }

    fn engine(&self) -> &edge::EdgeShard {
        self.engine.as_ref().expect("the engine stays until the shard is dropped")
    }

    /// The sequence number up to which it has every change.
    pub fn seq(&self) -> i64 {
        self.lower.load(Ordering::SeqCst)
    }

    /// Whether its folder was deleted while it was open.
    pub fn is_deleted(&self) -> bool {
        !self.dir.join(CHECKPOINT_FILE).exists()
    }

    /// Applies the record's changes up to `seq`.
    pub fn apply(&self, added: Vec<(i64, Point)>, deleted: Vec<i64>, seq: i64) -> Result<()> {
        self.upper.store(seq, Ordering::SeqCst);
        let update = |operation| self.engine().update(edge::UpdateOperation::PointOperation(operation)).map_err(failed);
        if !added.is_empty() {
            let points = added.into_iter().map(|(seq, point)| edge_point(seq, point)).collect::<Result<_>>()?;
            update(edge::PointOperations::UpsertPoints(edge::PointInsertOperations::PointsList(points)))?;
        }
        if !deleted.is_empty() {
            let ids = deleted.into_iter().map(|seq| edge::PointId::NumId(seq as u64)).collect();
            update(edge::PointOperations::DeletePoints { ids })?;
        }
        self.lower.store(seq, Ordering::SeqCst);
        Ok(())
    }

    /// Seals the open segment if it has grown large, and merges and vacuums the others as needed.
    pub fn optimize(&self) -> Result<()> {
        self.engine().optimize().map(drop).map_err(failed)
    }

    /// Flushes, and only then notes how far the shard got.
    pub fn checkpoint(&self) -> Result<()> {
        self.engine().flush();
        self.write_checkpoint()
    }

    fn write_checkpoint(&self) -> Result<()> {
        let files = files(&self.dir).map_err(Error::io("list", &self.dir))?;
        let token = self.record.transaction(false, |record| rows::token(record, self.seq().max(self.born)))?;
        let checkpoint = Checkpoint { epoch: self.epoch, seq: self.seq(), born: self.born, token, files };
        write_atomically(&self.dir.join(CHECKPOINT_FILE), json!(checkpoint).to_string().as_bytes())
    }

    /// Makes sure that these files are never opened again.
    pub fn condemn(&self) {
        let _ = fs::remove_file(self.dir.join(CHECKPOINT_FILE));
    }

    pub fn search(&self, probe: &Probe) -> Result<Found> {
        let lower = self.seq();
        let filter = (!probe.filter.is_empty()).then(|| edge_filter(&probe.filter)).transpose()?;
        let nearest = |name: &str, vector: edge::Vector| -> Result<Vec<i64>> {
            // Deprecated for `query`, which plans a pipeline that a plain search has no use for.
            #[allow(deprecated)]
            let points = self.engine().search(edge::SearchRequest {
                query: edge::QueryEnum::Nearest(edge::NamedQuery { query: vector.0, using: Some(name.into()) }),
                filter: filter.clone(),
                params: Some(edge::SearchParams { exact: name == "dense", ..Default::default() }),
                limit: probe.limit,
                offset: 0,
                with_payload: None,
                with_vector: None,
                score_threshold: None,
            });
            let seq = |point: edge::ScoredPoint| match point.id {
                edge::PointId::NumId(seq) => Some(seq as i64),
                edge::PointId::Uuid(_) => None,
            };
            Ok(points.map_err(failed)?.into_iter().filter_map(seq).collect())
        };
        let dense = if probe.dense.is_empty() { vec![] } else { nearest("dense", bytes(&probe.dense))? };
        let sparse = if probe.sparse.is_empty() { vec![] } else { nearest("sparse", sparse(&probe.sparse.0)?)? };
        Ok(Found { dense, sparse, lower, upper: self.upper.load(Ordering::SeqCst) })
    }
}

impl Drop for Shard {
    fn drop(&mut self) {
        let engine = self.engine.take();
        // Dropping the engine flushes it, which panics on an I/O error.
        let flushed = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| drop(engine))).is_ok();
        if flushed && !self.is_deleted() && self.seq() == self.upper.load(Ordering::SeqCst) {
            let _ = self.write_checkpoint();
        }
    }
}

fn create(dir: &Path, dimension: usize) -> Result<edge::EdgeShard> {
    let _ = fs::remove_dir_all(dir);
    pincite_core::lock::create_private_dir(dir)?;
    // No HNSW graph (`m` is 0): a scan of one-byte values is quick enough, and costs neither build time nor recall.
    // Vectors are mapped `on_disk`, since in memory each segment takes 32 MB however few it has.
    let mut config: edge::EdgeConfig = serde_json::from_value(json!({
        "vectors": {"dense": {"size": dimension, "distance": "Euclid", "datatype": "uint8", "on_disk": true}},
        "sparse_vectors": {"sparse": {}},
        "hnsw_config": {"m": 0, "payload_m": 0, "ef_construct": 4, "full_scan_threshold": 10_000, "max_indexing_threads": 1},
        "optimizers": {"indexing_threshold": OPEN_SEGMENT_POINTS * dimension / 1024 + 1, "default_segment_number": 6},
    }))
    .map_err(failed)?;
    config.wal_options = Some(edge::WalOptions { segment_capacity: 4 << 20, ..Default::default() });
    let engine = edge::EdgeShard::new(dir, config).map_err(failed)?;
    let labels = serde_json::from_value(json!({"field_name": "labels", "field_schema": "keyword"})).map_err(failed)?;
    let operation = edge::UpdateOperation::FieldIndexOperation(edge::FieldIndexOperations::CreateIndex(labels));
    engine.update(operation).map_err(failed)?;
    Ok(engine)
}

/// Deletes the log's closed files but the last, from which its numbering goes on. qdrant-edge never replays them, yet
/// reads them all into memory when it opens.
fn trim_log(dir: &Path) {
    let numbered = |file: fs::DirEntry| {
        Some((file.file_name().to_str()?.strip_prefix("closed-")?.parse::<u64>().ok()?, file.path()))
    };
    let mut closed: BTreeMap<_, _> =
        fs::read_dir(dir.join("wal")).into_iter().flatten().flatten().filter_map(numbered).collect();
    closed.pop_last();
    // Oldest first and no further after a failure, since a gap would make the log unreadable.
    let _ = closed.values().try_for_each(fs::remove_file);
}

/// A unit vector with each value rounded to a byte. Between unit vectors, Euclid's distance ranks as the cosine does.
fn bytes(dense: &[f32]) -> edge::Vector {
    // The byte's range covers five standard deviations either way.
    let scale = 127.0 * (dense.len() as f32).sqrt() / 5.0;
    edge::Vector::new_dense(
        dense.iter().map(|value| (value * scale + 128.0).round().clamp(0.0, 255.0)).collect::<Vec<_>>(),
    )
}

fn sparse(weights: &[(u32, f32)]) -> Result<edge::Vector> {
    edge::Vector::try_from(weights).map_err(failed)
}

fn edge_point(seq: i64, mut point: Point) -> Result<edge::PointStructPersisted> {
    let mut vectors = HashMap::from([("sparse".to_owned(), sparse(&point.sparse.0)?.0)]);
    if !point.dense.is_empty() {
        vectors.insert("dense".into(), bytes(&point.dense).0);
    }
    point.labels.retain(|label| !label.starts_with('#'));
    let vectors = edge::Vectors(edge::VectorStructInternal::Named(vectors));
    Ok(edge::PointStruct::new(seq as u64, vectors, json!({"labels": point.labels, "order": point.order})).into())
}

fn edge_filter(filter: &Filter) -> Result<edge::Filter> {
    let any = |labels: &Vec<String>| json!({"key": "labels", "match": {"any": labels}});
    let order = filter.min_order.map(|min| json!({"key": "order", "range": {"gte": min}}));
    let must: Vec<_> = filter.all_of.iter().map(any).chain(order).collect();
    let must_not = (!filter.none_of.is_empty()).then(|| [any(&filter.none_of)]);
    serde_json::from_value(json!({"must": (!must.is_empty()).then_some(must), "must_not": must_not})).map_err(failed)
}

/// The size and time of every file below `dir` but the checkpoint.
fn files(dir: &Path) -> std::io::Result<BTreeMap<PathBuf, (u64, SystemTime)>> {
    let (mut files, mut folders) = (BTreeMap::new(), vec![dir.join("segments"), dir.join("wal")]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let (path, metadata) = (entry.path(), entry.metadata()?);
            if metadata.is_dir() {
                folders.push(path);
            } else {
                files
                    .insert(path.strip_prefix(dir).unwrap_or(&path).to_owned(), (metadata.len(), metadata.modified()?));
            }
        }
    }
    Ok(files)
}

fn failed(error: impl std::fmt::Display) -> Error {
    Error::store(format!("the search index failed: {error}"))
}

//! The index of one stretch of a space's sequence numbers.
//!
//! Nothing is ever deleted from it. Chunks that have since gone, or have got a later number with a vector, are passed
//! over by searches, until so many are that the stretch is indexed again.
//!
//! qdrant-edge does not replay its log, and a damaged file can crash it. So a shard is opened only if its files are
//! exactly as the last checkpoint left them. Any other is thrown away and filled again from the record.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use parking_lot::{Mutex, RwLock};
use pincite_core::hash::token;
use pincite_core::process::{contained, write_atomically};
use pincite_core::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::engine::{Engine, HARMLESS_REPEATS, OPEN_SEGMENT_POINTS, Query, Ranking};
use crate::embedded::database::Database;
use crate::embedded::log::{self, Moment, Space};

const CHECKPOINT_FILE: &str = "checkpoint.json";

/// Points that are read from the record at once.
const BATCH_POINTS: usize = 64;

/// The log holds each point in full, and can be trimmed only while the engine is closed.
const POINTS_BETWEEN_TRIMS: usize = 32_768;

/// A shard's answer.
#[derive(Debug, Serialize, Deserialize)]
pub(in crate::embedded) struct Covered {
    pub ranking: Ranking,
    /// It has every point in `after + 1..=through` that the record had when its clock read `read_at`.
    pub after: i64,
    pub through: i64,
    pub read_at: i64,
}

/// What a shard holds.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Contents {
    pub through: i64,
    read_at: i64,
    /// A moment of the history that it was filled from, no earlier than `read_at`.
    pub history: Moment,
    pub points: usize,
    pub vectors: usize,
    /// See [`HARMLESS_REPEATS`].
    copies: usize,
    pub has_graph: bool,
}

#[derive(Serialize, Deserialize)]
struct Checkpoint {
    epoch: i64,
    after: i64,
    contents: Contents,
    files: BTreeMap<PathBuf, (u64, SystemTime)>,
}

pub(super) struct Shard {
    /// `None` after a failure to open it again.
    engine: RwLock<Option<Engine>>,
    pub dir: PathBuf,
    database: Arc<Database>,
    pub space: Space,
    pub after: i64,
    contents: Mutex<Contents>,
    /// How often this process has added each vector, by its hash.
    repeats: Mutex<HashMap<u64, usize>>,
    /// Whether the engine may hold something other than `contents` says.
    is_changing: AtomicBool,
    is_condemned: AtomicBool,
}

impl Shard {
    /// An empty shard in a new folder of `space_dir`, for the points later than `after`.
    pub fn create(space_dir: &Path, database: &Arc<Database>, space: Space, after: i64) -> Result<Self> {
        let dir = space_dir.join(&token()[..12]);
        let history = database.read(log::now)?;
        let contents = Contents { through: after, history, ..Contents::default() };
        let shard = Self::new(Engine::create(&dir, space.dimension)?, dir, database, space, after, contents);
        shard.checkpoint().map(|()| shard)
    }

    /// The shard in `dir`, if it is whole and was filled from this record.
    pub fn open(dir: PathBuf, database: &Arc<Database>, space: Space) -> Option<Self> {
        let saved: Checkpoint = serde_json::from_slice(&fs::read(dir.join(CHECKPOINT_FILE)).ok()?).ok()?;
        let is_ours = saved.epoch == space.epoch && database.read(|it| saved.contents.history.happened(it)).ok()?;
        if !is_ours || saved.files != files(&dir).ok()? {
            return None;
        }
        fs::remove_file(dir.join(CHECKPOINT_FILE)).ok()?;
        let engine = contained(|| Engine::load(&dir)).ok()?.ok()?;
        let shard = Self::new(engine, dir, database, space, saved.after, saved.contents);
        shard.checkpoint().ok().map(|()| shard)
    }

    fn new(engine: Engine, dir: PathBuf, database: &Arc<Database>, space: Space, after: i64, has: Contents) -> Self {
        Self {
            engine: RwLock::new(Some(engine)),
            dir,
            database: database.clone(),
            space,
            after,
            contents: Mutex::new(has),
            repeats: Mutex::default(),
            is_changing: AtomicBool::new(false),
            is_condemned: AtomicBool::new(false),
        }
    }

    fn with_engine<T>(&self, work: impl FnOnce(&Engine) -> Result<T>) -> Result<T> {
        work(self.engine.read().as_ref().ok_or_else(|| Error::store("the search index is closed"))?)
    }

    pub fn contents(&self) -> Contents {
        *self.contents.lock()
    }

    pub fn through(&self) -> i64 {
        self.contents().through
    }

    /// Whether it was condemned, or its folder was deleted while it was open.
    pub fn is_lost(&self) -> bool {
        self.is_condemned.load(Ordering::SeqCst) || !self.dir.join(CHECKPOINT_FILE).exists()
    }

    /// Makes sure that these files are never opened again.
    pub fn condemn(&self) {
        self.is_condemned.store(true, Ordering::SeqCst);
        let _ = fs::remove_file(self.dir.join(CHECKPOINT_FILE));
    }

    /// Adds the record's next points up to `target`, at most a segment's worth, and ends with a checkpoint.
    pub fn extend(&self, target: i64) -> Result<()> {
        let before = self.contents().points;
        self.is_changing.store(true, Ordering::SeqCst);
        while self.through() < target && self.contents().points - before < OPEN_SEGMENT_POINTS {
            let (points, now) = self.database.read(|database| {
                Ok((log::between(database, self.space, self.through(), target, BATCH_POINTS)?, log::now(database)?))
            })?;
            let mut next = Contents { read_at: now.seq, history: now, ..self.contents() };
            next.through = points.get(BATCH_POINTS - 1).map_or(target, |last| last.seq);
            next.points += points.len();
            for point in points.iter().filter(|point| !point.dense.is_empty()) {
                next.vectors += 1;
                next.copies += usize::from(self.count_repeat(&point.dense) > HARMLESS_REPEATS);
            }
            self.with_engine(|engine| engine.add(&points))?;
            *self.contents.lock() = next;
        }
        self.with_engine(Engine::seal)?;
        if before / POINTS_BETWEEN_TRIMS < self.contents().points / POINTS_BETWEEN_TRIMS {
            self.reopen()?;
        }
        self.is_changing.store(false, Ordering::SeqCst);
        self.checkpoint()
    }

    fn count_repeat(&self, vector: &[f32]) -> usize {
        let mut repeats = self.repeats.lock();
        let hash = repeats.hasher().hash_one(vector.iter().map(|value| value.to_bits()).collect::<Vec<_>>());
        *repeats.entry(hash).and_modify(|count| *count += 1).or_insert(1)
    }

    /// After this, nothing more may be added.
    pub fn build_graph(&self, threads: usize) -> Result<()> {
        self.is_changing.store(true, Ordering::SeqCst);
        *self.repeats.lock() = HashMap::new();
        let Contents { vectors, copies, .. } = self.contents();
        self.with_engine(|engine| engine.build_graph(vectors, copies, self.space.dimension, threads))?;
        self.contents.lock().has_graph = true;
        self.reopen()?;
        self.is_changing.store(false, Ordering::SeqCst);
        self.checkpoint()
    }

    /// Trims the log, and gives back the memory of what building touched.
    fn reopen(&self) -> Result<()> {
        self.with_engine(|engine| {
            engine.flush();
            Ok(())
        })?;
        let mut engine = self.engine.write();
        *engine = None;
        *engine = Some(Engine::load(&self.dir)?);
        Ok(())
    }

    /// Flushes, and only then notes what it holds.
    fn checkpoint(&self) -> Result<()> {
        self.with_engine(|engine| {
            engine.flush();
            self.write_checkpoint()
        })
    }

    /// Notes the present moment as well, since the record forgets old ones.
    pub fn write_checkpoint(&self) -> Result<()> {
        if self.is_condemned.load(Ordering::SeqCst) || self.is_changing.load(Ordering::SeqCst) {
            return Ok(());
        }
        let history = self.contents().history;
        let (holds, now) = self.database.read(|database| Ok((history.happened(database)?, log::now(database)?)))?;
        if !holds {
            self.condemn();
            return Ok(());
        }
        self.contents.lock().history = now;
        let files = files(&self.dir).map_err(Error::io("list", &self.dir))?;
        let checkpoint = Checkpoint { epoch: self.space.epoch, after: self.after, contents: self.contents(), files };
        write_atomically(&self.dir.join(CHECKPOINT_FILE), json!(checkpoint).to_string().as_bytes())
    }

    pub fn search(&self, query: &Query) -> Result<Covered> {
        let through = self.through();
        let ranking = self.with_engine(|engine| engine.search(query))?;
        Ok(Covered { ranking, after: self.after, through, read_at: self.contents().read_at })
    }
}

impl Drop for Shard {
    fn drop(&mut self) {
        let engine = self.engine.get_mut().take();
        let is_flushed = engine.is_some() && contained(|| drop(engine)).is_ok();
        if is_flushed && !self.is_lost() {
            let _ = self.write_checkpoint();
        } else {
            let _ = fs::remove_dir_all(&self.dir);
        }
    }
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

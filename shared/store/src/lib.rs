//! One interface over two back ends. Everything above it is written once, as points with payloads.

#![allow(missing_docs, reason = "only pincite's own crates use this one")]

mod embedded;
mod point;
mod qdrant;

use std::path::Path;

pub use point::{Filter, Kind, Listing, PARTIAL, PENDING, Point, PointId, Probe, Space, Swap, TermCounts, dot};
use serde::de::DeserializeOwned;

use pincite_core::{Error, ErrorKind, Result, Settings};

/// The version of the stored format.
pub const FORMAT: u32 = 2;

/// The refusal of data that a later release wrote.
pub fn newer_format(found: u32) -> Error {
    Error::conflict(format!(
        "the collection is stored in format {found}, and this pincite reads up to format {FORMAT}; upgrade pincite. \
         Nothing was changed"
    ))
    .of_kind(ErrorKind::NewerFormat)
}

/// The refusal of a write to a generation that is gone.
pub fn superseded() -> Error {
    Error::conflict("the collection was rebuilt or deleted meanwhile; try again").of_kind(ErrorKind::Superseded)
}

/// A collection's points. A collection or generation that does not exist reads as empty.
pub trait Points {
    /// Those of the points that exist, without vectors, in any order.
    fn get(&self, space: Space, ids: &[PointId]) -> Result<Vec<Point>>;

    fn list(&self, space: Space, filter: &Filter, listing: &Listing) -> Result<Vec<Point>>;

    /// For each label, `each` points that have it, or all if there are fewer. They come with vectors, and there may be
    /// more. It takes no longer for a label that many points have, and prefers the latest where that costs nothing.
    fn sample(&self, space: Space, labels: &[String], each: usize) -> Result<Vec<Point>>;

    fn count(&self, space: Space, filter: &Filter) -> Result<usize>;

    /// Counts that never include deleted points, unlike Qdrant's own IDF.
    fn term_counts(&self, space: Space, terms: &[u32]) -> Result<TermCounts>;

    /// The same among the points that match. It takes time in proportion to their number, and counts none as partial.
    fn term_counts_among(&self, space: Space, terms: &[u32], filter: &Filter) -> Result<TermCounts>;

    /// The different labels that start so, if the back end can tell that quickly.
    fn labels_from(&self, space: Space, prefix: &str) -> Result<Option<Vec<String>>>;

    /// The best points of each index, each once, with both vectors and in any order. There may be a few more.
    fn nearest(&self, space: Space, probe: &Probe) -> Result<Vec<Point>>;

    /// Adds or replaces points.
    fn put(&self, space: Space, points: &[Point]) -> Result<()>;

    /// Replaces those of the points that exist, so that none comes back that was deleted meanwhile.
    fn update(&self, space: Space, points: &[Point]) -> Result<()>;

    /// Writes each record whose condition holds, and says of each whether it is the stored one afterwards.
    ///
    /// Without [`Points::is_atomic`], `false` can also mean that it was written and at once replaced by another writer.
    fn swap(&self, swaps: &[Swap]) -> Result<Vec<bool>>;

    /// Deletes what matches. A filter that asks for no label deletes nothing.
    fn delete(&self, space: Space, filter: &Filter) -> Result<()>;

    fn delete_ids(&self, space: Space, ids: &[PointId]) -> Result<()>;

    /// Makes room for chunks whose vectors have this width. Repeating it is harmless.
    fn create_generation(&self, generation: u32, dimension: usize) -> Result<()>;

    /// Lets the collection's name stand for this generation, for other clients of the store.
    fn publish_generation(&self, generation: u32) -> Result<()>;

    /// Deletes a generation's chunks. Repeating it is harmless.
    fn drop_generation(&self, generation: u32) -> Result<()>;

    /// Raises the back end's own mark of the format to [`FORMAT`], in the write that raises the stamp's.
    fn raise_format(&self) -> Result<()>;

    /// Whether a [`Store::read`] sees one moment and a [`Store::write`] happens wholly or not at all.
    fn is_atomic(&self) -> bool;
}

impl dyn Points + '_ {
    /// One record's payload and revision.
    pub fn record<T: DeserializeOwned>(&self, id: PointId) -> Result<Option<(T, i64)>> {
        self.get(Space::Records, &[id])?.first().map(|point| Ok((point.parse()?, point.revision))).transpose()
    }

    /// The payloads of all the records that match.
    pub fn records<T: DeserializeOwned>(&self, filter: &Filter) -> Result<Vec<T>> {
        self.list(Space::Records, filter, &Listing::default())?.iter().map(Point::parse).collect()
    }

    /// [`Points::swap`] for one record.
    pub fn swap_one(&self, point: Point, expected: Option<i64>) -> Result<bool> {
        Ok(self.swap(&[Swap { point, expected }])? == [true])
    }
}

type Work<'a> = &'a mut dyn FnMut(&dyn Points) -> Result<()>;

trait Backend: Send + Sync {
    /// Runs `work` exactly once, unless it fails first.
    fn run(&self, writes: bool, work: Work<'_>) -> Result<()>;
    fn describe(&self) -> String;
    fn collections(&self) -> Result<Vec<String>>;
    fn backup(&self, file: &Path) -> Result<()>;
    fn check_backup(&self, file: &Path) -> Result<Option<String>>;
    fn restore(&self, file: &Path) -> Result<()>;
    fn destroy(&self) -> Result<()>;
    fn reach(&self) -> Result<()> {
        Ok(())
    }
    fn keep_index(&self) {}
    fn level_index(&self) {}
    fn settle_index(&self) {}
    fn close(&self) {}
}

/// A handle on one collection. Opening it touches neither the disk nor the network.
pub struct Store(Box<dyn Backend>);

impl Store {
    pub fn open(settings: &Settings) -> Result<Self> {
        Ok(Self(match &settings.qdrant_url {
            Some(urls) => Box::new(qdrant::Server::new(urls, settings)?),
            None => Box::new(embedded::Embedded::new(&settings.data_dir()?, settings.collection_name())),
        }))
    }

    /// Reads. It creates nothing.
    pub fn read<T>(&self, work: impl FnOnce(&dyn Points) -> Result<T>) -> Result<T> {
        self.run(false, work)
    }

    /// Reads and writes, durably once it returns. It may hold up other writers, so do nothing slow inside.
    pub fn write<T>(&self, work: impl FnOnce(&dyn Points) -> Result<T>) -> Result<T> {
        self.run(true, work)
    }

    fn run<T>(&self, writes: bool, work: impl FnOnce(&dyn Points) -> Result<T>) -> Result<T> {
        let (mut work, mut outcome) = (Some(work), None);
        self.0.run(writes, &mut |points| {
            outcome = work.take().map(|work| work(points)).transpose()?;
            Ok(())
        })?;
        outcome.ok_or_else(|| Error::store("the store did not run the request"))
    }

    /// Waits for a server that is restarting. Work that reads before it writes calls this first, since a read of a
    /// server that seems to be down gives up soon.
    pub fn reach(&self) -> Result<()> {
        self.0.reach()
    }

    /// The back end and where it is, for people.
    pub fn describe(&self) -> String {
        self.0.describe()
    }

    /// The names of all of pincite's collections in the same place.
    pub fn collections(&self) -> Result<Vec<String>> {
        self.0.collections()
    }

    /// Writes a consistent copy to a new file.
    pub fn backup(&self, file: &Path) -> Result<()> {
        self.0.backup(file)
    }

    /// Refuses a file that [`Store::restore`] would. It gives the collection that the backup is of, if the backup says.
    pub fn check_backup(&self, file: &Path) -> Result<Option<String>> {
        self.0.check_backup(file)
    }

    /// Replaces all that the collection holds by a backup.
    pub fn restore(&self, file: &Path) -> Result<()> {
        self.0.restore(file)
    }

    /// Deletes the collection, with its notes.
    pub fn destroy(&self) -> Result<()> {
        self.0.destroy()
    }

    /// Offers this process as the keeper of the search index, now or when the present keeper goes.
    pub fn keep_index(&self) {
        self.0.keep_index();
    }

    /// If this process keeps the index, waits until it has every point.
    pub fn level_index(&self) {
        self.0.level_index();
    }

    /// The same, and until its graphs are built too.
    pub fn settle_index(&self) {
        self.0.settle_index();
    }

    /// Hands the index on. Skipping this loses nothing.
    pub fn close(&self) {
        self.0.close();
    }
}

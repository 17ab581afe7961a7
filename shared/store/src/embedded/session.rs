//! The store's operations, inside one transaction of the record.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use rusqlite::{Connection, OptionalExtension, params, params_from_iter};

use super::index::Index;
use super::rows::{self, COLUMNS, space_key};
use crate::{Filter, Kind, Listing, Point, PointId, Points, Probe, Space, Swap, TermCounts};
use pincite_core::{Error, Result};

pub(super) struct Session<'a> {
    connection: &'a Connection,
    index: &'a Index,
    /// The last sequence number that this transaction used.
    clock: Cell<Option<i64>>,
    /// Changes to the term counts by space and term, summed so that each row is written once.
    term_changes: RefCell<BTreeMap<(i64, u32), i64>>,
}

impl<'a> Session<'a> {
    pub fn new(connection: &'a Connection, index: &'a Index) -> Self {
        Self { connection, index, clock: Cell::new(None), term_changes: RefCell::default() }
    }

    /// Writes what was held back. It must run before the commit.
    pub fn finish(&self) -> Result<()> {
        if let Some(seq) = self.clock.take() {
            self.execute("UPDATE clock SET seq = ?", [seq])?;
            self.execute("INSERT INTO writes VALUES (?, ?)", [seq, rand::random()])?;
        }
        for ((space, term), change) in self.term_changes.take().into_iter().filter(|(_, change)| *change != 0) {
            let sql = "INSERT INTO terms VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET points = points + ?3";
            self.execute(sql, params![space, term, change])?;
            if change < 0 {
                self.execute("DELETE FROM terms WHERE space = ? AND term = ? AND points = 0", params![space, term])?;
            }
        }
        Ok(())
    }

    fn execute(&self, sql: &str, parameters: impl rusqlite::Params) -> Result<()> {
        self.connection.prepare_cached(sql)?.execute(parameters)?;
        Ok(())
    }

    fn next_seq(&self) -> Result<i64> {
        let seq = self.clock.get().map_or_else(|| rows::clock(self.connection), Ok)? + 1;
        self.clock.set(Some(seq));
        Ok(seq)
    }

    fn seq_of(&self, space: i64, id: PointId) -> Result<Option<i64>> {
        let mut statement = self.connection.prepare_cached("SELECT seq FROM points WHERE space = ? AND id = ?")?;
        Ok(statement.query_row(params![space, id.0.to_be_bytes()], |row| row.get(0)).optional()?)
    }

    fn seqs(&self, space: Space, filter: &Filter, page: Option<&std::ops::Range<usize>>) -> Result<Vec<i64>> {
        let (mut sql, mut values) = rows::matching(space, filter);
        if let Some(page) = page {
            sql += " ORDER BY ord DESC, seq DESC LIMIT ? OFFSET ?";
            values.extend([page.len(), page.start].map(|count| i64::try_from(count).unwrap_or(i64::MAX).into()));
        }
        let mut statement = self.connection.prepare_cached(&sql)?;
        Ok(statement.query_map(params_from_iter(values), |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    /// The points that are still there, in the order given.
    fn load(&self, seqs: impl IntoIterator<Item = i64>, vectors: bool) -> Result<Vec<Point>> {
        let mut statement = self.connection.prepare_cached(&format!("SELECT {COLUMNS} FROM points WHERE seq = ?"))?;
        let mut points = Vec::new();
        for seq in seqs {
            points.extend(statement.query_row([seq], |row| rows::point(row, vectors)).optional()?);
        }
        Ok(points)
    }

    fn insert(&self, space: i64, point: &Point) -> Result<()> {
        let seq = self.next_seq()?;
        let (dense, sparse) = (rows::dense_bytes(&point.dense), rows::sparse_bytes(&point.sparse));
        let (id, labels) = (point.id.0.to_be_bytes(), rows::labels_text(&point.labels));
        self.execute(
            "INSERT INTO points VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![seq, space, id, point.order, point.revision, labels, dense, sparse, point.payload],
        )?;
        for label in indexed_labels(point) {
            self.execute("INSERT INTO labels VALUES (?, ?, ?, ?)", params![space, label, seq, point.order])?;
        }
        self.tally(space, point, 1)
    }

    fn remove(&self, space: i64, seq: i64) -> Result<()> {
        let Some(point) = self.load([seq], true)?.pop() else { return Ok(()) };
        self.execute("DELETE FROM points WHERE seq = ?", [seq])?;
        for label in indexed_labels(&point) {
            self.execute("DELETE FROM labels WHERE space = ? AND label = ? AND seq = ?", params![space, label, seq])?;
        }
        if space != space_key(Space::Records) {
            self.execute("INSERT INTO tombstones VALUES (?, ?, ?)", [space, self.next_seq()?, seq])?;
        }
        self.tally(space, &point, -1)
    }

    fn tally(&self, space: i64, point: &Point, change: i64) -> Result<()> {
        let mut changes = self.term_changes.borrow_mut();
        for (term, _) in &point.sparse.0 {
            *changes.entry((space, *term)).or_default() += change;
        }
        self.execute("UPDATE spaces SET points = points + ? WHERE space = ?", [change, space])
    }
}

fn indexed_labels(point: &Point) -> BTreeSet<&str> {
    point.labels.iter().map(String::as_str).chain([""]).collect()
}

fn generation_keys(generation: u32) -> [i64; 3] {
    Kind::ALL.map(|kind| space_key(Space::Chunks { generation, kind }))
}

impl Points for Session<'_> {
    fn get(&self, space: Space, ids: &[PointId]) -> Result<Vec<Point>> {
        let seqs = ids.iter().map(|id| self.seq_of(space_key(space), *id)).collect::<Result<BTreeSet<_>>>()?;
        self.load(seqs.into_iter().flatten(), false)
    }

    fn list(&self, space: Space, filter: &Filter, listing: &Listing) -> Result<Vec<Point>> {
        self.load(self.seqs(space, filter, listing.page.as_ref())?, listing.vectors)
    }

    fn count(&self, space: Space, filter: &Filter) -> Result<usize> {
        if filter.is_empty() && space != Space::Records {
            return Ok(rows::space(self.connection, space_key(space))?.map_or(0, |row| row.points));
        }
        let (sql, values) = rows::matching(space, filter);
        let mut statement = self.connection.prepare_cached(&format!("SELECT count(*) FROM ({sql})"))?;
        Ok(statement.query_row(params_from_iter(values), |row| row.get::<_, i64>(0))? as usize)
    }

    fn term_counts(&self, space: Space, terms: &[u32]) -> Result<TermCounts> {
        self.finish()?;
        let mut statement = self.connection.prepare_cached("SELECT points FROM terms WHERE space = ? AND term = ?")?;
        let mut with_term = Vec::with_capacity(terms.len());
        for term in terms {
            let count = statement.query_row(params![space_key(space), term], |row| row.get::<_, i64>(0)).optional()?;
            with_term.push(count.unwrap_or(0) as usize);
        }
        Ok(TermCounts { total: self.count(space, &Filter::default())?, with_term })
    }

    fn nearest(&self, space: Space, probe: &Probe) -> Result<Vec<Point>> {
        self.load(super::nearest::candidates(self.connection, self.index, space_key(space), probe)?, true)
    }

    fn put(&self, space: Space, points: &[Point]) -> Result<()> {
        let key = space_key(space);
        let dimension = match space {
            Space::Chunks { .. } if !points.is_empty() => {
                let row = rows::space(self.connection, key)?;
                row.ok_or_else(|| Error::conflict("the collection was rebuilt meanwhile; try again"))?.dimension
            }
            _ => 0,
        };
        for point in points {
            point.check_vector(dimension)?;
            if let Some(old) = self.seq_of(key, point.id)? {
                self.remove(key, old)?;
            }
            self.insert(key, point)?;
        }
        Ok(())
    }

    fn swap(&self, swaps: &[Swap]) -> Result<Vec<bool>> {
        let swap = |Swap { point, expected }: &Swap| {
            let holds = self.get(Space::Records, &[point.id])?.first().map(|stored| stored.revision) == *expected;
            if holds {
                self.put(Space::Records, std::slice::from_ref(point))?;
            }
            Ok(holds)
        };
        swaps.iter().map(swap).collect()
    }

    fn delete(&self, space: Space, filter: &Filter) -> Result<()> {
        if filter.all_of.is_empty() {
            return Ok(());
        }
        self.seqs(space, filter, None)?.into_iter().try_for_each(|seq| self.remove(space_key(space), seq))
    }

    fn delete_ids(&self, space: Space, ids: &[PointId]) -> Result<()> {
        let key = space_key(space);
        ids.iter().try_for_each(|id| self.seq_of(key, *id)?.map_or(Ok(()), |seq| self.remove(key, seq)))
    }

    fn create_generation(&self, generation: u32, dimension: usize) -> Result<()> {
        generation_keys(generation).into_iter().try_for_each(|key| {
            self.execute("INSERT OR IGNORE INTO spaces VALUES (?, ?, ?, 0)", [key, dimension as i64, rand::random()])
        })
    }

    fn publish_generation(&self, _generation: u32) -> Result<()> {
        // Nothing but pincite reads the record, and it follows the stamp.
        Ok(())
    }

    fn drop_generation(&self, generation: u32) -> Result<()> {
        self.finish()?;
        for key in generation_keys(generation) {
            for table in ["spaces", "points", "labels", "terms", "tombstones"] {
                self.execute(&format!("DELETE FROM {table} WHERE space = ?"), [key])?;
            }
        }
        Ok(())
    }

    fn is_atomic(&self) -> bool {
        true
    }
}

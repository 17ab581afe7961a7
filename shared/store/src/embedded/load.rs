//! Reads found chunks back, each with its row. Their text is read apart, since a search shows few of them.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use pincite_catalog::{Chunk, ChunkId};
use rusqlite::{CachedStatement, Connection};
use zstd::bulk::Decompressor;

use super::codec::{self, POSITION_BITS};
use super::fault::Result;
use super::log::{vectors, vectors_in};
use super::sql::{Sql, blob};
use super::{rows, texts};
use crate::format::damaged;
use crate::session::{Fetched, Row};

/// Lists of chunks. A chunk or a row that several lists have is read once.
pub(super) struct Lists<'a> {
    connection: &'a Connection,
    statement: CachedStatement<'a>,
    pub all: Vec<Vec<Fetched>>,
    /// The list and the position at which each chunk was first put.
    places: HashMap<i64, (usize, usize)>,
    listed: HashSet<(usize, i64)>,
    rows: HashMap<i64, Arc<Row>>,
}

impl<'a> Lists<'a> {
    pub fn new(connection: &'a Connection, count: usize) -> Result<Self> {
        let statement = connection.prepare_cached(&format!(
            "SELECT ord, terms, json, content, input, row, {} FROM states CROSS JOIN chunks ON chunks.id = chunk
             CROSS JOIN chunkings ON chunkings.id = chunk >> {POSITION_BITS} WHERE chunk = ?",
            vectors()
        ))?;
        let (places, listed, rows) = Default::default();
        Ok(Self { connection, statement, all: vec![Vec::new(); count], places, listed, rows })
    }

    /// Adds those of the chunks that exist, and that the list does not have yet.
    pub fn add(&mut self, list: usize, ids: Vec<i64>) -> Result<()> {
        for id in ids {
            if !self.listed.insert((list, id)) {
                continue;
            }
            let known = self.places.get(&id).map(|(list, at)| self.all[*list][*at].clone());
            if let Some(fetched) = known.map_or_else(|| self.read(id), |known| Ok(Some(known)))? {
                self.places.insert(id, (list, self.all[list].len()));
                self.all[list].push(fetched);
            }
        }
        Ok(())
    }

    fn read(&mut self, id: i64) -> Result<Option<Fetched>> {
        let mut found = self.statement.query([id])?;
        let Some(found) = found.next()? else { return Ok(None) };
        let chunk = Chunk {
            terms: codec::terms(blob(found, 1)?),
            content: found.get::<_, Option<_>>(3)?.unwrap_or_default(),
            input_digest: found.get(4)?,
            vectors: vectors_in(found, 6)?,
            ..serde_json::from_str(&found.get::<_, String>(2)?).map_err(damaged)?
        };
        let row = match self.rows.entry(found.get(5)?) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(place) => {
                let row = rows::with_ids(self.connection, [*place.key()])?.remove(0);
                place.insert(Arc::new(row)).clone()
            }
        };
        Ok(Some(Fetched { id: ChunkId(id as u128), order: found.get(0)?, chunk, row }))
    }
}

/// Gives a chunk of [`Lists`] its content, if that is in its document's text.
pub(super) fn read_content(
    connection: &Connection,
    unpacker: &mut Decompressor,
    id: i64,
    chunk: &mut Chunk,
) -> Result<()> {
    let sql = format!(
        "SELECT row FROM chunks CROSS JOIN chunkings ON chunkings.id = chunks.id >> {POSITION_BITS}
         WHERE chunks.id = ? AND content IS NULL"
    );
    if let Some((row,)) = connection.first(&sql, [id])? {
        chunk.content = texts::slice(connection, unpacker, row, &chunk.bytes)?;
    }
    Ok(())
}

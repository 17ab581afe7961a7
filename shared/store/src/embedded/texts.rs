//! Documents' texts. Each is stored once, in compressed blocks, so that reading a chunk reads only a block or two.

use std::ops::Range;

use pincite_core::document::Body;
use rusqlite::{Connection, params};
use zstd::bulk::{Compressor, Decompressor};

use super::fault::Result;
use super::sql::Sql;
use crate::format::damaged;

const BLOCK_BYTES: usize = 8192;
const BLOCK_BITS: u32 = 20;

/// The id of the block that holds a text's sections and pages. Its blocks of text follow.
fn first_id(row: i64) -> i64 {
    row << BLOCK_BITS
}

fn all_ids(row: i64) -> [i64; 2] {
    [first_id(row), first_id(row + 1) - 1]
}

pub(super) fn put(connection: &Connection, packer: &mut Compressor, row: i64, body: &Body) -> Result<()> {
    let outline = Body { text: String::new(), sections: body.sections.clone(), page_starts: body.page_starts.clone() };
    let outline = serde_json::to_vec(&outline).map_err(damaged)?;
    for (id, block) in (first_id(row)..).zip([&outline[..]].into_iter().chain(body.text.as_bytes().chunks(BLOCK_BYTES)))
    {
        connection.run("INSERT INTO texts VALUES (?, ?)", params![id, packer.compress(block).map_err(damaged)?])?;
    }
    Ok(())
}

pub(super) fn delete(connection: &Connection, row: i64) -> Result<()> {
    connection.run("DELETE FROM texts WHERE id BETWEEN ? AND ?", all_ids(row))
}

fn blocks(connection: &Connection, ids: [i64; 2]) -> Result<Vec<Vec<u8>>> {
    connection.column("SELECT block FROM texts WHERE id BETWEEN ? AND ? ORDER BY id", ids)
}

fn unpacked(unpacker: &mut Decompressor, blocks: &[Vec<u8>]) -> Result<Vec<u8>> {
    Ok(unpacker.decompress(&blocks.concat(), blocks.len() * BLOCK_BYTES).map_err(damaged)?)
}

pub(super) fn whole(connection: &Connection, unpacker: &mut Decompressor, row: i64) -> Result<Option<Body>> {
    let blocks = blocks(connection, all_ids(row))?;
    let Some((outline, text)) = blocks.split_first() else { return Ok(None) };
    let outline = serde_json::from_slice(&zstd::decode_all(&outline[..]).map_err(damaged)?).map_err(damaged)?;
    Ok(Some(Body { text: String::from_utf8(unpacked(unpacker, text)?).map_err(damaged)?, ..outline }))
}

pub(super) fn slice(
    connection: &Connection,
    unpacker: &mut Decompressor,
    row: i64,
    bytes: &Range<usize>,
) -> Result<String> {
    let ids = [bytes.start, bytes.end.saturating_sub(1)].map(|byte| first_id(row) + 1 + (byte / BLOCK_BYTES) as i64);
    let mut text = unpacked(unpacker, &blocks(connection, ids)?)?;
    text.drain(..(bytes.start % BLOCK_BYTES).min(text.len()));
    text.truncate(bytes.len());
    Ok(String::from_utf8(text).map_err(damaged)?)
}

//! Makes a record of each row of a CSV file or a sheet, which may hold several tables with titles and notes around them.

mod beside;
mod caption;
pub(crate) mod delimited;
mod fit;
mod grid;
mod header;
mod record;
mod row;
mod source;
mod stack;

use super::records::Records;
use header::SAMPLE_ROWS;
use record::Table;
pub(crate) use row::{Row, total_label};
pub(crate) use source::{Source, letters};

/// How often a part of a sheet is parted again.
const MAX_DEPTH: usize = 4;

pub(crate) fn add(records: &mut Records, rows: &[Row], source: Source) {
    add_areas(records, rows, source, 0);
}

fn add_areas(records: &mut Records, rows: &[Row], source: Source, depth: usize) {
    let areas = if depth < MAX_DEPTH { beside::areas(rows, source.columns) } else { vec![(rows, Vec::new())] };
    let is_laid_out = depth > 0 || areas.len() > 1 || source.delimiter.is_none();
    for (rows, bands) in areas {
        if bands.is_empty() {
            add_stack(records, rows, source, depth, is_laid_out);
        }
        for band in bands {
            let own: Vec<Row> = rows.iter().filter_map(|row| row.part(band.clone())).collect();
            add_areas(records, &own, Source { columns: &source.columns[band], ..source }, depth + 1);
        }
    }
}

fn add_stack(records: &mut Records, rows: &[Row], source: Source, depth: usize, is_laid_out: bool) {
    let spaced = source.spaced();
    let tables = stack::tables(rows, &spaced);
    for rows in &tables {
        if tables.len() > 1 && depth < MAX_DEPTH {
            add_areas(records, rows, source, depth + 1);
            continue;
        }
        let header = &header::find(&rows[..rows.len().min(SAMPLE_ROWS)], &spaced);
        let asides = &fit::asides(rows, header);
        let is_laid_out = is_laid_out || !asides.is_empty();
        if is_laid_out
            && fit::is_form(&rows[..asides.first().map_or(rows.len(), |aside| aside.start)], header, depth == 0)
        {
            grid::add(records, rows, source);
        } else {
            Table { rows, header, asides, source, is_laid_out }.add_to(records);
        }
    }
}

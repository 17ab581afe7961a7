//! Turns a sheet's cells into the rows of its tables.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use pincite_core::document::Locator;

use crate::data::records::{Origin, Records};
use crate::data::table::{self, Row, Source};

/// Rows and columns count from 0.
#[derive(Default)]
pub(super) struct Sheet {
    rows: BTreeMap<usize, Vec<Cell>>,
    merges: Vec<(Range<usize>, Range<usize>)>,
    /// Comments and the text of drawings, with the row of those that have one.
    notes: Vec<(Option<usize>, String)>,
}

#[derive(Clone)]
struct Cell {
    column: usize,
    text: String,
    is_bold: bool,
    /// Whether it repeats a merged cell to its left.
    is_copy: bool,
}

impl Sheet {
    pub fn set(&mut self, row: usize, column: usize, text: &str, is_bold: bool) {
        if !text.trim().is_empty() {
            self.rows.entry(row).or_default().push(Cell {
                column,
                text: text.trim().to_owned(),
                is_bold,
                is_copy: false,
            });
        }
    }

    pub fn merge(&mut self, rows: Range<usize>, columns: Range<usize>) {
        self.merges.push((rows, columns));
    }

    pub fn note(&mut self, row: Option<usize>, text: String) {
        self.notes.push((row, text));
    }

    pub fn add_to(mut self, records: &mut Records, name: &str) {
        let columns: BTreeSet<usize> = self.rows.values().flatten().map(|cell| cell.column).collect();
        self.fill_merges(&columns);
        for columns in self.bands(&columns.into_iter().collect::<Vec<_>>()) {
            let rows = self.rows_in(&columns).collect();
            table::add(records, rows, Source::Sheet { name, columns: &columns });
        }
        for (row, text) in self.notes {
            let locator = Locator { sheet: Some(name.to_owned()), row: row.map(|row| row + 1), ..Locator::default() };
            records.add_note(&text, &Origin { locator: Some(locator), ..Origin::default() });
        }
    }

    /// Repeats a merged cell in each row and column that holds anything, so that every row can be read alone.
    fn fill_merges(&mut self, used: &BTreeSet<usize>) {
        let indent = |cells: &[Cell]| cells.iter().map(|cell| cell.column).min();
        for (rows, columns) in std::mem::take(&mut self.merges) {
            let Some(own_row) = self.rows.get(&rows.start).filter(|_| !rows.is_empty() && !columns.is_empty()) else {
                continue;
            };
            let Some(cell) = own_row.iter().find(|cell| cell.column == columns.start).cloned() else { continue };
            let next_indent = self.rows.range(rows.start + 1..).next().and_then(|(_, cells)| indent(cells));
            if own_row.len() == 1 && columns.len() > 1 && next_indent.is_none_or(|indent| indent >= columns.start) {
                // A title, which belongs to no column.
                continue;
            }
            for cells in self.rows.range_mut(rows).map(|(_, cells)| cells) {
                cells.retain(|other| !columns.contains(&other.column));
                cells.extend(used.range(columns.clone()).map(|&column| Cell {
                    column,
                    is_copy: column > cell.column,
                    ..cell.clone()
                }));
            }
        }
    }

    /// The columns of tables that stand side by side. An empty column alone does not part them, as it may be a spacer.
    fn bands(&self, columns: &[usize]) -> Vec<Vec<usize>> {
        let header_of = |columns: &[usize]| {
            let top: Vec<Row> = self.rows_in(columns).filter(|row| row.filled() > 1).take(20).collect();
            top.first().map(|first| (first.number, first.amounts() == 0 && first.heads_numbers(&top[1..])))
        };
        let mut bands: Vec<Vec<usize>> = Vec::new();
        for run in columns.chunk_by(|left, right| left + 1 == *right) {
            let has_own_header = |left: &[usize]| {
                run.len() > 1
                    && header_of(run).is_some_and(|(row, is_clear)| {
                        is_clear
                            && self
                                .rows_in(left)
                                .find(|other| other.number >= row)
                                .is_none_or(|beside| beside.number > row || beside.amounts() > 0)
                    })
            };
            match bands.last_mut() {
                Some(band) if !has_own_header(band) => band.extend(run),
                _ => bands.push(run.to_vec()),
            }
        }
        bands
    }

    fn rows_in(&self, columns: &[usize]) -> impl Iterator<Item = Row> {
        self.rows.iter().filter_map(move |(number, cells)| {
            let mut row = Row { number: number + 1, written: columns.len(), is_bold: true, ..Row::default() };
            for cell in cells {
                let Ok(at) = columns.binary_search(&cell.column) else { continue };
                row.cells.resize(row.cells.len().max(at + 1), String::new());
                row.cells[at].clone_from(&cell.text);
                row.copies.extend((cell.is_copy && at > 0).then_some(at));
                row.is_bold &= cell.is_bold;
            }
            (!row.cells.is_empty()).then_some(row)
        })
    }
}

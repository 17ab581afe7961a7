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
    pub is_hidden: bool,
    /// In order.
    pub hidden_rows: Vec<Range<usize>>,
    pub hidden_columns: Vec<Range<usize>>,
}

/// A cell as a person sees it, with the number behind that.
#[derive(Clone)]
pub(super) struct Shown {
    pub text: String,
    pub number: Option<f64>,
    pub is_bold: bool,
}

#[derive(Clone)]
struct Cell {
    column: usize,
    shown: Shown,
    /// Whether it repeats a merged cell to its left.
    is_copy: bool,
    /// Whether it repeats a merged cell above it.
    is_from_above: bool,
}

impl Sheet {
    pub fn set(&mut self, row: usize, column: usize, Shown { text, number, is_bold }: Shown) {
        // Excel shows 15 digits, so 0.07 times 100 is 7.
        let number = number.filter(|it| it.is_finite()).and_then(|it| format!("{it:.14e}").parse().ok());
        let shown = Shown { text: text.trim().to_owned(), number, is_bold };
        if !shown.text.is_empty() {
            self.rows.entry(row).or_default().push(Cell { column, shown, is_copy: false, is_from_above: false });
        }
    }

    pub fn merge(&mut self, rows: Range<usize>, columns: Range<usize>) {
        if rows.len() > 1 || columns.len() > 1 {
            self.merges.push((rows, columns));
        }
    }

    pub fn note(&mut self, row: Option<usize>, text: String) {
        self.notes.push((row, text));
    }

    pub fn add_to(mut self, records: &mut Records, name: &str) {
        let columns: BTreeSet<usize> = self.rows.values().flatten().map(|cell| cell.column).collect();
        self.fill_merges(&columns);
        for columns in self.bands(&columns.into_iter().collect::<Vec<_>>()) {
            let rows = self.rows_in(&columns).collect();
            table::add(
                records,
                rows,
                Source::Sheet { name, columns: &columns, is_hidden: self.is_hidden, hidden: &self.hidden_columns },
            );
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
            for (&row, cells) in self.rows.range_mut(rows.clone()) {
                cells.retain(|other| !columns.contains(&other.column));
                cells.extend(used.range(columns.clone()).map(|&column| Cell {
                    column,
                    is_copy: column > cell.column,
                    is_from_above: row > rows.start,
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
            let hidden = self.hidden_rows.get(self.hidden_rows.partition_point(|rows| rows.end <= *number));
            row.is_hidden = hidden.is_some_and(|rows| rows.contains(number));
            for cell in cells {
                let Ok(at) = columns.binary_search(&cell.column) else { continue };
                row.cells.resize(row.cells.len().max(at + 1), String::new());
                row.cells[at].clone_from(&cell.shown.text);
                row.exact.extend(cell.shown.number.map(|number| (at, number)));
                row.copies.extend((cell.is_copy && at > 0).then_some(at));
                row.from_above.extend(cell.is_from_above.then_some(at));
                row.is_bold &= cell.shown.is_bold;
            }
            (!row.cells.is_empty()).then_some(row)
        })
    }
}

//! Lays out a table whose cells span rows and columns, so that each value is under its own header in every row.

use std::collections::HashSet;

const MAX_COLUMNS_SPANNED: usize = 1000;

/// A longer text that spans columns is a remark, and once is enough.
const MAX_REPEATED_BYTES: usize = 200;

#[derive(Default)]
pub(crate) struct Grid {
    rows: Vec<Vec<String>>,
    /// For each column, a value from above and the index of the first row that it no longer covers.
    above: Vec<(String, usize)>,
    /// The columns in which a cell starts. The others only serve the layout.
    starts: HashSet<usize>,
}

pub(crate) struct Cell {
    pub text: String,
    pub columns: usize,
    pub rows: usize,
}

impl Grid {
    /// Adds a row of `cells`, which leave out the places that cells from above cover.
    pub fn row(&mut self, cells: Vec<Cell>) {
        let (at, is_title) = (self.rows.len(), cells.len() == 1);
        let covering = |above: &[(String, usize)], column: usize| {
            above.get(column).filter(|(_, end)| *end > at).map(|(value, _)| value.clone())
        };
        let mut values = Vec::new();
        for cell in cells {
            while let Some(value) = covering(&self.above, values.len()) {
                values.push(value);
            }
            self.starts.insert(values.len());
            let is_repeated = !(is_title && values.is_empty()) && cell.text.len() <= MAX_REPEATED_BYTES;
            for nth in 0..cell.columns.clamp(1, MAX_COLUMNS_SPANNED) {
                let value = if nth == 0 || is_repeated { cell.text.clone() } else { String::new() };
                self.above.resize(self.above.len().max(values.len() + 1), (String::new(), 0));
                self.above[values.len()] = (value.clone(), at.saturating_add(cell.rows));
                values.push(value);
            }
        }
        let end = self.above.iter().rposition(|(_, end)| *end > at).map_or(0, |last| last + 1);
        values.extend((values.len()..end).map(|column| covering(&self.above, column).unwrap_or_default()));
        self.rows.push(values);
    }

    /// The last row's value in `column`.
    pub fn last(&self, column: usize) -> Option<String> {
        self.rows.last()?.get(column).cloned()
    }

    /// Ends every cell that spans rows.
    pub fn end_group(&mut self) {
        self.above.clear();
    }

    pub fn finish(self) -> Vec<Vec<String>> {
        let kept = |row: Vec<String>| {
            row.into_iter()
                .enumerate()
                .filter(|(column, _)| self.starts.contains(column))
                .map(|(_, value)| value)
                .collect()
        };
        self.rows.into_iter().map(kept).collect()
    }
}

/// Whether rows of these lengths are data, and not a box around some text or columns of it.
pub(crate) fn is_data(mut lengths: impl ExactSizeIterator<Item = usize>) -> bool {
    lengths.len() > 1 && lengths.any(|cells| cells > 1)
}

/// A table inside a cell, on one line with its rows apart.
pub(crate) fn inline(rows: &[Vec<String>]) -> String {
    let filled = rows.iter().filter(|row| row.iter().any(|cell| !cell.is_empty()));
    filled.map(|row| format!("[{}]", row.join(", "))).collect::<Vec<_>>().join("; ")
}

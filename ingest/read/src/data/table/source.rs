//! Where a table's rows come from, and how its places are named.

use std::ops::Range;

use pincite_core::document::Locator;

use super::row::Row;
use crate::data::records::Origin;

/// A CSV file or a sheet, or some of its columns.
#[derive(Clone, Copy, Default)]
pub(crate) struct Source<'a> {
    /// A sheet has none.
    pub delimiter: Option<u8>,
    pub sheet: &'a str,
    /// The column, from 0, of each of a row's cells.
    pub columns: &'a [usize],
    pub is_hidden: bool,
    pub hidden_columns: &'a [Range<usize>],
}

impl Source<'_> {
    pub(super) fn origin(self, row: &Row) -> Origin<'static> {
        let sheet = self.delimiter.is_none().then(|| self.sheet.to_owned());
        Origin {
            locator: Some(Locator { sheet, row: Some(row.number), ..Locator::default() }),
            hidden: if self.is_hidden { Some("sheet") } else { row.is_hidden.then_some("row") },
            ..Origin::default()
        }
    }

    pub(super) fn hides(self, column: usize) -> bool {
        self.hidden_columns.iter().any(|hidden| hidden.contains(&self.columns[column]))
    }

    /// The cells of a row that have an empty column to their left, which the row lacks.
    pub(super) fn spaced(self) -> Vec<usize> {
        (1..self.columns.len()).filter(|&at| self.columns[at] > self.columns[at - 1] + 1).collect()
    }

    pub(super) fn place(self, row: &Row) -> String {
        match self.delimiter {
            Some(_) => format!("line {}", row.line),
            None => format!("row {} of the sheet `{}`", row.number, self.sheet),
        }
    }

    pub(super) fn unnamed(self, column: usize) -> String {
        match self.delimiter {
            Some(_) => format!("column {}", self.columns[column] + 1),
            None => format!("column {}", letters(self.columns[column])),
        }
    }
}

/// `A` for 0, and `AA` for 26.
pub(crate) fn letters(column: usize) -> String {
    let last = char::from(b'A' + (column % 26) as u8);
    if column < 26 { last.into() } else { format!("{}{last}", letters(column / 26 - 1)) }
}

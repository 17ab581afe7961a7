//! A table's row, and what its cells say of whether it holds names or values.

use pincite_core::value::{DateOrder, Period};

use crate::pattern::pattern;

/// A row that holds anything.
#[derive(Default)]
pub(crate) struct Row {
    /// Its number in a spreadsheet program, from 1.
    pub number: usize,
    /// The line on which it starts, in a text file.
    pub line: usize,
    pub cells: Vec<String>,
    /// How many cells the file gives it, the empty ones at its end included.
    pub written: usize,
    pub is_bold: bool,
    /// The cells that only repeat a merged cell to their left.
    pub copies: Vec<usize>,
    /// The cells that only repeat a merged cell above them.
    pub from_above: Vec<usize>,
    /// The cells that a workbook stores as numbers, with those.
    pub exact: Vec<(usize, f64)>,
    pub is_hidden: bool,
}

impl Row {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    /// The number of empty cells at its start.
    pub fn indent(&self) -> usize {
        self.cells.iter().take_while(|cell| cell.is_empty()).count()
    }

    /// The number of cells up to the last one that is filled.
    pub fn width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub fn numbers(&self) -> usize {
        self.cells.iter().filter(|cell| is_number(cell)).count()
    }

    /// How many numbers it has besides years and dates, which may name a column.
    pub fn amounts(&self) -> usize {
        self.cells.iter().filter(|cell| is_number(cell) && !is_period(cell)).count()
    }

    /// Whether no empty row lies between it and `above`.
    pub fn follows(&self, above: &Self) -> bool {
        self.number == above.number + 1
    }

    /// Whether it has names above columns of numbers, and no value among them.
    pub fn heads_numbers(&self, below: &[Self]) -> bool {
        self.names_over_numbers(below) > 0 && !self.has_values(below)
    }

    pub fn names_over_numbers(&self, below: &[Self]) -> usize {
        let is_name = |cell: &str| !is_number(cell) && !is_missing(cell) || is_period(cell);
        let names = self.cells.iter().enumerate().filter(|(_, cell)| is_name(cell));
        names
            .filter(|(column, cell)| mostly(below, *column, is_number) && !is_date_among_dates(cell, *column, below))
            .count()
    }

    /// Whether it has a number that is like those under it.
    pub fn has_values(&self, below: &[Self]) -> bool {
        self.cells.iter().enumerate().any(|(column, cell)| {
            is_number(cell) && !is_period(cell) && mostly(below, column, is_number)
                || is_date_among_dates(cell, column, below)
        })
    }

    /// Whether it starts with a label and its value, as a form's rows do.
    pub fn is_labelled(&self) -> bool {
        let mut labels = self.cells.iter().filter(|cell| !cell.is_empty()).map(|cell| cell.ends_with([':', '：']));
        labels.next() == Some(true) && labels.next() == Some(false)
    }

    /// Its cells on one line, for a row that is no record. A merged cell counts once.
    pub fn as_note(&self) -> String {
        let own = self.cells.iter().enumerate().filter(|(at, cell)| !cell.is_empty() && !self.copies.contains(at));
        let cells: Vec<&str> = own.map(|(_, cell)| cell.as_str()).collect();
        cells.join(if cells.len() == 2 && self.is_labelled() { " " } else { " | " })
    }
}

/// Whether four in five of a column's values are of a kind.
pub(super) fn mostly(rows: &[Row], column: usize, is_of_kind: impl Fn(&str) -> bool) -> bool {
    let values = rows.iter().take(20).map(|row| row.cell(column)).filter(|cell| !is_missing(cell));
    let (all, fitting) = values.fold((0, 0), |(all, fitting), cell| (all + 1, fitting + usize::from(is_of_kind(cell))));
    all > 0 && 5 * fitting >= 4 * all
}

pub(super) fn is_number(cell: &str) -> bool {
    pattern!(r"^[-+−(]?[$€£¥]? ?[-−(]?[0-9][0-9.,:/ T\u{a0}\u{202f}-]*[%€)]?$").is_match(cell)
}

/// Whether it stands for a value that nobody has.
pub(super) fn is_missing(cell: &str) -> bool {
    pattern!(r"(?i)^(?:[-–—?.x]*|n/?a|n\.a\.|nan|none|null|nil|tb[acd]|unknown|missing|pending|#.+[!?a0])$")
        .is_match(cell)
}

/// Whether it is a day or a time on one, in either order of day and month.
pub(super) fn is_day(cell: &str) -> bool {
    Period::parse_in(cell, Some(DateOrder::Dmy)).is_some_and(|date| date.is_within_a_day())
}

fn is_period(cell: &str) -> bool {
    pattern!(r"^(?:19|20)[0-9]{2}(?:-[0-9-]+)?$").is_match(cell)
}

fn is_date_among_dates(cell: &str, column: usize, below: &[Row]) -> bool {
    let is_date = |cell: &str| cell.len() > 4 && is_period(cell) || is_day(cell);
    is_date(cell) && mostly(below, column, is_date)
}

//! A table's row, and what its cells say of whether it holds names or values.

use std::ops::Range;

use pincite_core::value::{DateOrder, Period};

use crate::body::links::linked;
use crate::body::words::one_line;
use crate::pattern;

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
    /// The cells in bold type.
    pub bold: Vec<usize>,
    /// The cells that only repeat a merged cell to their left, in order.
    pub copies: Vec<usize>,
    /// The cells that only repeat a merged cell above them.
    pub from_above: Vec<usize>,
    /// The cells that a workbook stores as numbers, with those.
    pub exact: Vec<(usize, f64)>,
    /// The dates that are shown as something else than a date may be, such as `8-10`, with that text.
    pub typed: Vec<(usize, String)>,
    /// The cells that are links, with their addresses.
    pub links: Vec<(usize, String)>,
    pub is_hidden: bool,
}

impl Row {
    /// What it has in these columns, if anything.
    pub fn part(&self, columns: Range<usize>) -> Option<Self> {
        fn of<T: Clone>(all: &[(usize, T)], columns: &Range<usize>) -> Vec<(usize, T)> {
            let own = all.iter().filter(|(at, _)| columns.contains(at));
            own.map(|(at, it)| (at - columns.start, it.clone())).collect()
        }
        let last = (columns.start..columns.end.min(self.cells.len())).rfind(|at| !self.cells[*at].is_empty())?;
        let moved = |all: &[usize]| all.iter().filter(|at| columns.contains(at)).map(|at| at - columns.start).collect();
        Some(Self {
            cells: self.cells[columns.start..=last].to_vec(),
            written: self.written.min(columns.end) - columns.start,
            bold: moved(&self.bold),
            copies: moved(&self.copies),
            from_above: moved(&self.from_above),
            exact: of(&self.exact, &columns),
            typed: of(&self.typed, &columns),
            links: of(&self.links, &columns),
            ..*self
        })
    }

    /// Its filled cells with their columns. A merged cell counts once.
    pub fn own(&self) -> impl Iterator<Item = (usize, &str)> {
        let cells = self.cells.iter().map(String::as_str).enumerate();
        cells.filter(|(at, cell)| !cell.is_empty() && !self.is_copy(*at))
    }

    pub fn is_copy(&self, column: usize) -> bool {
        self.copies.binary_search(&column).is_ok()
    }

    /// The columns of its own cells.
    pub fn shape(&self) -> Vec<usize> {
        self.own().map(|(at, _)| at).collect()
    }

    pub fn is_lone(&self) -> bool {
        self.own().take(2).count() == 1
    }

    pub fn is_bold(&self) -> bool {
        !self.bold.is_empty() && self.bold.len() == self.filled()
    }

    /// A cell as it is drawn.
    pub fn shown(&self, column: usize) -> &str {
        self.typed.iter().find(|(at, _)| *at == column).map_or(self.cell(column), |(_, text)| text)
    }

    /// A cell as it is drawn, with its link's address.
    pub fn linked(&self, column: usize) -> String {
        match self.links.iter().find(|(at, _)| *at == column) {
            Some((_, address)) => linked(self.shown(column), address),
            None => self.shown(column).to_owned(),
        }
    }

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

    /// Whether the rows below go on from one of its cells, as `Tuesday` does from `Monday`, so that it is one of them.
    pub fn starts_series(&self, below: &[Self]) -> bool {
        let all: Vec<_> = self.own().filter_map(|(at, cell)| Some((at, series(cell)?))).take(20).collect();
        let records = || below.iter().filter(|row| !row.is_lone()).take(2);
        // `Week 1`, `Week 2` and so on along the row are names.
        let mut single = all.iter().filter(|(_, own)| all.iter().filter(|(_, other)| other == own).count() == 1);
        !self.is_bold()
            && records().next().is_some()
            && single.any(|(at, own)| records().all(|row| series(row.cell(*at)).as_ref() == Some(own)))
    }

    /// Whether it starts with a label and its value, as a form's rows do.
    pub fn is_labelled(&self) -> bool {
        let mut labels = self.cells.iter().filter(|cell| !cell.is_empty()).map(|cell| cell.ends_with([':', '：']));
        labels.next() == Some(true) && labels.next() == Some(false)
    }

    /// Its cells on one line, for a row that is no record. A merged cell counts once.
    pub fn as_note(&self) -> String {
        let cells: Vec<String> = self.own().map(|(at, _)| self.linked(at)).collect();
        cells.join(if cells.len() == 2 && self.is_labelled() { " " } else { " | " })
    }
}

/// Whether four in five of a column's values are of a kind.
pub(super) fn mostly(rows: &[Row], column: usize, is_of_kind: impl Fn(&str) -> bool) -> bool {
    let values = rows.iter().take(20).map(|row| row.cell(column)).filter(|cell| !is_missing(cell));
    let (all, fitting) = values.fold((0, 0), |(all, fitting), cell| (all + 1, fitting + usize::from(is_of_kind(cell))));
    all > 0 && 5 * fitting >= 4 * all
}

pub(super) fn blocks(rows: &[Row]) -> impl DoubleEndedIterator<Item = &[Row]> {
    rows.chunk_by(|above, row| row.follows(above))
}

/// The indexes of the rows of each run that no empty row breaks.
pub(super) fn block_ranges(rows: &[Row]) -> impl Iterator<Item = Range<usize>> {
    blocks(rows).scan(0, |end, block| {
        *end += block.len();
        Some(*end - block.len()..*end)
    })
}

/// A name as it compares with others.
pub(super) fn folded(name: &str) -> String {
    one_line(name.trim_end_matches(':')).to_lowercase()
}

/// What labels such as `Day 1` and `Day 2`, `Push A` and `Push B`, or two weekdays have in common.
pub(super) fn series(cell: &str) -> Option<String> {
    let label = pattern!(r"(?i)^(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|(\p{L}+)(?: ?[0-9]+| \p{L}))\b");
    Some(label.captures(cell)?.get(1).map_or(String::new(), |name| name.as_str().to_lowercase()))
}

/// Whether it holds a value that is no number, such as a name.
pub(super) fn is_word(cell: &str) -> bool {
    !is_missing(cell)
        && !cell.starts_with(|c: char| c.is_ascii_digit() || c == '~')
        && !is_number(cell)
        && !is_day(cell)
}

/// Matches the word that labels a total or an average.
pub(crate) fn total_label() -> &'static regex::Regex {
    pattern!(
        r"(?i)\b(?:(?:sub)?total(?:s|e|es|t)?|totaal|sum|summa|somme|\w*summe|(?:ins)?gesamt\w*|averages?|avg|mean|\w*schnitt|mittelwert|moyenne)\b|^[Σ∑Ø]"
    )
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

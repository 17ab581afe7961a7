//! Turns a sheet's cells into the rows of its tables.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use calamine::{Dimensions, SheetVisible};
use pincite_core::document::Locator;

use crate::body::links::linked;
use crate::data::records::{Origin, Records};
use crate::data::table::{self, Row, Source};
use crate::pattern;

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
#[derive(Clone, Default)]
pub(super) struct Shown {
    pub text: String,
    pub number: Option<f64>,
    pub is_bold: bool,
    /// What is drawn of a date, whose `text` is in ISO form.
    pub typed: Option<Box<str>>,
    /// The address that it links to.
    pub link: Option<Box<str>>,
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
    /// `None` for a sheet that only a macro can show, which holds a program's own data.
    pub fn of(visible: SheetVisible) -> Option<Self> {
        let sheet = Self { is_hidden: visible == SheetVisible::Hidden, ..Self::default() };
        (visible != SheetVisible::VeryHidden).then_some(sheet)
    }

    pub fn set(&mut self, row: usize, column: usize, shown: Shown) {
        // Excel shows 15 digits, so 0.07 times 100 is 7.
        let number = shown.number.filter(|it| it.is_finite()).and_then(|it| format!("{it:.14e}").parse().ok());
        let typed = shown.typed.filter(|text| pattern!(r"^(?:[0-9]{1,2}[-/.][0-9]{1,2}\.?|\p{L}+)$").is_match(text));
        let link = shown.link.filter(|address| is_news(address, &shown.text));
        let shown = Shown { text: signed(&shown.text, number), number, typed, link, ..shown };
        if !shown.text.is_empty() {
            self.rows.entry(row).or_default().push(Cell { column, shown, is_copy: false, is_from_above: false });
        }
    }

    pub fn merge(&mut self, rows: Range<usize>, columns: Range<usize>) {
        if rows.len() > 1 || columns.len() > 1 {
            self.merges.push((rows, columns));
        }
    }

    pub fn merge_all(&mut self, areas: &[Dimensions]) {
        for (rows, columns) in areas.iter().copied().map(ranges) {
            self.merge(rows, columns);
        }
    }

    /// Makes links of the cells that were set in an area.
    pub fn link(&mut self, rows: Range<usize>, columns: Range<usize>, address: &str) {
        let cells = self.rows.range_mut(rows.start..rows.end.max(rows.start)).flat_map(|(_, cells)| cells);
        for cell in cells.filter(|cell| columns.contains(&cell.column) && is_news(address, &cell.shown.text)) {
            cell.shown.link = Some(address.into());
        }
    }

    pub fn note(&mut self, row: Option<usize>, text: String) {
        self.notes.push((row, text));
    }

    pub fn comment(&mut self, row: usize, column: usize, text: &str) {
        let text = pattern!(r"(?s)^\[Threaded comment\].*?\nComment:").replace(text, "");
        self.note(Some(row), format!("Comment on {}{}: {}", table::letters(column), row + 1, text.trim()));
    }

    pub fn add_to(mut self, records: &mut Records, name: &str) {
        let columns: BTreeSet<usize> = self.rows.values().flatten().map(|cell| cell.column).collect();
        self.fill_merges(&columns);
        let columns: Vec<usize> = columns.into_iter().collect();
        let rows = std::mem::take(&mut self.rows).into_iter().map(|(number, cells)| self.row(number, cells, &columns));
        let (is_hidden, hidden_columns) = (self.is_hidden, &self.hidden_columns);
        let source = Source { sheet: name, columns: &columns, is_hidden, hidden_columns, delimiter: None };
        table::add(records, &rows.collect::<Vec<_>>(), source);
        for (row, text) in self.notes {
            let locator = Locator { sheet: Some(name.to_owned()), row: row.map(|row| row + 1), ..Locator::default() };
            let hidden = is_hidden.then_some("sheet");
            records.add_note(&text, &Origin { locator: Some(locator), hidden, ..Origin::default() });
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

    fn row(&self, number: usize, mut cells: Vec<Cell>, columns: &[usize]) -> Row {
        let mut row = Row { number: number + 1, written: columns.len(), ..Row::default() };
        let hidden = self.hidden_rows.get(self.hidden_rows.partition_point(|rows| rows.end <= number));
        row.is_hidden = hidden.is_some_and(|rows| rows.contains(&number));
        cells.sort_by_key(|cell| cell.column);
        cells.dedup_by_key(|cell| cell.column);
        for Cell { column, shown, is_copy, is_from_above } in cells {
            let at = columns.partition_point(|other| *other < column);
            row.cells.resize(at, String::new());
            row.cells.push(shown.text);
            row.exact.extend(shown.number.map(|number| (at, number)));
            row.typed.extend(shown.typed.map(|text| (at, text.into())));
            row.links.extend(shown.link.filter(|_| !is_copy).map(|address| (at, address.into())));
            row.copies.extend(is_copy.then_some(at));
            row.from_above.extend(is_from_above.then_some(at));
            row.bold.extend(shown.is_bold.then_some(at));
        }
        row
    }
}

/// An area's rows and columns.
pub(super) fn ranges(Dimensions { start, end }: Dimensions) -> (Range<usize>, Range<usize>) {
    (start.0 as usize..end.0 as usize + 1, start.1 as usize..end.1 as usize + 1)
}

/// The address in a formula such as `HYPERLINK("https://example.org", "Video")`.
pub(super) fn linked_by(formula: &str) -> Option<&str> {
    Some(pattern!(r#"(?i)HYPERLINK\(\s*"([^"]+)"\s*[,;)]"#).captures(formula)?.get(1)?.as_str())
}

/// Whether `address` leads out of the workbook, and says more than the link's `text` does.
fn is_news(address: &str, text: &str) -> bool {
    linked(text, address) != text
}

/// `text` with the minus that its format leaves to a colour, as `0;[Red]0` does.
fn signed(text: &str, number: Option<f64>) -> String {
    let mut text = text.trim().to_owned();
    if number.is_some_and(|it| it < 0.0) && !text.contains(['-', '−', '–', '(']) && pattern!("[1-9]").is_match(&text)
    {
        text.insert(text.len() - text.trim_start_matches('~').len(), '-');
    }
    text
}

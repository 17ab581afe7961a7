//! Makes a record of each row of a CSV file or a sheet, which may hold several tables with titles and notes around them.

mod caption;
pub(crate) mod delimited;
mod header;
mod row;

use std::collections::HashMap;
use std::ops::Range;

use pincite_core::document::Locator;
use serde_json::{Map, Value};

use super::records::{Origin, Records};
use crate::body::words::one_line;
use caption::Caption;
use header::{Header, SAMPLE_ROWS};
pub(crate) use row::Row;
use row::{is_day, is_number, mostly};

/// Where rows come from.
#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    Delimited(u8),
    /// `columns` has the sheet's column, from 0, of each of a row's cells, and `hidden` has those that are hidden.
    Sheet {
        name: &'a str,
        columns: &'a [usize],
        is_hidden: bool,
        hidden: &'a [Range<usize>],
    },
}

impl Source<'_> {
    fn origin(self, row: &Row) -> Origin<'static> {
        let sheet = if let Self::Sheet { name, .. } = self { Some(name.to_owned()) } else { None };
        let hidden = match self {
            Self::Sheet { is_hidden: true, .. } => Some("sheet"),
            _ => row.is_hidden.then_some("row"),
        };
        Origin {
            locator: Some(Locator { sheet, row: Some(row.number), ..Locator::default() }),
            hidden,
            ..Origin::default()
        }
    }

    fn name(&self) -> &str {
        if let Self::Sheet { name, .. } = self { name } else { "" }
    }

    fn hides(self, column: usize) -> bool {
        matches!(self, Self::Sheet { columns, hidden, .. } if hidden.iter().any(|hidden| hidden.contains(&columns[column])))
    }

    /// The cells of a row that have an empty column to their left.
    fn spaced(self) -> Vec<usize> {
        let Self::Sheet { columns, .. } = self else { return Vec::new() };
        (1..columns.len()).filter(|&at| columns[at] > columns[at - 1] + 1).collect()
    }

    fn place(self, row: &Row) -> String {
        match self {
            Self::Delimited(_) => format!("line {}", row.line),
            Self::Sheet { name, .. } => format!("row {} of the sheet `{name}`", row.number),
        }
    }

    fn unnamed(self, column: usize) -> String {
        match self {
            Self::Delimited(_) => format!("column {}", column + 1),
            Self::Sheet { columns, .. } => format!("column {}", letters(columns[column])),
        }
    }
}

pub(crate) fn add(records: &mut Records, rows: Vec<Row>, source: Source) {
    let lengths = table_lengths(&rows);
    let is_laid_out = lengths.len() > 1 || matches!(source, Source::Sheet { .. });
    let mut rows = rows.into_iter();
    for length in lengths {
        let sample: Vec<Row> = rows.by_ref().take(length.min(SAMPLE_ROWS)).collect();
        let rest = rows.by_ref().take(length - sample.len());
        let header = header::find(&sample, &source.spaced());
        if is_laid_out && is_form(&sample, &header) {
            for row in sample.into_iter().chain(rest) {
                records.add_note(&row.as_note(), &source.origin(&row));
            }
        } else {
            add_table(records, sample, rest, &header, source, is_laid_out);
        }
    }
}

fn add_table(
    records: &mut Records,
    mut top: Vec<Row>,
    rest: impl Iterator<Item = Row>,
    header: &Header,
    source: Source,
    is_laid_out: bool,
) {
    if let Some((at, doubt)) = header.doubt {
        records.warn(format!("{} {doubt}", source.place(&top[at])));
    }
    let written = top[header.rows.start..header.rows.end.max(header.rows.start + 1)].iter().map(|row| row.written);
    let written = written.max().unwrap_or(0);
    let body = top.split_off(header.rows.end);
    let (notes, header_rows) = top.split_at(header.rows.start);
    let mut caption =
        Caption::above(notes, header_rows.first(), is_laid_out, header.doubt.is_none() && !body.is_empty());
    for row in &notes[..notes.len() - caption.rows] {
        records.add_note(&row.as_note(), &source.origin(row));
    }
    let names = distinct(&header.names, source);
    let mut unused: Vec<bool> = header.names.iter().map(|name| !name.is_empty()).collect();
    let is_wide = unused.iter().filter(|is_named| **is_named).count() > 1;
    let (mut too_wide, mut first_too_wide, mut last_record) = (0, None, top.last().map_or(0, |row| row.number));
    let (mut rows, mut columns) = (body.into_iter().chain(rest).peekable(), &names[..]);
    let is_header = |row: &Row| header_rows.iter().any(|names| names.cells == row.cells);
    let (mut is_first, mut has_merged_number) = (true, false);
    while let Some(row) = rows.next() {
        let is_rule =
            |cell: &String| cell.is_empty() || cell.len() > 2 && cell.trim_matches(['-', '=', ':']).is_empty();
        if row.cells.iter().all(is_rule) || is_header(&row) {
            continue;
        }
        let origin = source.origin(&row);
        let (next, is_apart) = (rows.peek(), row.number > last_record + 1);
        let is_lone = is_wide && row.filled() - row.copies.len().min(row.filled()) == 1;
        let heads_block = next.is_some_and(|next| {
            is_header(next) && row.amounts() == 0 && caption.is_like(&row, is_apart)
                || is_lone
                    && is_laid_out
                    && next.follows(&row)
                    && next.filled() > 1
                    && (is_apart && !row.has_values(std::slice::from_ref(next)) || row.is_bold && !next.is_bold)
        });
        if heads_block && caption.replace(&row) {
            continue;
        }
        if is_laid_out && is_lone && is_apart || row.cells[0].starts_with("# ") && row.written < written {
            records.add_note(&row.as_note(), &origin);
            continue;
        }
        last_record = row.number;
        if row.width() > written {
            too_wide += 1;
            first_too_wide.get_or_insert_with(|| source.place(&row));
        }
        let name = |column: usize| names.get(column).cloned().unwrap_or_else(|| source.unnamed(column));
        let is_spare =
            |column: usize| row.copies.contains(&column) && header.names.get(column).is_none_or(String::is_empty);
        let (mut record, mut hidden) = (Map::new(), Vec::new());
        for (column, cell) in row.cells.iter().enumerate().filter(|(at, cell)| !cell.is_empty() && !is_spare(*at)) {
            record.insert(name(column), Value::String(cell.clone()));
            hidden.extend(source.hides(column).then(|| name(column)));
            if let Some(is_unused) = unused.get_mut(column) {
                *is_unused = false;
            }
        }
        if let Some((at, _)) = row.exact.iter().find(|(at, _)| row.from_above.contains(at) && !has_merged_number) {
            has_merged_number = true;
            records.warn(format!(
                "{} repeats a number of `{}` from a merged cell, so a sum counts it once for each row; unmerge it if \
                 that is wrong",
                source.place(&row),
                name(*at)
            ));
        }
        let hidden = hidden.join(", ");
        let origin = Origin {
            fields: Vec::from_iter((!hidden.is_empty()).then_some(("hidden columns", &*hidden))),
            caption: caption.of_row(is_apart && !is_first),
            table: Some(source.name()),
            columns,
            exact: row.exact.iter().map(|(at, number)| (name(*at), *number)).collect(),
            ..origin
        };
        if records.add(&record, &origin) {
            (columns, is_first) = (&[], false);
        }
    }
    // No record shows the name of a column that is empty.
    if let Some(row) = header_rows.first().filter(|_| is_laid_out && unused.contains(&true)) {
        let names = Row { cells: header.names.clone(), ..Row::default() };
        records.add_note(&names.as_note(), &source.origin(row));
    }
    if let (Some(first), Source::Delimited(delimiter)) = (first_too_wide, source) {
        records.warn(format!(
            "{too_wide} of its rows, first on {first}, have more values than the header has names, so values may be \
             under the wrong name; put quotation marks around a value that holds `{}`",
            delimiter.escape_ascii()
        ));
    }
}

/// How many rows each table has. One starts below an empty row, with a header of its own.
fn table_lengths(rows: &[Row]) -> Vec<usize> {
    let (mut lengths, mut start, mut end) = (Vec::new(), 0, 0);
    for block in rows.chunk_by(|above, row| row.follows(above)) {
        let (before, top) = (&rows[start..end.min(start + SAMPLE_ROWS)], &block[..block.len().min(SAMPLE_ROWS)]);
        if end > start && opens_table(before, top) && !is_preamble(before, &rows[start..end + top.len()]) {
            // A bold line that stands alone above it is its caption.
            let has_caption = end > start + 1
                && header::position(top) == 0
                && matches!(&rows[end - 2..end], [above, line] if line.is_bold && line.filled() == 1 && !line.follows(above));
            let cut = end - usize::from(has_caption);
            lengths.push(cut - start);
            start = cut;
        }
        end += block.len();
    }
    lengths.extend((end > start).then_some(end - start));
    lengths
}

/// Whether `before`, with which `all` starts, is only the titles and notes of the table that follows.
fn is_preamble(before: &[Row], all: &[Row]) -> bool {
    let is_header = |(at, row): (usize, &Row)| {
        let below = &before[at + 1..];
        row.filled() > 1 && (row.is_bold && !below.is_empty() || below.len() > 1 && row.heads_numbers(below))
    };
    before.len() <= 5 && !before.iter().enumerate().any(is_header) && header::position(all) >= before.len()
}

fn opens_table(before: &[Row], block: &[Row]) -> bool {
    let at = header::position(block);
    let (names, below) = (&block[at], &block[at + 1..]);
    if below.is_empty()
        || names.filled() < 2
        || names.amounts() > 0
        || before.iter().any(|row| row.cells == names.cells)
    {
        return false;
    }
    let width = before.iter().map(Row::width).max().unwrap_or(0);
    let has_own_shape = (names.width() > width || at > 0 && names.width() < width)
        && below.iter().all(|row| row.width() == names.width());
    let is_set_off = names.is_bold && below.iter().take(3).any(|row| !row.is_bold);
    !names.has_values(below) && (is_set_off || has_own_shape || names.names_over_numbers(below) > 0)
}

/// Whether the rows are prose, or labels with their values, so that the first does not name the others.
fn is_form(sample: &[Row], header: &Header) -> bool {
    let (first, below) = (&sample[header.rows.start], &sample[header.rows.end..]);
    let values = first.width() - 1;
    let is_mixed = || {
        let numbers = |row: &Row| is_number(row.cell(values));
        below.iter().any(numbers)
            && !mostly(below, values, is_number)
            && !mostly(below, values, |cell| !is_number(cell))
    };
    // A page's layout has many more columns than any one row names.
    let used = (0..below.iter().map(Row::width).max().unwrap_or(0))
        .filter(|at| below.iter().any(|row| !row.cell(*at).is_empty()));
    let (named, unnamed): (Vec<_>, Vec<_>) =
        used.partition(|at| header.names.get(*at).is_some_and(|name| !name.is_empty()));
    let is_layout = !header.rows.is_empty() && unnamed.len() > named.len();
    below.is_empty()
        || is_layout
        || first.is_labelled() && below[0].is_labelled()
        || match first.filled() {
            1 => {
                header.rows.is_empty()
                    || below.len() < 2
                    || first.cell(values).split(' ').count() > 3
                    || !unnamed.is_empty()
            }
            2 if first.is_bold || below.iter().any(|row| row.filled() > 2) => false,
            // A log's second column may say `rest` as often as it has a number.
            2 => header.rows.is_empty() || is_mixed() && !mostly(below, first.indent(), is_day),
            _ => false,
        }
}

/// A name for each column, none empty and none twice.
fn distinct(names: &[String], source: Source) -> Vec<String> {
    let mut seen = HashMap::new();
    let name = |(column, written): (usize, &String)| {
        let name = one_line(written.strip_prefix("# ").filter(|_| column == 0).unwrap_or(written));
        let mut name = if name.is_empty() { source.unnamed(column) } else { name };
        // A numbered name may be another column's own.
        while let Some(count) = seen.get_mut(&name.to_lowercase()) {
            *count += 1;
            name = format!("{name} {count}");
        }
        seen.insert(name.to_lowercase(), 1);
        name
    };
    names.iter().enumerate().map(name).collect()
}

/// `A` for 0, and `AA` for 26.
fn letters(column: usize) -> String {
    let last = char::from(b'A' + (column % 26) as u8);
    if column < 26 { last.into() } else { format!("{}{last}", letters(column / 26 - 1)) }
}

//! Gives the cells of a file's tables their types, and each of its documents its date.

use std::collections::HashMap;
use std::path::Path;

use pincite_core::document::{CAPTION, Cell, Document, Record};
use pincite_core::value::{self, Column, DateOrder, Hints, Kind, Period, Settled, Typed, Value};

use super::table::total_label;
use crate::body::words::one_line;
use crate::contents::Contents;

/// A longer cell is stored only in its record's text.
const MAX_CELL_BYTES: usize = 300;

/// A file that is read badly throughout is not worth a warning for each column.
const MAX_DOUBTS: usize = 10;

/// A sheet's blocks of rows that have the same header, or a list.
struct Table {
    name: String,
    header: Vec<String>,
    /// Indexes of documents.
    rows: Vec<usize>,
}

impl Contents {
    /// Settles numbers and dates. `order` is that of dates such as `03/04/2026`, where the file does not show it.
    pub fn settle(&mut self, path: &Path, order: Option<DateOrder>) {
        let (path, hints) = (path.to_string_lossy(), Hints { order, has_semicolons: self.has_semicolons });
        let (mut doubts, mut has_dated_rows) = (Vec::new(), false);
        for table in tables(&mut self.documents) {
            let place = if table.name.is_empty() { String::new() } else { format!("in `{}`, ", table.name) };
            let has_semicolons = hints.has_semicolons || self.tables_with_semicolons.contains(&table.name);
            let (mut own, hints) = (Vec::new(), Hints { has_semicolons, ..hints });
            has_dated_rows |= table.settle(&mut self.documents, hints, &mut own);
            doubts.extend(own.into_iter().map(|doubt| format!("{place}{doubt}")));
        }
        // The date in an export's name is that of the export, unless the rows have none of their own.
        let named = value::date_of(&[].into(), &path, order).ok().flatten().filter(|_| !has_dated_rows);
        for Document { fields, .. } in &mut self.documents {
            if fields.record.is_some() {
                fields.date = fields.date.or(named);
            } else if let Some(text) = fields.settle_date(&path, order) {
                doubts.push(format!(
                    "`{text}` does not show whether the day or the month is first, so the document has no date; ingest \
                     with `--date-order dmy` or `--date-order mdy`"
                ));
            }
        }
        self.warnings.extend(doubts.into_iter().take(MAX_DOUBTS));
    }
}

/// The tables of `documents`, in which the first row of each block has that block's header.
fn tables(documents: &mut [Document]) -> Vec<Table> {
    let mut tables: Vec<Table> = Vec::new();
    // For each sheet or list, its tables, and the one that its latest row was in.
    let mut known = HashMap::<String, (Vec<usize>, usize)>::new();
    for (at, document) in documents.iter_mut().enumerate() {
        let Some(Record { table: Some(name), columns, .. }) = &mut document.fields.record else { continue };
        let (own, latest) = known.entry(name.clone()).or_default();
        if own.is_empty() || !columns.is_empty() {
            let header: Vec<String> = columns.drain(..).map(|column| column.name).collect();
            // A log may gain or lose a column on the way.
            let is_alike = |at: &usize| {
                let [old, new] =
                    [&tables[*at].header, &header].map(|names| names.iter().map(|name| name.to_lowercase()));
                old.len().max(new.len()) < 2 * old.len().min(new.len()) && old.zip(new).all(|(old, new)| old == new)
            };
            *latest = own.iter().copied().find(is_alike).unwrap_or(tables.len());
            if *latest == tables.len() {
                own.push(*latest);
                let name = if own.len() == 1 { name.clone() } else { format!("{name} ({})", own.len()).trim().into() };
                tables.push(Table { name, header, rows: Vec::new() });
            }
        }
        tables[*latest].rows.push(at);
    }
    tables
}

fn cells(document: &Document) -> &[Cell] {
    document.fields.record.as_ref().map_or(&[], |record| &record.cells)
}

impl Table {
    /// Says whether it has a column of dates.
    fn settle(&self, documents: &mut [Document], hints: Hints, doubts: &mut Vec<String>) -> bool {
        let mut columns: Vec<(&str, Vec<Typed>)> = self.header.iter().map(|name| (&**name, Vec::new())).collect();
        let mut index: HashMap<String, usize> = self.header.iter().map(|name| name.to_lowercase()).zip(0..).collect();
        // The column of each cell, row after row.
        let mut places = Vec::new();
        for cell in self.rows.iter().flat_map(|row| cells(&documents[*row])) {
            let at = *index.entry(cell.column.to_lowercase()).or_insert(columns.len());
            columns.extend((at == columns.len()).then(|| (&*cell.column, Vec::new())));
            columns[at].1.push(Typed(&cell.text, cell.value.and_then(Value::number)));
            places.push(at);
        }
        let (mut columns, mut values) = (value::settle(&columns, hints), Vec::new());
        for Settled { doubt, values: own, .. } in &mut columns {
            doubts.extend(doubt.take());
            values.push(std::mem::take(own).into_iter());
        }
        let columns: Vec<Column> = columns.into_iter().map(|settled| settled.column).collect();
        let dated = date_column(&columns);
        let (mut places, mut totals) = (places.into_iter(), Totals { has_dates: dated.is_some(), ..Totals::default() });
        let (mut undated, mut first_undated) = (0, None);
        for (number, &row) in self.rows.iter().enumerate() {
            let Document { fields, body, .. } = &mut documents[row];
            let Some(record) = &mut fields.record else { continue };
            for (cell, at) in record.cells.iter_mut().zip(places.by_ref()) {
                cell.column.clone_from(&columns[at].name);
                cell.value = values[at].next().flatten();
                let key = cell.column.to_lowercase();
                if fields.metadata.get(&key).is_some_and(|texts| texts[0] == one_line(&cell.text)) {
                    fields.settled.extend(in_column(cell).map(|values| (key, values)));
                }
                refer_to_lines(cell, &body.text);
            }
            let date = record.cells.iter().find(|cell| Some(&*cell.column) == dated);
            fields.date = date.and_then(|cell| cell.value?.date());
            let is_last = number + 1 == self.rows.len();
            record.is_total = totals.is_total(&record.cells, fields.date, &columns, is_last);
            if dated.is_some() && !record.is_total && fields.date.is_none() {
                undated += 1;
                let text = date.map_or(String::new(), |cell| format!(" with `{:.40}`", cell.text));
                let row = body.sections.first().and_then(|section| section.locator.as_ref()?.row);
                first_undated.get_or_insert_with(|| {
                    row.map_or(format!("record {}{text}", number + 1), |row| format!("row {row}{text}"))
                });
            }
            record.table = Some(self.name.clone());
            if number == 0 {
                record.columns.clone_from(&columns);
            }
        }
        if let Some((first, name)) =
            first_undated.zip(dated).filter(|_| !doubts.iter().any(|it| it.contains("--date-order")))
        {
            doubts.push(format!(
                "{undated} of the rows, first {first}, have no date in the column `{name}`, so a range of dates leaves \
                 them out; give each its date"
            ));
        }
        dated.is_some()
    }
}

fn date_column(columns: &[Column]) -> Option<&str> {
    value::date_column(columns.iter().filter(|column| column.kind == Kind::Date).map(|column| &*column.name))
}

/// The cell's values for filters, if its column makes it something else than it is alone.
fn in_column(cell: &Cell) -> Option<Vec<Value>> {
    let (value, mut values) = (cell.value?, Value::all_of(&cell.text));
    if values.contains(&value) {
        return None;
    }
    values.retain(|other| other.number().is_some() != value.number().is_some());
    values.push(value);
    Some(values)
}

/// Replaces a long cell's text by its place in its record's.
fn refer_to_lines(cell: &mut Cell, record: &str) {
    let Some(start) = (cell.text.len() > MAX_CELL_BYTES).then(|| record.find(&cell.text)).flatten() else { return };
    let first = record[..start].matches('\n').count();
    let short = Cell { text: String::new(), lines: Some(first..first + cell.text.lines().count()), ..cell.clone() };
    if short.text_in(record) == cell.text {
        *cell = short;
    }
}

/// Tells the rows that sum up others, from the sums of the rows so far.
#[derive(Default)]
struct Totals {
    /// For each column, its sum from the top and from the latest total.
    sums: HashMap<String, [f64; 2]>,
    /// How many rows have come since the latest total.
    rows: usize,
    has_dates: bool,
}

impl Totals {
    fn is_total(&mut self, cells: &[Cell], date: Option<Period>, columns: &[Column], is_last: bool) -> bool {
        let has_dates = self.has_dates;
        let lacks_label = columns
            .first()
            .is_some_and(|first| first.kind == Kind::Text && cells.iter().all(|cell| cell.column != first.name));
        let numbers = || cells.iter().filter_map(|cell| Some((&cell.column, cell.value?.number()?)));
        let mut words =
            cells.iter().filter(|cell| cell.value.is_none() && cell.column != CAPTION && !value::is_blank(&cell.text));
        let label = total_label();
        let adds_up = || {
            let is_sum = |(column, number): (&String, f64)| {
                self.sums.get(column).is_some_and(|sums| sums.iter().any(|sum| (sum - number).abs() < 0.051))
            };
            2 * numbers().filter(|cell| cell.1 != 0.0 && is_sum(*cell)).count() >= numbers().count()
        };
        let is_total = date.is_none()
            && numbers().next().is_some()
            && match words.next() {
                Some(first) if first.text.len() < 40 && label.is_match(&first.text) => {
                    let is_bare = label.replace(&first.text, "").trim_matches([':', ' ']).is_empty();
                    let follows_total = self.rows == 0 && !self.sums.is_empty();
                    has_dates
                        || self.rows > 1 && adds_up()
                        || is_bare && words.next().is_none() && (is_last || follows_total)
                }
                Some(_) => false,
                // Without a label, only an empty date or an empty first cell sets it apart.
                None => self.rows > 1 && (has_dates || is_last && lacks_label) && adds_up(),
            };
        if is_total {
            self.rows = 0;
            self.sums.values_mut().for_each(|sums| sums[1] = 0.0);
        } else {
            self.rows += 1;
            for (column, number) in numbers() {
                let sums = self.sums.entry(column.clone()).or_default();
                *sums = sums.map(|sum| sum + number);
            }
        }
        is_total
    }
}

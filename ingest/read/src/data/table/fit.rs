//! Decides which rows a header names. The others are kept as the grid that a person sees.

use std::ops::Range;

use super::header::{Header, SAMPLE_ROWS};
use super::row::{Row, block_ranges, blocks, is_day, is_missing, is_number, is_word, mostly, total_label};
use crate::secrets::is_secret_field;

/// How many rows show what a table's columns hold, and whether a block is like them.
const SHOWN_BY_ROWS: usize = 20;

/// So many rows are a table, whatever its header looks like.
const LONG_TABLE_ROWS: usize = 100;

/// What a table's first rows have in a column.
struct Column {
    is_known: bool,
    is_always_filled: bool,
    has_days: bool,
    has_numbers: bool,
    has_words: bool,
}

/// The blocks below an empty row that are unlike the table's first rows, such as a summary or a legend.
pub(super) fn asides(rows: &[Row], header: &Header) -> Vec<Range<usize>> {
    let body = &rows[header.rows.end..];
    let Some(first) = blocks(body).find(|block| !block.iter().all(Row::is_lone)) else { return Vec::new() };
    if first.len() == body.len() || names_secrets(header) {
        return Vec::new();
    }
    let after = first[first.len() - 1].number;
    let first = &first[..first.len().min(SHOWN_BY_ROWS)];
    let records = || first.iter().filter(|row| !row.is_lone());
    let names = &rows[header.last];
    let column = |at: usize| {
        let is_typed = records().count() > 1;
        Column {
            is_known: header.names.get(at).is_some_and(|name| !name.is_empty()) && !names.is_copy(at)
                || first.iter().any(|row| !row.cell(at).is_empty() && !row.is_copy(at)),
            is_always_filled: records().count() > 2 && records().all(|row| !row.cell(at).is_empty()),
            has_days: mostly(first, at, is_day),
            has_numbers: is_typed && (mostly(first, at, is_number) || mostly(first, at, is_day)),
            has_words: is_typed && mostly(first, at, |cell| !cell.contains(|c: char| c.is_ascii_digit())),
        }
    };
    let width = first.iter().map(Row::width).max().unwrap_or(0).max(header.names.len());
    let columns: Vec<Column> = (0..width).map(column).collect();
    let is_aside = |block: &Range<usize>| {
        let own = |row: &&Row| !row.is_lone() && !rows[header.rows.clone()].iter().any(|it| it.cells == row.cells);
        let block = &body[block.clone()];
        block[0].number > after && !fits(&block.iter().filter(own).take(SHOWN_BY_ROWS).collect::<Vec<_>>(), &columns)
    };
    let moved = |block: Range<usize>| header.rows.end + block.start..header.rows.end + block.end;
    block_ranges(body).filter(is_aside).map(moved).collect()
}

fn fits(block: &[&Row], columns: &[Column]) -> bool {
    let cells = || block.iter().flat_map(|row| row.own());
    if block.is_empty() || cells().any(|(at, cell)| columns.get(at).is_some_and(|it| it.has_days) && is_day(cell)) {
        return true;
    }
    let is_odd = |(at, cell): &(usize, &str)| {
        columns.get(*at).is_none_or(|column| {
            !column.is_known
                || column.has_numbers && is_word(cell) && !total_label().is_match(cell)
                || column.has_words && is_number(cell) && !is_missing(cell)
        })
    };
    let needed = || (0..columns.len()).filter(|at| columns[*at].is_always_filled);
    let is_lacking = |at: &usize| block.iter().all(|row| row.cell(*at).is_empty());
    let lacks_label = block.len() > 1 && needed().next().is_some_and(|first| is_lacking(&first));
    let lacks_half = 2 * needed().filter(is_lacking).count() >= needed().count().max(1);
    3 * cells().filter(is_odd).count() <= cells().count() && !lacks_label && !lacks_half
}

/// Passwords are removed by their column's name, which a grid lacks.
pub(super) fn names_secrets(header: &Header) -> bool {
    header.names.iter().any(|name| is_secret_field(name, "k7Qx2LmZ9aBc4DeF6gHi8JkL"))
}

/// Whether the rows are a page's layout, so that the header only seems to name what is below it.
fn is_layout(rows: &[Row], header: &Header) -> bool {
    let (top, below) = (&rows[header.last], &rows[header.rows.end..]);
    if header.rows.is_empty() {
        // What stands above a few rows says more than the columns' letters would.
        return header.rows.start > 0 && below.len() <= SHOWN_BY_ROWS;
    }
    let width = below.iter().map(Row::width).max().unwrap_or(0);
    let used = (0..width).filter(|at| below.iter().any(|row| !row.cell(*at).is_empty() && !row.is_copy(*at)));
    let (named, unnamed): (Vec<_>, Vec<_>) =
        used.partition(|at| header.names.get(*at).is_some_and(|name| !name.is_empty()));
    let shared = named.iter().filter(|at| top.is_copy(**at)).count();
    let is_legend = below.len() < 5 && rows[header.last..].iter().all(|row| row.is_bold() && row.numbers() == 0);
    let is_clear = top.amounts() == 0 && (top.heads_numbers(below) || top.is_bold() && !below[0].is_bold());
    let is_merged = |row: &&Row| !row.copies.is_empty();
    let has_merges = is_merged(&top) || 2 * below.iter().filter(is_merged).count() > below.len();
    let is_form = below.len() < 5 && top.own().any(|(_, cell)| cell.contains(": ")) && !top.is_bold();
    // In a list with headings, the first is no more a header than the others.
    let is_heading = |pair: &[Row]| {
        pair[1].cell(top.indent()).len() > 1 && pair[1].is_lone() && (!pair[1].follows(&pair[0]) || pair[1].is_bold())
    };
    let is_outline =
        named.len() < 3 && !top.heads_numbers(below) && below[..below.len() - 1].windows(2).any(is_heading);
    unnamed.len() > named.len()
        || below.len() < LONG_TABLE_ROWS
            && !names_secrets(header)
            && (unnamed.len() > 3 && 2 * unnamed.len() > named.len()
                || 2 * shared > named.len() && header.rows.len() == 1
                || below.first().is_some_and(|row| row.from_above.iter().any(|at| row.cell(*at) == top.cell(*at)))
                || has_merges && !is_clear
                || is_legend
                || is_outline
                || is_form)
}

/// Whether `rows` are prose, a layout, or labels with their values, so that the first does not name the others.
/// `is_alone` says that the sheet has nothing else.
pub(super) fn is_form(rows: &[Row], header: &Header, is_alone: bool) -> bool {
    let sample = &rows[..rows.len().min(SAMPLE_ROWS)];
    let (first, below) = (&sample[header.rows.start], &sample[header.rows.end..]);
    let values = first.width() - 1;
    let is_mixed = || {
        let numbers = |row: &Row| is_number(row.cell(values));
        below.iter().any(numbers)
            && !mostly(below, values, is_number)
            && !mostly(below, values, |cell| !is_number(cell))
    };
    below.is_empty()
        || is_layout(sample, header)
        || first.is_labelled() && below[0].is_labelled()
        || match first.filled() {
            1 => {
                header.rows.is_empty()
                    || below.len() < 2
                    || first.cell(values).split(' ').count() > 3
                    || below.iter().any(|row| row.shape() != first.shape())
            }
            2 if first.is_bold() || below.iter().any(|row| row.filled() > 2) => false,
            2 if !is_alone && below.len() < 5 && below.iter().all(|row| row.numbers() == 0) => true,
            // A log's second column may say `rest` as often as it has a number.
            2 => header.rows.is_empty() || is_mixed() && !mostly(below, first.indent(), is_day),
            _ => false,
        }
}

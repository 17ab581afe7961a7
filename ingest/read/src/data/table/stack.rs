//! Parts the tables that stand one below the other.

use std::collections::HashSet;

use super::header::{self, SAMPLE_ROWS};
use super::row::{Row, block_ranges, folded, series};

/// The rows of each table, with the titles above it and the notes below.
pub(super) fn tables<'a>(rows: &'a [Row], spaced: &[usize]) -> Vec<&'a [Row]> {
    cut(rows, &below_gaps(rows)).flat_map(|rows| cut(rows, &at_headers(rows, spaced)).collect::<Vec<_>>()).collect()
}

fn cut<'a>(rows: &'a [Row], starts: &[usize]) -> impl Iterator<Item = &'a [Row]> {
    let ends = starts.iter().copied().chain([rows.len()]);
    ends.scan(0, |start, end| Some(&rows[std::mem::replace(start, end)..end])).filter(|rows| !rows.is_empty())
}

/// Where tables start below an empty row, with a header of their own.
fn below_gaps(rows: &[Row]) -> Vec<usize> {
    let (mut starts, mut start) = (Vec::new(), 0);
    let blocks: Vec<_> = block_ranges(rows).collect();
    for (at, block) in blocks.iter().enumerate().skip(1) {
        // An empty row may lie between a header and its rows, unless one lies between all rows.
        let (titles, last) = (&rows[block.start..block.end - 1], &rows[block.end - 1]);
        let is_bare = blocks[at - 1].len() > 1
            && titles.iter().all(Row::is_lone)
            && !last.is_lone()
            && (last.is_bold() || !titles.is_empty() || last.shape() != rows[block.start - 1].shape());
        let end = blocks.get(at + 1).filter(|_| is_bare).unwrap_or(block).end.min(block.start + SAMPLE_ROWS);
        let (before, top) = (&rows[start..block.start.min(start + SAMPLE_ROWS)], &rows[block.start..end]);
        let names = header::position(top);
        if names < block.len() && opens_table(before, &top[names..], names) && !is_preamble(before, &rows[start..end]) {
            // A line that stands alone above it is its caption, if it is bold or nearer to it than to the rows above.
            let has_caption = block.start > start + 1 && names == 0 && blocks[at - 1].len() == 1 && {
                let [above, line, below] = [2, 1, 0].map(|back| &rows[block.start - back]);
                line.is_lone() && (line.is_bold() || below.number - line.number < line.number - above.number)
            };
            start = block.start - usize::from(has_caption);
            starts.push(start);
        }
    }
    starts
}

/// Whether `before`, with which `all` starts, is only the titles and notes of the table that follows.
fn is_preamble(before: &[Row], all: &[Row]) -> bool {
    let is_header = |(at, row): (usize, &Row)| {
        let below = &before[at + 1..];
        row.filled() > 1 && (row.is_bold() && !below.is_empty() || below.len() > 1 && row.heads_numbers(below))
    };
    before.len() <= 5 && !before.iter().enumerate().any(is_header) && header::position(all) >= before.len()
}

/// Whether `block` starts with a header, which has so many `titles` above it.
fn opens_table(before: &[Row], block: &[Row], titles: usize) -> bool {
    let (names, below) = (&block[0], &block[1..]);
    if below.is_empty()
        || names.filled() < 2
        || names.amounts() > 0
        || before.iter().any(|row| row.cells == names.cells)
    {
        return false;
    }
    // A list of labels and values goes on, though one of its values is a word.
    if names.filled() == 2 && titles == 0 && !names.is_bold() && before.iter().all(|row| row.amounts() > 0) {
        return false;
    }
    let width = before.iter().map(Row::width).max().unwrap_or(0);
    let has_own_shape = (names.width() > width || titles > 0 && names.width() < width)
        && below.iter().all(|row| row.width() == names.width());
    let is_set_off = names.is_bold() && below.iter().take(3).any(|row| !row.is_bold());
    !names.has_values(below) && (is_set_off || has_own_shape || names.names_over_numbers(below) > 0)
}

/// Where tables start with the same header as the one above or nearly so, or with a bold one, even with no gap.
fn at_headers(rows: &[Row], spaced: &[usize]) -> Vec<usize> {
    let first = header::find(&rows[..rows.len().min(SAMPLE_ROWS)], spaced);
    let (mut starts, mut names) = (Vec::new(), Names::new(&rows[first.last]));
    if first.rows.is_empty() {
        return starts;
    }
    // The indexes of the latest table's first row, of its names, and of its first record.
    let (mut start, mut last, mut body) = (0, first.last, first.rows.end);
    for at in first.rows.end + 1..rows.len() {
        let (above, row, below) = (&rows[at - 1], &rows[at], &rows[at + 1..]);
        let is_set_off = || !row.follows(above) || row.is_bold() && !above.is_bold() || above.is_lone();
        let is_new = || {
            row.is_bold()
                && !above.is_bold()
                && below.first().is_some_and(|next| next.follows(row) && !next.is_bold())
                && row.own().count() > 1
                && row.amounts() == 0
                && row.heads_numbers(below)
        };
        if at <= body || below.is_empty() || !(names.recur_in(row, is_set_off) || is_new()) {
            continue;
        }
        let top = at - titles(&rows[body..at], row, &rows[start..last]);
        if top < at || row.cells != rows[last].cells {
            starts.push(top);
            (start, last, body, names) = (top, at, at + 1, Names::new(row));
        }
    }
    starts
}

/// How many rows at the end of `above` belong to `header`. `model` is what stands above the header before it.
fn titles(above: &[Row], header: &Row, model: &[Row]) -> usize {
    let (mut count, mut below) = (0, header);
    // The first row is a record.
    for (at, row) in above.iter().enumerate().skip(1).rev().take(3) {
        let (is_apart, is_thin) = (!row.follows(&above[at - 1]), row.own().count() < header.own().count());
        let is_like_model = model.iter().rev().nth(count).is_some_and(|model| model.shape() == row.shape());
        let is_title = if below.follows(row) {
            is_apart && (is_thin || row.is_bold() || is_like_model)
                || is_like_model && (is_thin || row.is_bold() && row.amounts() == 0)
                || row.amounts() == 0 && count == 0 && (row.is_lone() || is_thin && row.is_bold())
        } else {
            count == 0 && is_apart && is_thin && (is_like_model || row.is_bold() && row.amounts() == 0)
        };
        if !is_title {
            break;
        }
        (count, below) = (count + 1, row);
    }
    count
}

/// A header's names, to know it again by.
struct Names {
    exact: HashSet<String>,
    series: HashSet<String>,
}

impl Names {
    fn new(header: &Row) -> Self {
        let names = || header.own().map(|(_, name)| name);
        Self { exact: names().map(folded).collect(), series: names().filter_map(series).collect() }
    }

    /// Whether most of `row` is these names. In one that is set off, `Week 5` may stand for `Week 1`.
    fn recur_in(&self, row: &Row, is_set_off: impl Fn() -> bool) -> bool {
        let is_near = |cell| series(cell).is_some_and(|series| self.series.contains(&series));
        let may_be_near = !self.series.is_empty() && is_set_off();
        let (mut known, mut others) = (0, 0);
        for (_, cell) in row.own() {
            if self.exact.contains(&folded(cell)) || may_be_near && is_near(cell) {
                known += usize::from(cell.contains(char::is_alphabetic));
            } else {
                others += 1;
            }
        }
        known > others.max(1) || known > 0 && others == 0 && row.own().count() == self.exact.len().max(2)
    }
}

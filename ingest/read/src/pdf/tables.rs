//! Gathers rows into tables, and puts each cell under its column when a row has fewer than the rest.

use std::ops::Range;

use super::paragraphs::Paragraph;
use crate::pattern;

const MAX_LABEL_BYTES: usize = 80;
const MAX_LABELS: usize = 3;
const MAX_HEADER_ROWS: usize = 3;

/// The page in runs, each being one paragraph or the rows of one table.
pub(super) fn runs(page: &[Paragraph]) -> Vec<Range<usize>> {
    let is_label = |it: &&Paragraph| {
        !it.is_row()
            && it.heading_level.is_none()
            && it.cells[0].len() < MAX_LABEL_BYTES
            && !it.cells[0].starts_with("Table")
    };
    // A short line between two rows names the rows under it, and so do a few between rows of numbers.
    let in_table = |at: usize| {
        let start = at - page[..at].iter().rev().take(MAX_LABELS).take_while(is_label).count();
        let end = at + page[at..].iter().take(MAX_LABELS).take_while(is_label).count();
        let (Some(above), Some(below)) = (page[..start].last(), page.get(end)) else { return page[at].is_row() };
        let goes_on = end - start <= MAX_LABELS && values(below) > 1 && below.cells.len() > 2;
        page[at].is_row() || end > at && above.is_row() && below.is_row() && (end - start == 1 || goes_on)
    };
    let mut runs: Vec<Range<usize>> = Vec::new();
    for at in 0..page.len() {
        match runs.last_mut() {
            Some(run) if in_table(at - 1) && in_table(at) && !opens_table(&page[run.clone()], &page[at]) => {
                run.end += 1;
            }
            _ => runs.push(at..at + 1),
        }
    }
    runs
}

/// Whether `row`, after a gap under the `rows` so far, is another table's header or follows a running header.
fn opens_table(rows: &[Paragraph], row: &Paragraph) -> bool {
    let last = &rows[rows.len() - 1];
    let pitch = rows.last_chunk().map_or(0.0, |[above, last]| last.y - above.y);
    let gap = row.y - last.y - 1.2 * last.size * (last.lines - 1) as f32;
    let is_apart = last.turn != row.turn || gap > (2.8 * row.size).max(1.4 * pitch);
    let is_header = values(row) == 0 && values(last) > 0 && rows.len() > 1;
    is_apart && row.is_row() && (is_header || rows.len() == 1 && last.cells.len() < row.cells.len())
}

/// How many of its cells are numbers. A year may as well name a column.
pub(super) fn values(row: &Paragraph) -> usize {
    let is_value = |cell: &&String| {
        pattern!(r"^\P{L}*[0-9]\P{L}*\p{Ll}{0,3}\W*$").is_match(cell) && !pattern!("^(?:19|20)[0-9]{2}$").is_match(cell)
    };
    row.cells.iter().filter(is_value).count()
}

/// The rows that name a table's columns. There are none if it opens with a row of data.
pub(super) fn header(rows: &[Paragraph]) -> &[Paragraph] {
    let (first, most) = (&rows[0], rows.iter().map(values).max().unwrap_or(0));
    // Weeks or doses in rising order name columns too.
    let numbers: Vec<f32> = first.cells.iter().filter_map(|cell| cell.split(' ').next()?.parse().ok()).collect();
    let is_scale =
        numbers.len() > 1 && numbers.len() + 1 >= first.cells.len() && numbers.is_sorted_by(|one, next| one < next);
    if 2 * values(first) > most && !first.is_bold && !is_scale {
        return &[];
    }
    // A further line of a header is set like the first, has nothing in the first column, or has more cells or units.
    let goes_on = |row: &&Paragraph| {
        let is_set_like = first.is_bold && row.is_bold || row.extents[0][0] > first.extents[0][1];
        most > 0
            && row.is_row()
            && values(row) == 0
            && (is_set_like
                || row.cells.len() > first.cells.len()
                || row.cells.iter().any(|cell| cell.starts_with('(')))
    };
    &rows[..=rows[1..].iter().take(MAX_HEADER_ROWS - 1).take_while(goes_on).count()]
}

/// The fullest row shows where the columns are. A row whose cells do not fall into them in order is left as it is.
pub(super) fn aligned(rows: &[Paragraph]) -> Vec<Vec<String>> {
    let columns = rows.iter().map(|row| &row.extents).max_by_key(|extents| extents.len()).cloned().unwrap_or_default();
    let column_of = |[left, right]: &[f32; 2]| {
        let distance = |[start, end]: [f32; 2]| {
            (start - left).abs().min((start + end - left - right).abs() / 2.0).min((end - right).abs())
        };
        (0..columns.len())
            .min_by(|one, other| distance(columns[*one]).total_cmp(&distance(columns[*other])))
            .unwrap_or(0)
    };
    let align = |row: &Paragraph| {
        let places: Vec<usize> = row.extents.iter().map(column_of).collect();
        if !row.is_row() || !places.is_sorted_by(|one, next| one < next) {
            return row.cells.clone();
        }
        let mut cells = vec![String::new(); columns.len()];
        for (place, cell) in places.into_iter().zip(&row.cells) {
            cells[place].clone_from(cell);
        }
        cells
    };
    rows.iter().map(align).collect()
}

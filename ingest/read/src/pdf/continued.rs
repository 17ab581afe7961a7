//! Repeats a table's header on each page that the table goes on to.

use std::ops::Range;

use super::columns::is_caption;
use super::page::Page;
use super::paragraphs::Paragraph;
use super::tables::{header, runs, values};
use crate::pattern;

/// How many running headers or notes may stand between the parts of a table, on each page.
const MAX_BETWEEN: usize = 4;
const MAX_BETWEEN_BYTES: usize = 160;

/// A table that ends above this share of its page had room to go on.
const FOOT: f32 = 0.75;

pub(super) fn repeat_headers(paragraphs: &mut [Vec<Paragraph>], pages: &[Page]) {
    for at in 1..paragraphs.len() {
        let (last, page) = (&paragraphs[at - 1], &paragraphs[at]);
        let is_break = |run: &Range<usize>, page: &[Paragraph]| {
            let text = page[run.start].text();
            (page[run.start].heading_level.is_some() || is_caption(&text))
                && !pattern!(r"(?i)\bcont(?:inued|'d|\b)").is_match(&text)
        };
        let ends: Vec<_> =
            runs(last).into_iter().rev().take(MAX_BETWEEN + 1).take_while(|run| !is_break(run, last)).collect();
        let is_prose = |run: &Range<usize>| run.len() == 1 && page[run.start].cells[0].len() > MAX_BETWEEN_BYTES;
        let starts =
            runs(page).into_iter().take(MAX_BETWEEN + 1).take_while(|run| !is_break(run, page) && !is_prose(run));
        let mut pairs = starts.flat_map(|start| ends.iter().map(move |end| (&last[end.clone()], start.clone())));
        let found = pairs.find_map(|(above, start)| {
            let foot = &above[above.len() - 1];
            let is_cut_off = foot.y > FOOT * pages[at - 1].upright_size(foot.turn)[1] && start.start <= 1;
            Some((start.start, missing_header(above, &page[start], is_cut_off)?))
        });
        if let Some((start, header)) = found {
            paragraphs[at].splice(start..start, header);
        }
    }
}

/// The header of `above`, placed over `below`, if those are more of its rows.
fn missing_header(above: &[Paragraph], below: &[Paragraph], is_cut_off: bool) -> Option<Vec<Paragraph>> {
    let (header, first, last) = (header(above), &below[0], &above[above.len() - 1]);
    // A running footer and the next page's header may look like two rows.
    let is_table = |top: &Paragraph| top.is_row() && (above.len() > 1 || top.cells.len() > 2);
    header.first().filter(|top| is_table(top) && first.is_row() && top.cells != first.cells)?;
    let is_data = values(first) > 0 && header.iter().all(|row| values(row) == 0);
    // A row of words is one more only where the page ran out on rows like it. Else it heads another table.
    let is_alike = values(first) > 0 || values(last) == 0 || first.cells[0].starts_with(char::is_lowercase);
    let stands_out = first.is_bold && (!last.is_bold || above.len() == header.len());
    let goes_on = is_data || is_cut_off && is_alike && !stands_out;
    if !goes_on || (first.size - last.size).abs() > 0.1 * last.size {
        return None;
    }
    let (old, new) = (columns(above), columns(below));
    // Left and right pages may have margins of their own.
    let shift = [0.0, new[0][0] - old[0][0]].into_iter().find(|shift| {
        let under = |[left, right]: &[f32; 2]| {
            let is_near =
                |[start, end]: &&[f32; 2]| start + shift - first.size < *right && *left < end + shift + first.size;
            let overlap = |[start, end]: &[f32; 2]| (end + shift).min(*right) - (start + shift).max(*left);
            let near = old.iter().enumerate().filter(|(_, column)| is_near(column));
            near.max_by(|one, other| overlap(one.1).total_cmp(&overlap(other.1))).map(|(at, _)| at)
        };
        let places: Option<Vec<usize>> = new.iter().map(under).collect();
        places.is_some_and(|places| places.is_sorted_by(|one, next| one < next))
            && (new.len() == old.len() || *shift == 0.0 && is_cut_off && 2 * new.len() > old.len())
    })?;
    let placed = |row: &Paragraph| {
        let extents = row.extents.iter().map(|extent| extent.map(|x| x + shift)).collect();
        Paragraph { extents, y: first.y, ..row.clone() }
    };
    Some(header.iter().map(placed).collect())
}

/// The left and right of each column, from the rows that have all their cells.
fn columns(rows: &[Paragraph]) -> Vec<[f32; 2]> {
    let count = rows.iter().map(|row| row.extents.len()).max().unwrap_or(0);
    let extent = |at: usize| {
        let cells = rows.iter().filter(|row| row.extents.len() == count).map(|row| row.extents[at]);
        cells.fold([f32::MAX, f32::MIN], |[left, right], [start, end]| [left.min(start), right.max(end)])
    };
    (0..count).map(extent).collect()
}

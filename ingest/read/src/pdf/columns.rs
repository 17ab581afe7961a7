//! Puts a page's fragments in reading order, by cutting it at the gutters between columns of prose.
//!
//! A table has gutters too. What tells it apart is that its cells are short, and are drawn row by row.

use std::collections::BTreeMap;

use super::fragments::{Fragment, rows};
use crate::pattern::pattern;
use crate::references::is_list_name;

/// The lines of one column, or the cells of one table.
pub(super) type Region = Vec<Fragment>;

const MAX_CUTS: usize = 8;
const MAX_GUTTERS: usize = 8;

pub(super) fn in_reading_order(fragments: &[Fragment]) -> Vec<Region> {
    let mut turns: BTreeMap<u8, Vec<&Fragment>> = BTreeMap::new();
    for fragment in fragments {
        turns.entry(fragment.turn).or_default().push(fragment);
    }
    let mut regions = Vec::new();
    for group in turns.into_values() {
        cut(group, MAX_CUTS, &mut regions);
    }
    regions
}

/// A stretch of the page from side to side. Only one that is read as two columns has a `right`.
struct Band<'a> {
    left: Vec<&'a Fragment>,
    right: Vec<&'a Fragment>,
}

fn cut(fragments: Vec<&Fragment>, cuts_left: usize, regions: &mut Vec<Region>) {
    let in_columns =
        |bands: &Vec<Band>| -> usize { bands.iter().map(|band| bytes(&band.left).min(bytes(&band.right))).sum() };
    let rows = rows(fragments);
    let best = gutters(&rows).into_iter().filter(|_| cuts_left > 0).map(|x| bands(&rows, x)).max_by_key(in_columns);
    match best.filter(|bands| in_columns(bands) > 0) {
        Some(bands) => {
            for side in bands.into_iter().flat_map(|band| [band.left, band.right]).filter(|side| !side.is_empty()) {
                cut(side, cuts_left - 1, regions);
            }
        }
        None => regions.push(region(&rows)),
    }
}

/// Where a gutter may end: just left of where many lines start.
fn gutters(rows: &[Vec<&Fragment>]) -> Vec<f32> {
    let margin = rows.iter().map(|row| row[0].left).fold(f32::MAX, f32::min);
    let mut starts: BTreeMap<i32, usize> = BTreeMap::new();
    for fragment in rows.iter().flatten().filter(|fragment| fragment.left > margin + 5.0 * fragment.size) {
        *starts.entry(fragment.left.round() as i32).or_default() += fragment.text.len().max(20);
    }
    let mut starts: Vec<_> = starts.into_iter().collect();
    starts.sort_by_key(|(_, weight)| std::cmp::Reverse(*weight));
    let mut gutters: Vec<f32> = starts.into_iter().take(MAX_GUTTERS).map(|(x, _)| x as f32 - 2.0).collect();
    // Of equal cuts the last wins, and the leftmost leaves the numbers of a list with their column.
    gutters.sort_by(|one, other| other.total_cmp(one));
    gutters
}

fn bands<'a>(rows: &[Vec<&'a Fragment>], gutter: f32) -> Vec<Band<'a>> {
    let crosses = |row: &Vec<&Fragment>| row.iter().any(|fragment| fragment.left < gutter && fragment.right > gutter);
    let mut bands: Vec<Band> = Vec::new();
    let mut add = |rows: &[Vec<&'a Fragment>], may_be_columns: bool| {
        let all = || rows.iter().flatten().copied();
        let (left, right): (Vec<_>, Vec<_>) = all().partition(|fragment| fragment.left < gutter);
        match bands.last_mut() {
            _ if may_be_columns && are_columns(&left, &right) => bands.push(Band { left, right }),
            Some(band) if band.right.is_empty() => band.left.extend(all()),
            _ => bands.push(Band { left: all().collect(), right: Vec::new() }),
        }
    };
    // Some journals end both columns of the text, and then start both again for the references.
    let restarts = |above: &Vec<&Fragment>, below: &Vec<&Fragment>| {
        below[0].y - above[0].y > 2.5 * below[0].size && below[0].left < gutter && is_list_name(&below[0].text)
    };
    for run in rows.chunk_by(|above, below| crosses(above) == crosses(below) && !restarts(above, below)) {
        // A wide table above or below the columns need not cross their gutter.
        let parts: Vec<_> = run.chunk_by(|above, below| below[0].y - above[0].y < 2.5 * below[0].size).collect();
        let is_table = |part: &&&[Vec<&Fragment>]| {
            let (left, right): (Vec<_>, Vec<_>) = part.iter().flatten().partition(|fragment| fragment.left < gutter);
            !left.is_empty()
                && !right.is_empty()
                && part.len() < run.len()
                && !is_prose(&left)
                && !is_prose(&right)
                && part.iter().any(|row| row.len() > 2)
        };
        let start: usize = parts.iter().take_while(is_table).map(|part| part.len()).sum();
        let end = start.max(run.len() - parts.iter().rev().take_while(is_table).map(|part| part.len()).sum::<usize>());
        add(&run[..start], false);
        add(&run[start..end], !crosses(&run[0]));
        add(&run[end..], false);
    }
    bands
}

fn are_columns(left: &[&Fragment], right: &[&Fragment]) -> bool {
    if left.is_empty() || right.is_empty() || !(is_prose(left) || is_prose(right)) {
        return false;
    }
    let mut drawn: Vec<_> =
        left.iter().map(|it| (it.order, false)).chain(right.iter().map(|it| (it.order, true))).collect();
    drawn.sort_unstable();
    let switches = drawn.windows(2).filter(|pair| pair[0].1 != pair[1].1).count();
    let (short, long) = if left.len() < right.len() { (left, right) } else { (right, left) };
    // A heading out in the margin has nothing beside it, and a badge beside a title is no column.
    if long.len() <= 5 && !is_prose(short)
        || !short.iter().any(|one| long.iter().any(|other| (one.y - other.y).abs() < one.size))
    {
        return false;
    }
    if switches <= 3.max(short.len() / 6) && (short.len() > 2 || switches == 1) {
        // Drawn one side after the other: columns, unless one side only labels the lines of the other.
        let is_label = |one: &&Fragment| one.width() < 4.0 * one.size && long.iter().any(|it| it.is_level_with(one));
        return !short.iter().all(is_label);
    }
    // Drawn across the page line by line, as OCR does. Then sentences run on down each side.
    let runs_on = |side: &[&Fragment]| {
        4 * side.iter().filter(|line| !line.text.ends_with(['.', '?', '!'])).count() > side.len()
            && 4 * side.iter().filter(|line| !line.text.starts_with(char::is_uppercase)).count() > side.len()
    };
    2 * switches >= 3 * short.len() - 2 && [left, right].iter().all(|side| is_prose(side) && runs_on(side))
}

fn is_prose(side: &[&Fragment]) -> bool {
    let lines: Vec<&Fragment> = side.iter().copied().filter(|line| line.width() > 9.0 * line.size).collect();
    lines.len() >= 2 && 2 * bytes(&lines) > bytes(side)
}

fn bytes(fragments: &[&Fragment]) -> usize {
    fragments.iter().map(|fragment| fragment.text.len()).sum()
}

/// Lines go from the top down. Cells keep the order of drawing, in which one of several lines stays whole.
fn region(rows: &[Vec<&Fragment>]) -> Region {
    let mut region = Vec::new();
    let lines: Vec<Vec<Fragment>> =
        (0..rows.len()).map(|at| joined(&rows[at], &rows[at.saturating_sub(1)..rows.len().min(at + 2)])).collect();
    // A table reaches from a row of cells to the last row that is drawn in among them.
    let mut at = 0;
    while at < lines.len() {
        let mut end = at + 1;
        let mut last_drawn = lines[at].iter().map(|cell| cell.order).max().unwrap_or(0);
        while let Some(ahead) = lines[end..]
            .iter()
            .take(30)
            .rposition(|row| row.iter().any(|cell| cell.order < last_drawn && last_drawn - cell.order < 120))
        {
            last_drawn = lines[end..=end + ahead].iter().flatten().map(|cell| cell.order).fold(last_drawn, usize::max);
            end += ahead + 1;
        }
        let mut cells: Vec<Fragment> = lines[at..end].concat();
        if is_drawn_by_cell(&lines[at..end]) {
            cells.sort_by_key(|cell| cell.order);
        }
        region.extend(cells);
        at = end;
    }
    region
}

/// Whether these lines are rows of a table that is drawn cell by cell, and not column by column or in no order.
fn is_drawn_by_cell(lines: &[Vec<Fragment>]) -> bool {
    let mut drawn: Vec<&Fragment> = lines.iter().flatten().collect();
    drawn.sort_by_key(|cell| cell.order);
    let width = lines.iter().map(Vec::len).max().unwrap_or(0);
    let full_rows = lines.iter().filter(|line| line.len() == width).count();
    let wrapped = drawn.iter().filter(|cell| cell.text.starts_with(char::is_lowercase)).count();
    let is_grid = lines.len() > 2 && 5 * full_rows >= 4 * lines.len() && 10 * wrapped < drawn.len();
    let returns = || drawn.windows(2).filter(|pair| pair[1].right < pair[0].left);
    let returns_upward = returns().filter(|pair| pair[1].y < pair[0].y - pair[0].size / 2.0).count();
    let has_cells = drawn.windows(2).any(|pair| pair[1].left > pair[0].right);
    has_cells && !is_grid && 4 * returns_upward <= returns().count()
}

/// A row with the fragments joined that only a wide space parts, or that follow the marker of a list's item.
fn joined(row: &[&Fragment], near: &[Vec<&Fragment>]) -> Vec<Fragment> {
    let marker = pattern!(r"^(?:[•–*-]|\[?[0-9]{1,3}(?:\.[0-9]{1,2})*[.)\]]|\(?[a-zA-Z][.)]|\([0-9ivx]+\)|[IVX]+\.)$");
    let number = pattern!(r"^[0-9]{1,3}(?:\.[0-9]{1,2})*$");
    let mut line: Vec<Fragment> = Vec::new();
    for (at, fragment) in row.iter().enumerate() {
        let joins = |last: &Fragment| {
            let gap = (fragment.left - last.right) / last.size.max(fragment.size);
            let is_marker = at == 1
                && row.len() < 4
                && (marker.is_match(&last.text) || row.len() == 2 && number.is_match(&last.text))
                || last.text == "•";
            let is_drawn_next = row[at - 1].order + 1 == fragment.order;
            let spans_gap = |line: &&Fragment| {
                line.left < last.right
                    && line.right > fragment.left
                    && line.width() > 12.0 * line.size
                    && (line.y - last.y).abs() < 1.5 * line.size
            };
            let is_in_prose = || match (is_justified(row), near.iter().flatten().any(spans_gap)) {
                (true, true) => gap < 6.0,
                (true, false) => gap < if row.len() > 2 { 2.0 } else { 1.3 },
                (false, true) => gap < 2.0 && row.len() <= 3,
                (false, false) => false,
            };
            gap < 0.5 || is_marker && gap < 3.5 || is_drawn_next && is_in_prose()
        };
        match line.last_mut() {
            Some(last) if joins(last) => last.append(fragment),
            _ => line.push((*fragment).clone()),
        }
    }
    line
}

/// Whether a row is one line of words whose spaces were stretched, all by the same amount.
fn is_justified(row: &[&Fragment]) -> bool {
    let gaps: Vec<f32> = row.windows(2).map(|pair| (pair[1].left - pair[0].right) / pair[0].size).collect();
    let has_words = 2 * row.iter().filter(|word| word.text.contains(char::is_alphabetic)).count() > row.len();
    has_words && gaps.iter().all(|gap| (gap - gaps[0]).abs() < 0.1)
}

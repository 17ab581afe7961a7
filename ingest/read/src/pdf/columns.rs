//! Puts a page's fragments in reading order, by cutting it at the gutters between columns of prose.
//!
//! A table has gutters too. What tells it apart is that its cells are level and short, or are drawn row by row.

use std::collections::BTreeMap;

use super::fragments::{Fragment, Line, by_turn, rows};
use super::page::Page;
use super::rows::arrange;
use super::rules::Rules;
use crate::body::references::is_list_name;
use crate::pattern;

/// The lines of one column, or the cells of one table.
pub(super) type Region = Vec<Fragment>;

const MAX_CUTS: usize = 8;
const MAX_CAPTION_LINES: usize = 3;
const MAX_GUTTERS: usize = 8;

pub(super) fn in_reading_order(page: &Page) -> Vec<Region> {
    let mut regions = Vec::new();
    for (turn, group) in by_turn(&page.fragments) {
        cut(group, MAX_CUTS, &Rules::new(&page.segments, turn, page.size, page.is_mirrored), &mut regions);
    }
    regions
}

/// Whether `text` opens as a table's caption does, and not as a sentence about the table.
pub(super) fn is_caption(text: &str) -> bool {
    pattern!(r"^(?i:tab(?:le|elle|la|leau)?) ?[0-9IVX]+\b(?:$|[^ ]| [^\p{Ll}])").is_match(text)
}

/// A stretch of the page from side to side. Only one that is read as two columns has a `right`.
struct Band<'a> {
    left: Vec<&'a Fragment>,
    right: Vec<&'a Fragment>,
}

fn cut(fragments: Vec<&Fragment>, cuts_left: usize, rules: &Rules, regions: &mut Vec<Region>) {
    let in_columns =
        |bands: &Vec<Band>| -> usize { bands.iter().map(|band| bytes(&band.left).min(bytes(&band.right))).sum() };
    let rows = rows(fragments);
    let best =
        gutters(&rows).into_iter().filter(|_| cuts_left > 0).map(|x| bands(&rows, x, rules)).max_by_key(in_columns);
    match best.filter(|bands| in_columns(bands) > 0) {
        Some(bands) => {
            for side in bands.into_iter().flat_map(|band| [band.left, band.right]).filter(|side| !side.is_empty()) {
                cut(side, cuts_left - 1, rules, regions);
            }
        }
        None => regions.push(region(&rows, rules)),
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

fn bands<'a>(rows: &[Vec<&'a Fragment>], gutter: f32, rules: &Rules) -> Vec<Band<'a>> {
    let tables = rules.tables_across(gutter);
    let reaches_across = |row: &Vec<&Fragment>| {
        row.iter().any(|fragment| fragment.left < gutter && fragment.right > gutter)
            || tables.iter().any(|table| table.contains(&row[0].y))
    };
    // A wide table's caption may be too short to cross, but it belongs to the table and not to the left column.
    let captions: Vec<_> = (0..rows.len())
        .filter(|at| is_caption(&rows[*at][0].text))
        .filter_map(|at| {
            let mut under = rows[at..].iter().take(MAX_CAPTION_LINES + 1);
            let table = under.find(|row| reaches_across(row) || row[row.len() - 1].left > gutter)?;
            reaches_across(table).then(|| rows[at][0].y..table[0].y)
        })
        .collect();
    let crosses = |row: &Vec<&Fragment>| reaches_across(row) || captions.iter().any(|it| it.contains(&row[0].y));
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
        // A wide table above, below or between the columns need not cross their gutter.
        let parts: Vec<_> = run.chunk_by(|above, below| below[0].y - above[0].y < 2.5 * below[0].size).collect();
        // Whether the part may be such a table, and whether it surely is one.
        let judge = |part: &&[Vec<&Fragment>]| {
            let (left, right): (Vec<_>, Vec<_>) = part.iter().flatten().partition(|fragment| fragment.left < gutter);
            if left.is_empty() || right.is_empty() || part.len() == run.len() {
                return (false, false);
            }
            let has_cells = part.iter().any(|row| row.len() > 2);
            let is_sure = (has_cells || part.len() > 2 && !is_prose(&right)) && are_rows(&left, &right);
            (is_sure || has_cells && !is_prose(&left) && !is_prose(&right), is_sure)
        };
        let judged: Vec<(bool, bool)> = parts.iter().map(judge).collect();
        let first = judged.iter().take_while(|(may_be, _)| *may_be).count();
        let end = parts.len() - judged.iter().rev().take_while(|(may_be, _)| *may_be).count();
        let is_table = |at: &usize| !(first..end).contains(at) || judged[*at].1;
        let mut rest = run;
        for alike in (0..parts.len()).collect::<Vec<_>>().chunk_by(|one, next| is_table(one) == is_table(next)) {
            let (rows, after) = rest.split_at(alike.iter().map(|at| parts[*at].len()).sum());
            add(rows, !is_table(&alike[0]) && !crosses(&run[0]));
            rest = after;
        }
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
    if are_rows(left, right) {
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

/// Whether the sides are the halves of a table's rows, however they are drawn.
fn are_rows(left: &[&Fragment], right: &[&Fragment]) -> bool {
    let mut sides = [left, right].map(|side| rows(side.iter().copied()));
    sides.sort_by_key(Vec::len);
    let [short, long] = &sides;
    let beside = |row: &[&Fragment]| {
        let at = long.partition_point(|other| other[0].y < row[0].y - 0.25 * row[0].size);
        long.get(at).filter(|other| other[0].y < row[0].y + 0.25 * row[0].size)
    };
    let level: Vec<_> = short.iter().filter_map(|row| Some([row, beside(row)?])).collect();
    // The number in front of a list's item is no cell, and long lines side by side are further columns.
    let has_cells = |row: &&Vec<&Fragment>| {
        let cells = &row[usize::from(row[0].is_value())..];
        row[row.len() - 1].is_value() || cells.len() > 1 && cells.iter().any(|cell| cell.width() < 9.0 * cell.size)
    };
    let is_label = |row: &&Vec<&Fragment>| row.len() == 1 && row[0].width() < 4.0 * row[0].size;
    let runs_on = |side: &[&Fragment]| {
        let inside = side.iter().filter(|line| line.text.starts_with(|c: char| c.is_alphabetic() && !c.is_uppercase()));
        is_prose(side) && inside.count() > side.len() / 8
    };
    let are_most = |count: usize| 4 * count >= 3 * short.len();
    are_most(level.len())
        && (are_most(level.iter().filter(|pair| pair.iter().any(|row| has_cells(row) || is_label(row))).count())
            || level.len() > 2 && !runs_on(left) && !runs_on(right))
}

fn is_prose(side: &[&Fragment]) -> bool {
    let lines: Vec<&Fragment> = side.iter().copied().filter(|line| line.width() > 9.0 * line.size).collect();
    lines.len() >= 2 && 2 * bytes(&lines) > bytes(side)
}

fn bytes(fragments: &[&Fragment]) -> usize {
    fragments.iter().map(|fragment| fragment.text.len()).sum()
}

fn region(rows: &[Vec<&Fragment>], rules: &Rules) -> Region {
    let lines: Vec<Line> =
        (0..rows.len()).map(|at| joined(&rows[at], &rows[at.saturating_sub(1)..rows.len().min(at + 2)])).collect();
    arrange(&lines, rules)
}

/// A row with the fragments joined that only a wide space parts, or that follow the marker of a list's item.
fn joined(row: &[&Fragment], near: &[Vec<&Fragment>]) -> Line {
    let marker =
        pattern!(r"^(?:[•✓☐☒–*-]|\[?[0-9]{1,3}(?:\.[0-9]{1,2})*[.)\]]|\(?[a-zA-Z][.)]|\([0-9ivx]+\)|[IVX]+\.)$");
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
            !(fragment.is_walled && is_drawn_next)
                && (gap < 0.5
                    || is_marker && gap < 3.5
                    || is_drawn_next && !(last.is_value() && fragment.is_value()) && is_in_prose())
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

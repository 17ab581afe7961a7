//! Parts the tables that stand side by side. An empty column alone does not part them, as it may be a spacer.

use std::collections::BTreeSet;
use std::ops::Range;

use super::header::SAMPLE_ROWS;
use super::row::{Row, block_ranges, folded, is_day, is_word, mostly};

/// How many of a table's first columns are compared with what stands to its right.
const COMPARED_COLUMNS: usize = 40;

/// Runs of `rows`, each with the cells of its tables from left to right. One that has a single table lists none.
pub(super) fn areas<'a>(rows: &'a [Row], columns: &[usize]) -> Vec<(&'a [Row], Vec<Range<usize>>)> {
    let blocks: Vec<_> = block_ranges(rows).collect();
    let block = |at: usize| &rows[blocks[at].clone()];
    let (mut areas, mut used_above) = (Vec::new(), BTreeSet::new());
    // The first block that is in no area yet, and the one that is looked at.
    let (mut free, mut at) = (0, 0);
    while at < blocks.len() {
        let own = used(block(at));
        let cuts = cuts(block(at), &own, columns, &used_above);
        used_above.extend(own);
        at += 1;
        let Some(&first) = cuts.first() else { continue };
        let is_clear = |rows: &[Row]| {
            let is_gap =
                |cut: usize| columns[cut] > columns[cut - 1] + 1 || rows.iter().all(|row| row.cell(cut - 1).is_empty());
            cuts.iter().all(|&cut| is_gap(cut) && !rows.iter().any(|row| row.is_copy(cut)))
        };
        let is_left = |rows: &[Row]| rows.iter().all(|row| row.width() <= first);
        let is_titles = |rows: &[Row]| rows.len() < 3 && rows.iter().all(|row| row.amounts() == 0);
        let above = (free..at - 1).rev().map(block);
        let top = at - 1 - above.take_while(|rows| is_clear(rows) && (is_left(rows) || is_titles(rows))).count();
        // A block with a header across the gap is judged by itself.
        let is_across = |rows: &[Row]| header(rows).is_some_and(|row| row.indent() < first && row.width() > first);
        let is_alike = |rows: &[Row]| self::cuts(rows, &used(rows), columns, &BTreeSet::new()).contains(&first);
        at += (at..blocks.len()).map(block).take_while(|it| is_clear(it) && (!is_across(it) || is_alike(it))).count();
        areas.extend((free < top).then(|| (&rows[blocks[free].start..blocks[top].start], Vec::new())));
        let edges: Vec<usize> = [0].into_iter().chain(cuts).chain([columns.len()]).collect();
        areas.push((&rows[blocks[top].start..blocks[at - 1].end], edges.windows(2).map(|it| it[0]..it[1]).collect()));
        free = at;
    }
    areas.extend(blocks.get(free).map(|block| (&rows[block.start..], Vec::new())));
    areas
}

fn used(block: &[Row]) -> Vec<usize> {
    let mut is_used = vec![false; block.iter().map(|row| row.cells.len()).max().unwrap_or(0)];
    for (at, cell) in block.iter().flat_map(|row| row.cells.iter().enumerate()) {
        is_used[at] |= !cell.is_empty();
    }
    (0..is_used.len()).filter(|at| is_used[*at]).collect()
}

/// The first cell of each of a block's tables but the first. It has the `used` cells.
fn cuts(block: &[Row], used: &[usize], columns: &[usize], used_above: &BTreeSet<usize>) -> Vec<usize> {
    let side = |cells: Range<usize>| -> Vec<Row> {
        let cells = cells.start..cells.end.min(cells.start + COMPARED_COLUMNS);
        block.iter().take(SAMPLE_ROWS).filter_map(|row| row.part(cells.clone())).collect()
    };
    let (mut cuts, mut left) = (Vec::new(), 0..0);
    for run in used.chunk_by(|left, right| columns[*left] + 1 == columns[*right]).filter(|_| block.len() > 1) {
        let right = run[0]..run[run.len() - 1] + 1;
        let is_cut = left.len() > 1 && right.len() > 1 && !block.iter().any(|row| row.is_copy(right.start)) && {
            let own = side(left.clone());
            // A column that the rows above fill may just be empty in these.
            let is_gap = used_above.range(left.end..right.start).next().is_none() || names(&own).next().is_some();
            is_gap && are_apart(&own, &side(right.clone()))
        };
        cuts.extend(is_cut.then_some(right.start));
        left = if is_cut || left.is_empty() { right } else { left.start..right.end };
    }
    cuts
}

/// The rows at the top that may be names, with their indexes.
fn names(rows: &[Row]) -> impl Iterator<Item = (usize, &Row)> {
    let is_text = |row: &Row| row.amounts() == 0 && !row.own().any(|(_, cell)| is_day(cell));
    let top = rows.iter().enumerate().take(5).take_while(move |(_, row)| row.is_lone() || is_text(row));
    top.filter(|(_, row)| !row.is_lone())
}

/// The first row that has names above numbers.
fn header(rows: &[Row]) -> Option<&Row> {
    names(rows).find(|(at, row)| row.heads_numbers(&rows[at + 1..])).map(|(_, row)| row)
}

fn are_apart(left: &[Row], right: &[Row]) -> bool {
    let with_amounts =
        |rows: &[Row]| -> Vec<usize> { rows.iter().filter(|row| row.amounts() > 0).map(|row| row.number).collect() };
    let (on_left, on_right) = (with_amounts(left), with_amounts(right));
    let records = left.iter().filter(|row| !row.is_lone() || on_right.contains(&row.number));
    let Some(label) = records.map(Row::indent).min() else { return false };
    let repeats = |(_, own): (usize, &Row)| {
        names(right).any(|(_, other)| {
            let [names, others] = [own, other].map(|row| row.own().map(|(_, it)| folded(it)).collect::<Vec<_>>());
            let is_sure = names.len() > 2 || !on_right.is_empty();
            own.indent() == label
                && other.indent() == 0
                && (names[0] == others[0] && is_word(own.cell(label)) || is_sure && names[1..] == others[1..])
        })
    };
    if names(left).any(repeats) {
        return true;
    }
    let Some(&left_end) = on_left.last().filter(|_| on_left != on_right) else { return false };
    let is_among = |header: Option<&Row>, rows: &[usize]| header.is_some_and(|row| rows.contains(&row.number));
    // The right side starts lower, and nothing names its columns.
    let is_unnamed = header(left).zip(right.first()).is_some_and(|(names, top)| top.number > names.number + 1);
    let has_labels = mostly(right, 0, is_word);
    // Formulas may be filled down past the last record, and the last records may lack their last values.
    let is_longer = on_right.last().is_some_and(|end| *end > left_end + 1) && (has_labels || header(left).is_none());
    let is_short = 2 * on_right.len() <= on_left.len() && on_right.windows(2).all(|pair| pair[0] + 1 == pair[1]);
    is_among(header(right), &on_left)
        || is_among(header(left), &on_right)
        || header(right).is_some_and(|names| left.first().is_some_and(|top| top.number > names.number + 1))
        || is_unnamed
        || is_longer
        || has_labels && !on_right.is_empty() && (is_short || header(right).is_some() && names(left).next().is_none())
}

//! Finds which lines make one row of a table, and which of their fragments make one cell.
//!
//! What is level is always in one row. A line joins the row above only on evidence, since a row that is split in two
//! misquotes nothing, and two rows that are merged do. The order of drawing is such evidence, but never places a value.

use std::collections::HashMap;
use std::ops::Range;

use super::fragments::{Fragment, Line, Place};
use super::hyphens::is_broken;
use super::rules::Rules;
use super::strokes::{Stroke, has_stacked_values};
use crate::pattern;

/// No row is taller, so that a page's time stays in step with its lines.
const MAX_ROW_LINES: usize = 60;

/// The fragments of `lines` in reading order, each with its [`Place`].
pub(super) fn arrange(lines: &[Line], rules: &Rules) -> Vec<Fragment> {
    let mut arranged = Vec::new();
    for run in runs(lines) {
        let table = Table::new(&lines[run], rules);
        for row in table.rows().iter().flat_map(|row| row.parts(table.lines)) {
            let cells = cells(&row);
            if cells.len() == 1 {
                arranged.extend(row.iter().flatten().cloned());
                continue;
            }
            for (column, cell) in cells.into_iter().enumerate() {
                let opening = if column == 0 { Place::OpensRow } else { Place::OpensCell };
                let places = std::iter::once(opening).chain(std::iter::repeat(Place::InCell));
                arranged.extend(cell.into_iter().zip(places).map(|(fragment, place)| fragment.placed(place)));
            }
        }
    }
    arranged
}

/// The lines in stretches, parted at wide gaps and around headings and prose that runs across a table's columns.
fn runs(lines: &[Line]) -> Vec<Range<usize>> {
    let split: Vec<usize> = (0..lines.len()).filter(|at| lines[*at].len() > 1).collect();
    let is_prose = |at: usize| {
        let next = split.partition_point(|row| *row < at);
        let near = split[next.saturating_sub(1)..split.len().min(next + 1)].iter().map(|row| &lines[*row]);
        let distance = |row: &Line| (row[0].y - lines[at][0].y).abs();
        let nearest = near.min_by(|one, other| distance(one).total_cmp(&distance(other)));
        let is_apart = |row: &Line| {
            let is_heading = lines[at][0].size > 1.2 * row[0].size;
            is_heading || row[..2].iter().all(|cell| cell.overlaps(&lines[at][0]))
        };
        lines[at].len() == 1 && nearest.is_none_or(is_apart)
    };
    let mut runs: Vec<Range<usize>> = Vec::new();
    for at in 0..lines.len() {
        match runs.last_mut() {
            Some(run) if !is_prose(at) && !is_prose(at - 1) && drop_to(lines, at) < 4.0 => run.end += 1,
            _ => runs.push(at..at + 1),
        }
    }
    runs
}

/// How far line `at` lies under the one before it, in units of the font's size.
fn drop_to(lines: &[Line], at: usize) -> f32 {
    let (above, line) = (&lines[at - 1][0], &lines[at][0]);
    (line.y - above.y) / above.size.max(line.size)
}

struct Row {
    lines: Range<usize>,
    /// Where each of the shorter rows starts, in the order of drawing, that lie beside its tall cells.
    inner: Vec<usize>,
}

impl Row {
    /// Its own lines, and those of each inner row.
    fn parts(&self, table: &[Line]) -> Vec<Vec<Line>> {
        let part = |part: usize| {
            let is_in = |cell: &&Fragment| self.inner.partition_point(|start| *start <= cell.order) == part;
            table[self.lines.clone()].iter().map(|line| line.iter().filter(is_in).cloned().collect()).collect()
        };
        (0..=self.inner.len()).map(part).collect()
    }
}

struct Table<'a> {
    lines: &'a [Line],
    /// For each line, whether a rule parts it from the one above.
    is_ruled: Vec<bool>,
    /// For each line, whether a rule or more than the least leading does.
    is_apart: Vec<bool>,
    /// For each line, whether it has a cell in the first column and others beside it.
    is_keyed: Vec<bool>,
    all_keyed: usize,
}

impl<'a> Table<'a> {
    fn new(lines: &'a [Line], rules: &Rules) -> Self {
        let is_ruled: Vec<bool> =
            (0..lines.len()).map(|at| at > 0 && rules.part(lines[at - 1][0].y, &lines[at])).collect();
        let stacked = |at: usize| {
            let above = lines[at.saturating_sub(2)..at].iter().flatten();
            let over = above.filter(|above| lines[at].iter().any(|cell| cell.overlaps(above)));
            over.map(|above| lines[at][0].y - above.y).fold(f32::MAX, f32::min)
        };
        let leading = (1..lines.len()).map(stacked).fold(f32::MAX, f32::min);
        let is_apart = |at: usize| {
            at == 0 || is_ruled[at] || drop_to(lines, at) > 1.7 || lines[at][0].y - lines[at - 1][0].y > 1.15 * leading
        };
        let split = lines.iter().filter(|line| line.len() > 1);
        let second_column = split.map(|line| line[1].left).fold(f32::MAX, f32::min);
        let is_keyed: Vec<bool> =
            lines.iter().map(|line| line.len() > 1 && line[0].left < second_column - line[0].size).collect();
        let all_keyed = is_keyed.iter().filter(|is_keyed| **is_keyed).count();
        Self { lines, all_keyed, is_apart: (0..lines.len()).map(is_apart).collect(), is_ruled, is_keyed }
    }

    fn rows(&self) -> Vec<Row> {
        let strokes = Stroke::all(self.lines);
        let mut drawn: HashMap<usize, Row> =
            (0..strokes.len()).filter_map(|at| self.drawn_row(&strokes[at..])).map(|it| (it.lines.start, it)).collect();
        let mut rows: Vec<Row> = Vec::new();
        let mut at = 0;
        while at < self.lines.len() {
            let next = drawn.remove(&at).unwrap_or(Row { lines: at..at + 1, inner: Vec::new() });
            at = next.lines.end;
            match rows.last_mut().filter(|row| row.inner.is_empty() && next.inner.is_empty()) {
                Some(row) if self.goes_on(row.lines.clone(), next.lines.clone()) => row.lines.end = at,
                _ => rows.push(next),
            }
        }
        rows
    }

    /// The row of several lines that the first of `strokes` draws, if the page bears that out.
    fn drawn_row(&self, strokes: &[Stroke]) -> Option<Row> {
        let stroke = &strokes[0];
        let (first, [stacked, wrapped]) = (stroke.cells[0][0], stroke.tall_cells());
        // Values one under the other are rows, unless few of the cells have them and more cells follow.
        let are_rows = stacked > wrapped.max(1) || has_stacked_values(stroke.cells.last()?);
        if stroke.cells.len() < 2 || stacked + wrapped == 0 || are_rows || stroke.lines.len() > MAX_ROW_LINES {
            return None;
        }
        let (mut lines, mut count, mut inner) = (stroke.lines.clone(), stroke.fragments(), Vec::new());
        for next in strokes[1..].iter().take_while(|_| stacked + wrapped > 1) {
            let opening = next.cells[0][0];
            if !lines.contains(&next.lines.start)
                || next.lines.start == lines.start
                || next.cells.len() < 2
                || opening.left < first.right
            {
                break;
            }
            (lines.end, count) = (lines.end.max(next.lines.end), count + next.fragments());
            inner.push(opening.order);
        }
        let (keyed, all) = (self.keyed(lines.clone()), &self.lines[lines.clone()]);
        // A table that is drawn column by column looks like one tall row.
        let is_whole_table = keyed > 1 && 2 * keyed >= self.all_keyed && 3 * keyed >= 2 * lines.len();
        // A row that has only its first cell looks like the first line of the next row's.
        let is_label = all.len() > 1 && all[0][0].order == first.order && self.is_label(lines.clone());
        let is_row = !is_whole_table
            && !is_label
            && count == all.iter().map(Vec::len).sum::<usize>()
            && !self.is_ruled[lines.start + 1..lines.end].contains(&true)
            && !all.windows(2).any(|pair| spans(&pair[0], &pair[1]) && pair[0].len() > 1);
        is_row.then_some(Row { lines, inner })
    }

    /// Whether the first of these lines stands alone in the first column, and does not go on in the second.
    fn is_label(&self, lines: Range<usize>) -> bool {
        let ([label], [next, beside @ ..]) = (&self.lines[lines.start][..], &self.lines[lines.start + 1][..]) else {
            return false;
        };
        let word = next.text.split(' ').next().unwrap_or_default();
        let word_width = next.width() * word.len() as f32 / next.text.len() as f32;
        let had_room = beside.first().is_some_and(|cell| label.right + word_width + 3.0 * label.size < cell.left);
        let is_alike = label.is_bold() == next.is_bold() && label.is_italic() == next.is_italic();
        label.overlaps(next) && !wraps(label, next) && (had_room || !is_alike || !self.is_set_apart(lines))
    }

    fn keyed(&self, lines: Range<usize>) -> usize {
        self.is_keyed[lines].iter().filter(|is_keyed| **is_keyed).count()
    }

    /// Whether rules or spacing mark these lines off from the other rows of the table.
    fn is_set_apart(&self, lines: Range<usize>) -> bool {
        self.is_apart[lines.start] && self.is_apart.get(lines.end) != Some(&false) && self.keyed(lines) < self.all_keyed
    }

    /// Whether the lines `next` belong to `row`, which is right above them.
    fn goes_on(&self, row: Range<usize>, next: Range<usize>) -> bool {
        let (above, below) = (&self.lines[row.clone()], &self.lines[next.clone()]);
        let drop = drop_to(self.lines, next.start);
        if self.is_ruled[next.start] || drop > 2.0 || row.len() > MAX_ROW_LINES || clash(above, below) {
            return false;
        }
        // Cells of different heights that are centred in their row.
        let last = &above[above.len() - 1];
        if drop < 0.9 && !below[0].iter().any(|cell| last.iter().any(|it| it.overlaps(cell))) {
            return true;
        }
        // Cells that stand at the foot of a row that spacing or rules set apart.
        let reach = self.lines.len().min(next.start + MAX_ROW_LINES);
        let end = (next.start + 1..reach).find(|at| self.is_apart[*at]).unwrap_or(reach);
        let is_one_row = !self.is_apart[row.start + 1..=next.start].contains(&true)
            && self.keyed(row.start..end) == 1
            && self.is_set_apart(row.start..end);
        if is_one_row && self.keyed(row.clone()) == 0 {
            let is_label =
                self.is_keyed[next.start] && self.is_label(row.start..end) && below[0][0].overlaps(&above[0][0]);
            return !is_label && !spans(&below[0], last);
        }
        let Some(key) = above.iter().flatten().min_by(|one, other| one.left.total_cmp(&other.left)) else {
            return false;
        };
        let over = |cell: &Fragment| above.iter().flatten().rfind(|it| it.overlaps(cell));
        let cells: Vec<&Fragment> = below.iter().flatten().collect();
        let has_cells = above.iter().flatten().any(|cell| cell.left > key.right);
        let is_nearer_next = next.end < self.lines.len()
            && !self.is_ruled[next.end]
            && (0.9..0.85 * drop).contains(&drop_to(self.lines, next.end));
        let is_heading = cells[0].is_bold() && over(cells[0]).is_none_or(|it| !it.is_bold());
        if !has_cells || is_nearer_next || is_heading {
            return false;
        }
        let is_wrapped = |cell: &&Fragment| {
            let opening = above.iter().flatten().find(|it| it.overlaps(cell));
            opening.into_iter().chain(over(cell)).any(|it| wraps(it, cell))
        };
        if cells.iter().any(|cell| cell.left < key.right) {
            return cells.len() == 1 && (is_one_row || is_wrapped(&cells[0]));
        }
        // A statement gives a day's date once, and its other entries have only their amounts to tell them.
        let has_amount = above.iter().flatten().any(|cell| cell.left > key.right && is_amount(cell));
        let is_entry = has_amount && cells.iter().any(|cell| is_amount(cell));
        !is_entry
            && (below[0].iter().filter(|cell| over(cell).is_some()).count() <= 1
                || below[0].iter().all(|cell| is_wrapped(&cell)))
    }
}

fn is_amount(cell: &Fragment) -> bool {
    cell.is_value()
        && cell.text.contains(char::is_numeric)
        && !pattern!(r"[0-9]+[./-][0-9]+[./-][0-9]|^[0-9]+ \p{Lu}\p{Ll}").is_match(&cell.text)
}

/// Whether `line` reads as the rest of `above`.
fn wraps(above: &Fragment, line: &Fragment) -> bool {
    is_broken(&above.text)
        || above.text.ends_with([',', '/', '&'])
        || line.text.starts_with(|c: char| c.is_lowercase() || c == '(')
            && above.text.contains(' ')
            && !above.text.starts_with(char::is_lowercase)
}

/// Whether the lines cannot be one row: a value lies under another, or a cell over two.
fn clash(above: &[Line], below: &[Line]) -> bool {
    let stacks = |upper: &Line, lower: &Line| {
        upper.iter().any(|cell| lower.iter().any(|it| it.overlaps(cell) && it.is_value() && cell.is_value()))
    };
    above.iter().any(|upper| below.iter().any(|lower| spans(upper, lower) || stacks(upper, lower)))
}

/// Whether a cell of `line` reaches over two of `other`.
fn spans(line: &Line, other: &Line) -> bool {
    line.iter().any(|cell| other.iter().filter(|it| it.overlaps(cell)).count() > 1)
}

/// The cells of a row from left to right, each with its fragments from the top down.
fn cells(row: &[Line]) -> Vec<Vec<&Fragment>> {
    let mut cells: Vec<Vec<&Fragment>> = Vec::new();
    for line in row {
        // Only earlier lines open the cells that this line adds to.
        let open = cells.len();
        for fragment in line {
            match cells[..open].iter_mut().find(|cell| cell.iter().any(|it| it.overlaps(fragment))) {
                Some(cell) => cell.push(fragment),
                None => cells.push(vec![fragment]),
            }
        }
    }
    cells.sort_by(|one, other| one[0].left.total_cmp(&other[0].left));
    cells
}

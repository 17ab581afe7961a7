//! The lines that are drawn on a page, which tell where a table's rows end.

use std::ops::Range;

use super::fragments::Fragment;
use super::geometry::{Segment, length, turned};

/// Shorter lines are parts of letters and charts.
const MIN_LENGTH: f32 = 8.0;

/// Rules that are further apart may have columns of prose between them.
const MAX_ROW_HEIGHT: f32 = 120.0;

/// The height, left and right of each of `segments` that is level, from the top down.
pub(super) fn level_lines(segments: impl Iterator<Item = Segment>) -> Vec<[f32; 3]> {
    let level = |[[x, y], [other_x, other_y]]: Segment| {
        ((y - other_y).abs() < 1.0).then_some([y, x.min(other_x), x.max(other_x)])
    };
    let mut lines: Vec<_> = segments.filter_map(level).collect();
    lines.sort_by(|one, other| one[0].total_cmp(&other[0]));
    lines
}

/// A page's [`level_lines`].
pub(super) struct Rules(Vec<[f32; 3]>);

impl Rules {
    /// Those of `segments` that are level beside text of this `turn`, on a page of this `size`.
    pub fn new(segments: &[Segment], turn: u16, size: [f32; 2], is_mirrored: bool) -> Self {
        let upright = |ends: &Segment| {
            ends.map(|end| turned(end, turn, size)).map(|[x, y]| [if is_mirrored { -x } else { x }, y])
        };
        Self(level_lines(segments.iter().filter(|ends| length(ends) > MIN_LENGTH).map(upright)))
    }

    /// The heights between which a ruled table lies across `gutter`: rules that follow closely, three or more.
    pub fn tables_across(&self, gutter: f32) -> Vec<Range<f32>> {
        // A rule is often drawn in pieces, one for each cell.
        let crosses = |pieces: &&[[f32; 3]]| {
            [gutter - 9.0, gutter + 9.0].iter().all(|x| pieces.iter().any(|[_, left, right]| left < x && x < right))
        };
        let level = self.0.chunk_by(|one, next| next[0] - one[0] < 3.0);
        let heights: Vec<f32> = level.filter(crosses).map(|pieces| pieces[0][0]).collect();
        let tables = heights.chunk_by(|one, next| next - one < MAX_ROW_HEIGHT).filter(|rules| rules.len() > 2);
        tables.map(|rules| rules[0]..rules[rules.len() - 1]).collect()
    }

    /// Whether a rule runs over every one of `cells`, under the baseline `above`. An underline lies closer to that.
    pub fn part(&self, above: f32, cells: &[Fragment]) -> bool {
        cells.iter().all(|cell| {
            let first = self.0.partition_point(|[y, ..]| *y < above + 0.18 * cell.size);
            let mut between = self.0[first..].iter().take_while(|[y, ..]| *y < cell.y - 0.5 * cell.size);
            between.any(|[_, left, right]| *left < cell.left + 1.0 && *right > cell.right - 1.0)
        })
    }
}

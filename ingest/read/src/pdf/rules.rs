//! The lines that are drawn on a page, which tell where a table's rows end.

use std::ops::Range;

use super::fragments::Fragment;
use super::geometry::{Matrix, chain, shift, turned};

/// The ends of a straight line.
pub(super) type Segment = [[f32; 2]; 2];

/// Shorter lines are parts of letters and charts.
const MIN_LENGTH: f32 = 8.0;
const MAX_THICKNESS: f32 = 2.5;

/// Rules that are further apart may have columns of prose between them.
const MAX_ROW_HEIGHT: f32 = 120.0;

/// The straight lines of a path that is not painted yet.
#[derive(Default)]
pub(super) struct Unpainted {
    pen: [f32; 2],
    /// Each with whether it is a side of a block. Filling one shades a line of text, and rules nothing.
    segments: Vec<(Segment, bool)>,
}

impl Unpainted {
    /// Moves to the last of `points`, by a line if `is_straight`.
    pub fn go_to(&mut self, points: &[f32], is_straight: bool, to_page: Matrix) {
        if let [.., x, y] = *points {
            let end = on_page([x, y], to_page);
            if is_straight {
                self.segments.push(([self.pen, end], false));
            }
            self.pen = end;
        }
    }

    pub fn rectangle(&mut self, corners: [f32; 8], to_page: Matrix) {
        let corner = |at: usize| on_page([corners[at % 4 * 2], corners[at % 4 * 2 + 1]], to_page);
        let sides = [0, 1, 2, 3].map(|at| [corner(at), corner(at + 1)]);
        let is_block = sides.iter().all(|side| length(side) > MAX_THICKNESS);
        self.segments.extend(sides.map(|side| (side, is_block)));
    }

    /// The lines that show when the path is ended by the instruction `paint`.
    pub fn painted(self, paint: &str) -> impl Iterator<Item = Segment> {
        let (is_painted, is_stroked) = (paint != "n", !paint.starts_with(['f', 'F']));
        let shown = self.segments.into_iter().filter(move |(_, is_block)| is_painted && (is_stroked || !is_block));
        shown.map(|(segment, _)| segment).filter(|segment| length(segment) > MIN_LENGTH)
    }
}

fn on_page([x, y]: [f32; 2], to_page: Matrix) -> [f32; 2] {
    let [.., x, y] = chain(shift(x, y), to_page);
    [x, y]
}

fn length([[x, y], [other_x, other_y]]: &Segment) -> f32 {
    (x - other_x).hypot(y - other_y)
}

/// The height, left and right of each level line, from the top down.
pub(super) struct Rules(Vec<[f32; 3]>);

impl Rules {
    /// Those of `segments` that are level beside text of this `turn`, on a page of this `size`.
    pub fn new(segments: &[Segment], turn: u16, size: [f32; 2], is_mirrored: bool) -> Self {
        let level = |ends: &Segment| {
            let [[x, y], [other_x, other_y]] = ends.map(|end| turned(end, turn, size));
            let [x, other_x] = [x, other_x].map(|x| if is_mirrored { -x } else { x });
            ((y - other_y).abs() < 1.0).then_some([y, x.min(other_x), x.max(other_x)])
        };
        let mut rules: Vec<_> = segments.iter().filter_map(level).collect();
        rules.sort_by(|one, other| one[0].total_cmp(&other[0]));
        Self(rules)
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

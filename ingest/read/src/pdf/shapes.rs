//! Tells a sign by its outline.
//!
//! Publishers' fonts of signs name their glyphs by number, or after the key that typed them: the minus is `two` in one
//! font and `C0` in the next. Only the outline says what a reader sees.

use ttf_parser::{GlyphId, OutlineBuilder, cff};

use super::geometry::{IDENTITY, NOWHERE, including};

type Point = [f32; 2];

/// How far an outline may stray from a sign's strokes, as a share of its width.
const TOLERANCE: f32 = 0.125;

/// Letters have more points than any sign.
const MAX_POINTS: usize = 64;

/// Each sign's strokes, from one point to another of a box of side 1.
const STROKES: [(char, &[[f32; 4]]); 9] = [
    ('+', &[[0.0, 0.5, 1.0, 0.5], [0.5, 0.0, 0.5, 1.0]]),
    ('×', &[[0.0, 0.0, 1.0, 1.0], [0.0, 1.0, 1.0, 0.0]]),
    ('±', &[[0.0, 0.6, 1.0, 0.6], [0.5, 0.2, 0.5, 1.0], [0.0, 0.03, 1.0, 0.03]]),
    ('±', &[[0.0, 0.52, 1.0, 0.52], [0.5, 0.05, 0.5, 1.0], [0.0, 0.03, 1.0, 0.03]]),
    ('<', &[[1.0, 0.97, 0.0, 0.5], [0.0, 0.5, 1.0, 0.03]]),
    ('≤', &[[1.0, 0.97, 0.0, 0.6], [0.0, 0.6, 1.0, 0.24], [0.0, 0.03, 1.0, 0.03]]),
    ('≤', &[[1.0, 0.97, 0.0, 0.62], [0.0, 0.62, 1.0, 0.26], [0.0, 0.38, 1.0, 0.03]]),
    ('=', &[[0.0, 0.12, 1.0, 0.12], [0.0, 0.88, 1.0, 0.88]]),
    ('∼', &[[0.0, 0.2, 0.25, 0.85], [0.25, 0.85, 0.75, 0.15], [0.75, 0.15, 1.0, 0.8]]),
];

/// A glyph's contours, in units of the font's size.
pub(super) struct Outline {
    contours: Vec<Vec<Point>>,
    unit: f32,
}

impl Outline {
    pub fn of(font: &cff::Table, glyph: GlyphId) -> Option<Self> {
        let mut outline = Self { contours: Vec::new(), unit: font.matrix().sx };
        font.outline(glyph, &mut outline).ok().map(|_| outline)
    }

    /// The sign that it draws, unless that is what `claimed`, the text that the file gives it, may look like.
    pub fn sign(&self, claimed: Option<&str>) -> Option<char> {
        let points = self.contours.concat();
        let [left, bottom, right, top] = including(NOWHERE, points.as_flattened(), IDENTITY);
        let (width, height) = (right - left, top - bottom);
        let is_any = |letters: &str| claimed.is_some_and(|text| letters.contains(text));
        // In Greek fonts the key `m` or `l` types a mu, and 5 µg is not 5 mg.
        if is_any("ml") {
            return (bottom < -0.12 && (0.35..0.58).contains(&top) && width > 0.35).then_some('μ');
        }
        let is_ring = self.contours.len() == 2 && (width - height).abs() < 0.04 && bottom > 0.3 && width < 0.4;
        if is_ring {
            return (!is_any("o")).then_some('°');
        } else if !(0.35..1.0).contains(&width) || height > 1.35 * width || points.len() > MAX_POINTS {
            return None;
        } else if height < 0.12 {
            let is_minus = self.contours.len() == 1 && bottom > 0.15 && top < 0.45;
            // A dash, unlike a minus, has no room at its ends.
            let is_dash = left < 0.02 && claimed.is_some_and(|text| text.contains(char::is_alphabetic));
            return (is_minus && !is_any("-")).then_some(if is_dash { '–' } else { '−' });
        }
        // The strokes of `>` are those of `<`, from the other side.
        let signs = STROKES.iter().flat_map(|(sign, strokes)| {
            let mirrored = [('<', '>'), ('≤', '≥')].into_iter().find(|(plain, _)| plain == sign);
            [Some((*sign, left, width)), mirrored.map(|(_, sign)| (sign, right, -width))].into_iter().flatten().map(
                move |(sign, start, run)| {
                    let place = |x: f32, y: f32| [start + x * run, bottom + y * height];
                    (sign, strokes.iter().map(|it| [place(it[0], it[1]), place(it[2], it[3])]).collect::<Vec<_>>())
                },
            )
        });
        let edges: Vec<[Point; 2]> =
            self.contours.iter().flat_map(|contour| contour.windows(2).map(|ends| [ends[0], ends[1]])).collect();
        let fits = signs.filter(|(sign, _)| matches!(sign, '=' | '∼') == (height < 0.65 * width));
        let (error, sign) = fits
            .map(|(sign, strokes)| (farthest(&edges, &strokes).max(farthest(&strokes, &edges)), sign))
            .min_by(|one, other| one.0.total_cmp(&other.0))?;
        let is_alike = sign == '×' && is_any("xX") || sign == '∼' && is_any("~");
        (error < TOLERANCE * width && !is_alike && (sign != '=' || self.contours.len() == 2)).then_some(sign)
    }

    fn add(&mut self, points: &[Point]) {
        if let Some(contour) = self.contours.last_mut() {
            contour.extend(points.iter().map(|point| point.map(|at| at * self.unit)));
        }
    }
}

/// A curve counts as the lines through its control points.
impl OutlineBuilder for Outline {
    fn move_to(&mut self, x: f32, y: f32) {
        self.contours.push(Vec::new());
        self.add(&[[x, y]]);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.add(&[[x, y]]);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.add(&[[x1, y1], [x, y]]);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.add(&[[x1, y1], [x2, y2], [x, y]]);
    }

    fn close(&mut self) {
        if let Some(contour) = self.contours.last_mut() {
            contour.extend(contour.first().copied());
        }
    }
}

/// How far the point of `lines` lies from `others` that lies farthest.
fn farthest(lines: &[[Point; 2]], others: &[[Point; 2]]) -> f32 {
    let along = |[from, to]: &[Point; 2], share: f32| [0, 1].map(|at| from[at] + share * (to[at] - from[at]));
    let distance = |point: Point, line @ [from, to]: &[Point; 2]| {
        let (run, rise) = (to[0] - from[0], to[1] - from[1]);
        let share = ((point[0] - from[0]) * run + (point[1] - from[1]) * rise) / (run * run + rise * rise).max(1e-9);
        let nearest = along(line, share.clamp(0.0, 1.0));
        (point[0] - nearest[0]).hypot(point[1] - nearest[1])
    };
    let points = lines.iter().flat_map(|line| [0.0, 0.33, 0.67, 1.0].map(|share| along(line, share)));
    points.map(|point| others.iter().map(|line| distance(point, line)).fold(f32::MAX, f32::min)).fold(0.0, f32::max)
}

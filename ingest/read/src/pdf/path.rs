//! A path that is being built: its straight lines, and the boxes that it would fill.

use super::geometry::{Bounds, IDENTITY, Matrix, NOWHERE, Segment, chain, including, length, shared, shift};

/// A thicker line is a bar, and neither a rule nor a stroke through text.
pub(super) const MAX_THICKNESS: f32 = 2.5;

/// A path of more parts is a drawing.
const MAX_BOXES: usize = 64;

/// The share of its bounds that a box with round corners fills. The control points of a circle enclose 0.9.
const MIN_BOX_AREA: f32 = 0.95;

#[derive(Default)]
pub(super) struct Path {
    /// The points of each part, control points included.
    parts: Vec<Vec<[f32; 2]>>,
    /// Each with whether it is a side of a block. Filling one shades a line of text, and rules nothing.
    segments: Vec<(Segment, bool)>,
}

impl Path {
    /// Follows the instruction `kind`, which moves, or draws a line or a curve, through `coordinates`.
    pub fn extend(&mut self, kind: &str, coordinates: &[f32], to_page: Matrix) {
        if kind == "m" || self.parts.is_empty() {
            self.parts.push(Vec::new());
        }
        let Some(part) = self.parts.last_mut() else { return };
        for &[x, y] in coordinates.as_chunks().0 {
            let [.., x, y] = chain(shift(x, y), to_page);
            self.segments.extend(part.last().filter(|_| kind == "l").map(|pen| ([*pen, [x, y]], false)));
            part.push([x, y]);
        }
    }

    pub fn rectangle(&mut self, corners: [f32; 8], to_page: Matrix) {
        self.extend("m", &corners, to_page);
        let Some(corners) = self.parts.last() else { return };
        let sides = [0, 1, 2, 3].map(|at| [corners[at], corners[(at + 1) % 4]]);
        let is_block = sides.iter().all(|side| length(side) > MAX_THICKNESS);
        self.segments.extend(sides.map(|side| (side, is_block)));
    }

    pub fn bounds(&self) -> Bounds {
        self.parts.iter().fold(NOWHERE, |bounds, part| including(bounds, part.as_flattened(), IDENTITY))
    }

    /// Its parts, if all are upright boxes. Boxes that overlap may be a frame around a hole.
    pub fn boxes(&self) -> Option<Vec<Bounds>> {
        let area = |[left, bottom, right, top]: Bounds| (right - left).max(0.0) * (top - bottom).max(0.0);
        let mut boxes: Vec<Bounds> = Vec::new();
        for part in self.parts.iter().filter(|part| part.len() > 2) {
            let bounds = including(NOWHERE, part.as_flattened(), IDENTITY);
            let edges = part.iter().zip(part.iter().cycle().skip(1));
            let enclosed: f32 = edges.map(|(from, to)| (to[0] - from[0]) * (from[1] + to[1] - 2.0 * bounds[1])).sum();
            let overlaps =
                boxes.iter().any(|other| area(shared(*other, bounds)) > 0.1 * area(bounds).min(area(*other)));
            if enclosed.abs() / 2.0 < MIN_BOX_AREA * area(bounds) || overlaps || boxes.len() == MAX_BOXES {
                return None;
            }
            boxes.push(bounds);
        }
        Some(boxes)
    }

    /// The lines that show when it is stroked, or else only filled.
    pub fn lines(&self, is_stroked: bool) -> impl Iterator<Item = Segment> {
        let shown = self.segments.iter().filter(move |(_, is_block)| is_stroked || !is_block);
        shown.map(|(segment, _)| *segment).filter(|segment| length(segment) > MAX_THICKNESS)
    }
}

//! Tells text that is drawn again over itself, a little to one side, to look bold or to cast a shadow.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::geometry::Matrix;

/// How far a copy may lie from the last, in units of the font's size and in points.
const REACH: f32 = 0.12;
const MAX_REACH: f32 = 4.0;

/// One drawing of a string. Whole strings are compared, since letters may coincide.
#[derive(Clone, Copy)]
pub(super) struct Print {
    digest: u64,
    start: [f32; 2],
    reach: f32,
}

impl Print {
    pub fn new(font: usize, codes: &[u8], [run_x, run_y, .., x, y]: Matrix, width: f32, scale: f32) -> Self {
        let mut hasher = DefaultHasher::new();
        (font, codes).hash(&mut hasher);
        // The second "l" of "all" is near the first, but not over it.
        let reach = (run_x.hypot(run_y) * (REACH * scale).min(0.45 * width)).min(MAX_REACH);
        Self { digest: hasher.finish(), start: [x, y], reach }
    }
}

/// Where each string of a page was drawn, by a digest of it and the square of the page that it starts in.
#[derive(Default)]
pub(super) struct Overprints(HashMap<(u64, [i32; 2]), Vec<[f32; 2]>>);

impl Overprints {
    /// Notes a string, and says whether it is a copy.
    pub fn repeats(&mut self, Print { digest, start: [x, y], reach }: Print) -> bool {
        let square = |at: f32| (at / (8.0 * MAX_REACH)).floor() as i32;
        let near = |at: f32| square(at - reach)..=square(at + reach);
        let mut squares = near(x).flat_map(|across| near(y).map(move |up| [across, up]));
        let is_copy = squares.any(|square| {
            let mut earlier = self.0.get(&(digest, square)).into_iter().flatten().rev();
            earlier.any(|[old_x, old_y]| (old_x - x).abs() <= reach && (old_y - y).abs() <= reach)
        });
        self.0.entry((digest, [square(x), square(y)])).or_default().push([x, y]);
        is_copy
    }
}

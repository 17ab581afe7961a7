//! The settings with which a page's next glyph or shape is drawn.

use std::rc::Rc;

use super::canvas::{Look, Paint};
use super::font::Font;
use super::geometry::{Bounds, Matrix, chain, shared, shift};
use super::ink::Ink;

#[derive(Clone, Default)]
pub(super) struct State {
    pub to_page: Matrix,
    /// Where the next glyph goes, and where its line began.
    pub pen: Matrix,
    pub line: Matrix,
    pub font: Option<Rc<Font>>,
    pub size: f32,
    pub letter_spacing: f32,
    pub word_spacing: f32,
    pub stretch: f32,
    pub leading: f32,
    pub rise: f32,
    /// How text is painted. Filled and stroked, 2, passes for bold, and 3 is not painted.
    pub mode: u8,
    /// Outside it nothing shows, such as the rest of a page that a figure was cropped from.
    pub clip: Bounds,
    /// Whether less shows than all of `clip`.
    pub is_clip_shaped: bool,
    pub ink: Ink,
    pub line_width: f32,
}

impl State {
    pub fn new_line(&mut self, x: f32, y: f32) {
        self.line = chain(shift(x, y), self.line);
        self.pen = self.line;
    }

    pub fn clip_to(&mut self, bounds: Bounds) {
        self.clip = shared(self.clip, bounds);
    }

    /// What a box is to the text under it.
    pub fn box_paint(&self) -> Paint {
        if self.ink.is_opaque() && !self.is_clip_shaped { Paint::Box(self.ink.colour()) } else { Paint::Other }
    }

    pub fn look(&self, font: &Font) -> Look {
        match self.ink.colour().filter(|_| self.mode == 0 && !font.is_drawn) {
            _ if self.mode == 3 || self.mode == 0 && self.ink.is_clear() => Look::Unpainted,
            Some(colour) => Look::Filled(colour),
            None => Look::Unknown,
        }
    }

    /// How thick a stroke is on the page.
    pub fn thickness(&self) -> f32 {
        self.line_width * (self.to_page[0] * self.to_page[3] - self.to_page[1] * self.to_page[2]).abs().sqrt()
    }

    pub fn advance(&mut self, distance: f32, font: &Font) {
        let step = if font.is_vertical { shift(0.0, -distance) } else { shift(distance * self.stretch, 0.0) };
        self.pen = chain(step, self.pen);
    }

    /// Where the next glyph goes on the page. One in a vertical line is placed as if it lay on its side.
    pub fn glyph(&self, font: &Font) -> Matrix {
        let (size, wide) = (self.size, self.size * self.stretch);
        let scaled =
            if font.is_vertical { [0.0, -size, size, 0.0, 0.0, 0.0] } else { [wide, 0.0, 0.0, size, 0.0, self.rise] };
        chain(chain(scaled, self.pen), self.to_page)
    }

    pub fn shows(&self, [run_x, run_y, up_x, up_y, across, up]: Matrix) -> bool {
        let [left, bottom, right, top] = self.clip;
        let (x, y, slack) = (across + 0.3 * (run_x + up_x), up + 0.3 * (run_y + up_y), 0.4 * run_x.hypot(run_y));
        (left - slack..right + slack).contains(&x) && (bottom - slack..top + slack).contains(&y)
    }
}

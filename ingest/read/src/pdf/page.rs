//! What was found on one page.

use super::fragments::Fragment;
use super::geometry::Segment;

/// About a line of text, where letters are drawn as their outlines.
const MIN_CURVES: usize = 300;

#[derive(Default)]
pub(super) struct Page {
    /// In the order in which they are drawn.
    pub fragments: Vec<Fragment>,
    /// Width and height.
    pub size: [f32; 2],
    /// Whether it reads from right to left, so that its fragments were mirrored.
    pub is_mirrored: bool,
    /// The straight lines that are drawn on it.
    pub segments: Vec<Segment>,
    pub pictures: usize,
    /// The share of it that pictures cover.
    pub covered: f32,
    /// How many curves it draws, which may be the outlines of letters.
    pub curves: usize,
    /// Its glyphs with and without a known text.
    pub known: usize,
    pub unknown: usize,
    /// How many letters it draws where they do not show.
    pub cropped: usize,
    /// How many letters a box covers, or have the colour of their ground.
    pub hidden: usize,
    /// Whether it has the unseen text that OCR lays over a scan.
    pub has_unseen_text: bool,
    pub is_damaged: bool,
    /// Whether its fragments are what Tesseract made of it.
    pub is_recognized: bool,
    /// Whether Tesseract doubted most of them.
    pub is_doubtful: bool,
}

impl Page {
    pub fn is_garbled(&self) -> bool {
        self.unknown > self.known.max(10)
    }

    /// Whether it may draw letters as their outlines.
    pub fn has_outlines(&self) -> bool {
        self.curves > MIN_CURVES
    }

    pub fn letters(&self) -> usize {
        self.fragments.iter().map(|fragment| fragment.letters).sum()
    }

    /// Its width and height, when it is turned so that text of this `turn` is upright.
    pub fn upright_size(&self, turn: u16) -> [f32; 2] {
        if turn % 180 == 90 { [self.size[1], self.size[0]] } else { self.size }
    }

    /// A picture has no size in points, so a scan's text is brought to that of ordinary print.
    pub fn scale_by(&mut self, factor: f32) {
        self.size = self.size.map(|side| side * factor);
        for it in &mut self.fragments {
            [it.left, it.right, it.y, it.size] = [it.left, it.right, it.y, it.size].map(|length| length * factor);
        }
    }
}

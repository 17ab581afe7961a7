//! Joins glyphs into fragments: the words of a line, up to a gap that may be a gutter or the edge of a cell.

use std::collections::HashSet;

use unicode_normalization::UnicodeNormalization;

use crate::words::mark_raised;

/// Gaps, in units of the font's size. Kerning stays under the first, and justified spaces mostly under the second.
const SPACE: f32 = 0.13;
const GUTTER: f32 = 0.95;

pub(super) struct Glyph<'a> {
    pub text: &'a str,
    /// Quarter turns from upright.
    pub turn: u8,
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub size: f32,
    pub is_bold: bool,
    pub is_italic: bool,
}

#[derive(Clone, Default)]
pub(super) struct Fragment {
    pub text: String,
    /// Its place in the order of drawing.
    pub order: usize,
    pub turn: u8,
    pub left: f32,
    pub right: f32,
    /// Its baseline, from the top of the page.
    pub y: f32,
    /// The size of most of its letters.
    pub size: f32,
    letters: usize,
    bold_letters: usize,
    italic_letters: usize,
}

impl Fragment {
    pub fn width(&self) -> f32 {
        self.right - self.left
    }

    pub fn is_bold(&self) -> bool {
        10 * self.bold_letters > 9 * self.letters
    }

    pub fn is_italic(&self) -> bool {
        10 * self.italic_letters > 8 * self.letters
    }

    pub fn is_level_with(&self, other: &Self) -> bool {
        (self.y - other.y).abs() < 0.55 * self.size.max(other.size)
    }

    /// Adds the fragment that follows it on its line.
    pub fn append(&mut self, next: &Self) {
        if next.left - self.right > SPACE * self.size.min(next.size) || next.left < self.right - self.size {
            self.text.push(' ');
        }
        self.text.push_str(&next.text);
        self.right = self.right.max(next.right);
        if next.letters > self.letters {
            (self.y, self.size) = (next.y, next.size);
        }
        self.letters += next.letters;
        self.bold_letters += next.bold_letters;
        self.italic_letters += next.italic_letters;
    }
}

/// A page's fragments so far.
#[derive(Default)]
pub(super) struct Fragments {
    all: Vec<Fragment>,
    /// Where the last glyph started, and whether a space has come since.
    last_left: f32,
    after_space: bool,
    /// The last glyph's baseline and size.
    last_line: (f32, f32),
    /// The lead that the open fragment's size has over other sizes, in glyphs.
    votes: usize,
}

impl Fragments {
    pub fn add(&mut self, glyph: &Glyph) {
        if glyph.text == " " {
            // A space that the next glyph is drawn back over is none, which the gap will show.
            self.after_space = true;
            return;
        }
        let continues = self.all.last().is_some_and(|open| {
            let (size, gap) = (open.size.max(glyph.size), glyph.x - open.right);
            open.turn == glyph.turn
                && (glyph.y - open.y).abs() < 0.6 * size
                && size < 2.2 * open.size.min(glyph.size)
                && (-1.5 * size..GUTTER * size).contains(&gap)
        });
        if !continues {
            let Glyph { turn, x, y, size, .. } = *glyph;
            self.all.push(Fragment { order: self.all.len(), turn, left: x, right: x, y, size, ..Fragment::default() });
            self.votes = 0;
        }
        let Some(open) = self.all.last_mut() else { return };
        let gap = (glyph.x - open.right) / open.size.max(glyph.size);
        let overlaps = continues && glyph.x + glyph.width / 2.0 < open.right;
        // A glyph that is drawn twice passes for bold.
        if overlaps && (glyph.x - self.last_left).abs() < 0.05 * glyph.size && open.text.ends_with(glyph.text) {
            return;
        }
        if gap > SPACE || self.after_space && gap > 0.03 {
            open.text.push(' ');
        }
        let (last_y, last_size) = std::mem::replace(&mut self.last_line, (glyph.y, glyph.size));
        if glyph.size < 0.9 * last_size && last_y - glyph.y > 0.15 * last_size {
            mark_raised(&mut open.text, glyph.text);
        }
        push(&mut open.text, glyph.text, overlaps);
        open.right = open.right.max(glyph.x + glyph.width);
        (self.last_left, self.after_space) = (glyph.x, false);
        if glyph.text.contains(char::is_alphanumeric) {
            if self.votes == 0 {
                (open.y, open.size) = (glyph.y, glyph.size);
            }
            self.votes = if (glyph.size - open.size).abs() < 0.1 { self.votes + 1 } else { self.votes - 1 };
            open.letters += 1;
            open.bold_letters += usize::from(glyph.is_bold);
            open.italic_letters += usize::from(glyph.is_italic);
        }
    }

    pub fn finish(mut self) -> Vec<Fragment> {
        let mut seen = HashSet::new();
        self.all.retain_mut(|fragment| {
            fragment.text = tidy(&fragment.text);
            let place = [fragment.left, fragment.y].map(|at| (at / 2.0).round() as i32);
            !fragment.text.is_empty() && seen.insert((fragment.text.clone(), place))
        });
        self.all
    }
}

/// TeX draws an accent and its letter as two glyphs, one over the other.
fn push(text: &mut String, glyph: &str, overlaps: bool) {
    let accent = |c: char| {
        let at = "`´ˆ˜¯˘˙¨˚˝ˇ¸˛".chars().position(|known| known == c)?;
        "\u{300}\u{301}\u{302}\u{303}\u{304}\u{306}\u{307}\u{308}\u{30a}\u{30b}\u{30c}\u{327}\u{328}".chars().nth(at)
    };
    if overlaps && let (Some(last), Some(next)) = (text.chars().next_back(), glyph.chars().next()) {
        let pair = accent(last).map(|mark| (next, mark)).or(accent(next).map(|mark| (last, mark)));
        if let Some((letter, mark)) = pair.filter(|(letter, _)| letter.is_alphabetic()) {
            text.pop();
            text.extend([if letter == 'ı' { 'i' } else { letter }, mark]);
            return;
        }
    }
    text.push_str(glyph);
}

fn tidy(text: &str) -> String {
    let words = text.split(' ').filter(|word| !word.is_empty());
    if text.is_ascii() {
        return words.collect::<Vec<_>>().join(" ");
    }
    // Hebrew and Arabic are drawn from left to right, like everything else.
    let runs_leftward = |text: &str| text.contains(|c| ('\u{590}'..='\u{6ff}').contains(&c));
    let mut words: Vec<String> =
        words.map(|word| if runs_leftward(word) { word.chars().rev().collect() } else { word.to_owned() }).collect();
    if 2 * words.iter().filter(|word| runs_leftward(word)).count() > words.len() {
        words.reverse();
        words.chunk_by_mut(|one, next| !runs_leftward(one) && !runs_leftward(next)).for_each(<[String]>::reverse);
    }
    words.join(" ").nfc().collect()
}

/// The fragments by line, from the top down and from left to right.
pub(super) fn rows<'a>(fragments: impl IntoIterator<Item = &'a Fragment>) -> Vec<Vec<&'a Fragment>> {
    let mut sorted: Vec<&Fragment> = fragments.into_iter().collect();
    sorted.sort_by(|one, other| one.y.total_cmp(&other.y));
    let mut rows: Vec<Vec<&Fragment>> = Vec::new();
    for fragment in sorted {
        match rows.last_mut() {
            Some(row) if fragment.y - row[0].y < 0.7 * row[0].size.min(fragment.size) => row.push(fragment),
            _ => rows.push(vec![fragment]),
        }
    }
    for row in &mut rows {
        row.sort_by(|one, other| one.left.total_cmp(&other.left));
    }
    rows
}

/// The size of most of the text, to the half point.
pub(super) fn usual_size(texts: impl IntoIterator<Item = (f32, usize)>) -> f32 {
    let mut bytes = std::collections::BTreeMap::new();
    for (size, length) in texts {
        *bytes.entry((size * 2.0).round() as u32).or_insert(0) += length;
    }
    bytes.into_iter().max_by_key(|(_, bytes)| *bytes).map_or(10.0, |(halves, _)| halves as f32 / 2.0)
}

//! Joins glyphs into fragments: the words of a line, up to a gap that may be a gutter or the edge of a cell.

use std::collections::{BTreeMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::direction::{as_typed, is_mostly_leftward, runs_leftward};
use crate::body::words::{mark_raised, push_struck};
use crate::pattern;

/// Gaps, in units of the font's size. Kerning stays under the first, and justified spaces mostly under the second.
const SPACE: f32 = 0.13;
const GUTTER: f32 = 0.95;

/// Tesseract has parted the columns itself, and gives small sizes to widely spaced type.
const RECOGNIZED_GUTTER: f32 = 2.2;

const ACCENTS: &str = "`´ˆ˜¯˘˙¨˚˝ˇ¸˛";

/// The text of a glyph whose font does not say what it shows.
pub(super) const UNKNOWN: &str = "\u{fffd}";

#[derive(Default)]
pub(super) struct Glyph {
    pub text: String,
    /// Degrees from upright.
    pub turn: u16,
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub size: f32,
    pub is_bold: bool,
    pub is_italic: bool,
    pub is_struck: bool,
    /// Whether the wall of a cell parts it from the glyph before.
    pub is_walled: bool,
}

impl Glyph {
    pub fn middle(&self) -> f32 {
        self.x + self.width / 2.0
    }
}

/// What a fragment is to a table.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Place {
    #[default]
    Outside,
    OpensRow,
    OpensCell,
    InCell,
}

#[derive(Clone, Default)]
pub(super) struct Fragment {
    pub text: String,
    /// Its place in the order of drawing.
    pub order: usize,
    pub turn: u16,
    pub left: f32,
    pub right: f32,
    /// Its baseline, from the top of the page.
    pub y: f32,
    /// The size of most of its letters.
    pub size: f32,
    pub place: Place,
    /// Whether the wall of a cell parts it from the fragment before.
    pub is_walled: bool,
    /// Whether it opens with a raised number, as a footnote does.
    pub opens_raised: bool,
    /// The raised numbers that follow its words, and so have no `^` in `text`.
    pub raised_after_words: Vec<String>,
    pub letters: usize,
    bold_letters: usize,
    italic_letters: usize,
}

/// Fragments that are level, from left to right.
pub(super) type Line = Vec<Fragment>;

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

    /// Whether it is a number, a code or a mark, as a table has in its cells.
    pub fn is_value(&self) -> bool {
        let count = |is: fn(char) -> bool| self.text.chars().filter(|c| is(*c)).count();
        let (digits, letters) = (count(char::is_numeric), count(char::is_alphabetic));
        digits >= letters
            || digits > 0 && letters <= 3
            || matches!(&*self.text, "Yes" | "No" | "yes" | "no" | "X" | "x")
    }

    /// Whether one lies over or under the other.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.left < other.right && other.left < self.right
    }

    pub fn placed(&self, place: Place) -> Self {
        Self { place, ..self.clone() }
    }

    /// Keeps the `raised` text that comes next from running into the number or the word before it.
    fn raise(&mut self, raised: &str) {
        let is_number = raised.starts_with(|c: char| c.is_ascii_digit());
        mark_raised(&mut self.text, raised);
        if is_number && pattern!("[0-9][.,%]$").is_match(&self.text) {
            self.text.push('^');
        } else if is_number && pattern!(r"\p{L}{3}\W?$").is_match(&self.text) {
            self.raised_after_words.push(raised.to_owned());
        } else if raised.starts_with(char::is_lowercase) && pattern!(r"\p{L}\p{Ll}$").is_match(&self.text) {
            self.text.push(' ');
        }
    }

    /// Adds the fragment that follows it on its line.
    pub fn append(&mut self, next: &Self) {
        if next.left - self.right > SPACE * self.size.min(next.size) || next.left < self.right - 0.4 * self.size {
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
    /// How steeply each glyph of a scan's unseen text falls.
    pub slopes: Vec<f32>,
    pub is_recognized: bool,
}

impl Fragments {
    pub fn add(&mut self, glyph: &Glyph) {
        if glyph.text == " " {
            // A space that the next glyph is drawn back over is none, which the gap will show.
            self.after_space = true;
            return;
        }
        let gutter = if self.is_recognized { RECOGNIZED_GUTTER } else { GUTTER };
        let continues = self.all.last().is_some_and(|open| {
            let (size, gap) = (open.size.max(glyph.size), glyph.x - open.right);
            // An accent or an index is drawn back over its letter. A letter that goes back belongs elsewhere.
            let is_letter = |c: char| (c.is_alphanumeric() || "./:,-%()".contains(c)) && !ACCENTS.contains(c);
            let goes_back = glyph.x < self.last_left - 0.15 * size
                && glyph.width > 0.0
                && (glyph.text.contains(runs_leftward)
                    || open.text.contains(runs_leftward)
                    || (glyph.y - self.last_line.0).abs() < 0.1 * size
                        && glyph.text.starts_with(is_letter)
                        && open.text.ends_with(is_letter));
            // Two numbers that are further apart than a digit is wide are in two cells, however narrow the table.
            let parts_numbers = gap > (0.55 * size).max(1.05 * glyph.width)
                && !self.is_recognized
                && open.text.ends_with(|c: char| c.is_ascii_digit())
                && glyph.text.starts_with(|c: char| c.is_ascii_digit());
            open.turn == glyph.turn
                && !parts_numbers
                && !glyph.is_walled
                && !goes_back
                && (glyph.y - open.y).abs() < 0.6 * size
                && size < 2.2 * open.size.min(glyph.size)
                && (-1.5 * size..gutter * size).contains(&gap)
        });
        if !continues {
            let Glyph { turn, x: left, y, size, is_walled, .. } = *glyph;
            let order = self.all.len();
            self.all.push(Fragment { order, turn, left, right: left, y, size, is_walled, ..Fragment::default() });
            self.votes = 0;
        }
        let Some(open) = self.all.last_mut() else { return };
        let gap = (glyph.x - open.right) / open.size.max(glyph.size);
        let overlaps = continues && glyph.middle() < open.right;
        // A glyph that is drawn twice passes for bold.
        if overlaps && (glyph.x - self.last_left).abs() < 0.05 * glyph.size && open.text.ends_with(&glyph.text) {
            return;
        }
        let space = if gap > SPACE || self.after_space && gap > 0.03 { " " } else { "" };
        let (last_y, last_size) = std::mem::replace(&mut self.last_line, (glyph.y, glyph.size));
        if glyph.is_struck && open.text.ends_with("~~") {
            push_struck(&mut open.text, &format!("{space}{}", glyph.text), true);
        } else if glyph.is_struck {
            open.text.push_str(space);
            push_struck(&mut open.text, &glyph.text, true);
        } else {
            open.text.push_str(space);
            if glyph.size < 0.9 * last_size && last_y - glyph.y > 0.15 * last_size {
                open.raise(&glyph.text);
            } else if last_size < 0.9 * glyph.size && glyph.y - last_y > 0.15 * glyph.size {
                open.opens_raised |= open.text.trim_end().parse::<u16>().is_ok();
            }
            push(&mut open.text, &glyph.text, overlaps);
        }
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

    /// The fragments, and whether the page reads from right to left. Such a page is mirrored, to read like others.
    pub fn finish(mut self) -> (Vec<Fragment>, bool) {
        let slope = self.slope();
        let mut seen = HashSet::new();
        self.all.retain_mut(|fragment| {
            keep_signs(&mut fragment.text);
            fragment.text = fragment.text.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
            fragment.y -= slope * fragment.left;
            let place = [fragment.left, fragment.y].map(|at| (at / 2.0).round() as i32);
            !fragment.text.is_empty() && seen.insert((fragment.text.clone(), place))
        });
        let mut is_leftward = false;
        if self.all.iter().any(|fragment| fragment.text.contains(runs_leftward)) {
            is_leftward = is_mostly_leftward(self.all.iter().map(|fragment| fragment.text.as_str()));
            self.all = stitched(&self.all);
        }
        for fragment in &mut self.all {
            if !fragment.text.is_ascii() {
                fragment.text = as_typed(&fragment.text, is_leftward).nfc().collect();
            }
            if is_leftward {
                (fragment.left, fragment.right) = (-fragment.right, -fragment.left);
            }
        }
        (self.all, is_leftward)
    }

    /// How crooked a scan is. Uncorrected, one end of a row would be level with the other end of the next.
    fn slope(&mut self) -> f32 {
        // OCR sets short lines level, whatever their slope.
        let count = self.slopes.len();
        self.slopes.retain(|slope| slope.abs() > 0.001);
        self.slopes.sort_by(f32::total_cmp);
        if 4 * self.slopes.len() > count { self.slopes[self.slopes.len() / 2] } else { 0.0 }
    }
}

/// Drops unknown glyphs, but for those beside a digit, which may be its sign. A soft hyphen before one is a minus.
fn keep_signs(text: &mut String) {
    if text.contains(['\u{fffd}', '\u{ad}']) {
        let is_beside_digit = |glyphs: regex::Match| {
            pattern!("[0-9] ?$").is_match(&text[..glyphs.start()])
                || pattern!("^ ?[-−.,$€£]?[0-9]").is_match(&text[glyphs.end()..])
        };
        let kept = |found: &regex::Captures| if is_beside_digit(found.get_match()) { UNKNOWN } else { "" };
        let known = pattern!(r"\u{fffd}+").replace_all(text, kept);
        *text = pattern!(r"\u{ad}([.,]?[0-9])").replace_all(&known, "-$1").into_owned();
    }
}

/// The fragments by how they are turned.
pub(super) fn by_turn(fragments: &[Fragment]) -> BTreeMap<u16, Vec<&Fragment>> {
    let mut turns: BTreeMap<u16, Vec<&Fragment>> = BTreeMap::new();
    for fragment in fragments {
        turns.entry(fragment.turn).or_default().push(fragment);
    }
    turns
}

/// A line that changes direction is drawn in pieces and in no fixed order. It has to be whole to be turned round.
fn stitched(fragments: &[Fragment]) -> Vec<Fragment> {
    let mut all: Vec<Fragment> = Vec::new();
    for row in by_turn(fragments).into_values().flat_map(rows) {
        for (at, fragment) in row.into_iter().enumerate() {
            match all.last_mut().filter(|last| at > 0 && fragment.left - last.right < GUTTER * fragment.size) {
                Some(last) => last.append(fragment),
                None => all.push(fragment.clone()),
            }
        }
    }
    all
}

/// TeX draws an accent and its letter as two glyphs, one over the other.
fn push(text: &mut String, glyph: &str, overlaps: bool) {
    let accent = |c: char| {
        let at = ACCENTS.chars().position(|known| known == c)?;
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
    // The letters of an Arabic ligature are turned round with the rest of their line.
    if glyph.contains(runs_leftward) { text.extend(glyph.chars().rev()) } else { text.push_str(glyph) }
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
    let mut bytes = BTreeMap::new();
    for (size, length) in texts {
        *bytes.entry((size * 2.0).round() as u32).or_insert(0) += length;
    }
    bytes.into_iter().max_by_key(|(_, bytes)| *bytes).map_or(10.0, |(halves, _)| halves as f32 / 2.0)
}

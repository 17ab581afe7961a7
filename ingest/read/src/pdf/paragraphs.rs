//! Joins lines in reading order into paragraphs, and cells into rows.

use std::collections::HashMap;

use super::columns::Region;
use super::fragments::{Fragment, Place};
use super::hyphens::{Vocabulary, is_broken};
use super::statements;
use crate::pattern;

/// Text this large is a title, whose lines are broken by eye.
const TITLE_SIZE: f32 = 15.0;

/// A paragraph, or with several cells a table's row.
#[derive(Clone)]
pub(super) struct Paragraph {
    pub cells: Vec<String>,
    /// The left and right of each cell's first line.
    pub extents: Vec<[f32; 2]>,
    /// Its first baseline, from the top of the page.
    pub y: f32,
    pub size: f32,
    pub is_bold: bool,
    pub is_italic: bool,
    /// Degrees from upright.
    pub turn: u16,
    pub lines: usize,
    pub heading_level: Option<usize>,
}

impl Paragraph {
    pub fn is_row(&self) -> bool {
        self.cells.len() > 1
    }

    /// Whether it is set at an angle, as a watermark is.
    pub fn is_slanted(&self) -> bool {
        !self.turn.is_multiple_of(90)
    }

    pub fn text(&self) -> String {
        self.cells.join(if self.cells.len() > 2 { " | " } else { " " })
    }
}

/// How a fragment follows the one before it.
#[derive(PartialEq, Eq)]
enum Step {
    Line,
    Cell,
    Paragraph,
}

/// The paragraphs of each page.
pub(super) fn join(pages: &[Vec<Region>]) -> Vec<Vec<Paragraph>> {
    let words = Vocabulary::of(pages.iter().flatten().flatten().map(|line| line.text.as_str()));
    let leadings = leadings(pages);
    let mut joined: Vec<Vec<Paragraph>> = Vec::new();
    for regions in pages {
        let mut page: Vec<Paragraph> = Vec::new();
        let mut last: Option<&Fragment> = None;
        for region in regions {
            for (at, line) in region.iter().enumerate() {
                let step = match (last, page.last()) {
                    _ if line.place == Place::InCell => Step::Line,
                    (Some(last), _) if line.place == Place::OpensCell => {
                        // The letter that opens a chapter, several lines high.
                        let is_initial = last.letters == 1 && last.size > 2.0 * line.size;
                        if is_initial { Step::Paragraph } else { Step::Cell }
                    }
                    (Some(last), _) if line.place == Place::OpensRow || last.place != Place::Outside => Step::Paragraph,
                    (Some(_), Some(open)) if at > 0 => step(open, region, at, &leadings),
                    (Some(last), Some(open))
                        if last.turn == line.turn && (runs_on(last, line) || is_cut_off(open, last, line)) =>
                    {
                        Step::Line
                    }
                    _ => Step::Paragraph,
                };
                match page.last_mut().filter(|_| step != Step::Paragraph) {
                    Some(open) if step == Step::Cell => {
                        open.cells.push(line.text.clone());
                        open.extents.push([line.left, line.right]);
                    }
                    Some(open) => {
                        open.cells.last_mut().into_iter().for_each(|cell| words.join(cell, &line.text));
                        open.lines += 1;
                        open.is_bold &= line.is_bold();
                        open.is_italic &= line.is_italic();
                    }
                    None => page.push(Paragraph {
                        cells: vec![line.text.clone()],
                        extents: vec![[line.left, line.right]],
                        y: line.y,
                        size: line.size,
                        is_bold: line.is_bold(),
                        is_italic: line.is_italic(),
                        turn: line.turn,
                        lines: 1,
                        heading_level: None,
                    }),
                }
                last = Some(line);
            }
        }
        if let Some(previous) = joined.last_mut() {
            mend_word(previous, &mut page, &words);
        }
        joined.push(page);
    }
    joined
}

/// The usual distance between the full lines of each size.
fn leadings(pages: &[Vec<Region>]) -> HashMap<u32, f32> {
    let mut distances: HashMap<u32, Vec<f32>> = HashMap::new();
    for pair in pages.iter().flatten().flat_map(|region| region.windows(2)) {
        let (distance, size) = (pair[1].y - pair[0].y, pair[0].size);
        // In a script with no capitals, the end of a line is all there is to go by.
        let is_caseless =
            pair[1].text.starts_with(|c: char| c.is_alphabetic() && !c.is_uppercase() && !c.is_lowercase());
        let goes_on = runs_on(&pair[0], &pair[1]) || is_caseless && pair[0].text.ends_with(char::is_alphabetic);
        if (0.8 * size..2.6 * size).contains(&distance) && pair[0].width() > 12.0 * size && goes_on {
            distances.entry(size.round() as u32).or_default().push(distance);
        }
    }
    let median = |(size, mut all): (u32, Vec<f32>)| {
        all.sort_by(f32::total_cmp);
        (size, all[all.len() / 2])
    };
    distances.into_iter().map(median).collect()
}

fn step(open: &Paragraph, region: &Region, at: usize, leadings: &HashMap<u32, f32>) -> Step {
    let (last, line) = (&region[at - 1], &region[at]);
    let (size, distance) = (last.size, line.y - last.y);
    let leading = leadings.get(&(size.round() as u32)).map_or(1.3 * size, |leading| leading.max(1.15 * size));
    let is_below = distance > 0.5 * size && line.right > last.left && line.left < last.right;
    if is_below && distance < 2.4 * size && runs_on(last, line) && last.width() > 12.0 * size {
        return Step::Line;
    } else if !is_below || distance > 1.22 * leading || !is_same_size(last, line) {
        return Step::Paragraph;
    }
    let marker = pattern!(
        r"^(?:• ?|[–*-] |\[?[0-9]{1,3}(?:\.[0-9]{1,2})*[.)\]] |[0-9]{1,2}(?:\.[0-9]{1,2})+ \p{Lu}|\(?[a-z]\) )"
    );
    let near = &region[at.saturating_sub(4)..region.len().min(at + 4)];
    let edge =
        near.iter().filter(|it| it.left < last.right && is_same_size(it, last)).map(|it| it.right).fold(0.0, f32::max);
    let word = line.text.split(' ').next().unwrap_or_default();
    let had_room = last.right + line.width() * word.len() as f32 / line.text.len() as f32 + 1.5 * size < edge;
    let ends_sentence = last.text.ends_with(['.', '?', '!', ':', '。']);
    let shift = (line.left - last.left) / size;
    let is_centred = shift.abs() > 0.3 && (line.left + line.right - last.left - last.right).abs() < size;
    let breaks = if line.text.starts_with(['•', '✓', '☐', '☒'])
        || line.text.starts_with("[^")
        || last.text.ends_with('.') && statements::label(&line.text, false).is_some()
    {
        true
    } else if is_broken(&last.text) || runs_on(last, line) {
        false
    } else if last.is_bold() != line.is_bold() || open.lines == 1 && last.is_italic() && !line.is_italic() {
        open.is_bold || open.is_italic || ends_sentence || had_room
    } else if marker.is_match(&line.text) {
        ends_sentence || had_room || shift < -0.5 || marker.is_match(&last.text)
    } else if size >= TITLE_SIZE && open.lines < 4 {
        ends_sentence && !last.text.ends_with(['?', ':'])
            || had_room && !open.is_bold && !is_centred && last.width() < 0.6 * line.width()
    } else {
        !is_centred && (had_room && !open.is_bold || open.lines > 1 && (shift < -0.7 || shift > 0.7 && ends_sentence))
            || open.is_bold && had_room && edge - last.right > 0.5 * last.width() && !is_centred
    };
    if breaks { Step::Paragraph } else { Step::Line }
}

fn is_same_size(one: &Fragment, other: &Fragment) -> bool {
    (one.size - other.size).abs() < 0.06 * one.size
}

/// Whether a column ends in the middle of a sentence that `line`, of the same width, goes on with.
fn is_cut_off(open: &Paragraph, last: &Fragment, line: &Fragment) -> bool {
    open.lines > 1
        && is_same_size(last, line)
        && !line.is_bold()
        && line.y < last.y
        && last.text.ends_with(|c: char| c.is_alphabetic() || c == ',')
        && (last.width() - line.width()).abs() < 2.0 * last.size
}

/// Whether `line` plainly goes on with the sentence of `last`.
fn runs_on(last: &Fragment, line: &Fragment) -> bool {
    is_same_size(last, line)
        && !last.text.ends_with(['.', '?', '!', ':'])
        && line.text.starts_with(char::is_lowercase)
        && !pattern!(r"^[a-z][.)] ").is_match(&line.text)
}

/// Moves the end of a word that a page break cut to the page on which it starts. Notes and captions may lie between.
fn mend_word(previous: &mut [Paragraph], page: &mut [Paragraph], words: &Vocabulary) {
    let Some(start) = previous.iter_mut().rev().take(8).find(|it| !it.is_row() && is_broken(&it.cells[0])) else {
        return;
    };
    let is_end = |it: &&mut Paragraph| {
        !it.is_row() && (it.size - start.size).abs() < 0.3 && it.cells[0].starts_with(char::is_lowercase)
    };
    if let Some(end) = page.iter_mut().find(is_end) {
        let (word, rest) = end.cells[0].split_once(' ').unwrap_or((&end.cells[0], ""));
        words.join(&mut start.cells[0], word);
        end.cells[0] = rest.to_owned();
    }
}

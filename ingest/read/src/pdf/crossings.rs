//! Finds the lines that cross a line of text: a stroke through its words, or the wall between two cells.

use std::collections::BTreeMap;

use super::fragments::Glyph;
use super::geometry::{Segment, turned};
use super::rules::level_lines;

/// How high over the baseline a stroke through words lies, in units of the font's size. An underline lies below 0.
const STRIKE_HEIGHTS: std::ops::Range<f32> = 0.14..0.5;

/// A wall runs past more than one line of text, as the frame around a word does not.
const MIN_WALL_HEIGHT: f32 = 2.2;

/// The widest gap in a line, which is narrower than a digit.
const MAX_BREAK: f32 = 3.5;

/// Marks the `glyphs` that one of `strokes` goes through, and those that one of `walls` parts from the glyph before.
pub(super) fn mark(glyphs: &mut [Glyph], strokes: &[Segment], walls: &[Segment], size: [f32; 2]) {
    let mut turns: BTreeMap<u16, Vec<&mut Glyph>> = BTreeMap::new();
    for glyph in glyphs.iter_mut().filter(|glyph| glyph.turn % 90 == 0 && glyph.text != " ") {
        turns.entry(glyph.turn).or_default().push(glyph);
    }
    for (turn, mut glyphs) in turns {
        let upright = |ends: &Segment| ends.map(|end| turned(end, turn, size));
        mark_walled(&mut glyphs, &whole(&level_lines(walls.iter().map(|ends| upright(ends).map(|[x, y]| [y, x])))));
        mark_struck(&mut glyphs, &whole(&level_lines(strokes.iter().map(upright))));
    }
}

/// The lines that `pieces` make up. A line is often drawn cell by cell, or dashed.
fn whole(pieces: &[[f32; 3]]) -> Vec<[f32; 3]> {
    let mut lines: Vec<[f32; 3]> = Vec::new();
    for pieces in pieces.chunk_by(|one, next| next[0] - one[0] < 0.05) {
        let (mut pieces, first) = (pieces.to_vec(), lines.len());
        pieces.sort_by(|one, other| one[1].total_cmp(&other[1]));
        for piece in pieces {
            match lines[first..].last_mut().filter(|line| piece[1] < line[2] + MAX_BREAK) {
                Some(line) => line[2] = line[2].max(piece[2]),
                None => lines.push(piece),
            }
        }
    }
    lines
}

fn mark_struck(glyphs: &mut [&mut Glyph], lines: &[[f32; 3]]) {
    glyphs.sort_by(|one, other| one.y.total_cmp(&other.y));
    let reach = STRIKE_HEIGHTS.end * glyphs.iter().map(|glyph| glyph.size).fold(0.0, f32::max);
    for &[y, left, right] in lines {
        let first = glyphs.partition_point(|glyph| glyph.y < y);
        let near = glyphs[first..].iter_mut().map(|glyph| &mut **glyph).take_while(|glyph| glyph.y < y + reach);
        let is_crossed = |glyph: &&mut Glyph| {
            STRIKE_HEIGHTS.contains(&((glyph.y - y) / glyph.size)) && (left..right).contains(&glyph.middle())
        };
        let crossed: Vec<_> = near.filter(is_crossed).collect();
        // A chart's grid runs on past the labels that it crosses.
        let starts = crossed.iter().any(|glyph| glyph.x - left < 1.2 * glyph.size);
        let ends = crossed.iter().any(|glyph| right - glyph.x - glyph.width < 1.2 * glyph.size);
        let letters = crossed.iter().filter(|glyph| glyph.text.contains(char::is_alphanumeric));
        if starts && ends && letters.map(|glyph| glyph.width).sum::<f32>() > 0.2 * (right - left) {
            for glyph in crossed {
                glyph.is_struck = true;
            }
        }
    }
}

/// `walls` are the place, the top and the bottom of each upright line, from the left.
fn mark_walled(glyphs: &mut [&mut Glyph], walls: &[[f32; 3]]) {
    for at in 1..glyphs.len() {
        let (last, glyph) = (&*glyphs[at - 1], &*glyphs[at]);
        if glyph.x - last.x - last.width > 0.25 * glyph.size && (glyph.y - last.y).abs() < glyph.size {
            let first = walls.partition_point(|[x, ..]| *x < last.middle());
            glyphs[at].is_walled =
                walls[first..].iter().take_while(|[x, ..]| *x < glyph.middle()).any(|[_, top, bottom]| {
                    (*top..*bottom).contains(&(glyph.y - 0.3 * glyph.size))
                        && bottom - top > MIN_WALL_HEIGHT * glyph.size
                });
        }
    }
}

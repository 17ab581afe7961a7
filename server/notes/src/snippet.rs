//! The few lines of a body that show why it matched.

use std::collections::BTreeSet;
use std::ops::Range;

use pincite_shared::lexical::Sparse;

const SNIPPET_CHARS: usize = 240;

/// What is shown ahead of the first word that matched.
const LEAD_CHARS: usize = 60;

/// Text without spaces, such as Japanese, is looked at in overlapping pieces of this length.
const PIECE_CHARS: usize = 40;

/// The part of `body[passage]` with the most of `terms`, or its start, on one line. `…` marks what is left out.
pub(crate) fn snippet(body: &str, passage: Range<usize>, terms: &[u32]) -> String {
    let passage = if body.get(passage.clone()).is_some() { passage } else { 0..body.len() };
    let text: Vec<char> = body[passage.clone()].split_whitespace().collect::<Vec<_>>().join(" ").chars().collect();
    let hits = hits(&text, terms);
    let distinct_from = |index: &usize| {
        let near = hits[*index..].iter().take_while(|(at, _)| *at < hits[*index].0 + SNIPPET_CHARS - 2 * LEAD_CHARS);
        near.map(|(_, term)| term).collect::<BTreeSet<_>>().len()
    };
    // Reversed, because the last of equal maxima wins.
    let first = (0..hits.len()).rev().max_by_key(distinct_from).map_or(0, |index| hits[index].0);
    let mut start = first.saturating_sub(LEAD_CHARS).min(text.len().saturating_sub(SNIPPET_CHARS));
    let mut end = text.len().min(start + SNIPPET_CHARS);
    if start > 0 {
        start = (start..=first).take(PIECE_CHARS).find(|at| text[at - 1] == ' ').unwrap_or(start);
    }
    if end < text.len() {
        end = (start..=end).rev().take(PIECE_CHARS).find(|at| text[*at] == ' ').unwrap_or(end);
    }
    let mark = |is_cut: bool, beyond: &str| if is_cut || !beyond.trim().is_empty() { "…" } else { "" };
    let (before, after) = (mark(start > 0, &body[..passage.start]), mark(end < text.len(), &body[passage.end..]));
    format!("{before}{}{after}", String::from_iter(&text[start..end]))
}

/// Each occurrence of a term, with the position of the word or piece that has it.
fn hits(text: &[char], terms: &[u32]) -> Vec<(usize, u32)> {
    let (mut hits, mut at) = (Vec::new(), 0);
    for word in text.split(|c| *c == ' ') {
        for offset in (0..word.len()).step_by(PIECE_CHARS / 2) {
            let piece = Sparse::of_passage(&String::from_iter(&word[offset..word.len().min(offset + PIECE_CHARS)]));
            hits.extend(terms.iter().filter(|term| piece.weight(**term) > 0.0).map(|term| (at + offset, *term)));
        }
        at += word.len() + 1;
    }
    hits
}

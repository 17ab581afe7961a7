//! Ranks a handful of texts by the words that they share with a query.
//!
//! This needs neither the model nor the index, so it also answers while the project is still being indexed.

use std::ops::Range;

use pincite_shared::lexical::Sparse;

use super::markdown;

/// A passage is cut at the next blank line once it is this long, and at the next line at twice that.
const PASSAGE_BYTES: usize = 700;

/// A text's stemmed words, weighted as the index weights them.
#[derive(Debug, Default)]
pub(super) struct Words(Sparse);

/// How well a text fits a query.
#[derive(Debug, Clone, Copy)]
pub(super) struct Fit {
    pub index: usize,
    pub score: f32,
    /// The share of the query's words that the text has, rare words counting for more.
    pub coverage: f32,
}

impl Words {
    pub fn of(text: &str) -> Self {
        Self(Sparse::of_passage(text))
    }

    /// The share of these words that the other text has too. 0 when there are none.
    pub fn share_in(&self, other: &Self) -> f32 {
        Sparse(self.0.terms().map(|term| (term, 1.0)).collect()).share_in(&other.0)
    }

    /// The texts that share a word with this query, best first.
    pub fn rank<'a>(&self, texts: impl IntoIterator<Item = &'a Self>) -> Vec<Fit> {
        let texts: Vec<_> = texts.into_iter().map(|text| &text.0).collect();
        let query = Sparse::of_query(self.0.terms(), &texts);
        let fit =
            |(index, text): (usize, &&Sparse)| Fit { index, score: query.dot(text), coverage: query.share_in(text) };
        let mut fits: Vec<_> = texts.iter().enumerate().map(fit).filter(|fit| fit.score > 0.0).collect();
        fits.sort_by(|a, b| b.score.total_cmp(&a.score));
        fits
    }
}

/// A text in pieces, so that the parts which bear on a query can stand in for it when it does not fit whole.
#[derive(Debug)]
pub(super) struct Passages {
    pub text: String,
    pieces: Vec<(Range<usize>, Words)>,
}

impl Passages {
    pub fn new(text: String) -> Self {
        let mut starts = vec![0];
        let (mut at, mut has_prose, mut after_blank) = (0, false, false);
        for line in markdown::lines(&text) {
            let length = at - starts[starts.len() - 1];
            let is_break =
                line.heading().is_some() || after_blank && length > PASSAGE_BYTES || length > 2 * PASSAGE_BYTES;
            if has_prose && is_break {
                starts.push(at);
                has_prose = false;
            }
            has_prose |= !line.is_blank() && line.heading().is_none();
            after_blank = line.is_blank() && !line.fenced;
            at += line.text.len() + 1;
        }
        starts.push(text.len());
        let pieces = starts.windows(2).map(|ends| (ends[0]..ends[1], Words::of(&text[ends[0]..ends[1]]))).collect();
        Self { text, pieces }
    }

    /// Plain text that underlines its headings with rows of `=`, `-` or `═`. The rows cost many tokens and say
    /// nothing, so each becomes a Markdown heading mark.
    pub fn from_ruled(text: &str) -> Self {
        let is_row = |line: &str| line.trim().chars().count() >= 8 && line.trim().chars().all(|c| "=-═─━".contains(c));
        let lines: Vec<_> = text.lines().collect();
        let mut plain = String::new();
        for (index, line) in lines.iter().enumerate().filter(|(_, line)| !is_row(line)) {
            let is_shouted = line.contains(char::is_uppercase) && !line.contains(char::is_lowercase);
            let is_ruled_above = index > 0 && is_row(lines[index - 1]);
            let is_ruled_below = lines.get(index + 1).is_some_and(|next| is_row(next));
            if is_ruled_below && (is_shouted || is_ruled_above && plain.is_empty()) {
                plain.extend(["## ", line.trim(), "\n"]);
            } else if !line.trim().is_empty() || !(plain.is_empty() || plain.ends_with("\n\n")) {
                plain.extend([line.trim_end(), "\n"]);
            }
        }
        plain.truncate(plain.trim_end().len());
        Self::new(plain)
    }

    /// Every piece: those that share a word with the query, best first, and then the rest in order.
    pub fn ranked(&self, query: &Words) -> Vec<Range<usize>> {
        let mut pieces: Vec<_> = self.pieces.iter().map(|(range, _)| Some(range.clone())).collect();
        let fits = query.rank(self.pieces.iter().map(|(_, words)| words));
        let matching: Vec<_> = fits.iter().map(|fit| pieces[fit.index].take()).collect();
        matching.into_iter().chain(pieces).flatten().collect()
    }
}

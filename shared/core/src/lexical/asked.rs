//! A query's words as they were typed, so that an answer can say which of them it lacks.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

use super::stop_words::{FILLERS, FRAMES};
use super::words::{self, Shape};
use super::{Sparse, numbers, term_id};

/// With this many words and no small letter, a query is shouted, and its words are no acronyms.
const SHOUTED_WORDS: usize = 3;

/// A word of a query.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Word {
    pub text: String,
    /// An identifier's whole terms, or else those of its terms that are no fillers. Never empty.
    pub terms: Vec<u32>,
    pub kind: WordKind,
    /// The term of `3` for `three`, and the other way round.
    counterpart: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WordKind {
    /// It frames the question, as `explain` and `evidence` do.
    Frame,
    Plain,
    /// It has a capital, or is a weekday or a month.
    Name,
    /// Such as `10km`, `2019` or `three`.
    Number,
    /// It names one thing exactly, as `INV-204` and `std::fs` do.
    Identifier,
}

fn terms_of(list: &str) -> HashSet<u32> {
    Sparse::of_passage(list).terms().collect()
}

/// Whether a term is of a word such as `really` or `get`.
pub fn is_filler(term: u32) -> bool {
    static TERMS: LazyLock<HashSet<u32>> = LazyLock::new(|| terms_of(FILLERS));
    TERMS.contains(&term)
}

/// A query as its terms are taken from it.
pub(super) fn normalized(query: &str) -> Cow<'_, str> {
    let is_shouted = !query.contains(char::is_lowercase) && query.split_whitespace().nth(SHOUTED_WORDS - 1).is_some();
    if query.is_ascii() && !is_shouted {
        return numbers::plain(query);
    }
    let plain = numbers::plain(&words::folded(query)).into_owned();
    if is_shouted { plain.to_lowercase().into() } else { plain.into() }
}

impl Word {
    /// The words of `query` that say something, in order and each once.
    pub fn all(query: &str) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        let has_small_letter = query.contains(char::is_lowercase) || query.split_whitespace().count() < SHOUTED_WORDS;
        let pieces = crate::pattern!(r#"(?:[0-9],[0-9]|[^\s,;/()\[\]"?!])+"#).find_iter(query);
        let texts = pieces.map(|piece| piece.as_str().trim_matches(|c: char| !c.is_alphanumeric() && c != '_'));
        for word in texts.filter_map(|text| Self::of(text, has_small_letter)) {
            if all.iter().all(|known| known.terms != word.terms) {
                all.push(word);
            }
        }
        all
    }

    fn of(text: &str, capitals_count: bool) -> Option<Self> {
        static FRAME_TERMS: LazyLock<HashSet<u32>> = LazyLock::new(|| terms_of(FRAMES));
        let (mut whole, mut parts) = (Vec::new(), Vec::new());
        let cased = if capitals_count { text.into() } else { text.to_lowercase() };
        words::terms(&normalized(&cased), &mut |term, shape| match shape {
            Shape::Identifier => whole.push(term_id(term)),
            Shape::Word | Shape::Part | Shape::Pair => parts.push(term_id(term)),
            _ => {}
        });
        parts.retain(|term| !is_filler(*term));
        let unit = text.trim_start_matches(|c: char| !c.is_alphabetic()).trim_start_matches(char::is_alphabetic);
        let is_amount = text.starts_with(|c: char| c.is_ascii_digit()) && !unit.contains(|c: char| c.is_ascii_digit());
        let counterpart = numbers::counterpart(text).and_then(|other| Sparse::of_passage(&other).terms().next());
        let calendar = crate::pattern!(
            r"^(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|january|february|april|june|july|august|(?:septem|octo|novem|decem)ber)"
        );
        let kind = if is_amount || counterpart.is_some() {
            WordKind::Number
        } else if !whole.is_empty() {
            WordKind::Identifier
        } else if parts.iter().all(|term| FRAME_TERMS.contains(term)) {
            WordKind::Frame
        } else if cased.contains(char::is_uppercase) || calendar.is_match(&cased) {
            WordKind::Name
        } else {
            WordKind::Plain
        };
        let terms = if whole.is_empty() { parts } else { whole };
        (!terms.is_empty()).then(|| Self { text: text.into(), terms, kind, counterpart })
    }

    /// Whether a passage with these terms has it.
    pub fn is_in(&self, passage: &Sparse) -> bool {
        self.terms.iter().all(|term| passage.has(*term)) || self.counterpart.is_some_and(|term| passage.has(term))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fillers_and_repeats_are_left_out_and_each_word_has_its_kind() {
        use WordKind::{Frame, Identifier, Name, Number, Plain};
        let query =
            "Explain: can Łucja really keep running (runs!) 1,200m, two days from friday? INV-999/std::fs, don't";
        let words = Word::all(query);
        assert_eq!(
            words.iter().map(|word| (&*word.text, word.kind)).collect::<Vec<_>>(),
            [
                ("Explain", Frame),
                ("Łucja", Name),
                ("running", Plain),
                ("1,200m", Number),
                ("two", Number),
                ("days", Plain),
                ("friday", Name),
                ("INV-999", Identifier),
                ("std::fs", Identifier)
            ]
        );
        assert!(words[4].is_in(&Sparse::of_passage("2 days")) && !words[4].is_in(&Sparse::of_passage("3 days")));
    }
}

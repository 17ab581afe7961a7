//! Finds the collection's nearest word for a word of the query that no passage has.
//!
//! The store keeps only digests of words, so it is asked for passages with any word that is one slip away, or that are
//! close in meaning, and the word is taken from their text. The caller sees every one of those passages.

use std::collections::{BTreeSet, HashMap};

use super::retrieve::{Inquiry, Question};
use crate::Result;
use crate::catalog::{Filter, Head, Prefer, StoredChunk};
use crate::lexical::{QueryTerms, Sparse, Word, WordKind, simplified};
use crate::store::Catalog;

/// A shorter word is one slip away from too many others. From the second length on, two slips are allowed.
const MIN_LETTERS: usize = 4;
const LETTERS_FOR_TWO_SLIPS: usize = 8;
const MAX_LETTERS: usize = 30;

/// A query with more unknown words is in another language, or on another subject.
const MAX_WORDS: usize = 3;

/// How many passages each index gives.
const PASSAGES: usize = 8;

/// A word of the query, and the word of the collection that it is taken for.
pub(super) struct Correction {
    pub typed: String,
    pub meant: String,
}

impl Correction {
    /// Whether a passage with these terms has the word that was meant.
    pub fn is_in(&self, passage: &Sparse) -> bool {
        Sparse::of_passage(&self.meant).terms().any(|term| passage.has(term))
    }
}

/// The words of the query that may be misspelt. `is_word` says whether a word in small letters is a common one, which
/// is right though the collection lacks it.
pub(super) fn doubtful(asked: &Question, is_word: impl Fn(&str) -> bool) -> Vec<&Word> {
    let is_doubtful = |word: &&Word| {
        matches!(word.kind, WordKind::Plain | WordKind::Name)
            && (MIN_LETTERS..=MAX_LETTERS).contains(&stem(word).chars().count())
            && stem(word).chars().all(char::is_alphabetic)
            && matches!(word.terms[..], [term] if asked.with_term(term) == 0)
            && !is_word(&stem(word).to_lowercase())
    };
    let doubtful: Vec<&Word> = asked.words.iter().filter(is_doubtful).collect();
    if doubtful.len() > MAX_WORDS { Vec::new() } else { doubtful }
}

pub(super) fn corrections(
    catalog: Catalog,
    inquiry: &Inquiry,
    filter: &Filter,
    doubtful: &[&Word],
) -> Result<Vec<Correction>> {
    let asked = &inquiry.questions[0];
    let probe = |word: &&Word| {
        let mut probe = inquiry.probe(asked, filter.clone(), PASSAGES);
        if let Prefer::Nearest { dense, terms, .. } = &mut probe.prefer {
            *terms = Sparse(slips(&stem(word).to_lowercase()).into_iter().map(|term| (term, 1.0)).collect());
            if stem(word).chars().count() < LETTERS_FOR_TWO_SLIPS {
                dense.clear();
            }
        }
        probe
    };
    let (subject, probes) = (inquiry.subject, doubtful.iter().map(probe).collect::<Vec<_>>());
    let lists = catalog.find::<Head>(subject.stamp, subject.kind, subject.viewer, &probes)?;
    let correction = |(word, list): (&&Word, Vec<StoredChunk<Head>>)| {
        let texts = list.iter().flat_map(|found| [&*found.chunk.title, &*found.chunk.content]);
        Some(Correction { typed: stem(word).into(), meant: nearest(stem(word), texts)? })
    };
    Ok(doubtful.iter().zip(lists).filter_map(correction).collect())
}

/// The question with its words corrected.
pub(super) fn corrected(asked: &Question, corrections: &[Correction]) -> String {
    let pieces = asked.text.split_inclusive(|c: char| !c.is_alphabetic());
    let mend = |piece: &str| {
        let word = piece.trim_end_matches(|c: char| !c.is_alphabetic());
        let meant = corrections.iter().find(|it| it.typed == word).map_or(word, |it| &it.meant);
        format!("{meant}{}", &piece[word.len()..])
    };
    pieces.map(mend).collect()
}

fn stem(word: &Word) -> &str {
    word.text.trim_end_matches("'s").trim_end_matches("’s")
}

/// The terms of all the words that one letter too many, too few, wrong or swapped would make into `word`.
fn slips(word: &str) -> BTreeSet<u32> {
    let (letters, mut all): (Vec<char>, _) = (word.chars().collect(), String::new());
    for at in 0..=letters.len() {
        let (before, after) = letters.split_at(at);
        let rest = after.get(1..).unwrap_or_default();
        let mut add = |middle: &[char], end: &[char]| all.extend(before.iter().chain(middle).chain(end).chain(&[' ']));
        add(&[], rest);
        if let [first, second, end @ ..] = after {
            add(&[*second, *first], end);
        }
        for letter in 'a'..='z' {
            add(&[letter], rest);
            add(&[letter], after);
        }
    }
    QueryTerms::parse(&all).all.into_iter().collect()
}

/// The word of `texts` that is fewest slips away. Among equals, one with the same first letter, and then the commonest.
fn nearest<'t>(typed: &str, texts: impl Iterator<Item = &'t str>) -> Option<String> {
    let (typed, length) = (simplified(typed), typed.chars().count());
    let most = if length < LETTERS_FOR_TWO_SLIPS { 1 } else { 2 };
    let mut counts = HashMap::<&str, usize>::new();
    for word in texts.flat_map(|text| text.split(|c: char| !c.is_alphabetic())) {
        if word.chars().count().abs_diff(length) <= most {
            *counts.entry(word).or_default() += 1;
        }
    }
    let rated = counts.into_iter().filter_map(|(word, count)| {
        let plain = simplified(word);
        let (slips, starts_otherwise) = (strsim::osa_distance(&typed, &plain), plain.get(..1) != typed.get(..1));
        let is_near = slips + usize::from(starts_otherwise && length < LETTERS_FOR_TWO_SLIPS - 2) <= most;
        (is_near && !QueryTerms::parse(word).all.is_empty()).then_some((
            slips,
            starts_otherwise,
            usize::MAX - count,
            word,
        ))
    });
    rated.min().map(|(.., word)| word.to_owned())
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn any_one_slip_leads_back_to_the_word() {
        let mut random = StdRng::seed_from_u64(5);
        for word in ["kowalczyk", "plyometrics", "achilles", "running"].repeat(10) {
            let (mut typed, at) = (word.as_bytes().to_vec(), random.random_range(0..word.len() - 1));
            match random.random_range(0..4) {
                0 => drop(typed.remove(at)),
                1 => typed.insert(at, b'q'),
                2 => typed[at] = b'q',
                _ => typed.swap(at, at + 1),
            }
            let typed = String::from_utf8(typed).unwrap();
            assert!(slips(&typed).contains(&QueryTerms::parse(word).all[0]), "{typed}");
            assert_eq!(nearest(&typed, [&*format!("We saw {word}, and others.")].into_iter()).unwrap(), word);
        }
        assert_eq!(nearest("lithium", ["sodium and calcium"].into_iter()), None);
    }
}

//! BM25 as sparse vectors. A passage stores its term weights; a query brings the IDF, from live counts.

mod asked;
mod negation;
mod numbers;
mod stop_words;
mod words;

use std::collections::{BTreeMap, BTreeSet};

pub use asked::{Word, WordKind, is_filler};
pub use negation::{Exclusion, denied};
use serde::{Deserialize, Serialize};
use words::Shape;
pub use words::identifier_words;

const K1: f32 = 1.2;
const B: f32 = 0.75;

/// The length of a typical chunk in terms. It is fixed, so that a passage's weights never depend on other passages.
const AVERAGE_TERMS: f32 = 90.0;

/// With more ordinary words than this, a query is about its subject rather than about the identifiers in it.
const MAX_WORDS_BESIDE_IDENTIFIER: usize = 2;

/// Weights by term id, in ascending order of id.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Sparse(pub Vec<(u32, f32)>);

impl Sparse {
    /// The BM25 weights of a passage.
    pub fn of_passage(text: &str) -> Self {
        let mut counts = BTreeMap::<u32, f32>::new();
        let mut length = 0.0;
        words::terms(text, &mut |term, shape| {
            *counts.entry(term_id(term)).or_default() += 1.0;
            if !matches!(shape, Shape::Identifier | Shape::Character | Shape::Spelling) {
                length += 1.0;
            }
        });
        let damping = K1 * (1.0 - B + B * length / AVERAGE_TERMS);
        Self(counts.into_iter().map(|(term, count)| (term, count * (K1 + 1.0) / (count + damping))).collect())
    }

    /// The IDF of each of a query's `terms` among these passages. The terms must be in ascending order.
    ///
    /// A term that no passage has counts as one that a single passage has, or it would drown the others.
    pub fn of_query(terms: impl Iterator<Item = u32>, passages: &[&Self]) -> Self {
        let with_term = |term| passages.iter().filter(|passage| passage.weight(term) > 0.0).count();
        Self(terms.map(|term| (term, idf(with_term(term).max(1), passages.len()))).collect())
    }

    pub fn terms(&self) -> impl Iterator<Item = u32> {
        self.0.iter().map(|(term, _)| *term)
    }

    /// The share of these weights whose terms `passage` has. 0 when there are none.
    pub fn share_in(&self, passage: &Self) -> f32 {
        let shared = self.0.iter().filter(|(term, _)| passage.weight(*term) > 0.0).map(|(_, weight)| weight);
        shared.sum::<f32>() / self.0.iter().map(|(_, weight)| weight).sum::<f32>().max(f32::MIN_POSITIVE)
    }

    /// The weight of a term, which is 0 when it is absent.
    pub fn weight(&self, term: u32) -> f32 {
        self.0.binary_search_by_key(&term, |(id, _)| *id).map_or(0.0, |index| self.0[index].1)
    }

    /// These weights and, at the weight of one mention, those of `terms` that are absent.
    #[must_use]
    pub fn with(&self, terms: impl Iterator<Item = u32>) -> Self {
        let all = terms.map(|term| (term, 1.0)).chain(self.0.iter().copied());
        Self(all.collect::<BTreeMap<_, _>>().into_iter().collect())
    }

    pub fn has(&self, term: u32) -> bool {
        self.weight(term) > 0.0
    }

    /// The dot product. It is quickest when `self` is the shorter.
    pub fn dot(&self, other: &Self) -> f32 {
        self.0.iter().map(|(term, weight)| weight * other.weight(*term)).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// The terms of a query, each once and in ascending order.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct QueryTerms {
    pub all: Vec<u32>,
    /// When the query is a look-up of an identifier, or of words in a script that the model cannot read: the terms
    /// that a passage must all have to be an exact match.
    pub exact: Vec<u32>,
}

impl QueryTerms {
    pub fn parse(text: &str) -> Self {
        let (mut found, mut has_name) = (Vec::new(), false);
        words::terms(&asked::normalized(text), &mut |term, shape| {
            has_name |= matches!(shape, Shape::Identifier | Shape::Pair) && term.contains(char::is_alphabetic);
            found.push((term_id(term), shape));
        });
        let ids = |shapes: &[Shape]| -> Vec<u32> {
            let matching = found.iter().filter(|(_, shape)| shapes.contains(shape));
            matching.map(|(id, _)| *id).collect::<BTreeSet<_>>().into_iter().collect()
        };
        let all = ids(&[Shape::Word, Shape::Part, Shape::Identifier, Shape::Pair]);
        if all.is_empty() {
            // A contraction is rare in documents but says nothing, unless it is all that was asked for.
            let contractions = ids(&[Shape::Contraction]);
            let is_look_up = text.split_whitespace().count() == 1;
            return Self { exact: if is_look_up { contractions.clone() } else { Vec::new() }, all: contractions };
        }
        let is_look_up = ids(&[Shape::Word]).len() <= MAX_WORDS_BESIDE_IDENTIFIER;
        let identifiers = if is_look_up { ids(&[Shape::Identifier, Shape::Pair]) } else { Vec::new() };
        // A bare number, such as a year, identifies nothing without the words beside it.
        Self { exact: if has_name || identifiers.is_empty() { identifiers } else { all.clone() }, all }
    }
}

/// A word in small letters and without accents.
pub fn simplified(word: &str) -> String {
    words::folded(word).to_lowercase()
}

/// How much it says that a passage has a term which `with_term` of `total` passages have.
pub fn idf(with_term: usize, total: usize) -> f32 {
    let (with_term, total) = (with_term as f32, total.max(with_term) as f32);
    (1.0 + (total - with_term + 0.5) / (with_term + 0.5)).ln()
}

/// 32-bit FNV-1a. The ids are stored data.
fn term_id(term: &str) -> u32 {
    term.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(text: &str) -> String {
        let mut found = Vec::new();
        words::terms(text, &mut |term, shape| found.extend((shape != Shape::Spelling).then(|| term.to_owned())));
        found.join(" ")
    }

    #[test]
    fn term_ids_are_pinned() {
        assert_eq!(QueryTerms::parse("foobar").all, [0xbf9c_f968]);
    }

    #[test]
    fn words_are_stemmed_and_folded() {
        assert_eq!(terms("The athlete’s Running naïve, high-intensity ﬁbres."), "athlet run naiv high intens fibr");
    }

    #[test]
    fn identifiers_are_kept_whole_and_in_parts() {
        assert_eq!(terms("INV-204"), "inv-204 inv 204");
        assert_eq!(terms("std::fs::read"), "std::fs fs::read std fs read");
        assert_eq!(terms("v1.2.3."), "v1.2.3 v1 2 3");
        assert_eq!(terms("VO2max mRNA"), "vo2max mrna");
        assert_eq!(terms("NetworkInventorySync"), "networkinventorysync network inventori sync");
        assert_eq!(identifier_words("parseHTTPHeader_v2"), ["parse", "HTTP", "Header", "v2"]);
    }

    #[test]
    fn a_word_is_found_however_it_is_written() {
        for (query, passages) in [
            ("31200", &["31,200", "£31,200.00", "31.200,50", "31'200", "31\u{202f}200", "31,200kg"][..]),
            ("31,200", &["31200", "31 200"]),
            ("1,00,000", &["100,000"]),
            ("102,5", &["102.5", "102,5"]),
            ("102.5", &["102,5"]),
            ("70kg", &["70 kg"]),
            ("70 kg", &["70kg"]),
            ("110", &["100,110,120"]),
            ("Lodz Tromso Giessen Aeroskobing", &["Łódź, Tromsø, Gießen, Ærøskøbing"]),
            ("Łódź", &["Lodz"]),
            ("WHO", &["the WHO's advice"]),
            ("WHAT IS THE TAPER", &["a taper"]),
        ] {
            let terms = QueryTerms::parse(query).all;
            for passage in passages {
                let has = |term: &u32| Sparse::of_passage(passage).has(*term);
                assert!(!terms.is_empty() && terms.iter().all(has), "{query} in {passage}");
            }
        }
        assert!(Sparse::of_passage("Who is it?").is_empty());
        assert!(!Sparse::of_passage("31,2005").has(term_id("31200")));
    }

    #[test]
    fn a_look_up_matches_only_the_passage_with_its_identifier() {
        for (query, with, without) in [
            ("INV-204", "see inv-204.", "INV-205 costs 204"),
            ("status of INV-204", "INV-204 is paid", "the status of INV-205"),
            ("Ames 2019", "Ames, et al. 2019", "Bates, 2019"),
            ("std::fs", "use std::fs::File;", "the fs of std"),
            ("won't", "It won’t start", "It won a prize"),
            ("倉庫", "東京の倉庫で在庫を数える", "倉の在庫"),
        ] {
            let exact = QueryTerms::parse(query).exact;
            let matches = |text| exact.iter().all(|term| Sparse::of_passage(text).weight(*term) > 0.0);
            assert!(matches(with) && !matches(without), "{query}");
        }
    }
}

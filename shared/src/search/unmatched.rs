//! What a question asks that its hits lack.

use super::retrieve::Question;
use crate::lexical::{Sparse, Word};

/// A word is rare if at most one passage in this many has it.
const RARE_ONE_IN: usize = 20;
const MAX_LISTED: usize = 20;

/// The question's rare words, as it spells them, that none of these hits has.
pub(super) fn terms(asked: &Question, hits: &[&Sparse]) -> Vec<String> {
    let is_rare = |term: &&u32| asked.with_term(**term) <= (asked.chunks / RARE_ONE_IN).max(1);
    let is_unmatched = |word: &&Word| {
        if word.is_identifier {
            return !hits.iter().any(|hit| word.terms.iter().all(|term| hit.weight(*term) > 0.0));
        }
        let mut rare = word.terms.iter().filter(is_rare).peekable();
        rare.peek().is_some() && rare.all(|term| hits.iter().all(|hit| hit.weight(*term) == 0.0))
    };
    asked.words.iter().filter(is_unmatched).take(MAX_LISTED).map(|word| word.text.clone()).collect()
}

/// The question's identifiers that no passage of the collection has.
pub(super) fn unknown_identifiers(asked: &Question) -> Vec<String> {
    let is_unknown = |word: &&Word| word.is_identifier && word.terms.iter().any(|term| asked.with_term(*term) == 0);
    asked.words.iter().filter(is_unknown).take(MAX_LISTED).map(|word| word.text.clone()).collect()
}

//! Finds quoted text again, after its document was edited or renamed.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use super::Shelf;
use crate::Result;
use crate::catalog::{Condition, Filter, Head, Kind, Prefer, Probe, Stamp, StoredChunk};
use crate::lexical::{QueryTerms, Sparse, idf};

/// Shorter text turns up in other documents by chance.
pub const MIN_FOLLOWED_BYTES: usize = 60;
const SAMPLE_CHARS: usize = 200;

/// A chunk may end inside the sample, so only this much of it has to be in one.
const SAMPLE_START_CHARS: usize = 30;

/// So many chunks of each kind are looked at.
pub const CHUNKS_TRIED: usize = 10;

/// Only a word that is longer than this can have been cut in two by chunking.
const MAX_WORD_BYTES: usize = 100;

/// The start of the longest of these lines, by which [`Shelf::chunks_with`] finds them.
pub fn sample_of<'t>(lines: impl Iterator<Item = &'t str>) -> String {
    lines.map(str::trim).max_by_key(|line| line.len()).unwrap_or_default().chars().take(SAMPLE_CHARS).collect()
}

impl Shelf<'_> {
    /// The chunks that a keyword search finds for a sample, and that have its start.
    pub fn chunks_with(&self, stamp: &Stamp, sample: &str) -> Result<Vec<StoredChunk<Head>>> {
        let (terms, mut chunks) = (QueryTerms::parse(sample).all, Vec::new());
        let start: String = sample.chars().take(SAMPLE_START_CHARS).collect();
        for kind in [Kind::Documents, Kind::Code] {
            let found = self.best_for(stamp, kind, &terms, Filter::default())?.into_iter();
            chunks.extend(found.filter(|found| found.chunk.content.contains(&start)));
        }
        Ok(chunks)
    }

    /// The source of the one record of a file that has most of these keywords, if that is half of them or more.
    pub fn likest_row(&self, stamp: &Stamp, file: &str, terms: &[u32]) -> Result<Option<String>> {
        let mut rows = BTreeMap::<String, HashSet<u32>>::new();
        for found in self.best_for(stamp, Kind::Documents, terms, Condition::Below(file.into()).into())? {
            let shared = terms.iter().filter(|term| found.chunk.terms.weight(**term) > 0.0);
            rows.entry(found.parent.source.clone()).or_default().extend(shared);
        }
        let most = rows.values().map(HashSet::len).max().unwrap_or(0);
        rows.retain(|_, shared| shared.len() == most && 2 * most >= terms.len());
        Ok(rows.pop_first().filter(|_| rows.is_empty()).map(|(source, _)| source))
    }

    fn best_for(&self, stamp: &Stamp, kind: Kind, terms: &[u32], filter: Filter) -> Result<Vec<StoredChunk<Head>>> {
        let census = self.catalog.census(stamp, kind, self.viewer, terms, &[])?;
        if census.with_term.iter().all(|count| *count == 0) {
            return Ok(Vec::new());
        }
        let weights = census.with_term.iter().map(|with_term| idf(*with_term, census.chunks));
        let terms = Sparse(terms.iter().copied().zip(weights).collect());
        let probe =
            Probe { prefer: Prefer::Nearest { dense: vec![], terms, exact: false }, filter, limit: CHUNKS_TRIED };
        Ok(self.catalog.find(stamp, kind, self.viewer, &[probe])?.remove(0))
    }
}

/// Whether `other` has over half of the pairs of words that follow each other in `text`, as an edited copy does.
pub fn resembles(text: &str, other: &str) -> bool {
    fn pairs(text: &str) -> HashSet<(&str, &str)> {
        text.split_whitespace().zip(text.split_whitespace().skip(1)).collect()
    }
    let own = pairs(text);
    2 * own.intersection(&pairs(other)).count() > own.len()
}

/// Each place where `text` has the words of `quote`, in order, whatever white space is between them.
pub fn occurrences(text: &str, quote: &str) -> Vec<Range<usize>> {
    let wanted: Vec<char> = squeezed(quote.trim()).map(|(_, letter)| letter).collect();
    if wanted.is_empty() {
        return Vec::new();
    }
    // Knuth, Morris and Pratt's search, which takes one pass however often the text repeats itself.
    let advance = |fallbacks: &[usize], mut matched: usize, letter: char| {
        while matched > 0 && wanted.get(matched) != Some(&letter) {
            matched = fallbacks[matched - 1];
        }
        matched + usize::from(wanted[matched] == letter)
    };
    let mut fallbacks = vec![0];
    for (at, letter) in wanted[1..].iter().enumerate() {
        fallbacks.push(advance(&fallbacks, fallbacks[at], *letter));
    }
    let (mut found, mut starts, mut matched) = (Vec::new(), vec![0; wanted.len()], 0);
    for (count, (byte, letter)) in squeezed(text).enumerate() {
        starts[count % wanted.len()] = byte;
        matched = advance(&fallbacks, matched, letter);
        found.extend((matched == wanted.len()).then(|| starts[(count + 1) % wanted.len()]..byte + letter.len_utf8()));
    }
    found.retain(|bytes| !cuts_a_word(text, bytes.start) && !cuts_a_word(text, bytes.end));
    found
}

/// Each character with its byte, and one space for each run of white space.
fn squeezed(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut was_blank = false;
    text.char_indices().filter_map(move |(byte, letter)| {
        let is_repeat = std::mem::replace(&mut was_blank, letter.is_whitespace()) && was_blank;
        (!is_repeat).then_some((byte, if was_blank { ' ' } else { letter }))
    })
}

/// So that "5 mg" is not found in "25 mg" or in "2.5 mg".
fn cuts_a_word(text: &str, at: usize) -> bool {
    let (before, after) = text.as_bytes().split_at(at);
    let is_in_word = |byte: &&u8| !byte.is_ascii_whitespace();
    let length = || {
        before.iter().rev().take(MAX_WORD_BYTES).take_while(is_in_word).count()
            + after.iter().take(MAX_WORD_BYTES).take_while(is_in_word).count()
    };
    let is_in_number = matches!(
        (before, after),
        ([.., b'0'..=b'9'], [b'.' | b',', b'0'..=b'9', ..]) | ([.., b'0'..=b'9', b'.' | b','], [b'0'..=b'9', ..])
    );
    (is_in_number || [before.last(), after.first()].iter().all(|byte| byte.is_some_and(u8::is_ascii_alphanumeric)))
        && length() < MAX_WORD_BYTES
}

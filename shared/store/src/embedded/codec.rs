//! How values become the file's ids and blobs. Numbers are little-endian.

use half::f16;
use pincite_catalog::{Kind, Lane, Wait};
use pincite_core::lexical::Sparse;

use crate::session::Keyword;

/// The bits of a chunk's id that hold its position.
pub(super) const POSITION_BITS: u32 = 24;

/// What is added to a chunk's id for its second model's vector.
pub(super) const SECOND_MODEL: i64 = 1 << 62;

pub(super) fn space(generation: u32, Lane { kind, is_public }: Lane) -> i64 {
    i64::from(generation) * 10 + kind as i64 + if is_public { 1 } else { 4 }
}

pub(super) fn spaces_of(generation: u32) -> impl Iterator<Item = i64> {
    Kind::ALL.into_iter().flat_map(Kind::lanes).map(move |lane| space(generation, lane))
}

pub(super) fn wait_number(wait: Option<Wait>) -> Option<i64> {
    wait.map(|wait| wait as i64)
}

pub(super) fn wait_of(number: Option<i64>) -> Option<Wait> {
    number.map(|number| if number == Wait::Pending as i64 { Wait::Pending } else { Wait::Partial })
}

/// Each once, in order.
pub(super) fn keywords_blob(keywords: impl IntoIterator<Item = Keyword>) -> Vec<u8> {
    let keywords: std::collections::BTreeSet<Keyword> = keywords.into_iter().collect();
    keywords.into_iter().flat_map(|keyword| keyword.0.to_le_bytes()).collect()
}

pub(super) fn keywords(blob: &[u8]) -> impl Iterator<Item = Keyword> {
    blob.as_chunks().0.iter().map(|bytes| Keyword(i64::from_le_bytes(*bytes)))
}

pub(super) fn measures_blob(measures: &[(Keyword, f64)]) -> Vec<u8> {
    measures.iter().flat_map(|(name, value)| [name.0.to_le_bytes(), value.to_le_bytes()]).flatten().collect()
}

pub(super) fn measures(blob: &[u8]) -> impl Iterator<Item = (i64, f64)> {
    let pairs = blob.as_chunks::<8>().0.as_chunks::<2>().0;
    pairs.iter().map(|[name, value]| (i64::from_le_bytes(*name), f64::from_le_bytes(*value)))
}

/// Each term's id, and its weight in 16 bits.
pub(super) fn terms_blob(terms: &Sparse) -> Vec<u8> {
    let bytes =
        |(term, weight): &(u32, f32)| term.to_le_bytes().into_iter().chain(f16::from_f32(*weight).to_le_bytes());
    terms.0.iter().flat_map(bytes).collect()
}

fn term([a, b, c, d, ..]: [u8; 6]) -> u32 {
    u32::from_le_bytes([a, b, c, d])
}

fn weight([.., low, high]: [u8; 6]) -> f32 {
    f16::from_le_bytes([low, high]).to_f32()
}

pub(super) fn terms(blob: &[u8]) -> Sparse {
    Sparse(blob.as_chunks().0.iter().map(|entry| (term(*entry), weight(*entry))).collect())
}

/// [`Sparse::dot`] with the [`terms`] of a blob, which are not decoded for it.
pub(super) fn dot_with_terms(query: &Sparse, blob: &[u8]) -> f32 {
    let entries = blob.as_chunks().0;
    let weight_of =
        |wanted| entries.binary_search_by_key(wanted, |entry| term(*entry)).map_or(0.0, |at| weight(entries[at]));
    query.0.iter().map(|(term, own)| own * weight_of(term)).sum()
}

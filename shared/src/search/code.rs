//! What orders symbols of source code, besides their scores.

use std::collections::HashSet;

use super::passing::Passing;
use crate::catalog::{Chunk, ChunkId};
use crate::lexical::identifier_words;

// In units of the fused score.
const TEST_HANDICAP: f32 = 3.5;
const FILE_HANDICAP: f32 = 1.5;
const BREVITY_HANDICAP: f32 = 0.8;

/// A definition of fewer lines loses [`BREVITY_HANDICAP`] times the log of how many times fewer it has.
const FULL_LINES: f32 = 20.0;

/// `named` are the chunks of the symbols whose name the query is.
pub(super) fn order(candidates: &mut Vec<Passing>, query: &str, named: &HashSet<ChunkId>) {
    let rank = |mut candidate: Passing| {
        candidate.evidence.score -= handicap(&candidate.head().source, &candidate.stored.chunk, query);
        (namesake_rank(&candidate.stored.chunk, query, named.contains(&candidate.stored.id)), candidate)
    };
    let mut ranked: Vec<_> = candidates.drain(..).map(rank).collect();
    ranked.sort_by(|(rank, a), (other, b)| {
        let (a, b) = (&a.evidence, &b.evidence);
        rank.cmp(other).then(b.exact.cmp(&a.exact)).then(b.score.total_cmp(&a.score))
    });
    candidates.extend(ranked.into_iter().map(|(_, candidate)| candidate));
}

/// Tests, a file's opening comment and short accessors are closer to a description of some code than that code itself,
/// which is what was asked for.
fn handicap(source: &str, chunk: &Chunk, query: &str) -> f32 {
    let Some(symbol) = &chunk.symbol else { return 0.0 };
    let has = |text: &str, word: &str| {
        identifier_words(text).iter().any(|own| own.trim_end_matches('s').eq_ignore_ascii_case(word))
    };
    let below_root = source.split_once('/').map_or("", |(_, path)| path);
    let is_test = has(below_root, "test") || symbol.namespace.as_ref().is_some_and(|namespace| has(namespace, "test"));
    let lines = (symbol.last_line + 1).saturating_sub(symbol.first_line).max(1) as f32;
    if is_test && !has(query, "test") {
        TEST_HANDICAP
    } else if symbol.kind == "file" {
        FILE_HANDICAP
    } else {
        BREVITY_HANDICAP * (FULL_LINES / lines).ln().max(0.0)
    }
}

/// Symbols of the asked name come before all else. Among them: the same letter case first, a type before its
/// constructor, and a definition's opening chunk before its later ones.
fn namesake_rank(chunk: &Chunk, query: &str, is_named: bool) -> (u8, u8) {
    let Some(symbol) = chunk.symbol.as_ref().filter(|_| is_named) else { return (u8::MAX, 0) };
    let query = query.trim().trim_end_matches("()");
    let is_secondary = symbol.enclosing_type.as_ref() == Some(&symbol.name) || symbol.kind == "impl";
    (
        2 * u8::from(!query.ends_with(&symbol.name)) + u8::from(is_secondary),
        u8::from(chunk.start_line > symbol.first_line + 1),
    )
}

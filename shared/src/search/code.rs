//! What orders symbols of source code, besides their scores.

use crate::catalog::Chunk;
use crate::lexical::identifier_words;

/// In units of the fused score. It is set by judgement: enough to fall behind a close rival, and no further.
const HANDICAP: f32 = 1.5;

/// Tests and a file's opening comment describe what code does better than that code itself, which is what was asked for.
pub(super) fn handicap(chunk: &Chunk, query: &str) -> f32 {
    let Some(symbol) = &chunk.symbol else { return 0.0 };
    let has = |text: &str, word: &str| {
        identifier_words(text).iter().any(|own| own.trim_end_matches('s').eq_ignore_ascii_case(word))
    };
    let below_root = chunk.source.split_once('/').map_or("", |(_, path)| path);
    let is_test = has(below_root, "test") || symbol.namespace.as_ref().is_some_and(|namespace| has(namespace, "test"));
    let is_aside = is_test && !has(query, "test") || symbol.kind == "file";
    if is_aside { HANDICAP } else { 0.0 }
}

/// Symbols of the asked name come before all else. Among them: the same letter case first, a type before its
/// constructor, and a definition's opening chunk before its later ones.
pub(super) fn namesake_rank(chunk: &Chunk, query: &str, is_named: bool) -> (u8, u8) {
    let Some(symbol) = chunk.symbol.as_ref().filter(|_| is_named) else { return (u8::MAX, 0) };
    let query = query.trim().trim_end_matches("()");
    let is_secondary = symbol.enclosing_type.as_ref() == Some(&symbol.name) || symbol.kind == "impl";
    (
        2 * u8::from(!query.ends_with(&symbol.name)) + u8::from(is_secondary),
        u8::from(chunk.start_line > symbol.first_line + 1),
    )
}

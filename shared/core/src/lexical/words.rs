//! Cuts text into terms: stemmed words, whole identifiers and their parts, and pairs of CJK characters.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;

use super::numbers;
use super::stop_words::is_stop_word;

/// Longer runs of letters are data, not words.
const MAX_TERM_BYTES: usize = 128;

static STEMMER: LazyLock<Stemmer> = LazyLock::new(|| Stemmer::create(Algorithm::English));

/// Stemming is most of the cost of a term, and a corpus has few words that are common.
const MAX_STEMS: usize = 30_000;

thread_local! {
    static STEMS: RefCell<HashMap<String, Box<str>>> = RefCell::default();
}

/// How a term was written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    /// An ordinary word.
    Word,
    /// A piece of an identifier.
    Part,
    /// A whole identifier, such as `INV-204`, `std::fs` or `VO2max`.
    Identifier,
    /// A word such as `won't`.
    Contraction,
    /// One character of a script that is written without spaces, inside a longer run.
    Character,
    /// Two such characters, or one that stands alone.
    Pair,
    /// Another spelling of a number. Passages have these, and queries do not.
    Spelling,
}

/// Calls `emit` with each term of `text`.
pub(super) fn terms(text: &str, emit: &mut impl FnMut(&str, Shape)) {
    let text = folded(text);
    let joins = |c: char| matches!(c, '-' | '_' | '.' | ':' | '\'');
    for run in text.split(|c: char| !is_letter(c) && !joins(c) || is_unspaced(c)) {
        for token in run.split("--").flat_map(|piece| piece.split("..")) {
            token_terms(token.trim_matches(joins), emit);
        }
    }
    numbers::spellings(&text, &mut |spelling| word(spelling, Shape::Spelling, emit));
    for run in text.split(|c| !is_unspaced(c)).filter(|run| !run.is_empty()) {
        let characters: Vec<char> = run.chars().collect();
        for character in &characters {
            emit(&character.to_string(), if characters.len() == 1 { Shape::Pair } else { Shape::Character });
        }
        for pair in characters.windows(2) {
            emit(&pair.iter().collect::<String>(), Shape::Pair);
        }
    }
}

/// The words of an identifier: `parseHTTPHeader_v2` gives `parse`, `HTTP`, `Header` and `v2`.
pub fn identifier_words(identifier: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for piece in identifier.split(|c| !is_letter(c)).filter(|piece| !piece.is_empty()) {
        let letters: Vec<(usize, char)> = piece.char_indices().collect();
        let is_lower = |index: usize| letters.get(index).is_some_and(|(_, c)| c.is_lowercase());
        let mut start = 0;
        for (index, &(offset, letter)) in letters.iter().enumerate().skip(1) {
            // Two lower-case letters on one side, so that `mRNA` and `IDs` stay whole.
            let ends_word = index >= 2 && is_lower(index - 1) && (is_lower(index - 2) || is_lower(index + 1));
            if letter.is_uppercase() && (ends_word || is_lower(index + 1) && is_lower(index + 2)) {
                words.push(&piece[start..offset]);
                start = offset;
            }
        }
        words.push(&piece[start..]);
    }
    words
}

fn token_terms(token: &str, emit: &mut impl FnMut(&str, Shape)) {
    let token = token.strip_suffix("'s").unwrap_or(token);
    if token.is_empty() {
        return;
    }
    if token.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return word(token, Shape::Word, emit);
    }
    if token.rsplit_once('\'').is_some_and(|(_, end)| matches!(end, "t" | "m" | "d" | "re" | "ve" | "ll")) {
        return emit(&token.to_lowercase(), Shape::Contraction);
    }
    let has_digit = token.contains(|c: char| c.is_ascii_digit());
    let segments: Vec<&str> = token
        .split("::")
        .flat_map(|path| path.split(move |c| c == '.' && !has_digit))
        .filter(|s| !s.is_empty())
        .collect();
    // Neighbouring segments, so that `std::fs` is found in `std::fs::read`. `e.g` is no path.
    let pairs = segments.windows(2).filter(|pair| pair[0].len() + pair[1].len() > 2);
    let is_path = pairs.map(|pair| identifier(&pair.join("::"), emit)).count() > 0;
    for segment in segments {
        let is_coded = segment.contains('_')
            || segment.contains(|c: char| c.is_ascii_digit())
                && (segment.contains(char::is_alphabetic) || segment.len() > 3);
        let pieces: Vec<&str> = segment.split(|c| !is_letter(c)).filter(|piece| !piece.is_empty()).collect();
        if is_coded && pieces.len() > 1 {
            identifier(segment, emit);
        }
        for piece in &pieces {
            let parts = identifier_words(piece);
            let is_whole = parts.len() > 1 || is_coded && pieces.len() == 1;
            if is_whole {
                word(piece, Shape::Identifier, emit);
            }
            if parts.len() > 1 || !is_whole {
                let shape = if is_path || is_coded || is_whole { Shape::Part } else { Shape::Word };
                for part in parts {
                    word(part, shape, emit);
                }
            }
        }
    }
}

fn identifier(text: &str, emit: &mut impl FnMut(&str, Shape)) {
    if text.len() <= MAX_TERM_BYTES {
        emit(&text.to_lowercase(), Shape::Identifier);
    }
}

fn word(text: &str, shape: Shape, emit: &mut impl FnMut(&str, Shape)) {
    let lower = text.to_lowercase();
    if is_stop_word(&lower) {
        // In capitals it is an acronym, such as WHO or IT, unless it is a word that people stress.
        let is_capitals = text.len() > 1 && text.bytes().all(|byte| byte.is_ascii_uppercase());
        if is_capitals && shape == Shape::Word && !matches!(text, "AND" | "NOT" | "THE" | "ONLY" | "VERY") {
            emit(text, shape);
        }
    } else if lower.len() <= MAX_TERM_BYTES {
        STEMS.with_borrow_mut(|stems| {
            if stems.len() >= MAX_STEMS {
                stems.clear();
            }
            emit(stems.entry(lower).or_insert_with_key(|word| STEMMER.stem(word).into()), shape);
        });
    }
}

/// `text` without accents, ligatures, wide forms and typographic apostrophes and hyphens.
pub(super) fn folded(text: &str) -> String {
    if text.is_ascii() {
        return text.to_owned();
    }
    let mut plain = String::with_capacity(text.len());
    for c in text.nfkd().filter(|c| !matches!(c, '\u{300}'..='\u{36f}' | '\u{ad}')).nfc() {
        match c {
            '\u{2019}' => plain.push('\''),
            '\u{2010}' => plain.push('-'),
            // Latin letters that Unicode does not take apart, such as ł, ø and ß.
            '\u{c0}'..='\u{24f}' | 'ẞ' if c.is_alphabetic() => plain.extend(deunicode::deunicode_char(c)),
            other => plain.push(other),
        }
    }
    plain
}

fn is_letter(c: char) -> bool {
    c.is_alphanumeric() || !c.is_ascii() && unicode_normalization::char::is_combining_mark(c)
}

/// Han, kana, Hangul, Thai, Lao, Khmer and Myanmar, where spaces do not mark each word.
fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3005}'
        | '\u{3040}'..='\u{30fa}' | '\u{30fc}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}'
        | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

//! The ways in which one number is written, so that `31200` finds `31,200` and `70kg` finds `70 kg`.

use std::borrow::Cow;

use regex::Captures;

use super::stop_words::is_stop_word;
use crate::pattern;

/// Calls `emit` with the other spellings of each number of a passage.
pub(super) fn spellings(text: &str, emit: &mut impl FnMut(&str)) {
    if !text.bytes().any(|byte| byte.is_ascii_digit()) {
        return;
    }
    let grouped = pattern!(
        r"(?x-u) \b ( [1-9][0-9]{0,2} (?: (?:,[0-9]{2})* (?:,[0-9]{3})+ | (?:\.[0-9]{3})+ | (?:'[0-9]{3})+ | (?:\ [0-9]{3})+ ) )
          (?: [.,]([0-9]+) )?"
    );
    for found in grouped.captures_iter(text) {
        if !text[found.get(1).map_or(0, |it| it.end())..].starts_with(|c: char| c.is_ascii_digit()) {
            let whole = digits(&found[1]);
            emit(&whole);
            found.get(2).inspect(|fraction| emit(&format!("{whole}.{}", fraction.as_str())));
        }
    }
    for found in pattern!(r"[0-9]+,[0-9]+").find_iter(text) {
        emit(&found.as_str().replace(',', "."));
    }
    for found in pattern!(r"(?-u)\b([0-9]+(?:\.[0-9]+)?)( ?)([A-Za-z]{1,3})\b").captures_iter(text) {
        let (number, unit) = (&found[1], found[3].to_lowercase());
        if found[2].is_empty() {
            emit(number);
            emit(&unit);
        } else if !is_stop_word(&unit) {
            emit(&format!("{number}{unit}"));
        }
    }
}

/// A query with each number in the spelling that every passage has for it.
pub(super) fn plain(query: &str) -> Cow<'_, str> {
    pattern!(r"(?-u)\b[0-9]+(?:[,'][0-9]+)+").replace_all(query, |found: &Captures| {
        let number = &found[0];
        if pattern!(r"^[1-9][0-9]{0,2}(?:,[0-9]{2})*(?:[,'][0-9]{3})+$").is_match(number) {
            digits(number)
        } else if number.matches(',').count() == 1 {
            number.replace(',', ".")
        } else {
            number.into()
        }
    })
}

/// `three` for `3`, and `3` for `three`.
pub(super) fn counterpart(word: &str) -> Option<String> {
    const NAMES: [&str; 13] =
        ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"];
    let named = word.parse().ok().and_then(|number: usize| NAMES.get(number)).map(|name| (*name).into());
    named.or_else(|| NAMES.iter().position(|name| name.eq_ignore_ascii_case(word)).map(|number| number.to_string()))
}

fn digits(number: &str) -> String {
    number.replace(|c: char| !c.is_ascii_digit(), "")
}

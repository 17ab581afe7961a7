//! Puts Hebrew and Arabic in the order in which they are typed. A file holds them as they lie, from left to right.

use crate::pattern;

/// Whether `c` is a letter or a mark of a script that runs from right to left. Its digits do not.
pub(super) fn runs_leftward(c: char) -> bool {
    ('\u{590}'..='\u{8ff}').contains(&c) && !c.is_numeric() && !matches!(c, '\u{66b}' | '\u{66c}')
}

/// Whether most of the letters in `texts` run from right to left.
pub(super) fn is_mostly_leftward<'a>(texts: impl IntoIterator<Item = &'a str>) -> bool {
    let letters = texts.into_iter().flat_map(str::chars).filter(|c| c.is_alphabetic());
    letters.map(|c| if runs_leftward(c) { 1 } else { -1 }).sum::<i64>() > 0
}

/// `line`, which is given from left to right, as it is typed.
pub(super) fn as_typed(line: &str, is_page_leftward: bool) -> String {
    if !line.contains(runs_leftward) {
        return line.to_owned();
    }
    // Word draws the space between two scripts on the far side of the Latin word.
    let border = pattern!(r"(\p{Latin})([\u{590}-\u{8ff}&&\p{L}])|([\u{590}-\u{8ff}&&\p{L}])(\p{Latin})");
    let line = &*border.replace_all(line, "$1$3 $2$4");
    let reversed = |run: &regex::Captures| run[0].chars().rev().collect::<String>();
    if !is_page_leftward && !is_mostly_leftward([line]) {
        let phrase = pattern!(r"[\u{590}-\u{8ff}--\d](?:[\u{590}-\u{8ff} --\d]*[\u{590}-\u{8ff}--\d])?");
        return phrase.replace_all(line, reversed).into_owned();
    }
    // Numbers and Latin phrases run from left to right within it.
    let rightward = pattern!(r"\d*\p{Latin}(?:[^\u{590}-\u{8ff}]*[\p{Latin}0-9])?|\d+(?:[.,:/٫٬-]\d+)*");
    let typed: String = rightward.replace_all(line, reversed).chars().rev().collect();
    // Some files name a bracket by its shape, and others by whether it opens.
    if matches!((typed.find(')'), typed.find('(')), (Some(closing), Some(opening)) if closing < opening)
        && typed.rfind('(') > typed.rfind(')')
    {
        return typed.split('(').map(|part| part.replace(')', "(")).collect::<Vec<_>>().join(")");
    }
    typed
}

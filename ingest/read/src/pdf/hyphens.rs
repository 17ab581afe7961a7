//! Joins the lines of a paragraph, and the words that were broken at their ends.
//!
//! Whether "high-" and "intensity" keep their hyphen is settled by how the document spells its words elsewhere.

use std::collections::HashSet;

/// The words that a document has in one piece, in lower case.
pub(super) struct Vocabulary(HashSet<String>);

impl Vocabulary {
    /// `lines` are in reading order.
    pub fn of<'a>(lines: impl Iterator<Item = &'a str>) -> Self {
        let mut words = HashSet::new();
        let mut was_broken = false;
        for line in lines {
            let found: Vec<&str> = line.split(|c: char| !c.is_alphabetic() && c != '-').collect();
            let is_broken = is_broken(line);
            let whole = found.iter().take(found.len() - usize::from(is_broken)).skip(usize::from(was_broken));
            for word in whole.map(|word| word.to_lowercase()) {
                if word.contains('-') {
                    let parts: Vec<&str> = word.split('-').collect();
                    words.extend(parts.windows(2).map(|pair| pair.join("-")));
                    words.extend(parts.into_iter().map(str::to_owned));
                } else {
                    words.insert(word);
                }
            }
            was_broken = is_broken;
        }
        Self(words)
    }

    /// Adds the next line to `text`.
    pub fn join(&self, text: &mut String, line: &str) {
        let is_unspaced = |c: char| matches!(c, '\u{3000}'..='\u{9fff}' | '\u{ff00}'..='\u{ffef}');
        let last_word = text.rsplit(' ').next().unwrap_or_default();
        let next_word = line.split(' ').next().unwrap_or_default();
        let in_address = (last_word.contains("://") || last_word.starts_with("www.") || last_word.starts_with("doi:"))
            && (last_word.ends_with(['-', '_', '='])
                || next_word.trim_end_matches('.').contains(['/', '.']) && !next_word.contains("://"));
        let ends_in_dash = last_word.chars().count() > 1 && last_word.ends_with(['-', '–', '—', '/']);
        if text.ends_with('\u{ad}') || is_broken(text) && !in_address && !self.keeps_hyphen(text, line) {
            text.pop();
        } else if !(in_address
            || ends_in_dash && !is_conjunction(next_word)
            || text.ends_with(is_unspaced) && line.starts_with(is_unspaced))
        {
            text.push(' ');
        }
        text.push_str(line);
    }

    fn keeps_hyphen(&self, text: &str, line: &str) -> bool {
        let is_edge = |c: char| !c.is_alphabetic();
        let start = text.trim_end_matches('-').rsplit(is_edge).next().unwrap_or_default();
        let end = line.split(is_edge).next().unwrap_or_default();
        let changes_case =
            !end.starts_with(char::is_lowercase) || start.len() > 1 && !start.contains(char::is_lowercase);
        let (start, end) = (start.to_lowercase(), end.to_lowercase());
        if end.is_empty() || self.0.contains(&format!("{start}-{end}")) {
            true
        } else if self.0.contains(&format!("{start}{end}")) {
            false
        } else {
            let is_word = |word: &String| word.len() > 2 && self.0.contains(word);
            changes_case
                || start.len() == 1
                || is_conjunction(&end) && is_word(&start)
                || is_word(&start) && is_word(&end)
                || matches!(start.as_str(), "self" | "well" | "non" | "high" | "low" | "long" | "short")
                    && end.len() > 3
        }
    }
}

/// Whether `line` ends in a letter and a hyphen.
pub(super) fn is_broken(line: &str) -> bool {
    line.strip_suffix(['-', '\u{ad}']).is_some_and(|rest| rest.ends_with(char::is_alphabetic))
}

/// As in "pre- and post-season".
fn is_conjunction(word: &str) -> bool {
    matches!(word, "and" | "or" | "und" | "oder")
}

//! Marks a paper's list of references, whose titles would otherwise outrank its findings.
//!
//! A list needs both a name, as a heading or alone on a line, and the years that citations carry. A "References"
//! section of links or of prose is ordinary text.

use pincite_core::document::{Body, Section};

use super::outline::{lines, push_part};
use crate::pattern;

/// The longest stretch of a list without a year. Whatever follows a longer one, such as an appendix, is text again.
const MAX_GAP_BYTES: usize = 1200;

/// Whether `line` is a name that lists of references go by.
pub(crate) fn is_list_name(line: &str) -> bool {
    let name = pattern!(
        r"(?ix) ^ [\s*_\#]* (?:[0-9]+|[ivx]+)? [.|\s]*
          (?: references (?:\ ?cited|\ ?and\ ?notes)? | reference\ ?list | bibliography | (?:works|literature)\ ?cited
            | literatur(?:verzeichnis)? | références | referencias | referências | bibliograf[ií]a | bibliographie
            | 参考文献 ) [\s*_:.]* $"
    );
    // Journals space the letters out, or set the first one larger than the rest.
    let is_spaced = || line.split_whitespace().any(|word| word.chars().nth(1).is_none());
    line.len() < 60 && (name.is_match(line) || is_spaced() && name.is_match(&line.replace(char::is_whitespace, "")))
}

/// Splits each list of references off as a section of its own, with `references` set.
pub(crate) fn mark(body: &mut Body) {
    let text = &body.text;
    for section in std::mem::take(&mut body.sections) {
        let Some((name_start, list_start, list_end)) = find_list(text, &section) else {
            body.sections.push(section);
            continue;
        };
        push_part(&mut body.sections, text, &section, section.bytes.start..name_start);
        let mut list = Section { references: true, ..section.clone() };
        if name_start < list_start {
            list.headings = vec![text[name_start..list_start].trim_matches(|c: char| !c.is_alphabetic()).to_owned()];
        }
        push_part(&mut body.sections, text, &list, list_start..list_end);
        push_part(&mut body.sections, text, &section, list_end..section.bytes.end);
    }
}

/// Where the list's name starts, where its entries start, and where they end.
fn find_list(text: &str, section: &Section) -> Option<(usize, usize, usize)> {
    let (start, end) = (section.bytes.start, section.bytes.end);
    let under_heading = section.headings.iter().any(|heading| is_list_name(heading)).then_some(0..0);
    let named_lines = lines(&text[start..end]).filter(|(_, line)| is_list_name(line)).map(|(bytes, _)| bytes);
    under_heading.into_iter().chain(named_lines).find_map(|name| {
        let list_start = start + name.end;
        Some((start + name.start, list_start, list_start + list_bytes(&text[list_start..end])?))
    })
}

/// The length of the run of citations at the start of `text`.
fn list_bytes(text: &str) -> Option<usize> {
    let (mut years, mut end) = (0, 0);
    let year = pattern!(r"(?-u:\b)(?:19|20)[0-9]{2}[a-z]?(?-u:\b)");
    while let Some(next) = year.find_at(&text[..text.floor_char_boundary(end + MAX_GAP_BYTES)], end) {
        years += 1;
        end = next.end();
    }
    if years < 2 || end / years > MAX_GAP_BYTES / 2 {
        return None;
    }
    // The last entry runs on past its year, to the end of its paragraph or at least of its line.
    let rest = &text[end..];
    let paragraph = rest.find("\n\n").unwrap_or(rest.len());
    Some(end + if paragraph < MAX_GAP_BYTES / 2 { paragraph } else { rest.find('\n').unwrap_or(0) })
}

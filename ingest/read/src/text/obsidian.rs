//! What Obsidian and its plug-ins add to Markdown: inline tags, embeds and drawings.

use std::ops::Range;

use crate::pattern;

/// The `#tags` that start in `bytes` of `text`.
pub(crate) fn tags(text: &str, bytes: Range<usize>) -> impl Iterator<Item = &str> {
    text[bytes.clone()].match_indices('#').filter_map(move |(at, _)| {
        let (before, rest) = text.split_at(bytes.start + at);
        if before.ends_with(|c: char| !c.is_whitespace() && !"*_".contains(c)) {
            return None;
        }
        let tag =
            pattern!(r"^#[\w/\p{Extended_Pictographic}-]+").find(rest)?.as_str()[1..].trim_end_matches(['/', '-', '_']);
        let is_colour = pattern!(r"^(?:[0-9a-fA-F]{3}|[0-9a-fA-F]{6}|[0-9a-fA-F]{8})$").is_match(tag)
            && (tag.contains(char::is_numeric) || tag.bytes().all(|digit| digit == tag.as_bytes()[0]));
        (tag.contains(|c: char| !c.is_numeric() && !"/-".contains(c)) && !is_colour).then_some(tag)
    })
}

/// Whether a block only shows other files: embeds, and pictures with no description.
pub(crate) fn is_embeds(block: &str) -> bool {
    block.contains("![") && pattern!(r"^(?:[\s>*+-]|[0-9]+\.\s|!\[\[[^\]\n]*\]\]|!\[\]\([^)\s]*\))*$").is_match(block)
}

/// Whether a block of an Excalidraw note is the plug-in's own, rather than words of the drawing.
pub(crate) fn is_drawing_data(block: &str) -> bool {
    pattern!(
        r"(?x) ^\#+\ (?i: Excalidraw\ Data | Text\ Elements | Element\ Links | Embedded\ Files | Drawing ) \s*$
        | ^```(?:compressed-)?json | ^==⚠ | ^(?: [0-9a-f]{40}:\ \[\[.*\]\] [\s%]* )+$"
    )
    .is_match(block)
}

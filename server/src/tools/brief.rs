//! Cuts a hit of source code down to what it takes to choose among hits.

use pincite_shared::search::Hit;

const MAX_LINES: usize = 6;
const MAX_SUMMARY_CHARS: usize = 160;

/// Its content is still exactly the lines that it cites: a few, from its declaration or else from a word of the query.
pub(super) fn shorten(hit: &mut Hit, query: &str) {
    let lines: Vec<&str> = hit.content.split('\n').collect();
    let declaration = hit.symbol.as_ref().and_then(|symbol| {
        lines.iter().position(|line| line.contains(&symbol.name) && declares(line, &symbol.signature))
    });
    let words: Vec<String> = query.split_whitespace().map(str::to_lowercase).collect();
    let likeness = |at: &usize| {
        let line = lines[*at].to_lowercase();
        words.iter().filter(|word| line.contains(*word)).map(String::len).sum::<usize>()
    };
    let nearest =
        || (0..lines.len()).rev().max_by_key(likeness).unwrap_or(0).min(lines.len().saturating_sub(MAX_LINES));
    let first = declaration.unwrap_or_else(nearest);
    let content = lines[first..lines.len().min(first + MAX_LINES)].join("\n").trim_end().to_owned();
    hit.start_line += first;
    hit.end_line = hit.start_line + content.matches('\n').count();
    hit.content = content;
    hit.metadata.clear();
    if let Some(symbol) = &mut hit.symbol {
        (symbol.signature, symbol.doc) = (clipped(&symbol.signature), symbol.doc.as_deref().map(summary));
    }
}

/// Whether a line is a signature, or a part of one.
pub(super) fn declares(line: &str, signature: &str) -> bool {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let (line, signature) = (squeezed(line), squeezed(signature));
    !signature.is_empty() && (line.contains(&signature) || signature.contains(line.trim_end_matches(['{', ':', ';'])))
}

/// The first sentence.
fn summary(doc: &str) -> String {
    let paragraph = doc.split("\n\n").next().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
    let mut ends = paragraph.match_indices(". ").map(|(at, _)| at + 1);
    let end = ends.find(|end| !paragraph[end + 1..].starts_with(char::is_lowercase));
    clipped(&paragraph[..end.unwrap_or(paragraph.len())])
}

fn clipped(text: &str) -> String {
    text.char_indices().nth(MAX_SUMMARY_CHARS).map_or(text.into(), |(at, _)| format!("{}…", &text[..at]))
}

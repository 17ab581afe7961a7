//! What follows from a document's chunks once they are cut: their keywords, and the sections that they are part of.
//!
//! It needs no model, so a migration does it afresh for the chunks of an earlier release.

use pincite_core::lexical::Sparse;

use crate::chunk::{Chunk, Extent};
use crate::document::{Head, shown_source};
use crate::names::{file_name_key, name_of};

/// A list of citations names every subject of its field, so its words count for less.
const REFERENCE_WEIGHT: f32 = 0.5;

/// The longest title or context that a chunk carries. The document keeps the whole.
const MAX_LEAD_BYTES: usize = 2000;

const MAX_GAP_BYTES: usize = 32;

/// As much of a title or a context as a chunk carries.
pub fn clipped(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_LEAD_BYTES)]
}

/// Fills in `terms`, `file_name`, `section` and `gap` of all the chunks of a document, given its whole text.
pub fn complete(head: &Head, text: &str, chunks: &mut [Chunk]) {
    let (name, folders) = untitled_words(head);
    for (at, chunk) in chunks.iter_mut().enumerate() {
        // Keywords alone know a file's name, so that a file that is copied or renamed keeps its vectors.
        let place = match (&chunk.symbol, at) {
            (Some(_), _) => String::new(),
            (None, 0) => format!("{name} {folders}"),
            (None, _) => name.clone(),
        };
        let opens = at == 0 && chunk.symbol.is_none() && !name.is_empty();
        chunk.file_name = opens.then(|| file_name_key(&name_of(&head.source)));
        chunk.terms = Sparse::of_passage(&format!("{place}\n{}\n{}", lead(head, chunk), chunk.content));
        if chunk.input_digest.is_none() {
            chunk.terms.0.iter_mut().for_each(|(_, weight)| *weight *= REFERENCE_WEIGHT);
        }
    }
    mark_sections(text.get(head.blank_lines()..).unwrap_or_default(), chunks);
}

/// A file's name unless its title has all of that, and the folders between it and its root. A record has neither.
fn untitled_words(head: &Head) -> (String, String) {
    if head.source != head.file {
        return Default::default();
    }
    let source = shown_source(&head.source);
    let (name, title) = (name_of(source), Sparse::of_passage(&head.fields.title));
    let is_in_title = Sparse::of_passage(&name).terms().all(|term| title.has(term));
    let folders = source.split_once('/').and_then(|(_, below)| below.rsplit_once('/')).unwrap_or_default().0;
    (if is_in_title { String::new() } else { name }, folders.into())
}

/// The words that count as a chunk's own, though they stand above it.
fn lead(head: &Head, chunk: &Chunk) -> String {
    if let Some(symbol) = &chunk.symbol {
        let (name, owner) = (&symbol.name, symbol.enclosing_type.as_ref().unwrap_or(&head.fields.title));
        let [namespace, doc] = [&symbol.namespace, &symbol.doc].map(|it| it.as_deref().unwrap_or_default());
        return format!("{name} {name} {owner} {namespace}\n{}", clipped(doc));
    }
    let is_untitled = head.fields.title.trim().is_empty() && head.source.ends_with(&chunk.title);
    // A table's first chunk has the header row already.
    let context = chunk.context.as_deref().filter(|context| !chunk.content.starts_with(context));
    format!("{}\n{}", if is_untitled { "" } else { &chunk.title }, context.unwrap_or_default())
}

fn mark_sections(text: &str, chunks: &mut [Chunk]) {
    let between = |before: &Chunk, after: &Chunk| text.get(before.bytes.end..after.bytes.start);
    let is_one_section = |before: &Chunk, after: &Chunk| {
        let heading = after.title.rsplit(" > ").next().unwrap_or_default();
        [before, after].iter().all(|chunk| chunk.symbol.is_none() && !chunk.bytes.is_empty())
            && (&before.title, &before.locator) == (&after.title, &after.locator)
            && between(before, after).is_some_and(|gap| !gap.contains(heading))
    };
    for section in chunks.chunk_by_mut(is_one_section) {
        let [first, .., last] = &*section else { continue };
        let extent = Extent([first.bytes.start, last.bytes.end], [first.start_line, last.end_line]);
        for at in 1..section.len() {
            let (before, after) = (&section[at - 1], &section[at]);
            let is_blank = |gap: &&str| gap.len() <= MAX_GAP_BYTES && !gap.contains(char::is_alphanumeric);
            // A hit cites one page.
            section[at].gap =
                between(before, after).filter(is_blank).filter(|_| before.page == after.page).map(Into::into);
        }
        for chunk in section {
            chunk.section = Some(extent);
        }
    }
}

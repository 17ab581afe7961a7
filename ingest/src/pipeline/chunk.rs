//! Turns a document into chunks. A chunk stays inside one section and one page, and with its heading trail in front
//! it fits the model whole.

use std::ops::Range;

use pincite_shared::catalog::{Chunk, Head, file_name_key, name_of, shown_source};
use pincite_shared::document::{Body, Section, Symbol};
use pincite_shared::embed::{Tokenize, Tokens, split_to_fit, truncate};
use pincite_shared::lexical::{Sparse, identifier_words};

/// Raised whenever chunks or their terms change, so that unchanged files are chunked again.
pub(crate) fn chunker_version(is_code: bool) -> u32 {
    if is_code { 1 } else { 2 }
}

/// A list of citations names every subject of its field, so its words count for less.
const REFERENCE_WEIGHT: f32 = 0.5;

/// The longest title or context that a chunk carries. The document keeps the whole.
const MAX_LEAD_BYTES: usize = 2000;

/// What goes in front of each chunk of a section.
struct Lead {
    title: String,
    for_model: String,
    for_keywords: String,
}

pub(crate) fn chunks(tokenizer: &Tokens, head: &Head, body: &Body) -> Vec<Chunk> {
    let capacity = tokenizer.max_passage_tokens();
    let line_ends: Vec<usize> = body.text.match_indices('\n').map(|(at, _)| at).collect();
    let line_of = |byte: usize| line_ends.partition_point(|end| *end < byte) + 1;
    let (mut chunks, (name, folders)) = (Vec::new(), untitled_words(head));
    for section in &body.sections {
        let lead = match &section.symbol {
            Some(symbol) => symbol_lead(tokenizer, capacity, head, symbol),
            None => prose_lead(tokenizer, capacity, head, section),
        };
        // One token is kept for the line break, which some tokenizers count.
        let room = capacity.saturating_sub(tokenizer.count(&lead.for_model) + 1).max(1);
        for span in page_spans(section.bytes.clone(), &body.page_starts) {
            let text = body.text.get(span.clone()).unwrap_or_default();
            for slice in split_to_fit(tokenizer, text, section.markdown, room) {
                let (start, content) = (span.start + slice.start, &text[slice]);
                if content.chars().all(|c| c.is_ascii_punctuation() || c.is_whitespace()) {
                    continue;
                }
                let (is_prose, is_first) = (section.symbol.is_none(), chunks.is_empty());
                let stored_start = start - head.blank_lines();
                let chunk = Chunk {
                    title: lead.title.clone(),
                    content: content.to_owned(),
                    bytes: stored_start..stored_start + content.len(),
                    context: section.context.as_deref().map(|context| clipped(context).to_owned()),
                    start_line: line_of(start),
                    end_line: line_of(start + content.len() - 1),
                    page: (!body.page_starts.is_empty())
                        .then(|| body.page_starts.partition_point(|at| *at <= start).max(1)),
                    symbol: section.symbol.clone(),
                    locator: section.locator.clone(),
                    ocr: section.ocr,
                    file_name: (is_prose && is_first && !name.is_empty())
                        .then(|| file_name_key(&name_of(&head.source))),
                    ..Chunk::default()
                };
                // Keywords alone know them, so that a file that is copied or renamed keeps its vectors.
                let place = if is_first { format!("{name} {folders}") } else { name.clone() };
                chunks.push(indexed(chunk, &lead, if is_prose { &place } else { "" }, section.references));
            }
        }
    }
    chunks
}

/// A file's name unless its title has all of that, and the folders between it and its root. A record has neither.
fn untitled_words(head: &Head) -> (String, String) {
    if head.source != head.file {
        return Default::default();
    }
    let source = shown_source(&head.source);
    let (name, title) = (name_of(source), Sparse::of_passage(&head.fields.title));
    let is_in_title = Sparse::of_passage(&name).0.iter().all(|(term, _)| title.weight(*term) > 0.0);
    let folders = source.split_once('/').and_then(|(_, below)| below.rsplit_once('/')).unwrap_or_default().0;
    (if is_in_title { String::new() } else { name }, folders.into())
}

/// The chunk with its terms, and with its lead unless only keywords are to find it.
fn indexed(chunk: Chunk, lead: &Lead, place: &str, is_reference: bool) -> Chunk {
    // A table's first chunk has the header row already.
    let repeated = chunk.context.as_deref().filter(|context| chunk.content.starts_with(context));
    let without_repeat =
        |lead: &'_ str| repeated.and_then(|row| lead.strip_suffix(row)).unwrap_or(lead).trim_end().to_owned();
    let mut terms = Sparse::of_passage(&format!("{place}\n{}\n{}", without_repeat(&lead.for_keywords), chunk.content));
    if is_reference {
        terms.0.iter_mut().for_each(|(_, weight)| *weight *= REFERENCE_WEIGHT);
    }
    let for_model = without_repeat(&lead.for_model) + "\n";
    let chunk = Chunk { terms, ..chunk };
    if is_reference { chunk } else { chunk.led_by(for_model) }
}

fn prose_lead(tokenizer: &Tokens, capacity: usize, head: &Head, section: &Section) -> Lead {
    let title = head.fields.title.trim();
    let headings =
        section.headings.iter().map(|heading| heading.trim()).filter(|h| h.to_lowercase() != title.to_lowercase());
    let trail: Vec<&str> =
        std::iter::once(title).chain(headings).filter(|part| !part.is_empty()).map(clipped).collect();
    let whole = trail.join(" > ");
    let budget = capacity / 3;
    let mut for_model = whole.clone();
    if whole.len() > budget && tokenizer.count(&whole) > budget {
        let share = (budget / trail.len()).saturating_sub(1).max(1);
        for_model = trail.iter().map(|part| truncate(tokenizer, part, share)).collect::<Vec<_>>().join(" > ");
    }
    let mut for_keywords = whole.clone();
    if let Some(context) = &section.context {
        for_model = format!("{for_model}\n{}", truncate(tokenizer, context, capacity / 4));
        for_keywords = format!("{for_keywords}\n{}", clipped(context));
    }
    let name = head.source.rsplit('/').next().unwrap_or_default();
    Lead { title: if whole.is_empty() { name.to_owned() } else { whole }, for_model, for_keywords }
}

/// The model reads prose better than code, so a symbol is introduced in words.
fn symbol_lead(tokenizer: &Tokens, capacity: usize, head: &Head, symbol: &Symbol) -> Lead {
    let words = |identifier: &str| identifier_words(identifier).join(" ");
    let Symbol { name, kind, signature, .. } = symbol;
    let owner = symbol.enclosing_type.as_deref().unwrap_or(&head.fields.title);
    let doc = symbol.doc.as_deref().map(clipped).unwrap_or_default();
    let introduction = format!("{} ({kind} in {}): {doc}\n{signature}", words(name), words(owner));
    let namespace = symbol.namespace.as_deref().unwrap_or_default();
    let trail = [namespace, symbol.enclosing_type.as_deref().unwrap_or_default(), name];
    Lead {
        title: trail.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" > "),
        for_model: truncate(tokenizer, &introduction, capacity * 2 / 5).to_owned(),
        for_keywords: format!("{name} {name} {owner} {namespace}\n{doc}"),
    }
}

fn clipped(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_LEAD_BYTES)]
}

/// `bytes`, cut at each page's start.
fn page_spans(bytes: Range<usize>, page_starts: &[usize]) -> Vec<Range<usize>> {
    let inside = page_starts.iter().copied().filter(|start| bytes.start < *start && *start < bytes.end);
    let cuts: Vec<usize> = std::iter::once(bytes.start).chain(inside).chain([bytes.end]).collect();
    cuts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

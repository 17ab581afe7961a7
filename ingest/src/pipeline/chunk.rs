//! Turns a document into chunks. A chunk stays inside one section and one page, and with its heading trail in front
//! it fits the model whole.

use std::ops::Range;

use pincite_shared::catalog::{Chunk, Head, clipped, complete};
use pincite_shared::document::{Body, Section, Symbol};
use pincite_shared::embed::{Tokenize, Tokens, split_to_fit, truncate};
use pincite_shared::lexical::identifier_words;

/// Raised whenever chunks or their terms change, so that unchanged files are chunked again.
pub(crate) fn chunker_version(is_code: bool) -> u32 {
    if is_code { 2 } else { 3 }
}

/// What goes in front of each chunk of a section.
struct Lead {
    title: String,
    for_model: String,
}

pub(crate) fn chunks(tokenizer: &Tokens, head: &Head, body: &Body) -> Vec<Chunk> {
    let capacity = tokenizer.max_passage_tokens();
    let line_ends: Vec<usize> = body.text.match_indices('\n').map(|(at, _)| at).collect();
    let line_of = |byte: usize| line_ends.partition_point(|end| *end < byte) + 1;
    let mut chunks = Vec::new();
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
                let line_start = line_of(start).checked_sub(2).map_or(0, |above| line_ends[above] + 1);
                let stored_start = start - head.blank_lines();
                let chunk = Chunk {
                    title: lead.title.clone(),
                    content: content.to_owned(),
                    bytes: stored_start..stored_start + content.len(),
                    context: context(section, &body.text[line_start..start]),
                    start_line: line_of(start),
                    end_line: line_of(start + content.len() - 1),
                    page: (!body.page_starts.is_empty())
                        .then(|| body.page_starts.partition_point(|at| *at <= start).max(1)),
                    symbol: section.symbol.clone(),
                    locator: section.locator.clone(),
                    ocr: section.ocr,
                    ..Chunk::default()
                };
                chunks.push(if section.references { chunk } else { chunk.led_by(lead.before(section, content)) });
            }
        }
    }
    complete(head, &body.text, &mut chunks);
    chunks
}

impl Lead {
    fn before(&self, section: &Section, content: &str) -> String {
        // A table's first chunk has the header row already.
        let repeated = section.context.as_deref().map(clipped).filter(|context| content.starts_with(context));
        repeated.and_then(|row| self.for_model.strip_suffix(row)).unwrap_or(&self.for_model).trim_end().to_owned()
            + "\n"
    }
}

/// A table's header row, and the first cell of a row that a chunk starts in the middle of. `before` is the start of that row.
fn context(section: &Section, before: &str) -> Option<String> {
    let is_row = section.symbol.is_none() && (before.starts_with('|') || section.context.is_some());
    let start = Some(clipped(before)).filter(|start| is_row && start.contains('|'));
    let first_cell = start.and_then(|start| start.trim_start_matches('|').split('|').next()).map(str::trim);
    let label = first_cell.filter(|cell| !cell.is_empty()).map(|cell| format!("| {cell} | …"));
    let lines: Vec<&str> = section.context.as_deref().map(clipped).into_iter().chain(label.as_deref()).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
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
    if let Some(context) = &section.context {
        for_model = format!("{for_model}\n{}", truncate(tokenizer, context, capacity / 4));
    }
    let name = head.source.rsplit('/').next().unwrap_or_default();
    Lead { title: if whole.is_empty() { name.to_owned() } else { whole }, for_model }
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
    }
}

/// `bytes`, cut at each page's start.
fn page_spans(bytes: Range<usize>, page_starts: &[usize]) -> Vec<Range<usize>> {
    let inside = page_starts.iter().copied().filter(|start| bytes.start < *start && *start < bytes.end);
    let cuts: Vec<usize> = std::iter::once(bytes.start).chain(inside).chain([bytes.end]).collect();
    cuts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

//! Cuts a text into slices that the model sees whole, at the largest boundaries that allow it.

use std::ops::Range;

use text_splitter::{ChunkConfig, ChunkSizer, MarkdownSplitter, TextSplitter};

use super::Tokenize;

/// A longer text is first cut into windows, which bounds the splitter's time and the tokenizer's memory.
const WINDOW_BYTES: usize = 32 * 1024;

/// A word that the model does not know is one token however long it is. This keeps such chunks readable in size.
const MAX_BYTES_A_TOKEN: usize = 12;

/// Some tokenizers cut a word differently once the space before it is gone. With this much room, that is no matter.
const SPARE_TOKENS: usize = 12;

/// The byte ranges of trimmed slices of `text`, in order, each of at most `max_tokens`.
pub fn split_to_fit(tokenizer: &impl Tokenize, text: &str, markdown: bool, max_tokens: usize) -> Vec<Range<usize>> {
    let mut slices = Vec::new();
    let mut start = 0;
    while start < text.len() {
        let window = &text[start..start + window_length(&text[start..])];
        let counted = Counted::new(tokenizer, window);
        let is_one = !window.starts_with(char::is_whitespace) && (&counted).size(window) <= max_tokens;
        let whole = || std::iter::once(0..window.trim_end().len()).collect();
        for slice in if is_one { whole() } else { split(window, markdown, max_tokens, &counted) } {
            let piece = &window[slice.clone()];
            let offset = start + slice.start;
            let is_between_words = [slice.start, slice.end].into_iter().all(|at| is_word_boundary(window, at));
            let has_room = is_between_words && (&counted).size(piece) + SPARE_TOKENS <= max_tokens;
            // A cut inside a word changes its tokens, so the quick count may be short.
            if has_room || piece.len() == window.trim().len() || tokenizer.count(piece) <= max_tokens {
                slices.push(offset..offset + piece.len());
            } else {
                let exact = split(piece, false, max_tokens, Exact(tokenizer)).into_iter();
                slices.extend(exact.map(|part| offset + part.start..offset + part.end));
            }
        }
        start += window.len();
    }
    slices
}

/// The start of `text`, of at most `max_tokens`.
pub fn truncate<'a>(tokenizer: &impl Tokenize, text: &'a str, max_tokens: usize) -> &'a str {
    if text.len() <= max_tokens {
        return text;
    }
    let text = &text[..text.floor_char_boundary(max_tokens * MAX_BYTES_A_TOKEN)];
    let end = Counted::new(tokenizer, text).starts.get(max_tokens).copied().unwrap_or(text.len());
    text[..text.floor_char_boundary(end)].trim_end()
}

fn is_word_boundary(text: &str, at: usize) -> bool {
    let (before, after) = text.split_at(at);
    [before.chars().next_back(), after.chars().next()]
        .into_iter()
        .any(|side| side.is_none_or(|c| c == ' ' || c == '\n'))
}

fn window_length(text: &str) -> usize {
    if text.len() <= WINDOW_BYTES {
        return text.len();
    }
    let window = &text[..text.floor_char_boundary(WINDOW_BYTES)];
    let cut = |boundary: &str| window.rfind(boundary).filter(|at| *at > WINDOW_BYTES / 2).map(|at| at + boundary.len());
    ["\n\n", "\n", ". ", " "].into_iter().find_map(cut).unwrap_or(window.len())
}

fn split(text: &str, markdown: bool, max_tokens: usize, sizer: impl ChunkSizer) -> Vec<Range<usize>> {
    let config = ChunkConfig::new(max_tokens).with_sizer(sizer);
    let range = |(start, chunk): (usize, &str)| start..start + chunk.len();
    if markdown {
        MarkdownSplitter::new(config).chunk_indices(text).map(range).collect()
    } else {
        TextSplitter::new(config).chunk_indices(text).map(range).collect()
    }
}

/// Tokenizes each slice that the splitter tries.
struct Exact<'a, T>(&'a T);

impl<T: Tokenize> ChunkSizer for Exact<'_, T> {
    fn size(&self, chunk: &str) -> usize {
        self.0.count(chunk)
    }
}

/// A text that was tokenized once. The splitter sizes many slices of it, and tokenizing each would cost a tenth of
/// the model's own time.
struct Counted<'a> {
    text: &'a str,
    /// The byte at which each token starts.
    starts: Vec<usize>,
}

impl<'a> Counted<'a> {
    fn new(tokenizer: &impl Tokenize, text: &'a str) -> Self {
        Self { text, starts: tokenizer.starts(text) }
    }
}

impl ChunkSizer for &Counted<'_> {
    fn size(&self, chunk: &str) -> usize {
        let start = chunk.as_ptr().addr().wrapping_sub(self.text.as_ptr().addr());
        let tokens_before = |byte: usize| self.starts.partition_point(|token| *token < byte);
        let tokens = tokens_before(start.saturating_add(chunk.len())) - tokens_before(start);
        tokens.max(chunk.len().div_ceil(MAX_BYTES_A_TOKEN))
    }
}

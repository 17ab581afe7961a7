//! One thing to put in an answer, and how its text is cut when it does not fit.

use std::ops::Range;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::size::{BYTES_PER_TOKEN, escaped_len, json_len, start_of};
use crate::words::{Passages, Words};

/// A text cut shorter than this tells the reader nothing, so it is left out and named instead.
const MIN_EXCERPT_BYTES: usize = 160;
const GAP: &str = "[…]\n";

// The part of an entry that may be cut.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Quote {
    content: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
}

impl Quote {
    pub fn whole(content: String) -> Self {
        Self { content, truncated: false }
    }
}

/// An entry that has yet to learn how much room it gets.
pub(crate) struct Item<T> {
    /// What `omitted` calls it.
    pub(super) label: String,
    /// The bytes that it takes apart from its content, with a comma.
    overhead: usize,
    form: Form<T>,
}

enum Form<T> {
    Whole(T),
    Quoting(Content, Box<dyn Fn(Quote) -> T>),
}

struct Content {
    text: Text,
    /// The pieces to keep when not all fit, best first. With none, the start is kept.
    preferred: Vec<Range<usize>>,
    /// What the whole text takes in JSON.
    whole_bytes: usize,
    /// The most that it may take, however much room there is.
    max_bytes: usize,
}

enum Text {
    Plain(String),
    Shared(Arc<Passages>),
}

impl<T: Serialize> Item<T> {
    /// Goes in whole or not at all.
    pub fn whole(label: impl Into<String>, entry: T) -> Self {
        Self { label: label.into(), overhead: json_len(&entry) + 1, form: Form::Whole(entry) }
    }

    /// Loses its end when it does not fit. `entry` puts the other fields around what is kept.
    pub fn text(label: impl Into<String>, text: String, entry: impl Fn(Quote) -> T + 'static) -> Self {
        let whole_bytes = escaped_len(&text);
        let content = Content { text: Text::Plain(text), preferred: Vec::new(), whole_bytes, max_bytes: usize::MAX };
        Self::quoting(label.into(), content, Box::new(entry))
    }

    /// Loses the passages that have least to do with the query.
    pub fn passages(
        label: impl Into<String>,
        passages: Arc<Passages>,
        query: &Words,
        entry: impl Fn(Quote) -> T + 'static,
    ) -> Self {
        let (preferred, whole_bytes) = (passages.ranked(query), escaped_len(&passages.text));
        let content = Content { text: Text::Shared(passages), preferred, whole_bytes, max_bytes: usize::MAX };
        Self::quoting(label.into(), content, Box::new(entry))
    }

    fn quoting(label: String, content: Content, entry: Box<dyn Fn(Quote) -> T>) -> Self {
        let overhead = json_len(&entry(Quote { content: String::new(), truncated: true })) + 1;
        Self { label, overhead, form: Form::Quoting(content, entry) }
    }

    pub fn at_most(mut self, max_tokens: usize) -> Self {
        if let Form::Quoting(content, _) = &mut self.form {
            content.max_bytes = max_tokens * BYTES_PER_TOKEN;
        }
        self
    }

    pub(super) fn wanted_bytes(&self) -> usize {
        match &self.form {
            Form::Whole(_) => self.overhead,
            Form::Quoting(content, _) => self.overhead + content.whole_bytes.min(content.max_bytes),
        }
    }

    pub(super) fn least_bytes(&self) -> usize {
        self.wanted_bytes().min(self.overhead + MIN_EXCERPT_BYTES)
    }

    /// `max_bytes` is at least [`Self::least_bytes`].
    pub(super) fn into_entry(self, max_bytes: usize) -> T {
        match self.form {
            Form::Whole(entry) => entry,
            Form::Quoting(content, entry) => entry(content.quote(max_bytes - self.overhead)),
        }
    }
}

impl Content {
    fn text(&self) -> &str {
        match &self.text {
            Text::Plain(text) => text,
            Text::Shared(passages) => &passages.text,
        }
    }

    fn quote(&self, max_bytes: usize) -> Quote {
        let room = max_bytes.min(self.max_bytes);
        if self.whole_bytes <= room {
            Quote::whole(self.text().to_owned())
        } else {
            Quote { content: self.excerpt(room), truncated: true }
        }
    }

    /// The best pieces that fit, in the text's own order, with a mark where something was skipped.
    fn excerpt(&self, max_bytes: usize) -> String {
        let text = self.text();
        let cost = |piece: &Range<usize>| escaped_len(&text[piece.clone()]) + escaped_len(GAP);
        let Some(best) = self.preferred.first() else { return start_of(text, max_bytes).to_owned() };
        if cost(best) > max_bytes {
            return start_of(&text[best.clone()], max_bytes).to_owned();
        }
        let mut room = max_bytes;
        let mut kept: Vec<_> = self
            .preferred
            .iter()
            .filter(|piece| room.checked_sub(cost(piece)).inspect(|left| room = *left).is_some())
            .collect();
        kept.sort_by_key(|piece| piece.start);
        let (mut excerpt, mut end) = (String::new(), 0);
        for piece in kept {
            excerpt.extend([if piece.start > end { GAP } else { "" }, &text[piece.clone()]]);
            end = piece.end;
        }
        excerpt
    }
}

//! Fits an answer into a token budget. What is counted is the whole answer, as the JSON that the caller receives.

use std::ops::Range;
use std::sync::Arc;

use pincite_shared::{Error, Result};
use serde_json::{Map, Value, json};

use super::words::{Passages, Words};

pub(super) const BYTES_PER_TOKEN: usize = 4;
pub(super) const MAX_TOKENS: usize = 8000;
/// Room for the answer's own accounting and nothing else.
const MIN_TOKENS: usize = 50;
/// A text cut shorter than this tells the reader nothing, so it is left out and named instead.
const MIN_EXCERPT_BYTES: usize = 160;
const GAP: &str = "[…]\n";

pub(super) fn tokens(bytes: usize) -> usize {
    bytes.div_ceil(BYTES_PER_TOKEN)
}

pub(super) fn json_len(value: &Value) -> usize {
    value.to_string().len()
}

fn escaped_len(text: &str) -> usize {
    text.bytes().map(escaped_byte_len).sum()
}

fn escaped_byte_len(byte: u8) -> usize {
    match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' | 0x08 | 0x0C => 2,
        0..0x20 => 6,
        _ => 1,
    }
}

/// The longest start of `text` that takes at most `max_bytes` in JSON, ending with a line if one ends nearby.
pub(super) fn start_of(text: &str, max_bytes: usize) -> &str {
    let mut used = 0;
    let Some(end) = text.bytes().position(|byte| {
        used += escaped_byte_len(byte);
        used > max_bytes
    }) else {
        return text;
    };
    let start = &text[..text.floor_char_boundary(end)];
    start.rfind('\n').filter(|line_end| *line_end > start.len() / 2).map_or(start, |line_end| &start[..=line_end])
}

/// A number of tokens that an answer can keep to.
#[derive(Debug, Clone, Copy)]
pub(super) struct Budget(usize);

impl Budget {
    pub fn new(asked: Option<f64>) -> Result<Self> {
        match asked.map_or(MAX_TOKENS, |tokens| tokens as usize) {
            ..MIN_TOKENS => {
                Err(Error::invalid(format!("no answer fits that `token_budget`; give at least {MIN_TOKENS}")))
            }
            tokens => Ok(Self(tokens.min(MAX_TOKENS))),
        }
    }

    pub fn bytes(self) -> usize {
        self.0 * BYTES_PER_TOKEN
    }
}

/// One thing to put in an answer: some fields, and perhaps a `content` that may be cut.
pub(super) struct Item {
    /// What `omitted` calls it.
    label: String,
    fields: Value,
    content: Option<Content>,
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

impl Item {
    /// Goes in whole or not at all.
    pub fn whole(label: impl Into<String>, fields: Value) -> Self {
        Self { label: label.into(), fields, content: None }
    }

    /// Loses its end when it does not fit.
    pub fn text(label: impl Into<String>, fields: Value, text: String) -> Self {
        let content = Content {
            whole_bytes: escaped_len(&text),
            text: Text::Plain(text),
            preferred: Vec::new(),
            max_bytes: usize::MAX,
        };
        Self { label: label.into(), fields, content: Some(content) }
    }

    /// Loses the passages that have least to do with the query.
    pub fn passages(label: impl Into<String>, fields: Value, passages: Arc<Passages>, query: &Words) -> Self {
        let (preferred, whole_bytes) = (passages.ranked(query), escaped_len(&passages.text));
        let content = Content { text: Text::Shared(passages), preferred, whole_bytes, max_bytes: usize::MAX };
        Self { label: label.into(), fields, content: Some(content) }
    }

    pub fn at_most(mut self, max_tokens: usize) -> Self {
        if let Some(content) = &mut self.content {
            content.max_bytes = max_tokens * BYTES_PER_TOKEN;
        }
        self
    }

    /// The bytes that it takes apart from its content, with a comma.
    fn overhead(&self) -> usize {
        json_len(&self.fields) + 1 + if self.content.is_some() { r#","content":"","truncated":true"#.len() } else { 0 }
    }

    fn wanted_bytes(&self) -> usize {
        self.overhead() + self.content.as_ref().map_or(0, |content| content.whole_bytes.min(content.max_bytes))
    }

    fn least_bytes(&self) -> usize {
        self.wanted_bytes().min(self.overhead() + MIN_EXCERPT_BYTES)
    }

    fn render(&self, max_bytes: usize) -> Value {
        let mut value = self.fields.clone();
        if let Some(content) = &self.content {
            let room = (max_bytes - self.overhead()).min(content.max_bytes);
            if content.whole_bytes <= room {
                value["content"] = content.text().into();
            } else {
                value["content"] = content.excerpt(room).into();
                value["truncated"] = true.into();
            }
        }
        value
    }
}

impl Content {
    fn text(&self) -> &str {
        match &self.text {
            Text::Plain(text) => text,
            Text::Shared(passages) => &passages.text,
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

/// A key of the answer, with the share of the budget that it can count on.
pub(super) struct Section {
    key: &'static str,
    percent: usize,
    items: Vec<Item>,
    is_list: bool,
}

impl Section {
    pub fn list(key: &'static str, percent: usize, items: impl IntoIterator<Item = Item>) -> Self {
        Self { key, percent, items: items.into_iter().collect(), is_list: true }
    }

    pub fn single(key: &'static str, percent: usize, item: Option<Item>) -> Self {
        Self { key, percent, items: item.into_iter().collect(), is_list: false }
    }

    /// `"key":[],`
    fn overhead(&self) -> usize {
        self.key.len() + 6
    }

    fn wanted_bytes(&self) -> usize {
        self.overhead() + self.items.iter().map(Item::wanted_bytes).sum::<usize>()
    }

    /// Takes as many items as fit at their least, in order. Short ones then go in whole, and long ones share the rest.
    fn fill(&self, max_bytes: usize, omitted: &mut Vec<String>) -> Option<Value> {
        let mut room = max_bytes.saturating_sub(self.overhead());
        let mut taken = Vec::new();
        for item in &self.items {
            match room.checked_sub(item.least_bytes()) {
                Some(left) => {
                    room = left;
                    taken.push((item, item.least_bytes()));
                }
                None => omitted.push(item.label.clone()),
            }
        }
        let mut by_need: Vec<_> = taken.iter_mut().collect();
        by_need.sort_by_cached_key(|(item, bytes)| item.wanted_bytes() - *bytes);
        let count = by_need.len();
        for (index, (item, bytes)) in by_need.into_iter().enumerate() {
            let more = (item.wanted_bytes() - *bytes).min(room / (count - index));
            *bytes += more;
            room -= more;
        }
        let mut values = taken.into_iter().map(|(item, bytes)| item.render(bytes));
        if self.is_list { (max_bytes >= self.overhead()).then(|| values.collect()) } else { values.next() }
    }
}

/// What goes into a budgeted answer.
pub(super) struct Contents {
    /// Most important first. What one does not need of its share goes to the first that wants more.
    pub sections: Vec<Section>,
    pub warnings: Vec<String>,
    /// The size of what the answer spares its reader, if it should report a saving.
    pub instead_of_tokens: Option<usize>,
}

impl Budget {
    pub fn fill(self, contents: Contents) -> Value {
        let Contents { sections, mut warnings, instead_of_tokens } = contents;
        // The widest that these figures can be, until they are known.
        let mut accounting = json!({"tokens_used": MAX_TOKENS, "token_budget": self.0});
        if let Some(all) = instead_of_tokens {
            accounting["tokens_saved"] = all.into();
        }
        accounting["omitted"] = json!([]);
        accounting["warnings"] = json!([]);
        let wanted: Vec<_> = sections.iter().map(Section::wanted_bytes).collect();
        let for_notes = 60 + self.bytes() / 16 + json_len(&json!(warnings)).min(self.bytes() / 16);
        let room = self.bytes().saturating_sub(json_len(&accounting) + for_notes);

        let shares: Vec<_> =
            sections.iter().zip(&wanted).map(|(s, wanted)| (room * s.percent / 100).min(*wanted)).collect();
        let mut spare = room - shares.iter().sum::<usize>();
        let (mut answer, mut omitted) = (Map::new(), Vec::new());
        for (section, share) in sections.iter().zip(shares) {
            spare += share;
            if let Some(value) = section.fill(spare, &mut omitted) {
                spare -= section.key.len() + 4 + json_len(&value);
                answer.insert(section.key.to_owned(), value);
            }
        }
        let mut answer = Value::Object(answer);
        if wanted.iter().sum::<usize>() > room {
            warnings.insert(0, "at the token budget: some was cut".to_owned());
        } else if spare < self.bytes() / 10 {
            warnings.insert(0, "near the token budget".to_owned());
        }

        for (key, value) in accounting.as_object().into_iter().flatten() {
            answer[key] = value.clone();
        }
        let left = self.bytes().saturating_sub(json_len(&answer));
        let for_omitted = json_len(&json!(omitted)).min(left / 2);
        answer["warnings"] = fit_list(warnings, left - for_omitted);
        answer["omitted"] = fit_list(omitted, self.bytes().saturating_sub(json_len(&answer)));
        settle(&mut answer, instead_of_tokens);
        answer
    }
}

/// As many of the notes as fit in `max_bytes` between the brackets, then a count of the rest.
pub(super) fn fit_list(mut notes: Vec<String>, max_bytes: usize) -> Value {
    let total = notes.len();
    let (mut kept, mut used) = (0, 0);
    while let Some(note) = notes.get(kept).filter(|note| used + escaped_len(note) + 3 <= max_bytes) {
        used += escaped_len(note) + 3;
        kept += 1;
    }
    notes.truncate(kept);
    while notes.len() < total {
        let count = format!("{} more", total - notes.len());
        if used + count.len() + 3 <= max_bytes {
            notes.push(count);
            break;
        }
        let Some(last) = notes.pop() else { break };
        used -= escaped_len(&last) + 3;
    }
    notes.into()
}

/// Writes the answer's own size into it. Its digits count too, so that takes a few rounds; it never grows.
pub(super) fn settle(answer: &mut Value, instead_of_tokens: Option<usize>) {
    for _ in 0..3 {
        let used = tokens(json_len(answer));
        answer["tokens_used"] = used.into();
        if let Some(all) = instead_of_tokens {
            answer["tokens_saved"] = all.saturating_sub(used).into();
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn awkward_text(rng: &mut StdRng, max_pieces: usize) -> String {
        let pieces = ["word ", "\"", "\\", "\n", "\n\n", "\n# Heading\n", "═══", "😀", "\u{1}", "sync ", "```\n"];
        (0..rng.random_range(0..max_pieces)).map(|_| pieces[rng.random_range(0..pieces.len())]).collect()
    }

    #[test]
    fn no_answer_passes_its_budget_and_each_item_is_present_or_counted() {
        for seed in 0..200 {
            let rng = &mut StdRng::seed_from_u64(seed);
            let budget =
                Budget(if seed % 2 == 0 { rng.random_range(MIN_TOKENS..200) } else { rng.random_range(200..3000) });
            let item = |rng: &mut StdRng| {
                let (fields, text) = (json!({"name": awkward_text(rng, 20)}), awkward_text(rng, 600));
                match rng.random_range(0..3) {
                    0 => Item::whole("label", fields),
                    1 => Item::text("label", fields, text),
                    _ => Item::passages("label", fields, Arc::new(Passages::new(text)), &Words::of("sync")),
                }
            };
            let sections = vec![
                Section::single("one", 50, Some(item(rng))),
                Section::list("two", 20, (0..4).map(|_| item(rng))),
                Section::list("three", 30, (0..6).map(|_| item(rng))),
            ];
            let warnings = (0..rng.random_range(0..5)).map(|_| awkward_text(rng, 50)).collect();
            let answer =
                budget.fill(Contents { sections, warnings, instead_of_tokens: Some(rng.random_range(0..99_999)) });

            let size = tokens(json_len(&answer));
            assert!(size <= budget.0, "seed {seed}: {size} tokens in a budget of {}", budget.0);
            assert!(answer["tokens_used"].as_u64().unwrap().abs_diff(size as u64) <= 1, "seed {seed}");
            let length = |key: &str| answer[key].as_array().map_or(0, Vec::len);
            let named_or_counted = answer["omitted"]
                .as_array()
                .unwrap()
                .iter()
                .map(|note| note.as_str().unwrap().strip_suffix(" more").map_or(1, |count| count.parse().unwrap()));
            let present = usize::from(answer["one"].is_object()) + length("two") + length("three");
            assert_eq!(present + named_or_counted.sum::<usize>(), 11, "seed {seed}: {answer}");
        }
    }
}

//! Makes a document of each record of a JSON, JSON Lines or CSV file, or of a workbook.

use std::collections::HashSet;

use pincite_core::document::{Body, CAPTION, Cell, Document, Fields, HIDDEN, Locator, Record, Section};
use pincite_core::value::{self, Column};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};
use unicode_normalization::UnicodeNormalization;

use crate::body::outline::{lines, trimmed};
use crate::body::words::one_line;
use crate::contents::Contents;
use crate::pattern;
use crate::text::front_matter::add_field;

const ID_KEYS: [&str; 3] = ["_id", "id", "uuid"];
const TITLE_KEYS: [&str; 5] = ["title", "name", "question", "exercise", "subject"];

/// Longer values are prose, which nobody filters on.
const MAX_FILTER_CHARS: usize = 64;
const MAX_ID_CHARS: usize = 80;

/// A record with this much prose may take more than one chunk.
const LONG_PROSE_BYTES: usize = 500;
const MAX_CONTEXT_BYTES: usize = 400;

/// Where a record stands in its file. None of it but the sheet goes into the record's id.
#[derive(Default)]
pub(crate) struct Origin<'a> {
    pub locator: Option<Locator>,
    /// Names and values that say what it belongs to, such as its list.
    pub fields: Vec<(&'a str, &'a str)>,
    /// The title above its table.
    pub caption: Option<&'a str>,
    /// `row` or `sheet`, if that is hidden.
    pub hidden: Option<&'a str>,
    /// The sheet or list that it is a row of. Text beside the tables has none.
    pub table: Option<&'a str>,
    /// The header, if it is the first row below it.
    pub columns: &'a [String],
    /// The numbers behind a workbook's cells, by their columns' names.
    pub exact: Vec<(String, f64)>,
}

/// The records of one file so far.
#[derive(Default)]
pub(crate) struct Records {
    contents: Contents,
    ids: HashSet<String>,
    repeated_ids: Vec<String>,
}

impl Records {
    /// Adds a record, unless all its values are empty, and says whether it did.
    pub fn add(&mut self, record: &Map<String, Value>, origin: &Origin) -> bool {
        let record = &*crate::secrets::without_passwords(record);
        let id = find(record, &ID_KEYS);
        let title = find(record, &TITLE_KEYS).or_else(|| {
            // As in `exercise_name`. Further right, such a field names something else, such as the author.
            let key = record
                .keys()
                .take(2)
                .find(|key| pattern!(r"(?i)[\s_-](?:name|title)$|(?-i:[a-z](?:Name|Title))$").is_match(key))?;
            find(record, &[key.trim()])
        });
        let mut fields = fields_of(record, [id.as_ref(), title.as_ref()].map(|found| found.map(|(key, _)| *key)));
        if let Some((_, title)) = &title {
            fields.title = one_line(title);
        }
        let mut text = text_of(record);
        if text.is_empty() {
            text.clone_from(&fields.title);
        }
        let rest = text_left_out(record, &fields, id.as_ref().map(|(key, _)| *key));
        if text.is_empty() && rest.is_empty() {
            return false;
        }
        let sheet = origin.locator.as_ref().and_then(|locator| locator.sheet.as_deref());
        let record_id =
            self.unique_id(id.map(|(_, id)| id), &fields.title, if text.is_empty() { &rest } else { &text }, sheet);
        let record_id = Some(record_id);
        let mut lead = String::new();
        let stated = || origin.fields.iter().copied().chain(origin.hidden.map(|hidden| ("hidden", hidden)));
        for (name, value) in stated() {
            lead.extend([name, ": ", &one_line(&clean(value)), "\n"]);
        }
        for (name, value) in stated().chain(sheet.map(|sheet| ("sheet", sheet))) {
            add_field(&mut fields, name, vec![value.to_owned()]);
        }
        let text =
            [lead.as_str(), &text, if text.is_empty() { "" } else { "\n" }, &rest].concat().trim_end().to_owned();
        let whole = Section {
            headings: sheet.map(str::to_owned).into_iter().collect(),
            context: origin.caption.map(str::to_owned),
            locator: origin.locator.clone(),
            ..Section::default()
        };
        let sections = sections_of(&text, whole);
        fields.record = Some(Record {
            position: self.contents.documents.len(),
            table: origin.table.map(Into::into),
            columns: origin.columns.iter().map(|name| Column { name: name.clone(), ..Column::default() }).collect(),
            cells: if origin.table.is_some() { cells_of(record, origin) } else { Vec::new() },
            is_total: false,
        });
        self.contents.documents.push(Document {
            record_id,
            fields,
            body: Body { text, sections, page_starts: Vec::new() },
        });
        true
    }

    /// Adds text that stands beside the records, such as a table's title.
    pub fn add_note(&mut self, text: &str, origin: &Origin) {
        self.add(&Map::from_iter([("text".to_owned(), text.into())]), origin);
    }

    pub fn warn(&mut self, warning: String) {
        self.contents.warnings.push(warning);
    }

    /// Notes a record that could not be read.
    pub fn reject(&mut self, line: usize, reason: &str) {
        self.contents.bad_records.push(format!("line {line}: {reason}"));
    }

    pub fn finish(mut self) -> Contents {
        if let Some(first) = self.repeated_ids.first() {
            self.contents.warnings.push(format!(
                "{} of its records repeat an earlier id, such as `{first}`; each was kept, with a suffix on its id",
                self.repeated_ids.len()
            ));
        }
        self.contents
    }

    /// The record's own id, else its title, else a digest of its text: never its position, which an inserted row moves.
    fn unique_id(&mut self, own: Option<String>, title: &str, text: &str, sheet: Option<&str>) -> String {
        let digest = || {
            let digest = Sha256::digest(text);
            format!("{:08x}", u32::from_be_bytes([digest[0], digest[1], digest[2], digest[3]]))
        };
        let has_own = own.is_some();
        let mut id = match own {
            Some(own) => one_line(&own),
            None if title.is_empty() => digest(),
            None => title.chars().take(MAX_ID_CHARS).collect::<String>().trim_end().to_owned(),
        };
        if let Some(sheet) = sheet {
            id = format!("{sheet}:{id}");
        }
        if self.ids.contains(&id) {
            if has_own {
                self.repeated_ids.push(id.clone());
            }
            id = format!("{id}~{}", digest());
        }
        // Only copies of an earlier record get this far, and any number keeps those apart.
        while !self.ids.insert(id.clone()) {
            id = format!("{id}~{}", self.ids.len());
        }
        id
    }
}

/// `text` without the Markdown fence that it has when it was copied from a chat. Line numbers stay as they are.
pub(crate) fn unfenced(text: &str) -> &str {
    let inner = text.trim_end().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    inner.and_then(|inner| Some(&inner[inner.find('\n')?..])).unwrap_or(text)
}

fn is_key(key: &str, name: &str) -> bool {
    key.trim().eq_ignore_ascii_case(name)
}

/// The first of `names` that has a value, as the record spells it, and that value.
fn find<'a>(record: &'a Map<String, Value>, names: &[&str]) -> Option<(&'a str, String)> {
    names.iter().find_map(|name| {
        let (key, value) = record.iter().find(|(key, _)| is_key(key, name))?;
        // MongoDB exports an id as `{"$oid": "..."}`.
        Some((key.as_str(), scalar(value.get("$oid").unwrap_or(value))?))
    })
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(clean(text)).filter(|text| !text.is_empty()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// A value as it would be typed, since ids and filters are matched letter for letter.
fn clean(text: &str) -> String {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\n')) {
        return text.trim().to_owned();
    }
    let text = pattern!(r"\r\n?").replace_all(text, "\n");
    pattern!(r"\x1b\[[0-9;]*m|[\p{Cc}--\n\t]").replace_all(&text, "").trim().nfc().collect()
}

/// The category, the tags and the short values of the record and of its `metadata` object.
fn fields_of(record: &Map<String, Value>, taken: [Option<&str>; 2]) -> Fields {
    let mut fields = Fields::default();
    let own = record.iter().filter(|(key, _)| !taken.contains(&Some(key.as_str())) && !is_key(key, "text"));
    for (key, value) in own.chain(record.get("metadata").and_then(Value::as_object).into_iter().flatten()) {
        let values: Vec<String> = match value {
            Value::Array(items) => items.iter().filter_map(scalar).collect(),
            other => scalar(other).into_iter().collect(),
        };
        if is_key(key, "tags")
            || is_key(key, "title")
            || values.iter().all(|value| value.chars().count() <= MAX_FILTER_CHARS)
        {
            add_field(&mut fields, key, values);
        }
    }
    fields
}

/// A cell for each value. A nested object's are named by their path, and a list of objects stays JSON.
fn cells_of(record: &Map<String, Value>, origin: &Origin) -> Vec<Cell> {
    fn add(cells: &mut Vec<Cell>, column: String, value: &Value) {
        let text = match value.get("$oid").or(value.get("$date")).unwrap_or(value) {
            Value::Object(inner) => {
                return inner.iter().for_each(|(key, value)| add(cells, format!("{column}.{}", key.trim()), value));
            }
            Value::Array(items) if items.iter().any(|item| item.is_object() || item.is_array()) => value.to_string(),
            Value::Array(items) => items.iter().filter_map(scalar).collect::<Vec<_>>().join(", "),
            other => scalar(other).unwrap_or_default(),
        };
        let value = value.as_f64().map(value::Value::Number);
        cells.extend((!text.is_empty()).then_some(Cell { column, text, lines: None, value }));
    }
    let mut cells = Vec::new();
    for (key, value) in record {
        match value.as_object().filter(|_| key == "metadata") {
            // Filters know these by their own keys.
            Some(inner) => inner.iter().for_each(|(key, value)| {
                let column = if record.contains_key(key) { format!("metadata.{key}") } else { key.trim().into() };
                add(&mut cells, column, value);
            }),
            None => add(&mut cells, key.trim().into(), value),
        }
    }
    for (name, number) in &origin.exact {
        if let Some(cell) = cells.iter_mut().find(|cell| cell.column == *name) {
            cell.value = Some(value::Value::Number(*number));
        }
    }
    for (column, text) in [(CAPTION, origin.caption), (HIDDEN, origin.hidden)] {
        add(&mut cells, column.into(), &text.into());
    }
    cells
}

/// The record's `text` as it stands, then a `name: value` line for each other field.
fn text_of(record: &Map<String, Value>) -> String {
    let has_text = has_text(record);
    let mut text = String::new();
    if let Some((_, body)) = find(record, &["text"]).filter(|_| has_text) {
        text = body + "\n\n";
    }
    for (key, value) in record {
        if !is_field(key, value, has_text) {
            write_field(&mut text, key.trim(), value);
        }
    }
    text.truncate(text.trim_end().len());
    text
}

fn has_text(record: &Map<String, Value>) -> bool {
    record.iter().any(|(key, value)| is_key(key, "text") && value.is_string())
}

/// Whether a value is for the document's fields rather than a line of its text.
fn is_field(key: &str, value: &Value, has_text: bool) -> bool {
    has_text && ["text", "title", "category", "tags", "id"].iter().any(|name| is_key(key, name))
        || is_key(key, "_id")
        || key == "metadata" && value.is_object()
}

/// Lines for the values that were meant for `fields`, but are too long or too deep to be there.
fn text_left_out(record: &Map<String, Value>, fields: &Fields, id_key: Option<&str>) -> String {
    let is_kept = |key: &str, value: &Value| {
        let known = fields.metadata.get(&key.trim().to_lowercase()).into_iter().flatten();
        let known = known.chain([&fields.title]).chain(&fields.category);
        value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().all(|item| {
            let is_known = |text: String| {
                is_key(key, "tags") || is_key(key, "tag") || known.clone().any(|it| *it == one_line(&text))
            };
            !item.is_object() && !item.is_array() && scalar(item).is_none_or(is_known)
        })
    };
    let (has_text, mut text) = (has_text(record), String::new());
    let body_key = record.keys().find(|key| is_key(key, "text") && record[*key].is_string()).map(String::as_str);
    for (key, value) in record.iter().filter(|(key, value)| is_field(key, value, has_text)) {
        if let Some(metadata) = value.as_object().filter(|_| key == "metadata") {
            for (key, value) in metadata.iter().filter(|(key, value)| !is_kept(key, value)) {
                write_field(&mut text, &format!("metadata.{key}"), value);
            }
        } else if ![id_key, body_key].contains(&Some(key)) && !is_kept(key, value) {
            write_field(&mut text, key.trim(), value);
        }
    }
    text
}

/// A chunk of nothing but ids and paths would match any question about the record's title. So in a long record, the
/// short fields at either end are the context of its prose, where keywords still find them.
fn sections_of(text: &str, whole: Section) -> Vec<Section> {
    let part = |bytes| Section { bytes: trimmed(text, bytes), ..whole.clone() };
    let is_short =
        |line: &str| line.is_empty() || pattern!(r"^[^:]{1,60}: (?:\S+(?: \S+){0,2}|\S+(?:, \S+)+)$").is_match(line);
    let prose = || lines(text).filter(|(_, line)| !is_short(line));
    if text.len() < LONG_PROSE_BYTES
        || prose().map(|(_, line)| line.len()).filter(|bytes| *bytes > 60).sum::<usize>() < LONG_PROSE_BYTES
    {
        return vec![Section { bytes: trimmed(text, 0..text.len()), ..whole }];
    }
    // The chunker cuts in front of a line that is too long for one chunk.
    let first =
        prose().next().filter(|(bytes, _)| bytes.len() > LONG_PROSE_BYTES && bytes.start <= MAX_CONTEXT_BYTES / 2);
    let (start, end) =
        (first.map_or(0, |(bytes, _)| bytes.start), prose().last().map_or(text.len(), |(bytes, _)| bytes.end));
    let (lead, tail) = (&text[..start], text[end..].trim());
    let fits = lead.len() + tail.len() <= MAX_CONTEXT_BYTES;
    let context = [whole.context.as_deref().unwrap_or_default(), "\n", lead, if fits { tail } else { "" }]
        .concat()
        .trim()
        .to_owned();
    let prose = Section { context: Some(context).filter(|context| !context.is_empty()), ..part(start..end) };
    if fits { vec![prose] } else { vec![prose, Section { references: true, ..part(end..text.len()) }] }
}

fn write_field(text: &mut String, name: &str, value: &Value) {
    let written = match value {
        Value::Object(inner) => {
            for (key, value) in inner {
                write_field(text, &format!("{name}.{key}"), value);
            }
            return;
        }
        Value::Array(items) if items.iter().any(|item| item.is_object() || item.is_array()) => {
            for item in items {
                write_field(text, name, item);
            }
            return;
        }
        Value::Array(items) => {
            let items: Vec<String> = items.iter().filter_map(scalar).collect();
            let is_prose = items.iter().any(|item| item.chars().count() > MAX_FILTER_CHARS);
            items.join(if is_prose { "\n" } else { ", " })
        }
        other => scalar(other).unwrap_or_default(),
    };
    if !written.is_empty() {
        text.extend([name, ": ", &written, "\n"]);
    }
}

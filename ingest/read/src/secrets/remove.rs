//! Puts a mark in the place of each secret, in a document's text and in all that a reader has taken from it.

use std::collections::HashSet;

use pincite_core::document::{Body, Document, Fields, Record, Symbol};
use pincite_core::hash::hex_digest;

use super::SECRET_MARK;
use super::find::{self, PLAIN_PASSWORD, Secret};
use super::values::is_secret_field;
use crate::body::outline::lines;
use crate::contents::Contents;
use crate::pattern;

/// A title, an id or a signature may be cut inside a secret. This much of its start tells what is left of it.
const START_BYTES: usize = 12;

const WARNING: &str = "its secrets are indexed as";

/// The text with a mark in place of each secret. It has the same lines.
pub fn without_secrets(mut text: String) -> String {
    Remover::default().clean(&mut text);
    text
}

/// Whether this is the warning of a file from which secrets were removed.
pub fn tells_of_secrets(warning: &str) -> bool {
    warning.starts_with(WARNING)
}

/// Cleans the documents and the reader's remarks, and warns if there was anything to remove.
pub(crate) fn from_contents(contents: &mut Contents) {
    let (mut first, mut count) = (None, 0);
    for document in &mut contents.documents {
        if let Some(found) = from_document(document) {
            count += 1;
            first.get_or_insert(found);
        }
    }
    for remark in contents.warnings.iter_mut().chain(&mut contents.bad_records) {
        Remover::default().clean(remark);
    }
    let among = if count > 1 { format!(" in {count} records") } else { String::new() };
    contents.warnings.extend(first.map(|first| {
        format!("{WARNING} `{SECRET_MARK}`{among}. The first is {first}. The file itself still has them")
    }));
}

/// Cleans the symbols of a source file with this text.
pub(crate) fn from_symbols(mut text: String, symbols: &mut [Symbol]) {
    let mut remover = Remover::default();
    remover.clean(&mut text);
    for symbol in symbols {
        remover.clean_symbol(symbol);
    }
}

/// What its first secret is and where, if it had any.
fn from_document(Document { record_id, fields, body }: &mut Document) -> Option<String> {
    let mut remover = Remover::default();
    // A record's password fields are marked already.
    if record_id.is_some()
        && (body.text.contains(SECRET_MARK) || fields.metadata.values().flatten().any(|value| value == SECRET_MARK))
    {
        remover.first = Some(PLAIN_PASSWORD);
    }
    let mut secrets = find::secrets(&body.text);
    secrets.extend(of_front_matter(fields, &body.text));
    let secrets = find::merged(secrets);
    let line = secrets.first().map(|secret| secret.line(&body.text));
    move_places(body, &secrets);
    let before = if fields.record.is_some() { body.text.clone() } else { String::new() };
    remover.replace(&mut body.text, &secrets);
    if let Some(record) = &mut fields.record {
        remover.clean_record(record, &before, &body.text);
    }

    for (key, values) in &mut fields.metadata {
        for value in values.iter_mut().filter(|value| is_secret_field(key, value)) {
            *value = SECRET_MARK.into();
            remover.first.get_or_insert(PLAIN_PASSWORD);
        }
    }
    let values = [&mut fields.title].into_iter().chain(&mut fields.category).chain(&mut fields.tags);
    values.chain(fields.metadata.values_mut().flatten()).for_each(|value| remover.clean(value));
    // A row of values may have been taken for the header, and then names every field.
    fields.metadata.retain(|key, _| !remover.has_any(key));
    // Most sections repeat the headings of the one before.
    let mut harmless = HashSet::new();
    for section in &mut body.sections {
        for text in section.headings.iter_mut().chain(&mut section.context) {
            if !harmless.contains(text) {
                remover.clean(text);
                harmless.insert(text.clone());
            }
        }
        section.symbol.iter_mut().for_each(|symbol| remover.clean_symbol(symbol));
    }
    if let Some(id) = record_id {
        let given = id.clone();
        remover.clean(id);
        if *id != given {
            *id = format!("{id}~{:.8}", hex_digest(&[&given]));
        }
    }
    let what = remover.first?;
    Some(match (record_id, line) {
        (Some(id), _) => format!("{what} in the record `{id}`"),
        (None, Some(line)) => format!("{what} on line {line}"),
        (None, None) => format!("{what} in its title or metadata"),
    })
}

/// Where the text spells out the passwords among its metadata, which may be plain words.
fn of_front_matter(fields: &Fields, text: &str) -> Vec<Secret> {
    let pairs = fields.metadata.iter().flat_map(|(key, values)| values.iter().map(move |value| (key, value)));
    let place = |(key, value): (&String, &String)| {
        lines(text).find_map(|(bytes, line)| {
            let at = line.rfind(value.as_str()).filter(|at| line[..*at].to_lowercase().contains(key))?;
            Some(Secret { bytes: bytes.start + at..bytes.start + at + value.len(), what: PLAIN_PASSWORD })
        })
    };
    pairs.filter(|(key, value)| is_secret_field(key, value)).filter_map(place).collect()
}

/// Moves the sections and pages to where they will be once the secrets are replaced.
fn move_places(body: &mut Body, secrets: &[Secret]) {
    if secrets.is_empty() {
        return;
    }
    let removed: Vec<usize> = (secrets.iter())
        .scan(0, |sum, secret| {
            *sum += secret.bytes.len();
            Some(*sum)
        })
        .collect();
    let moved = |at: usize| match secrets.partition_point(|secret| secret.bytes.start < at) {
        0 => at,
        before => at.max(secrets[before - 1].bytes.end) - removed[before - 1] + before * SECRET_MARK.len(),
    };
    for section in &mut body.sections {
        section.bytes = moved(section.bytes.start)..moved(section.bytes.end);
    }
    body.sections.retain(|section| !section.bytes.is_empty());
    body.page_starts.iter_mut().for_each(|start| *start = moved(*start));
}

/// Cleans the texts of one document, longest first.
#[derive(Default)]
struct Remover {
    /// What the first secret was.
    first: Option<&'static str>,
    /// How each secret so far starts, in lower case.
    starts: HashSet<Vec<u8>>,
}

impl Remover {
    fn clean(&mut self, text: &mut String) {
        let mut secrets = find::secrets(text);
        if !self.starts.is_empty() {
            for word in pattern!(r#"[^\s"'`]+"#).find_iter(text) {
                let start = self.start_in(word.as_str()).map(|at| text.floor_char_boundary(word.start() + at));
                secrets.extend(start.map(|start| Secret { bytes: start..word.end(), what: PLAIN_PASSWORD }));
            }
        }
        self.replace(text, &find::merged(secrets));
    }

    /// Cleans the cells of a record whose text was `before`, and is `after` now.
    fn clean_record(&mut self, Record { columns, cells, .. }: &mut Record, before: &str, after: &str) {
        for cell in cells {
            let was_in_text = before.contains(&cell.text);
            if !was_in_text || self.first.is_some() {
                self.clean(&mut cell.column);
                self.clean(&mut cell.text);
            }
            // Some secrets are told only by the words around them.
            let is_lost = was_in_text && !after.contains(&cell.text) && !cell.text.contains(SECRET_MARK);
            if is_lost || is_secret_field(&cell.column, &cell.text) {
                cell.text = SECRET_MARK.into();
            }
            cell.value.take_if(|_| cell.text.contains(SECRET_MARK));
        }
        for column in columns {
            self.clean(&mut column.name);
        }
    }

    fn clean_symbol(&mut self, symbol: &mut Symbol) {
        [&mut symbol.signature].into_iter().chain(&mut symbol.doc).for_each(|text| self.clean(text));
    }

    fn start_in(&self, word: &str) -> Option<usize> {
        word.to_ascii_lowercase().as_bytes().windows(START_BYTES).position(|start| self.starts.contains(start))
    }

    fn has_any(&self, text: &str) -> bool {
        !self.starts.is_empty() && self.start_in(text).is_some()
    }

    fn replace(&mut self, text: &mut String, secrets: &[Secret]) {
        let Some(first) = secrets.first() else { return };
        self.first.get_or_insert(first.what);
        let (mut cleaned, mut done) = (String::with_capacity(text.len()), 0);
        for Secret { bytes, .. } in secrets {
            cleaned.extend([&text[done..bytes.start], SECRET_MARK]);
            self.starts.extend(text.as_bytes()[bytes.clone()].get(..START_BYTES).map(<[u8]>::to_ascii_lowercase));
            done = bytes.end;
        }
        *text = cleaned + &text[done..];
    }
}

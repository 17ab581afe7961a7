//! Turns a file's bytes into documents, with one reader a format.
//!
//! No file makes [`read`] panic, hang or abort the process, and no reader prints to stdout.

#![allow(missing_docs, reason = "only pincite's own crates use this one")]

mod child;
mod code;
mod compose;
mod decode;
mod docx;
mod format;
mod front_matter;
mod html;
mod isolate;
mod json;
mod limits;
mod markdown;
mod outline;
mod package;
mod pdf;
mod pictures;
mod records;
mod references;
mod symbol_font;
mod table;
#[cfg(test)]
mod tests;
mod text;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use pincite_core::document::{Body, Document, Fields};
use serde::{Deserialize, Serialize};

pub use code::{parses, symbols_of};
pub use decode::text_of;
pub use format::{Format, unsupported_reason};
pub use isolate::run_as_reader_if_asked;
pub use json::parse_json;
pub use package::package_of;

/// Raised whenever a reader's output changes, so that unchanged files are read again.
pub const READER_VERSION: u32 = 4;

/// The size of the largest file of any format. Callers check it before they read a file into memory.
pub const MAX_FILE_BYTES: u64 = 1024 * MIB;

const MIB: u64 = 1 << 20;

/// What a file holds.
#[derive(Debug, Default)]
pub struct Contents {
    pub documents: Vec<Document>,
    /// Guesses and repairs that the file's author may want to check.
    pub warnings: Vec<String>,
    /// Records that could not be read, each as `line 7: ...`. The file's other records are in `documents`.
    pub bad_records: Vec<String>,
}

impl Contents {
    /// A file that is one document, or none when it has no text.
    fn whole_file(fields: Fields, body: Body, warnings: Vec<String>) -> Self {
        let documents =
            if body.text.trim().is_empty() { vec![] } else { vec![Document { record_id: None, fields, body }] };
        Self { documents, warnings, bad_records: Vec::new() }
    }
}

/// Why a file gave no documents. The text names the cause and the cure.
#[derive(Debug, Serialize, Deserialize)]
pub enum ReadError {
    /// The file is sound but holds nothing to index.
    Skipped(String),
    /// The file is corrupt, encrypted or past a limit.
    Failed(String),
}

/// Reads the documents in `bytes`, the contents of the file at `path`.
pub fn read(path: &Path, format: Format, bytes: &[u8]) -> Result<Contents, ReadError> {
    if bytes.len() as u64 > format.max_bytes() {
        return Err(ReadError::Failed(format!(
            "it is larger than {} MiB, the limit for this format; split it or exclude it",
            format.max_bytes() / MIB
        )));
    }
    if bytes.is_empty() {
        return Ok(Contents::default());
    }
    let mut contents = if format.is_risky(bytes.len()) {
        isolate::read(path, format, bytes)
    } else {
        catch_unwind(AssertUnwindSafe(|| parse(path, format, bytes))).unwrap_or_else(|_| Err(limits::parser_crashed()))
    }?;
    for document in &mut contents.documents {
        pictures::leave_out(&mut document.body);
        if document.record_id.is_none() && !format.is_code() {
            references::mark(&mut document.body);
        }
    }
    Ok(contents)
}

fn parse(path: &Path, format: Format, bytes: &[u8]) -> Result<Contents, ReadError> {
    match format {
        Format::Markdown => decoded(bytes, |text| Ok(markdown::read(text, false))),
        Format::Mdx => decoded(bytes, |text| Ok(markdown::read(text, true))),
        Format::Text => decoded(bytes, |text| Ok(text::read_plain(text))),
        Format::Rst => decoded(bytes, |text| Ok(text::read_rst(text))),
        Format::AsciiDoc => decoded(bytes, |text| Ok(text::read_asciidoc(text))),
        Format::JsonLines => decoded(bytes, |text| json::read_lines(records::unfenced(&text))),
        Format::Json => decoded(bytes, |text| json::read(&text)),
        Format::Csv => decoded(bytes, |text| table::read(records::unfenced(&text), b',')),
        Format::Tsv => decoded(bytes, |text| table::read(records::unfenced(&text), b'\t')),
        Format::Html => html::read(bytes),
        Format::Docx => docx::read(bytes),
        Format::Pdf => pdf::read(bytes),
        Format::Code(language) => decoded(bytes, |text| code::read(path, language, text)),
    }
}

/// Runs the reader of a text format on the decoded `bytes`.
fn decoded(bytes: &[u8], reader: impl FnOnce(String) -> Result<Contents, ReadError>) -> Result<Contents, ReadError> {
    let (text, warning) = decode::decode(bytes, None)?;
    if text.trim().is_empty() {
        return Ok(Contents::default());
    }
    let mut contents = reader(text)?;
    contents.warnings.extend(warning);
    Ok(contents)
}

/// `text` with each run of white space as one space.
fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Adds a `^` if `raised`, which comes next, would run into the number before it: 10³ is not 103.
fn mark_raised(text: &mut String, raised: &str) {
    if text.ends_with(|c: char| c.is_ascii_digit())
        && raised.starts_with(|c: char| c.is_ascii_digit() || "-−–".contains(c))
    {
        text.push('^');
    }
}

/// Compiles a pattern once.
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("the pattern is valid"));
        &*PATTERN
    }};
}
use pattern;

//! Hands a file to the reader of its format, in whichever process this is.

use std::path::Path;

use crate::contents::{Contents, ReadError};
use crate::data::table::delimited;
use crate::data::{json, records};
use crate::format::Format;
use crate::office::archive::COMPOUND_FILE;
use crate::office::slides::{odp, pptx};
use crate::office::{doc, docx, odt, rtf, workbook};
use crate::text::markdown::Dialect;
use crate::text::{decode, latex, lines, markdown, org, plain, transcript};
use crate::web::{epub, html, notebook};
use crate::{code, mail, pdf};

pub(crate) fn parse(path: &Path, format: Format, bytes: &[u8]) -> Result<Contents, ReadError> {
    match format {
        Format::Markdown => decoded(bytes, |text| Ok(markdown::read(text, Dialect::Plain))),
        Format::Mdx => decoded(bytes, |text| Ok(markdown::read(text, Dialect::Mdx))),
        Format::Text => decoded(bytes, |text| Ok(plain::read_plain(text))),
        Format::Rst => decoded(bytes, |text| Ok(plain::read_rst(text))),
        Format::AsciiDoc => decoded(bytes, |text| Ok(plain::read_asciidoc(text))),
        Format::Org => decoded(bytes, |text| Ok(org::read(text))),
        Format::Latex => decoded(bytes, |text| Ok(latex::read(&text))),
        Format::Transcript => decoded(bytes, |text| transcript::read(&text)),
        Format::JsonLines => decoded(bytes, |text| json::read_lines(records::unfenced(&text))),
        Format::Json => decoded(bytes, |text| json::read(&text)),
        Format::Csv => decoded(bytes, |text| delimited::read(records::unfenced(&text), b',')),
        Format::Tsv => decoded(bytes, |text| delimited::read(records::unfenced(&text), b'\t')),
        Format::Html => html::read(bytes),
        Format::Docx => docx::read(bytes),
        Format::Doc => named_doc(bytes),
        Format::Odt => odt::read(bytes),
        Format::Odp => odp::read(bytes),
        Format::Pptx => pptx::read(bytes),
        Format::Workbook => workbook::read(bytes),
        Format::Epub => epub::read(bytes),
        Format::Notebook => decoded(bytes, |text| notebook::read(&text)),
        Format::Mail => mail::read(path, bytes, parse),
        Format::Mailbox => mail::read_mailbox(bytes, parse),
        Format::Lines => decoded(bytes, |text| Ok(lines::read(path, text))),
        Format::Pdf => pdf::read(bytes),
        Format::Picture => pdf::read_picture(bytes),
        Format::Code(language) => decoded(bytes, |text| code::read(path, language, text)),
    }
}

/// Word opens any of these under the name `.doc`, so the programs that export for it write whichever is easiest.
fn named_doc(bytes: &[u8]) -> Result<Contents, ReadError> {
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
    let start = String::from_utf8_lossy(&text[..text.len().min(1024)]).replace('\0', "").to_lowercase();
    if bytes.starts_with(&COMPOUND_FILE) {
        doc::read(bytes)
    } else if bytes.starts_with(b"PK") {
        docx::read(bytes)
    } else if start.starts_with("{\\rtf") {
        rtf::read(text)
    } else if start.contains("mime-version:") {
        mail::read_archive(text, parse)
    } else if start.contains("<html") || start.contains("<!doctype html") {
        html::read(bytes)
    } else {
        Err(ReadError::Skipped("it is neither a Word document nor RTF; save it as .docx, or as .txt".into()))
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

//! Hands a file to the reader of its format, in whichever process this is.

use std::path::Path;

use crate::contents::{Contents, ReadError};
use crate::data::table::delimited;
use crate::data::{json, records};
use crate::format::Format;
use crate::office::{docx, odt, pptx, workbook};
use crate::text::markdown::Dialect;
use crate::text::{decode, lines, markdown, plain};
use crate::web::{epub, html, mail, notebook};
use crate::{code, pdf};

pub(crate) fn parse(path: &Path, format: Format, bytes: &[u8]) -> Result<Contents, ReadError> {
    match format {
        Format::Markdown => decoded(bytes, |text| Ok(markdown::read(text, Dialect::Plain))),
        Format::Mdx => decoded(bytes, |text| Ok(markdown::read(text, Dialect::Mdx))),
        Format::Text => decoded(bytes, |text| Ok(plain::read_plain(text))),
        Format::Rst => decoded(bytes, |text| Ok(plain::read_rst(text))),
        Format::AsciiDoc => decoded(bytes, |text| Ok(plain::read_asciidoc(text))),
        Format::JsonLines => decoded(bytes, |text| json::read_lines(records::unfenced(&text))),
        Format::Json => decoded(bytes, |text| json::read(&text)),
        Format::Csv => decoded(bytes, |text| delimited::read(records::unfenced(&text), b',')),
        Format::Tsv => decoded(bytes, |text| delimited::read(records::unfenced(&text), b'\t')),
        Format::Html => html::read(bytes),
        Format::Docx => docx::read(bytes),
        Format::Odt => odt::read(bytes),
        Format::Pptx => pptx::read(bytes),
        Format::Workbook => workbook::read(bytes),
        Format::Epub => epub::read(bytes),
        Format::Notebook => decoded(bytes, |text| notebook::read(&text)),
        Format::Mail => mail::read(bytes),
        Format::Lines => decoded(bytes, |text| Ok(lines::read(path, text))),
        Format::Pdf => pdf::read(bytes),
        Format::Picture => pdf::read_picture(bytes),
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

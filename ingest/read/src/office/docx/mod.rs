//! Reads a Word document: its headings, lists, tables and notes, with tracked changes accepted.

mod body;
mod fields;
mod styles;

use std::collections::BTreeMap;

use roxmltree::{Document, Node};

use super::archive::{Addresses, Archive};
use super::drawing::{self, Figure};
use super::xml;
use crate::body::loss;
use crate::contents::{Contents, ReadError};

/// The kinds of part that add to the text, with the names that Word gives them where a document has only one.
const PARTS: [(&str, Option<&str>); 7] = [
    ("styles", Some("word/styles.xml")),
    ("numbering", Some("word/numbering.xml")),
    ("footnotes", Some("word/footnotes.xml")),
    ("endnotes", Some("word/endnotes.xml")),
    ("core-properties", Some("docProps/core.xml")),
    ("header", None),
    ("footer", None),
];

/// The XML of one part of a document, and where its links lead.
pub(super) type Part = (String, Addresses);

pub(crate) fn read(bytes: &[u8]) -> Result<Contents, ReadError> {
    let mut archive = Archive::open(bytes, "a Word document", ".docx")?;
    let main = archive.main_part("word/document.xml")?;
    let document = (archive.part(&main)?.ok_or_else(|| archive.lacks_content())?, archive.addresses(&main)?);
    let mut links = archive.links(&main)?;
    links.extend(archive.links("")?);
    let mut others = Vec::new();
    for (kind, usual) in PARTS {
        let names: Vec<&str> = links.iter().filter(|link| link.kind == kind).map(|link| &*link.target).collect();
        for name in names.iter().copied().chain(usual.filter(|_| names.is_empty())) {
            if let Some(source) = archive.part(name)? {
                others.push((source, archive.addresses(name)?));
            }
        }
    }
    let figures = drawing::figures(&mut archive, &main)?;
    read_parts(&document, &others, figures)?.ok_or_else(|| archive.lacks_content())
}

/// Reads the `main` part with the `others`, without any of which the text can be read. `None` if it is no document.
pub(super) fn read_parts(
    main: &Part,
    others: &[Part],
    figures: BTreeMap<String, Figure>,
) -> Result<Option<Contents>, ReadError> {
    let document = xml::parse(&main.0)?;
    if document.root_element().tag_name().name() != "document" {
        return Ok(None);
    }
    let others: Vec<(Document, &Addresses)> =
        others.iter().filter_map(|(source, addresses)| Some((xml::parse(source).ok()?, addresses))).collect();
    let parts = |name: &'static str| {
        others.iter().map(|(part, _)| part.root_element()).filter(move |root| root.tag_name().name() == name)
    };
    let part = |name| parts(name).next();
    let addresses = others.iter().map(|(part, addresses)| (part, *addresses));
    let addresses = [(&document, &main.1)].into_iter().chain(addresses).collect();

    let styles = styles::Styles::new(part("styles"), part("numbering"));
    let paragraphs = xml::find(document.root_element(), &["p"]).into_iter();
    let letters =
        paragraphs.filter(|paragraph| styles.role(*paragraph) != styles::Role::Contents).map(xml::letters).sum();
    let notes: Vec<Node> = parts("footnotes").chain(parts("endnotes")).collect();
    let margins: Vec<Node> = parts("hdr").chain(parts("ftr")).collect();
    let (composer, title) = body::compose(document.root_element(), &notes, &margins, styles, figures, addresses);
    let cure = "the rest is hidden or in objects that are not read, so show it or export it as .pdf";
    let mut warnings = Vec::from_iter(loss::warning(letters, composer.letters(), cure));
    if document.descendants().any(|node| node.tag_name().name() == "altChunk") {
        warnings.push("it has imported parts that were not read; open it in Word and save it again".to_owned());
    }
    if composer.is_empty() {
        let no_text = || "it has no text; if it holds pictures of text, run OCR on them".to_owned();
        return Err(ReadError::Skipped(warnings.pop().unwrap_or_else(no_text)));
    }
    let stored_title = part("coreProperties").and_then(|properties| xml::child(properties, "title")?.text());
    Ok(Some(composer.finish(title.as_deref().or(stored_title).unwrap_or_default(), warnings)))
}

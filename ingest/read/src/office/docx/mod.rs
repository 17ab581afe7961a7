//! Reads a Word document: its headings, lists, tables and notes, with tracked changes accepted.

mod body;
mod styles;

use roxmltree::{Document, Node};

use super::archive::Archive;
use super::{drawing, xml};
use crate::body::loss;
use crate::contents::{Contents, ReadError};

pub(crate) fn read(bytes: &[u8]) -> Result<Contents, ReadError> {
    let mut archive = Archive::open(bytes, "a Word document", ".docx")?;
    let main = archive.main_part("word/document.xml")?;
    let document = archive.part(&main)?.ok_or_else(|| archive.lacks_content())?;
    let document = xml::parse(&document)?;
    if document.root_element().tag_name().name() != "document" {
        return Err(archive.lacks_content());
    }

    // The text can be read without any of these.
    let mut others = Vec::new();
    for name in
        ["word/styles.xml", "word/numbering.xml", "word/footnotes.xml", "word/endnotes.xml", "docProps/core.xml"]
    {
        others.extend(archive.part(name)?);
    }
    for link in archive.links(&main)?.iter().filter(|link| matches!(link.kind.as_str(), "header" | "footer")) {
        others.extend(archive.part(&link.target)?);
    }
    let others: Vec<Document> = others.iter().filter_map(|text| xml::parse(text).ok()).collect();
    let parts = |name: &'static str| {
        others.iter().map(Document::root_element).filter(move |root| root.tag_name().name() == name)
    };
    let part = |name| parts(name).next();

    let styles = styles::Styles::new(part("styles"), part("numbering"));
    let paragraphs = xml::find(document.root_element(), &["p"]).into_iter();
    let letters =
        paragraphs.filter(|paragraph| styles.role(*paragraph) != styles::Role::Contents).map(xml::letters).sum();
    let notes: Vec<Node> = parts("footnotes").chain(parts("endnotes")).collect();
    let margins: Vec<Node> = parts("hdr").chain(parts("ftr")).collect();
    let figures = drawing::figures(&mut archive, &main)?;
    let (composer, title) = body::compose(document.root_element(), &notes, &margins, styles, figures);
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
    Ok(composer.finish(title.as_deref().or(stored_title).unwrap_or_default(), warnings))
}

//! Reads a Word document: its headings, lists, tables and notes, with tracked changes accepted.

mod body;
mod styles;
mod xml;

use std::io::{Cursor, Read};

use encoding_rs::UTF_8;
use roxmltree::{Document, Node};
use zip::ZipArchive;

use crate::contents::{Contents, ReadError};
use crate::limits;
use crate::pattern::pattern;

/// How Word's older format starts, and any Office file that has a password.
const COMPOUND_FILE: [u8; 4] = [0xd0, 0xcf, 0x11, 0xe0];

pub(super) fn read(bytes: &[u8]) -> Result<Contents, ReadError> {
    if bytes.starts_with(&COMPOUND_FILE) {
        return Err(ReadError::Failed(
            "it is encrypted, or is an old .doc file under a new name; save it as .docx without a password".into(),
        ));
    }
    if !bytes.starts_with(b"PK") {
        return Err(ReadError::Failed("despite its name it is not a Word document; give it its true extension".into()));
    }
    let archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut package = Package { archive, room: limits::MAX_UNPACKED_BYTES };
    // Word on the web calls it `document2.xml`.
    let main = package
        .part("_rels/.rels")?
        .and_then(|links| Some(pattern!(r#"Target="/?(word/document[^"/]*\.xml)""#).captures(&links)?[1].to_owned()));
    let document = package.part(main.as_deref().unwrap_or("word/document.xml"))?.ok_or_else(|| {
        ReadError::Failed("it is an archive with no Word document in it; give it its true extension".into())
    })?;
    let document = Document::parse(&document).map_err(damaged)?;

    // The text can be read without any of these.
    let mut others = Vec::new();
    for name in
        ["word/styles.xml", "word/numbering.xml", "word/footnotes.xml", "word/endnotes.xml", "docProps/core.xml"]
    {
        others.extend(package.part(name)?);
    }
    let others: Vec<Document> = others.iter().filter_map(|text| Document::parse(text).ok()).collect();
    let part = |name: &str| others.iter().map(Document::root_element).find(|root| root.tag_name().name() == name);

    let styles = styles::Styles::new(part("styles"), part("numbering"));
    let notes: Vec<Node> = [part("footnotes"), part("endnotes")].into_iter().flatten().collect();
    let (composer, title) = body::compose(document.root_element(), &notes, styles);
    let mut warnings = Vec::new();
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

struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// How many more bytes may be unpacked.
    room: u64,
}

impl Package<'_> {
    fn part(&mut self, name: &str) -> Result<Option<String>, ReadError> {
        let index = self.archive.index_for_name(name).or_else(|| self.archive.index_for_name(&name.replace('/', "\\")));
        let Some(index) = index else { return Ok(None) };
        let file = self.archive.by_index(index).map_err(damaged)?;
        if file.size() > self.room {
            return Err(limits::unpacks_too_large());
        }
        let mut bytes = Vec::new();
        file.take(self.room + 1).read_to_end(&mut bytes).map_err(damaged)?;
        self.room = self.room.checked_sub(bytes.len() as u64).ok_or_else(limits::unpacks_too_large)?;
        // The format allows UTF-8, and UTF-16 with a byte-order mark, which this call honours.
        let text = UTF_8.decode(&bytes).0.into_owned();
        check_nesting(&text)?;
        Ok(Some(text))
    }
}

/// The XML parser recurses, so the depth is checked before it starts.
fn check_nesting(xml: &str) -> Result<(), ReadError> {
    let mut depth = 0_usize;
    for tag in xml.split('<').skip(1) {
        if tag.starts_with('/') {
            depth = depth.saturating_sub(1);
        } else if !tag.starts_with(['?', '!']) && !tag.trim_end().ends_with("/>") {
            depth += 1;
        }
        if depth > limits::MAX_NESTING {
            return Err(limits::too_deep());
        }
    }
    Ok(())
}

fn damaged(cause: impl std::fmt::Display) -> ReadError {
    ReadError::Failed(format!("it is cut off or damaged ({cause}); copy or save it again"))
}

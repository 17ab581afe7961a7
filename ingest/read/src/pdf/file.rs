//! Opens a PDF, and looks up its objects without trusting their types.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io::Read;

use pdf_extract::{Dictionary, Document, Object, Stream, decode_text_string};
use regex::bytes::Regex;

use crate::contents::ReadError;
use crate::limits;
use crate::words::one_line;

/// An entry of the outline that a viewer shows beside the pages.
pub(super) struct Bookmark {
    pub level: usize,
    pub name: String,
}

pub(super) fn open(bytes: &[u8]) -> Result<Document, ReadError> {
    let find = |within: &[u8], mark: &[u8]| within.windows(mark.len()).position(|window| window == mark);
    let Some(start) = find(&bytes[..bytes.len().min(4096)], b"%PDF-") else {
        return Err(ReadError::Failed("despite its name it is not a PDF; download it again or rename it".into()));
    };
    let bytes = &bytes[start..];
    let has_pages = |document: &Document| document.page_iter().next().is_some();
    let is_whole = |document: &Document| {
        has_pages(document)
            && document.page_iter().flat_map(|page| document.get_page_contents(page)).all(|id| document.has_object(id))
    };
    let loaded = match Document::load_mem(bytes) {
        Ok(document) if !document.is_encrypted() && is_whole(&document) => return Ok(document),
        other => other.ok(),
    };
    // Files that open without a password were decrypted as they loaded.
    if loaded.as_ref().map_or_else(|| find(bytes, b"/Encrypt").is_some(), Document::is_encrypted) {
        return Err(ReadError::Failed("it is encrypted; save a copy without the password".into()));
    }
    let has_end = find(&bytes[bytes.len().saturating_sub(1 << 16)..], b"%%EOF").is_some();
    let mended = has_end.then(|| Document::load_mem(&with_new_index(bytes)?).ok()).flatten();
    mended
        .filter(has_pages)
        .or(loaded.filter(has_pages))
        .ok_or_else(|| ReadError::Failed("it is cut off or damaged; download or export it again".into()))
}

/// Viewers open a file whose index of objects is wrong by looking for the objects. This appends what they would find.
fn with_new_index(bytes: &[u8]) -> Option<Vec<u8>> {
    let number = |digits: &[u8]| str::from_utf8(digits).ok()?.parse::<u32>().ok();
    let mut offsets = BTreeMap::new();
    for object in Regex::new(r"(?-u)\b([0-9]{1,7}) ([0-9]{1,4}) obj\b").ok()?.captures_iter(bytes) {
        offsets.insert(number(&object[1])?, (object.get_match().start(), number(&object[2])?));
    }
    let root = Regex::new(r"(?-u)/Root\s+[0-9]+ [0-9]+ R").ok()?.find_iter(bytes).last()?;
    let mut index = "\nxref\n".to_owned();
    for (id, (offset, generation)) in &offsets {
        writeln!(index, "{id} 1\n{offset:010} {generation:05} n ").ok()?;
    }
    let (size, root) = (offsets.last_key_value()?.0 + 1, String::from_utf8_lossy(root.as_bytes()));
    writeln!(index, "trailer\n<< /Size {size} {root} >>\nstartxref\n{}\n%%EOF", bytes.len() + 1).ok()?;
    Some([bytes, index.as_bytes()].concat())
}

/// The title in the file's properties, which is often a file name or left over from a template.
pub(super) fn title(document: &Document) -> String {
    dictionary(document, &document.trailer, b"Info").and_then(|info| text(document, info, b"Title")).unwrap_or_default()
}

pub(super) fn bookmarks(document: &Document) -> Vec<Bookmark> {
    let top = document.catalog().ok().and_then(|catalog| dictionary(document, catalog, b"Outlines"));
    let mut waiting: Vec<_> = top.map(|top| (top, 0)).into_iter().collect();
    let mut bookmarks = Vec::new();
    // The count ends a ring of entries.
    for _ in 0..20_000 {
        let Some((entry, level)) = waiting.pop() else { break };
        bookmarks.extend(text(document, entry, b"Title").map(|name| Bookmark { level, name }));
        waiting.extend(dictionary(document, entry, b"Next").map(|next| (next, level)));
        waiting.extend(dictionary(document, entry, b"First").map(|first| (first, level + 1)));
    }
    bookmarks
}

/// A stream's data, if its filters are known. Its size is taken from `room`.
pub(super) fn unpack(stream: &Stream, room: &mut u64) -> Result<Option<Vec<u8>>, ReadError> {
    if stream.filters().is_ok_and(|filters| filters.first() == Some(&&b"FlateDecode"[..])) {
        // The library unpacks without a limit, so the size is measured first. Bad data is the library's to judge.
        let mut data = flate2::read::ZlibDecoder::new(stream.content.as_slice()).take(*room + 1);
        if std::io::copy(&mut data, &mut std::io::sink()).is_ok_and(|size| size > *room) {
            return Err(limits::unpacks_too_large());
        }
    }
    let Ok(data) = stream.get_plain_content() else { return Ok(None) };
    *room = room.checked_sub(data.len() as u64).ok_or_else(limits::unpacks_too_large)?;
    Ok(Some(data))
}

pub(super) fn get<'a>(document: &'a Document, parent: &'a Dictionary, key: &[u8]) -> Option<&'a Object> {
    parent.get_deref(key, document).ok()
}

pub(super) fn dictionary<'a>(document: &'a Document, parent: &'a Dictionary, key: &[u8]) -> Option<&'a Dictionary> {
    get(document, parent, key)?.as_dict().ok()
}

pub(super) fn name<'a>(document: &'a Document, parent: &'a Dictionary, key: &[u8]) -> Option<&'a [u8]> {
    get(document, parent, key)?.as_name().ok()
}

pub(super) fn number(document: &Document, parent: &Dictionary, key: &[u8]) -> Option<f32> {
    get(document, parent, key)?.as_float().ok()
}

/// The items of an array, with references followed. Empty for anything else.
pub(super) fn items<'a>(document: &'a Document, array: Option<&'a Object>) -> Vec<&'a Object> {
    let items = array.and_then(|array| array.as_array().ok()).into_iter().flatten();
    items.map(|item| document.dereference(item).map_or(item, |(_, object)| object)).collect()
}

pub(super) fn numbers(document: &Document, array: Option<&Object>) -> Vec<f32> {
    items(document, array).into_iter().map(|item| item.as_float().unwrap_or(0.0)).collect()
}

fn text(document: &Document, parent: &Dictionary, key: &[u8]) -> Option<String> {
    Some(one_line(&decode_text_string(get(document, parent, key)?).ok()?))
}

//! Opens a PDF, and looks up its objects without trusting their types.

use std::io::Read;

use lopdf::{Dictionary, Document, Object, Stream, decode_text_string};

use super::repair;
use crate::body::words::one_line;
use crate::contents::ReadError;
use crate::limits;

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
    let loaded = match Document::load_mem(bytes) {
        Ok(document) if !document.is_encrypted() && repair::is_whole(&document) => return Ok(document),
        other => other.ok(),
    };
    // Files that open without a password were decrypted as they loaded.
    let locked = || ReadError::Failed("it is encrypted; save a copy without the password".into());
    if loaded.as_ref().is_some_and(Document::is_encrypted) {
        return Err(locked());
    }
    let has_end = find(&bytes[bytes.len().saturating_sub(1 << 16)..], b"%%EOF").is_some();
    let document = if has_end || loaded.is_some() { repair::mended(bytes, loaded) } else { None };
    document.filter(|document| !document.is_encrypted() && document.page_iter().next().is_some()).ok_or_else(|| {
        let damaged = || ReadError::Failed("it is cut off or damaged; download or export it again".into());
        if find(bytes, b"/Encrypt").is_some() { locked() } else { damaged() }
    })
}

/// How many pages the file says that it has.
pub(super) fn stated_pages(document: &Document) -> usize {
    let pages = document.catalog().ok().and_then(|catalog| dictionary(document, catalog, b"Pages"));
    pages.and_then(|pages| number(document, pages, b"Count")).unwrap_or(0.0) as usize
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
    // The library gives nothing for data that it cannot unpack. Nothing, packed, takes a few bytes.
    if data.is_empty() && stream.content.len() > 32 {
        return Ok(None);
    }
    *room = room.checked_sub(data.len() as u64).ok_or_else(limits::unpacks_too_large)?;
    Ok(Some(data))
}

pub(super) fn get<'a>(document: &'a Document, parent: &'a Dictionary, key: &[u8]) -> Option<&'a Object> {
    parent.get_deref(key, document).ok()
}

/// The entry of a page or a field, or else of the nearest above it that has one.
pub(super) fn inherited<'a>(document: &'a Document, node: &'a Dictionary, key: &[u8]) -> Option<&'a Object> {
    let above = std::iter::successors(Some(node), |node| dictionary(document, node, b"Parent"));
    above.take(64).find_map(|node| get(document, node, key))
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

pub(super) fn text(document: &Document, parent: &Dictionary, key: &[u8]) -> Option<String> {
    text_of(get(document, parent, key)?)
}

/// A string's text, on one line.
pub(super) fn text_of(string: &Object) -> Option<String> {
    let bytes = string.as_str().ok()?;
    // The library drops the line ends of a string that is not Unicode, which would join the words around them.
    let text = if bytes.starts_with(b"\xfe\xff") {
        decode_text_string(string)
    } else {
        let spaced = bytes.iter().map(|byte| if byte.is_ascii_whitespace() { b' ' } else { *byte });
        decode_text_string(&Object::string_literal(spaced.collect::<Vec<_>>()))
    };
    Some(one_line(&text.ok()?))
}

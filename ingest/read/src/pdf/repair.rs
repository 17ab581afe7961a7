//! Finds the objects of a file whose index or lengths are wrong, by looking for them as viewers do.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;

use lopdf::{Dictionary, Document, Object, ObjectId, Stream};
use regex::bytes::Regex;

/// Whether every object that is referred to was loaded, and every stream has its data.
pub(super) fn is_whole(document: &Document) -> bool {
    document.page_iter().next().is_some()
        && document.objects.values().all(|object| is_linked(document, object) && without_data(object).is_none())
}

fn is_linked(document: &Document, object: &Object) -> bool {
    match object {
        Object::Reference(id) => document.has_object(*id),
        Object::Array(items) => items.iter().all(|item| is_linked(document, item)),
        Object::Dictionary(entries) | Object::Stream(Stream { dict: entries, .. }) => {
            entries.iter().all(|(_, value)| is_linked(document, value))
        }
        _ => true,
    }
}

/// What the library leaves of a stream whose length is wrong.
fn without_data(object: &Object) -> Option<&Dictionary> {
    match object {
        Object::Dictionary(entries) if entries.has(b"Length") && !entries.has(b"O") => Some(entries),
        Object::Stream(stream) if stream.content.is_empty() && stream.start_position.is_some() => Some(&stream.dict),
        _ => None,
    }
}

/// What was `loaded` by the file's own index, with what that missed.
pub(super) fn mended(bytes: &[u8], loaded: Option<Document>) -> Option<Document> {
    let places = places(bytes);
    let loaded = loaded.filter(|document| document.page_iter().next().is_some());
    let is_missing = |id: &ObjectId| loaded.as_ref().is_none_or(|document| !document.has_object(*id));
    let found = places.keys().any(is_missing).then(|| Document::load_mem(&with_new_index(bytes, &places)?).ok());
    let mut document = match (loaded, found.flatten()) {
        (Some(mut loaded), Some(mut found)) => {
            // A sound index knows which version of an object is the current one.
            found.objects.append(&mut loaded.objects);
            loaded.objects = found.objects;
            loaded
        }
        (loaded, found) => loaded.or(found)?,
    };
    if document.encryption_state.is_none() {
        let data = pattern(r"(?s-u)>>\s*stream[ \t]*(?:\r\n|\r|\n)?(.*?)(?:\r\n|\r|\n)?endstream");
        for (id, object) in &mut document.objects {
            if let Some(entries) = without_data(object)
                && let Some(data) = places.get(id).and_then(|place| data.captures(&bytes[place.clone()]))
            {
                *object = Stream::new(entries.clone(), data[1].to_vec()).into();
            }
        }
    }
    Some(document)
}

/// The bytes of the last version of each object.
fn places(bytes: &[u8]) -> BTreeMap<ObjectId, Range<usize>> {
    let number = |digits: &[u8]| digits.iter().fold(0, |number, digit| 10 * number + u32::from(digit - b'0'));
    let starts: Vec<(ObjectId, usize)> = pattern(r"(?-u)([0-9]{1,7})\s+([0-9]{1,4})\s+obj\b")
        .captures_iter(bytes)
        .map(|object| ((number(&object[1]), number(&object[2]) as u16), object.get_match().start()))
        .collect();
    let ends = starts.iter().skip(1).map(|(_, start)| *start).chain([bytes.len()]);
    starts.iter().zip(ends).map(|((id, start), end)| (*id, *start..end)).collect()
}

fn with_new_index(bytes: &[u8], places: &BTreeMap<ObjectId, Range<usize>>) -> Option<Vec<u8>> {
    let last = |source| pattern(source).find_iter(bytes).last().map(|entry| entry.as_bytes().to_vec());
    let root = last(r"(?-u)/Root\s+[0-9]+\s+[0-9]+\s+R").or_else(|| {
        let catalog = pattern(r"(?-u)/Type\s*/Catalog");
        let ((id, generation), _) = places.iter().rfind(|(_, place)| catalog.is_match(&bytes[(*place).clone()]))?;
        Some(format!("/Root {id} {generation} R").into_bytes())
    })?;
    let others = [r"(?-u)/Info\s+[0-9]+\s+[0-9]+\s+R", r"(?-u)/Encrypt\s+[0-9]+\s+[0-9]+\s+R"]
        .into_iter()
        .chain([r"(?-u)/ID\s*\[(?:\s*<[0-9a-fA-F]*>){2}\s*\]"])
        .filter_map(last);
    let mut index = "\nxref\n".to_owned();
    for ((id, generation), place) in places {
        writeln!(index, "{id} 1\n{:010} {generation:05} n ", place.start).ok()?;
    }
    let (size, entries) = (places.last_key_value()?.0.0 + 1, others.chain([root]).collect::<Vec<_>>().join(&b' '));
    let entries = String::from_utf8_lossy(&entries);
    writeln!(index, "trailer\n<< /Size {size} {entries} >>\nstartxref\n{}\n%%EOF", bytes.len() + 1).ok()?;
    Some([bytes, index.as_bytes()].concat())
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

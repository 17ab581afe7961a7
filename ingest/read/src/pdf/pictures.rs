//! Makes a picture file of a scanned page's picture, so that OCR needs no program to draw the page.

use lopdf::{Dictionary, Document, Object, Stream};

use super::file::{get, items, number, numbers, unpack};
use super::ocr;
use crate::limits;

/// `picture` as a JPEG, TIFF or PNM file, if it is stored in one of the ways that scanners mostly use.
pub(super) fn as_file(document: &Document, picture: &Stream) -> Option<Vec<u8>> {
    let entries = &picture.dict;
    let filters = picture.filters().unwrap_or_default();
    let size = [number(document, entries, b"Width")? as u32, number(document, entries, b"Height")? as u32];
    let parameters = get(document, entries, b"DecodeParms");
    let parameters = items(document, parameters).pop().or(parameters).and_then(|it| it.as_dict().ok());
    let is_inverted = numbers(document, get(document, entries, b"Decode")).first().is_some_and(|first| *first > 0.5);
    // What shows of a masked picture is not what it holds.
    if entries.has(b"SMask") || entries.has(b"Mask") {
        return None;
    }
    let unpacked = |filters: &[&[u8]], parameters: Option<&Dictionary>| {
        let mut entries = Dictionary::new();
        if !filters.is_empty() {
            entries.set("Filter", filters.iter().map(|filter| Object::Name(filter.to_vec())).collect::<Vec<_>>());
        }
        if let Some(parameters) = parameters {
            entries.set("DecodeParms", parameters.clone());
        }
        unpack(&Stream::new(entries, picture.content.clone()), &mut { limits::MAX_UNPACKED_BYTES }).ok()?
    };
    match filters.as_slice() {
        [outer @ .., b"DCTDecode" | b"JPXDecode"] => unpacked(outer, None).filter(|file| ocr::is_picture(file)),
        [outer @ .., b"CCITTFaxDecode"] => fax(document, &unpacked(outer, None)?, size, parameters?, is_inverted),
        _ => {
            let space = items(document, get(document, entries, b"ColorSpace"));
            let has_palette = space.first().is_some_and(|kind| kind.as_name().is_ok_and(|kind| kind == b"Indexed"));
            let bits = number(document, entries, b"BitsPerComponent").unwrap_or(1.0) as u32;
            // The library undoes a predictor only where a sample is a whole byte.
            let is_predicted = parameters.is_some_and(|it| number(document, it, b"Predictor").unwrap_or(1.0) > 1.0);
            if has_palette || is_predicted && bits != 8 {
                return None;
            }
            bitmap(unpacked(&filters, parameters)?, size, bits, is_inverted)
        }
    }
}

fn bitmap(mut samples: Vec<u8>, [width, height]: [u32; 2], bits: u32, is_inverted: bool) -> Option<Vec<u8>> {
    let row_bytes = samples.len().checked_div(height as usize)?;
    let header = match bits {
        1 if row_bytes == width.div_ceil(8) as usize => format!("P4\n{width} {height}\n"),
        8 if row_bytes == width as usize => format!("P5\n{width} {height}\n255\n"),
        8 if row_bytes == 3 * width as usize => format!("P6\n{width} {height}\n255\n"),
        _ => return None,
    };
    // A set bit is white in a PDF, and black in this format.
    if is_inverted != (bits == 1) {
        for byte in &mut samples {
            *byte = !*byte;
        }
    }
    Some([header.as_bytes(), &samples].concat()).filter(|file| ocr::is_picture(file))
}

/// A TIFF file around data in the coding of Group 4 faxes.
fn fax(
    document: &Document,
    data: &[u8],
    size: [u32; 2],
    parameters: &Dictionary,
    is_inverted: bool,
) -> Option<Vec<u8>> {
    const TAGS: u16 = 8;
    let is_set = |key: &[u8]| get(document, parameters, key).is_some_and(|flag| flag.as_bool().unwrap_or(false));
    if number(document, parameters, b"K")? >= 0.0 || is_set(b"EncodedByteAlign") {
        return None;
    }
    let tags: [(u16, u32); TAGS as usize] = [
        (256, number(document, parameters, b"Columns").map_or(1728, |columns| columns as u32)),
        (257, size[1]),
        (258, 1),                                             // Bits in a sample.
        (259, 4),                                             // Group 4.
        (262, u32::from(is_set(b"BlackIs1") != is_inverted)), // Whether zero is black.
        (273, 14 + 12 * u32::from(TAGS)),                     // Where the data starts.
        (278, size[1]),                                       // Rows in its one strip.
        (279, data.len() as u32),
    ];
    let mut file = [&b"II*\0\x08\0\0\0"[..], &TAGS.to_le_bytes()].concat();
    for (tag, value) in tags {
        file.extend([&tag.to_le_bytes()[..], &[4, 0, 1, 0, 0, 0], &value.to_le_bytes()].concat());
    }
    Some([&file, &[0; 4][..], data].concat())
}

//! Which glyph each code of a one-byte font stands for, and the text of a glyph's name.

use std::collections::HashMap;

use lopdf::{Dictionary, Document, Object};
use pdfboss_encoding as tables;

use super::file::{dictionary, get, items, name, unpack};
use crate::contents::ReadError;
use crate::pattern;

/// By glyph number. Word leaves out the text of its default font's ligatures, so "training time" would be "training me".
pub(super) const CALIBRI_LIGATURES: [(u32, &str); 5] =
    [(332, "ft"), (414, "tf"), (415, "ti"), (425, "tt"), (427, "tti")];

/// The glyph's name for each code. The font's base encoding is overruled by its program's, and that by `Differences`.
pub(super) fn glyph_names(
    document: &Document,
    font: &Dictionary,
    face: &str,
    descriptor: Option<&Dictionary>,
    room: &mut u64,
) -> Result<HashMap<u8, String>, ReadError> {
    let encoding = dictionary(document, font, b"Encoding");
    let is_true_type = name(document, font, b"Subtype") == Some(b"TrueType");
    // Windows shows a bullet for every unused code, and some programs rely on that.
    let windows = |code| tables::win_ansi_glyph_name(code).or((code > b' ').then_some("bullet"));
    let (base, descriptor): (fn(u8) -> Option<&'static str>, _) =
        match encoding.map_or(name(document, font, b"Encoding"), |it| name(document, it, b"BaseEncoding")) {
            Some(b"WinAnsiEncoding") => (windows, None),
            Some(b"MacRomanEncoding") => (tables::mac_roman_glyph_name, None),
            _ if face.starts_with("Symbol") => (tables::symbol_glyph_name, descriptor),
            _ if is_true_type => (windows, None),
            _ => (tables::standard_encoding_name, descriptor),
        };
    let mut names: HashMap<_, _> = (0..=255).filter_map(|code| Some((code, base(code)?.to_owned()))).collect();

    let mut program = |key| {
        let stream = descriptor.and_then(|descriptor| get(document, descriptor, key)?.as_stream().ok());
        stream.map_or(Ok(None), |stream| unpack(stream, room))
    };
    if let Some(own) = program(b"FontFile")?.as_deref().and_then(tables::type1_builtin_encoding) {
        names.extend((0..=255).zip(*own).filter_map(|(code, glyph)| Some((code, glyph?))));
    } else if let Some(own) = program(b"FontFile3")?.as_deref().and_then(ttf_parser::cff::Table::parse) {
        names.extend((0..=255).filter_map(|code| Some((code, own.glyph_name(own.glyph_index(code)?)?.to_owned()))));
    }

    let mut code = 0_i64;
    for item in items(document, encoding.and_then(|encoding| get(document, encoding, b"Differences"))) {
        if let Object::Name(glyph) = item {
            names.extend(u8::try_from(code).map(|code| (code, String::from_utf8_lossy(glyph).into_owned())));
        }
        code = item.as_i64().unwrap_or(code.saturating_add(1));
    }
    Ok(names)
}

/// The text of the glyph at `code`. `None` for a sign that no table knows.
pub(super) fn text(face: &str, glyph: &str, code: u8) -> Option<String> {
    let number = glyph.strip_prefix('g').filter(|_| face.starts_with("Calibri")).and_then(|it| it.parse().ok());
    if let Some((_, ligature)) = CALIBRI_LIGATURES.into_iter().find(|(known, _)| Some(*known) == number) {
        return Some(ligature.into());
    }
    let sign = match glyph {
        // The signs of TeX's AMS fonts that are common in prose, which Adobe's list lacks.
        "lessorequalslant" | "lessdblequal" => Some('≤'),
        "greaterorequalslant" | "greaterdblequal" => Some('≥'),
        "check" => Some('✓'),
        "square" => Some('□'),
        "circleR" => Some('®'),
        "asteriskcentered" => Some('∗'),
        "hyphenchar" => Some('-'),
        _ if pattern!("^(?:[a-z]{5,}|H[0-9]{4,5})$").is_match(glyph) => None,
        // A name such as `a65` or `g12` only numbers the glyph, which then is mostly at its usual code.
        _ => tables::win_ansi(code),
    };
    tables::glyph_to_text(glyph).or(sign.map(String::from))
}

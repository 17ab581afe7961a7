//! What a font's character codes mean, and how wide they are.

use std::borrow::Cow;
use std::collections::HashMap;

use encoding_rs::{BIG5, EUC_JP, EUC_KR, Encoding, GB18030, SHIFT_JIS, UTF_16BE};
use lopdf::{Dictionary, Document};
use unicode_normalization::UnicodeNormalization;

use super::cmap::{self, Collection};
use super::file::{dictionary, get, items, name, number, numbers, unpack};
use super::{encoding, signs};
use crate::contents::ReadError;
use crate::office::symbol_font;
use crate::pattern;

/// A font of signs is small. A larger one is for text, and looking at each of its glyphs would only take time.
const MAX_SIGN_FONT_BYTES: usize = 16 << 10;

pub(super) struct Font {
    pub is_bold: bool,
    pub is_italic: bool,
    /// Whether its lines run from the top down.
    pub is_vertical: bool,
    /// Whether its glyphs are drawings in the file, which may have colours of their own.
    pub is_drawn: bool,
    /// The height of its letters at size 1. Only a font that is drawn in the file has another than 1.
    pub scale: f32,
    codes: Codes,
    texts: HashMap<u32, String>,
    /// What gives the text of the codes that are not in `texts`.
    collection: Option<Collection>,
    /// In units of the font's size.
    widths: HashMap<u32, f32>,
    default_width: f32,
}

enum Codes {
    OneByte,
    TwoBytes,
    /// The codes are text in this encoding.
    Text(&'static Encoding),
}

/// One character code.
pub(super) struct Letter<'a> {
    /// `None` when the font does not say what it shows.
    pub text: Option<Cow<'a, str>>,
    pub width: f32,
    /// Whether word spacing follows it.
    pub is_space: bool,
}

impl Font {
    pub fn new(document: &Document, font: &Dictionary, room: &mut u64) -> Result<Self, ReadError> {
        let inner = items(document, get(document, font, b"DescendantFonts")).first().and_then(|it| it.as_dict().ok());
        let descriptor = dictionary(document, inner.unwrap_or(font), b"FontDescriptor");
        let face = String::from_utf8_lossy(name(document, font, b"BaseFont").unwrap_or_default());
        let face = face.rsplit('+').find(|part| part.len() > 2).unwrap_or_default();
        let described = |key| descriptor.and_then(|descriptor| number(document, descriptor, key)).unwrap_or(0.0);
        let mut this = Self {
            is_bold: pattern!(r"(?i:bold|black|heavy|demi|-medi|-bd)|[.-]BI?$|^(?:CM|SF)(?:SS)?BX|TB$").is_match(face)
                || described(b"FontWeight") >= 600.0,
            is_italic: pattern!(r"(?i:ital|oblique)|It$|[.-]B?I$|^(?:CM|SF)TI").is_match(face)
                || described(b"ItalicAngle").abs() > 5.0,
            is_vertical: false,
            is_drawn: name(document, font, b"Subtype") == Some(b"Type3"),
            scale: 1.0,
            collection: None,
            codes: Codes::OneByte,
            texts: HashMap::new(),
            widths: HashMap::new(),
            default_width: 0.5,
        };
        let table = get(document, font, b"ToUnicode").and_then(|table| table.as_stream().ok());
        let declared = table.map(|table| unpack(table, room)).transpose()?.flatten().map(|it| cmap::to_unicode(&it));
        let mut names = HashMap::new();
        if let Some(inner) = inner {
            this.read_composite(document, font, inner, declared.is_some());
        } else {
            names = encoding::glyph_names(document, font, face, descriptor.filter(|_| declared.is_none()), room)?;
            this.read_simple(document, font, face, &names);
        }
        let is_symbol = face.starts_with("Symbol");
        for (code, text) in declared.unwrap_or_default() {
            // A private code says less than a glyph's name does.
            if !text.chars().all(is_vague) || is_symbol || !this.texts.contains_key(&code) {
                this.texts.insert(code, text);
            }
        }
        if inner.is_some() && face.starts_with("Calibri") {
            for (number, text) in encoding::CALIBRI_LIGATURES {
                this.texts.entry(number).or_insert(text.into());
            }
        }
        let is_pictures = pattern!("(?i)dings|dingbats").is_match(face);
        // A private code is a sign or a letter that only its font knows.
        this.texts.retain(|_, text| is_pictures || !text.contains(is_vague) || !plain(text, is_symbol).is_empty());
        for text in this.texts.values_mut().filter(|text| is_pictures || text.bytes().any(|b| !b.is_ascii_graphic())) {
            *text = if is_pictures && text != " " { picture(face, text).into() } else { plain(text, is_symbol) };
        }
        if !is_pictures {
            let program = descriptor.and_then(|descriptor| get(document, descriptor, b"FontFile3")?.as_stream().ok());
            let program = program.filter(|program| program.content.len() < MAX_SIGN_FONT_BYTES && inner.is_none());
            let program = program.map(|program| unpack(program, room)).transpose()?.flatten();
            let program = program.as_deref().and_then(ttf_parser::cff::Table::parse);
            signs::correct(&mut this.texts, face, &names, program.as_ref());
        }
        Ok(this)
    }

    /// A letter for each character code in `bytes`.
    pub fn letters(&self, bytes: &[u8]) -> Vec<Letter<'_>> {
        let step = match self.codes {
            Codes::OneByte => 1,
            Codes::TwoBytes => 2,
            Codes::Text(encoding) => {
                let letter = |c: char| Letter {
                    text: Some(plain(c.encode_utf8(&mut [0; 4]), false).into()),
                    width: if c.is_ascii() { 0.5 } else { 1.0 },
                    is_space: false,
                };
                return encoding.decode_without_bom_handling(bytes).0.chars().map(letter).collect();
            }
        };
        let letter = |code: &[u8]| {
            let code = code.iter().fold(0, |code, byte| code << 8 | u32::from(*byte));
            let collected = || Some(plain(&self.collection?.text(code)?, false).into());
            Letter {
                text: self.texts.get(&code).map(Cow::from).or_else(collected),
                width: if self.is_vertical {
                    1.0
                } else {
                    self.widths.get(&code).copied().unwrap_or(self.default_width)
                },
                is_space: step == 1 && code == 32,
            }
        };
        bytes.chunks(step).map(letter).collect()
    }

    fn read_composite(&mut self, document: &Document, font: &Dictionary, inner: &Dictionary, has_table: bool) {
        let encoding = String::from_utf8_lossy(name(document, font, b"Encoding").unwrap_or_default());
        let known = [
            ("UCS2", UTF_16BE),
            ("UTF16", UTF_16BE),
            ("RKSJ", SHIFT_JIS),
            ("GB", GB18030),
            ("B5", BIG5),
            ("KSC", EUC_KR),
            ("EUC", EUC_JP),
        ];
        let text = known.into_iter().find(|(mark, _)| encoding.contains(mark));
        self.codes = text.map_or(Codes::TwoBytes, |(_, encoding)| Codes::Text(encoding));
        self.is_vertical = encoding.ends_with("-V");
        if encoding.starts_with("Identity") {
            let system = dictionary(document, inner, b"CIDSystemInfo");
            self.collection = system.and_then(|it| Collection::named(get(document, it, b"Ordering")?.as_str().ok()?));
        }
        if let Some(map) = get(document, font, b"Encoding").and_then(|map| map.as_stream().ok()).filter(|_| has_table) {
            let map = map.get_plain_content().unwrap_or_default();
            if pattern!(r"begincodespacerange\s*<..>\s*<..>\s*end").is_match(&String::from_utf8_lossy(&map)) {
                self.codes = Codes::OneByte;
            }
        }
        self.default_width = number(document, inner, b"DW").unwrap_or(1000.0) / 1000.0;
        let mut list = items(document, get(document, inner, b"W")).into_iter();
        while let (Some(first), Some(next)) = (list.next().and_then(|first| first.as_float().ok()), list.next()) {
            let codes = (first as u32).min(0xffff)..=0xffff;
            if let Ok(last) = next.as_float() {
                let width = list.next().and_then(|width| width.as_float().ok()).unwrap_or(0.0) / 1000.0;
                self.widths.extend(codes.take_while(|code| *code <= last as u32).map(|code| (code, width)));
            } else {
                self.widths.extend(codes.zip(numbers(document, Some(next)).into_iter().map(|width| width / 1000.0)));
            }
        }
    }

    fn read_simple(&mut self, document: &Document, font: &Dictionary, face: &str, names: &HashMap<u8, String>) {
        let standard = standard_face(face, self.is_bold);
        for (&code, glyph) in names {
            self.texts.extend(encoding::text(face, glyph, code).map(|text| (code.into(), text)));
            let width = pdfboss_encoding::standard_14_width(standard, glyph);
            self.widths.extend(width.map(|width| (code.into(), width / 1000.0)));
        }
        let unit = numbers(document, get(document, font, b"FontMatrix")).first().map_or(0.001, |unit| unit.abs());
        let widths = numbers(document, get(document, font, b"Widths"));
        if self.is_drawn {
            // Bitmap fonts have units of their own. An average letter is half as wide as the font is high.
            let used = widths.iter().filter(|width| **width > 0.0);
            let height = 2.0 * unit * used.clone().sum::<f32>() / used.count().max(1) as f32;
            self.scale = if height > 0.0 && !(0.4..2.5).contains(&height) { height } else { 1.0 };
        }
        let first = number(document, font, b"FirstChar").unwrap_or(0.0) as u32;
        self.widths.extend((first..256).zip(widths.into_iter().map(|width| width * unit)));
    }
}

/// The standard font whose metrics serve where a font gives none.
fn standard_face(face: &str, is_bold: bool) -> &'static str {
    match (face, is_bold) {
        _ if face.starts_with("Symbol") => "Symbol",
        _ if face.starts_with("Courier") => "Courier",
        (_, false) if face.starts_with("Times") && face.contains("Italic") => "Times-Italic",
        (_, false) if face.starts_with("Times") => "Times-Roman",
        (_, true) if face.starts_with("Times") => "Times-Bold",
        (_, false) => "Helvetica",
        (_, true) => "Helvetica-Bold",
    }
}

/// What stands for a sign of a font of pictures. Ticks and boxes are answers, and the others are bullets.
fn picture(face: &str, text: &str) -> char {
    let sign = text.chars().next().unwrap_or_default();
    let code = (u32::from(sign) < 0x100 || is_private(sign)).then_some(sign as u8);
    let is_zapf = face.contains("Dingbats");
    match (code, matches!(face, "Wingdings" | "Wingdings-Regular")) {
        _ if "✓✔✗✘☐☑☒".contains(sign) => sign,
        (Some(0xfc), true) => '✓',
        (Some(0xfb), true) => '✗',
        (Some(0x78 | 0xfd | 0xfe), true) => '☒',
        (Some(0x6f | 0xa8), true) => '☐',
        (Some(b'3' | b'4'), _) if is_zapf => '✓',
        (Some(b'5'..=b'8'), _) if is_zapf => '✗',
        _ => '•',
    }
}

/// Whether a table that gives `c` for a glyph has said nothing.
fn is_vague(c: char) -> bool {
    is_private(c) || c == '\u{fffd}' || c.is_control() && !c.is_whitespace()
}

fn is_private(c: char) -> bool {
    ('\u{e000}'..='\u{f8ff}').contains(&c)
}

/// `text` as someone would type it: without ligatures, mathematical alphabets, odd spaces or private codes.
pub(super) fn plain(text: &str, is_symbol: bool) -> String {
    let mut plain = String::new();
    for c in text.chars() {
        match c {
            '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}' | '\u{2f00}'..='\u{2fdf}' | '\u{1d400}'..='\u{1d7ff}' => {
                plain.extend(c.nfkc());
            }
            '\u{f020}'..='\u{f0ff}' if is_symbol => plain.extend(symbol_font::character(c as u8)),
            '\u{f0b7}' | '\u{f0a7}' | '●' | '▪' | '◦' | '■' => plain.push('•'),
            // Old-style figures and small capitals.
            '\u{f730}'..='\u{f739}' | '\u{f761}'..='\u{f77a}' => plain.push(char::from(c as u8)),
            '\u{2010}' | '\u{2011}' => plain.push('-'),
            _ if c.is_whitespace() => plain.push(' '),
            _ if c.is_control() || is_private(c) || matches!(c, '\u{fffd}' | '\u{200b}' | '\u{feff}') => {}
            _ => plain.push(c),
        }
    }
    plain
}

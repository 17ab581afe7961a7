//! What a font's character codes mean, and how wide they are.
//!
//! `pdf_extract` knows the standard encodings, glyph names and metrics, but offers them only by rendering a page, and
//! panics on many real fonts. So it is shown a page of its own with each code once, in a font cut down to what it needs.

use std::borrow::Cow;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use encoding_rs::{BIG5, EUC_JP, EUC_KR, Encoding, GB18030, SHIFT_JIS, UTF_16BE};
use pdf_extract::{Dictionary, Document, MediaBox, Object, OutputDev, OutputError, Stream, Transform, dictionary};
use unicode_normalization::UnicodeNormalization;

use super::cmap::{self, Collection};
use super::file::{dictionary, get, items, name, number, numbers, unpack};
use crate::contents::ReadError;
use crate::office::symbol_font;
use crate::pattern::pattern;

pub(super) struct Font {
    pub is_bold: bool,
    pub is_italic: bool,
    /// Whether its lines run from the top down.
    pub is_vertical: bool,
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
            scale: 1.0,
            collection: None,
            codes: Codes::OneByte,
            texts: HashMap::new(),
            widths: HashMap::new(),
            default_width: 0.5,
        };
        let table = get(document, font, b"ToUnicode").and_then(|table| table.as_stream().ok());
        let declared = table.map(|table| unpack(table, room)).transpose()?.flatten().map(|it| cmap::to_unicode(&it));
        if let Some(inner) = inner {
            this.read_composite(document, font, inner, declared.is_some());
        } else {
            this.read_simple(document, font, face, descriptor.filter(|_| declared.is_none()));
        }
        let is_symbol = face.starts_with("Symbol");
        for (code, text) in declared.unwrap_or_default() {
            // A private code says less than a glyph's name does.
            let is_vague = text.chars().all(|c| is_private(c) || matches!(c, '\0' | '\u{fffd}'));
            if !is_vague || is_symbol || !this.texts.contains_key(&code) {
                this.texts.insert(code, text);
            }
        }
        // Word leaves out the text of its default font's ligatures, so that "training time" would read "training me".
        if inner.is_some() && face.starts_with("Calibri") {
            for (code, text) in [(0x14c, "ft"), (0x19e, "tf"), (0x19f, "ti"), (0x1a9, "tt"), (0x1ab, "tti")] {
                this.texts.entry(code).or_insert(text.into());
            }
        }
        let is_pictures = pattern!("(?i)dings|dingbats").is_match(face);
        // A private code is a sign or a letter that only its font knows.
        this.texts.retain(|_, text| {
            is_pictures || !text.contains(|c| is_private(c) || c == '\u{fffd}') || !plain(text, is_symbol).is_empty()
        });
        for text in this.texts.values_mut().filter(|text| is_pictures || text.bytes().any(|b| !b.is_ascii_graphic())) {
            *text = if is_pictures && text != " " { picture(face, text).into() } else { plain(text, is_symbol) };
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

    fn read_simple(&mut self, document: &Document, font: &Dictionary, face: &str, descriptor: Option<&Dictionary>) {
        let encoding = dictionary(document, font, b"Encoding");
        let base = encoding.map_or(name(document, font, b"Encoding"), |it| name(document, it, b"BaseEncoding"));
        let base = base.filter(|base| matches!(*base, b"WinAnsiEncoding" | b"MacRomanEncoding"));
        let is_true_type = name(document, font, b"Subtype") == Some(b"TrueType");
        let base = base.or((is_true_type && !face.starts_with("Symbol")).then_some(b"WinAnsiEncoding"));
        let mut model = dictionary! { "Subtype" => "Type1", "BaseFont" => standard_face(face, self.is_bold) };
        if let Some(base) = base {
            model.set("Encoding", Object::Name(base.to_vec()));
        }
        self.learn(&model, |_| true);

        // A font program may bring its own encoding.
        let program = ["FontFile", "FontFile3"].into_iter().find_map(|key| {
            Some(dictionary! { key => get(document, descriptor?, key.as_bytes())?.as_stream().ok()?.clone() })
        });
        if let Some(program) = program.filter(|_| base.is_none()) {
            let mut own = model.clone();
            own.set("FontDescriptor", program);
            self.learn(&own, |_| true);
        }

        let mut renamed = HashMap::new();
        let mut code = 0;
        for item in items(document, encoding.and_then(|encoding| get(document, encoding, b"Differences"))) {
            match item {
                Object::Name(glyph) if code < 256 => {
                    renamed.insert(code, String::from_utf8_lossy(glyph).into_owned());
                    code += 1;
                }
                other => code = other.as_i64().map_or(code, |code| code as u32),
            }
        }
        if !renamed.is_empty() {
            let differences = renamed.iter().flat_map(|(code, glyph)| {
                [Object::Integer(i64::from(*code)), glyph.split('.').next().unwrap_or_default().into()]
            });
            model.set("Encoding", dictionary! { "Differences" => differences.collect::<Vec<_>>() });
            self.learn(&model, |code| renamed.contains_key(&code));
            self.texts.extend(renamed.iter().filter_map(|(code, glyph)| Some((*code, spelled_in(glyph)?))));
        }

        let unit = numbers(document, get(document, font, b"FontMatrix")).first().map_or(0.001, |unit| unit.abs());
        let widths = numbers(document, get(document, font, b"Widths"));
        if name(document, font, b"Subtype") == Some(b"Type3") {
            // Bitmap fonts have units of their own. An average letter is half as wide as the font is high.
            let used = widths.iter().filter(|width| **width > 0.0);
            let height = 2.0 * unit * used.clone().sum::<f32>() / used.count().max(1) as f32;
            self.scale = if height > 0.0 && !(0.4..2.5).contains(&height) { height } else { 1.0 };
        }
        let first = number(document, font, b"FirstChar").unwrap_or(0.0) as u32;
        self.widths.extend((first..256).zip(widths.into_iter().map(|width| width * unit)));
    }

    /// Takes the text and width of the `wanted` codes from the library's reading of `model`.
    fn learn(&mut self, model: &Dictionary, wanted: impl Fn(u32) -> bool) {
        let mut document = Document::new();
        let codes = Object::String((0..=255).collect(), pdf_extract::StringFormat::Hexadecimal);
        let show = [("Tf", vec!["F".into(), 1.into()]), ("Tj", vec![codes])];
        let operations = show.map(|(operator, operands)| pdf_extract::content::Operation::new(operator, operands));
        let content = pdf_extract::content::Content { operations }.encode().unwrap_or_default();
        let content = document.add_object(Stream::new(Dictionary::new(), content));
        let page = document.add_object(dictionary! {
            "Type" => "Page", "Contents" => content, "MediaBox" => vec![Object::Integer(0); 4],
            "Resources" => dictionary! { "Font" => dictionary! { "F" => model.clone() } },
        });
        let pages = document.add_object(dictionary! { "Type" => "Pages", "Kids" => vec![page.into()], "Count" => 1 });
        let catalog = document.add_object(dictionary! { "Pages" => pages });
        document.trailer.set("Root", catalog);
        let mut shown = Shown(Vec::new());
        // After a panic, what is known already stands.
        let _ = catch_unwind(AssertUnwindSafe(|| pdf_extract::output_doc(&document, &mut shown)));
        for (code, (text, width)) in (0..).zip(shown.0).filter(|(code, _)| wanted(*code)) {
            if !text.contains(char::is_control) {
                self.texts.insert(code, text);
            }
            if width > 0.0 {
                self.widths.insert(code, width);
            }
        }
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

/// The text that a glyph's name spells out, as `uni2264` and `f_f_i` do.
fn spelled_in(glyph: &str) -> Option<String> {
    let glyph = glyph.split('.').next()?;
    match pattern!(r"^(?:uni((?:[0-9A-F]{4})+)|[a-zA-Z](?:_[a-zA-Z])+)$").captures(glyph)?.get(1) {
        Some(hex) => String::from_utf16(&cmap::units(hex.as_str())).ok(),
        None => Some(glyph.replace('_', "")),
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

/// The text and width of each code that the library shows.
struct Shown(Vec<(String, f32)>);

impl OutputDev for Shown {
    fn output_character(&mut self, _: &Transform, width: f64, _: f64, _: f64, text: &str) -> Result<(), OutputError> {
        self.0.push((text.to_owned(), width as f32));
        Ok(())
    }

    fn begin_page(&mut self, _: u32, _: &MediaBox, _: Option<(f64, f64, f64, f64)>) -> Result<(), OutputError> {
        Ok(())
    }

    fn end_page(&mut self) -> Result<(), OutputError> {
        Ok(())
    }

    fn begin_word(&mut self) -> Result<(), OutputError> {
        Ok(())
    }

    fn end_word(&mut self) -> Result<(), OutputError> {
        Ok(())
    }

    fn end_line(&mut self) -> Result<(), OutputError> {
        Ok(())
    }
}

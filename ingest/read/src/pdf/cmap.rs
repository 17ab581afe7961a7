//! The tables that give the text of a font's codes: its own, or Adobe's for Chinese, Japanese and Korean.

use std::collections::HashMap;
use std::sync::OnceLock;

use hayro_cmap::{BfString, CMap, CMapName, load_embedded};

use crate::pattern;

/// One of Adobe's collections of glyphs, whose numbers mean the same in every font.
#[derive(Clone, Copy)]
pub(super) struct Collection(&'static CMap);

impl Collection {
    pub fn named(ordering: &[u8]) -> Option<Self> {
        static TABLES: [OnceLock<Option<CMap>>; 4] = [const { OnceLock::new() }; 4];
        let (at, name) = match ordering {
            b"Japan1" => (0, CMapName::AdobeJapan1Ucs2),
            b"GB1" => (1, CMapName::AdobeGb1Ucs2),
            b"CNS1" => (2, CMapName::AdobeCns1Ucs2),
            b"Korea1" => (3, CMapName::AdobeKorea1Ucs2),
            _ => return None,
        };
        TABLES[at].get_or_init(|| CMap::parse(load_embedded(name)?, load_embedded)).as_ref().map(Self)
    }

    pub fn text(self, glyph: u32) -> Option<String> {
        match self.0.lookup_bf_string(glyph).filter(|_| glyph > 0)? {
            BfString::Char(c) => Some(c.into()),
            BfString::String(text) => Some(text),
        }
    }
}

/// The text of each code in a `ToUnicode` table. The libraries' parsers give up on a whole table for one odd entry.
pub(super) fn to_unicode(table: &[u8]) -> HashMap<u32, String> {
    let table = String::from_utf8_lossy(table);
    let mut texts = HashMap::new();
    for block in pattern!(r"(?s)beginbf(char|range)(.*?)endbf").captures_iter(&table) {
        if &block[1] == "char" {
            for entry in pattern!(r"<([^<>]*)>\s*<([^<>]*)>").captures_iter(&block[2]) {
                texts.extend(code(&entry[1]).map(|code| (code, String::from_utf16_lossy(&units(&entry[2])))));
            }
            continue;
        }
        for entry in pattern!(r"<([^<>]*)>\s*<([^<>]*)>\s*(?:<([^<>]*)>|\[([^\]]*)\])").captures_iter(&block[2]) {
            let (Some(first), Some(last)) = (code(&entry[1]), code(&entry[2])) else { continue };
            let codes = first..=last.min(first.saturating_add(0xffff));
            if let Some(list) = entry.get(4) {
                let listed = pattern!(r"<([^<>]*)>").captures_iter(list.as_str());
                texts.extend(codes.zip(listed.map(|text| String::from_utf16_lossy(&units(&text[1])))));
                continue;
            }
            let mut text = units(&entry[3]);
            for code in codes {
                texts.insert(code, String::from_utf16_lossy(&text));
                if let Some(last) = text.last_mut() {
                    *last = last.wrapping_add(1);
                }
            }
        }
    }
    texts
}

fn code(hex: &str) -> Option<u32> {
    u32::from_str_radix(&hex.split_whitespace().collect::<String>(), 16).ok()
}

/// The UTF-16 that `hex` spells.
fn units(hex: &str) -> Vec<u16> {
    let digits: Vec<u16> = hex.chars().filter_map(|c| c.to_digit(16)).map(|digit| digit as u16).collect();
    digits.chunks(4).map(|unit| unit.iter().fold(0, |value, digit| value << 4 | digit)).collect()
}

//! What `.xls` and `.xlsb` share. calamine gives their cells' values, but not their formats and fonts.

use std::collections::HashMap;

use calamine::Data;
use encoding_rs::UTF_16LE;

use super::look::{Font, Look, Runs};
use super::sheet::Shown;

#[derive(Default)]
pub(super) struct Styles {
    /// Number formats, by their ids.
    pub codes: HashMap<usize, String>,
    pub fonts: Vec<Font>,
    looks: Vec<Look>,
    plain: Look,
    /// For each shared string that has several fonts, where each starts in UTF-16, and its index.
    pub runs: HashMap<usize, Vec<(usize, usize)>>,
}

/// The index of a cell's style, and that of its shared string.
pub(super) type Marks = (usize, Option<usize>);

impl Styles {
    /// Adds the next style.
    pub fn add(&mut self, format: usize, font: usize) {
        let code = self.codes.get(&format).map(String::as_str).or(ssfmt::format_code_from_id(format as u32));
        self.looks.push(Look::new(code, self.fonts.get(font).copied().unwrap_or_default()));
    }

    pub fn show(&self, value: &Data, marks: Option<&Marks>) -> Shown {
        let look = marks.and_then(|(style, _)| self.looks.get(*style)).unwrap_or(&self.plain);
        match (value, marks.and_then(|(_, string)| self.runs.get(string.as_ref()?))) {
            (Data::String(text), Some(starts)) => look.show_runs(&self.cut(text, starts)),
            _ => look.show(value),
        }
    }

    fn cut(&self, text: &str, starts: &[(usize, usize)]) -> Runs {
        let (units, mut runs): (Vec<u16>, _) = (text.encode_utf16().collect(), Runs::new());
        let (mut start, mut font) = (0, None);
        for &(end, next) in starts.iter().chain(&[(usize::MAX, 0)]) {
            let end = end.clamp(start, units.len());
            runs.push((String::from_utf16_lossy(&units[start..end]), font));
            (start, font) = (end, self.fonts.get(next).copied());
        }
        runs
    }
}

/// A font, from its record's fields.
pub(super) fn font(flags: usize, weight: usize, script: usize) -> Font {
    Font { is_bold: weight >= 700, is_struck: flags & 8 != 0, is_raised: script == 1 }
}

/// The two bytes at `at`, or 0 past the end.
pub(super) fn word(data: &[u8], at: usize) -> usize {
    data.get(at..at + 2).map_or(0, |bytes| usize::from(bytes[0]) | usize::from(bytes[1]) << 8)
}

/// The four bytes at `at`, or 0 past the end.
pub(super) fn long(data: &[u8], at: usize) -> usize {
    word(data, at) | word(data, at + 2) << 16
}

/// The UTF-16 text that follows its length at `at`, and where it ends. It is empty if it is absent or cut off.
pub(super) fn wide_text(data: &[u8], at: usize) -> (String, usize) {
    let bytes = data.get(at + 4..).and_then(|rest| rest.get(..long(data, at).checked_mul(2)?)).unwrap_or_default();
    (UTF_16LE.decode_without_bom_handling(bytes).0.trim_end_matches('\0').to_owned(), at + 4 + bytes.len())
}

//! Reads what calamine does not tell of an `.xls` file: each cell's style, and the hidden rows and columns.
//!
//! The records are those of [MS-XLS].

use std::collections::HashMap;
use std::io::{Cursor, Read};

use encoding_rs::{UTF_16LE, WINDOWS_1252};

use super::look::Look;
use super::sheet::Sheet;

const FORMULA: usize = 0x06;
const END: usize = 0x0a;
const FONT: usize = 0x31;
const COLUMNS: usize = 0x7d;
const SHEET: usize = 0x85;
const SHORT_NUMBERS: usize = 0xbd;
const STYLE: usize = 0xe0;
const SHARED_TEXT: usize = 0xfd;
const NUMBER: usize = 0x203;
const TEXT: usize = 0x204;
const ROW: usize = 0x208;
const SHORT_NUMBER: usize = 0x27e;
const FORMAT: usize = 0x41e;
const START: usize = 0x809;

#[derive(Default)]
pub(super) struct Styles {
    stream: Vec<u8>,
    looks: Vec<Look>,
    /// Where each sheet starts in the stream.
    sheets: Vec<usize>,
}

impl Styles {
    pub fn read(file: &[u8]) -> Option<Self> {
        let mut container = cfb::CompoundFile::open(Cursor::new(file)).ok()?;
        let name = ["Workbook", "Book"].into_iter().find(|name| container.exists(name))?;
        let mut stream = Vec::new();
        container.open_stream(name).ok()?.read_to_end(&mut stream).ok()?;
        let is_unicode = word(&stream, 4) >= 0x600;
        let (mut codes, mut fonts, mut looks, mut sheets) = (HashMap::new(), Vec::new(), Vec::new(), Vec::new());
        for (kind, data) in records(&stream) {
            match kind {
                FORMAT => {
                    let encoding = if is_unicode && word(data, 4) & 1 == 1 { UTF_16LE } else { WINDOWS_1252 };
                    let code = encoding.decode_without_bom_handling(data.get(if is_unicode { 5 } else { 3 }..)?).0;
                    codes.insert(word(data, 0), code);
                }
                FONT => fonts.push((word(data, 6) >= 700, word(data, 2) & 8 != 0)),
                STYLE => {
                    let (font, format) = (word(data, 0), word(data, 2));
                    // No font has the number 4.
                    let (is_bold, is_struck) = fonts.get(font - usize::from(font > 4)).copied().unwrap_or_default();
                    let code = codes.get(&format).map(|code| &**code).or(ssfmt::format_code_from_id(format as u32));
                    looks.push(Look::new(code, is_bold, is_struck));
                }
                SHEET => sheets.push(word(data, 0) | word(data, 2) << 16),
                _ => {}
            }
        }
        Some(Self { stream, looks, sheets })
    }

    /// The looks of the cells of the `index`th sheet, by row and column. What is hidden is marked in `sheet`.
    pub fn of_sheet(&self, index: usize, sheet: &mut Sheet) -> HashMap<(usize, usize), &Look> {
        let mut looks = HashMap::new();
        let stream = self.sheets.get(index).and_then(|start| self.stream.get(*start..)).unwrap_or_default();
        for (kind, data) in records(stream) {
            let (first, second) = (word(data, 0), word(data, 2));
            let mut add = |column, at| looks.extend(self.looks.get(word(data, at)).map(|look| ((first, column), look)));
            match kind {
                FORMULA | SHARED_TEXT | NUMBER | TEXT | SHORT_NUMBER => add(second, 4),
                SHORT_NUMBERS => (0..data.len().saturating_sub(6) / 6).for_each(|at| add(second + at, 4 + 6 * at)),
                ROW if word(data, 12) & 0x20 != 0 => sheet.hidden_rows.push(first..first + 1),
                COLUMNS if word(data, 8) & 1 != 0 => sheet.hidden_columns.push(first..second + 1),
                _ => {}
            }
        }
        looks
    }
}

/// The two bytes at `at`, or 0 past the end.
fn word(data: &[u8], at: usize) -> usize {
    data.get(at..at + 2).map_or(0, |bytes| usize::from(bytes[0]) | usize::from(bytes[1]) << 8)
}

/// The kind and the data of each record of the part that starts `stream`, with those of its charts.
fn records(mut stream: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut depth = 0;
    std::iter::from_fn(move || {
        let (kind, (data, rest)) = (word(stream, 0), stream.get(4..)?.split_at_checked(word(stream, 2))?);
        stream = rest;
        depth += i32::from(kind == START) - i32::from(kind == END);
        (depth > 0).then_some((kind, data))
    })
}

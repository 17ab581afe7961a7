//! Reads `.xls`: its cells with calamine, and what calamine does not tell from the records of [MS-XLS].

use std::collections::{BTreeMap, HashMap};
use std::io::{Cursor, Read};

use calamine::{Reader, Xls, XlsError, Xlsx, XlsxError};
use encoding_rs::{UTF_16LE, WINDOWS_1252};

use super::binary::{Marks, Styles, font, long, wide_text, word};
use super::sheet::{Sheet, linked_by};
use crate::contents::{ReadError, damaged};
use crate::data::records::Records;
use crate::office::archive::encrypted;

const FORMULA: usize = 0x06;
const END: usize = 0x0a;
const COMMENT: usize = 0x1c;
const FONT: usize = 0x31;
const CONTINUED: usize = 0x3c;
const SHAPE: usize = 0x5d;
const COLUMNS: usize = 0x7d;
const SHEET: usize = 0x85;
const SHORT_NUMBERS: usize = 0xbd;
const STYLE: usize = 0xe0;
const STRINGS: usize = 0xfc;
const SHARED_TEXT: usize = 0xfd;
const SHAPE_TEXT: usize = 0x1b6;
const LINK: usize = 0x1b8;
const NUMBER: usize = 0x203;
const TEXT: usize = 0x204;
const TRUTH: usize = 0x205;
const ROW: usize = 0x208;
const SHORT_NUMBER: usize = 0x27e;
const FORMAT: usize = 0x41e;
const START: usize = 0x809;

pub(super) fn read(bytes: &[u8], records: &mut Records) -> Result<(), ReadError> {
    let mut book = Xls::new(Cursor::new(bytes)).map_err(|error| {
        let is_locked =
            matches!(error, XlsError::Password) || matches!(Xlsx::new(Cursor::new(bytes)), Err(XlsxError::Password));
        if is_locked { encrypted() } else { damaged(error) }
    })?;
    let stream = stream(bytes).unwrap_or_else(|| {
        records.warn("its number formats cannot be read, so 82.5% may read 0.825; save it as .xlsx".into());
        Vec::new()
    });
    let (styles, starts) = styles(&stream);
    for (at, calamine::Sheet { name, visible, .. }) in book.sheets_metadata().to_vec().into_iter().enumerate() {
        let Some(mut sheet) = Sheet::of(visible) else { continue };
        let own = starts.get(at).and_then(|start| stream.get(*start..)).unwrap_or_default();
        let marks = marks(own, &mut sheet);
        let cells = book.worksheet_range(&name).map_err(damaged)?;
        let (top, left) = cells.start().unwrap_or_default();
        for (row, column, value) in cells.used_cells() {
            let (row, column) = (top as usize + row, left as usize + column);
            sheet.set(row, column, styles.show(value, marks.get(&(row, column))));
        }
        for (_, data) in parts(own).filter(|(kind, _)| *kind == LINK) {
            let [top, bottom, left, right] = [0, 2, 4, 6].map(|at| word(data, at));
            sheet.link(top..bottom + 1, left..right + 1, &address(data).unwrap_or_default());
        }
        let formulas = book.worksheet_formula(&name).unwrap_or_default();
        let (top, left) = formulas.start().unwrap_or_default();
        for (row, column, formula) in formulas.used_cells() {
            let (row, column) = (top as usize + row, left as usize + column);
            linked_by(formula).inspect(|address| sheet.link(row..row + 1, column..column + 1, address));
        }
        add_notes(own, &mut sheet);
        sheet.merge_all(&book.merge_cells_by_sheet_name(&name).map_err(damaged)?);
        sheet.add_to(records, &name);
    }
    Ok(())
}

fn stream(file: &[u8]) -> Option<Vec<u8>> {
    let mut container = cfb::CompoundFile::open(Cursor::new(file)).ok()?;
    let name = ["Workbook", "Book"].into_iter().find(|name| container.exists(name))?;
    let mut stream = Vec::new();
    container.open_stream(name).ok()?.read_to_end(&mut stream).ok()?;
    Some(stream)
}

/// The workbook's styles, and where each sheet starts in its `stream`.
fn styles(stream: &[u8]) -> (Styles, Vec<usize>) {
    let is_unicode = word(stream, 4) >= 0x600;
    let (mut styles, mut starts, mut parts) = (Styles::default(), Vec::new(), parts(stream).peekable());
    while let Some((kind, data)) = parts.next() {
        match kind {
            FORMAT => {
                let encoding = if is_unicode && word(data, 4) & 1 == 1 { UTF_16LE } else { WINDOWS_1252 };
                let code = data.get(if is_unicode { 5 } else { 3 }..).unwrap_or_default();
                styles.codes.insert(word(data, 0), encoding.decode_without_bom_handling(code).0.into_owned());
            }
            FONT => {
                // No font has the number 4.
                let copies = if styles.fonts.len() == 3 { 2 } else { 1 };
                styles.fonts.extend(std::iter::repeat_n(font(word(data, 2), word(data, 6), word(data, 8)), copies));
            }
            STYLE => styles.add(word(data, 2), word(data, 0)),
            SHEET => starts.push(long(data, 0)),
            STRINGS => {
                let more = std::iter::from_fn(|| parts.next_if(|(kind, _)| *kind == CONTINUED)).map(|(_, data)| data);
                let mut strings = Strings { data: data.get(8..).unwrap_or_default(), more };
                let all = std::iter::from_fn(|| strings.next_runs()).enumerate();
                styles.runs = all.filter(|(_, runs)| !runs.is_empty()).collect();
            }
            _ => {}
        }
    }
    (styles, starts)
}

/// The table of shared strings, which goes on in `more` records.
struct Strings<'a, More> {
    data: &'a [u8],
    more: More,
}

impl<'a, More: Iterator<Item = &'a [u8]>> Strings<'a, More> {
    /// Passes over a string, and gives where each of its fonts starts, with that font.
    fn next_runs(&mut self) -> Option<Vec<(usize, usize)>> {
        let (mut letters, mut flags) = (self.number(2)?, self.number(1)?);
        let runs = self.number(if flags & 8 == 0 { 0 } else { 2 })?;
        let phonetic_bytes = self.number(if flags & 4 == 0 { 0 } else { 4 })?;
        loop {
            let width = 1 + (flags & 1);
            let here = letters.min(self.data.len() / width);
            (self.data, letters) = (&self.data[here * width..], letters - here);
            if letters == 0 {
                break;
            }
            // Each record that the letters go on in says again how wide they are.
            self.data = self.more.next()?;
            flags = self.number(1)?;
        }
        let runs = (0..runs).map(|_| self.number(2).zip(self.number(2))).collect();
        (0..phonetic_bytes).try_for_each(|_| self.number(1).map(drop))?;
        runs
    }

    fn number(&mut self, bytes: usize) -> Option<usize> {
        (0..bytes).try_fold(0, |number, at| {
            while self.data.is_empty() {
                self.data = self.more.next()?;
            }
            Some(number | usize::from(*self.data.split_off_first()?) << (8 * at))
        })
    }
}

/// The marks of the cells of the sheet that starts `stream`, by row and column. What is hidden is noted in `sheet`.
fn marks(stream: &[u8], sheet: &mut Sheet) -> HashMap<(usize, usize), Marks> {
    let mut marks = HashMap::new();
    for (kind, data) in parts(stream) {
        let (first, second) = (word(data, 0), word(data, 2));
        let string = (kind == SHARED_TEXT).then(|| long(data, 6));
        let mut add = |column, at| marks.extend([((first, column), (word(data, at), string))]);
        match kind {
            FORMULA | SHARED_TEXT | NUMBER | TEXT | TRUTH | SHORT_NUMBER => add(second, 4),
            SHORT_NUMBERS => (0..data.len().saturating_sub(6) / 6).for_each(|at| add(second + at, 4 + 6 * at)),
            ROW if word(data, 12) & 0x20 != 0 => sheet.hidden_rows.push(first..first + 1),
            COLUMNS if word(data, 8) & 1 != 0 => sheet.hidden_columns.push(first..second + 1),
            _ => {}
        }
    }
    marks
}

/// The comments and the text boxes of the sheet that starts `stream`.
fn add_notes(stream: &[u8], sheet: &mut Sheet) {
    // The texts by their shapes' ids, the latest shape, and how many of its letters are still to come.
    let (mut texts, mut shape, mut missing) = (BTreeMap::<usize, String>::new(), 0, 0);
    for (kind, data) in parts(stream) {
        match (kind, data.split_first()) {
            (SHAPE, _) => shape = word(data, 6),
            (SHAPE_TEXT, _) => missing = word(data, 10),
            (CONTINUED, Some((&is_wide, letters))) if missing > 0 => {
                let text = if is_wide == 1 { UTF_16LE } else { WINDOWS_1252 }.decode_without_bom_handling(letters).0;
                missing = missing.saturating_sub(text.encode_utf16().count());
                texts.entry(shape).or_default().push_str(&text);
            }
            (COMMENT, _) => {
                texts.remove(&word(data, 6)).inspect(|text| sheet.comment(word(data, 0), word(data, 2), text));
            }
            _ => {}
        }
    }
    for text in texts.into_values() {
        sheet.note(None, text);
    }
}

/// The address in a link's record, unless it is that of a file or of a cell.
fn address(data: &[u8]) -> Option<String> {
    /// How the class of a web address starts.
    const WEB: [u8; 4] = [0xe0, 0xc9, 0xea, 0x79];
    let (flags, mut at) = (long(data, 28), 32);
    // The link's text and its frame come first.
    for _ in [0x10, 0x80].iter().filter(|flag| flags & *flag != 0) {
        at = wide_text(data, at).1;
    }
    if flags & 0x100 != 0 {
        return Some(wide_text(data, at).0);
    }
    data.get(at..)?.starts_with(&WEB).then_some(())?;
    let bytes = data.get(at + 20..)?.get(..long(data, at + 16))?;
    let address = UTF_16LE.decode_without_bom_handling(bytes).0.split('\0').next()?.to_owned();
    Some(if flags & 8 == 0 { address } else { format!("{address}#{}", wide_text(data, at + 20 + bytes.len()).0) })
}

/// The kind and the data of each record of the part that starts `stream`, with those of its charts.
fn parts(mut stream: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut depth = 0;
    std::iter::from_fn(move || {
        let (kind, (data, rest)) = (word(stream, 0), stream.get(4..)?.split_at_checked(word(stream, 2))?);
        stream = rest;
        depth += i32::from(kind == START) - i32::from(kind == END);
        (depth > 0).then_some((kind, data))
    })
    .fuse()
}

//! Reads `.xlsb`: its cells with calamine, and what calamine does not tell from the records of [MS-XLSB].

use std::collections::HashMap;
use std::io::Cursor;

use calamine::{Reader, SheetType, Xlsb, XlsbError};

use super::binary::{Marks, Styles, font, long, wide_text, word};
use super::sheet::{Sheet, linked_by};
use super::xlsx::add_notes;
use crate::contents::{ReadError, damaged};
use crate::data::records::Records;
use crate::office::archive::Archive;

const ROW: usize = 0x00;
const SHARED_TEXT: usize = 0x07;
const TEXT_FORMULA: usize = 0x08;
const SHORT_SHARED_TEXT: usize = 0x12;
const STRING: usize = 0x13;
const FONT: usize = 0x2b;
const FORMAT: usize = 0x2c;
const STYLE: usize = 0x2f;
const COLUMNS: usize = 0x3c;
const SHEET: usize = 0x9c;
const LINK: usize = 0x1ee;
const CELL_STYLES: usize = 0x269;
const COMMENT: usize = 0x27b;
const COMMENT_TEXT: usize = 0x27d;

/// `archive` is the same bytes, and `main` names its workbook.
pub(super) fn read(bytes: &[u8], archive: &mut Archive, main: &str, records: &mut Records) -> Result<(), ReadError> {
    let (listing, links) = (archive.bytes(main)?.unwrap_or_default(), archive.links(main)?);
    let mut styles = Styles::default();
    // calamine has no limit on what it unpacks, so each part that it reads is unpacked here first.
    for link in links.iter().filter(|link| matches!(link.kind.as_str(), "styles" | "sharedStrings")) {
        add_styles(&archive.bytes(&link.target)?.unwrap_or_default(), &mut styles);
    }
    let part = |(_, data): (usize, &[u8])| {
        let (id, end) = wide_text(data, 8);
        Some((wide_text(data, end).0, &links.iter().find(|link| link.id == id)?.target))
    };
    let sheets: HashMap<String, &String> =
        parts(&listing).filter(|(kind, _)| *kind == SHEET).filter_map(part).collect();
    let mut book = Xlsb::new(Cursor::new(bytes)).map_err(damaged)?;
    for calamine::Sheet { name, typ, visible } in book.sheets_metadata().to_vec() {
        let Some(mut sheet) = Sheet::of(visible) else { continue };
        let part = sheets.get(&name).ok_or_else(|| damaged(format!("the sheet `{name}` is missing")))?;
        let source = archive.bytes(part)?.unwrap_or_default();
        if typ == SheetType::WorkSheet {
            add_cells(&mut book, &name, &source, &styles, &mut sheet).map_err(damaged)?;
        }
        add_links(archive, part, &source, &mut sheet)?;
        add_notes(archive, part, &mut sheet)?;
        sheet.add_to(records, &name);
    }
    Ok(())
}

/// Takes what the part of the styles or that of the shared strings has.
fn add_styles(source: &[u8], styles: &mut Styles) {
    let (mut is_of_cells, mut strings) = (false, 0);
    for (kind, data) in parts(source) {
        match kind {
            FORMAT => drop(styles.codes.insert(word(data, 0), wide_text(data, 2).0)),
            FONT => styles.fonts.push(font(word(data, 2), word(data, 4), word(data, 6))),
            CELL_STYLES => is_of_cells = true,
            STYLE if is_of_cells => styles.add(word(data, 2), word(data, 4)),
            STRING => {
                if word(data, 0) & 1 == 1 {
                    let end = wide_text(data, 1).1;
                    let runs = data.get(end + 4..).unwrap_or_default().chunks(4).take(long(data, end));
                    styles.runs.insert(strings, runs.map(|run| (word(run, 0), word(run, 2))).collect());
                }
                strings += 1;
            }
            _ => {}
        }
    }
}

fn add_cells(
    book: &mut Xlsb<Cursor<&[u8]>>,
    name: &str,
    source: &[u8],
    styles: &Styles,
    sheet: &mut Sheet,
) -> Result<(), XlsbError> {
    sheet.merge_all(&book.merge_cells_by_sheet_name(name)?);
    let marks = marks(source, sheet);
    let mut cells = book.worksheet_cells_reader(name)?;
    while let Some(cell) = cells.next_cell()? {
        let (row, column) = (cell.get_position().0 as usize, cell.get_position().1 as usize);
        sheet.set(row, column, styles.show(&cell.get_value().clone().into(), marks.get(&(row, column))));
    }
    drop(cells);
    if parts(source).any(|(kind, _)| kind == TEXT_FORMULA) {
        // A formula that calamine cannot spell costs only its link.
        for cell in book.worksheet_cells_reader(name)?.formulas().unwrap_or_default() {
            let (row, column) = (cell.get_position().0 as usize, cell.get_position().1 as usize);
            linked_by(cell.get_value()).inspect(|address| sheet.link(row..row + 1, column..column + 1, address));
        }
    }
    Ok(())
}

/// The marks of a sheet's cells, by row and column. What is hidden is noted in `sheet`.
fn marks(source: &[u8], sheet: &mut Sheet) -> HashMap<(usize, usize), Marks> {
    let (mut marks, mut row, mut next) = (HashMap::new(), 0, 0);
    for (kind, data) in parts(source) {
        match kind {
            ROW => {
                (row, next) = (long(data, 0), 0);
                sheet.hidden_rows.extend((word(data, 10) & 0x1000 != 0).then_some(row..row + 1));
            }
            1..=SHORT_SHARED_TEXT => {
                // A cell's short form leaves out its column, which is the next.
                let (column, at) = if kind < 0x0c { (long(data, 0), 4) } else { (next, 0) };
                let string = matches!(kind, SHARED_TEXT | SHORT_SHARED_TEXT).then(|| long(data, at + 4));
                marks.insert((row, column), (long(data, at) & 0xff_ffff, string));
                next = column + 1;
            }
            COLUMNS if word(data, 16) & 1 == 1 => sheet.hidden_columns.push(long(data, 0)..long(data, 4) + 1),
            _ => {}
        }
    }
    marks
}

/// The links and the comments of the sheet in `part`.
fn add_links(archive: &mut Archive, part: &str, source: &[u8], sheet: &mut Sheet) -> Result<(), ReadError> {
    let (links, addresses) = (archive.links(part)?, archive.addresses(part)?);
    for (_, data) in parts(source).filter(|(kind, _)| *kind == LINK) {
        let ([top, bottom, left, right], (id, end)) = ([0, 4, 8, 12].map(|at| long(data, at)), wide_text(data, 16));
        if let Some(address) = addresses.get(&id) {
            let address = format!("{address}#{}", wide_text(data, end).0);
            sheet.link(top..bottom + 1, left..right + 1, address.trim_end_matches('#'));
        }
    }
    for link in links.iter().filter(|link| link.kind == "comments") {
        let mut place = (0, 0);
        for (kind, data) in parts(&archive.bytes(&link.target)?.unwrap_or_default()) {
            match kind {
                COMMENT => place = (long(data, 4), long(data, 12)),
                COMMENT_TEXT => sheet.comment(place.0, place.1, &wide_text(data, 1).0),
                _ => {}
            }
        }
    }
    Ok(())
}

/// The kind and the data of each record.
fn parts(mut source: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    /// Seven bits to a byte, up to the first byte whose top bit is clear.
    fn number(source: &mut &[u8]) -> Option<usize> {
        let bytes = source.split_off(..=source.iter().take(4).position(|byte| *byte < 0x80)?)?;
        Some(bytes.iter().rev().fold(0, |number, byte| number << 7 | usize::from(byte & 0x7f)))
    }
    std::iter::from_fn(move || {
        let (kind, length) = (number(&mut source)?, number(&mut source)?);
        Some((kind, source.split_off(..length)?))
    })
}

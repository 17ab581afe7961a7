//! Reads Excel's cells with calamine.

use std::collections::HashMap;
use std::io::Cursor;

use calamine::{Dimensions, Font, Reader, SheetType, SheetVisible, Xls, XlsError, Xlsx, XlsxError};
use roxmltree::Node;

use super::binary::Styles;
use super::look::Look;
use super::sheet::Sheet;
use crate::body::words::push_struck;
use crate::contents::{ReadError, damaged};
use crate::data::records::Records;
use crate::office::archive::{Archive, encrypted};
use crate::office::drawing::{self, Figure};
use crate::office::xml::{self, attribute, child, find};
use crate::pattern::pattern;

/// The pieces of a cell's text. One that has a style of its own says whether that strikes it out.
type Runs = Vec<(String, Option<bool>)>;

/// Reads `.xlsx`, of which `archive` is the same bytes.
pub(super) fn read(bytes: &[u8], archive: &mut Archive, records: &mut Records) -> Result<(), ReadError> {
    let main = archive.main_part("xl/workbook.xml")?;
    let listing = archive.part(&main)?.ok_or_else(|| archive.lacks_content())?;
    let listing = xml::parse(&listing)?;
    let links = archive.links(&main)?;
    // calamine has no limit on what it unpacks, so each part that it reads is unpacked here first.
    let has_strike = |source: &str| pattern!(r#"<(?:\w+:)?strike(?: val="(?:1|true)")? ?/?>"#).is_match(source);
    let mut shared = Vec::new();
    for link in links.iter().filter(|link| matches!(link.kind.as_str(), "sharedStrings" | "styles" | "theme")) {
        let source = archive.part(&link.target)?.unwrap_or_default();
        if link.kind == "sharedStrings" && has_strike(&source) {
            shared = find(xml::parse(&source)?.root_element(), &["si"]).into_iter().map(runs).collect();
        }
    }
    let mut book = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    let entries = find(listing.root_element(), &["sheet"]);
    for calamine::Sheet { name, typ, visible } in book.sheets_metadata().to_vec() {
        let Some(mut sheet) = new_sheet(visible) else { continue };
        let mut rich = HashMap::new();
        let entry = entries.iter().find(|entry| attribute(**entry, "name") == Some(&name));
        if let Some(link) = entry.and_then(|entry| links.iter().find(|link| Some(&*link.id) == xml::link_id(*entry))) {
            let lacks_value =
                pattern!(r#"<c(?: (?:[rs]="\w+"|t="n"))*><f(?:[^<>]*/>|[^<]*</f>)(?:<v ?/>|<v></v>)?</c>"#);
            let source = archive.part(&link.target)?.unwrap_or_default();
            hide(&mut sheet, &source);
            if !shared.is_empty() || has_strike(&source) {
                rich = rich_cells(&source, &shared)?;
            }
            if lacks_value.is_match(&source) {
                records.warn(format!(
                    "formulas in the sheet `{name}` were saved without their values; open it in a spreadsheet program \
                     and save it again"
                ));
            }
            add_notes(archive, &link.target, &mut sheet)?;
        }
        if typ == SheetType::WorkSheet {
            add_cells(&mut book, &name, &rich, &mut sheet).map_err(damaged)?;
        }
        sheet.add_to(records, &name);
    }
    Ok(())
}

/// Reads `.xls`.
pub(super) fn read_binary(bytes: &[u8], records: &mut Records) -> Result<(), ReadError> {
    let mut book = Xls::new(Cursor::new(bytes)).map_err(|error| {
        let is_locked =
            matches!(error, XlsError::Password) || matches!(Xlsx::new(Cursor::new(bytes)), Err(XlsxError::Password));
        if is_locked { encrypted() } else { damaged(error) }
    })?;
    let styles = Styles::read(bytes).unwrap_or_else(|| {
        records.warn("its number formats cannot be read, so 82.5% may read 0.825; save it as .xlsx".into());
        Styles::default()
    });
    for (at, calamine::Sheet { name, visible, .. }) in book.sheets_metadata().to_vec().into_iter().enumerate() {
        let Some(mut sheet) = new_sheet(visible) else { continue };
        let (looks, plain) = (styles.of_sheet(at, &mut sheet), Look::default());
        let cells = book.worksheet_range(&name).map_err(damaged)?;
        let (top, left) = cells.start().unwrap_or_default();
        for (row, column, value) in cells.used_cells() {
            let (row, column) = (top as usize + row, left as usize + column);
            sheet.set(row, column, looks.get(&(row, column)).unwrap_or(&&plain).show(value));
        }
        merge(&mut sheet, &book.merge_cells_by_sheet_name(&name).map_err(damaged)?);
        sheet.add_to(records, &name);
    }
    Ok(())
}

/// `None` for a sheet that only a macro can show, which holds a program's own data.
fn new_sheet(visible: SheetVisible) -> Option<Sheet> {
    let mut sheet = Sheet::default();
    sheet.is_hidden = visible == SheetVisible::Hidden;
    (visible != SheetVisible::VeryHidden).then_some(sheet)
}

/// Takes the cells one at a time, since a dense range would be huge for one stray cell far from the others.
fn add_cells(
    book: &mut Xlsx<Cursor<&[u8]>>,
    name: &str,
    rich: &HashMap<(u32, u32), Runs>,
    sheet: &mut Sheet,
) -> Result<(), XlsxError> {
    merge(sheet, &book.merge_cells_by_sheet_name(name)?);
    let mut cells = book.worksheet_cells_reader(name)?;
    let look = |style: &calamine::Style| {
        let (code, font) = (style.number_format.as_ref().map(|it| it.format_code.as_str()), style.font.as_ref());
        Look::new(code, font.is_some_and(Font::is_bold), font.is_some_and(Font::has_strikethrough))
    };
    let (looks, plain) = (cells.styles().iter().map(look).collect::<Vec<_>>(), Look::default());
    while let Some((cell, style)) = cells.next_cell_with_style_id()? {
        let (look, (row, column)) = (looks.get(style).unwrap_or(&plain), cell.get_position());
        let mut shown = look.show(&cell.get_value().clone().into());
        if let Some(runs) = rich.get(&(row, column)) {
            shown.text.clear();
            for (text, is_struck) in runs {
                push_struck(&mut shown.text, text, is_struck.unwrap_or(look.is_struck));
            }
        }
        sheet.set(row as usize, column as usize, shown);
    }
    Ok(())
}

fn merge(sheet: &mut Sheet, areas: &[Dimensions]) {
    for Dimensions { start, end } in areas {
        sheet.merge(start.0 as usize..end.0 as usize + 1, start.1 as usize..end.1 as usize + 1);
    }
}

/// Comments, text boxes and the titles of charts, which calamine does not read. A chart's values are in the cells.
fn add_notes(archive: &mut Archive, part: &str, sheet: &mut Sheet) -> Result<(), ReadError> {
    let links = archive.links(part)?;
    for link in links.iter().filter(|link| matches!(link.kind.as_str(), "comments" | "drawing")) {
        let Some(source) = archive.part(&link.target)? else { continue };
        let notes = xml::parse(&source)?;
        for comment in find(notes.root_element(), &["comment"]) {
            let cell = attribute(comment, "ref").unwrap_or_default();
            let row =
                cell.trim_start_matches(char::is_alphabetic).parse::<usize>().ok().and_then(|row| row.checked_sub(1));
            let text: String = find(comment, &["t"]).iter().filter_map(Node::text).collect();
            let text = pattern!(r"(?s)^\[Threaded comment\].*?\nComment:").replace(&text, "");
            sheet.note(row, format!("Comment on {cell}: {}", text.trim()));
        }
        for text_box in find(notes.root_element(), &["txBody"]) {
            sheet.note(None, drawing::paragraphs(text_box).join("\n"));
        }
        for (_, Figure { lines, .. }) in drawing::figures(archive, &link.target)? {
            sheet.note(None, lines.join("\n"));
        }
    }
    Ok(())
}

/// What calamine does not tell of a sheet, whose XML is `source`: its hidden rows and columns.
fn hide(sheet: &mut Sheet, source: &str) {
    for tag in pattern!(r#"<(?:\w+:)?(row|col)\s[^<>]*\bhidden=["'](?:1|true)["'][^<>]*>"#).captures_iter(source) {
        let number = |name: &str| {
            let found = pattern!(r#"\s(\w+)=["']([0-9]+)"#).captures_iter(&tag[0]).find(|found| found[1] == *name)?;
            found[2].parse::<usize>().ok().filter(|number| *number > 0)
        };
        if &tag[1] == "row" {
            sheet.hidden_rows.extend(number("r").map(|row| row - 1..row));
        } else {
            sheet.hidden_columns.extend(number("min").zip(number("max")).map(|(first, last)| first - 1..last));
        }
    }
}

/// The runs of a string that has several styles.
fn runs(string: Node) -> Option<Runs> {
    let run = |run| {
        let text = find(run, &["t"]).iter().filter_map(Node::text).collect();
        (text, child(run, "rPr").map(|_| xml::switch(run, "strike") == Some(true)))
    };
    Some(find(string, &["r"]).into_iter().map(run).collect::<Runs>()).filter(|runs| !runs.is_empty())
}

/// The runs of each cell whose text has several styles, by row and column. calamine joins them.
fn rich_cells(source: &str, shared: &[Option<Runs>]) -> Result<HashMap<(u32, u32), Runs>, ReadError> {
    let sheet = xml::parse(source)?;
    let rich = |cell| {
        let place = attribute(cell, "r")?;
        let (letters, row) = place.split_at(place.find(|c: char| c.is_ascii_digit()).filter(|at| (1..4).contains(at))?);
        let column = letters.bytes().fold(0, |column, letter| column * 26 + u32::from(letter & 0x1f));
        let runs = match attribute(cell, "t")? {
            "s" => shared.get(child(cell, "v")?.text()?.parse::<usize>().ok()?)?.clone(),
            _ => runs(child(cell, "is")?),
        };
        Some(((row.parse::<u32>().ok()?.checked_sub(1)?, column.checked_sub(1)?), runs?))
    };
    Ok(find(sheet.root_element(), &["c"]).into_iter().filter_map(rich).collect())
}

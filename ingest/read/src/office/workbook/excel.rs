//! Reads Excel's cells with calamine, and shows each value as its number format does. Dates are in ISO form.

use std::io::Cursor;

use calamine::{Data, Dimensions, ExcelDateTime, Reader, SheetType, Xls, XlsError, Xlsx, XlsxError};
use chrono::{NaiveDate, TimeDelta};
use ssfmt::{FormatOptions, NumberFormat};

use super::sheet::Sheet;
use crate::contents::{ReadError, damaged};
use crate::data::records::Records;
use crate::office::archive::{Archive, encrypted};
use crate::office::drawing::{self, Figure};
use crate::office::xml::{self, attribute, find};
use crate::pattern::pattern;

/// Reads `.xlsx`, of which `archive` is the same bytes.
pub(super) fn read(bytes: &[u8], archive: &mut Archive, records: &mut Records) -> Result<(), ReadError> {
    let main = archive.main_part("xl/workbook.xml")?;
    let listing = archive.part(&main)?.ok_or_else(|| archive.lacks_content())?;
    let listing = xml::parse(&listing)?;
    let links = archive.links(&main)?;
    // calamine has no limit on what it unpacks, so each part that it reads is unpacked here first.
    for link in links.iter().filter(|link| matches!(link.kind.as_str(), "sharedStrings" | "styles" | "theme")) {
        archive.part(&link.target)?;
    }
    let mut book = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    let entries = find(listing.root_element(), &["sheet"]);
    for calamine::Sheet { name, typ, .. } in book.sheets_metadata().to_vec() {
        let mut sheet = Sheet::default();
        let entry = entries.iter().find(|entry| attribute(**entry, "name") == Some(&name));
        if let Some(link) = entry.and_then(|entry| links.iter().find(|link| Some(&*link.id) == xml::link_id(*entry))) {
            let lacks_value =
                pattern!(r#"<c(?: (?:[rs]="\w+"|t="n"))*><f(?:[^<>]*/>|[^<]*</f>)(?:<v ?/>|<v></v>)?</c>"#);
            if lacks_value.is_match(&archive.part(&link.target)?.unwrap_or_default()) {
                records.warn(format!(
                    "formulas in the sheet `{name}` were saved without their values; open it in a spreadsheet program \
                     and save it again"
                ));
            }
            add_notes(archive, &link.target, &mut sheet)?;
        }
        if typ == SheetType::WorkSheet {
            add_cells(&mut book, &name, &mut sheet).map_err(damaged)?;
        }
        sheet.add_to(records, &name);
    }
    Ok(())
}

/// Reads `.xls`, of whose number formats calamine tells only the dates.
pub(super) fn read_binary(bytes: &[u8], records: &mut Records) -> Result<(), ReadError> {
    let mut book = Xls::new(Cursor::new(bytes)).map_err(|error| {
        let is_locked =
            matches!(error, XlsError::Password) || matches!(Xlsx::new(Cursor::new(bytes)), Err(XlsxError::Password));
        if is_locked { encrypted() } else { damaged(error) }
    })?;
    for name in book.sheet_names() {
        let mut sheet = Sheet::default();
        let cells = book.worksheet_range(&name).map_err(damaged)?;
        let (top, left) = cells.start().unwrap_or_default();
        for (row, column, value) in cells.used_cells() {
            sheet.set(top as usize + row, left as usize + column, &shown(value, None), false);
        }
        merge(&mut sheet, &book.merge_cells_by_sheet_name(&name).map_err(damaged)?);
        sheet.add_to(records, &name);
    }
    Ok(())
}

/// Takes the cells one at a time, since a dense range would be huge for one stray cell far from the others.
fn add_cells(book: &mut Xlsx<Cursor<&[u8]>>, name: &str, sheet: &mut Sheet) -> Result<(), XlsxError> {
    merge(sheet, &book.merge_cells_by_sheet_name(name)?);
    let mut cells = book.worksheet_cells_reader(name)?;
    let look = |style: &calamine::Style| {
        let code = style.number_format.as_ref().map(|format| format.format_code.as_str());
        let format =
            code.filter(|code| !matches!(*code, "General" | "@")).and_then(|code| NumberFormat::parse(code).ok());
        (format, style.font.as_ref().is_some_and(calamine::Font::is_bold))
    };
    let looks: Vec<_> = cells.styles().iter().map(look).collect();
    while let Some((cell, style)) = cells.next_cell_with_style_id()? {
        let (format, is_bold) = looks.get(style).map_or((None, false), |(format, is_bold)| (format.as_ref(), *is_bold));
        let (row, column) = cell.get_position();
        sheet.set(row as usize, column as usize, &shown(&cell.get_value().clone().into(), format), is_bold);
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
            let text: String = find(comment, &["t"]).iter().filter_map(roxmltree::Node::text).collect();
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

fn shown(value: &Data, format: Option<&NumberFormat>) -> String {
    let number = |number: f64| {
        let formatted = format.and_then(|format| format.try_format(number, &FormatOptions::default()).ok());
        let formatted = formatted.map(|text| crate::body::words::one_line(&text)).filter(|text| !text.is_empty());
        formatted.unwrap_or_else(|| drawing::plain_number(number))
    };
    match value {
        Data::Float(value) => number(*value),
        Data::Int(value) => number(*value as f64),
        Data::Bool(value) => value.to_string().to_uppercase(),
        Data::DateTime(moment) => iso(moment).unwrap_or_else(|| drawing::plain_number(moment.as_f64())),
        Data::DateTimeIso(moment) => super::ods::tidy_date(moment),
        other => other.to_string(),
    }
}

/// `None` for a number that is no date, whatever its format says.
fn iso(moment: &ExcelDateTime) -> Option<String> {
    const DAY_AFTER_9999: f64 = 2_958_466.0;
    let days = moment.as_f64();
    let seconds = (days.abs() * 86_400.0).round() as i64;
    let clock = |seconds: i64| match seconds % 60 {
        0 => format!("{:02}:{:02}", seconds / 3600, seconds / 60 % 60),
        rest => format!("{:02}:{:02}:{rest:02}", seconds / 3600, seconds / 60 % 60),
    };
    if moment.is_duration() || (0.0..1.0).contains(&days) {
        return Some(format!("{}{}", if days < 0.0 { "-" } else { "" }, clock(seconds)));
    }
    let (year, month, day, hour, ..) = (1.0..DAY_AFTER_9999).contains(&days).then(|| moment.to_ymd_hms_milli())?;
    let time = seconds % 86_400;
    // The last half second of a day rounds to the next.
    let date = NaiveDate::from_ymd_opt(year.into(), month.into(), day.into())?
        + TimeDelta::days((time == 0 && hour == 23).into());
    Some(if time == 0 { date.to_string() } else { format!("{date} {}", clock(time)) })
}

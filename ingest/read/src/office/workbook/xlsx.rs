//! Reads `.xlsx`: its cells with calamine, and what calamine does not tell from its XML.

use std::collections::HashMap;
use std::io::Cursor;

use calamine::{Dimensions, Reader, SheetType, Xlsx, XlsxError};
use roxmltree::Node;

use super::look::{Font, Look, Runs};
use super::sheet::{Sheet, linked_by, ranges};
use crate::contents::{ReadError, damaged};
use crate::data::records::Records;
use crate::office::archive::Archive;
use crate::office::drawing::{self, Figure};
use crate::office::xml::{self, attribute, child, find};
use crate::pattern;

/// `archive` is the same bytes, and `main` names its workbook.
pub(super) fn read(bytes: &[u8], archive: &mut Archive, main: &str, records: &mut Records) -> Result<(), ReadError> {
    let listing = archive.part(main)?.ok_or_else(|| archive.lacks_content())?;
    let listing = xml::parse(&listing)?;
    let links = archive.links(main)?;
    // calamine has no limit on what it unpacks, so each part that it reads is unpacked here first.
    let has_marks =
        |source: &str| pattern!(r#"<(?:\w+:)?strike(?: val="(?:1|true)")? ?/?>|"superscript""#).is_match(source);
    let mut shared = Vec::new();
    for link in links.iter().filter(|link| matches!(link.kind.as_str(), "sharedStrings" | "styles" | "theme")) {
        let source = archive.part(&link.target)?.unwrap_or_default();
        if link.kind == "sharedStrings" && has_marks(&source) {
            shared = find(xml::parse(&source)?.root_element(), &["si"]).into_iter().map(runs).collect();
        }
    }
    let mut book = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    let entries = find(listing.root_element(), &["sheet"]);
    for calamine::Sheet { name, typ, visible } in book.sheets_metadata().to_vec() {
        let Some(mut sheet) = Sheet::of(visible) else { continue };
        let (mut rich, mut formulas, mut has_links) = (HashMap::new(), Vec::new(), false);
        let entry = entries.iter().find(|entry| attribute(**entry, "name") == Some(&name));
        if let Some(link) = entry.and_then(|entry| links.iter().find(|link| Some(&*link.id) == xml::link_id(*entry))) {
            let lacks_value =
                pattern!(r#"<c(?: (?:[rs]="\w+"|t="n"))*><f(?:[^<>]*/>|[^<]*</f>)(?:<v ?/>|<v></v>)?</c>"#);
            let source = archive.part(&link.target)?.unwrap_or_default();
            hide(&mut sheet, &source);
            (formulas, has_links) = (formula_links(&source), source.contains("hyperlinks>"));
            if !shared.is_empty() || has_marks(&source) {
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
        let links = if has_links { book.hyperlinks_by_sheet_name(&name).map_err(damaged)? } else { Vec::new() };
        let links = links.into_iter().filter_map(|link| {
            let fragment = link.location.map_or(String::new(), |place| format!("#{place}"));
            Some((link.range, link.target? + &fragment))
        });
        for (area, address) in links.chain(formulas) {
            let (rows, columns) = ranges(area);
            sheet.link(rows, columns, &address);
        }
        sheet.add_to(records, &name);
    }
    Ok(())
}

/// Takes the cells one at a time, since a dense range would be huge for one stray cell far from the others.
fn add_cells(
    book: &mut Xlsx<Cursor<&[u8]>>,
    name: &str,
    rich: &HashMap<(u32, u32), Runs>,
    sheet: &mut Sheet,
) -> Result<(), XlsxError> {
    sheet.merge_all(&book.merge_cells_by_sheet_name(name)?);
    let mut cells = book.worksheet_cells_reader(name)?;
    let look = |style: &calamine::Style| {
        let has = |is: fn(&calamine::Font) -> bool| style.font.as_ref().is_some_and(is);
        let (is_bold, is_struck) = (has(calamine::Font::is_bold), has(calamine::Font::has_strikethrough));
        let code = style.number_format.as_ref().map(|it| it.format_code.as_str());
        Look::new(code, Font { is_bold, is_struck, is_raised: false })
    };
    let (looks, plain) = (cells.styles().iter().map(look).collect::<Vec<_>>(), Look::default());
    while let Some((cell, style)) = cells.next_cell_with_style_id()? {
        let (look, (row, column)) = (looks.get(style).unwrap_or(&plain), cell.get_position());
        let shown = match rich.get(&(row, column)) {
            Some(runs) => look.show_runs(runs),
            None => look.show(&cell.get_value().clone().into()),
        };
        sheet.set(row as usize, column as usize, shown);
    }
    Ok(())
}

/// Comments, text boxes and the titles of charts, which calamine does not read. A chart's values are in the cells.
pub(super) fn add_notes(archive: &mut Archive, part: &str, sheet: &mut Sheet) -> Result<(), ReadError> {
    let links = archive.links(part)?;
    for link in
        links.iter().filter(|link| link.kind == "drawing" || link.kind == "comments" && !is_binary(&link.target))
    {
        let Some(source) = archive.part(&link.target)? else { continue };
        let notes = xml::parse(&source)?;
        for comment in find(notes.root_element(), &["comment"]) {
            let (row, column) = attribute(comment, "ref").and_then(place).unwrap_or_default();
            let text: String = find(comment, &["t"]).iter().filter_map(Node::text).collect();
            sheet.comment(row as usize, column as usize, &text);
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

/// Whether the part of this name is one of `.xlsb`.
pub(super) fn is_binary(part: &str) -> bool {
    part.rsplit('.').next() == Some("bin")
}

/// The row and the column, from 0, of a cell such as `B7`.
fn place(name: &str) -> Option<(u32, u32)> {
    let (letters, row) = name.split_at(name.find(|c: char| c.is_ascii_digit()).filter(|at| (1..4).contains(at))?);
    let column = letters.bytes().fold(0, |column, letter| column * 26 + u32::from(letter & 0x1f));
    Some((row.parse::<u32>().ok()?.checked_sub(1)?, column.checked_sub(1)?))
}

/// The cells that a formula makes links, in the sheet whose XML is `source`.
fn formula_links(source: &str) -> Vec<(Dimensions, String)> {
    let cells = pattern!(r#"<(?:\w+:)?c [^<>]*?\br="(\w+)"[^<>]*>\s*<(?:\w+:)?f[^<>]*>([^<]*HYPERLINK\([^<]*)"#);
    let link = |cell: regex::Captures| {
        let (at, formula) = (place(&cell[1])?, format!("<f>{}</f>", &cell[2]));
        let address = linked_by(xml::parse(&formula).ok()?.root_element().text()?)?.to_owned();
        Some((Dimensions::new(at, at), address))
    };
    if source.contains("HYPERLINK(") { cells.captures_iter(source).filter_map(link).collect() } else { Vec::new() }
}

/// The runs of a string that has several styles.
fn runs(string: Node) -> Option<Runs> {
    let run = |run| {
        let text = find(run, &["t"]).iter().filter_map(Node::text).collect();
        let is_struck = xml::switch(run, "strike") == Some(true);
        let is_raised = xml::property(run, &["rPr", "vertAlign"]) == Some("superscript");
        (text, child(run, "rPr").map(|_| Font { is_bold: false, is_struck, is_raised }))
    };
    Some(find(string, &["r"]).into_iter().map(run).collect::<Runs>()).filter(|runs| !runs.is_empty())
}

/// The runs of each cell whose text has several styles, by row and column. calamine joins them.
fn rich_cells(source: &str, shared: &[Option<Runs>]) -> Result<HashMap<(u32, u32), Runs>, ReadError> {
    let sheet = xml::parse(source)?;
    let rich = |cell| {
        let runs = match attribute(cell, "t")? {
            "s" => shared.get(child(cell, "v")?.text()?.parse::<usize>().ok()?)?.clone(),
            _ => runs(child(cell, "is")?),
        };
        Some((place(attribute(cell, "r")?)?, runs?))
    };
    Ok(find(sheet.root_element(), &["c"]).into_iter().filter_map(rich).collect())
}

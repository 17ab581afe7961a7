//! Reads an OpenDocument workbook. The file holds each cell as it is shown, and its merges; calamine gives neither.

use roxmltree::Node;

use super::sheet::{Sheet, Shown, linked_by};
use crate::body::links::unlinked;
use crate::body::words::push_struck;
use crate::contents::ReadError;
use crate::data::records::Records;
use crate::limits;
use crate::office::archive::Archive;
use crate::office::odf::{self, Styles, count};
use crate::office::xml::{self, attribute, child, find};
use crate::pattern;

pub(super) fn read(archive: &mut Archive, records: &mut Records) -> Result<(), ReadError> {
    let source = odf::content(archive)?;
    let content = xml::parse(&source)?;
    let styles = Styles::new(&[content.root_element()]);
    let book = child(content.root_element(), "body").and_then(|body| child(body, "spreadsheet"));
    let mut room = limits::MAX_UNPACKED_BYTES as usize;
    for table in find(book.ok_or_else(|| archive.lacks_content())?, &["table"]) {
        // The copy of another file's sheet that a link keeps has no name.
        if let Some(name) = attribute(table, "name") {
            sheet(table, &styles, &mut room)?.add_to(records, name);
        }
    }
    Ok(())
}

/// `room` is how many more bytes repeated cells may come to, as a few bytes can repeat one a billion times.
fn sheet(table: Node, styles: &Styles, room: &mut usize) -> Result<Sheet, ReadError> {
    const CELL_BYTES: usize = 32;
    let mut sheet = Sheet::default();
    sheet.is_hidden =
        styles.of(table).find_map(|it| attribute(child(it, "table-properties")?, "display")) == Some("false");
    let is_hidden = |line| attribute(line, "visibility").is_some_and(|visibility| visibility != "visible");
    let mut left = 0;
    for column in find(table, &["table-column"]) {
        let columns = left..left + count(column, "number-columns-repeated");
        left = columns.end;
        sheet.hidden_columns.extend(is_hidden(column).then_some(columns));
    }
    let mut top = 0;
    for row in find(table, &["table-row"]) {
        let (rows, mut left) = (top..top + count(row, "number-rows-repeated"), 0);
        for cell in row.children().filter(Node::is_element) {
            let columns = left..left + count(cell, "number-columns-repeated");
            let (plain, mut text) = (shown(cell, styles), String::new());
            push_struck(&mut text, &plain, styles.is_struck(cell) && !plain.contains("~~"));
            if !text.trim().is_empty() {
                let copies = rows.len().saturating_mul(columns.len()) - 1;
                let bytes = copies.saturating_mul(text.len() + CELL_BYTES);
                *room = room.checked_sub(bytes).ok_or_else(limits::unpacks_too_large)?;
                let shown = Shown {
                    number: number(cell, &text),
                    text,
                    is_bold: styles.is_bold(cell),
                    typed: attribute(cell, "date-value").map(|_| lines(&paragraphs(cell), styles).into()),
                    link: link(cell).map(Into::into),
                };
                for (row, column) in rows.clone().flat_map(|row| columns.clone().map(move |column| (row, column))) {
                    sheet.set(row, column, shown.clone());
                }
                let (down, across) = (count(cell, "number-rows-spanned"), count(cell, "number-columns-spanned"));
                if down > 1 || across > 1 {
                    sheet.merge(top..top + down, left..left + across);
                }
            }
            for note in
                cell.children().filter(|node| matches!(node.tag_name().name(), "annotation" | "frame" | "custom-shape"))
            {
                sheet.note(Some(top), lines(&find(note, &["p"]), styles));
            }
            left = columns.end;
        }
        top = rows.end;
        sheet.hidden_rows.extend(is_hidden(row).then_some(rows));
    }
    for shape in child(table, "shapes").iter().flat_map(Node::children) {
        sheet.note(None, lines(&find(shape, &["p"]), styles));
    }
    Ok(sheet)
}

fn shown(cell: Node, styles: &Styles) -> String {
    if let Some(date) = attribute(cell, "date-value") {
        return tidy_date(date);
    }
    let paragraphs = paragraphs(cell);
    if paragraphs.is_empty() {
        let stored =
            ["string-value", "value", "boolean-value", "time-value"].iter().find_map(|name| attribute(cell, name));
        return stored.unwrap_or_default().to_owned();
    }
    let text = lines(&paragraphs, styles);
    if link(cell).is_some() { unlinked(&text).into_owned() } else { text }
}

fn paragraphs<'a>(cell: Node<'a, 'a>) -> Vec<Node<'a, 'a>> {
    cell.children().filter(|node| node.tag_name().name() == "p").collect()
}

/// The addresses of the links in a cell, or of its formula.
fn link(cell: Node) -> Option<String> {
    let links = paragraphs(cell).into_iter().flat_map(|paragraph| find(paragraph, &["a"]));
    let formula = attribute(cell, "formula").and_then(linked_by);
    let all: Vec<&str> = links.filter_map(|link| attribute(link, "href")).chain(formula).collect();
    (!all.is_empty()).then(|| all.join(" "))
}

/// The number of a cell that shows `text`. A duration is its seconds, and a time of day has none.
fn number(cell: Node, text: &str) -> Option<f64> {
    if let Some(time) = attribute(cell, "time-value") {
        let parts = pattern!(r"^PT([0-9]+)H([0-9]+)M([0-9.]+)S$").captures(time)?;
        let [hours, minutes, seconds] = parts.extract().1.map(|part| part.parse::<f64>().unwrap_or(0.0));
        let is_duration = !text.contains(char::is_alphabetic) && (text.len() > 5 || seconds > 0.0 || hours > 23.0);
        return is_duration.then_some(hours * 3600.0 + minutes * 60.0 + seconds);
    }
    let scale = if attribute(cell, "value-type") == Some("percentage") { 100.0 } else { 1.0 };
    Some(attribute(cell, "value")?.parse::<f64>().ok()? * scale)
}

fn lines(paragraphs: &[Node], styles: &Styles) -> String {
    paragraphs.iter().map(|paragraph| styles.words(*paragraph, &mut |_| String::new())).collect::<Vec<_>>().join("\n")
}

/// An ISO date as the other workbooks give it: with no midnight, and no seconds when they are zero.
pub(super) fn tidy_date(written: &str) -> String {
    let Some((date, time)) = written.split_once('T') else { return written.to_owned() };
    let time = time.split('.').next().unwrap_or(time);
    match time.strip_suffix(":00").filter(|minutes| minutes.len() == 5).unwrap_or(time) {
        "00:00" => date.to_owned(),
        time => format!("{date} {time}"),
    }
}

//! Reads what programs export under a workbook's name: an HTML table, Excel 2003's XML, or delimited text.

use scraper::{ElementRef, Html, Selector};

use super::sheet::{Sheet, Shown};
use crate::body::words::{mark_raised, one_line, push_struck};
use crate::contents::{Contents, ReadError};
use crate::data::records::Records;
use crate::data::table::delimited;
use crate::office::xml::{self, attribute, child, find};
use crate::pattern;
use crate::text::decode;

/// The most rows or columns that a cell of HTML spans.
const MAX_SPAN: usize = 1000;

/// `None` if it is none of these.
pub(super) fn read(bytes: &[u8]) -> Result<Option<Contents>, ReadError> {
    let Ok((text, warning)) = decode::decode(bytes, None) else { return Ok(None) };
    let mut records = Records::default();
    let mut contents = if text.contains("urn:schemas-microsoft-com:office:spreadsheet") && text.contains("Worksheet ") {
        add_xml(text.trim_start(), &mut records)?;
        records.finish()
    } else if pattern!(r"(?i)^\s*<|<table[\s>]").is_match(&text) {
        add_html(&text, &mut records);
        records.finish()
    } else if text.contains(['\t', ';', ',']) {
        delimited::read(&text, b'\t')?
    } else {
        return Ok(None);
    };
    contents.warnings.extend(warning);
    Ok(Some(contents).filter(|contents| !contents.documents.is_empty()))
}

/// The tables stand one below the other in one sheet, as a spreadsheet program opens them.
fn add_html(source: &str, records: &mut Records) {
    let selector = |source| Selector::parse(source).expect("the selector is valid");
    let page = Html::parse_document(&pattern!(r"(?i)<br\s*/?>").replace_all(source, " "));
    let (tables, rows, cells) = (selector("table"), selector("tr, caption"), selector("td, th"));
    let links = selector("a[href]");
    let (mut sheet, mut top) = (Sheet::default(), 0);
    // A table with another inside only lays the page out.
    for table in page.select(&tables).filter(|table| table.select(&tables).next().is_none()) {
        // For each column, the first row that no cell above reaches into.
        let mut free_from: Vec<usize> = Vec::new();
        for row in table.select(&rows) {
            if row.value().name() == "caption" {
                sheet.set(top, 0, Shown { text: words(row), is_bold: true, ..Shown::default() });
            }
            let mut left = 0;
            for cell in row.select(&cells) {
                while free_from.get(left).is_some_and(|free| *free > top) {
                    left += 1;
                }
                let span = |name| cell.attr(name).and_then(|span| span.parse().ok()).unwrap_or(1).clamp(1, MAX_SPAN);
                let (bottom, right) = (top + span("rowspan"), left + span("colspan"));
                let link = cell.select(&links).find_map(|link| link.attr("href")).map(Into::into);
                let is_bold = cell.value().name() == "th";
                sheet.set(top, left, Shown { text: words(cell), is_bold, link, ..Shown::default() });
                sheet.merge(top..bottom, left..right);
                free_from.resize(free_from.len().max(right), 0);
                free_from[left..right].fill(bottom);
                left = right;
            }
            top += 1;
        }
        top += 1;
    }
    sheet.add_to(records, "Sheet1");
}

fn words(cell: ElementRef) -> String {
    let mut words = String::new();
    for (node, text) in cell.descendants().filter_map(|node| Some((node, node.value().as_text()?))) {
        let is_in = |names: &[&str]| {
            node.ancestors().filter_map(|it| it.value().as_element()).any(|it| names.contains(&it.name()))
        };
        if is_in(&["sup"]) {
            mark_raised(&mut words, text);
        }
        push_struck(&mut words, text, is_in(&["s", "del", "strike"]));
    }
    one_line(&words)
}

fn add_xml(source: &str, records: &mut Records) -> Result<(), ReadError> {
    let book = xml::parse(source)?;
    let number = |node, name| attribute(node, name).and_then(|number| number.parse::<u32>().ok()).map(|it| it as usize);
    for page in find(book.root_element(), &["Worksheet"]) {
        let (mut sheet, mut top) = (Sheet::default(), 0);
        match find(page, &["Visible"]).first().and_then(roxmltree::Node::text) {
            Some("SheetVeryHidden") => continue,
            state => sheet.is_hidden = state == Some("SheetHidden"),
        }
        for row in find(page, &["Row"]) {
            top = number(row, "Index").map_or(top, |index| index.saturating_sub(1));
            sheet.hidden_rows.extend((attribute(row, "Hidden") == Some("1")).then_some(top..top + 1));
            let mut left = 0;
            for cell in find(row, &["Cell"]) {
                left = number(cell, "Index").map_or(left, |index| index.saturating_sub(1));
                let [down, across] = ["MergeDown", "MergeAcross"].map(|name| 1 + number(cell, name).unwrap_or(0));
                if let Some(data) = child(cell, "Data") {
                    let text: String =
                        data.descendants().filter(roxmltree::Node::is_text).filter_map(|it| it.text()).collect();
                    let kind = attribute(data, "Type");
                    let number = text.parse().ok().filter(|_| kind == Some("Number"));
                    let text = if kind == Some("DateTime") { super::ods::tidy_date(&text) } else { text };
                    let link = attribute(cell, "HRef").map(Into::into);
                    sheet.set(top, left, Shown { text, number, link, ..Shown::default() });
                    sheet.merge(top..top + down, left..left + across);
                }
                left += across;
            }
            top += 1;
        }
        sheet.add_to(records, attribute(page, "Name").unwrap_or("Sheet1"));
    }
    Ok(())
}

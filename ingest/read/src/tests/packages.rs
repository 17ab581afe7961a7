//! Makes small workbooks, decks, OpenDocument files and books by hand.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;

pub const OFFICE: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

pub fn zip<N: AsRef<str>, C: AsRef<[u8]>>(parts: impl IntoIterator<Item = (N, C)>) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        archive.start_file(name.as_ref(), stored).unwrap();
        archive.write_all(content.as_ref()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// What `each` makes of the items, in a row.
pub fn all<T>(items: impl IntoIterator<Item = T>, each: impl FnMut(T) -> String) -> String {
    items.into_iter().map(each).collect()
}

/// A part that links to others, each given by kind and address. The ids are `r0`, `r1` and so on.
pub fn links(targets: &[(&str, impl AsRef<str>)]) -> String {
    let links = all(targets.iter().enumerate(), |(at, (kind, target))| {
        format!(r#"<Relationship Id="r{at}" Type="{OFFICE}/{kind}" Target="{}"/>"#, target.as_ref())
    });
    format!("<Relationships>{links}</Relationships>")
}

/// A sheet's rows. A cell that starts with `<` is XML, a number is a number, and `*` in front makes text bold.
pub fn sheet_data<S: AsRef<str>>(rows: &[impl AsRef<[S]>]) -> String {
    let rows = all((1..).zip(rows), |(number, row)| {
        let cells = all(('A'..).zip(row.as_ref()), |(column, cell)| match cell.as_ref() {
            "" => String::new(),
            xml if xml.starts_with('<') => xml.replacen("<c", &format!(r#"<c r="{column}{number}""#), 1),
            value if value.parse::<f64>().is_ok() => format!(r#"<c r="{column}{number}"><v>{value}</v></c>"#),
            text => format!(
                r#"<c r="{column}{number}" s="{}" t="inlineStr"><is><t>{}</t></is></c>"#,
                u8::from(text.starts_with('*')),
                text.trim_start_matches('*')
            ),
        });
        format!(r#"<row r="{number}">{cells}</row>"#)
    });
    format!("<sheetData>{rows}</sheetData>")
}

/// A workbook of named sheets. Styles from 2 are a date, a date with time, a percentage, money, a code, two
/// durations, a time of day and struck text.
pub fn xlsx(sheets: &[(&str, String)], others: &[(&str, &str)]) -> Vec<u8> {
    let styles = r#"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="&quot;$&quot;#,##0.00"/>
        <numFmt numFmtId="165" formatCode="00000"/></numFmts><fonts><font></font><font><b/></font><font><strike/></font></fonts><cellXfs>
        <xf numFmtId="0" fontId="0"/><xf numFmtId="0" fontId="1"/><xf numFmtId="14"/><xf numFmtId="22"/>
        <xf numFmtId="10"/><xf numFmtId="164"/><xf numFmtId="165"/><xf numFmtId="46"/>
        <xf numFmtId="47"/><xf numFmtId="20"/><xf numFmtId="0" fontId="2"/></cellXfs></styleSheet>"#;
    let list = all(sheets.iter().enumerate(), |(at, (name, _))| {
        let state = if ["hidden", "veryHidden"].contains(name) { name } else { "visible" };
        format!(r#"<sheet name="{name}" state="{state}" r:id="r{at}"/>"#)
    });
    let targets: Vec<_> = (0..sheets.len()).map(|at| ("worksheet", format!("worksheets/{at}.xml"))).collect();
    let mut parts = vec![
        ("_rels/.rels".to_owned(), links(&[("officeDocument", "xl/workbook.xml")])),
        ("xl/workbook.xml".into(), format!(r#"<workbook xmlns:r="{OFFICE}"><sheets>{list}</sheets></workbook>"#)),
        ("xl/_rels/workbook.xml.rels".into(), links(&targets)),
        ("xl/styles.xml".into(), styles.into()),
    ];
    for (at, (_, content)) in sheets.iter().enumerate() {
        parts.push((format!("xl/worksheets/{at}.xml"), format!("<worksheet>{content}</worksheet>")));
    }
    parts.retain(|(own, _)| others.iter().all(|(name, _)| name != own));
    zip(parts.into_iter().chain(others.iter().map(|(name, content)| ((*name).into(), (*content).into()))))
}

/// A workbook in the binary format, with one sheet `Old` of text cells.
pub fn xls(rows: &[Vec<String>]) -> Vec<u8> {
    xls_with(rows, &[], &[])
}

/// As [`xls`], with more records for the workbook and for the sheet, each given by its kind and data.
pub fn xls_with(rows: &[Vec<String>], of_book: &[(u16, Vec<u8>)], of_sheet: &[(u16, Vec<u8>)]) -> Vec<u8> {
    let words = |values: &[u16]| values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<u8>>();
    let longs = |values: &[u32]| values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<u8>>();
    let record = |kind: u16, data: &[u8]| [&words(&[kind, data.len() as u16]), data].concat();
    let start = |kind| record(0x809, &words(&[0x600, kind, 0, 0, 0, 0, 0, 0]));
    let more =
        |records: &[(u16, Vec<u8>)]| records.iter().flat_map(|(kind, data)| record(*kind, data)).collect::<Vec<u8>>();
    let globals = |sheet_at: u32| {
        [
            start(5),
            more(of_book),
            record(0x85, &[&longs(&[sheet_at]), &b"\0\0\x03\0Old"[..]].concat()),
            record(0xa, &[]),
        ]
        .concat()
    };
    let mut stream = [globals(globals(0).len() as u32), start(0x10)].concat();
    for (row, cells) in (0..).zip(rows) {
        for (column, text) in (0..).zip(cells).filter(|(_, text)| !text.is_empty()) {
            stream.extend(record(
                0x204,
                &[&words(&[row, column, 0, text.len() as u16]), &[0][..], text.as_bytes()].concat(),
            ));
        }
    }
    stream.extend([more(of_sheet), record(0xa, &[])].concat());
    // A shorter stream would have to go into the container's small sectors.
    stream.resize(stream.len().max(4096).next_multiple_of(512), 0);
    let (end, free, last) = (0xffff_fffe, 0xffff_ffff, 1 + stream.len() as u32 / 512);
    let padded = |mut bytes: Vec<u8>, length, filler| {
        bytes.resize(length, filler);
        bytes
    };
    let entry = |name: &str, kind: u8, child: u32, first: u32, size: usize| {
        let name = words(&name.encode_utf16().chain([0]).collect::<Vec<_>>());
        let links = [words(&[name.len() as u16]), vec![kind, 1], longs(&[free, free, child])].concat();
        [padded(name, 64, 0), padded(links, 52, 0), longs(&[first, size as u32, 0])].concat()
    };
    let signature = padded(vec![0xd0, 0xcf, 0x11, 0xe0, 0xa1, 0xb1, 0x1a, 0xe1], 24, 0);
    let header = [signature, words(&[0x3e, 3, 0xfffe, 9, 6, 0, 0, 0]), longs(&[0, 1, 1, 0, 4096, end, 0, end, 0, 0])];
    let chain: Vec<u32> = [0xffff_fffd, end].into_iter().chain(3..=last).chain([end]).collect();
    let unused = [vec![0; 68], longs(&[free; 3]), vec![0; 48]].concat();
    let directory = [entry("Root Entry", 5, 1, end, 0), entry("Workbook", 2, free, 2, stream.len()), unused.repeat(2)];
    [padded(header.concat(), 512, 0xff), padded(longs(&chain), 512, 0xff), directory.concat(), stream].concat()
}

/// An OpenDocument file. `kind` is `text` or `spreadsheet`.
pub fn odf(kind: &str, styles: &str, body: &str) -> Vec<u8> {
    let content = format!(
        r#"<document-content xmlns:draw="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0">
        <automatic-styles>{styles}</automatic-styles><body><{kind}>{body}</{kind}></body></document-content>"#
    );
    zip([("content.xml", content)])
}

/// A shape with one paragraph, in the layout's place of this kind.
pub fn shape(kind: &str, text: &str) -> String {
    format!(r#"<sp><nvSpPr><nvPr><ph type="{kind}"/></nvPr></nvSpPr><txBody><p><r><t>{text}</t></r></p></txBody></sp>"#)
}

/// A deck of slides, each with its shapes and its notes. The parts are named in the opposite order.
pub fn pptx(slides: &[(String, String)], chart: &str) -> Vec<u8> {
    let list = all(0..slides.len(), |at| format!(r#"<sldId id="9" r:id="r{at}"/>"#));
    let targets: Vec<_> = (0..slides.len()).rev().map(|at| ("slide", format!("slides/{at}.xml"))).collect();
    let listing = format!(r#"<presentation xmlns:r="{OFFICE}"><sldIdLst>{list}</sldIdLst></presentation>"#);
    let mut parts = vec![
        ("ppt/presentation.xml".to_owned(), listing),
        ("ppt/_rels/presentation.xml.rels".into(), links(&targets)),
        ("ppt/chart.xml".into(), chart.into()),
    ];
    for (at, (shapes, notes)) in slides.iter().rev().enumerate() {
        let own = links(&[("notesSlide", format!("../notes/{at}.xml")), ("chart", "/ppt/chart.xml".into())]);
        parts.extend([
            (format!("ppt/slides/{at}.xml"), format!(r#"<sld xmlns:r="{OFFICE}">{shapes}</sld>"#)),
            (format!("ppt/slides/_rels/{at}.xml.rels"), own),
            (format!("ppt/notes/{at}.xml"), format!("<notes>{}{}</notes>", shape("sldNum", "7"), shape("body", notes))),
        ]);
    }
    zip(parts)
}

/// A book of these chapters. Their files are named and listed in the opposite order.
pub fn epub(chapters: &[String], others: &[(&str, &str)]) -> Vec<u8> {
    let items = all(0..chapters.len(), |at| format!(r#"<item id="c{at}" href="part%20{at}.xhtml"/>"#));
    let spine = all((0..chapters.len()).rev(), |at| format!(r#"<itemref idref="c{at}"/>"#));
    let package = format!(
        "<package><metadata><title>Otters</title><creator>Ilse Holm</creator></metadata>
        <manifest>{items}</manifest><spine>{spine}</spine></package>"
    );
    let container = r#"<container><rootfiles><rootfile full-path="book/all.opf"/></rootfiles></container>"#;
    let fixed = [("META-INF/container.xml", container), ("book/all.opf", &package)];
    let named = fixed.iter().chain(others).map(|(name, content)| ((*name).to_owned(), (*content).to_owned()));
    zip(named
        .chain(chapters.iter().rev().enumerate().map(|(at, text)| (format!("book/part {at}.xhtml"), text.clone()))))
}

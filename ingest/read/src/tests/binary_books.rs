//! `.xls` and `.xlsb`, whose formats, fonts and links are read from their own records.

use super::packages::{OFFICE, links, xls_with, zip};
use super::refusal;
use super::sheets::rows;

fn words(values: &[u16]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn longs(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn wide(text: &str) -> Vec<u8> {
    let units: Vec<u16> = text.encode_utf16().collect();
    [longs(&[units.len() as u32]), words(&units)].concat()
}

/// A record of `.xlsb`, of less than 16 KiB.
fn record(kind: usize, data: &[Vec<u8>]) -> Vec<u8> {
    let number = |n: usize| if n < 0x80 { vec![n as u8] } else { vec![n as u8 | 0x80, (n >> 7) as u8] };
    [number(kind), number(data.concat().len()), data.concat()].concat()
}

/// A workbook of one sheet. A cell that starts with `*` is bold, `#0` is the shared string `1012` with its 10 struck
/// out, and a number in the third column is a percentage if `is_styled`, which also hides the third row.
pub fn xlsb(rows: &[Vec<String>], is_styled: bool) -> Vec<u8> {
    let font = |flags, weight| record(0x2b, &[words(&[220, flags, weight, 0])]);
    let style = |format, font| record(0x2f, &[words(&[0, format, font, 0, 0, 0, 0, 0])]);
    let styles = [
        [record(0x267, &[longs(&[1])]), record(0x2c, &[words(&[164]), wide("0.0%")])].concat(),
        [font(0, 400), font(0, 700), font(8, 400)].concat(),
        [record(0x269, &[longs(&[3])]), style(0, 0), style(0, 1), style(164, 0)].concat(),
    ];
    let strings =
        [record(0x9f, &[longs(&[1, 1])]), record(0x13, &[vec![1], wide("1012"), longs(&[2]), words(&[0, 2, 2, 0])])];
    let mut sheet = [record(0x81, &[]), record(0x94, &[longs(&[0; 4])]), record(0x91, &[])].concat();
    for (row, cells) in (0..).zip(rows) {
        let flags = if is_styled && row == 2 { 0x1000 } else { 0 };
        sheet.extend(record(0, &[longs(&[row, 0]), words(&[300, flags]), vec![0; 5]]));
        for (column, text) in (0..).zip(cells).filter(|(_, text)| !text.is_empty()) {
            let place = |style| longs(&[column, style]);
            sheet.extend(match text.parse::<f64>() {
                Ok(number) => record(5, &[place(2 * u32::from(is_styled && column == 2)), number.to_le_bytes().into()]),
                Err(_) if text == "#0" => record(7, &[place(0), longs(&[0])]),
                Err(_) => record(6, &[place(text.starts_with('*').into()), wide(text.trim_start_matches('*'))]),
            });
        }
    }
    sheet.extend(record(0x92, &[]));
    if is_styled {
        sheet.extend(record(0x1ee, &[longs(&[1, 1, 0, 0]), wide("r0"), wide(""), wide(""), wide("")]));
    }
    sheet.extend(record(0x82, &[]));
    let book = [record(0x9c, &[longs(&[0, 1]), wide("r0"), wide("S")]), record(0x90, &[]), record(0x84, &[])];
    let parts = [("worksheet", "worksheets/1.bin"), ("styles", "styles.bin"), ("sharedStrings", "sharedStrings.bin")];
    let link = format!(r#"<Relationship Id="r0" Type="{OFFICE}/hyperlink" Target="https://example.org/row"/>"#);
    zip([
        ("xl/workbook.bin", book.concat()),
        ("xl/_rels/workbook.bin.rels", links(&parts).into()),
        ("xl/styles.bin", styles.concat()),
        ("xl/sharedStrings.bin", strings.concat()),
        ("xl/worksheets/_rels/1.bin.rels", format!("<Relationships>{link}</Relationships>").into()),
        ("xl/worksheets/1.bin", sheet),
    ])
}

#[test]
fn a_binary_workbook_reads_as_any_other() {
    let cells = [["*lift", "*reps", "*share"], ["Row", "#0", "0.825"], ["Curl", "8", "-0.5"]];
    let file = xlsb(&cells.map(|row| row.map(String::from).to_vec()), true);
    assert_eq!(
        rows("a.XLSB", &file),
        [
            "lift: Row; reps: ~~10~~12; share: 82.5%; lift link: https://example.org/row",
            "hidden: row; lift: Curl; reps: 8; share: -50.0%"
        ]
    );
    assert!(refusal("a.xlsb", &file[..500]).contains("cut off"));
}

#[test]
fn an_old_workbook_keeps_struck_words_links_and_comments() {
    let font = |flags| (0x31, [words(&[200, flags, 0, 400, 0, 0, 0]), vec![1, 0, b'A']].concat());
    // The first string goes on in the second record, in wide letters.
    let strings = [longs(&[2, 2]), words(&[3]), b"\0Ro".into()].concat();
    let more = [vec![1], words(&[b'w'.into(), 4]), vec![8], words(&[2]), b"1012".into(), words(&[0, 1, 2, 0])].concat();
    let of_book = [font(0), font(8), (0xe0, words(&[0; 10])), (0xfc, strings), (0x3c, more)];
    let cell = |column| (0xfd, words(&[1, column, 0, column, 0]));
    let address = wide("https://example.org/row\0");
    let class = [&[0xe0, 0xc9, 0xea, 0x79][..], &[0; 12]].concat();
    let link = [words(&[1, 1, 0, 0]), vec![0; 16], longs(&[2, 0x17]), wide("Row\0"), class, longs(&[48])].concat();
    let comment = [
        (0x5d, words(&[0x15, 18, 25, 7])),
        (0x1b6, words(&[0, 0, 0, 0, 0, 4, 16])),
        (0x3c, b"\0Slow".into()),
        (0x3c, vec![0; 16]),
        (0x1c, words(&[1, 1, 0, 7])),
    ];
    let of_sheet = [&[cell(0), cell(1), (0x1b8, [&link, &address[4..]].concat())][..], &comment].concat();
    let file = xls_with(&[vec!["lift".into(), "reps".into()]], &of_book, &of_sheet);
    assert_eq!(
        rows("a.xls", file),
        ["lift: Row; reps: ~~10~~12; lift link: https://example.org/row", "Comment on B2: Slow"]
    );
}

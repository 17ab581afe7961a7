//! A value gets only the labels that its sheet gives it, and the type that its column does.

use pincite_core::document::Document;
use pincite_core::value::Value;

use super::packages::{links, odf, sheet_data, xls_with, xlsx};
use super::try_read;
use crate::Contents;

pub fn settled(name: &str, file: impl AsRef<[u8]>) -> Contents {
    let mut contents = try_read(name, file).unwrap();
    contents.settle(name.as_ref(), None);
    contents
}

/// Each record as `caption > text`, on one line.
pub fn rows(name: &str, file: impl AsRef<[u8]>) -> Vec<String> {
    let describe = |row: Document| {
        let caption = row.body.sections[0].context.as_ref().map_or(String::new(), |caption| format!("{caption} > "));
        caption + &row.body.text.replace('\n', "; ")
    };
    settled(name, file).documents.into_iter().map(describe).collect()
}

/// A workbook of one sheet, whose rows are parted by `/` and whose cells by `,`.
pub fn book(rows: &str, more: &str) -> Vec<u8> {
    let rows: Vec<Vec<&str>> = rows.split(" / ").map(|row| row.trim().split(',').collect()).collect();
    xlsx(&[("S", sheet_data(&rows) + more)], &[])
}

fn numbers(row: &Document) -> Vec<f64> {
    row.fields.record.as_ref().unwrap().cells.iter().filter_map(|cell| cell.value?.number()).collect()
}

#[test]
fn each_block_has_its_own_caption() {
    let expected = ["Row > set: 1; kg: 50", "Row > set: 2; kg: 55", "Curl > set: 1; kg: 20", "Curl > set: 2; kg: 22"];
    for layout in [
        "*Row / *set,*kg / 1,50 / 2,55 /  / *Curl / *set,*kg / 1,20 / 2,22",
        "Row / set,kg / 1,50 / 2,55 / Curl / set,kg / 1,20 / 2,22",
        "*Row / *set,*kg / 1,50 / 2,55 /  / *Curl / 1,20 / 2,22",
        "*set,*kg / *Row / 1,50 / 2,55 / *Curl / 1,20 / 2,22",
    ] {
        assert_eq!(rows("a.xlsx", book(layout, "")), expected, "{layout}");
    }
    assert_eq!(rows("a.csv", "Row,\nset,kg\n1,50\n2,55\n,\nCurl,\nset,kg\n1,20\n2,22\n"), expected);
    let wide = "*Row,,*heavy / *set,*reps,*rest,*kg / 1,5,90,50 /  / *Curl,,*light / *set,*reps,*rest,*kg / 1,9,60,20";
    assert_eq!(
        rows("a.xlsx", book(wide, "")),
        ["Row | heavy > set: 1; reps: 5; rest: 90; kg: 50", "Curl | light > set: 1; reps: 9; rest: 60; kg: 20"]
    );
}

#[test]
fn a_label_covers_only_its_own_columns() {
    let expected = ["month: May; 2031 a: 1; 2031 b: 2; 2030 a: 3; 2030 b: 4"];
    for labels in [",2031,,,2030", ",,2031,,,2030"] {
        let csv = format!("{labels}\nmonth,a,b,,a,b\nMay,1,2,,3,4\n");
        assert_eq!(rows("a.csv", &csv), expected, "{labels}");
        assert_eq!(rows("a.xlsx", book(&csv.trim().replace('\n', " / "), "")), expected, "{labels}");
    }
    let merges = r#"<mergeCells><mergeCell ref="A1:C1"/><mergeCell ref="E1:F1"/></mergeCells>"#;
    assert_eq!(
        rows("a.xlsx", book("*Tests,,,,Remarks / *who,*mass,*power / ,kg,W / Bow,71,310 / Two,78,335", merges))[0],
        "Tests | Remarks > who: Bow; mass (kg): 71; power (W): 310"
    );
}

#[test]
fn a_date_under_two_header_rows_is_a_date() {
    for upper in ["Details,,Effort,", "Details,Details,Effort,Effort"] {
        let log = settled("a.csv", format!("{upper}\ndate,kind,km,rpe\n2031-01-05,run,5,3\n2031-01-06,run,6,4\n"));
        assert_eq!(log.documents[1].fields.date().unwrap().to_string(), "2031-01-06", "{upper}");
    }
}

#[test]
fn a_cell_keeps_what_it_shows_and_the_number_behind_it() {
    let struck = r#"<c t="inlineStr"><is><r><rPr><strike/></rPr><t>10</t></r><r><t>12</t></r></is></c>"#;
    for (cell, text, number) in [
        (r#"<c s="5"><v>1200.456</v></c>"#, "$1,200.46", Some(1200.456)),
        (r#"<c s="4"><v>0.07</v></c>"#, "7.00%", Some(7.0)),
        (r#"<c s="8"><v>0.000721064814814815</v></c>"#, "01:02.3", Some(62.3)),
        (r#"<c s="7"><v>1.125</v></c>"#, "27:00:00", Some(97_200.0)),
        (r#"<c s="9"><v>0.75</v></c>"#, "18:00", None),
        (r#"<c s="10"><v>10</v></c>"#, "~~10~~", None),
        (struck, "~~10~~12", Some(12.0)),
    ] {
        let row =
            settled("a.xlsx", xlsx(&[("S", sheet_data(&[["*what", "*x"], ["a", cell]]))], &[])).documents.remove(0);
        assert_eq!((&*row.body.text, numbers(&row).pop()), (&*format!("what: a\nx: {text}"), number));
        let for_filters = row.fields.values().find(|(key, ..)| *key == "x").unwrap().2;
        assert_eq!(for_filters, Vec::from_iter(number.map(Value::Number)), "{text}");
    }
}

#[test]
fn struck_text_is_marked_in_a_shared_string() {
    let strings = "<sst><si><r><rPr><strike/></rPr><t>10</t></r><r><t>12</t></r></si></sst>";
    let parts = [("worksheet", "worksheets/0.xml"), ("sharedStrings", "sharedStrings.xml")];
    let others = [("xl/_rels/workbook.xml.rels", &*links(&parts)), ("xl/sharedStrings.xml", strings)];
    let file = xlsx(&[("S", sheet_data(&[["*lift", "*reps"], ["Row", r#"<c t="s"><v>0</v></c>"#]]))], &others);
    assert_eq!(rows("a.xlsx", file), ["lift: Row; reps: ~~10~~12"]);
}

#[test]
fn what_is_hidden_is_marked_or_left_out() {
    let data = sheet_data(&[["lift", "kg", "old"], ["Row", "50", "60"], ["Curl", "20", ""]]);
    let partly = format!(
        r#"<cols><col hidden="1" min="3" max="3"/></cols>{}"#,
        data.replace(r#"r="3">"#, r#"r="3" hidden="1">"#)
    );
    let read = rows("a.xlsx", xlsx(&[("S", partly), ("veryHidden", data.clone()), ("hidden", data)], &[]));
    assert_eq!(read[..2], ["hidden columns: old; lift: Row; kg: 50; old: 60", "hidden: row; lift: Curl; kg: 20"]);
    assert_eq!((read.len(), &*read[3]), (4, "hidden: sheet; lift: Curl; kg: 20"));
    let row = |more: &str, a: &str, b: &str| {
        format!("<table-row {more}><table-cell><p>{a}</p></table-cell><table-cell><p>{b}</p></table-cell></table-row>")
    };
    let table =
        format!(r#"<table name="S">{}{}</table>"#, row("", "lift", "kg"), row(r#"visibility="collapse""#, "Row", "5"));
    assert_eq!(rows("a.ods", odf("spreadsheet", "", &table)), ["hidden: row; lift: Row; kg: 5"]);
}

#[test]
fn an_old_workbook_shows_its_formats() {
    let words = |words: &[u16]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>();
    let style = |format| (0xe0, words(&[0, format, 0, 0, 0, 0, 0, 0, 0, 0]));
    let number = |column, value: f64| (0x203, [words(&[1, column, column + 1]), value.to_le_bytes().into()].concat());
    let of_book = [(0x41e, [words(&[164, 5]), b"\x0000000".into()].concat()), style(0), style(10), style(164)];
    let of_sheet = [number(0, 0.825), number(1, 71.0), (0x208, words(&[1, 0, 2, 0, 0, 0, 0x20, 0]))];
    let file = xls_with(&[vec!["share".into(), "code".into()]], &of_book, &of_sheet);
    assert_eq!(rows("a.xls", file), ["hidden: row; share: 82.50%; code: 00071"]);
}

#[test]
fn an_export_under_a_workbooks_name_is_read() {
    let cell = |text| format!(r#"<Cell><Data Type="String">{text}</Data></Cell>"#);
    let xml = format!(
        r#"<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"><Worksheet Name="S"><Table>
        <Row>{}{}</Row><Row>{}{}</Row></Table></Worksheet></Workbook>"#,
        cell("crew"),
        cell("m"),
        cell("Heron"),
        cell("2000")
    );
    for export in ["<table><tr><th>crew<th>m<tr><td>Heron<td>2000</table>", "crew\tm\nHeron\t2000\n", &xml] {
        assert_eq!(rows("a.xls", export), ["crew: Heron; m: 2000"], "{export}");
    }
}

#[test]
fn a_row_that_sums_up_others_is_marked() {
    for (file, expected) in [
        ("date,km\n2031-01-05,5\n2031-01-06,6\nTotal,11\nAverage,5.5\n", "..TT"),
        ("date,km\n2031-01-05,5\n2031-01-06,6\n,11\n2031-01-12,7\n2031-01-13,1\nWeek 2 total,8\n", "..T..T"),
        ("shop,sold\nOslo,5\nBergen,6\nSumme,11\n", "..T"),
        ("firm,sold\nShell,5\nTotal,9\nEsso,14\n", "..."),
        ("date,name,min\n2031-01-05,Legs,30\n2031-01-06,Arms,30\n2031-01-07,Total body,60\n", "..."),
        ("n\n1\n2\n3\n", "..."),
    ] {
        let marks = settled("a.csv", file).documents.into_iter().map(|row| row.fields.record.unwrap().is_total);
        assert_eq!(marks.map(|is_total| if is_total { 'T' } else { '.' }).collect::<String>(), expected, "{file}");
    }
}

#[test]
fn a_record_is_dated_by_its_column_or_else_by_its_files_name() {
    let dates = |file: &str| {
        let Contents { documents, warnings, .. } = settled("2031-12-01.csv", file);
        let dates: Vec<_> =
            documents.iter().map(|it| it.fields.date().map_or("-".into(), |it| it.to_string())).collect();
        (dates.join(" "), warnings.concat())
    };
    assert_eq!(
        dates("born,end_time,start_time\n1990-01-01,6 Jan 2031,5 Jan 2031\n"),
        ("2031-01-05".into(), String::new())
    );
    assert_eq!(dates("lift,kg\nRow,50\n").0, "2031-12-01");
    let (read, warning) = dates("date,kg\n2031-01-05,50\n,55\n");
    assert!(read == "2031-01-05 -" && warning.contains("first row 3, have no date"), "{warning}");
}

#[test]
fn no_cell_keeps_a_secret() {
    let token = ["ghp_", "u7Qx2LmZ9aBc4DeF6gHi8JkL0mNo1PqR3sTv"].concat();
    let csv = format!("site,password,note\nbank,tr0ub4dor&3,use {token} here\n");
    let json = format!(r#"[{{"text": "Hi", "metadata": {{"note": "{token}"}}, "all": [{{"note": "{token}"}}]}}]"#);
    let sheet = book("*site,*password / bank,48151623", "");
    for contents in [settled("a.csv", csv), settled("a.json", json), settled("a.xlsx", sheet)] {
        let stored = serde_json::to_string(&contents).unwrap();
        assert!(
            stored.contains("cells") && !["tr0ub", "u7Qx2L", "48151623"].iter().any(|it| stored.contains(it)),
            "{stored}"
        );
    }
}

#[test]
fn a_log_stays_one_table_when_it_gains_a_column_or_has_a_gap() {
    for rest in ["date,sport,km,rpe\n3 Mar 2031,Run,7,3\n4 Mar 2031,Run,8,4", "3 Mar 2031,Run,DNF\n4 Mar 2031,Run,8"] {
        let log = settled("a.csv", format!("date,sport,km\n1 Mar 2031,Run,5\n2 Mar 2031,Run,6\n\n{rest}\n"));
        let tables: Vec<_> = log.documents.into_iter().filter_map(|row| row.fields.record?.table).collect();
        assert_eq!(tables, [""; 4], "{rest}");
    }
}

#[test]
fn a_log_of_two_columns_is_no_form() {
    let log = book("date,km / 1 Mar 2031,5 / 2 Mar 2031,rest / 3 Mar 2031,6 / 4 Mar 2031,ill / 5 Mar 2031,7", "");
    assert_eq!(rows("a.xlsx", log)[..2], ["date: 1 Mar 2031; km: 5", "date: 2 Mar 2031; km: rest"]);
}

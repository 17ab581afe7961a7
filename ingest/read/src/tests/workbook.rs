//! Workbooks.

use super::packages::{links, odf, sheet_data, xls, xlsx, zip};
use super::{refusal, try_read};

/// Each record as `sheet row: text`, on one line.
fn rows(name: &str, file: &[u8]) -> Vec<String> {
    let describe = |row: pincite_core::document::Document| {
        let place = row.body.sections[0].locator.clone().unwrap();
        format!("{} {}: {}", place.sheet.unwrap(), place.row.unwrap_or(0), row.body.text.replace('\n', "; "))
    };
    try_read(name, file).unwrap().documents.into_iter().map(describe).collect()
}

fn sheet(cells: &[&[&str]], merges: &[&str]) -> Vec<String> {
    let merges = super::packages::all(merges, |area| format!(r#"<mergeCell ref="{area}"/>"#));
    rows("a.xlsx", &xlsx(&[("S", format!("{}<mergeCells>{merges}</mergeCells>", sheet_data(cells)))], &[]))
}

pub fn loads() -> Vec<u8> {
    let data = |name| sheet_data(&[["id", "name"], ["1", name]]);
    xlsx(&[("May", data("Squat")), ("June", data("Row"))], &[])
}

#[test]
fn each_sheets_rows_are_records_with_ids_of_their_own() {
    assert_eq!(rows("a.xlsm", &loads()), ["May 2: id: 1; name: Squat", "June 2: id: 1; name: Row"]);
    let contents = try_read("a.xlsx", loads()).unwrap();
    let june = &contents.documents[1];
    assert_eq!((june.record_id.as_deref(), june.fields.metadata["sheet"][0].as_str()), (Some("June:1"), "June"));
    assert!(contents.warnings.is_empty());
}

#[test]
fn values_are_as_a_person_sees_them_and_dates_are_iso() {
    for (cell, shown) in [
        (r#"<c s="2"><v>45356</v></c>"#, "2024-03-05"),
        (r#"<c s="3"><v>45356.5625</v></c>"#, "2024-03-05 13:30"),
        (r#"<c s="3"><v>45356.99999999</v></c>"#, "2024-03-06"),
        (r#"<c s="4"><v>0.125</v></c>"#, "12.50%"),
        (r#"<c s="5"><f>A1*2</f><v>1234.5</v></c>"#, "$1,234.50"),
        (r#"<c s="6"><v>501</v></c>"#, "00501"),
        (r#"<c s="7"><v>1.5</v></c>"#, "36:00:00"),
        ("<c><v>0.30000000000000004</v></c>", "0.3"),
        ("<c><v>4006381333931</v></c>", "4006381333931"),
        (r#"<c t="b"><v>1</v></c>"#, "TRUE"),
        (r#"<c t="e"><v>#DIV/0!</v></c>"#, "#DIV/0!"),
    ] {
        assert_eq!(sheet(&[&["what", "value"], &["a", cell]], &[]), [format!("S 2: what: a; value: {shown}")]);
    }
}

#[test]
fn a_formula_without_its_value_gives_a_warning() {
    let file = xlsx(&[("S", sheet_data(&[["what", "sum"], ["a", "<c><f>1+1</f><v/></c>"]]))], &[]);
    assert!(try_read("a.xlsx", file).unwrap().warnings[0].contains("without their values"));
}

#[test]
fn titles_and_merged_cells_leave_each_row_whole() {
    let cells: [&[&str]; 8] = [
        &["Sales by shop"],
        &[],
        &["Region", "Shop", "Q1"],
        &["", "", "sold", "cost"],
        &["North", "Oslo", "5", "3"],
        &["", "Bergen", "", "4"],
        &[],
        &["Source: the tills"],
    ];
    assert_eq!(
        sheet(&cells, &["A1:D1", "A3:A4", "B3:B4", "C3:D3", "A5:A6"]),
        [
            "S 1: Sales by shop",
            "S 5: Region: North; Shop: Oslo; Q1 sold: 5; Q1 cost: 3",
            "S 6: Region: North; Shop: Bergen; Q1 cost: 4",
            "S 8: Source: the tills"
        ]
    );
}

#[test]
fn each_table_of_a_sheet_has_its_own_header() {
    let stacked: [&[&str]; 8] = [
        &["item", "qty"],
        &["nails", "4"],
        &[],
        &["bolts", "5"],
        &["nuts", "6"],
        &[],
        &["*who", "*role"],
        &["Ann", "cook"],
    ];
    assert_eq!(
        sheet(&stacked, &[]),
        [
            "S 2: item: nails; qty: 4",
            "S 4: item: bolts; qty: 5",
            "S 5: item: nuts; qty: 6",
            "S 8: who: Ann; role: cook"
        ]
    );
    let beside: [&[&str]; 3] = [&["item", "qty"], &["nails", "4", "", "who", "age"], &["nuts", "6", "", "Ann", "40"]];
    assert_eq!(sheet(&beside, &[]), ["S 2: item: nails; qty: 4", "S 3: item: nuts; qty: 6", "S 3: who: Ann; age: 40"]);
    assert_eq!(
        sheet(&[&["item", "", "qty", "kg"], &["nails", "", "4", "2"]], &[]),
        ["S 2: item: nails; qty: 4; kg: 2"]
    );
}

#[test]
fn a_forms_first_row_is_no_header() {
    assert_eq!(sheet(&[&["Name:", "Ilse"], &["Town:", "Oslo"]], &[]), ["S 1: Name: Ilse", "S 2: Town: Oslo"]);
    assert_eq!(sheet(&[&["Name", "Ilse"], &["Age", "40"], &["Town", "Oslo"]], &[])[1], "S 2: Age | 40");
    let layout: [&[&str]; 3] =
        [&["Data sheet", "", "", "", "Rev. A"], &["1.1", "Earthed", "Yes", "Yes"], &["1.2", "Sealed", "No"]];
    let grid = "S 1: | Data sheet |  |  |  | Rev. A |; | 1.1 | Earthed | Yes | Yes |; | 1.2 | Sealed | No |";
    assert_eq!(sheet(&layout, &["C3:D3"]), [grid]);
}

#[test]
fn a_comment_is_cited_by_its_row() {
    let comments = r#"<comments><comment ref="B2"><text><r><t>Count again</t></r></text></comment></comments>"#;
    let others = [("xl/worksheets/_rels/0.xml.rels", &*links(&[("comments", "../c.xml")])), ("xl/c.xml", comments)];
    let file = xlsx(&[("S", sheet_data(&[["item", "qty"], ["nails", "4"]]))], &others);
    assert_eq!(rows("a.xlsx", &file)[1], "S 2: Comment on B2: Count again");
}

#[test]
fn an_opendocument_sheet_counts_its_repeated_rows() {
    let table = r#"<table name="S"><table-row number-rows-repeated="2"><table-cell/></table-row>
        <table-row><table-cell><p>day</p></table-cell><table-cell><p>low</p></table-cell><table-cell><p>high</p></table-cell></table-row>
        <table-row><table-cell date-value="2024-03-05T00:00:00" number-rows-spanned="2"><p>5 Mar</p></table-cell>
        <table-cell value="0.25" number-columns-repeated="2"><p>25%</p></table-cell></table-row>
        <table-row><covered-table-cell/><table-cell/><table-cell><p>9%</p></table-cell></table-row>
        <table-row number-rows-repeated="1048000"><table-cell number-columns-repeated="16384"/></table-row></table>"#;
    assert_eq!(
        rows("a.ods", &odf("spreadsheet", "", table)),
        ["S 4: day: 2024-03-05; low: 25%; high: 25%", "S 5: day: 2024-03-05; high: 9%"]
    );
    let bomb = table.replace(r#""16384"/>"#, r#""16384"><p>a</p></table-cell>"#);
    assert!(refusal("a.ods", odf("spreadsheet", "", &bomb)).contains("limit of 256 MiB"));
}

#[test]
fn the_bytes_decide_which_kind_of_workbook_it_is() {
    let old = xls(&[vec!["who".into(), "role".into()], vec!["Ann".into(), "cook".into()]]);
    assert_eq!(rows("a.xlsx", &old), ["Old 2: who: Ann; role: cook"]);
    assert_eq!(rows("a.xls", &loads()).len(), 2);
}

#[test]
fn a_workbook_that_cannot_be_read_says_why() {
    assert!(refusal("a.xlsx", &loads()[..600]).contains("cut off"));
    assert!(refusal("a.xls", "<html><table>").contains("not a workbook"));
    assert!(refusal("a.xlsx", zip([("a.txt", "a")])).contains("not a workbook"));
    let locked = zip([("mimetype", ""), ("META-INF/manifest.xml", "<manifest:encryption-data/>")]);
    assert!(refusal("a.ods", locked).contains("without a password"));
    // The archive's directory says that a sheet unpacks to 2 GiB.
    let mut bomb = loads();
    let entry = bomb.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
    bomb[entry + 27] = 0x7f;
    assert!(refusal("a.xlsx", bomb).contains("limit of 256 MiB"));
}

//! Sheets as people arrange them: tables side by side, headers that change, summaries, legends and calculators.

use super::packages::{OFFICE, odf, sheet_data, xlsx};
use super::sheets::{book, rows, settled};

/// Checks a layout as a workbook, and as the CSV file that is saved from it.
fn check(layout: &str, expected: &[&str]) {
    assert_eq!(rows("a.xlsx", book(layout, "")), expected, "{layout}");
    let lines = || layout.split(" / ").map(|row| row.trim().replace('*', ""));
    let commas = lines().map(|line| line.matches(',').count()).max().unwrap();
    let csv: Vec<String> = lines().map(|line| line.clone() + &",".repeat(commas - line.matches(',').count())).collect();
    assert_eq!(rows("a.csv", csv.join("\n")), expected, "{layout} as CSV");
}

#[test]
fn tables_side_by_side_keep_their_own_captions_and_rows() {
    check(
        "*Row,,,*Curl / set,kg,,set,kg / 1,50,,1,20 / 2,55 / 3,60,,*Dip / ,,,set,kg / *Press,,,1,10 / set,kg / 1,40",
        &[
            "Row > set: 1; kg: 50",
            "Row > set: 2; kg: 55",
            "Row > set: 3; kg: 60",
            "Press > set: 1; kg: 40",
            "Curl > set: 1; kg: 20",
            "Dip > set: 1; kg: 10",
        ],
    );
}

#[test]
fn a_summary_is_no_part_of_the_rows_beside_it_or_above_it() {
    let log = ["run: a; km: 5", "run: b; km: 6", "run: c; km: 7", "run: d; km: 8"];
    check("run,km / a,5 / b,6,,Best,8 / c,7,,Goal,30 / d,8", &[&log[..], &["Best | 8", "Goal | 30"]].concat());
    let read = settled("a.csv", "date,sport,km\n2031-01-05,run,5\n2031-01-06,ride,20\n\nBody mass,71\nGoal,68\n");
    let tables: Vec<_> = read.documents.iter().map(|it| it.fields.record.as_ref().unwrap().table.is_some()).collect();
    assert_eq!((&*read.documents[2].body.text, tables), ("Body mass | 71", vec![true, true, false, false]));
    assert!(read.warnings[0].starts_with("line 5 is unlike the rows above"), "{:?}", read.warnings);
}

#[test]
fn a_header_that_changes_names_only_its_own_rows() {
    check(
        "Row,,heavy / set,reps,kg,plates / 1,5,50,2 /  / Curl,,light / set,reps,kg / 1,9,20",
        &["Row | heavy > set: 1; reps: 5; kg: 50; plates: 2", "Curl | light > set: 1; reps: 9; kg: 20"],
    );
    check(
        "lift,reps,kg / Row,5,50 / lift,kg,reps / Curl,20,9",
        &["lift: Row; reps: 5; kg: 50", "lift: Curl; kg: 20; reps: 9"],
    );
    check(
        ",May,,June, / who,a,b,a,b / Ann,1,2,3,4 /  / ,July,,August, / who,a,b,a,b / Ann,5,6,7,8",
        &[
            "who: Ann; May a: 1; May b: 2; June a: 3; June b: 4",
            "who: Ann; July a: 5; July b: 6; August a: 7; August b: 8",
        ],
    );
    check(
        "Week 1,Week 2,Week 3 / run,swim,row /  / Week 4,Week 5,Week 6 / ride,walk,ski",
        &["Week 1: run; Week 2: swim; Week 3: row", "Week 4: ride; Week 5: walk; Week 6: ski"],
    );
}

#[test]
fn a_plain_line_ends_the_label_above_it() {
    check(
        "Monday:,sets,kg / Row,3,50 / Friday: / Curl,2,20",
        &["Monday: Row; sets: 3; kg: 50", "Friday: Curl; sets: 2; kg: 20"],
    );
    check("Day 1 / lift,kg / Row,50 / Day 2 / Curl,20", &["Day 1 > lift: Row; kg: 50", "Day 2 > lift: Curl; kg: 20"]);
    check(
        "Pull / lift,kg / Row,50 / Legs / Squat,90",
        &["Pull > lift: Row; kg: 50", "lift: Legs", "lift: Squat; kg: 90"],
    );
}

#[test]
fn what_no_header_names_stays_a_grid() {
    check(
        "move,easy,hard / push,wall,floor / pull,band,bar / hinge,bridge,swing /  / ,Home,Gym / ,wall,bar / ,,swing",
        &[
            "move: push; easy: wall; hard: floor",
            "move: pull; easy: band; hard: bar",
            "move: hinge; easy: bridge; hard: swing",
            "| Home | Gym |; | wall | bar |; |  | swing |",
        ],
    );
    let merges = r#"<mergeCells><mergeCell ref="A1:C1"/><mergeCell ref="D1:F1"/></mergeCells>"#;
    assert_eq!(
        rows("a.xlsx", book("Add weight if you can,,,Rest if you must / Row,50,x5,55,x3,hard", merges)),
        ["| Add weight if you can |  |  | Rest if you must |; | Row | 50 | x5 | 55 | x3 | hard |"]
    );
}

#[test]
fn the_first_of_a_series_of_rows_is_no_header() {
    assert_eq!(
        rows("a.xlsx", book("Monday,run / ,stretch / Tuesday,swim", "")),
        ["| Monday | run |; |  | stretch |; | Tuesday | swim |"]
    );
    assert!(settled("a.csv", "Monday,run\nTuesday,swim\n").warnings[0].starts_with("line 1 holds values"));
}

#[test]
fn an_empty_column_does_not_part_values_from_their_rows_label() {
    assert_eq!(
        rows("a.xlsx", book(",Mon,Tue,,Mon,Tue / Dips,,,,8,9 / Curls,,,,6,7", ""))[..2],
        ["column A: Dips; Mon 2: 8; Tue 2: 9", "column A: Curls; Mon 2: 6; Tue 2: 7",]
    );
}

#[test]
fn a_line_that_is_no_record_is_kept_and_takes_no_columns_name() {
    assert_eq!(
        rows("a.xlsx", book("Spring / *lift,*kg / *Pull / Row,50 / Best streak:,3", "")),
        ["Spring", "Pull > lift: Row; kg: 50", "Best streak: 3"]
    );
    assert_eq!(
        rows("a.xlsx", book("*Row / set,kg / 1,50 /  / *Curl /  / 1,20", "")),
        ["Row > set: 1; kg: 50", "Curl", "set: 1; kg: 20"]
    );
}

#[test]
fn opendocument_marks_struck_words_by_either_property() {
    for property in [r#"text-line-through-style="solid""#, r#"text-line-through-type="single""#] {
        let style = format!(r#"<style name="s"><text-properties {property}/></style>"#);
        let cell = r#"<table-cell><p><span style-name="s">10</span>12</p></table-cell>"#;
        let table = format!(r#"<table name="S"><table-row>{cell}</table-row></table>"#);
        assert_eq!(rows("a.ods", odf("spreadsheet", &style, &table)), ["~~10~~12"]);
    }
}

#[test]
fn labels_with_their_values_are_no_header() {
    let blocks =
        "Who,Ann / Coach,Bo /  / *Row,best,90 / *set,*reps,*kg / 1,5,50 /  / *Curl,best,30 / *set,*reps,*kg / 1,9,20";
    assert_eq!(
        rows("a.xlsx", book(blocks, "")),
        [
            "| Who | Ann |; | Coach | Bo |",
            "Row | best | 90 > set: 1; reps: 5; kg: 50",
            "Curl | best | 30 > set: 1; reps: 9; kg: 20"
        ]
    );
}

#[test]
fn a_heading_names_only_what_it_heads() {
    assert_eq!(
        rows("a.xlsx", book("*Warm up / Jog / Skip /  / *Set up / Brace", "")),
        ["Warm up", "Warm up > Jog", "Warm up > Skip", "Set up", "Set up > Brace"]
    );
    let partly = r#"<mergeCells><mergeCell ref="A1:B1"/></mergeCells>"#;
    let partly = book("*Row,,,,,,back / *set,*reps,*kg,*rest,*rpe,*bar,*day / 1,5,50,90,8,20,1", partly);
    assert!(rows("a.xlsx", partly)[0].starts_with("Row | back > set: 1; reps: 5;"));
}

#[test]
fn a_block_below_a_column_of_passwords_keeps_none() {
    let read =
        rows("a.csv", "site,pin,password\nbank,1,tr0ub4dor\nshop,2,c0rrecth\n\n7,door,h0rsebatt\n8,gate,st4ple9x\n");
    assert!(read.len() == 4 && read.iter().all(|row| row.ends_with("[secret removed]")), "{read:?}");
}

#[test]
fn a_format_hides_neither_a_minus_nor_what_was_typed() {
    let styles = r#"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="m-d"/>
        <numFmt numFmtId="165" formatCode="0.0;[Red]0.0"/></numFmts><cellXfs><xf numFmtId="0"/>
        <xf numFmtId="164"/><xf numFmtId="165"/></cellXfs></styleSheet>"#;
    let (date, loss) = (r#"<c s="1"><v>46244</v></c>"#, r#"<c s="2"><v>-1.5</v></c>"#);
    let raised =
        r#"<c t="inlineStr"><is><r><t>10</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>3</t></r></is></c>"#;
    let cells = sheet_data(&[["date", "reps", "change", "count"], [date, date, loss, raised]]).replace(r#" s="0""#, "");
    let expected = ["date: 2026-08-10; reps: 8-10; change: -1.5; count: 10^3"];
    assert_eq!(rows("a.xlsx", xlsx(&[("S", cells)], &[("xl/styles.xml", styles)])), expected);
    let (cell, date) = (
        |text| format!("<table-cell><p>{text}</p></table-cell>"),
        r#"<table-cell date-value="2026-08-10"><p>8-10</p></table-cell>"#,
    );
    let table = format!(
        r#"<table name="S"><table-row>{}</table-row><table-row>{date}{date}<table-cell value="-1.5"><p>1.5</p></table-cell>{}</table-row></table>"#,
        ["date", "reps", "change", "count"].map(cell).concat(),
        cell("10^3")
    );
    assert_eq!(rows("a.ods", odf("spreadsheet", "", &table)), expected);
}

#[test]
fn a_links_address_is_kept_beside_its_cell() {
    let address = "https://example.org/row?a=1&amp;b=2";
    let expected = ["lift: Row; kg: 50; lift link: https://example.org/row?a=1&b=2"];
    let formula = format!(r#"<c t="str"><f>HYPERLINK("{address}","Row")</f><v>Row</v></c>"#);
    assert_eq!(rows("a.xlsx", xlsx(&[("S", sheet_data(&[["lift", "kg"], [&formula, "50"]]))], &[])), expected);
    let links = format!(
        r#"<Relationships><Relationship Id="r" Type="{OFFICE}/hyperlink" Target="{address}" TargetMode="External"/></Relationships>"#
    );
    let linked = |cells: &[&[&str]], at: &str| {
        let list = format!(r#"<hyperlinks><hyperlink xmlns:r="{OFFICE}" ref="{at}" r:id="r"/></hyperlinks>"#);
        rows("a.xlsx", xlsx(&[("S", sheet_data(cells) + &list)], &[("xl/worksheets/_rels/0.xml.rels", &links)]))
    };
    assert_eq!(linked(&[&["lift", "kg"], &["Row", "50"]], "A2"), expected);
    assert_eq!(linked(&[&["Video"]], "A1"), ["[Video](https://example.org/row?a=1&b=2)"]);
    let row = |a: &str, b| {
        format!("<table-row><table-cell><p>{a}</p></table-cell><table-cell><p>{b}</p></table-cell></table-row>")
    };
    let link = format!(r#"<a href="{address}">Row</a>"#);
    let table = format!(r#"<table name="S">{}{}</table>"#, row("lift", "kg"), row(&link, "50"));
    assert_eq!(rows("a.ods", odf("spreadsheet", "", &table)), expected);
    assert_eq!(rows("a.xls", format!("<table><tr><th>lift<th>kg<tr><td>{link}<td>50</table>")), expected);
}

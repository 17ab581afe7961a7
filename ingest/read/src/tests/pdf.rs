//! PDF files.

mod faults;
mod generated;
mod meaning;
mod scans;

use super::samples::{column, encrypted_pdf, line, pdf, pdf_with, scanned_pdf, stream};
use super::{document, refusal, sections};
use crate::{Contents, ReadError};

const LEFT: [&str; 3] = [
    "Runners who add some high-intensity work to",
    "their weekly plan \\001nd that their train-",
    "ing improves, provided that all of the high-",
];
const RIGHT: [&str; 3] = [
    "intensity days are followed by an easy day",
    "and by a night of sleep that is long enough",
    "for the legs to feel fresh in the morning.",
];
const PROSE: &str = "Runners who add some high-intensity work to their weekly plan find that their training improves, \
    provided that all of the high-intensity days are followed by an easy day and by a night of sleep that is long \
    enough for the legs to feel fresh in the morning.";

pub fn paper() -> Vec<u8> {
    let pages = [
        [
            line("F2", 20, 72, 700, "Hard days and easy days"),
            line("F2", 10, 72, 660, "1. Findings"),
            column(72, 640, &LEFT),
            column(320, 640, &RIGHT),
        ]
        .concat(),
        line("F2", 10, 72, 700, "2. Advice") + &column(72, 680, &["Leave two days between hard sessions."]),
        line("F2", 10, 72, 700, "References")
            + &column(72, 680, &["1. Ames B. Sleep. 2019.", "2. Cole D. Naps. 2021."]),
    ];
    let with_margins = |(number, page): (usize, String)| {
        line("F1", 8, 72, 760, &format!("Journal of Running 12, {number} of 3"))
            + &page
            + &line("F1", 8, 300, 30, &(number + 40).to_string())
    };
    pdf(&(1..).zip(pages).map(with_margins).collect::<Vec<_>>())
}

fn text(pages: &[String], objects: &[String]) -> String {
    document("a.pdf", pdf_with(pages, objects, "")).body.text.trim().to_owned()
}

/// Reads a file as on a machine that has no Tesseract.
fn without_ocr(file: &[u8]) -> Result<Contents, ReadError> {
    crate::pdf::read_with(file, || false)
}

#[test]
fn a_paper_has_its_title_sections_and_pages_and_its_header_once() {
    let paper = document("a.pdf", paper());
    let title = "Hard days and easy days";
    assert_eq!(paper.fields.title, title);
    assert_eq!(
        sections(&paper),
        [
            ": Journal of Running 12, 1 of 3".to_owned(),
            format!("{title} > 1. Findings: {PROSE}"),
            format!("{title} > 2. Advice: Leave two days between hard sessions."),
            format!("{title} > References: 1. Ames B. Sleep. 2019.\n\n2. Cole D. Naps. 2021."),
        ]
    );
    let references: Vec<bool> = paper.body.sections.iter().map(|section| section.references).collect();
    assert_eq!(references, [false, false, false, true]);
    assert_eq!(paper.body.page_starts.len(), 3);
    assert!(paper.body.text[paper.body.page_starts[1]..].starts_with("## 2. Advice"));
}

#[test]
fn a_journals_name_above_the_title_is_no_heading() {
    let page = [
        line("F2", 20, 72, 700, "Hard and easy days"),
        column(72, 660, &LEFT),
        line("F2", 14, 320, 720, "Running Open"),
        column(320, 660, &RIGHT),
        column(72, 620, &RIGHT),
    ];
    let paper = document("a.pdf", pdf(&[page.concat()]));
    assert!(paper.body.text.contains("Running Open") && !paper.body.text.contains("# Running"), "{}", paper.body.text);
}

#[test]
fn a_note_that_a_table_goes_on_is_dropped() {
    let page = line("F1", 10, 72, 600, "Table 3 \\(continued\\)") + &line("F1", 10, 72, 500, "Rest helps.");
    assert_eq!(text(&[page], &[]), "Rest helps.");
}

#[test]
fn columns_are_read_in_order_however_they_are_drawn() {
    let across =
        (0..3).map(|at| column(72, 700 - 12 * at, &LEFT[at..=at]) + &column(320, 700 - 12 * at, &RIGHT[at..=at]));
    assert_eq!(text(&[across.collect()], &[]), PROSE);
    assert_eq!(text(&[column(320, 700, &RIGHT) + &column(72, 700, &LEFT)], &[]), PROSE);
}

#[test]
fn three_columns_are_no_table() {
    let lines =
        ["and so the words of this column", "go on from one line to the next", "for as long as there is room left"];
    let page = [40, 220, 400].map(|x| column(x, 700, &lines)).concat();
    assert_eq!(text(&[page], &[]), lines.repeat(3).join(" "));
}

#[test]
fn a_word_that_a_page_cuts_is_whole_on_its_first_page() {
    let pages = [column(72, 500, &["The last word here is period-"]), column(72, 500, &["ization, as planned."])];
    assert_eq!(text(&pages, &[]), "The last word here is periodization,\n\nas planned.");
}

#[test]
fn a_table_is_read_by_rows_with_each_cell_under_its_header() {
    let cells = [
        column(72, 700, &["Day"]),
        column(200, 700, &["Lift"]),
        column(330, 700, &["Cue"]),
        column(72, 680, &["Mon"]),
        column(200, 680, &["Back squat", "with a pause"]),
        column(330, 680, &["Brace and", "sit down"]),
        column(200, 645, &["Row"]),
        column(330, 645, &["Pull"]),
    ];
    assert_eq!(
        text(&[cells.concat()], &[]),
        "| Day | Lift | Cue |\n| --- | --- | --- |\n| Mon | Back squat with a pause | Brace and sit down |\n|  | Row | Pull |"
    );
}

#[test]
fn gaps_make_spaces_and_kerning_does_not() {
    let page = "BT /F1 10 Tf 12 TL 72 700 Td [(W) 80 (arm) -280 (up)] TJ (and) ' 0 0 (go.) \" ET";
    assert_eq!(text(&[page.into()], &[]), "Warm up and go.");
}

#[test]
fn forms_are_placed_and_text_that_does_not_show_is_left_out() {
    let form = line("F1", 10, 0, 10, "Second.") + &line("F1", 10, 0, 200, "Cropped away.");
    let watermark = "BT /F1 60 Tf 0.7 0.7 -0.7 0.7 200 300 Tm (DRAFT) Tj ET ";
    let page = format!(
        "{watermark}q 1 0 0 1 72 500 cm /X Do Q {}{}",
        line("F1", 10, 72, 700, "First."),
        line("F1", 10, 72, 400, "Third.")
    );
    assert_eq!(
        text(&[page], &[stream("/Subtype /Form /BBox [0 0 200 50]", &form)]),
        "First.\n\nSecond.\n\nThird.\n\nDRAFT"
    );
}

#[test]
fn a_composite_font_is_read_through_its_table_or_refused_without_one() {
    let font = |table| {
        format!(
            "<< /Subtype /Type0 /BaseFont /A /Encoding /Identity-H /DescendantFonts [<< /W [1 4 500] >>] {table} >>"
        )
    };
    let table =
        "1 beginbfchar <0001> <FB02> endbfchar 2 beginbfrange <0002> <0003> <0065> <0004> <0004> [<5009>] endbfrange";
    let page = |codes: &str| [format!("BT /F3 10 Tf 72 700 Td <{codes}> Tj ET")];
    assert_eq!(text(&page("00010002000200030004"), &[font("/ToUnicode 4 0 R"), stream("", table)]), "fleef倉");
    let unread = without_ocr(&pdf_with(&page(&"0001".repeat(20)), &[font("")], ""));
    assert!(format!("{unread:?}").contains("which letters"), "{unread:?}");
}

#[test]
fn what_a_viewer_would_open_is_read() {
    let odd = format!("% a remark\n\n/Missing cs ] {}", line("Missing", 10, 72, 700, "Still here."));
    assert_eq!(text(&[odd], &[]), "Still here.");
    let shifted = String::from_utf8(paper()).unwrap().replacen('\n', "\n% every offset is now wrong\n", 1);
    assert_eq!(document("a.pdf", shifted), document("a.pdf", paper()));
}

#[test]
fn a_file_that_cannot_be_read_says_why() {
    assert!(refusal("a.pdf", scanned_pdf()).starts_with("Skipped(\"it has no text, so it is probably scanned"));
    assert!(refusal("a.pdf", encrypted_pdf()).starts_with("Failed(\"it is encrypted"));
    assert!(refusal("a.pdf", &paper()[..1500]).contains("cut off"));
    assert!(refusal("a.pdf", "<html>Sign in</html>").contains("not a PDF"));
    let endless = pdf_with(&["/X Do".into()], &[stream("/Subtype /Form", "/X Do")], "");
    assert!(refusal("a.pdf", endless).contains("limit of 16 levels"));
}

#[test]
fn a_one_byte_font_is_read_through_its_encoding() {
    let program = "/Encoding 256 array dup 65 /alpha put dup 66 /f_i put readonly def currentfile eexec";
    for (font, shown, expected) in [
        ("/BaseFont /Arial /Encoding /WinAnsiEncoding", r"caf\351 \200 \177 x", "café € • x"),
        ("/BaseFont /Times-Roman /Encoding /MacRomanEncoding", r"caf\216", "café"),
        ("/BaseFont /Times-Roman", r"it's \256ne", "it’s fine"),
        ("/BaseFont /Symbol", r"ab \263 3", "αβ ≥ 3"),
        ("/Encoding << /Differences [1 /uni2264 /T_h /eight.oldstyle 65 /g7] >>", r"\1\2\3A", "≤Th8A"),
        ("/Encoding << /Differences [54 /lessorequalslant /multimap] >>", "x 6 y7", "x ≤ y"),
        ("/BaseFont /Calibri3 /Encoding << /Differences [141 /g415] >>", r"\215me", "time"),
        ("/BaseFont /CMMI10 /FontDescriptor << /FontFile 4 0 R >>", "A B", "α fi"),
    ] {
        let objects = [format!("<< /Subtype /Type1 {font} >>"), stream("", program)];
        assert_eq!(text(&[line("F3", 10, 72, 700, shown)], &objects), expected, "{font}");
    }
}

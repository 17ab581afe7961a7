//! Word documents.

use std::io::{Cursor, Write};

use super::packages::{links, zip};
use super::samples::{docx, paragraph, part};
use super::{document, refusal, sections};

const STYLES: &str = r#"<w:style w:styleId="Titel"><w:name w:val="Title"/></w:style>
    <w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style>
    <w:style w:styleId="Own"><w:name w:val="Own"/><w:basedOn w:val="berschrift1"/></w:style>"#;

const NUMBERING: &str = r#"<w:abstractNum w:abstractNumId="7">
    <w:lvl w:ilvl="0"><w:numFmt w:val="decimal"/><w:lvlText w:val="%1."/></w:lvl>
    <w:lvl w:ilvl="1"><w:numFmt w:val="lowerLetter"/><w:lvlText w:val="%2)"/></w:lvl></w:abstractNum>
    <w:num w:numId="1"><w:abstractNumId w:val="7"/></w:num>"#;

fn styled(style: &str, text: &str) -> String {
    paragraph(&format!(r#"<w:pStyle w:val="{style}"/>"#), text)
}

pub fn plan() -> Vec<u8> {
    let item =
        |depth, text| paragraph(&format!(r#"<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="1"/></w:numPr>"#), text);
    let cell = |merge, text| format!("<w:tc><w:tcPr>{merge}</w:tcPr>{}</w:tc>", paragraph("", text));
    let row = |merge, day, lift| format!("<w:tr>{}{}</w:tr>", cell(merge, day), cell("", lift));
    let rows =
        [row("", "Day", "Lift"), row(r#"<w:vMerge w:val="restart"/>"#, "Mon", "Squat"), row("<w:vMerge/>", "", "Row")];
    let body = [
        styled("Titel", "Winter plan"),
        styled("TOC1", "Warm-up 1"),
        styled("berschrift1", "Warm-up"),
        item(0, "Jog"),
        item(1, "Slowly"),
        item(0, "Skip"),
        styled("Own", "Lifts"),
        format!("<w:tbl>{}</w:tbl>", rows.concat()),
    ];
    docx(&body.concat(), &[("styles", STYLES), ("numbering", NUMBERING)])
}

#[test]
fn headings_lists_and_tables_keep_their_shape() {
    let plan = document("a.docx", plan());
    assert_eq!(plan.fields.title, "Winter plan");
    assert_eq!(
        sections(&plan)[1..],
        [
            "Warm-up: 1. Jog\n  a) Slowly\n2. Skip",
            "Lifts: | Day | Lift |\n| --- | --- |\n| Mon | Squat |\n| Mon | Row |"
        ]
    );
    assert!(!plan.body.text.contains("Warm-up 1"));
}

#[test]
fn the_text_is_what_word_shows_with_changes_accepted() {
    let body = r#"<w:p><w:r><w:t>Rest </w:t></w:r><w:del><w:r><w:delText>one</w:delText></w:r></w:del>
        <w:ins><w:r><w:t>tw</w:t></w:r></w:ins><w:hyperlink><w:r><w:t>o days</w:t></w:r></w:hyperlink>
        <w:r><w:instrText>PAGE</w:instrText></w:r><w:r><w:rPr><w:vanish/></w:rPr><w:t>hidden</w:t></w:r>
        <w:r><w:rPr><w:strike/></w:rPr><w:t> a week</w:t></w:r><w:r><w:footnoteReference w:id="4"/></w:r></w:p>"#;
    let note = format!(r#"<w:footnote w:id="4">{}</w:footnote>"#, paragraph("", "Or three."));
    assert_eq!(
        document("a.docx", docx(body, &[("footnotes", &note)])).body.text,
        "Rest two days~~ a week~~[^1]\n\n[^1]: Or three.\n"
    );
}

#[test]
fn bold_lines_are_headings_and_a_bibliography_is_marked() {
    let bold = "<w:p><w:r><w:rPr><w:b/></w:rPr><w:t>Recovery</w:t></w:r></w:p>";
    let body = [
        paragraph("", "Hello."),
        bold.into(),
        paragraph("", "Sleep."),
        styled("Bibliography", "Ames. 2019."),
        styled("Bibliography", "Cole. 2021."),
    ];
    let paper = document("a.docx", docx(&body.concat(), &[]));
    assert_eq!(sections(&paper), [": Hello.", "Recovery: Sleep.", "References: Ames. 2019.\n\nCole. 2021."]);
    assert!(paper.body.sections[2].references);
}

#[test]
fn a_file_that_cannot_be_read_says_why() {
    assert!(refusal("a.docx", &plan()[..900]).contains("cut off"));
    assert!(refusal("a.docx", [0xd0, 0xcf, 0x11, 0xe0, 0xa1]).contains("password"));
    assert!(refusal("a.docx", "plain text").contains("not a Word document"));
    assert!(refusal("a.docx", docx(&"<w:sdt>".repeat(5000), &[])).contains("limit of 2000 levels"));
    assert!(refusal("a.docx", docx("<w:p/>", &[])).starts_with("Skipped"));
}

#[test]
fn a_small_file_that_unpacks_past_the_limit_is_refused() {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("word/document.xml", zip::write::SimpleFileOptions::default()).unwrap();
    let spaces = vec![b' '; 1 << 20];
    for _ in 0..257 {
        archive.write_all(&spaces).unwrap();
    }
    assert!(refusal("a.docx", archive.finish().unwrap().into_inner()).contains("limit of 256 MiB"));
}

fn text(body: &str) -> String {
    document("a.docx", docx(body, &[])).body.text.trim().to_owned()
}

#[test]
fn ticked_and_empty_boxes_differ() {
    let legacy = |state| format!("<fldChar><ffData><checkBox>{state}</checkBox></ffData></fldChar>");
    for (run, shown) in [
        (legacy(r#"<default val="0"/><checked/>"#), "☒"),
        (legacy(r#"<default val="1"/><checked val="0"/>"#), "☐"),
        (legacy(r#"<default val="1"/>"#), "☒"),
        (r#"<sym font="Wingdings" char="F0FE"/>"#.into(), "☒"),
        (r#"<sym font="Wingdings" char="F0A8"/>"#.into(), "☐"),
        (r#"<rPr><rFonts ascii="Wingdings 2"/></rPr><t>R</t>"#.into(), "☒"),
        (r#"<fldChar><ffData><ddList><result val="1"/><listEntry val="No"/><listEntry val="Yes"/></ddList></ffData></fldChar>"#.into(), "Yes"),
    ] {
        assert_eq!(text(&format!("<p><r>{run}</r><r><t> Paid</t></r></p>")), format!("{shown} Paid"));
    }
}

#[test]
fn an_equation_keeps_its_signs_and_its_rows() {
    let equation =
        |parts: &str| text(&format!("<p><oMath>{}</oMath></p>", parts.replace('{', "<r><t>").replace('}', "</t></r>")));
    assert_eq!(
        equation(r#"<nary><naryPr><chr val="∑"/></naryPr><sub>{i=1}</sub><sup>{n}</sup><e>{x}</e></nary>"#),
        "∑_(i=1)^n x"
    );
    assert_eq!(equation("<nary><sub/><sup/><e>{x}</e></nary>"), "∫ x");
    assert_eq!(equation("<m><mr><e>{1}</e><e>{2}</e></mr><mr><e>{3}</e><e>{4}</e></mr></m>"), "[1, 2; 3, 4]");
}

#[test]
fn a_table_in_a_cell_keeps_its_rows_apart() {
    let table = |rows: [[&str; 2]; 2]| {
        format!("<tbl><tr><tc>{}</tc></tr></tbl>", rows.map(|row| row.join("</tc><tc>")).join("</tc></tr><tr><tc>"))
    };
    let [a, b, c, d] = ["S", "1", "M", "2"].map(|text| paragraph("", text));
    let inner = table([[&a, &b], [&c, &d]]);
    assert!(text(&table([[&a, &b], [&c, &inner]])).ends_with("| M | [S, 1]; [M, 2] |"));
}

#[test]
fn a_page_header_is_kept_once() {
    let margin = |root, text| part(root, &(paragraph("", "Contract K-4471") + &paragraph("", text)));
    let file = zip([
        ("word/document.xml", part("document", &(styled("Heading1", "Terms") + &paragraph("", "Rent is due.")))),
        ("word/_rels/document.xml.rels", links(&[("header", "header1.xml"), ("footer", "footer1.xml")])),
        ("word/header1.xml", margin("hdr", "Terms")),
        ("word/footer1.xml", margin("ftr", "Page 1 of 3")),
    ]);
    assert_eq!(
        sections(&document("a.docx", file)),
        ["Terms: Rent is due.", ": Page header and footer: Contract K-4471"]
    );
}

#[test]
fn a_drop_cap_is_the_first_letter_of_its_word() {
    for frame in [r#"<w:framePr w:dropCap="drop"/>"#, r#"<w:framePr w:dropCap="margin"/>"#] {
        let split = paragraph(frame, "K") + "<w:bookmarkEnd/>" + &paragraph("", "ettlebells");
        assert_eq!(text(&split), "Kettlebells");
        let row = format!("<tr><tc>{split}</tc><tc>{}</tc></tr>", paragraph("", "2"));
        assert!(text(&format!("<tbl>{row}{row}</tbl>")).ends_with("| Kettlebells | 2 |"));
        assert_eq!(text(&paragraph(frame, "K")), "K");
    }
    assert_eq!(text(&(paragraph(r#"<w:framePr w:dropCap="none"/>"#, "A") + &paragraph("", "B"))), "A\n\nB");
}

#[test]
fn a_style_hides_strikes_and_raises_as_a_runs_own_setting_does() {
    let styles = r#"<style styleId="Gone"><rPr><vanish/></rPr></style><style styleId="Old"><basedOn val="Gone"/></style>
        <style styleId="Cut"><rPr><strike/></rPr></style><style styleId="Up"><rPr><vertAlign val="superscript"/></rPr></style>"#;
    let run = |style, words| format!(r#"<r><rPr><rStyle val="{style}"/></rPr><t>{words}</t></r>"#);
    let body = format!(
        r#"<p>{}{}{}{}{}</p><p><pPr><pStyle val="Old"/></pPr>{}<r><rPr><vanish val="0"/></rPr><t>Shown</t></r></p>"#,
        run("", "costs "),
        run("Old", "$10 "),
        run("Cut", "$15"),
        run("", "$20"),
        run("Up", "2"),
        run("", "Draft"),
    );
    assert_eq!(document("a.docx", docx(&body, &[("styles", styles)])).body.text, "costs ~~$15~~$20^2\n\nShown\n");
}

#[test]
fn parts_are_found_by_their_relationships() {
    let item = paragraph(r#"<w:numPr><w:numId w:val="1"/></w:numPr>"#, "Jog");
    let cite = r#"<w:p><w:r><w:t>Rest.</w:t><w:footnoteReference w:id="4"/></w:r></w:p>"#;
    let others = [("styles", "styles2.xml"), ("numbering", "/lists.xml"), ("footnotes", "notes/1.xml")];
    let file = zip([
        ("_rels/.rels", links(&[("officeDocument", "word/document2.xml"), ("core-properties", "about.xml")])),
        ("word/document2.xml", part("document", &(styled("Own", "Lifts") + &item + cite))),
        ("word/_rels/document2.xml.rels", links(&others)),
        ("word/styles.xml", part("styles", "")),
        ("word/styles2.xml", part("styles", STYLES)),
        ("lists.xml", part("numbering", NUMBERING)),
        ("word/notes/1.xml", part("footnotes", &format!(r#"<footnote id="4">{}</footnote>"#, paragraph("", "Long.")))),
        ("about.xml", part("coreProperties", "<title>Plan</title>")),
    ]);
    let plan = document("a.docx", file);
    assert_eq!(
        (&*plan.fields.title, sections(&plan)),
        ("Plan", vec!["Lifts: 1. Jog\n\nRest.[^1]\n\n[^1]: Long.".into()])
    );
}

#[test]
fn lists_of_one_definition_count_on_unless_they_start_anew() {
    let more = r#"<num numId="2"><abstractNumId val="7"/></num>
        <num numId="3"><abstractNumId val="7"/><lvlOverride ilvl="0"><startOverride val="7"/></lvlOverride></num>"#;
    let body = [1, 2, 3, 3].map(|list| paragraph(&format!(r#"<numPr><numId val="{list}"/></numPr>"#), "a")).concat();
    let body = paragraph(r#"<numPr><numId val="1"/></numPr><rPr><del/></rPr>"#, "") + &body;
    let list = document("a.docx", docx(&body, &[("numbering", &format!("{NUMBERING}{more}"))]));
    assert_eq!(list.body.text, "1. a\n2. a\n7. a\n8. a\n");
}

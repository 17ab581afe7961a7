//! RTF, and Word's format before 2007. `files/plan.doc` is `files/plan.rtf` as LibreOffice saves it.

use super::{document, refusal, sections, try_read};

pub const RTF: &[u8] = include_bytes!("files/plan.rtf");
const DOC: &[u8] = include_bytes!("files/plan.doc");

const LOADS: &str = "Winter plan > Loads: The fee is ~~40~~55 for 10^3 m, ±−1.8 and Сон.\n\nNO RUNNING\n\nKettlebells wait.\n\n\
    Enter through [this form](https://example.org/entry).\n\n\
    | Day | Lift | Kg |\n| --- | --- | --- |\n| Mon | Squat | 80 |\n| Mon | Row | 45 |\n| Total | Total | 125 |\n\n\
    Sleep well.";

fn text(body: &str) -> String {
    document("a.rtf", format!("{{\\rtf1\\ansi {body}}}")).body.text.trim().to_owned()
}

#[test]
fn rtf_is_what_word_shows_under_its_headings() {
    let plan = document("a.rtf", RTF);
    assert_eq!(plan.fields.title, "Winter plan");
    assert_eq!(
        sections(&plan),
        [
            "Winter plan: Rest 12 days at the café.",
            &format!("{LOADS}[^1]\n\n[^1]: Nine hours."),
            ": Page header and footer: Club 7"
        ]
    );
}

#[test]
fn an_old_word_file_is_what_word_shows_under_its_headings() {
    assert_eq!(
        sections(&document("a.doc", DOC)),
        ["Winter plan: Rest 12 days at the café.", LOADS, "Notes: Nine hours.", ": Page header and footer: Club 7"]
    );
}

#[test]
fn an_old_word_file_warns_of_check_boxes() {
    assert!(try_read("a.doc", DOC).unwrap().warnings.is_empty());
    let form = [DOC, format!("{:512}", "FORMCHECKBOX").as_bytes()].concat();
    assert_eq!(
        try_read("a.doc", form).unwrap().warnings,
        ["its check boxes and drop-down lists could not be read; save it as .docx"]
    );
}

#[test]
fn rtf_is_read_as_each_program_writes_it() {
    for (body, shown) in [
        ("One\\\nTwo\\uc0\\u8232 Three \\{x\\} <&>", "One\n\nTwo\nThree {x} <&>"),
        (r"\u-10179?\u-8704? \uc2\u26481\'93\'8c!", "😀 東!"),
        (r"{\fonttbl\f1\fcharset128 Mincho;}\f1\'93\'8c\'8b\'9e", "東京"),
        (r"{\b0\*\cs7 Styled}", "Styled"),
        (r"\ansicpg1251\'d1\'ee\'ed", "Сон"),
        (r"Hi.\par{\b Recovery\par}Sleep.", "Hi.\n\n###### Recovery\n\nSleep."),
        (r"{\listtext 7.\tab}Jog\par{\pntext\'b7\tab}Skip\par", "7. Jog\n\n- Skip"),
        (r#"5 {\field{\*\fldinst SYMBOL 177 \\f "Symbol"}{\fldrslt}}2"#, "5 ±2"),
        (r"{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres1}}}{\fldrslt}} Paid", "☒ Paid"),
        (r"A{\pict\bin3 }{}}{\*\unknown x}{\*\annotation y}{\info{\author z}}B", "AB"),
        (r"A{\shp{\*\shpinst{\sp{\sn a}{\sv 1}}{\shptxt Boxed\par}}{\shprslt Boxed}}\par", "A\n\nBoxed"),
        (
            r"\trowd\cellx900\cellx1800\intbl a\cell b\cell\row\intbl c\cell\itap2 S\nestcell 1\nestcell
              {\*\nesttableprops\trowd\cellx300\cellx600\nestrow}{\nonesttables\par}\pard\intbl\cell\row",
            "| a | b |\n| --- | --- |\n| c | [S, 1] |",
        ),
    ] {
        assert_eq!(text(body), shown);
    }
    assert!(try_read("a.rtf", r"{\rtf1 Area {\mmath x}}").unwrap().warnings[0].contains("equations"));
}

#[test]
fn a_file_named_doc_is_read_as_what_it_is() {
    assert_eq!(document("a.doc", RTF), document("a.rtf", RTF));
    assert_eq!(document("a.doc", super::docx::plan()), document("a.docx", super::docx::plan()));
    let page = "<html><h1>Plan</h1><p>Rest.";
    assert_eq!(sections(&document("a.doc", page)), ["Plan: Rest."]);
    let exported = format!("Subject: Exported\nMIME-Version: 1.0\nContent-Type: text/html\n\n{page}");
    assert_eq!(sections(&document("a.doc", exported))[1], "Plan: Rest.");
}

#[test]
fn a_file_that_cannot_be_read_says_why() {
    assert!(refusal("a.rtf", &RTF[..700]).contains("cut off"));
    assert!(refusal("a.doc", &DOC[..700]).contains("cut off"));
    assert!(refusal("a.doc", "Just words.").starts_with("Skipped(\"it is neither"));
    assert!(refusal("a.rtf", format!("{{\\rtf1{}", "{".repeat(3000))).contains("limit of 2000 levels"));
    assert!(refusal("a.txt", RTF).contains("name it .rtf"));
}

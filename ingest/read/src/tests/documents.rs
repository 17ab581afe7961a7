//! Slides, OpenDocument texts, books, notebooks and mail.

use pincite_core::document::Document;

use super::packages::{epub, odf, pptx, shape, zip};
use super::{document, refusal, sections, try_read};

pub const NOTEBOOK: &str = r##"{"metadata": {"language_info": {"name": "python"}}, "cells": [
    {"cell_type": "markdown", "source": ["# Otters\n", "Counts. ![](data:image/png;base64,QUJDQUJD)"]},
    {"cell_type": "code", "source": "# count\nrun()", "outputs": [
        {"output_type": "stream", "text": ["10%\r100%\n", "\u001b[1m42\u001b[0m seen\n"]},
        {"data": {"image/png": "QUJD", "text/plain": ["<Figure size 640x480 with 1 Axes>"]}},
        {"data": {"text/plain": "wrapped", "text/html": "<table><tr><th>a<th>b<tr><td>1<td>2</table>"}},
        {"ename": "KeyError", "evalue": "'pups'", "traceback": ["long"]}]}]}"##;

pub const MAIL: &str = "From: Ilse Holm <ilse@example.com>\r\nTo: ann@example.com, bo@example.com\r\n\
    Subject: =?iso-8859-1?q?Caf=E9_lease?=\r\nDate: Tue, 5 Mar 2024 23:30:00 -0500\r\n\
    Content-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\nContent-Type: text/html; charset=utf-8\r\n\
    Content-Transfer-Encoding: quoted-printable\r\n\r\n<p>Rent is <s>10</s>12 =E2=82=AC.</p>\r\n--b\r\n\
    Content-Type: application/pdf\r\nContent-Disposition: attachment; filename=lease.pdf\r\n\
    Content-Transfer-Encoding: base64\r\n\r\nQUJD\r\n--b\r\nContent-Type: message/rfc822\r\n\r\n\
    Subject: Keys\r\n\r\nUnder the mat.\r\n--b--\r\n";

/// Each section after the number of its slide or cell.
fn placed(document: &Document) -> Vec<String> {
    let places = document.body.sections.iter().map(|section| section.locator.clone().unwrap());
    places.zip(sections(document)).map(|(at, text)| format!("{} {text}", at.slide.or(at.cell).unwrap())).collect()
}

pub fn deck() -> Vec<u8> {
    let cell = |marks, text| format!("<tc {marks}><txBody><p><r><t>{text}</t></r></p></txBody></tc>");
    let rows = [
        cell("", "Day") + &cell("", "Lift"),
        cell(r#"rowSpan="2""#, "Mon") + &cell("", "Squat"),
        cell(r#"vMerge="1""#, "") + &cell("", "Row"),
    ];
    let table = format!("<graphicFrame><tbl><tr>{}</tr></tbl></graphicFrame>", rows.join("</tr><tr>"));
    let chart = r#"<chartSpace><title><p><r><t>Share</t></r></p></title><ser><tx><v>Won</v></tx>
        <cat><pt idx="0"><v>May</v></pt><pt idx="1"><v>June</v></pt></cat>
        <val><formatCode>0%</formatCode><pt idx="1"><v>0.4</v></pt></val></ser></chartSpace>"#;
    let margins = shape("ftr", "Club 7") + &shape("sldNum", "2");
    let slides = [
        (shape("ctrTitle", "Winter plan"), String::new()),
        (shape("body", "Rest well") + &shape("title", "Aims") + &margins, "Speak slowly.".into()),
        (table + &margins, String::new()),
        (r#"<grpSp><graphicFrame><chart r:id="r1"/></graphicFrame></grpSp>"#.into(), String::new()),
    ];
    pptx(&slides, chart)
}

#[test]
fn a_deck_is_read_slide_by_slide_with_notes_tables_and_charts() {
    let deck = document("a.pptx", deck());
    assert_eq!(deck.fields.title, "Winter plan");
    assert_eq!(
        placed(&deck),
        [
            "1 Winter plan: # Winter plan",
            "2 Aims: - Rest well\n\nClub 7\n\nNotes: Speak slowly.",
            "3 : | Day | Lift |\n| --- | --- |\n| Mon | Squat |\n| Mon | Row |",
            "4 : Share\n\n| Category | Won |\n| --- | --- |\n| June | 40% |"
        ]
    );
}

#[test]
fn an_opendocument_text_is_what_its_program_shows() {
    let styles = r#"<style name="Gone"><text-properties text-line-through-style="solid"/></style>
        <list-style name="L"><list-level-style-number level="1" num-format="a"/></list-style>"#;
    let body = r#"<tracked-changes><p>deleted</p></tracked-changes><h outline-level="1">Plan</h>
        <p>Rest<s/><span style-name="Gone">10</span>12<note><note-citation>1</note-citation><note-body><p>Days.</p>
        </note-body></note><annotation><p>Sure?</p></annotation><draw:frame><draw:text-box><p>Boxed.</p></draw:text-box></draw:frame></p>
        <list style-name="L"><list-item><p>Jog</p><list><list-item><p>Slowly</p></list-item></list></list-item><list-item><p>Skip</p></list-item></list>"#;
    assert_eq!(
        sections(&document("a.odt", odf("text", styles, body))),
        ["Plan: Rest ~~10~~12[^1]\n\nBoxed.\n\n[^1]: Days.\n\na. Jog\n  - Slowly\nb. Skip"]
    );
}

#[test]
fn a_book_follows_its_spine() {
    let chapters =
        [r#"<h1>Holts</h1><p><span hidden=""/>They dig.</p>"#.into(), "<h1>Pups</h1><p>They swim.</p>".into()];
    let book = document("a.epub", epub(&chapters, &[]));
    assert_eq!(sections(&book), ["Holts: They dig.", "Pups: They swim."]);
    assert_eq!((book.fields.title.as_str(), book.fields.metadata["author"][0].as_str()), ("Otters", "Ilse Holm"));
    let lock = |part| format!(r#"<encryption><CipherReference URI="book/{part}"/></encryption>"#);
    assert!(
        refusal("a.epub", epub(&chapters, &[("META-INF/encryption.xml", &lock("part%200.xhtml"))])).contains("DRM")
    );
    assert_eq!(document("a.epub", epub(&chapters, &[("META-INF/encryption.xml", &lock("font.otf"))])), book);
}

#[test]
fn a_notebook_is_cited_by_cell_and_keeps_the_text_of_its_outputs() {
    assert_eq!(
        placed(&document("a.ipynb", NOTEBOOK)),
        [
            "1 Otters: Counts. ![](data:image/png…)",
            "2 Otters: ```python\n# count\nrun()\n```\n\nOutput:\n```\n100%\n42 seen\n```\n\n\
             Output:\n```\n| a | b |\n| --- | --- |\n| 1 | 2 |\n```\n\nOutput:\n```\nKeyError: 'pups'\n```"
        ]
    );
}

#[test]
fn a_mail_has_its_headers_as_fields_and_names_its_attachments() {
    let mail = document("a.eml", MAIL);
    assert_eq!(
        sections(&mail),
        [
            ": Subject: Café lease\nFrom: Ilse Holm <ilse@example.com>\nTo: ann@example.com, bo@example.com\n\
             Date: 2024-03-05T23:30:00-05:00\nAttachments: lease.pdf\n\nRent is ~~10~~12 €.",
            "Attached message: Keys: Subject: Keys\n\nUnder the mat."
        ]
    );
    assert_eq!(mail.fields.title, "Café lease");
    assert_eq!(mail.fields.metadata["date"], ["2024-03-05"]);
    assert_eq!(mail.fields.metadata["from"], ["ilse@example.com", "Ilse Holm"]);
}

#[test]
fn a_plain_body_that_is_a_stub_gives_way_to_the_html() {
    let mail = "Subject: News\nContent-Type: multipart/alternative; boundary=b\n\n--b\n\nView online.\n\
                --b\nContent-Type: text/html\n\n<p>The pool closes for the whole of May.\n--b--\n";
    assert_eq!(document("a.eml", mail).body.text, "Subject: News\n\nThe pool closes for the whole of May.\n");
}

#[test]
fn a_file_that_is_damaged_encrypted_or_misnamed_says_why() {
    for name in ["a.pptx", "a.odt", "a.epub"] {
        assert!(refusal(name, &deck()[..700]).contains("cut off"));
        assert!(refusal(name, [0xd0, 0xcf, 0x11, 0xe0, 0xa1]).contains("without a password"));
        assert!(refusal(name, zip([("a.txt", "a")])).contains("true extension"));
    }
    assert!(refusal("a.ipynb", &NOTEBOOK[..200]).contains("cut off"));
    assert!(refusal("a.ipynb", "{}").contains("not a notebook"));
    assert!(refusal("a.eml", "Just some words.").contains("not an e-mail"));
}

#[test]
fn a_reader_that_keeps_far_less_than_the_file_has_warns() {
    let (lost, kept) = ("otter ".repeat(120), "holts ".repeat(40));
    let hidden = format!("<p>{kept}</p><div hidden>{lost}</div>");
    let word = format!("<w:p><w:r><w:t>{kept}</w:t></w:r><w:r><w:rPr><w:vanish/></w:rPr><w:t>{lost}</w:t></w:r></w:p>");
    let unseen = r#"<style name="H"><text-properties display="none"/></style>"#;
    for (name, file) in [
        ("a.html", format!("<main>{kept}</main><div>{lost}</div>").into_bytes()),
        ("a.epub", epub(&[hidden], &[])),
        ("a.docx", super::samples::docx(&word, &[])),
        ("a.odt", odf("text", unseen, &format!(r#"<p>{kept}<span style-name="H">{lost}</span></p>"#))),
        ("a.pptx", pptx(&[(shape("body", &kept) + &format!("<future><t>{lost}</t></future>"), String::new())], "")),
    ] {
        assert!(try_read(name, file).unwrap().warnings[0].starts_with("only 25% of its text was read"), "{name}");
    }
}

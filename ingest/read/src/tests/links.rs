//! The addresses of links.

use super::packages::{links, odf, zip};
use super::samples::docx;
use super::slides::one_slide;
use super::{document, sections};

const FORM: &str = "https://example.org/entry?a=1";

fn text(name: &str, file: impl AsRef<[u8]>) -> String {
    document(name, file).body.text.trim().to_owned()
}

#[test]
fn word_keeps_a_links_address_wherever_it_stands() {
    let link =
        |marks, words| format!(r#"<hyperlink xmlns:r="r" {marks}><r><t>{words}</t></r><r><t>!</t></r></hyperlink>"#);
    let body = format!(
        r#"<document><p><pPr><pStyle val="Heading1"/></pPr>{}</p><p><r><t>See </t></r>{}{}<r><footnoteReference id="2"/></r></p></document>"#,
        link(r#"r:id="r0""#, "Entry"),
        link(r#"r:id="r0" anchor="fees""#, "fees"),
        link(r#"anchor="_Ref1""#, " below"),
    );
    let note = format!(r#"<footnotes><footnote id="2"><p>{}</p></footnote></footnotes>"#, link(r#"r:id="r0""#, "Ask"));
    let file = zip([
        ("word/document.xml", body),
        ("word/_rels/document.xml.rels", links(&[("hyperlink", FORM)])),
        ("word/footnotes.xml", note),
        ("word/_rels/footnotes.xml.rels", links(&[("hyperlink", "mailto:ann@example.org")])),
    ]);
    assert_eq!(
        sections(&document("a.docx", file)),
        [format!(
            "Entry!: [Entry!]({FORM})\n\nSee [fees!]({FORM}#fees) below![^1]\n\n[^1]: [Ask!](mailto:ann@example.org)"
        )]
    );
}

#[test]
fn word_keeps_the_address_of_a_link_that_is_a_field() {
    let field = |instruction: &str, words| {
        let (start, end) = instruction.split_at(12);
        let [begin, separate, close] =
            ["begin", "separate", "end"].map(|it| format!(r#"<r><fldChar fldCharType="{it}"/></r>"#));
        let instruction = format!("<r><instrText>{start}</instrText></r><r><instrText>{end}</instrText></r>");
        format!("{begin}{instruction}{separate}<r><t>{words}</t></r>{close}")
    };
    for (runs, shown) in [
        (field(&format!(r#" HYPERLINK \o "A tip" "{FORM}" \h"#), "this form"), format!("[this form]({FORM})")),
        (field(r#"HYPERLINK \l "_Toc1""#, "below"), "below".into()),
        (field(r#"HYPERLINK "http://example.org/""#, "example.org"), "example.org".into()),
        (r#"<fldSimple instr="HYPERLINK a.xlsx"><r><t>loads</t></r></fldSimple>"#.into(), "[loads](a.xlsx)".into()),
    ] {
        assert_eq!(text("a.docx", docx(&format!("<p>{runs}<r><t> now</t></r></p>"), &[])), shown + " now");
    }
}

#[test]
fn opendocument_keeps_a_links_address() {
    let body = format!(r##"<p>Use <a href="{FORM}">this <span>form</span> </a>or <a href="#end">not</a></p>"##);
    assert_eq!(text("a.odt", odf("text", "", &body)), format!("Use [this form]({FORM}) or not"));
}

#[test]
fn a_slide_keeps_the_address_of_linked_words_and_of_a_button() {
    let click = r#"<hlinkClick r:id="r0"/>"#;
    let run = |words| format!("<r><rPr>{click}</rPr><t>{words}</t></r>");
    let slide = format!(
        "<sp><txBody><p><r><t>Use </t></r>{}{}</p></txBody></sp>
         <sp><nvSpPr><cNvPr>{click}</cNvPr></nvSpPr><txBody><p><r><t>Enter</t></r></p></txBody></sp>",
        run("this "),
        run("form")
    );
    let file = one_slide(&slide, &[("hyperlink", FORM)], &[]);
    assert_eq!(text("a.pptx", file), format!("Use [this form]({FORM})\n\nEnter\n\n[Link]({FORM})"));
}

#[test]
fn a_mail_keeps_the_addresses_of_its_links() {
    let tracked = format!("https://example.org/click?{}", "x".repeat(900));
    for (page, shown) in [
        (format!("Use <a href='{FORM}'>this <b>form</b></a>."), format!("Use [this form]({FORM}).")),
        (format!("<a href='{FORM}'><div>Enter</div></a>"), format!("Enter\n\n[Link]({FORM})")),
        (format!("<table><tr><td>a<td>b<tr><td>c<td><a href='{FORM}'>d</a></table>"), format!("| c | [d]({FORM}) |")),
        (format!("<a href='{tracked}'>News</a>"), "[News](https://example.org/click…)".into()),
        ("Ask <a href='mailto:ann@example.org'>ann@example.org</a>".into(), "Ask ann@example.org".into()),
    ] {
        let mail = text("a.eml", format!("Subject: a\nContent-Type: text/html\n\n{page}"));
        assert!(mail.ends_with(&shown), "{mail}");
    }
    let both = |plain: &str| {
        let start = "Subject: a\nContent-Type: multipart/alternative; boundary=b\n\n--b\n\n";
        text("a.eml", format!("{start}{plain}\n--b\nContent-Type: text/html\n\nUse <a href='{FORM}'>this</a>\n--b--\n"))
    };
    assert!(both("Use this").ends_with(&format!("Use [this]({FORM})")));
    assert!(both(&format!("Use this <{FORM}>")).ends_with(&format!("Use this <{FORM}>")));
}

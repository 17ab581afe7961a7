//! Each reader on small files, and the rules that hold for all of them.

mod binary_books;
mod code;
mod documents;
mod docx;
mod every_value;
mod every_word;
mod html;
mod layouts;
mod lines;
mod links;
mod mail;
mod markup;
mod old_word;
mod packages;
mod papers;
mod pdf;
mod records;
mod samples;
mod secrets;
mod sheets;
mod slides;
mod text;
mod workbook;

use std::path::Path;

use pincite_core::document::Document;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::{Contents, Format, ReadError, read};

/// Reads a file, and checks what the chunker relies on.
fn try_read(name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<Contents, ReadError> {
    let contents = read(name.as_ref(), Format::of(name.as_ref()).unwrap(), bytes.as_ref())?;
    for body in contents.documents.iter().map(|document| &document.body) {
        let mut end = 0;
        for section in &body.sections {
            assert!(section.bytes.start >= end && !body.text[section.bytes.clone()].trim().is_empty(), "{body:?}");
            end = section.bytes.end;
        }
        assert!(body.page_starts.is_sorted() && body.page_starts.iter().all(|at| body.text.is_char_boundary(*at)));
        assert!(!body.text.contains('\r'), "{body:?}");
    }
    Ok(contents)
}

fn document(name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Document {
    let mut documents = try_read(name, bytes).unwrap().documents;
    assert_eq!(documents.len(), 1);
    documents.remove(0)
}

/// Why a file is refused, after `Skipped` or `Failed`.
fn refusal(name: &str, bytes: impl AsRef<[u8]>) -> String {
    format!("{:?}", try_read(name, bytes).unwrap_err())
}

/// Each section as `heading > heading: text`.
fn sections(document: &Document) -> Vec<String> {
    let body = &document.body;
    body.sections.iter().map(|it| format!("{}: {}", it.headings.join(" > "), &body.text[it.bytes.clone()])).collect()
}

#[test]
fn damaged_files_are_read_or_refused_without_a_crash() {
    let files: [(&str, Vec<u8>); 23] = [
        ("a.md", text::NOTE.into()),
        ("a.rst", "Café\n====\n\n界界界\n\n-----\nTwo\n-----\ntext\n".into()),
        ("a.csv", records::TABLE.into()),
        ("a.json", r#"{"items": [{"id": 1, "name": "é界", "tags": ["a"], "more": {"x": [1, 2]}}]}"#.into()),
        ("a.html", html::PAGE.into()),
        ("a.pdf", pdf::paper()),
        ("a.docx", docx::plan()),
        ("a.rtf", old_word::RTF.into()),
        ("a.xlsx", workbook::loads()),
        ("a.pptx", documents::deck()),
        ("a.ipynb", documents::NOTEBOOK.into()),
        ("a.eml", documents::MAIL.into()),
        ("a.mbox", mail::MAILBOX.into()),
        ("a.msg", mail::outlook()),
        ("a.vtt", markup::CALL.into()),
        ("a.org", markup::ORG.into()),
        ("a.tex", markup::PAPER.into()),
        ("two.csv", "Sales\n\n,Q1,,Q2,\nshop,a,b,a,b\nOslo,1,2,3,4\n\nwho,age\nAnn,40\n".into()),
        ("a.cs", code::C_SHARP.into()),
        ("a.rs", code::RUST.into()),
        ("a.ts", code::TYPESCRIPT.into()),
        ("a.py", code::PYTHON.into()),
        ("a.go", code::GO.into()),
    ];
    for seed in 0..1100 {
        let mut random = StdRng::seed_from_u64(seed);
        let (name, mut bytes) = files[seed as usize % files.len()].clone();
        for _ in 0..random.random_range(1..4) {
            let (at, from) = (random.random_range(0..bytes.len()), random.random_range(0..bytes.len()));
            let copied = bytes[from..bytes.len().min(from + random.random_range(1..20))].to_vec();
            let end = bytes.len().min(at + if random.random() { copied.len() } else { random.random_range(0..40) });
            bytes.splice(at..end, copied);
        }
        if let Err(error) = try_read(name, &bytes) {
            assert!(!format!("{error:?}").contains("crashed"), "seed {seed}");
        }
    }
}

#[test]
fn a_file_past_its_formats_size_is_refused_unread() {
    assert!(refusal("a.go", vec![b' '; 9 << 20]).contains("larger than 8 MiB"));
}

#[test]
fn a_power_or_a_fraction_never_runs_into_another_number() {
    let text = |name, bytes: &[u8]| document(name, bytes).body.text.trim().to_owned();
    assert_eq!(text("a.html", b"<p>5 x 10<sup>12</sup> on the 2<sup>nd</sup> day"), "5 x 10^12 on the 2nd day");
    let page = "BT /F1 10 Tf 72 700 Td (Count 10) Tj /F1 7 Tf 4 Ts (12) Tj /F1 10 Tf 0 Ts ( cells.) Tj ET";
    assert_eq!(text("a.pdf", &samples::pdf(&[page.into()])), "Count 10^12 cells.");
    let run = |text| format!("<w:r><w:t>{text}</w:t></w:r>");
    let raised = |text| format!(r#"<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>{text}</w:t></w:r>"#);
    let equation = format!(
        "<w:oMath><w:f><w:num>{}</w:num><w:den>{}</w:den></w:f><w:d><w:e>{}</w:e></w:d><w:sup>{}</w:sup></w:oMath>",
        run("1"),
        run("2+n"),
        run("a-b"),
        run("2")
    );
    let body = format!("<w:p>{}{}{}{}{equation}</w:p>", run("10"), raised("1"), raised("2"), run(" is"));
    assert_eq!(text("a.docx", &samples::docx(&body, &[])), "10^12 is 1/(2+n) (a-b)^2");
}

//! Scanned pages and pictures, with and without Tesseract.

use std::process::Command;
use std::time::Duration;

use super::super::samples::{column, line, pdf, pdf_with, scanned_pdf, stream};
use super::super::try_read;
use super::without_ocr;
use crate::pdf::ocr;
use crate::sandbox::child;
use crate::{ReadError, read_picture};

const FULL_PAGE: &str = "q 612 0 0 792 0 0 cm /X Do Q ";

#[test]
fn without_tesseract_a_scan_names_the_command_that_installs_it() {
    assert!(ocr::cure().contains("tesseract"));
    assert!(matches!(without_ocr(&scanned_pdf()), Err(ReadError::Skipped(reason)) if reason.ends_with(&ocr::cure())));

    let pages =
        [FULL_PAGE.into(), column(72, 500, &["Typed text."]), FULL_PAGE.to_owned() + &column(72, 300, &["Copy"])];
    let contents = without_ocr(&pdf_with(&pages, &[stream("/Subtype /Image", "x")], "")).unwrap();
    let [warning] = &contents.warnings[..] else { panic!("{contents:?}") };
    assert!(warning.contains("(2 of 3, the first being page 1) are pictures") && warning.ends_with(&ocr::cure()));
    assert_eq!(contents.documents[0].body.page_starts[..2], [0, 0]);
}

#[test]
fn what_is_no_picture_never_reaches_tesseract() {
    assert!(
        matches!(read_picture(b"other.png\nanother.png\n"), Err(ReadError::Failed(reason)) if reason.contains("not a PNG"))
    );
}

/// A picture of a bill, turned by `matrix`, in the `format` that `pdftoppm` has this flag for.
fn bill(matrix: &str, format: &str) -> Vec<u8> {
    let rows = [("Boiler service", "120.50"), ("Gutter repair", "75.25"), ("Window cleaning", "38.00")];
    let rows = rows.into_iter().enumerate().map(|(at, (work, cost))| {
        line("F1", 12, 72, 600 - 18 * at, &format!("{work} at the north house"))
            + &line("F1", 12, 480, 600 - 18 * at, cost)
    });
    let opening =
        line("F1", 12, 72, 680, "The following work was done in March, and is to be paid for within thirty days.");
    drawn(format!("{matrix} cm {opening}{}", rows.collect::<String>()), format)
}

fn drawn(page: String, format: &str) -> Vec<u8> {
    let file = pdf(&[page]);
    child::run(Command::new("pdftoppm").args(["-r", "200", format, "-"]), &file, Duration::from_mins(5)).unwrap()
}

/// A file of these pages, in which `X` is the grey `picture`.
fn with_picture(pages: &[String], picture: &[u8], entries: &str) -> Vec<u8> {
    let entries = format!("/Subtype /Image /Width 1700 /Height 2200 {entries}");
    let blank = "~".repeat(picture.len());
    let mut file = pdf_with(pages, &[stream(&entries, &blank)], "");
    let start = file.iter().position(|byte| *byte == b'~').unwrap();
    file[start..start + picture.len()].copy_from_slice(picture);
    file
}

fn assert_is_bill(text: &str) {
    let has_row =
        |work: &str, cost: &str| text.lines().any(|line| line.contains(work) && line.contains(cost) && line.len() < 60);
    assert!(text.contains("within thirty days") && has_row("Boiler", "120.50") && has_row("Window", "38.00"), "{text}");
}

#[test]
#[ignore = "needs tesseract"]
fn the_scanned_pages_of_a_mixed_file_are_read_and_marked() {
    let pages = [column(72, 500, &["Typed before."]), FULL_PAGE.into(), column(72, 500, &["Typed after."])];
    let file = with_picture(
        &pages,
        &bill("1 0 0 1 0 0", "-jpeg"),
        "/Filter /DCTDecode /BitsPerComponent 8 /ColorSpace /DeviceRGB",
    );
    let contents = try_read("a.pdf", file).unwrap();
    let body = &contents.documents[0].body;
    assert_eq!(contents.warnings, [""; 0]);
    assert_eq!(body.sections.iter().map(|section| section.ocr).collect::<Vec<_>>(), [false, true, false]);
    assert_eq!(body.sections[1].bytes.start, body.page_starts[1]);
    assert_is_bill(&body.text[body.sections[1].bytes.clone()]);
}

#[test]
#[ignore = "needs tesseract"]
fn a_scan_is_read_when_it_is_stamped_or_stored_upside_down() {
    let bitmap = bill("1 0 0 1 0 0", "-mono");
    let rows: Vec<&[u8]> = bitmap[bitmap.len() - 213 * 2200..].chunks(213).collect();
    let entries = "/BitsPerComponent 1 /ColorSpace /DeviceGray /Decode [1 0]";
    let stamped = with_picture(&[FULL_PAGE.to_owned() + &column(72, 30, &["ACME-000417"])], &rows.concat(), entries);
    let read = |file| try_read("a.pdf", file).unwrap().documents.remove(0).body.text;
    let text = read(stamped);
    assert!(text.contains("ACME-000417"), "{text}");
    assert_is_bill(&text);
    let flipped: Vec<u8> = rows.into_iter().rev().flatten().copied().collect();
    assert_is_bill(&read(with_picture(&["612 0 0 -792 0 792 cm /X Do".into()], &flipped, entries)));
}

#[test]
#[ignore = "needs tesseract"]
fn a_crooked_picture_keeps_its_rows_and_a_damaged_one_fails() {
    assert!(crate::ocr_is_installed());
    let picture = bill("0.9997 0.025 -0.025 0.9997 10 0", "-png");
    let body = read_picture(&picture).unwrap().documents.remove(0).body;
    assert_is_bill(&body.text);
    assert!(body.sections.iter().all(|section| section.ocr));
    assert!(matches!(read_picture(&picture[..200]), Err(ReadError::Failed(reason)) if reason.contains("Tesseract")));
}

const JPEG: &str = "/Filter /DCTDecode /BitsPerComponent 8 /ColorSpace /DeviceRGB";
const FOOTER: &str = "Sent from the office of the house on 9 April. This copy is for the tenant alone, and is not to be shown to anyone.";

#[test]
fn a_scan_is_known_under_a_long_footer_or_a_stamp_and_a_slide_is_none() {
    let is_scan = |page: String| {
        let file = pdf_with(&[page], &[stream("/Subtype /Image", "x")], "");
        without_ocr(&file).unwrap().warnings.concat().contains("may be a scan")
    };
    let footer = line("F1", 7, 30, 20, FOOTER);
    assert!(is_scan(FULL_PAGE.to_owned() + &footer));
    assert!(is_scan("q 500 0 0 640 56 80 cm /X Do Q ".to_owned() + &footer));
    assert!(is_scan(FULL_PAGE.to_owned() + &line("F1", 7, 30, 400, FOOTER)));
    assert!(!is_scan(FULL_PAGE.to_owned() + &column(30, 600, &[FOOTER; 8])));
}

#[test]
#[ignore = "needs tesseract"]
fn a_scan_with_a_typed_footer_keeps_its_body_and_the_footer_once() {
    for y in [20, 300] {
        let page = FULL_PAGE.to_owned() + &line("F1", 9, 30, y, FOOTER);
        let text = try_read("a.pdf", with_picture(&[page], &bill("1 0 0 1 0 0", "-jpeg"), JPEG));
        let text = text.unwrap().documents.remove(0).body.text;
        assert_is_bill(&text);
        assert!(text.contains(FOOTER) && text.matches("tenant").count() == 1, "{text}");
    }
}

#[test]
#[ignore = "needs tesseract"]
fn the_rules_of_a_scanned_table_part_its_cells_and_are_no_characters() {
    let rows = [
        ["Lift", "Load", "Sets", "Change"],
        ["Deadlift", "141", "3", "-2.5"],
        ["Bench press", "72.5", "5", "1.5"],
        ["Lunge", "110", "4", "11"],
    ];
    let lefts = [100, 172, 210, 246, 300];
    let cell = |at: usize| line("F1", 12, lefts[at % 4] + 3, 600 - 18 * (at / 4), rows[at / 4][at % 4]);
    let walls = lefts.map(|x| format!("{x} 541 m {x} 613 l S "));
    let floors = [541, 559, 577, 595, 613].map(|y| format!("100 {y} m 300 {y} l S "));
    let table = (0..16).map(cell).chain(walls).chain(floors).collect::<String>();
    let scan = with_picture(&[FULL_PAGE.into()], &drawn(table.clone(), "-jpeg"), JPEG);
    let crooked = drawn(format!("0.9999 0.012 -0.012 0.9999 10 0 cm {table}"), "-png");
    for mut read in [try_read("a.pdf", scan).unwrap(), read_picture(&crooked).unwrap()] {
        let text = read.documents.remove(0).body.text;
        assert_eq!(super::faults::rows(&text), rows.map(|row| format!("| {} |", row.join(" | "))), "{text}");
    }
}

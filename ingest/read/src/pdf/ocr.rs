//! Reads the text in pictures, through the program Tesseract when it is installed.
//!
//! Tesseract answers with a PDF that holds the words where it saw them, so a scan's columns and rows are found by the
//! same code as those of any other page.

use std::process::Command;
use std::time::Duration;

use regex::bytes::Regex;

use crate::contents::ReadError;
use crate::limits;
use crate::pattern;
use crate::sandbox::child::{self, Failure};
use crate::sandbox::isolate;

const LANGUAGES_VARIABLE: &str = "PINCITE_OCR_LANGUAGES";

/// Tesseract reads best at 300 dots an inch, which is this many along a page. A poster gets no more.
const PAGE_DOTS: &str = "3400";

/// Tesseract is some 90% sure of clean print, and under 50% of a script that it does not have.
const MIN_CONFIDENCE: f32 = 65.0;

/// What Tesseract found in a picture.
pub(crate) struct Words {
    /// A PDF with them as unseen text.
    pub file: Vec<u8>,
    pub are_doubtful: bool,
}

impl Words {
    /// Tesseract prints the lines of its table of confidences between the objects of its PDF.
    fn from_output(output: &[u8]) -> Self {
        let row = Regex::new(r"(?m-u)^(?:level\tpage_num\t|(?:-?[0-9]+\t){10}(-?[0-9.]+)\t)([^\n]*)\n");
        let row = row.expect("the pattern is valid");
        let words = row.captures_iter(output).filter(|row| !row[2].trim_ascii().is_empty());
        let confidences: Vec<f32> =
            words.filter_map(|row| str::from_utf8(row.get(1)?.as_bytes()).ok()?.parse().ok()).collect();
        let are_doubtful = confidences.iter().sum::<f32>() < MIN_CONFIDENCE * confidences.len() as f32;
        Self { file: row.replace_all(output, b"").into_owned(), are_doubtful }
    }
}

/// Whether Tesseract can be run, so that scans and pictures are read.
pub fn ocr_is_installed() -> bool {
    child::run(Command::new("tesseract").arg("--version"), &[], limits::TIME_FOR_PICTURE).is_ok()
}

/// What to say of words that Tesseract doubts.
pub(crate) fn doubt() -> String {
    format!(
        "OCR could not read with confidence; scan more sharply, or install Tesseract's data for the language and \
         name it in {LANGUAGES_VARIABLE}, as in eng+deu"
    )
}

/// How to get the programs that OCR needs, on this system.
pub(crate) fn cure() -> String {
    let release = std::fs::read_to_string("/etc/os-release").unwrap_or_default();
    format!("to read it by OCR, run `{}`", install_command(std::env::consts::OS, &release))
}

fn install_command(system: &str, release: &str) -> &'static str {
    let names = release.lines().filter(|line| line.starts_with("ID=") || line.starts_with("ID_LIKE="));
    let names: Vec<&str> = names.flat_map(|line| line.split(['=', '"', ' '])).collect();
    match system {
        "macos" => "brew install tesseract poppler",
        "windows" => "scoop install tesseract tesseract-languages poppler",
        _ if names.contains(&"fedora") => "sudo dnf install tesseract tesseract-osd poppler-utils",
        _ if names.contains(&"arch") => "sudo pacman -S tesseract tesseract-data-eng poppler",
        _ if names.contains(&"alpine") => "apk add tesseract-ocr tesseract-ocr-data-eng poppler-utils",
        _ if names.contains(&"suse") => "sudo zypper install tesseract-ocr poppler-tools",
        _ => "sudo apt install tesseract-ocr poppler-utils",
    }
}

/// Whether `bytes` start as a picture that Tesseract opens.
pub(crate) fn is_picture(bytes: &[u8]) -> bool {
    let marks: [&[u8]; 11] = [
        b"\x89PNG\r\n\x1a\n",
        b"\xff\xd8\xff",
        b"II*\0",
        b"MM\0*",
        b"GIF87a",
        b"GIF89a",
        b"\0\0\0\x0cjP  \r\n\x87\n",
        b"\xff\x4f\xff\x51",
        b"P4\n",
        b"P5\n",
        b"P6\n",
    ];
    let has_at = |at: usize, mark: &[u8]| bytes.get(at..).is_some_and(|rest| rest.starts_with(mark));
    bytes.len() > 12
        && (marks.iter().any(|mark| has_at(0, mark))
            || has_at(0, b"RIFF") && has_at(8, b"WEBP")
            || has_at(0, b"BM") && has_at(6, &[0; 4]))
}

/// With `keeps_picture`, the PDF has the picture too, so that it can be drawn.
pub(crate) fn recognize(picture: &[u8], limit: Duration, keeps_picture: bool) -> Result<Words, ReadError> {
    let mut command = Command::new("tesseract");
    // Mode 1 finds which way up a page is. More threads than one only slow it down.
    command.args(["stdin", "stdout", "--psm", "1", "-c", "tessedit_create_pdf=1"]);
    command.args(["-c", if keeps_picture { "textonly_pdf=0" } else { "textonly_pdf=1" }]);
    command.args(["-c", "tessedit_create_tsv=1"]).env("OMP_THREAD_LIMIT", "1");
    let languages = std::env::var(LANGUAGES_VARIABLE).ok().filter(|languages| !languages.is_empty());
    if let Some(languages) = &languages {
        if !pattern!(r"^[A-Za-z][A-Za-z_/+]*$").is_match(languages) {
            return Err(ReadError::Failed(format!(
                "{LANGUAGES_VARIABLE} names no languages; write them as in eng+deu"
            )));
        }
        command.args(["-l", languages]);
    }
    let cure = format!(
        "check that the picture opens, and that `tesseract --list-langs` has {}",
        languages.as_deref().unwrap_or("eng")
    );
    let words = run(&mut command, picture, limit)
        .and_then(|words| if words.is_empty() { Err(Failure::Crashed) } else { Ok(words) });
    words.map(|output| Words::from_output(&output)).map_err(|failure| match failure {
        Failure::TooSlow => limits::ocr_too_slow(limit),
        Failure::OutOfMemory => limits::too_much_memory(),
        Failure::NotStarted | Failure::Crashed => {
            ReadError::Failed(format!("Tesseract could not run OCR on it; {cure}"))
        }
    })
}

/// A picture of a PDF's page, counted from 1, as poppler's `pdftoppm` draws it.
pub(crate) fn render(file: &[u8], page: usize) -> Result<Vec<u8>, ReadError> {
    let (page, limit) = (page.to_string(), limits::TIME_FOR_PICTURE);
    let mut command = Command::new("pdftoppm");
    command.args(["-f", &page, "-l", &page, "-gray", "-cropbox", "-scale-to", PAGE_DOTS, "-"]);
    match run(&mut command, file, limit) {
        Ok(picture) if is_picture(&picture) => Ok(picture),
        Err(Failure::NotStarted) => Err(ReadError::Skipped(format!("pdftoppm is needed to draw it; {}", cure()))),
        Err(Failure::TooSlow) => Err(limits::ocr_too_slow(limit)),
        Err(Failure::OutOfMemory) => Err(limits::too_much_memory()),
        Ok(_) | Err(Failure::Crashed) => {
            Err(ReadError::Failed("pdftoppm could not draw it for OCR; export or scan it again".into()))
        }
    }
}

fn run(command: &mut Command, input: &[u8], limit: Duration) -> Result<Vec<u8>, Failure> {
    isolate::allow_time(limit);
    child::run(command, input, limit)
}

#[cfg(test)]
mod tests {
    use super::{Words, install_command};

    #[test]
    fn confidences_are_taken_out_of_tesseracts_pdf() {
        let words = |confidence| {
            let rows =
                format!("1\t1\t0\t0\t0\t0\t0\t0\t9\t9\t-1\t\n5\t1\t1\t1\t1\t1\t2\t2\t5\t5\t{confidence}\tword\n");
            Words::from_output(format!("level\tpage_num\ttext\n%PDF\n{rows}%%EOF\n").as_bytes())
        };
        assert_eq!(words(91.5).file, b"%PDF\n%%EOF\n");
        assert_eq!([words(91.5).are_doubtful, words(30.0).are_doubtful], [false, true]);
    }

    #[test]
    fn the_command_that_installs_tesseract_is_the_systems_own() {
        assert!(install_command("linux", "ID=ubuntu\nID_LIKE=debian").contains("apt install tesseract-ocr"));
        assert!(install_command("linux", "ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"").contains("dnf"));
        assert!(install_command("macos", "").starts_with("brew"));
    }
}

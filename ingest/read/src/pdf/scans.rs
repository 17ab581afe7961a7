//! Finds the pages whose text has to be recognized, and gives them what OCR finds.

use lopdf::Document;
use pincite_core::document::Body;

use super::content::{Interpreter, Picture};
use super::fragments::usual_size;
use super::ocr::Words;
use super::page::Page;
use super::{file, ocr, pictures};
use crate::body::outline::push_part;
use crate::contents::ReadError;
use crate::limits;

/// A scanner's stamp or a page number has fewer letters than this.
const MAX_STAMP_LETTERS: usize = 80;

/// About a line of text, where letters are drawn as their outlines.
const MIN_CURVES: usize = 300;

/// Whether the page may show text that it does not hold.
pub(super) fn needs_ocr(page: &Page) -> bool {
    let is_stamped = page.covered > 0.7 && !page.has_unseen_text && page.letters() < MAX_STAMP_LETTERS;
    page.is_garbled() || is_stamped || page.fragments.is_empty() && (page.pictures > 0 || page.curves > MIN_CURVES)
}

/// Runs OCR on `page`, which has this `number` in the file `bytes`, and whose last picture is `picture`.
pub(super) fn recognize(
    page: &mut Page,
    picture: Option<Picture>,
    (document, bytes, number): (&Document, &[u8], usize),
) -> Result<(), ReadError> {
    let picture = picture.filter(|_| page.pictures == 1 && !page.is_garbled() && page.curves <= MIN_CURVES);
    let stored = || pictures::as_file(document, picture?.0);
    let upright = picture.filter(|(_, is_upright)| *is_upright).and_then(|_| stored());
    let file = match upright {
        Some(file) => file,
        None => ocr::render(bytes, number).or_else(|error| stored().ok_or(error))?,
    };
    let found = pages(&ocr::recognize(&file, limits::TIME_FOR_PICTURE)?)?.pop().unwrap_or_default();
    // A slide's title over a photograph is better as it is typed.
    if found.letters() <= if page.is_garbled() { 0 } else { 2 * page.letters() } {
        return Ok(());
    }
    let typed = std::mem::replace(page, found);
    if !typed.is_garbled() {
        // A stamp lies over the picture, so OCR may not have seen it.
        let bottom = page.size[0].max(page.size[1]);
        for mut stamp in typed.fragments {
            if !page.fragments.iter().any(|fragment| fragment.text.contains(&stamp.text)) {
                let last = page.fragments.last().map_or((0, stamp.size), |last| (last.order, last.size));
                (stamp.order, stamp.size, stamp.y) = (last.0 + 1, last.1, stamp.y + 2.0 * bottom);
                page.fragments.push(stamp);
            }
        }
    }
    Ok(())
}

/// The pages of a PDF that Tesseract wrote.
pub(super) fn pages(words: &Words) -> Result<Vec<Page>, ReadError> {
    let document = file::open(&words.file)?;
    let mut interpreter = Interpreter::new(&document);
    interpreter.is_recognized = true;
    let page = |id| {
        let mut page = Page { is_doubtful: words.are_doubtful, ..interpreter.page(id)? };
        // A line's size is a guess from its tallest letters, and small differences would be taken for headings.
        let usual = usual_size(page.fragments.iter().map(|fragment| (fragment.size, fragment.text.len())));
        for fragment in page.fragments.iter_mut().filter(|it| (0.7 * usual..1.35 * usual).contains(&it.size)) {
            fragment.size = usual;
        }
        page.scale_by(10.0 / usual.max(0.5));
        Ok(page)
    };
    document.page_iter().map(page).collect()
}

/// Marks the sections on recognized pages, and splits those that reach over typed pages too.
pub(super) fn mark(body: &mut Body, pages: &[Page]) {
    let changes: Vec<usize> = (1..pages.len())
        .filter(|at| pages[*at].is_recognized != pages[at - 1].is_recognized)
        .map(|at| body.page_starts[at])
        .collect();
    for mut section in std::mem::take(&mut body.sections) {
        let passed = changes.partition_point(|at| *at <= section.bytes.start);
        section.ocr = pages[0].is_recognized != (passed % 2 == 1);
        let (mut start, end) = (section.bytes.start, section.bytes.end);
        for change in changes[passed..].iter().take_while(|at| **at < end) {
            push_part(&mut body.sections, &body.text, &section, start..*change);
            (start, section.ocr) = (*change, !section.ocr);
        }
        if start == section.bytes.start {
            body.sections.push(section);
        } else {
            push_part(&mut body.sections, &body.text, &section, start..end);
        }
    }
}

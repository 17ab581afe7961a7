//! Reads a PDF's text in reading order, by page.
//!
//! `file` opens it, `content` and `font` give each page's glyphs, `fragments` joins them into pieces of lines,
//! `margins` drops running headers, `columns` orders the rest, `paragraphs` joins it and `headings` finds the outline.

mod cmap;
mod columns;
mod content;
mod file;
mod font;
mod fragments;
mod headings;
mod hyphens;
mod margins;
mod paragraphs;
mod tables;

use crate::compose::Composer;
use crate::contents::{Contents, ReadError};
use crate::pattern::pattern;
use paragraphs::Paragraph;

pub(super) fn read(bytes: &[u8]) -> Result<Contents, ReadError> {
    let document = file::open(bytes)?;
    let mut reader = content::Reader::new(&document);
    let mut pages = document.page_iter().map(|id| reader.page(id)).collect::<Result<Vec<_>, _>>()?;
    let warnings = check(&pages)?;
    margins::drop_running_text(&mut pages);
    let regions: Vec<_> = pages.into_iter().map(|page| columns::in_reading_order(&page.fragments)).collect();
    let mut pages = paragraphs::join(&regions);
    let title = headings::mark(&mut pages, &file::title(&document), &file::bookmarks(&document));
    let mut composer = Composer::default();
    for page in &mut pages {
        // What stands above the title is too little to be a section.
        if let Some(title) = page.iter().position(|paragraph| paragraph.heading_level == Some(1)) {
            page[..=title].rotate_right(1);
        }
        composer.start_page();
        compose(page, &mut composer);
    }
    Ok(composer.finish(&title, warnings))
}

/// How to tell a page with some fault, and what to say of such pages.
type Fault<'a> = (&'a dyn Fn(&content::Page) -> bool, &'a str);

/// Refuses a file with no text to read, and warns of the pages that have none.
fn check(pages: &[content::Page]) -> Result<Vec<String>, ReadError> {
    let is_blank = |page: &content::Page| page.fragments.is_empty();
    let faults: [Fault; 3] = [
        (&|page| page.is_damaged, "are damaged, so text may be missing; export the file again"),
        (&|page| page.is_garbled, "use fonts that do not say which letters they show; run OCR on the file"),
        (
            &|page| is_blank(page) && page.has_picture,
            "are pictures with no text; if they are scanned, run OCR on the file",
        ),
    ];
    if pages.iter().all(|page| is_blank(page) || page.is_garbled) {
        if pages.iter().any(|page| page.is_garbled) {
            return Err(ReadError::Skipped(format!("its pages {}", faults[1].1)));
        } else if pages.iter().any(|page| page.is_damaged) {
            return Err(ReadError::Failed("its pages are damaged; export or download it again".into()));
        }
        return Err(ReadError::Skipped("it has no text, so it is probably scanned; run OCR on it first".into()));
    }
    let warning = |(has_fault, fault): Fault| {
        let first = pages.iter().position(has_fault)? + 1;
        let count = pages.iter().filter(|page| has_fault(page)).count();
        Some(format!("some pages ({count} of {}, the first being page {first}) {fault}", pages.len()))
    };
    Ok(faults.into_iter().filter_map(warning).collect())
}

fn compose(page: &[Paragraph], composer: &mut Composer) {
    for run in tables::runs(page) {
        match (run, run[0].heading_level) {
            ([heading], Some(level)) => composer.heading(level, &heading.text()),
            // It is a running header, and as a passage of its own it would be nothing but the paper's title.
            ([paragraph], None) if is_continuation_note(&paragraph.text()) => {}
            ([paragraph], None) => match paragraph.text().strip_prefix("• ") {
                Some(item) => composer.item(0, "-", item),
                None => composer.paragraph(&paragraph.text()),
            },
            (rows, _) => composer.table(&tables::aligned(rows)),
        }
    }
}

fn is_continuation_note(text: &str) -> bool {
    pattern!(r"(?i)^table ?[0-9]+\.? \(?cont(?:inued)?\.?\)?$").is_match(text)
}

//! Reads a PowerPoint deck in the order of its slides, with their tables, charts and speaker's notes.

use std::collections::{BTreeMap, HashSet};

use pincite_core::document::Locator;
use roxmltree::Node;

use super::archive::Archive;
use super::drawing::{self, Figure};
use super::xml::{self, attribute, child, find};
use crate::body::compose::Composer;
use crate::body::grid::{Cell, Grid};
use crate::body::loss;
use crate::body::words::{join_lines, spell_number};
use crate::contents::{Contents, ReadError, damaged};

pub(crate) fn read(bytes: &[u8]) -> Result<Contents, ReadError> {
    let mut archive = Archive::open(bytes, "a PowerPoint deck", ".pptx")?;
    let main = archive.main_part("ppt/presentation.xml")?;
    let listing = archive.part(&main)?.ok_or_else(|| archive.lacks_content())?;
    let listing = xml::parse(&listing)?;
    if listing.root_element().tag_name().name() != "presentation" {
        return Err(archive.lacks_content());
    }
    let parts: BTreeMap<_, _> = archive.links(&main)?.into_iter().map(|link| (link.id, link.target)).collect();
    let mut deck = Deck::default();
    let entries = child(listing.root_element(), "sldIdLst").map(|list| find(list, &["sldId"])).unwrap_or_default();
    for (number, entry) in (1..).zip(entries) {
        let missing = || damaged(format_args!("slide {number} is missing"));
        let part = xml::link_id(entry).and_then(|id| parts.get(id)).ok_or_else(missing)?;
        let source = archive.part(part)?.ok_or_else(missing)?;
        deck.composer.leave_headings();
        deck.composer.locate(Locator { slide: Some(number), ..Locator::default() });
        deck.slide(xml::parse(&source)?.root_element(), &drawing::figures(&mut archive, part)?, number);
        for link in archive.links(part)?.iter().filter(|link| link.kind == "notesSlide") {
            if let Some(source) = archive.part(&link.target)? {
                deck.notes(xml::parse(&source)?.root_element());
            }
        }
    }
    if deck.composer.is_empty() {
        return Err(ReadError::Skipped("it has no text; if its slides are pictures, export it as .pdf".into()));
    }
    let cure = "the rest is in objects that are not read, so export it as .pdf";
    let warning = loss::warning(deck.letters, deck.composer.letters(), cure);
    Ok(deck.composer.finish("", warning.into_iter().collect()))
}

#[derive(Default)]
struct Deck {
    composer: Composer,
    /// The footers and dates so far, which every slide repeats.
    footers: HashSet<String>,
    /// How many letters the slides have, without the repeats.
    letters: usize,
}

impl Deck {
    fn slide(&mut self, slide: Node, figures: &BTreeMap<String, Figure>, number: usize) {
        self.letters += xml::letters(slide);
        let mut shapes = find(slide, &["sp", "graphicFrame"]);
        // The other shapes stay in the order that the author set for a screen reader.
        shapes.sort_by_key(|shape| !matches!(placeholder(*shape), Some("title" | "ctrTitle")));
        for shape in shapes {
            let text = drawing::paragraphs(shape).join(" ");
            match placeholder(shape) {
                // Only a deck's opening title, or one on a title slide's layout, can be the deck's own.
                Some(kind @ ("title" | "ctrTitle")) => {
                    self.composer.heading(if number == 1 && kind == "ctrTitle" { 1 } else { 2 }, &text);
                }
                Some(kind @ ("sldNum" | "ftr" | "dt" | "hdr"))
                    if kind == "sldNum" || !self.footers.insert(text.clone()) =>
                {
                    self.letters = self.letters.saturating_sub(loss::letters(&text));
                }
                kind => {
                    if let Some(body) = child(shape, "txBody") {
                        self.text(body, matches!(kind, Some("body" | "obj")));
                    }
                    for table in find(shape, &["tbl"]) {
                        self.composer.table(&rows(table));
                    }
                    for figure in drawing::figure_ids(shape).filter_map(|id| figures.get(id)) {
                        figure.write(&mut self.composer);
                    }
                }
            }
        }
    }

    /// `is_list` is whether a paragraph has a bullet unless it says otherwise.
    fn text(&mut self, body: Node, is_list: bool) {
        let mut counters = [0; 9];
        for paragraph in find(body, &["p"]) {
            let (words, look) = (drawing::words(paragraph), child(paragraph, "pPr"));
            if words.is_empty() {
                continue;
            }
            let depth = look.and_then(|look| attribute(look, "lvl")?.parse().ok()).unwrap_or(0_usize).min(8);
            let bullet = |name| child(look?, name);
            counters[depth + 1..].fill(0);
            if let Some(numbering) = bullet("buAutoNum") {
                let start = attribute(numbering, "startAt").and_then(|start| start.parse::<u16>().ok()).unwrap_or(1);
                let format = match attribute(numbering, "type").and_then(|kind| kind.get(..7)) {
                    Some("alphaLc") => "lowerLetter",
                    Some("alphaUc") => "upperLetter",
                    Some("romanLc") => "lowerRoman",
                    Some("romanUc") => "upperRoman",
                    _ => "",
                };
                self.composer.item(
                    depth,
                    &format!("{}.", spell_number(usize::from(start) + counters[depth], format)),
                    &words,
                );
                counters[depth] += 1;
                continue;
            }
            counters[depth] = 0;
            if bullet("buChar").is_some() || is_list && bullet("buNone").is_none() {
                self.composer.item(depth, "-", &words);
            } else {
                self.composer.paragraph(&words);
            }
        }
    }

    fn notes(&mut self, page: Node) {
        let is_note = |shape: &Node| matches!(placeholder(*shape), None | Some("body" | "obj"));
        let lines: Vec<String> =
            find(page, &["sp"]).into_iter().filter(is_note).flat_map(drawing::paragraphs).collect();
        if !lines.is_empty() {
            self.composer.paragraph(&format!("Notes: {}", lines.join("\n")));
        }
    }
}

/// The kind of place that the layout has for this shape, if any.
fn placeholder<'a>(shape: Node<'a, 'a>) -> Option<&'a str> {
    let mark = child(child(child(shape, "nvSpPr")?, "nvPr")?, "ph")?;
    Some(attribute(mark, "type").unwrap_or("obj"))
}

fn rows(table: Node) -> Vec<Vec<String>> {
    let is_own =
        |cell: &Node| !["hMerge", "vMerge"].iter().any(|name| matches!(attribute(*cell, name), Some("1" | "true")));
    let cell = |cell: Node| {
        let span = |name| attribute(cell, name).and_then(|span| span.parse().ok()).unwrap_or(1);
        Cell { text: join_lines(&drawing::paragraphs(cell)), columns: span("gridSpan"), rows: span("rowSpan") }
    };
    let mut grid = Grid::default();
    for row in find(table, &["tr"]) {
        grid.row(find(row, &["tc"]).into_iter().filter(is_own).map(cell).collect());
    }
    grid.finish()
}

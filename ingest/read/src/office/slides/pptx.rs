//! Reads a PowerPoint deck in the order of its slides, with their tables, charts and speaker's notes.

use std::collections::BTreeMap;

use roxmltree::Node;

use super::order::Card;
use super::placing::{self, Layouts, Place, identity, placeholder};
use super::{Deck, Role, Shape};
use crate::body::compose::Composer;
use crate::body::grid::{Cell, Grid};
use crate::body::links;
use crate::body::words::{join_lines, spell_number};
use crate::contents::{Contents, ReadError, damaged};
use crate::office::archive::{Addresses, Archive};
use crate::office::drawing;
use crate::office::xml::{self, attribute, child, find};

pub(crate) fn read(bytes: &[u8]) -> Result<Contents, ReadError> {
    let mut archive = Archive::open(bytes, "a PowerPoint deck", ".pptx")?;
    let main = archive.main_part("ppt/presentation.xml")?;
    let listing = archive.part(&main)?.ok_or_else(|| archive.lacks_content())?;
    let listing = xml::parse(&listing)?;
    if listing.root_element().tag_name().name() != "presentation" {
        return Err(archive.lacks_content());
    }
    let parts: BTreeMap<_, _> = archive.links(&main)?.into_iter().map(|link| (link.id, link.target)).collect();
    let (mut deck, mut layouts) = (Deck::default(), Layouts::default());
    let entries = child(listing.root_element(), "sldIdLst").map(|list| find(list, &["sldId"])).unwrap_or_default();
    for (number, entry) in (1..).zip(entries) {
        let missing = || damaged(format_args!("slide {number} is missing"));
        let part = xml::link_id(entry).and_then(|id| parts.get(id)).ok_or_else(missing)?;
        let source = archive.part(part)?.ok_or_else(missing)?;
        let slide = xml::parse(&source)?;
        let (figures, addresses) = (drawing::figures(&mut archive, part)?, archive.addresses(part)?);
        let places = layouts.of_slide(&mut archive, part)?;
        let shapes = find(slide.root_element(), &["sp", "graphicFrame", "pic"]).into_iter().filter(|it| is_shown(*it));
        let shapes = shapes.map(|it| shape(it, places, &addresses, drawing::figure_ids(it).next().is_some())).collect();
        deck.slide(number, xml::letters(slide.root_element()), shapes, |composer, shape| {
            write(composer, shape, &addresses);
            for figure in drawing::figure_ids(shape).filter_map(|id| figures.get(id)) {
                figure.write(composer);
            }
        });
        for link in archive.links(part)?.iter().filter(|link| link.kind == "notesSlide") {
            if let Some(source) = archive.part(&link.target)? {
                deck.notes(&notes(xml::parse(&source)?.root_element(), &archive.addresses(&link.target)?));
            }
        }
    }
    deck.finish(None)
}

/// Whether neither the shape nor a group around it is hidden.
fn is_shown(shape: Node) -> bool {
    !shape.ancestors().filter_map(identity).any(|it| matches!(attribute(it, "hidden"), Some("1" | "true")))
}

fn shape<'a>(node: Node<'a, 'a>, places: &[Place], addresses: &Addresses, has_figure: bool) -> Shape<'a> {
    let role = match placeholder(node) {
        Some("ctrTitle") => Role::CoverTitle,
        Some("title") => Role::Title,
        Some("sldNum") => Role::Number,
        Some("ftr" | "dt" | "hdr") => Role::Footer,
        _ if matches!(find(node, &["r", "fld"])[..], [only] if attribute(only, "type") == Some("slidenum")) => {
            Role::Number
        }
        _ => Role::Content,
    };
    let mut lines = drawing::linked_paragraphs(node, addresses);
    lines.extend(own_link(node, addresses));
    let first_run = find(node, &["r"]).first().and_then(|run| child(*run, "rPr"));
    let of_text = |name| first_run.and_then(|run| attribute(run, name)).filter(|value| *value != "0");
    let fill = child(node, "spPr").and_then(|it| attribute(child(it, "solidFill")?.first_element_child()?, "val"));
    let look = [of_text("b"), of_text("sz"), fill.map(|_| "filled")].map(Option::unwrap_or_default).join(" ");
    let is_text = !has_figure && find(node, &["tbl"]).is_empty();
    Shape { node, role, card: Card { frame: placing::frame(node, places), lines, look, is_text } }
}

/// The link of a button or a picture that is clicked as a whole.
fn own_link(shape: Node, addresses: &Addresses) -> Option<String> {
    links::nameless(drawing::address(identity(shape)?, addresses))
}

fn write(composer: &mut Composer, shape: Node, addresses: &Addresses) {
    if let Some(body) = child(shape, "txBody") {
        write_text(composer, body, matches!(placeholder(shape), Some("body" | "obj")), addresses);
    }
    for table in find(shape, &["tbl"]) {
        composer.table(&rows(table, addresses));
    }
    composer.paragraph(&own_link(shape, addresses).unwrap_or_default());
}

/// `is_list` is whether a paragraph has a bullet unless it says otherwise.
fn write_text(composer: &mut Composer, body: Node, is_list: bool, addresses: &Addresses) {
    let mut counters = [0; 9];
    for paragraph in find(body, &["p"]) {
        let (words, look) = (drawing::words(paragraph, addresses), child(paragraph, "pPr"));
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
            composer.item(depth, &format!("{}.", spell_number(usize::from(start) + counters[depth], format)), &words);
            counters[depth] += 1;
            continue;
        }
        counters[depth] = 0;
        if bullet("buChar").is_some() || is_list && bullet("buNone").is_none() {
            composer.item(depth, "-", &words);
        } else {
            composer.paragraph(&words);
        }
    }
}

fn notes(page: Node, addresses: &Addresses) -> Vec<String> {
    let notes = find(page, &["sp"]).into_iter().filter(|it| matches!(placeholder(*it), None | Some("body" | "obj")));
    notes.flat_map(|note| drawing::linked_paragraphs(note, addresses)).collect()
}

fn rows(table: Node, addresses: &Addresses) -> Vec<Vec<String>> {
    let is_own =
        |cell: &Node| !["hMerge", "vMerge"].iter().any(|name| matches!(attribute(*cell, name), Some("1" | "true")));
    let cell = |cell: Node| {
        let span = |name| attribute(cell, name).and_then(|span| span.parse().ok()).unwrap_or(1);
        Cell {
            text: join_lines(&drawing::linked_paragraphs(cell, addresses)),
            columns: span("gridSpan"),
            rows: span("rowSpan"),
        }
    };
    let mut grid = Grid::default();
    for row in find(table, &["tr"]) {
        grid.row(find(row, &["tc"]).into_iter().filter(is_own).map(cell).collect());
    }
    grid.finish()
}

//! Reads an OpenDocument presentation in the order of its slides, with their tables and speaker's notes.

use roxmltree::Node;

use super::order::{Card, Frame};
use super::{Deck, Role, Shape};
use crate::body::compose::Composer;
use crate::contents::{Contents, ReadError};
use crate::office::archive::Archive;
use crate::office::odf::{self, Styles, is_hidden, is_shape};
use crate::office::odt::{self, Writer};
use crate::office::xml::{self, attribute, child, find};
use crate::pattern;

pub(crate) fn read(bytes: &[u8]) -> Result<Contents, ReadError> {
    let mut archive = Archive::open(bytes, "an OpenDocument presentation", ".odp")?;
    let source = odf::content(&mut archive)?;
    let content = xml::parse(&source)?;
    let body = child(content.root_element(), "body").and_then(|body| child(body, "presentation"));
    let body = body.ok_or_else(|| archive.lacks_content())?;
    let shared = archive.part("styles.xml")?.unwrap_or_default();
    let shared = xml::parse(&shared).ok();
    let styles = Styles::new(&shared.iter().chain([&content]).map(|part| part.root_element()).collect::<Vec<_>>());

    let mut deck = Deck::default();
    for (number, page) in (1..).zip(find(body, &["page"])) {
        let shown = shapes(page);
        let is_cover = shown.iter().any(|node| attribute(*node, "class") == Some("subtitle"));
        let all = shown.iter().map(|node| shape(*node, &styles, is_cover)).collect();
        let letters = page.children().filter(|node| is_shape(*node)).map(odt::letters).sum();
        deck.slide(number, letters, all, |composer, shape| Writer::new(&styles, composer).blocks(shape));
        let notes = child(page, "notes").map(shapes).unwrap_or_default();
        let notes = notes.into_iter().filter(|node| matches!(attribute(*node, "class"), None | Some("notes")));
        deck.notes(&notes.flat_map(|node| lines(node, &styles)).collect::<Vec<_>>());
    }
    let footers = find(body, &["header-decl", "footer-decl"]);
    deck.composer.margins(&footers.iter().filter_map(Node::text).map(str::to_owned).collect::<Vec<_>>());
    deck.finish(odf::unread_objects(body, ".pptx"))
}

/// The shapes that show, out of their groups.
fn shapes<'a>(parent: Node<'a, 'a>) -> Vec<Node<'a, 'a>> {
    let shown = parent.children().filter(|node| is_shape(*node) && !is_hidden(*node));
    shown.flat_map(|node| if matches!(node.tag_name().name(), "g" | "a") { shapes(node) } else { vec![node] }).collect()
}

fn lines(shape: Node, styles: &Styles) -> Vec<String> {
    let lines = Writer::new(styles, &mut Composer::default()).lines(shape);
    lines.into_iter().filter(|line| !line.is_empty()).collect()
}

fn shape<'a>(node: Node<'a, 'a>, styles: &Styles, is_cover: bool) -> Shape<'a> {
    let role = match attribute(node, "class") {
        Some("title") if is_cover => Role::CoverTitle,
        Some("title") => Role::Title,
        Some("page-number") => Role::Number,
        Some("header" | "footer" | "date-time") => Role::Footer,
        _ => Role::Content,
    };
    let first_run = ["span", "p"].iter().find_map(|name| find(node, &[name]).first().copied());
    let of_text = |name| styles.property(first_run?, name).filter(|value| *value != "normal");
    let fill = styles.of(node).find_map(|style| attribute(child(style, "graphic-properties")?, "fill"));
    let look = [of_text("font-weight"), of_text("font-size"), fill].map(Option::unwrap_or_default).join(" ");
    let is_text = child(node, "table").is_none();
    Shape { node, role, card: Card { frame: frame(node), lines: lines(node, styles), look, is_text } }
}

fn frame(shape: Node) -> Option<Frame> {
    let length = |name| points(attribute(shape, name)?);
    let (width, height) = (length("width")?, length("height")?);
    let turn = pattern!(r"(?:rotate\s*\(([^)]+)\)\s*)?translate\s*\(([^\s,]+)[\s,]+([^)]+)\)");
    let Some(found) = attribute(shape, "transform").and_then(|steps| turn.captures(steps)) else {
        return Some(Frame::new(length("x").unwrap_or(0.0), length("y").unwrap_or(0.0), width, height));
    };
    let (left, top) = (points(&found[2])?, points(&found[3])?);
    let radians: f64 = found.get(1).and_then(|angle| angle.as_str().parse().ok()).unwrap_or(0.0);
    Some(Frame::new(left, top, width, height).turned(-radians, [left, top]))
}

fn points(length: &str) -> Option<f64> {
    let units = [("cm", 72.0 / 2.54), ("mm", 7.2 / 2.54), ("in", 72.0), ("pt", 1.0), ("pc", 12.0), ("px", 0.75)];
    units.iter().find_map(|(unit, points)| Some(length.trim().strip_suffix(unit)?.parse::<f64>().ok()? * points))
}

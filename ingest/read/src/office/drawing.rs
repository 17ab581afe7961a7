//! Reads the text of Office's drawings: shapes, charts and diagrams.

use std::collections::{BTreeMap, HashMap};

use roxmltree::Node;

use super::archive::{Addresses, Archive};
use super::xml::{self, attribute, child, find};
use super::{equation, symbol_font, wingdings};
use crate::body::compose::Composer;
use crate::body::links::linked;
use crate::body::words::{join_lines, mark_raised, push_struck};
use crate::contents::ReadError;

/// A chart or a diagram.
#[derive(Default)]
pub(crate) struct Figure {
    /// Its titles, or the text of its boxes.
    pub lines: Vec<String>,
    /// A chart's values, with a column for each series.
    rows: Vec<Vec<String>>,
}

impl Figure {
    pub fn write(&self, composer: &mut Composer) {
        composer.paragraph(&self.lines.join("\n"));
        composer.table(&self.rows);
    }
}

/// The figures that the part `from` shows, by the id of their link.
pub(crate) fn figures(archive: &mut Archive, from: &str) -> Result<BTreeMap<String, Figure>, ReadError> {
    let mut figures = BTreeMap::new();
    for link in archive.links(from)?.into_iter().filter(|link| matches!(link.kind.as_str(), "chart" | "diagramData")) {
        let source = archive.part(&link.target)?.unwrap_or_default();
        // The text around a figure can be read without it.
        if let Ok(figure) = xml::parse(&source) {
            let root = figure.root_element();
            let lines = if link.kind == "chart" { paragraphs(root) } else { diagram_lines(root) };
            figures.insert(link.id, Figure { lines, rows: chart_rows(root) });
        }
    }
    Ok(figures)
}

/// SmartArt as its outline. The file lists the boxes as they were made, and says apart from that which is under which.
fn diagram_lines(diagram: Node) -> Vec<String> {
    let boxes = find(diagram, &["pt"]);
    let mut unwritten: HashMap<_, _> = boxes.iter().filter_map(|it| Some((attribute(*it, "modelId")?, *it))).collect();
    let mut ties = find(diagram, &["cxn"]);
    ties.retain(|tie| matches!(attribute(*tie, "type"), None | Some("parOf")));
    ties.sort_by_key(|tie| attribute(*tie, "srcOrd").and_then(|place| place.parse::<u32>().ok()));
    let mut under: HashMap<_, Vec<_>> = HashMap::new();
    for tie in ties {
        // The lines that lead to a box and on to the next may have words too.
        let ids = ["parTransId", "destId", "sibTransId"].into_iter().filter_map(|name| attribute(tie, name));
        under.entry(attribute(tie, "srcId")).or_default().extend(ids);
    }
    let (roots, others): (Vec<&Node>, Vec<_>) = boxes.iter().partition(|it| attribute(**it, "type") == Some("doc"));
    let ids = roots.into_iter().chain(others).filter_map(|it| attribute(*it, "modelId"));
    let (mut waiting, mut lines) = (ids.rev().map(|id| (id, 0_usize)).collect::<Vec<_>>(), Vec::new());
    while let Some((id, depth)) = waiting.pop() {
        let Some(own) = unwritten.remove(id) else { continue };
        let words = join_lines(&paragraphs(own));
        lines.extend((!words.is_empty()).then(|| format!("{}- {words}", "  ".repeat(depth.min(8)))));
        let inner = under.remove(&Some(id)).unwrap_or_default();
        waiting.extend(inner.into_iter().rev().map(|id| (id, depth + usize::from(!words.is_empty()))));
    }
    lines
}

/// The ids of the links to the figures under `parent`.
pub(crate) fn figure_ids<'a>(parent: Node<'a, 'a>) -> impl Iterator<Item = &'a str> {
    find(parent, &["chart", "relIds"]).into_iter().filter_map(|node| attribute(node, "dm").or(xml::link_id(node)))
}

/// The paragraphs under `parent` that are not blank.
pub(crate) fn paragraphs(parent: Node) -> Vec<String> {
    linked_paragraphs(parent, &Addresses::new())
}

/// As [`paragraphs`], with the addresses of their links.
pub(crate) fn linked_paragraphs(parent: Node, addresses: &Addresses) -> Vec<String> {
    find(parent, &["p"]).into_iter().map(|it| words(it, addresses)).filter(|words| !words.is_empty()).collect()
}

pub(crate) fn words(paragraph: Node, addresses: &Addresses) -> String {
    let leads_to = |run: &Node| child(*run, "rPr").map_or("", |look| address(look, addresses));
    let runs = find(paragraph, &["r", "fld", "br", "oMath"]);
    let links = runs.chunk_by(|run, next| leads_to(run) == leads_to(next));
    links.map(|runs| linked(&text(runs), leads_to(&runs[0]))).collect::<String>().trim().to_owned()
}

/// Where a click leads on the run or shape that has these `properties`. Empty if nowhere.
pub(crate) fn address<'a>(properties: Node, addresses: &'a Addresses) -> &'a str {
    child(properties, "hlinkClick").and_then(|link| addresses.get(xml::link_id(link)?)).map_or("", String::as_str)
}

fn text(runs: &[Node]) -> String {
    let (mut words, mut was_raised) = (String::new(), false);
    for &node in runs {
        let look = child(node, "rPr");
        let property = |name| attribute(look?, name);
        let font = look.and_then(|look| attribute(child(look, "sym")?, "typeface")).unwrap_or_default();
        let shown = |c: char| match u32::from(c) {
            code @ 0xf020..=0xf0ff if font == "Symbol" => symbol_font::character(code as u8),
            code @ 0xf020..=0xf0ff => wingdings::character(font, code as u8),
            _ => Some(c),
        };
        let text: String = match node.tag_name().name() {
            "br" => "\n".into(),
            "oMath" => equation::text(node),
            _ => child(node, "t").and_then(|text| text.text()).unwrap_or_default().chars().filter_map(shown).collect(),
        };
        let is_raised = property("baseline").is_some_and(|height| height != "0" && !height.starts_with('-'));
        if is_raised && !was_raised {
            mark_raised(&mut words, &text);
        }
        was_raised = is_raised;
        push_struck(&mut words, &text, property("strike").is_some_and(|strike| strike != "noStrike"));
    }
    words
}

/// A number to the 15 digits that a spreadsheet keeps, so that 0.1 + 0.2 is 0.3.
pub(crate) fn plain_number(number: f64) -> String {
    let rounded = format!("{number:.14e}").parse().unwrap_or(number);
    if rounded == 0.0 || (1e-9..1e21).contains(&rounded.abs()) { rounded.to_string() } else { format!("{rounded:E}") }
}

fn chart_rows(chart: Node) -> Vec<Vec<String>> {
    let all = find(chart, &["ser"]);
    let mut header = vec![String::new()];
    // Series may differ in their categories, so a row is one category at one place.
    let mut rows: BTreeMap<(usize, String), Vec<String>> = BTreeMap::new();
    for (column, series) in all.iter().enumerate() {
        let part =
            |names: [&str; 2]| names.iter().find_map(|name| child(*series, name)).map(points).unwrap_or_default();
        let name = child(*series, "tx").and_then(|name| find(name, &["v"]).first()?.text().map(str::to_owned));
        header.push(name.unwrap_or_else(|| format!("Series {}", column + 1)));
        let categories = part(["cat", "xVal"]);
        for (at, value) in part(["val", "yVal"]) {
            // A series that names no category shares the axis of those before it.
            let shared = || rows.range((at, String::new())..(at + 1, String::new())).next().map(|((_, name), _)| name);
            let category = categories.get(&at).or_else(shared).cloned().unwrap_or_else(|| (at + 1).to_string());
            rows.entry((at, category)).or_insert_with(|| vec![String::new(); all.len()])[column] = value;
        }
    }
    if rows.is_empty() {
        return Vec::new();
    }
    header[0] = "Category".into();
    let rows = rows.into_iter().map(|((_, category), values)| [vec![category], values].concat());
    std::iter::once(header).chain(rows).collect()
}

/// The values that a chart keeps of its cells, by index and as they are shown.
fn points(list: Node) -> BTreeMap<usize, String> {
    let code = find(list, &["formatCode"]).first().and_then(|code| code.text().map(str::to_owned));
    let format =
        code.as_deref().filter(|code| *code != "General").and_then(|code| ssfmt::NumberFormat::parse(code).ok());
    let shown = |written: &str| match (written.parse::<f64>().ok().filter(|_| code.is_some()), &format) {
        (Some(day), Some(format)) if format.is_date_format() => ssfmt::format_default(day, "yyyy-mm-dd").ok(),
        (Some(number), Some(format)) => format.try_format(number, &ssfmt::FormatOptions::default()).ok(),
        (number, _) => number.map(plain_number),
    };
    let mut points = BTreeMap::new();
    for point in find(list, &["pt"]) {
        let written = child(point, "v").and_then(|value| value.text()).unwrap_or_default();
        if let Some(at) = attribute(point, "idx").and_then(|at| at.parse::<u32>().ok()) {
            let value = shown(written).unwrap_or_else(|| written.to_owned());
            // Categories on several levels come from the innermost out.
            points.entry(at as usize).and_modify(|inner| *inner = format!("{value} {inner}")).or_insert(value);
        }
    }
    points
}

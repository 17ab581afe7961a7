//! Writes a page's elements as headings, paragraphs, lists and tables.

use scraper::{ElementRef, Node};

use super::clutter::Clutter;
use super::inline;
use crate::body::compose::Composer;
use crate::body::grid::{self, Cell, Grid};
use crate::body::links::{self, linked};
use crate::body::words::{join_lines, mark_raised, one_line, push_struck, spell_number};
use crate::contents::ReadError;
use crate::limits;

/// A cell that holds more is a part of the page's layout, not a value.
const MAX_CELL_BYTES: usize = 2000;

/// Parts the blocks of a cell until they are joined. The parser lets no text hold it.
const BLOCK_END: &str = "\0";

/// Where words are written that make no blocks of their own.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Heading,
    Code,
    Cell,
}

/// What becomes of the addresses of links.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Links {
    Kept,
    Dropped,
}

pub(super) fn render(
    main: ElementRef,
    clutter: &Clutter,
    links: Links,
    composer: &mut Composer,
) -> Result<(), ReadError> {
    let mut waiting = vec![(main, 0)];
    while let Some((element, depth)) = waiting.pop() {
        if depth > limits::MAX_NESTING {
            return Err(limits::too_deep());
        }
        waiting.extend(element.child_elements().map(|child| (child, depth + 1)));
    }
    let mut page =
        Page { clutter, links, composer, line: String::new(), lists: Vec::new(), marker: None, is_struck: false };
    page.children(main);
    page.end_block();
    Ok(())
}

struct Page<'a> {
    clutter: &'a Clutter,
    links: Links,
    composer: &'a mut Composer,
    /// The block so far. Only `<br>` puts a line end in it.
    line: String,
    /// The next number of each open list that has numbers.
    lists: Vec<Option<i64>>,
    /// The marker of an item whose text has yet to come.
    marker: Option<String>,
    is_struck: bool,
}

impl Page<'_> {
    fn children(&mut self, parent: ElementRef) {
        for child in parent.children() {
            if let Some(text) = self.shown(parent, child.value()) {
                push_struck(&mut self.line, &text.replace('\n', " "), self.is_struck);
            } else if let Some(element) = ElementRef::wrap(child).filter(|element| !self.clutter.holds(*element)) {
                let was_struck = self.is_struck;
                self.is_struck |= self.clutter.look(element).is_struck;
                self.element(element);
                self.is_struck = was_struck;
            }
        }
    }

    fn element(&mut self, element: ElementRef) {
        let name = element.value().name();
        if !is_block(name) {
            let is_raised = self.clutter.look(element).is_raised;
            mark_if_raised(&mut self.line, element, is_raised);
            match (self.replacement(element, false), self.address(element)) {
                (Some(text), _) => self.line.push_str(&text),
                (None, Some(address)) => self.link(element, address),
                (None, None) => self.children(element),
            }
            return;
        }
        self.end_block();
        match name {
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => {
                self.marker = None;
                let words = self.words(element, Place::Heading);
                self.composer.heading(name[1..].parse().unwrap_or(1), &words);
            }
            "pre" => {
                let mut code = String::new();
                self.write_words(element, &mut code, Place::Code, self.is_struck);
                if !code.trim().is_empty() {
                    self.composer.paragraph(&format!("```\n{}\n```", code.trim_matches('\n').trim_end()));
                }
            }
            "ul" | "ol" | "menu" => {
                let usual = element.attr("reversed").map_or(1, |_| element.child_elements().count() as i64);
                let start = element.attr("start").and_then(|start| start.parse().ok()).unwrap_or(usual);
                self.lists.push((name == "ol").then_some(start));
                self.children(element);
                self.end_block();
                self.lists.pop();
            }
            "li" => {
                self.marker = Some(match self.lists.last_mut() {
                    Some(Some(next)) => {
                        let list = |name| ElementRef::wrap(element.parent()?)?.attr(name);
                        let number = element.attr("value").and_then(|value| value.parse().ok()).unwrap_or(*next);
                        *next = number.saturating_add(if list("reversed").is_some() { -1 } else { 1 });
                        let spelled =
                            usize::try_from(number).map(|number| spell_number(number, list("type").unwrap_or("1")));
                        format!("{}.", spelled.unwrap_or_else(|_| number.to_string()))
                    }
                    _ => "-".into(),
                });
                self.children(element);
                self.end_block();
                self.marker = None;
            }
            // Gmail indents the writer's own text with one that has no border.
            "blockquote" if !element.attr("style").is_some_and(|it| it.contains("40px") && it.contains("none")) => {
                self.composer.open_quote();
                self.children(element);
                self.end_block();
                self.composer.close_quote();
            }
            "table" if self.table(element) => {}
            _ => self.children(element),
        }
        self.end_block();
    }

    /// The text of a `node` under `parent`, if it has text that shows. A gap shows even between unseen letters.
    fn shown<'t>(&self, parent: ElementRef, node: &'t Node) -> Option<&'t str> {
        let text: &str = node.as_text()?;
        (!self.clutter.look(parent).hides_text() || text.trim().is_empty()).then_some(text)
    }

    fn replacement(&self, element: ElementRef, in_cell: bool) -> Option<String> {
        let shown = inline::replacement(element, in_cell)?;
        Some(if self.clutter.look(element).is_invisible && !shown.trim().is_empty() { String::new() } else { shown })
    }

    fn address<'t>(&self, element: ElementRef<'t>) -> Option<&'t str> {
        element.attr("href").filter(|_| self.links == Links::Kept && is(element, &["a"]))
    }

    fn link(&mut self, link: ElementRef, address: &str) {
        if link.descendent_elements().any(|inner| is_block(inner.value().name())) {
            self.children(link);
            self.end_block();
            self.composer.paragraph(&links::nameless(address).unwrap_or_default());
        } else {
            let before = std::mem::take(&mut self.line);
            self.children(link);
            self.line = before + &linked(&self.line, address);
        }
    }

    fn end_block(&mut self) {
        let text = self.line.lines().map(one_line).collect::<Vec<_>>().join("\n");
        self.line.clear();
        if text.trim().is_empty() {
            return;
        }
        match self.marker.take() {
            Some(marker) => self.composer.item(self.lists.len().saturating_sub(1), &marker, &text),
            None => self.composer.paragraph(&text),
        }
    }

    /// Writes a table of data, and says whether this was one.
    fn table(&mut self, table: ElementRef) -> bool {
        let rows = self.cells(table);
        let has_header = rows.iter().flatten().any(|cell| is(*cell, &["th"]));
        let holds = |names: &[&str]| table.descendent_elements().skip(1).any(|inner| is(inner, names));
        let is_layout = || {
            let (has_headings, is_even) =
                (holds(&["h1", "h2", "h3"]), rows.iter().all(|row| row.len() == rows[0].len()));
            let has_blocks = !has_header && (has_headings || holds(&["table", "pre"]));
            let max_bytes = if has_blocks { MAX_CELL_BYTES / 10 } else { MAX_CELL_BYTES };
            let is_long = |cell: &ElementRef| self.words(*cell, Place::Cell).len() > max_bytes;
            has_blocks && has_headings && !is_even
                || (has_headings || !has_header) && rows.iter().flatten().any(is_long)
        };
        if table.attr("role") == Some("presentation") || !grid::is_data(rows.iter().map(Vec::len)) || is_layout() {
            return false;
        }
        let (caption, rows) = (self.caption(table), self.rows(&rows));
        self.composer.paragraph(&caption);
        self.composer.table(&rows);
        true
    }

    /// The cells of each of the table's own rows.
    fn cells<'t>(&self, table: ElementRef<'t>) -> Vec<Vec<ElementRef<'t>>> {
        let mut groups: Vec<_> = table.child_elements().filter(|group| !self.clutter.holds(*group)).collect();
        groups.sort_by_key(|group| is(*group, &["tfoot"]));
        let rows = groups
            .iter()
            .flat_map(ElementRef::child_elements)
            .filter(|row| is(*row, &["tr"]) && !self.clutter.holds(*row));
        let is_cell = |cell: &ElementRef| is(*cell, &["td", "th"]) && !self.clutter.look(*cell).is_gone;
        rows.map(|row| row.child_elements().filter(is_cell).collect()).collect()
    }

    fn rows(&self, rows: &[Vec<ElementRef>]) -> Vec<Vec<String>> {
        let cell = |cell: &ElementRef| {
            let span = |name| cell.attr(name).and_then(|span| span.trim().parse().ok()).unwrap_or(1);
            let text = Some(self.words(*cell, Place::Cell)).filter(|text| !text.is_empty());
            let rows = if span("rowspan") == 0 { usize::MAX } else { span("rowspan") };
            Cell { text: text.unwrap_or_else(|| inline::icon(*cell)), columns: span("colspan"), rows }
        };
        let (mut grid, mut group) = (Grid::default(), None);
        for row in rows {
            let own_group = row.first().and_then(|cell| Some(cell.parent()?.parent()?.id()));
            if own_group.is_some() && std::mem::replace(&mut group, own_group) != own_group {
                grid.end_group();
            }
            grid.row(row.iter().map(cell).collect());
        }
        grid.finish()
    }

    fn caption(&self, table: ElementRef) -> String {
        let caption = table.child_elements().find(|child| is(*child, &["caption"]) && !self.clutter.holds(*child));
        caption.map(|caption| self.words(caption, Place::Heading)).unwrap_or_default()
    }

    fn words(&self, element: ElementRef, place: Place) -> String {
        let row = element.parent().and_then(ElementRef::wrap);
        let is_struck = self.is_struck || row.into_iter().chain([element]).any(|it| self.clutter.look(it).is_struck);
        let mut words = String::new();
        self.write_words(element, &mut words, place, is_struck);
        join_lines(&words.split(BLOCK_END).map(str::to_owned).collect::<Vec<_>>())
    }

    fn write_words(&self, parent: ElementRef, words: &mut String, place: Place, is_struck: bool) {
        for child in parent.children() {
            if let Some(text) = self.shown(parent, child.value()) {
                push_struck(words, text, is_struck);
            } else if let Some(element) = ElementRef::wrap(child).filter(|element| !self.clutter.holds(*element)) {
                let name = element.value().name();
                let edge = match place {
                    Place::Cell if is_block(name) => BLOCK_END,
                    Place::Heading if is_block(name) => " ",
                    _ => "",
                };
                words.push_str(edge);
                let look = self.clutter.look(element);
                mark_if_raised(words, element, look.is_raised);
                if name == "table" && place == Place::Cell {
                    words.extend([&self.caption(element), " ", &grid::inline(&self.rows(&self.cells(element)))]);
                } else if let Some(text) = self.replacement(element, place == Place::Cell) {
                    words.push_str(&text);
                } else if let Some(address) = self.address(element) {
                    let mut label = String::new();
                    self.write_words(element, &mut label, place, is_struck || look.is_struck);
                    words.push_str(&linked(&label.replace(BLOCK_END, " "), address));
                } else {
                    self.write_words(element, words, place, is_struck || look.is_struck);
                }
                words.push_str(if place == Place::Code && is_block(name) && !words.ends_with('\n') {
                    "\n"
                } else {
                    edge
                });
            }
        }
    }
}

fn is(element: ElementRef, names: &[&str]) -> bool {
    names.contains(&element.value().name())
}

fn mark_if_raised(text: &mut String, element: ElementRef, is_raised: bool) {
    let next = || element.text().next().unwrap_or_default();
    if is_raised {
        mark_raised(text, next());
    } else if is(element, &["sub"]) && text.ends_with(char::is_numeric) && next().starts_with(char::is_numeric) {
        text.push('_');
    }
}

fn is_block(name: &str) -> bool {
    matches!(
        name,
        "address"
            | "article"
            | "aside"
            | "blockquote"
            | "body"
            | "caption"
            | "center"
            | "dd"
            | "details"
            | "div"
            | "dl"
            | "dt"
            | "fieldset"
            | "figcaption"
            | "figure"
            | "footer"
            | "form"
            | "h1"
            | "h2"
            | "h3"
            | "h4"
            | "h5"
            | "h6"
            | "header"
            | "hgroup"
            | "hr"
            | "legend"
            | "li"
            | "main"
            | "menu"
            | "nav"
            | "ol"
            | "p"
            | "pre"
            | "section"
            | "summary"
            | "table"
            | "td"
            | "th"
            | "tr"
            | "ul"
    )
}

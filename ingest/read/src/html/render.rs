//! Writes a page's elements as headings, paragraphs, lists and tables.

use scraper::{ElementRef, Node};

use super::clutter::Clutter;
use crate::compose::Composer;
use crate::contents::ReadError;
use crate::limits;
use crate::words::{mark_raised, one_line};

/// A cell that holds more is a part of the page's layout, not a value.
const MAX_CELL_BYTES: usize = 2000;
const MAX_SPAN: usize = 100;

pub(super) fn render(main: ElementRef, clutter: &Clutter) -> Result<Composer, ReadError> {
    let mut waiting = vec![(main, 0)];
    while let Some((element, depth)) = waiting.pop() {
        if depth > limits::MAX_NESTING {
            return Err(limits::too_deep());
        }
        waiting.extend(element.child_elements().map(|child| (child, depth + 1)));
    }
    let mut page =
        Page { clutter, composer: Composer::default(), line: String::new(), lists: Vec::new(), marker: None };
    page.children(main);
    page.end_block();
    Ok(page.composer)
}

struct Page<'a> {
    clutter: &'a Clutter,
    composer: Composer,
    /// The block so far. Only `<br>` puts a line end in it.
    line: String,
    /// The next number of each open list that has numbers.
    lists: Vec<Option<i64>>,
    /// The marker of an item whose text has yet to come.
    marker: Option<String>,
}

impl Page<'_> {
    fn children(&mut self, parent: ElementRef) {
        for child in parent.children() {
            if let Node::Text(text) = child.value() {
                self.line.push_str(&text.replace('\n', " "));
            } else if let Some(element) = ElementRef::wrap(child).filter(|element| !self.clutter.holds(*element)) {
                self.element(element);
            }
        }
    }

    fn element(&mut self, element: ElementRef) {
        let name = element.value().name();
        if !is_block(name) {
            mark_if_raised(&mut self.line, element);
            match name {
                "br" => self.line.push('\n'),
                "img" => self.line.push_str(&description(element)),
                _ => self.children(element),
            }
            return;
        }
        self.end_block();
        match name {
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => {
                self.marker = None;
                self.composer.heading(name[1..].parse().unwrap_or(1), &self.words(element));
            }
            "pre" => {
                let mut code = String::new();
                self.write_words(element, &mut code, "");
                if !code.trim().is_empty() {
                    self.composer.paragraph(&format!("```\n{}\n```", code.trim_matches('\n').trim_end()));
                }
            }
            "ul" | "ol" | "menu" => {
                let start = element.attr("start").and_then(|start| start.parse().ok()).unwrap_or(1);
                self.lists.push((name == "ol").then_some(start));
                self.children(element);
                self.end_block();
                self.lists.pop();
            }
            "li" => {
                self.marker = Some(match self.lists.last_mut() {
                    Some(Some(next)) => format!("{}.", std::mem::replace(next, next.saturating_add(1))),
                    _ => "-".into(),
                });
                self.children(element);
                self.end_block();
                self.marker = None;
            }
            "table" if self.table(element) => {}
            _ => self.children(element),
        }
        self.end_block();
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
        let is = |element: &ElementRef, names: &[&str]| names.contains(&element.value().name());
        if table.attr("role") == Some("presentation")
            || table.descendent_elements().skip(1).any(|inner| is(&inner, &["table", "h1", "h2", "h3", "pre"]))
        {
            return false;
        }
        let mut rows = Vec::new();
        // For each column, a value from above and the number of rows that it still covers.
        let mut above: Vec<(String, usize)> = Vec::new();
        for row in table.descendent_elements().filter(|row| is(row, &["tr"]) && !self.clutter.holds(*row)) {
            let mut values: Vec<String> = Vec::new();
            let mut cells = row.child_elements().filter(|cell| is(cell, &["td", "th"]));
            loop {
                if let Some((value, left @ 1..)) = above.get_mut(values.len()) {
                    *left -= 1;
                    values.push(value.clone());
                    continue;
                }
                let Some(cell) = cells.next() else { break };
                let span = |name| cell.attr(name).and_then(|span| span.parse().ok()).unwrap_or(1).clamp(1, MAX_SPAN);
                let mut value = self.words(cell);
                if value.len() > MAX_CELL_BYTES {
                    return false;
                }
                for _ in 0..span("colspan") {
                    above.resize(above.len().max(values.len() + 1), (String::new(), 0));
                    above[values.len()] = (value.clone(), span("rowspan") - 1);
                    values.push(std::mem::take(&mut value));
                }
            }
            rows.push(values);
        }
        if rows.len() < 2 || rows.iter().all(|row| row.len() < 2) {
            return false;
        }
        for caption in table.child_elements().filter(|child| is(child, &["caption"])) {
            self.composer.paragraph(&self.words(caption));
        }
        self.composer.table(&rows);
        true
    }

    fn words(&self, element: ElementRef) -> String {
        let mut words = String::new();
        self.write_words(element, &mut words, " ");
        one_line(&words)
    }

    fn write_words(&self, parent: ElementRef, words: &mut String, around_blocks: &str) {
        for child in parent.children() {
            if let Node::Text(text) = child.value() {
                words.push_str(text);
            } else if let Some(element) = ElementRef::wrap(child).filter(|element| !self.clutter.holds(*element)) {
                let name = element.value().name();
                words.push_str(if is_block(name) { around_blocks } else { "" });
                mark_if_raised(words, element);
                self.write_words(element, words, around_blocks);
                if name == "br" || is_block(name) && !words.ends_with('\n') {
                    words.push('\n');
                }
            }
        }
    }
}

fn mark_if_raised(text: &mut String, element: ElementRef) {
    if element.value().name() == "sup" {
        mark_raised(text, element.text().next().unwrap_or_default());
    }
}

/// A picture's alternative text, if it describes rather than labels.
fn description(picture: ElementRef) -> String {
    let words = one_line(picture.attr("alt").unwrap_or_default());
    let mut figure = picture.ancestors().take(2).filter_map(ElementRef::wrap);
    let has_caption =
        figure.any(|above| above.value().name() == "figure" || above.value().classes().any(|class| class == "figure"));
    if words.split(' ').count() < 4 || has_caption { String::new() } else { format!(" {words} ") }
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

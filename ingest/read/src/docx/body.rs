//! Writes a document's paragraphs and tables in order.

use std::collections::HashMap;

use roxmltree::Node;

use super::styles::{Role, Styles};
use super::xml::{attribute, child, setting, switch};
use crate::compose::Composer;
use crate::pattern::pattern;
use crate::references::is_list_name;
use crate::words::{mark_raised, one_line};

/// The level of a heading that is only a bold line, below any that has a style.
const BOLD_LEVEL: usize = 6;
const MAX_BOLD_HEADING_BYTES: usize = 120;

/// The text of `document`, and the title that it shows.
pub(super) fn compose<'a>(
    document: Node<'a, 'a>,
    notes: &[Node<'a, 'a>],
    styles: Styles<'a>,
) -> (Composer, Option<String>) {
    let notes = notes.iter().flat_map(Node::children);
    let notes = notes.filter_map(|note| Some(((note.tag_name().name(), attribute(note, "id")?), note))).collect();
    let mut writer = Writer {
        styles,
        notes,
        cited: Vec::new(),
        note_count: 0,
        composer: Composer::default(),
        title: None,
        in_references: false,
    };
    writer.blocks(document);
    (writer.composer, writer.title)
}

struct Writer<'a> {
    styles: Styles<'a>,
    /// The footnotes and endnotes that nothing has cited yet, by kind and id.
    notes: HashMap<(&'a str, &'a str), Node<'a, 'a>>,
    /// The notes to write after the current block, where they are found together with the words that they explain.
    cited: Vec<(usize, Node<'a, 'a>)>,
    note_count: usize,
    composer: Composer,
    title: Option<String>,
    /// Whether the last paragraph was a citation, or the name of a list of them.
    in_references: bool,
}

impl<'a> Writer<'a> {
    fn blocks(&mut self, parent: Node<'a, 'a>) {
        for block in find(parent, &["p", "tbl"]) {
            if block.tag_name().name() == "tbl" {
                self.table(block);
            } else {
                self.paragraph(block);
                for text_box in find(block, &["txbxContent"]) {
                    self.blocks(text_box);
                }
            }
            for (number, note) in std::mem::take(&mut self.cited) {
                let words = self.all_words(note);
                self.composer.paragraph(&format!("[^{number}]: {words}"));
            }
        }
    }

    fn paragraph(&mut self, paragraph: Node<'a, 'a>) {
        let text = self.words(paragraph);
        let text = text.trim();
        let marker = self.styles.next_marker(paragraph);
        if text.is_empty() {
            return;
        }
        let numbered = || match &marker {
            Some((_, marker)) if marker != "-" => format!("{marker} {text}"),
            _ => text.to_owned(),
        };
        let role = self.styles.role(paragraph);
        // Pandoc and citation managers may give the list no heading.
        if role == Role::Citation && !self.in_references && !is_list_name(text) {
            self.composer.heading(1, "References");
        }
        self.in_references = role == Role::Citation || is_list_name(text);
        match role {
            Role::Contents => {}
            Role::Title => {
                self.title.get_or_insert_with(|| one_line(text));
                self.composer.heading(1, text);
            }
            Role::Heading(level) if text.len() <= 300 => self.composer.heading(level, &numbered()),
            _ if is_list_name(text) && self.is_bold(paragraph) => self.composer.heading(1, text),
            _ => match &marker {
                Some((depth, marker)) => self.composer.item(*depth, marker, text),
                None if self.composer.is_empty() && text.len() <= 300 && self.is_bold(paragraph) => {
                    self.title = Some(one_line(text));
                    self.composer.heading(BOLD_LEVEL, text);
                }
                None if looks_like_heading(text) && self.is_bold(paragraph) => self.composer.heading(BOLD_LEVEL, text),
                None => self.composer.paragraph(text),
            },
        }
    }

    fn is_bold(&self, paragraph: Node<'a, 'a>) -> bool {
        let has_words = |run: &Node| {
            child(*run, "t").and_then(|text| text.text()).is_some_and(|text| text.chars().any(char::is_alphanumeric))
        };
        let runs: Vec<Node> = find(paragraph, &["r"]).into_iter().filter(has_words).collect();
        !runs.is_empty() && runs.iter().all(|run| self.styles.is_bold(paragraph, *run))
    }

    fn table(&mut self, table: Node<'a, 'a>) {
        let cells: Vec<Vec<Node>> = find(table, &["tr"]).into_iter().map(|row| find(row, &["tc"])).collect();
        // A box around some text, or columns of it.
        if cells.len() < 2 || cells.iter().all(|row| row.len() < 2) {
            for cell in cells.into_iter().flatten() {
                self.blocks(cell);
            }
            return;
        }
        let mut rows: Vec<Vec<String>> = Vec::new();
        for row in cells {
            let count =
                |node, path| setting(node, path).and_then(|count| count.parse().ok()).map(|count: usize| count.min(64));
            let before = row.first().and_then(|cell| count(cell.parent()?, &["trPr", "gridBefore"]));
            let mut values = vec![String::new(); before.unwrap_or(0)];
            for cell in row {
                // A cell that spans rows is repeated in each, so that every row can be read alone.
                let merge = child(cell, "tcPr").and_then(|properties| child(properties, "vMerge"));
                let above = merge.filter(|merge| attribute(*merge, "val") != Some("restart"));
                let above = above.and_then(|_| rows.last()?.get(values.len()).cloned());
                values.push(above.unwrap_or_else(|| self.all_words(cell)));
                values.extend((1..count(cell, &["tcPr", "gridSpan"]).unwrap_or(1)).map(|_| String::new()));
            }
            rows.push(values);
        }
        self.composer.table(&rows);
    }

    /// The paragraphs of a cell or a note, on one line.
    fn all_words(&mut self, parent: Node<'a, 'a>) -> String {
        let mut all = Vec::new();
        for paragraph in find(parent, &["p"]) {
            let marker = self.styles.next_marker(paragraph).map(|(_, marker)| marker).filter(|marker| marker != "-");
            all.push(format!("{} {}", marker.unwrap_or_default(), self.words(paragraph)));
            for text_box in find(paragraph, &["txbxContent"]) {
                all.push(self.all_words(text_box));
            }
        }
        let mut words = String::new();
        for line in all.iter().map(|line| one_line(line)).filter(|line| !line.is_empty()) {
            let is_closed = words.ends_with(['.', ',', ':', ';', '?', '!']);
            words.extend([
                if words.is_empty() {
                    ""
                } else if is_closed {
                    " "
                } else {
                    "; "
                },
                &line,
            ]);
        }
        words
    }

    fn words(&mut self, paragraph: Node<'a, 'a>) -> String {
        let mut words = String::new();
        let mut was_raised = false;
        for node in find(paragraph, &["r", "f", "d", "rad", "sup", "sub"]) {
            if node.tag_name().name() != "r" {
                words.push_str(&self.formula(node));
            } else if switch(node, "vanish") != Some(true) {
                let is_raised = setting(node, &["rPr", "vertAlign"]) == Some("superscript");
                if is_raised && !was_raised {
                    mark_raised(&mut words, child(node, "t").and_then(|text| text.text()).unwrap_or_default());
                }
                was_raised = is_raised;
                self.write_run(node, &mut words);
            }
        }
        words.replace("~~~~", "")
    }

    /// A fraction, bracket, root, power or index of an equation, as it would be typed.
    fn formula(&mut self, node: Node<'a, 'a>) -> String {
        let mut operand = |part: Option<Node<'a, 'a>>| {
            let text = part.map(|part| self.words(part)).unwrap_or_default();
            if text.chars().all(|c| c.is_alphanumeric() || c == '.') { text } else { format!("({text})") }
        };
        match node.tag_name().name() {
            "f" => format!(" {}/{} ", operand(child(node, "num")), operand(child(node, "den"))),
            "rad" => format!("{}√{}", operand(child(node, "deg")), operand(child(node, "e"))),
            "d" => {
                let mark = |name, usual| setting(node, &["dPr", name]).unwrap_or(usual);
                let inner: Vec<_> = find(node, &["e"]).into_iter().map(|part| self.words(part)).collect();
                [mark("begChr", "("), &inner.join(mark("sepChr", "|")), mark("endChr", ")")].concat()
            }
            name => match operand(Some(node)) {
                text if text.is_empty() => text,
                text => format!("{}{text}", if name == "sup" { '^' } else { '_' }),
            },
        }
    }

    fn write_run(&mut self, run: Node<'a, 'a>, words: &mut String) {
        for part in run.children() {
            match part.tag_name().name() {
                // Struck-out words no longer hold, which a reader of the text must see too.
                "t" if switch(run, "strike") == Some(true) => {
                    words.extend(["~~", part.text().unwrap_or_default(), "~~"]);
                }
                "t" => words.push_str(part.text().unwrap_or_default()),
                "tab" | "ptab" => words.push('\t'),
                "br" | "cr" => words.push('\n'),
                "noBreakHyphen" => words.push('-'),
                "sym" => words.extend(symbol(part)),
                name @ ("footnoteReference" | "endnoteReference") => {
                    let key = (name.trim_end_matches("Reference"), attribute(part, "id").unwrap_or_default());
                    if let Some(note) = self.notes.remove(&key) {
                        self.note_count += 1;
                        self.cited.push((self.note_count, note));
                        words.extend(["[^", &self.note_count.to_string(), "]"]);
                    }
                }
                _ => {}
            }
        }
    }
}

/// The outermost elements with one of `names` under `parent`, through links, fields and other wrappers.
fn find<'a>(parent: Node<'a, 'a>, names: &[&str]) -> Vec<Node<'a, 'a>> {
    let mut found = Vec::new();
    for node in parent.children().filter(Node::is_element) {
        match node.tag_name().name() {
            name if names.contains(&name) => found.push(node),
            // Deleted text, and the second copy of a drawing that is kept for older programs.
            "del" | "moveFrom" | "Fallback" | "pPr" | "rPr" => {}
            _ => found.extend(find(node, names)),
        }
    }
    found
}

fn looks_like_heading(text: &str) -> bool {
    text.len() <= MAX_BOLD_HEADING_BYTES
        && !text.ends_with(['.', ',', '!'])
        && text.contains(char::is_alphabetic)
        && !pattern!(r"(?i)^(?:fig(?:ure)?|table)\.?\s*[0-9]").is_match(text)
}

/// A character that was inserted from the Symbol font, where it changes the meaning of the numbers beside it.
fn symbol(part: Node) -> Option<char> {
    let code = u32::from_str_radix(attribute(part, "char")?, 16).ok()?;
    crate::symbol_font::character(code as u8).filter(|_| attribute(part, "font") == Some("Symbol"))
}

//! Writes a document's paragraphs and tables in order.

use std::collections::{BTreeMap, HashMap};

use roxmltree::Node;

use super::styles::{Role, Styles};
use crate::body::compose::Composer;
use crate::body::grid::{self, Cell, Grid};
use crate::body::references::is_list_name;
use crate::body::words::{join_lines, mark_raised, one_line, push_struck};
use crate::office::drawing::{self, Figure};
use crate::office::xml::{attribute, child, find, property, switch};
use crate::office::{equation, symbol_font, wingdings};
use crate::pattern::pattern;

/// The level of a heading that is only a bold line, below any that has a style.
const BOLD_LEVEL: usize = 6;
const MAX_BOLD_HEADING_BYTES: usize = 120;

/// The text of `document`, and the title that it shows.
pub(super) fn compose<'a>(
    document: Node<'a, 'a>,
    notes: &[Node<'a, 'a>],
    margins: &[Node<'a, 'a>],
    styles: Styles<'a>,
    figures: BTreeMap<String, Figure>,
) -> (Composer, Option<String>) {
    let notes = notes.iter().flat_map(Node::children);
    let notes = notes.filter_map(|note| Some(((note.tag_name().name(), attribute(note, "id")?), note))).collect();
    let mut writer = Writer {
        styles,
        notes,
        figures,
        cited: Vec::new(),
        note_count: 0,
        composer: Composer::default(),
        title: None,
        in_references: false,
    };
    writer.blocks(document);
    let margins: Vec<String> = margins.iter().flat_map(|margin| writer.lines(*margin)).collect();
    writer.composer.margins(&margins);
    (writer.composer, writer.title)
}

struct Writer<'a> {
    styles: Styles<'a>,
    /// The footnotes and endnotes that nothing has cited yet, by kind and id.
    notes: HashMap<(&'a str, &'a str), Node<'a, 'a>>,
    /// The charts and diagrams that are not written yet.
    figures: BTreeMap<String, Figure>,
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
            for figure in drawing::figure_ids(block).filter_map(|id| self.figures.remove(id)) {
                figure.write(&mut self.composer);
            }
            for (number, note) in std::mem::take(&mut self.cited) {
                let words = join_lines(&self.lines(note));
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
        let cells = cells(table);
        if grid::is_data(cells.iter().map(Vec::len)) {
            let rows = self.rows(cells);
            self.composer.table(&rows);
        } else {
            for cell in cells.into_iter().flatten() {
                self.blocks(cell);
            }
        }
    }

    fn rows(&mut self, cells: Vec<Vec<Node<'a, 'a>>>) -> Vec<Vec<String>> {
        let count =
            |node, path| property(node, path).and_then(|count| count.parse().ok()).map(|count: usize| count.min(64));
        let mut grid = Grid::default();
        for row in cells {
            let mut column = row.first().and_then(|cell| count(cell.parent()?, &["trPr", "gridBefore"])).unwrap_or(0);
            let mut cells =
                Vec::from_iter((column > 0).then(|| Cell { text: String::new(), columns: column, rows: 1 }));
            for cell in row {
                // A cell that spans rows is repeated in each, so that every row can be read alone.
                let merge = child(cell, "tcPr").and_then(|properties| child(properties, "vMerge"));
                let above =
                    merge.filter(|merge| attribute(*merge, "val") != Some("restart")).and_then(|_| grid.last(column));
                let columns = count(cell, &["tcPr", "gridSpan"]).unwrap_or(1).max(1);
                cells.push(Cell { text: above.unwrap_or_else(|| join_lines(&self.lines(cell))), columns, rows: 1 });
                column += columns;
            }
            grid.row(cells);
        }
        grid.finish()
    }

    /// The paragraphs of a cell, a note or a margin.
    fn lines(&mut self, parent: Node<'a, 'a>) -> Vec<String> {
        let mut lines = Vec::new();
        for block in find(parent, &["p", "tbl"]) {
            if block.tag_name().name() == "tbl" {
                lines.push(grid::inline(&self.rows(cells(block))));
                continue;
            }
            let marker = self.styles.next_marker(block).map(|(_, marker)| marker).filter(|marker| marker != "-");
            lines.push(format!("{} {}", marker.unwrap_or_default(), self.words(block)));
            for text_box in find(block, &["txbxContent"]) {
                lines.extend(self.lines(text_box));
            }
        }
        lines
    }

    fn words(&mut self, paragraph: Node<'a, 'a>) -> String {
        let mut words = String::new();
        let mut was_raised = false;
        for node in find(paragraph, &["r", "oMath"]) {
            if node.tag_name().name() == "oMath" {
                if node.prev_sibling_element().is_some_and(|before| before.tag_name().name() == "oMath") {
                    words.push('\n');
                }
                words.push_str(&equation::text(node));
            } else if switch(node, "vanish") != Some(true) {
                let is_raised = property(node, &["rPr", "vertAlign"]) == Some("superscript");
                if is_raised && !was_raised {
                    mark_raised(&mut words, child(node, "t").and_then(|text| text.text()).unwrap_or_default());
                }
                was_raised = is_raised;
                self.write_run(node, &mut words);
            }
        }
        words
    }

    fn write_run(&mut self, run: Node<'a, 'a>, words: &mut String) {
        let is_struck = ["strike", "dstrike"].iter().any(|line| switch(run, line) == Some(true));
        let font = child(run, "rPr").and_then(|look| attribute(child(look, "rFonts")?, "ascii")).unwrap_or_default();
        for part in run.children() {
            match part.tag_name().name() {
                "t" => {
                    let text = part.text().unwrap_or_default().chars().map(|c| symbol(font, c.into()).unwrap_or(c));
                    push_struck(words, &text.collect::<String>(), is_struck);
                }
                "tab" | "ptab" => words.push('\t'),
                "br" | "cr" => words.push('\n'),
                "noBreakHyphen" => words.push('-'),
                "sym" => {
                    let code = attribute(part, "char").and_then(|code| u32::from_str_radix(code, 16).ok());
                    words.extend(code.and_then(|code| symbol(attribute(part, "font")?, code)));
                }
                "fldChar" => words.extend(child(part, "ffData").and_then(form_value)),
                "ruby" => words.extend(child(part, "rubyBase").map(|base| self.words(base))),
                // An emoji is plain text only in the copy for older programs.
                "AlternateContent" => words.extend(child(part, "Fallback").and_then(|copy| child(copy, "t")?.text())),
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

fn cells<'a>(table: Node<'a, 'a>) -> Vec<Vec<Node<'a, 'a>>> {
    find(table, &["tr"]).into_iter().map(|row| find(row, &["tc"])).collect()
}

fn looks_like_heading(text: &str) -> bool {
    text.len() <= MAX_BOLD_HEADING_BYTES
        && !text.ends_with(['.', ',', '!'])
        && text.contains(char::is_alphabetic)
        && !pattern!(r"(?i)^(?:fig(?:ure)?|table)\.?\s*[0-9]").is_match(text)
}

/// A character of a font of symbols, where it changes the meaning of the words beside it.
fn symbol(font: &str, code: u32) -> Option<char> {
    let code = matches!(code, 0..=0xff | 0xf000..=0xf0ff).then_some(code as u8)?;
    if font == "Symbol" { symbol_font::character(code) } else { wingdings::character(font, code) }
}

/// What an older form's check box or drop-down list shows. Its text fields have runs of their own.
fn form_value<'a>(field: Node<'a, 'a>) -> Option<&'a str> {
    if let Some(list) = child(field, "ddList") {
        let chosen = property(list, &["result"]).or(property(list, &["default"])).and_then(|at| at.parse().ok());
        return attribute(*find(list, &["listEntry"]).get(chosen.unwrap_or(0_usize))?, "val");
    }
    let check_box = child(field, "checkBox")?;
    let state = child(check_box, "checked").or(child(check_box, "default"));
    Some(if state.is_some_and(|state| !matches!(attribute(state, "val"), Some("0" | "false" | "off"))) {
        "☒"
    } else {
        "☐"
    })
}

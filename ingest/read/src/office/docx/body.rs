//! Writes a document's paragraphs and tables in order.

use std::collections::{BTreeMap, HashMap};

use roxmltree::{Document, Node};

use super::fields::{self, Fields, form_value, symbol};
use super::styles::{Role, Styles};
use crate::body::compose::Composer;
use crate::body::grid::{self, Cell, Grid};
use crate::body::links::{linked, unlinked};
use crate::body::references::is_list_name;
use crate::body::words::{join_lines, mark_raised, one_line, push_struck};
use crate::office::archive::Addresses;
use crate::office::drawing::{self, Figure};
use crate::office::equation;
use crate::office::xml::{attribute, child, find, link_id, property};
use crate::pattern;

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
    addresses: Vec<(&'a Document<'a>, &'a Addresses)>,
) -> (Composer, Option<String>) {
    let notes = notes.iter().flat_map(Node::children);
    let notes = notes.filter_map(|note| Some(((note.tag_name().name(), attribute(note, "id")?), note))).collect();
    let mut writer = Writer {
        styles,
        notes,
        figures,
        addresses,
        fields: Fields::default(),
        drop_cap: String::new(),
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
    /// Where the links of each part lead.
    addresses: Vec<(&'a Document<'a>, &'a Addresses)>,
    fields: Fields,
    /// The first letter of the next paragraph, which Word keeps in a paragraph of its own.
    drop_cap: String,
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
                for text_box in self.text_boxes(block) {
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
        let (marker, text) = self.marked_words(paragraph);
        let text = text.trim();
        if text.is_empty() {
            return;
        }
        let seen = unlinked(text);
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
            Role::Heading(level) if seen.len() <= 300 => self.composer.heading(level, &numbered()),
            _ if is_list_name(text) && self.is_bold(paragraph) => self.composer.heading(1, text),
            _ => match &marker {
                Some((depth, marker)) => self.composer.item(*depth, marker, text),
                None if self.composer.is_empty() && seen.len() <= 300 && self.is_bold(paragraph) => {
                    self.title = Some(one_line(text));
                    self.composer.heading(BOLD_LEVEL, text);
                }
                None if looks_like_heading(&seen) && self.is_bold(paragraph) => self.composer.heading(BOLD_LEVEL, text),
                None => self.composer.paragraph(text),
            },
        }
    }

    fn is_bold(&self, paragraph: Node<'a, 'a>) -> bool {
        let has_words = |run: &Node| {
            child(*run, "t").and_then(|text| text.text()).is_some_and(|text| text.chars().any(char::is_alphanumeric))
                && !self.styles.is_on(paragraph, *run, "vanish")
        };
        let runs: Vec<Node> = find(paragraph, &["r"]).into_iter().filter(has_words).collect();
        !runs.is_empty() && runs.iter().all(|run| self.styles.is_on(paragraph, *run, "b"))
    }

    /// The text boxes that the paragraph shows.
    fn text_boxes(&self, paragraph: Node<'a, 'a>) -> Vec<Node<'a, 'a>> {
        let shown = find(paragraph, &["r"]).into_iter().filter(|run| !self.styles.is_on(paragraph, *run, "vanish"));
        shown.flat_map(|run| find(run, &["txbxContent"])).collect()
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
            let (marker, words) = self.marked_words(block);
            let marker = marker.map(|(_, marker)| marker).filter(|marker| marker != "-");
            lines.push(format!("{} {words}", marker.unwrap_or_default()));
            for text_box in self.text_boxes(block) {
                lines.extend(self.lines(text_box));
            }
        }
        lines
    }

    /// A paragraph's depth and marker in a list, and its words. A drop cap's wait for the paragraph that it opens.
    fn marked_words(&mut self, paragraph: Node<'a, 'a>) -> (Option<(usize, String)>, String) {
        let words = std::mem::take(&mut self.drop_cap) + &self.words(paragraph);
        let next = || paragraph.next_siblings().skip(1).find(|it| matches!(it.tag_name().name(), "p" | "tbl"));
        if self.styles.is_drop_cap(paragraph) && next().is_some_and(|next| next.tag_name().name() == "p") {
            self.drop_cap = words;
            return (None, String::new());
        }
        let is_hidden = words.trim().is_empty() && self.styles.is_hidden(paragraph);
        (if is_hidden { None } else { self.styles.next_marker(paragraph) }, words)
    }

    fn words(&mut self, paragraph: Node<'a, 'a>) -> String {
        // The words since the last link began or ended, and where they lead.
        let (mut words, mut address) = (String::new(), String::new());
        let (mut earlier, mut was_raised) = (String::new(), false);
        for node in find(paragraph, &["r", "oMath"]) {
            let own_address = self.address(paragraph, node).unwrap_or_default();
            if own_address != address {
                earlier.push_str(&linked(&std::mem::take(&mut words), &std::mem::replace(&mut address, own_address)));
            }
            let symbols: String = node.children().filter_map(|part| self.fields.follow(part)).collect();
            if node.tag_name().name() == "oMath" {
                if node.prev_sibling_element().is_some_and(|before| before.tag_name().name() == "oMath") {
                    words.push('\n');
                }
                words.push_str(&equation::text(node));
            } else if !self.styles.is_on(paragraph, node, "vanish") {
                if let Some(text) = child(node, "t").and_then(|text| text.text()) {
                    let is_raised = self.styles.is_raised(paragraph, node);
                    if is_raised && !was_raised {
                        mark_raised(&mut words, text);
                    }
                    was_raised = is_raised;
                }
                words.push_str(&symbols);
                self.write_run(paragraph, node, &mut words);
            }
        }
        earlier + &linked(&words, &address)
    }

    /// Where a run leads, by a link or a field around it.
    fn address(&self, paragraph: Node<'a, 'a>, run: Node<'a, 'a>) -> Option<String> {
        let of_wrapper = |wrapper: Node<'a, 'a>| match wrapper.tag_name().name() {
            "hyperlink" => {
                let (_, own) = self.addresses.iter().find(|(part, _)| std::ptr::eq(*part, wrapper.document()))?;
                Some(fields::with_place(own.get(link_id(wrapper)?)?, attribute(wrapper, "anchor")))
            }
            "fldSimple" => fields::address(attribute(wrapper, "instr")?),
            _ => None,
        };
        run.ancestors().take_while(|it| *it != paragraph).find_map(of_wrapper).or_else(|| self.fields.address())
    }

    fn write_run(&mut self, paragraph: Node<'a, 'a>, run: Node<'a, 'a>, words: &mut String) {
        let is_struck = ["strike", "dstrike"].iter().any(|line| self.styles.is_on(paragraph, run, line));
        let font = self.styles.font(run);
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

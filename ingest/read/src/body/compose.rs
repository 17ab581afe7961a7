//! Writes the text of a format that has none of its own, in the manner of Markdown, and keeps its outline.

use pincite_core::document::{Body, Fields, Locator};

use super::outline::Outline;
use super::words::one_line;
use super::{links, loss};
use crate::contents::Contents;
use crate::pattern;

/// A document's text so far.
#[derive(Default)]
pub(crate) struct Composer {
    text: String,
    outline: Outline,
    page_starts: Vec<usize>,
    in_list: bool,
    first_heading: Option<String>,
    /// In mail, the byte from which all is quoted. Elsewhere, quotations get no marks.
    tail: Option<usize>,
    open_quotes: usize,
}

impl Composer {
    /// The addresses of a heading's links go below it, since every chunk under it repeats its name.
    pub fn heading(&mut self, level: usize, words: &str) {
        let name = one_line(&links::unlinked(words));
        if self.quote_depth() > 0 {
            // What follows the quotation is not under its heading.
            self.paragraph(&one_line(words));
        } else if !name.is_empty() {
            let start = self.block(&format!("{} {name}", "#".repeat(level.clamp(1, 6))));
            self.outline.heading(&self.text, start..self.text.len() - 1, level, &name);
            self.first_heading.get_or_insert(name);
            self.paragraph(&links::all(words).map(|(link, _)| one_line(link)).collect::<Vec<_>>().join("\n"));
        }
    }

    /// Adds `text` as it stands, unless it is blank.
    pub fn paragraph(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.block(text.trim_matches('\n').trim_end());
        }
    }

    /// Adds an item of a list. The outermost has depth 0.
    pub fn item(&mut self, depth: usize, marker: &str, text: &str) {
        if !text.trim().is_empty() {
            if self.in_list {
                self.text.pop();
            }
            self.block(&format!("{}{marker} {}", "  ".repeat(depth.min(8)), text.trim()));
            self.in_list = true;
        }
    }

    /// Adds a table. Its header is the first row that names its columns; those above are its title.
    pub fn table(&mut self, rows: &[Vec<String>]) {
        let filled = |row: &[String]| row.iter().filter(|cell| !cell.trim().is_empty()).count();
        let rows: Vec<&Vec<String>> = rows.iter().filter(|row| filled(row) > 0).collect();
        let is_corner_and_name = |row: &[String]| matches!(row, [corner, _] if corner.trim().is_empty());
        let header = rows.iter().take(3).position(|row| filled(row) > 1 || is_corner_and_name(row)).unwrap_or(0);
        for title in &rows[..header] {
            self.paragraph(&one_line(&title.join(" ")));
        }
        let line = |row: &&Vec<String>| {
            let cells: Vec<String> = row.iter().map(|cell| one_line(cell).replace('|', "\\|")).collect();
            format!("| {} |", cells.join(" | "))
        };
        let mut lines: Vec<String> = rows[header..].iter().map(line).collect();
        if !lines.is_empty() {
            lines.insert(1, format!("|{}", " --- |".repeat(rows[header].len())));
            let start = self.block(&lines.join("\n"));
            self.outline.table(&self.text, start..self.text.len() - 1, &lines[0]);
        }
    }

    /// Says how many rows of the table just added are its header, where that is not one. None if it opens with data.
    pub fn header_rows(&mut self, count: usize) {
        self.outline.header_rows(self.text.trim_end(), count);
    }

    /// Adds the lines of page headers and footers, once each and under no heading. Page numbers are left out.
    pub fn margins(&mut self, lines: &[String]) {
        let is_page_number =
            pattern!(r"(?i)^[\W\s]*(?:page|seite|p\.)?\s*(?:[0-9]{0,3}\s*(?:of|von|/)?\s*[0-9]{0,3})[\W\s]*$");
        let mut kept: Vec<String> = Vec::new();
        for line in lines.iter().map(|line| one_line(line)) {
            if !is_page_number.is_match(&line) && !kept.contains(&line) && !self.text.contains(&line) {
                kept.push(line);
            }
        }
        if !kept.is_empty() {
            self.leave_headings();
            self.paragraph(&format!("Page header and footer: {}", kept.join("\n")));
        }
    }

    /// Runs `write`, and puts `>` before each line of its quotations, and of all from the byte `tail` of its text.
    pub fn marking_quotes<T>(&mut self, tail: Option<usize>, write: impl FnOnce(&mut Self) -> T) -> T {
        self.tail = Some(tail.map_or(usize::MAX, |tail| self.text.len() + tail));
        let result = write(self);
        self.tail = None;
        result
    }

    pub fn open_quote(&mut self) {
        self.open_quotes += 1;
    }

    pub fn close_quote(&mut self) {
        self.open_quotes -= 1;
    }

    fn quote_depth(&self) -> usize {
        self.tail.map_or(0, |tail| (self.open_quotes + usize::from(self.text.len() >= tail)).min(8))
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Says where the text that follows is.
    pub fn locate(&mut self, locator: Locator) {
        self.outline.locate(&self.text, locator);
    }

    pub fn leave_headings(&mut self) {
        self.outline.leave_headings(&self.text);
    }

    pub fn letters(&self) -> usize {
        loss::letters(&links::unlinked(&self.text))
    }

    /// Whether it has the address of each link that `other` has.
    pub fn has_links_of(&self, other: &Self) -> bool {
        links::all(&other.text).take(1000).all(|(_, address)| self.text.contains(address.trim_end_matches(['/', '…'])))
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn first_heading(&self) -> &str {
        self.first_heading.as_deref().unwrap_or_default()
    }

    pub fn start_page(&mut self) {
        self.page_starts.push(self.text.len());
    }

    /// The document. Without a `title`, an opening heading of level 1 serves.
    pub fn finish(mut self, title: &str, warnings: Vec<String>) -> Contents {
        self.text.pop();
        for start in &mut self.page_starts {
            *start = self.text.len().min(*start);
        }
        let (heading, sections) = self.outline.finish(&self.text);
        let title = if title.trim().is_empty() { heading } else { one_line(&links::unlinked(title)) };
        let body = Body { text: self.text, sections, page_starts: self.page_starts };
        Contents::whole_file(Fields { title, ..Fields::default() }, body, warnings)
    }

    /// Adds `text` and a blank line, and says where it starts.
    fn block(&mut self, text: &str) -> usize {
        let start = self.text.len();
        for line in text.split_inclusive('\n') {
            self.text.push_str(&"> ".repeat(self.quote_depth()));
            self.text.extend(line.chars().filter(|&c| {
                (!c.is_control() || matches!(c, '\n' | '\t')) && !matches!(c, '\u{ad}' | '\u{200b}' | '\u{feff}')
            }));
        }
        self.text.push_str("\n\n");
        self.in_list = false;
        start
    }
}

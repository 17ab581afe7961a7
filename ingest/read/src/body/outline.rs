//! Cuts a text into sections, given its headings and tables in order.

use std::ops::Range;

use pincite_core::document::{Locator, Section};

/// A table up to this size fits a chunk together with some of the prose that explains it.
const SMALL_TABLE_BYTES: usize = 400;

/// Less text than this above a table is its caption, and would mean little as a chunk of its own.
const MAX_CAPTION_BYTES: usize = 200;

/// Every chunk repeats its headings and its table's header, so they must leave it room.
const MAX_HEADING_BYTES: usize = 300;
const MAX_CONTEXT_BYTES: usize = 600;

/// The sections of a text so far. Each call takes the text, which may have grown since the last.
#[derive(Default)]
pub(crate) struct Outline {
    markdown: bool,
    sections: Vec<Section>,
    trail: Vec<(usize, String)>,
    /// Where the text that is in no section yet begins.
    cursor: usize,
    /// The last heading's line and place, while nothing has come under it.
    bare_heading: Option<(Range<usize>, Option<Locator>)>,
    title: Option<String>,
    locator: Option<Locator>,
}

impl Outline {
    pub fn new(markdown: bool) -> Self {
        Self { markdown, ..Self::default() }
    }

    /// Starts a section under the heading that `line` holds. Level 1 is the outermost.
    pub fn heading(&mut self, text: &str, line: Range<usize>, level: usize, name: &str) {
        if name.is_empty() || name.len() > MAX_HEADING_BYTES {
            return;
        }
        self.close(text, line.start, None);
        if self.trail.last().is_some_and(|(above, _)| *above >= level) {
            self.keep_bare_heading(text);
        }
        // "Version 3" is not the title of a text that goes on with "Version 2".
        let shape = |name: &str| name.replace(char::is_numeric, "");
        if level == 1 && self.title.as_deref().is_some_and(|title| title != name && shape(title) == shape(name)) {
            self.title = Some(String::new());
        }
        self.title.get_or_insert_with(|| if level == 1 { name.to_owned() } else { String::new() });
        self.trail.retain(|(above, _)| *above < level);
        self.trail.push((level, name.to_owned()));
        self.cursor = line.end;
        self.bare_heading = Some((line, self.locator.clone()));
    }

    /// Gives a long table a section of its own, whose chunks all carry `header`.
    pub fn table(&mut self, text: &str, table: Range<usize>, header: &str) {
        if table.len() > SMALL_TABLE_BYTES {
            if table.start.saturating_sub(self.cursor) > MAX_CAPTION_BYTES {
                self.close(text, table.start, None);
            }
            self.close(text, table.end, Some(header[..header.floor_char_boundary(MAX_CONTEXT_BYTES)].to_owned()));
        }
    }

    /// Makes the first `count` rows of the table that ends `text` the header that its chunks carry.
    pub fn header_rows(&mut self, text: &str, count: usize) {
        if let Some(table) = self.sections.last_mut().filter(|section| section.bytes.end == text.len()) {
            let rows = text.rsplit("\n\n").next().unwrap_or_default().lines().filter(|row| !row.starts_with("| --- |"));
            let header = rows.take(count).collect::<Vec<_>>().join("\n");
            table.context = (count > 0).then(|| header[..header.floor_char_boundary(MAX_CONTEXT_BYTES)].to_owned());
        }
    }

    /// Leaves `bytes` out of every section.
    pub fn skip(&mut self, text: &str, bytes: Range<usize>) {
        self.close(text, bytes.start, None);
        self.cursor = self.cursor.max(bytes.end);
    }

    /// Ends the section at the end of `text`. What follows is at `locator`.
    pub fn locate(&mut self, text: &str, locator: Locator) {
        self.close(text, text.len(), None);
        self.locator = Some(locator);
    }

    /// Ends the section at the end of `text`. What follows is under none of the headings so far.
    pub fn leave_headings(&mut self, text: &str) {
        self.leave_level(text, 0);
    }

    /// As [`Self::leave_headings`], for those of this level and below.
    pub fn leave_level(&mut self, text: &str, level: usize) {
        self.close(text, text.len(), None);
        self.keep_bare_heading(text);
        self.trail.retain(|(above, _)| *above < level);
    }

    /// The open section's text up to `end`.
    pub fn pending<'t>(&self, text: &'t str, end: usize) -> &'t str {
        text.get(self.cursor..end).unwrap_or_default().trim()
    }

    /// The title, which is the first heading if that has level 1 and is otherwise empty, and the sections.
    pub fn finish(mut self, text: &str) -> (String, Vec<Section>) {
        self.close(text, text.len(), None);
        self.keep_bare_heading(text);
        (self.title.unwrap_or_default(), self.sections)
    }

    fn close(&mut self, text: &str, end: usize, context: Option<String>) {
        if end <= self.cursor {
            return;
        }
        let bytes = trimmed(text, self.cursor..end);
        self.cursor = end;
        // A rule or a closing bracket alone is not worth a chunk.
        if text[bytes.clone()].chars().any(|c| c.is_alphanumeric() || !c.is_ascii()) {
            self.bare_heading = None;
            self.push(bytes, context, self.locator.clone());
        }
    }

    /// A heading with nothing under it is in no trail, so its own line becomes the section.
    fn keep_bare_heading(&mut self, text: &str) {
        if let Some((line, locator)) = self.bare_heading.take() {
            self.push(trimmed(text, line), None, locator);
        }
    }

    fn push(&mut self, bytes: Range<usize>, context: Option<String>, locator: Option<Locator>) {
        let headings = self.trail.iter().map(|(_, name)| name.clone()).collect();
        self.sections.push(Section {
            bytes,
            headings,
            markdown: self.markdown,
            context,
            locator,
            ..Section::default()
        });
    }
}

/// `bytes` without the white space at its ends.
pub(crate) fn trimmed(text: &str, bytes: Range<usize>) -> Range<usize> {
    let rest = text[bytes.clone()].trim_start();
    let start = bytes.end - rest.len();
    start..start + rest.trim_end().len()
}

/// Adds the part of `section` that lies in `bytes` to `sections`, unless it is blank.
pub(crate) fn push_part(sections: &mut Vec<Section>, text: &str, section: &Section, bytes: Range<usize>) {
    let bytes = trimmed(text, bytes);
    if text[bytes.clone()].chars().any(char::is_alphanumeric) {
        sections.push(Section { bytes, ..section.clone() });
    }
}

/// Each line of `text` without its line end, with the bytes that it takes up with it.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    text.split_inclusive('\n').scan(0, |start, line| {
        let bytes = *start..*start + line.len();
        *start = bytes.end;
        Some((bytes, line.trim_end()))
    })
}

//! A document that was read, with the means to find its lines and their headings.

use std::ops::Range;
use std::sync::OnceLock;

use super::lines::{Lines, line_hash};
use crate::catalog::Head;
use crate::document::{Body, Section};

pub struct Text {
    pub head: Head,
    pub body: Body,
    line_ends: OnceLock<Vec<usize>>,
    lines: OnceLock<Lines>,
}

impl Text {
    pub fn new(head: Head, body: Body) -> Self {
        Self { head, body, line_ends: OnceLock::new(), lines: OnceLock::new() }
    }

    fn line_ends(&self) -> &[usize] {
        self.line_ends.get_or_init(|| self.body.text.match_indices('\n').map(|(at, _)| at).collect())
    }

    /// The line that has this byte, from 1.
    pub fn line_of(&self, byte: usize) -> usize {
        self.line_ends().partition_point(|end| *end < byte) + 1
    }

    /// The byte that follows the first `count` lines.
    pub fn after_lines(&self, count: usize) -> usize {
        count.checked_sub(1).map_or(0, |last| self.line_ends().get(last).map_or(self.body.text.len(), |end| end + 1))
    }

    pub fn line_count(&self) -> usize {
        self.body.text.len().checked_sub(1).map_or(0, |last| self.line_of(last))
    }

    /// The bytes of these lines, without the last line's end. Lines past the end stand for the last.
    pub fn bytes_of(&self, (first, last): (usize, usize)) -> Range<usize> {
        let start = self.after_lines(first.min(self.line_count()).saturating_sub(1));
        start..self.body.text[..self.after_lines(last)].trim_end_matches('\n').len().max(start)
    }

    /// The section that has this byte, or else the next one.
    pub fn section_at(&self, byte: usize) -> Option<&Section> {
        self.body.sections.get(self.body.sections.partition_point(|section| section.bytes.end <= byte))
    }

    /// Whether it is one of several documents that its file gives, such as a table's row.
    pub fn is_record(&self) -> bool {
        self.head.source != self.head.file
    }

    /// A section's headings, or its symbol's type and name, without what only names the document.
    pub fn trail<'t>(&self, section: &'t Section) -> Vec<&'t str> {
        match &section.symbol {
            Some(symbol) if symbol.kind == "file" => Vec::new(),
            Some(symbol) => symbol.enclosing_type.iter().chain([&symbol.name]).map(String::as_str).collect(),
            None => {
                let title = self.head.fields.title.trim().to_lowercase();
                section.headings.iter().map(|it| it.trim()).filter(|it| it.to_lowercase() != title).collect()
            }
        }
    }

    pub fn lines(&self) -> &Lines {
        let scope = |section: &Section| match (&self.trail(section)[..], section.headings.first()) {
            ([], None) => 0,
            ([], Some(title)) => line_hash(title.trim()) as u32,
            (trail, _) => line_hash(&trail.join("\n")) as u32,
        };
        self.lines.get_or_init(|| {
            let mut sections = self.body.sections.iter().map(|section| (section, scope(section))).peekable();
            Lines::of(&self.body.text, |byte| {
                while sections.next_if(|(section, _)| section.bytes.end <= byte).is_some() {}
                // A heading's own line comes before its section. A line between two symbols is of neither.
                let own =
                    sections.peek().filter(|(section, _)| section.symbol.is_none() || section.bytes.start <= byte);
                own.map_or(0, |(_, scope)| *scope)
            })
        })
    }
}

//! Markdown by the line, as OpenSpec reads it: only `#` headings count, and a code fence hides them.
//!
//! A full Markdown parser would disagree with the official tool on underlined and indented headings.

#[derive(Debug, Clone, Copy)]
pub(super) struct Line<'a> {
    /// From 1.
    pub number: usize,
    pub text: &'a str,
    /// Inside a code fence, or one of its two marks.
    pub fenced: bool,
}

impl<'a> Line<'a> {
    /// The level and title, if this is a heading.
    pub fn heading(&self) -> Option<(usize, &'a str)> {
        let title = self.text.trim_start_matches('#');
        let level = self.text.len() - title.len();
        (!self.fenced && (1..=6).contains(&level) && title.starts_with(char::is_whitespace))
            .then(|| (level, title.trim()))
    }

    pub fn level(&self) -> Option<usize> {
        self.heading().map(|(level, _)| level)
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }
}

pub(super) fn lines(text: &str) -> Vec<Line<'_>> {
    let mut open: Option<&str> = None;
    let mut lines = Vec::new();
    for (index, text) in text.split('\n').enumerate() {
        let mark = fence_mark(text);
        lines.push(Line { number: index + 1, text, fenced: open.is_some() || mark.is_some() });
        open = match (open, mark) {
            (Some(opening), Some(mark)) if mark.starts_with(opening) && text.trim() == mark => None,
            _ => open.or(mark),
        };
    }
    lines
}

/// The run of three or more backticks or tildes that a line starts with.
pub(super) fn fence_mark(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let mark = line.chars().next().filter(|first| matches!(first, '`' | '~'))?;
    let length = line.len() - line.trim_start_matches(mark).len();
    (length >= 3).then(|| &line[..length])
}

pub(super) fn text_of(lines: &[Line]) -> String {
    lines.iter().map(|line| line.text).collect::<Vec<_>>().join("\n")
}

/// The lines before the first heading of this level or a higher one.
pub(super) fn until_level<'l, 'a>(lines: &'l [Line<'a>], level: usize) -> &'l [Line<'a>] {
    &lines[..lines.iter().position(|line| line.level().is_some_and(|found| found <= level)).unwrap_or(lines.len())]
}

/// What stands under the first heading, of any level, that has this title.
pub(super) fn section<'l, 'a>(lines: &'l [Line<'a>], title: &str) -> Option<&'l [Line<'a>]> {
    lines.iter().enumerate().find_map(|(index, line)| {
        let (level, _) = line.heading().filter(|(_, found)| found.eq_ignore_ascii_case(title))?;
        Some(until_level(&lines[index + 1..], level))
    })
}

/// The outermost headings among these lines, each with what stands under it.
pub(super) fn subsections<'l, 'a>(mut lines: &'l [Line<'a>]) -> Vec<(Line<'a>, &'l [Line<'a>])> {
    let mut found = Vec::new();
    while let Some((line, rest)) = lines.split_first() {
        lines = rest;
        if let Some(level) = line.level() {
            let body = until_level(rest, level);
            found.push((*line, body));
            lines = &rest[body.len()..];
        }
    }
    found
}

/// The first level-one heading.
pub(super) fn title<'a>(lines: &[Line<'a>]) -> Option<&'a str> {
    lines.iter().filter_map(Line::heading).find(|(level, title)| *level == 1 && !title.is_empty()).map(|found| found.1)
}

/// The first paragraph of prose, on one line and cut short.
pub(super) fn summary(lines: &[Line]) -> String {
    let is_prose = |line: &&Line| !line.is_blank() && !line.fenced && line.heading().is_none();
    let paragraph = lines.iter().skip_while(|line| !is_prose(line)).take_while(is_prose);
    shorten(&paragraph.map(|line| line.text.trim()).collect::<Vec<_>>().join(" "), 160)
}

pub(super) fn shorten(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let start = &text[..text.floor_char_boundary(max_bytes)];
    format!("{}…", start.rsplit_once(' ').filter(|(words, _)| words.len() > max_bytes / 2).map_or(start, |cut| cut.0))
}

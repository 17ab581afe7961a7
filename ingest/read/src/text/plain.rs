//! Reads plain text. reStructuredText and AsciiDoc are plain text too, cut at their headings.

use pincite_core::document::{Body, Fields};

use crate::body::outline::{Outline, lines};
use crate::contents::Contents;
use crate::pattern;

pub(crate) fn read_plain(text: String) -> Contents {
    finish(text, Outline::new(false))
}

/// A heading is a line over a row of one punctuation mark. Levels go by the order in which the styles first appear.
pub(crate) fn read_rst(text: String) -> Contents {
    let is_rule = |line: &str| {
        line.len() >= 3
            && line.starts_with(|c: char| c.is_ascii_punctuation())
            && line.bytes().all(|byte| byte == line.as_bytes()[0])
    };
    let mut outline = Outline::new(false);
    let mut styles = Vec::new();
    let lines: Vec<_> = lines(&text).collect();
    let (mut next_free, mut outermost) = (0, 0);
    for at in 1..lines.len() {
        let ((name_bytes, name), (rule_bytes, rule)) = (&lines[at - 1], &lines[at]);
        if at <= next_free || !is_rule(rule) || name.is_empty() || is_rule(name) {
            continue;
        }
        let above = (at >= next_free + 2).then(|| &lines[at - 2]);
        let overline = above.filter(|(_, line)| line == rule);
        if overline.is_none() && (name.starts_with(' ') || above.is_some_and(|(_, line)| !line.is_empty())) {
            continue;
        }
        let style = (rule.as_bytes()[0], overline.is_some());
        if !styles.contains(&style) {
            styles.push(style);
        }
        let level = styles.iter().take_while(|known| **known != style).count() + 1;
        let start = overline.map_or(name_bytes.start, |(bytes, _)| bytes.start);
        outline.heading(&text, start..rule_bytes.end, level, name.trim());
        outermost += usize::from(level == 1);
        next_free = at + 1;
    }
    let mut contents = finish(text, outline);
    // As in Docutils, only a heading with no siblings is the document's title.
    for document in contents.documents.iter_mut().filter(|_| outermost > 1) {
        document.fields.title.clear();
    }
    contents
}

/// A heading starts with one `=` a level, outside the blocks that lines such as `----` fence off.
pub(crate) fn read_asciidoc(text: String) -> Contents {
    let mut outline = Outline::new(false);
    let mut fence = None;
    for (bytes, line) in lines(&text) {
        if let Some(open) = fence {
            fence = (line != open).then_some(open);
        } else if pattern!(r"^(?:-{4,}|\.{4,}|/{4,}|\+{4,})$").is_match(line) {
            fence = Some(line);
        } else if let Some(found) = pattern!(r"^(={1,6})\s+(.+)").captures(line) {
            outline.heading(&text, bytes, found[1].len(), &found[2]);
        }
    }
    finish(text, outline)
}

fn finish(text: String, outline: Outline) -> Contents {
    let (title, sections) = outline.finish(&text);
    Contents::whole_file(
        Fields { title, ..Fields::default() },
        Body { text, sections, page_starts: Vec::new() },
        Vec::new(),
    )
}

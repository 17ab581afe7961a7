//! Reads Markdown and MDX into the sections that a renderer would show.

use std::ops::Range;

use pincite_core::document::{Body, Section};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::{front_matter, obsidian};
use crate::body::outline::{Outline, push_part};
use crate::body::paper;
use crate::body::words::one_line;
use crate::contents::Contents;
use crate::pattern;

/// After this much text, a section's last block may become a chunk of its own.
const FULL_CHUNK_BYTES: usize = 500;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Plain,
    Mdx,
    Excalidraw,
}

pub(crate) fn read(text: String, dialect: Dialect) -> Contents {
    let header = front_matter::read(&text);
    let is_drawing = header.fields.metadata.contains_key("excalidraw-plugin") || text.contains("\n```compressed-json");
    let mut outline = Outline::new(true);
    outline.skip(&text, 0..header.end);
    let tags = find_blocks(&text, header.end, if is_drawing { Dialect::Excalidraw } else { dialect }, &mut outline);
    let (title, body) = outline.finish(&text);
    // Where the body is at most headings, the front matter is the note.
    let is_heading = |section: &Section| pattern!(r"^#+ [^\n]*$").is_match(&text[section.bytes.clone()]);
    let is_all = !is_drawing && body.iter().all(is_heading);
    let mut sections = Vec::new();
    for bytes in if is_all { vec![header.content.clone()] } else { header.prose(&text) } {
        push_part(&mut sections, &text, &Section::default(), bytes);
    }
    sections.extend(body);
    let mut fields = header.fields;
    front_matter::add_field(&mut fields, "tags", tags);
    if fields.title.is_empty() {
        fields.title = title;
    }
    paper::describe(&mut fields, &text[header.end..], &paper::Claims::default());
    Contents::whole_file(fields, Body { text, sections, page_starts: Vec::new() }, header.warnings)
}

/// Outlines `text` from `start` on, and gives its inline tags.
pub(crate) fn find_blocks(text: &str, start: usize, dialect: Dialect, outline: &mut Outline) -> Vec<String> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES | Options::ENABLE_STRIKETHROUGH;
    let mut events = Parser::new_ext(&text[start..], options).into_offset_iter();
    let (mut depth, mut in_code, mut tags) = (0, false, Vec::new());
    while let Some((event, bytes)) = events.next() {
        let bytes = start + bytes.start..start + bytes.end;
        let source = &text[bytes.clone()];
        if matches!(event, Event::Text(_) | Event::Start(Tag::Heading { .. })) && !in_code {
            for tag in obsidian::tags(text, bytes.clone()) {
                if tags.len() < front_matter::MAX_INLINE_TAGS && !tags.iter().any(|known| known == tag) {
                    tags.push(tag.to_owned());
                }
            }
        }
        in_code = matches!(event, Event::Start(Tag::CodeBlock(_))) || in_code && matches!(event, Event::Text(_));
        match event {
            Event::Start(_) if depth == 0 && is_left_out(text, bytes.clone(), dialect, outline) => {
                outline.skip(text, bytes);
                depth += 1;
            }
            // A heading inside a quotation, a list item or a callout does not govern the text after that block.
            Event::Start(Tag::Heading { level, .. }) if depth == 0 && !titles_callout(&text[..bytes.start]) => {
                let name = heading_text(events.by_ref().map(|(event, _)| event));
                outline.heading(text, bytes, level as usize, &name);
            }
            Event::Start(tag) => {
                match tag {
                    Tag::Table(_) => outline.table(text, bytes, source.lines().next().unwrap_or_default().trim()),
                    Tag::HtmlBlock if depth == 0 => find_html_headings(text, bytes.start, source, outline),
                    _ => {}
                }
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    tags
}

/// Whether a block is a program's, or only shows other files where it could become a passage of its own.
fn is_left_out(text: &str, bytes: Range<usize>, dialect: Dialect, outline: &Outline) -> bool {
    let block = &text[bytes.clone()];
    if obsidian::is_embeds(block) {
        let (before, after) = (outline.pending(text, bytes.start), text[bytes.end..].trim_start());
        let is_last = after.is_empty() || after.starts_with(['#', '!']);
        return !before.contains(char::is_alphanumeric) || is_last && before.len() > FULL_CHUNK_BYTES;
    }
    match dialect {
        Dialect::Plain => false,
        Dialect::Mdx => is_script(block),
        Dialect::Excalidraw => obsidian::is_drawing_data(block),
    }
}

/// Whether a heading after this text is the title of one of Quarto's callouts.
fn titles_callout(before: &str) -> bool {
    before.trim_end().rsplit('\n').next().is_some_and(|line| line.starts_with(":::") && line.contains("callout"))
}

/// Takes the events up to the heading's end, and gives its words without markup or a `{#anchor}`.
fn heading_text<'a>(events: impl Iterator<Item = Event<'a>>) -> String {
    let mut name = String::new();
    let mut pictures = 0;
    for event in events {
        match event {
            Event::End(TagEnd::Heading(_)) => break,
            Event::Start(Tag::Image { .. }) => pictures += 1,
            Event::End(TagEnd::Image) => pictures -= 1,
            Event::Text(words) | Event::Code(words) if pictures == 0 => name.push_str(&words),
            Event::SoftBreak | Event::HardBreak => name.push(' '),
            _ => {}
        }
    }
    one_line(&pattern!(r"\{[#:][^}]*\}|\s\{(?:-|\.[a-z][^}]*)\}\s*$").replace_all(&name, ""))
}

/// READMEs centre their title with `<h1 align="center">`.
fn find_html_headings(text: &str, start: usize, block: &str, outline: &mut Outline) {
    if pattern!(r"(?i)^\s*<(?:!--|pre|script|style|textarea)").is_match(block) {
        return;
    }
    for found in pattern!(r"(?is)<h([1-6])(?:\s[^>]*)?>(.*?)</h[1-6]>").captures_iter(block) {
        let whole = found.get_match();
        let fragment = scraper::Html::parse_fragment(&found[2][..found[2].floor_char_boundary(2000)]);
        let name = one_line(&fragment.root_element().text().collect::<String>());
        outline.heading(text, start + whole.start()..start + whole.end(), found[1].parse().unwrap_or(1), &name);
    }
}

fn is_script(paragraph: &str) -> bool {
    pattern!(r#"^(?:import\s[^\n]*["'{]|export\s+(?:const|let|default|function|\{))"#).is_match(paragraph)
}

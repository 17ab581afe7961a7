//! Reads Markdown and MDX into the sections that a renderer would show.

use pincite_core::document::Body;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::contents::Contents;
use crate::front_matter;
use crate::outline::Outline;
use crate::pattern::pattern;
use crate::words::one_line;

pub(super) fn read(text: String, is_mdx: bool) -> Contents {
    let header = front_matter::read(&text);
    let mut outline = Outline::new(true);
    outline.skip(&text, 0..header.end);
    find_blocks(&text, header.end, is_mdx, &mut outline);
    let (title, sections) = outline.finish(&text);
    let mut fields = header.fields;
    if fields.title.is_empty() {
        fields.title = title;
    }
    Contents::whole_file(fields, Body { text, sections, page_starts: Vec::new() }, header.warnings)
}

fn find_blocks(text: &str, start: usize, is_mdx: bool, outline: &mut Outline) {
    let options = Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES | Options::ENABLE_STRIKETHROUGH;
    let mut events = Parser::new_ext(&text[start..], options).into_offset_iter();
    let mut depth = 0;
    while let Some((event, bytes)) = events.next() {
        let bytes = start + bytes.start..start + bytes.end;
        let source = &text[bytes.clone()];
        match event {
            // A heading inside a quotation or a list item does not govern the text after that block.
            Event::Start(Tag::Heading { level, .. }) if depth == 0 => {
                let name = heading_text(events.by_ref().map(|(event, _)| event));
                outline.heading(text, bytes, level as usize, &name);
            }
            Event::Start(tag) => {
                match tag {
                    Tag::Table(_) => outline.table(text, bytes, source.lines().next().unwrap_or_default().trim()),
                    Tag::HtmlBlock if depth == 0 => find_html_headings(text, bytes.start, source, outline),
                    Tag::Paragraph if depth == 0 && is_mdx && is_script(source) => outline.skip(text, bytes),
                    _ => {}
                }
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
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
    one_line(&pattern!(r"\{[#:][^}]*\}").replace_all(&name, ""))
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

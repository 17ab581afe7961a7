//! What OpenDocument's texts and workbooks share: the package, the styles, and the words of a paragraph.

use std::collections::HashMap;

use roxmltree::Node;

use super::archive::{Archive, encrypted};
use super::xml::{attribute, child, find};
use crate::body::links::linked;
use crate::body::words::{mark_raised, push_struck};
use crate::contents::ReadError;

/// The source of the part that holds the text.
pub(crate) fn content(archive: &mut Archive) -> Result<String, ReadError> {
    if archive.part("META-INF/manifest.xml")?.is_some_and(|manifest| manifest.contains(":encryption-data")) {
        return Err(encrypted());
    }
    archive.part("content.xml")?.ok_or_else(|| archive.lacks_content())
}

/// A warning if `body` has charts or formulas. Saved with the `extension` of Office, it would have them read.
pub(crate) fn unread_objects(body: Node, extension: &str) -> Option<String> {
    let has_objects = !find(body, &["object"]).is_empty();
    has_objects.then(|| format!("its charts and formulas were not read; save it as {extension} to have them"))
}

/// How many times something is repeated or spanned.
pub(crate) fn count(node: Node, name: &str) -> usize {
    attribute(node, name).and_then(|count| count.parse::<u32>().ok()).unwrap_or(1).max(1) as usize
}

pub(crate) struct Styles<'a>(HashMap<&'a str, Node<'a, 'a>>);

impl<'a> Styles<'a> {
    /// The styles in these parts. A later part's replace those of the same name.
    pub fn new(parts: &[Node<'a, 'a>]) -> Self {
        let lists = parts.iter().flat_map(Node::children).filter(|node| node.tag_name().name().ends_with("styles"));
        Self(
            lists
                .flat_map(|list| list.children())
                .filter_map(|style| Some((attribute(style, "name")?, style)))
                .collect(),
        )
    }

    /// The node's style, and those that it is based on.
    pub fn of(&self, node: Node) -> impl Iterator<Item = Node<'a, 'a>> {
        let own = attribute(node, "style-name").and_then(|name| self.0.get(name).copied());
        // Styles can be based on each other in a ring.
        std::iter::successors(own, |style| self.0.get(attribute(*style, "parent-style-name")?).copied()).take(16)
    }

    pub fn is_bold(&self, node: Node) -> bool {
        self.property(node, "font-weight") == Some("bold")
    }

    pub fn is_struck(&self, node: Node) -> bool {
        self.strike(node) == Some(true)
    }

    /// Whether the node's style strikes text out, if it says. LibreOffice may give only the line's type.
    fn strike(&self, node: Node) -> Option<bool> {
        let line = ["text-line-through-style", "text-line-through-type"].iter().find_map(|it| self.property(node, it));
        line.map(|line| line != "none")
    }

    /// A paragraph's words without those of its frames. `cite` gives the mark for each footnote.
    pub fn words<'n>(&self, paragraph: Node<'n, 'n>, cite: &mut dyn FnMut(Node<'n, 'n>) -> String) -> String {
        let mut words = String::new();
        self.write(paragraph, &mut words, false, cite);
        words.trim().to_owned()
    }

    fn write<'n>(
        &self,
        parent: Node<'n, 'n>,
        words: &mut String,
        is_struck: bool,
        cite: &mut dyn FnMut(Node<'n, 'n>) -> String,
    ) {
        if self.property(parent, "display") == Some("none") || child(parent, "hidden-paragraph").is_some_and(is_hidden)
        {
            return;
        }
        let is_struck = self.strike(parent).unwrap_or(is_struck);
        if self
            .property(parent, "text-position")
            .is_some_and(|height| !height.starts_with(['0', '-']) && !height.starts_with("sub"))
        {
            mark_raised(words, parent.text().unwrap_or_default());
        }
        for node in parent.children() {
            match node.tag_name().name() {
                _ if node.is_text() => {
                    push_struck(words, &node.text().unwrap_or_default().replace('\n', " "), is_struck);
                }
                "s" => words.push_str(&" ".repeat(count(node, "c").min(80))),
                "tab" => words.push('\t'),
                "line-break" => words.push('\n'),
                "note" => words.push_str(&cite(node)),
                "annotation" | "ruby-text" | "number" => {}
                _ if is_shape(node) || is_hidden(node) => {}
                "a" => {
                    let mut label = String::new();
                    self.write(node, &mut label, is_struck, cite);
                    words.push_str(&linked(&label, attribute(node, "href").unwrap_or_default()));
                }
                _ => self.write(node, words, is_struck, cite),
            }
        }
    }

    pub fn property(&self, node: Node, name: &str) -> Option<&'a str> {
        self.of(node).find_map(|style| attribute(child(style, "text-properties")?, name))
    }
}

/// Whether it is a section, a shape or a field that is not shown.
pub(crate) fn is_hidden(node: Node) -> bool {
    attribute(node, "display") == Some("none") || attribute(node, "is-hidden") == Some("true")
}

/// Whether it is a frame or a shape, whose paragraphs are no part of the one that anchors it.
pub(crate) fn is_shape(node: Node) -> bool {
    node.tag_name().namespace().is_some_and(|namespace| namespace.ends_with(":drawing:1.0"))
}

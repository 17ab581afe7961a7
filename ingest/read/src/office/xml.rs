//! Looks into the XML of office documents.
//!
//! Names are matched without their namespace, which differs between strict and transitional documents.

use roxmltree::{Document, Node, ParsingOptions};

use crate::body::loss;
use crate::contents::{ReadError, damaged};
use crate::limits;

pub(crate) fn parse(source: &str) -> Result<Document<'_>, ReadError> {
    // The parser recurses, so the depth is checked before it starts.
    let mut depth = 0_usize;
    for tag in source.split('<').skip(1) {
        if tag.starts_with('/') {
            depth = depth.saturating_sub(1);
        } else if !tag.starts_with(['?', '!']) && !tag.contains("/>") {
            depth += 1;
        }
        if depth > limits::MAX_NESTING {
            return Err(limits::too_deep());
        }
    }
    Document::parse_with_options(source, ParsingOptions { allow_dtd: true, ..ParsingOptions::default() })
        .map_err(damaged)
}

/// The outermost elements with one of `names` under `parent`, through links, fields and other wrappers.
pub(crate) fn find<'a>(parent: Node<'a, 'a>, names: &[&str]) -> Vec<Node<'a, 'a>> {
    let mut found = Vec::new();
    for node in parent.children().filter(Node::is_element) {
        match node.tag_name().name() {
            name if names.contains(&name) => found.push(node),
            // Deleted text, and the second copy of a drawing that is kept for older programs.
            "del" | "moveFrom" | "Fallback" | "pPr" | "rPr" => {}
            _ => found.extend(find(node, names)),
        }
    }
    found
}

/// How many letters the runs of Office text under `parent` have.
pub(crate) fn letters(parent: Node) -> usize {
    find(parent, &["t"]).iter().filter_map(Node::text).map(loss::letters).sum()
}

/// The id of the link to another part. An `id` with no namespace is the element's own.
pub(crate) fn link_id<'a>(node: Node<'a, 'a>) -> Option<&'a str> {
    node.attributes().find(|it| it.name() == "id" && it.namespace().is_some()).map(|it| it.value())
}

pub(crate) fn child<'a>(parent: Node<'a, 'a>, name: &str) -> Option<Node<'a, 'a>> {
    parent.children().find(|node| node.tag_name().name() == name)
}

pub(crate) fn attribute<'a>(node: Node<'a, 'a>, name: &str) -> Option<&'a str> {
    node.attributes().find(|attribute| attribute.name() == name).map(|attribute| attribute.value())
}

/// The `val` of the element at the end of `path`.
pub(crate) fn property<'a>(parent: Node<'a, 'a>, path: &[&str]) -> Option<&'a str> {
    attribute(path.iter().try_fold(parent, |node, name| child(node, name))?, "val")
}

/// Whether a run's or a style's switch, such as `b` for bold, is on. `None` when it is not set.
pub(crate) fn switch(parent: Node, name: &str) -> Option<bool> {
    let element = child(child(parent, "rPr")?, name)?;
    Some(!matches!(attribute(element, "val"), Some("0" | "false" | "off")))
}

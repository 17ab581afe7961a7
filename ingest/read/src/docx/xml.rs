//! Looks into Word's XML.
//!
//! Names are matched without their namespace, which differs between strict and transitional documents.

use roxmltree::Node;

pub(super) fn child<'a>(parent: Node<'a, 'a>, name: &str) -> Option<Node<'a, 'a>> {
    parent.children().find(|node| node.tag_name().name() == name)
}

pub(super) fn attribute<'a>(node: Node<'a, 'a>, name: &str) -> Option<&'a str> {
    node.attributes().find(|attribute| attribute.name() == name).map(|attribute| attribute.value())
}

/// The `val` of the element at the end of `path`.
pub(super) fn setting<'a>(parent: Node<'a, 'a>, path: &[&str]) -> Option<&'a str> {
    attribute(path.iter().try_fold(parent, |node, name| child(node, name))?, "val")
}

/// Whether a run's or a style's switch, such as `b` for bold, is on. `None` when it is not set.
pub(super) fn switch(parent: Node, name: &str) -> Option<bool> {
    let element = child(child(parent, "rPr")?, name)?;
    Some(!matches!(attribute(element, "val"), Some("0" | "false" | "off")))
}

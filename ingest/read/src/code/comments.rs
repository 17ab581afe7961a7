//! Turns doc comments and docstrings into plain text.

use tree_sitter::Node;

use crate::pattern;

const MAX_DOC_BYTES: usize = 2000;

pub(super) fn is_comment(node: Node) -> bool {
    node.kind().ends_with("comment")
}

/// Whether a comment speaks of the file or the module, not of what follows it.
pub(super) fn is_inner(comment: &str) -> bool {
    comment.starts_with("//!") || comment.starts_with("/*!") || comment.starts_with("#!")
}

/// Whether the comments that open a file are its licence, which every file repeats and nobody looks for.
pub(super) fn is_licence(comment: &str) -> bool {
    pattern!(r"(?i)copyright\s+(?:\(c\)|©|[0-9])|spdx-license|licensed under|all rights reserved").is_match(comment)
}

/// The words of `comments`, without comment marks or C#'s XML tags.
pub(super) fn plain(comments: &[&str]) -> Option<String> {
    let marks = pattern!(r"^\s*(?:/\*+!?|//+!?|\#+|\*+/?)\s?|\s*\*+/\s*$");
    let lines = comments.iter().flat_map(|comment| comment.lines()).map(|line| marks.replace_all(line, ""));
    let mut text = lines.collect::<Vec<_>>().join("\n");
    if pattern!(r"<(?:summary|inheritdoc|param|returns|remarks)").is_match(&text) {
        let names = pattern!(r#"<\w+\s+(?:cref|name|langword)="(?:\w:)?([^"]*)"\s*(?:/>|(>))"#);
        let spelled = |found: &regex::Captures| format!("{}{}", &found[1], found.get(2).map_or("", |_| ": "));
        text = pattern!(r"</?\w+[^<>]*>").replace_all(&names.replace_all(&text, spelled), "").into_owned();
        text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&");
    }
    tidy(&text)
}

/// The string that opens a Python module, class or function.
pub(super) fn docstring(text: &str, body: Node) -> Option<String> {
    let mut first = body.named_children(&mut body.walk()).find(|node| !is_comment(*node))?;
    if first.kind() == "expression_statement" {
        first = first.named_child(0)?;
    }
    let written = text.get(first.byte_range()).filter(|_| first.kind() == "string")?;
    tidy(written.trim_start_matches(char::is_alphabetic).trim_matches(['"', '\'']))
}

fn tidy(text: &str) -> Option<String> {
    let text = text.lines().map(str::trim).collect::<Vec<_>>().join("\n");
    let text = text.trim();
    text.chars().any(char::is_alphanumeric).then(|| text[..text.floor_char_boundary(MAX_DOC_BYTES)].to_owned())
}

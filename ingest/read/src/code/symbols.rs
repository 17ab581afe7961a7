//! Walks a syntax tree and gives each byte of the file to the innermost definition around it.

use std::ops::Range;

use pincite_core::document::{Section, Symbol};
use tree_sitter::Node;

use super::comments;
use super::grammar::{Definition, Role, role};
use crate::body::outline::trimmed;
use crate::body::words::one_line;
use crate::language::Language;
use crate::pattern;

/// Definitions nested deeper stay part of the one around them.
const MAX_DEPTH: usize = 32;
const MAX_SIGNATURE_BYTES: usize = 400;

/// The definitions under `root`, and the sections that cover them. Code outside them all belongs to `file`.
pub(super) fn find(language: Language, text: &str, root: Node, mut file: Symbol) -> (Vec<Symbol>, Vec<Section>) {
    let source = |node: Node| text.get(node.byte_range()).unwrap_or_default();
    let opening: Vec<Node> = root
        .children(&mut root.walk())
        .skip_while(|node| node.kind() == "php_tag")
        .take_while(|node| comments::is_comment(*node))
        .collect();
    file.doc = match language {
        Language::Python => comments::docstring(text, root),
        _ => comments::plain(
            &opening.iter().map(|node| source(*node)).filter(|line| line.starts_with("//!")).collect::<Vec<_>>(),
        ),
    };
    (file.first_line, file.last_line) = (1, text.lines().count());
    let scope = Scope { namespace: file.namespace.clone(), enclosing_type: None, owner: 0, depth: 0 };
    let mut walk = Walk { language, text, symbols: vec![file], sections: Vec::new(), cursor: 0 };
    let together = 1 + opening.windows(2).take_while(|pair| adjoins(pair[0], pair[1])).count();
    if let Some(last) = opening.get(together - 1)
        && last.next_sibling().is_some_and(|next| !adjoins(*last, next))
        && opening[..together].iter().any(|node| comments::is_licence(source(*node)))
    {
        walk.skip(last.end_byte());
    }
    walk.statements(root, scope);
    walk.give(text.len(), 0);
    // A file of nothing but imports is still a document that can be found.
    if walk.sections.is_empty() {
        walk.cursor = 0;
        walk.give(text.len(), 0);
    }
    (walk.symbols.split_off(1), walk.sections)
}

#[derive(Clone)]
struct Scope {
    namespace: Option<String>,
    enclosing_type: Option<String>,
    /// The index of the symbol that gets the text between definitions.
    owner: usize,
    depth: usize,
}

struct Walk<'a> {
    language: Language,
    text: &'a str,
    symbols: Vec<Symbol>,
    sections: Vec<Section>,
    /// Where the text that nobody has yet begins.
    cursor: usize,
}

impl Walk<'_> {
    fn statements(&mut self, parent: Node, mut scope: Scope) {
        scope.depth += 1;
        if scope.depth > MAX_DEPTH {
            return;
        }
        // The comments and attributes straight above the next statement.
        let mut lead: Vec<Node> = Vec::new();
        // Ruby puts the comments that open a body in front of its node.
        let last = (self.language == Language::Ruby).then(|| parent.prev_named_sibling()).flatten();
        let before = std::iter::successors(last, Node::prev_named_sibling);
        let mut nodes: Vec<Node> = before.take_while(|node| comments::is_comment(*node)).collect();
        nodes.reverse();
        nodes.extend(parent.named_children(&mut parent.walk()));
        for node in nodes {
            if lead.last().is_some_and(|last| comments::is_comment(*last) && !adjoins(*last, node)) {
                lead.clear();
            }
            if comments::is_comment(node) || is_attribute(node) {
                if is_attribute(node) || self.starts_line(node) && !comments::is_inner(self.source(node)) {
                    lead.push(node);
                }
                continue;
            }
            self.statement(node, &lead, &mut scope);
            lead.clear();
        }
    }

    fn statement(&mut self, node: Node, lead: &[Node], scope: &mut Scope) {
        let start = lead.first().unwrap_or(&node).start_byte();
        match role(self.language, self.text, node, scope.enclosing_type.is_some()) {
            Role::Definition(definition) => {
                self.give(start, scope.owner);
                let owner = self.symbols.len();
                self.symbols.push(self.symbol(node, lead, &definition, scope));
                if let Some(body) = definition.body.filter(|_| definition.is_container(self.language)) {
                    let inner = if definition.kind == "module" {
                        Scope {
                            namespace: Some(self.namespace(scope, definition.name)),
                            enclosing_type: None,
                            owner,
                            ..*scope
                        }
                    } else {
                        Scope { enclosing_type: Some(definition.name), owner, ..scope.clone() }
                    };
                    self.statements(body, inner);
                }
                self.give(self.end_with_remark(node), owner);
            }
            Role::Namespace(name, body) => {
                let namespace = Some(self.namespace(scope, name));
                let is_the_files = matches!(
                    self.language,
                    Language::CSharp | Language::Go | Language::Java | Language::Kotlin | Language::Php
                );
                if self.symbols[0].namespace.is_none() && is_the_files {
                    self.symbols[0].namespace.clone_from(&namespace);
                }
                if let Some(body) = body {
                    let opening = body.children(&mut body.walk()).find(|token| matches!(token.kind(), "{" | ";"));
                    self.skip_header(node, lead, opening.unwrap_or(body).start_byte() + 1, scope);
                    self.statements(body, Scope { namespace, ..scope.clone() });
                } else {
                    self.skip_header(node, lead, node.end_byte(), scope);
                    scope.namespace = namespace;
                }
            }
            Role::Members(name, body) if body.named_child_count() > 0 => {
                self.skip_header(node, lead, body.start_byte() + 1, scope);
                self.statements(body, Scope { enclosing_type: Some(name), ..scope.clone() });
            }
            Role::Group(body) => self.statements(body, scope.clone()),
            Role::Boilerplate => self.skip_header(node, lead, node.end_byte(), scope),
            Role::Members(..) | Role::Other => {}
        }
    }

    /// The full name of a namespace that opens in `scope`.
    fn namespace(&self, scope: &Scope, name: String) -> String {
        match (&scope.namespace, self.language) {
            // PHP's do not nest: one follows another.
            (None, _) | (_, Language::Php) => name,
            (Some(outer), Language::Rust | Language::Cpp | Language::Ruby) => format!("{outer}::{name}"),
            (Some(outer), _) => format!("{outer}.{name}"),
        }
    }

    fn symbol(&self, node: Node, lead: &[Node], definition: &Definition, scope: &Scope) -> Symbol {
        let above: Vec<&str> =
            lead.iter().filter(|node| comments::is_comment(**node)).map(|node| self.source(*node)).collect();
        let docstring = definition.body.filter(|_| self.language == Language::Python && definition.kind != "constant");
        let first = lead.iter().find(|node| is_attribute(**node)).unwrap_or(&node);
        let file = &self.symbols[0];
        Symbol {
            name: definition.name.clone(),
            kind: definition.kind.into(),
            language: file.language.clone(),
            namespace: scope.namespace.clone(),
            enclosing_type: definition.owner.clone().or(scope.enclosing_type.clone()),
            assembly: file.assembly.clone(),
            signature: self.signature(node, definition.body),
            doc: docstring.and_then(|body| comments::docstring(self.text, body)).or_else(|| comments::plain(&above)),
            first_line: first.start_position().row + 1,
            last_line: last_row(node) + 1,
        }
    }

    fn signature(&self, node: Node, body: Option<Node>) -> String {
        // Java, Kotlin and Swift count annotations among the modifiers.
        let mut walk = node.walk();
        let mut parts = node.children(&mut walk).flat_map(|part| match part.kind() {
            "modifiers" => part.children(&mut part.walk()).filter(|it| !self.source(*it).starts_with('@')).collect(),
            _ => vec![part],
        });
        let first = parts.find(|node| !is_attribute(*node) && !comments::is_comment(*node));
        // Python puts the comments that open a body in front of its node.
        let mut before = body.and_then(|body| body.prev_sibling());
        while let Some(comment) = before.filter(|node| comments::is_comment(*node)) {
            before = comment.prev_sibling();
        }
        let end = before.map(|node| node.end_byte()).or(body.map(|body| body.start_byte())).unwrap_or(node.end_byte());
        let written = self.text.get(first.unwrap_or(node).start_byte()..end).unwrap_or_default();
        let signature = one_line(&written[..written.floor_char_boundary(4 * MAX_SIGNATURE_BYTES)]);
        let signature = signature.replace("( ", "(").replace(", )", ")").replace(" )", ")");
        signature[..signature.floor_char_boundary(MAX_SIGNATURE_BYTES)]
            .trim_end_matches("=>")
            .trim_end_matches([' ', '=', ':', ';', ','])
            .to_owned()
    }

    /// Leaves out an import or an opening line, with its attributes. Its comments stay.
    fn skip_header(&mut self, node: Node, lead: &[Node], end: usize, scope: &Scope) {
        self.give(lead.iter().find(|node| is_attribute(**node)).unwrap_or(&node).start_byte(), scope.owner);
        self.skip(end);
    }

    fn skip(&mut self, end: usize) {
        self.cursor = self.cursor.max(self.text.floor_char_boundary(end));
    }

    /// Makes the text up to `end` a section of the symbol at `owner`.
    fn give(&mut self, end: usize, owner: usize) {
        let start = self.cursor;
        self.skip(end);
        let bytes = trimmed(self.text, start..self.cursor);
        if self.has_substance(bytes.clone()) {
            self.sections.push(Section { bytes, symbol: Some(self.symbols[owner].clone()), ..Section::default() });
        }
    }

    /// Closing brackets, `#region` lines and the bare bones of an `if` or a `try` are not worth a chunk.
    fn has_substance(&self, bytes: Range<usize>) -> bool {
        let filler = pattern!(
            r#"(?x) ^\W*$ | ^\s*\#\s*(?:if|elif|else|endif|region|endregion|pragma|nullable)\b | ^\#!
               | ^\s*(?:try:|else:|pass|except\ \w+:|if\ (?:TYPE_CHECKING|__name__.*):|extern\ "[\w-]+"\ \{|["']use\ \w+["'];?)\s*$"#
        );
        // These languages' licences often touch the first statement, or follow it.
        let text = &self.text[bytes];
        let is_one_comment = text.starts_with("/*") && text.find("*/") == Some(text.len() - 2);
        if matches!(self.language, Language::Java | Language::Kotlin | Language::Php)
            && is_one_comment
            && (comments::is_licence(text) || text.contains("* (c) "))
        {
            return false;
        }
        let own_filler = match self.language {
            Language::C | Language::Cpp => Some(pattern!(
                r#"^\s*(?:#\s*ifn?def\b|(?:public|protected|private):\s*$|(?:extern "C"|namespace) \{\s*$|\};? *//.*namespace)"#
            )),
            Language::Ruby => Some(pattern!(
                r"^\s*(?:end|private|protected|class << self|module [\w:]+|# frozen_string_literal: \w+)\s*$"
            )),
            Language::Kotlin => Some(pattern!(r"^\s*companion object \{\s*$")),
            _ => None,
        };
        !text.lines().all(|line| filler.is_match(line) || own_filler.is_some_and(|own| own.is_match(line)))
    }

    /// The end of `node`, or of a comment that follows on its last line.
    fn end_with_remark(&self, node: Node) -> usize {
        let rest = self.text.get(node.end_byte()..).filter(|_| !self.source(node).ends_with('\n')).unwrap_or_default();
        node.end_byte() + pattern!(r"^[ \t;,]*(?://|\# )[^\n]*").find(rest).map_or(0, |remark| remark.end())
    }

    fn starts_line(&self, node: Node) -> bool {
        let before = self.text.get(..node.start_byte()).unwrap_or_default().trim_end_matches([' ', '\t']);
        before.is_empty() || before.ends_with('\n')
    }

    fn source(&self, node: Node) -> &str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }
}

fn is_attribute(node: Node) -> bool {
    matches!(node.kind(), "attribute_item" | "attribute_list" | "decorator")
}

/// Some grammars count the line end as part of a comment.
fn last_row(node: Node) -> usize {
    let end = node.end_position();
    if end.column == 0 { end.row.saturating_sub(1).max(node.start_position().row) } else { end.row }
}

fn adjoins(above: Node, below: Node) -> bool {
    below.start_position().row <= last_row(above) + 1
}

//! C and C++.

use tree_sitter::Node;

use super::{Definition, Role, Syntax, define, is_upper_case, type_name};
use crate::body::words::one_line;

impl Syntax<'_> {
    pub(super) fn c<'t>(&self, node: Node<'t>) -> Option<Role<'t>> {
        let body = node.child_by_field_name("body");
        let kind = match node.kind() {
            "preproc_include" | "using_declaration" => return Some(Role::Boilerplate),
            "preproc_if" | "preproc_ifdef" | "preproc_elif" | "preproc_else" => return Some(Role::Group(node)),
            "preproc_def" | "preproc_function_def" => {
                // A name with no value is a guard or a switch.
                let Some(value) = node.child_by_field_name("value") else { return Some(Role::Boilerplate) };
                let kind = if node.kind() == "preproc_def" { "constant" } else { "macro" };
                return Some(define(self.field(node, "name")?, kind, Some(value)));
            }
            "linkage_specification" if body?.kind() != "declaration_list" => return self.c(body?),
            "linkage_specification" => return Some(Role::Group(body?)),
            "namespace_definition" => {
                return Some(self.field(node, "name").map_or(Role::Group(body?), |name| Role::Namespace(name, body)));
            }
            "template_declaration" => return self.c(node.named_children(&mut node.walk()).last()?),
            "function_definition" | "declaration" | "field_declaration" => return self.c_declaration(node),
            "type_definition" => {
                let shape = node.child_by_field_name("type")?;
                let body = shape.child_by_field_name("body");
                let name = self.source(declarators(node).last()?).to_owned();
                return Some(define(name, body.and(type_kind(shape)).unwrap_or("type"), body));
            }
            "alias_declaration" | "concept_definition" => "type",
            _ => body.and(type_kind(node))?,
        };
        Some(define(type_name(&self.field(node, "name")?), kind, body))
    }

    fn c_declaration<'t>(&self, node: Node<'t>) -> Option<Role<'t>> {
        let (body, shape) = (node.child_by_field_name("body"), node.child_by_field_name("type"));
        let chain: Vec<Node> = declarators(node).collect();
        let is_function = match chain.as_slice() {
            [.., before, _] if before.kind() == "function_declarator" => true,
            _ => chain.last().is_some_and(|last| body.is_some() && self.source(*last).contains("operator")),
        };
        if !is_function {
            // To the parser, `class EXPORT Name {` is a function `Name` that returns a `class EXPORT`.
            if let (Some(kind), Some(name), Some(_)) = (shape.and_then(type_kind), chain.last(), body) {
                return Some(define(self.source(*name).into(), kind, body));
            }
            return self.c(shape?);
        }
        let (mut name, mut owner) = (*chain.last()?, None);
        while name.kind() == "qualified_identifier" {
            owner = self.field(name, "scope").map(|scope| type_name(&scope));
            name = name.child_by_field_name("name")?;
        }
        let written = one_line(self.source(name));
        let (name, kind) = match name.kind() {
            "operator_name" => (written, "operator"),
            "operator_cast" => (written.split('(').next()?.trim_end().to_owned(), "operator"),
            "destructor_name" => (written, "method"),
            _ if shape.is_none() && (self.function == "method" || owner.is_some()) => {
                ("constructor".into(), "constructor")
            }
            // A macro that is called like a function, such as `GUARDED_BY(lock);`.
            _ if body.is_none() && (shape.is_none() || is_upper_case(&written)) => return None,
            _ => (type_name(&written), if owner.is_some() { "method" } else { self.function }),
        };
        Some(Role::Definition(Definition { name, kind, body, owner }))
    }
}

fn type_kind(node: Node) -> Option<&'static str> {
    ["class", "struct", "union", "enum"].into_iter().find(|kind| node.kind().strip_suffix("_specifier") == Some(kind))
}

/// The pointers, brackets and parameter lists around a declared name, from the outermost in, and then the name.
fn declarators(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(node.child_by_field_name("declarator"), |outer| match outer.kind() {
        "reference_declarator" | "parenthesized_declarator" => outer.named_children(&mut outer.walk()).last(),
        "operator_cast" => None,
        _ => outer.child_by_field_name("declarator"),
    })
}

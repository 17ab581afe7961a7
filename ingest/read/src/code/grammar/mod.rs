//! What each language's syntax nodes mean for an index of symbols.

mod c;
mod jvm;
mod php;
mod ruby;
mod swift;

use tree_sitter::Node;

use crate::body::words::one_line;
use crate::language::Language;

/// What a statement or a member is.
pub(super) enum Role<'t> {
    Definition(Definition<'t>),
    /// A namespace with its body. With none, it holds the rest of the file.
    Namespace(String, Option<Node<'t>>),
    /// Members of a type that is defined elsewhere, as in Rust's `impl`.
    Members(String, Node<'t>),
    /// Statements that count as if they stood in its place, as in Python's `if`.
    Group(Node<'t>),
    /// An import or the like, which nobody searches for.
    Boilerplate,
    Other,
}

pub(super) struct Definition<'t> {
    pub name: String,
    pub kind: &'static str,
    /// Where the signature ends.
    pub body: Option<Node<'t>>,
    /// The type that it names as its own, as a Go method does.
    pub owner: Option<String>,
}

impl Definition<'_> {
    /// Whether its members are symbols of their own.
    pub fn is_container(&self, language: Language) -> bool {
        matches!(self.kind, "class" | "struct" | "record" | "interface" | "trait" | "union" | "object" | "module")
            || self.kind == "enum"
                && matches!(language, Language::Java | Language::Kotlin | Language::Php | Language::Swift)
    }
}

pub(super) fn role<'t>(language: Language, text: &str, node: Node<'t>, in_type: bool) -> Role<'t> {
    let syntax = Syntax { text, function: if in_type { "method" } else { "function" } };
    let role = match language {
        _ if node.is_error() => Some(Role::Group(node)),
        Language::CSharp => syntax.c_sharp(node),
        Language::Rust => syntax.rust(node),
        Language::TypeScript | Language::Tsx | Language::JavaScript => syntax.script(node),
        Language::Python => syntax.python(node),
        Language::Go => syntax.go(node),
        Language::Java => syntax.java(node),
        Language::C | Language::Cpp => syntax.c(node),
        Language::Kotlin => syntax.kotlin(node),
        Language::Ruby => syntax.ruby(node),
        Language::Php => syntax.php(node),
        Language::Swift => syntax.swift(node),
    };
    role.unwrap_or(Role::Other)
}

struct Syntax<'a> {
    text: &'a str,
    /// What a function is called here.
    function: &'static str,
}

impl Syntax<'_> {
    fn c_sharp<'t>(&self, node: Node<'t>) -> Option<Role<'t>> {
        let body = ["body", "accessors", "value"].iter().find_map(|field| node.child_by_field_name(field));
        let kind = match node.kind() {
            "using_directive" | "extern_alias_directive" => return Some(Role::Boilerplate),
            "namespace_declaration" | "file_scoped_namespace_declaration" => {
                return Some(Role::Namespace(self.field(node, "name")?, body.or(Some(node))));
            }
            "extension_declaration" | "extension_body" => {
                return Some(Role::Group(node));
            }
            "global_statement" => return self.c_sharp(node.named_child(0)?),
            "operator_declaration" | "conversion_operator_declaration" => {
                let name = self.field(node, "operator").or_else(|| self.field(node, "type"))?;
                return Some(define(format!("operator {name}"), "operator", body));
            }
            "event_field_declaration" => {
                let variable = child(child(node, "variable_declaration")?, "variable_declarator")?;
                return Some(define(self.field(variable, "name")?, "event", None));
            }
            "indexer_declaration" => return Some(define("this[]".into(), "indexer", body)),
            "destructor_declaration" => return Some(define(format!("~{}", self.field(node, "name")?), "method", body)),
            "class_declaration" => "class",
            "struct_declaration" => "struct",
            "record_declaration" => "record",
            "union_declaration" => "union",
            "interface_declaration" => "interface",
            "enum_declaration" => "enum",
            "delegate_declaration" => "delegate",
            "method_declaration" | "local_function_statement" => self.function,
            // Under the name of its class it would come before the class in a search for that name.
            "constructor_declaration" => return Some(define("constructor".into(), "constructor", body)),
            "property_declaration" => "property",
            "event_declaration" => "event",
            _ => return None,
        };
        Some(define(self.field(node, "name")?, kind, body))
    }

    fn rust<'t>(&self, node: Node<'t>) -> Option<Role<'t>> {
        let body = node.child_by_field_name("body").or(node.child_by_field_name("value"));
        let kind = match node.kind() {
            "mod_item" if body.is_some() => return Some(Role::Namespace(self.field(node, "name")?, body)),
            "use_declaration" | "extern_crate_declaration" | "mod_item" => return Some(Role::Boilerplate),
            "impl_item" => return Some(Role::Members(type_name(&self.field(node, "type")?), body?)),
            "foreign_mod_item" => return Some(Role::Group(body?)),
            "macro_definition" => return Some(define(self.field(node, "name")?, "macro", child(node, "{"))),
            "function_item" | "function_signature_item" => self.function,
            "struct_item" => "struct",
            "enum_item" => "enum",
            "union_item" => "union",
            "trait_item" => "trait",
            "type_item" if self.function == "method" => return Some(Role::Boilerplate),
            "type_item" => "type",
            "const_item" => "constant",
            "static_item" => "variable",
            _ => return None,
        };
        // A tuple struct's fields belong to its signature.
        Some(define(self.field(node, "name")?, kind, body.filter(|body| !body.kind().starts_with("ordered"))))
    }

    /// TypeScript and JavaScript.
    fn script<'t>(&self, node: Node<'t>) -> Option<Role<'t>> {
        let body = node.child_by_field_name("body");
        let kind = match node.kind() {
            "import_statement" => return Some(Role::Boilerplate),
            "export_statement" => {
                return match (node.child_by_field_name("declaration"), node.child_by_field_name("value")) {
                    (Some(declaration), _) => self.script(declaration),
                    (None, Some(value)) => self.value(self.field(value, "name").unwrap_or("default".into()), value),
                    (None, None) => Some(Role::Boilerplate),
                };
            }
            "ambient_declaration" | "expression_statement" => return self.script(node.named_child(0)?),
            "statement_block" => return Some(Role::Group(node)),
            "call_expression" | "unary_expression" | "parenthesized_expression" => return called_at_once(node),
            "internal_module" | "module" => return Some(Role::Namespace(self.field(node, "name")?, Some(body?))),
            "lexical_declaration" | "variable_declaration" if node.named_child_count() == 1 => {
                return self.script_variable(node);
            }
            "assignment_expression" => {
                let target = self.field(node, "left")?.replace(".prototype", "");
                let (owner, name) = target.rsplit_once('.').unwrap_or(("", &target));
                let mut role = self.value(name.into(), node.child_by_field_name("right")?)?;
                if let Role::Definition(definition) = &mut role
                    && definition.kind == "function"
                    && owner.starts_with(char::is_uppercase)
                {
                    (definition.kind, definition.owner) = ("method", Some(owner.into()));
                }
                return Some(role);
            }
            "public_field_definition" | "field_definition" | "pair" => {
                let name = ["name", "property", "key"].iter().find_map(|field| self.field(node, field))?;
                return self.value(name, node.child_by_field_name("value")?);
            }
            "type_alias_declaration" => {
                return Some(define(self.field(node, "name")?, "type", node.child_by_field_name("value")));
            }
            "method_definition" if self.field(node, "name")? == "constructor" => "constructor",
            "method_definition" | "method_signature" | "abstract_method_signature" => "method",
            "function_declaration" | "generator_function_declaration" | "function_signature" => "function",
            "class_declaration" | "abstract_class_declaration" => "class",
            "interface_declaration" => "interface",
            "enum_declaration" => "enum",
            _ => return None,
        };
        Some(define(self.field(node, "name")?, kind, body))
    }

    fn script_variable<'t>(&self, declaration: Node<'t>) -> Option<Role<'t>> {
        let variable = declaration.named_child(0)?;
        let value = variable.child_by_field_name("value")?;
        if self.source(value).starts_with("require(") {
            return Some(Role::Boilerplate);
        }
        let name = self.source(variable.child_by_field_name("name").filter(|name| name.kind() == "identifier")?);
        let kind = if self.source(declaration).starts_with("const") { "constant" } else { "variable" };
        let is_exported = declaration.parent().is_some_and(|parent| parent.kind() == "export_statement");
        self.value(name.into(), value)
            .or_else(|| (is_exported || is_upper_case(name)).then(|| define(name.into(), kind, Some(value))))
    }

    /// A function, a class or an object of methods that is given `name` by an assignment.
    fn value<'t>(&self, name: String, value: Node<'t>) -> Option<Role<'t>> {
        let body = value.child_by_field_name("body");
        let is_method = |member: Node| {
            member.kind() == "method_definition" || member.child_by_field_name("value").is_some_and(is_function)
        };
        match value.kind() {
            "class" => Some(define(name, "class", body)),
            "object" if value.named_children(&mut value.walk()).any(is_method) => {
                Some(define(name, "object", Some(value)))
            }
            // A component or a handler inside `memo(...)` or the like.
            "call_expression" if self.source(value.child_by_field_name("function")?).len() < 30 => {
                let callee = self.field(value, "function")?;
                let inner = value.child_by_field_name("arguments")?.named_child(0).filter(|node| is_function(*node))?;
                let is_wrapper = !callee.contains('.') || callee.starts_with("React.");
                is_wrapper.then(|| define(name, self.function, inner.child_by_field_name("body")))
            }
            _ => is_function(value).then(|| define(name, self.function, body)),
        }
    }

    fn python<'t>(&self, node: Node<'t>) -> Option<Role<'t>> {
        let body = node.child_by_field_name("body");
        match node.kind() {
            "import_statement" | "import_from_statement" | "future_import_statement" => Some(Role::Boilerplate),
            "if_statement" | "elif_clause" | "else_clause" | "try_statement" | "except_clause" | "block" => {
                Some(Role::Group(node))
            }
            "decorated_definition" => self.python(node.child_by_field_name("definition")?),
            "class_definition" => Some(define(self.field(node, "name")?, "class", body)),
            "function_definition" => Some(define(self.field(node, "name")?, self.function, body)),
            "type_alias_statement" => Some(define(type_name(&self.field(node, "left")?), "type", None)),
            "expression_statement" if self.function == "function" => self.python(node.named_child(0)?),
            "assignment" if self.function == "function" => {
                let name = self.field(node, "left").filter(|name| is_upper_case(name))?;
                Some(define(name, "constant", node.child_by_field_name("right")))
            }
            _ => None,
        }
    }

    fn go<'t>(&self, node: Node<'t>) -> Option<Role<'t>> {
        let body = node.child_by_field_name("body");
        match node.kind() {
            "import_declaration" => Some(Role::Boilerplate),
            "package_clause" => Some(Role::Namespace(self.source(node.named_child(0)?).into(), None)),
            "function_declaration" => Some(define(self.field(node, "name")?, "function", body)),
            "method_declaration" => {
                let receiver = node.child_by_field_name("receiver")?.named_child(0)?;
                let owner = self.field(receiver, "type").map(|name| type_name(&name));
                Some(Role::Definition(Definition { name: self.field(node, "name")?, kind: "method", body, owner }))
            }
            "type_declaration" if child(node, "(").is_some() => Some(Role::Group(node)),
            // A block of constants makes sense only as a whole, so it stays with the file.
            "type_declaration" | "const_declaration" | "var_declaration" if child(node, "(").is_none() => {
                self.go(node.named_child(0)?)
            }
            "const_spec" => Some(define(self.field(node, "name")?, "constant", node.child_by_field_name("value"))),
            "var_spec" => Some(define(self.field(node, "name")?, "variable", node.child_by_field_name("value"))),
            "type_spec" | "type_alias" => {
                let shape = node.child_by_field_name("type")?;
                let (kind, body) = match shape.kind() {
                    "struct_type" => ("struct", shape.named_child(0)),
                    "interface_type" => ("interface", child(shape, "{")),
                    _ => ("type", None),
                };
                Some(define(self.field(node, "name")?, kind, body))
            }
            _ => None,
        }
    }

    fn source(&self, node: Node) -> &str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    fn field(&self, node: Node, field: &str) -> Option<String> {
        let name = one_line(self.source(node.child_by_field_name(field)?).trim_matches(['"', '\'']));
        (!name.is_empty() && name.len() <= 300).then_some(name)
    }
}

fn define<'t>(name: String, kind: &'static str, body: Option<Node<'t>>) -> Role<'t> {
    Role::Definition(Definition { name, kind, body, owner: None })
}

fn child<'t>(node: Node<'t>, kind: &str) -> Option<Node<'t>> {
    node.children(&mut node.walk()).find(|child| child.kind() == kind)
}

fn is_function(node: Node) -> bool {
    matches!(node.kind(), "arrow_function" | "function_expression" | "generator_function")
}

/// The statements of `(function () { ... })()`, which older scripts wrap themselves in.
fn called_at_once(mut node: Node<'_>) -> Option<Role<'_>> {
    while matches!(node.kind(), "call_expression" | "unary_expression" | "parenthesized_expression") {
        node = node.named_child(0)?;
    }
    node.child_by_field_name("body").filter(|_| is_function(node)).map(Role::Group)
}

fn is_upper_case(name: &str) -> bool {
    name.len() > 1 && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
}

/// `Store` for `&mut crate::Store<T>` or `*Store[T]`.
fn type_name(written: &str) -> String {
    let bare = written.split(['<', '[']).next().and_then(|path| path.rsplit([':', ' ', '&', '*']).next());
    bare.filter(|name| !name.is_empty()).unwrap_or(written).to_owned()
}

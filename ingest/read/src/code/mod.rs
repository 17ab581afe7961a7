//! Reads source code as symbols, with tree-sitter.

mod comments;
mod grammar;
mod symbols;

use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use pincite_core::document::{Body, Fields, Symbol};
use tree_sitter::{Node, ParseOptions, ParseState, Parser, Point, Tree};

use super::{Contents, Format, ReadError, decode, limits, package, package_of, pattern};

/// People write no lines this long on average. Bundlers do.
const MINIFIED_LINE_BYTES: usize = 500;

/// A language that is read as symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    CSharp,
    Rust,
    TypeScript,
    Tsx,
    JavaScript,
    Python,
    Go,
}

impl Language {
    /// The language of a lower-case extension.
    pub(super) fn of_extension(extension: &str) -> Option<Self> {
        Some(match extension {
            "cs" | "csx" => Self::CSharp,
            "rs" => Self::Rust,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" => Self::Tsx,
            "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript,
            "py" | "pyi" | "pyw" => Self::Python,
            "go" => Self::Go,
            _ => return None,
        })
    }

    fn named(name: &str) -> Option<Self> {
        Self::of_extension(match name.trim().trim_start_matches('.').to_lowercase().as_str() {
            "csharp" | "c#" | "c-sharp" | "c_sharp" => "cs",
            "rust" => "rs",
            "typescript" => "ts",
            "javascript" => "js",
            "python" => "py",
            "golang" => "go",
            extension => extension,
        })
    }

    fn name(self) -> &'static str {
        match self {
            Self::CSharp => "csharp",
            Self::Rust => "rust",
            Self::TypeScript | Self::Tsx => "typescript",
            Self::JavaScript => "javascript",
            Self::Python => "python",
            Self::Go => "go",
        }
    }

    /// `None` when `limit` runs out.
    fn parse(self, source: &str, limit: Duration) -> Option<Tree> {
        // The C# grammar reads one branch of an `#if`, but a build for another platform has the other's symbols.
        if self == Self::CSharp && source.contains("#el") {
            let directive = pattern!(r"(?m)^[ \t]*#[ \t]*(?:if|elif|else|endif)\b.*");
            let every_branch = directive.replace_all(source, |line: &regex::Captures| " ".repeat(line[0].len()));
            let tree = self.parse_as_written(&every_branch, limit)?;
            if !tree.root_node().has_error() {
                return Some(tree);
            }
        }
        self.parse_as_written(source, limit)
    }

    fn parse_as_written(self, source: &str, limit: Duration) -> Option<Tree> {
        let grammar = match self {
            Self::CSharp => tree_sitter_c_sharp::LANGUAGE,
            Self::Rust => tree_sitter_rust::LANGUAGE,
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Self::JavaScript => tree_sitter_javascript::LANGUAGE,
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::Go => tree_sitter_go::LANGUAGE,
        };
        let mut parser = Parser::new();
        parser.set_language(&grammar.into()).expect("the grammar suits this version of tree-sitter");
        let started = Instant::now();
        let mut in_time =
            |_: &ParseState| if started.elapsed() < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
        parser.parse_with_options(
            &mut |at: usize, _: Point| source.as_bytes().get(at..).unwrap_or_default(),
            None,
            Some(ParseOptions::new().progress_callback(&mut in_time)),
        )
    }
}

pub(super) fn read(path: &Path, language: Language, text: String) -> Result<Contents, ReadError> {
    let is_script = matches!(language, Language::JavaScript | Language::TypeScript);
    if is_script && text.len() > 10 * MINIFIED_LINE_BYTES && text.len() / text.lines().count() > MINIFIED_LINE_BYTES {
        return Err(ReadError::Skipped("it is minified or bundled code; index its sources instead".into()));
    }
    let file = file_symbol(path, language);
    let mut fields = Fields::default();
    fields.metadata.insert("language".into(), vec![file.language.clone()]);
    fields.metadata.extend(file.assembly.clone().map(|assembly| ("assembly".into(), vec![assembly])));
    let limit = limits::time_for(text.len());
    let tree = language.parse(&text, limit).ok_or_else(|| limits::too_slow(limit))?;
    let (_, sections) = symbols::find(language, &text, tree.root_node(), file);
    Ok(Contents::whole_file(fields, Body { text, sections, page_starts: Vec::new() }, Vec::new()))
}

/// The symbol of the code that lies outside every definition.
fn file_symbol(path: &Path, language: Language) -> Symbol {
    Symbol {
        name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        kind: "file".into(),
        language: language.name().into(),
        namespace: package::module_of(path, language),
        assembly: package_of(path, Format::Code(language)),
        ..Symbol::default()
    }
}

/// The definitions in a source file, in order. Empty when it is in no known language or cannot be read.
pub fn symbols_of(path: &Path) -> Vec<Symbol> {
    let find = || {
        let format @ Format::Code(language) = Format::of(path)? else { return None };
        path.metadata().ok().filter(|file| file.is_file() && file.len() <= format.max_bytes())?;
        let (text, _) = decode::decode(&std::fs::read(path).ok()?, None).ok()?;
        let tree = language.parse(&text, limits::time_for(text.len()))?;
        Some(symbols::find(language, &text, tree.root_node(), file_symbol(path, language)).0)
    };
    find().unwrap_or_default()
}

/// Whether `source` is well-formed in `language`, which is a name or an extension. `None` for an unknown language.
///
/// The error names the first bad line. In C#, members without a class around them pass too.
pub fn parses(language: &str, source: &str) -> Option<Result<(), String>> {
    let language = Language::named(language)?;
    let source = source.trim_start_matches('\u{feff}');
    let check = |source: &str| {
        let tree = language.parse(source, limits::time_for(source.len())).ok_or("it takes too long to parse")?;
        let Some(bad) = first_error(tree.root_node()) else { return Ok(()) };
        let row = bad.start_position().row;
        let line: String = source.lines().nth(row).unwrap_or_default().trim().chars().take(80).collect();
        let fault = if bad.is_missing() { format!("`{}` is missing", bad.kind()) } else { "syntax error".into() };
        Err(format!("line {}: {fault} in `{line}`", row + 1))
    };
    let as_members = || language == Language::CSharp && check(&format!("class C {{\n{source}\n}}")).is_ok();
    Some(check(source).or_else(|error| if as_members() { Ok(()) } else { Err(error) }))
}

fn first_error(root: Node<'_>) -> Option<Node<'_>> {
    let mut node = Some(root).filter(Node::has_error)?;
    while let Some(child) = node.children(&mut node.walk()).find(Node::has_error) {
        node = child;
    }
    Some(node)
}

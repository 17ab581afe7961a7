//! The programming languages that are read: their names and their grammars.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use tree_sitter::{ParseOptions, ParseState, Parser, Point, Tree};

use crate::pattern;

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
    Java,
    C,
    Cpp,
    Kotlin,
    Ruby,
    Php,
    Swift,
}

/// Each language's names and extensions. The first of each is the usual one.
const SPELLINGS: [(Language, &[&str], &[&str]); 14] = [
    (Language::CSharp, &["csharp", "c#", "c-sharp", "c_sharp"], &["cs", "csx"]),
    (Language::Rust, &["rust"], &["rs"]),
    (Language::TypeScript, &["typescript"], &["ts", "mts", "cts"]),
    (Language::Tsx, &["typescript"], &["tsx"]),
    (Language::JavaScript, &["javascript"], &["js", "jsx", "mjs", "cjs"]),
    (Language::Python, &["python"], &["py", "pyi", "pyw"]),
    (Language::Go, &["go", "golang"], &["go"]),
    (Language::Java, &["java"], &["java"]),
    (Language::C, &["c"], &["c", "h"]),
    (Language::Cpp, &["cpp"], &["cpp", "cc", "cxx", "c++", "hpp", "hh", "hxx", "h++", "ipp", "inl"]),
    (Language::Kotlin, &["kotlin"], &["kt", "kts"]),
    (Language::Ruby, &["ruby"], &["rb", "rake", "gemspec"]),
    (Language::Php, &["php"], &["php", "phtml"]),
    (Language::Swift, &["swift"], &["swift"]),
];

/// What the index calls the language with this name or extension. An unknown one is itself, in lower case.
pub fn language_name(given: &str) -> String {
    Language::named(given).map_or_else(|| given.trim().to_lowercase(), |language| language.name().into())
}

/// The usual extension of the language with this name. Anything else is taken to be an extension already.
pub fn language_extension(given: &str) -> &str {
    let is_named = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(given.trim()));
    SPELLINGS.iter().find(|(_, names, _)| is_named(names)).map_or(given, |(.., extensions)| extensions[0])
}

impl Language {
    /// The language of a lower-case extension.
    pub(crate) fn of_extension(extension: &str) -> Option<Self> {
        SPELLINGS.iter().find(|(.., extensions)| extensions.contains(&extension)).map(|(language, ..)| *language)
    }

    /// The language of a file that its extension gives as `self`. C and C++ both name their headers `.h`.
    pub(crate) fn of_source(self, path: &Path, source: &str) -> Self {
        let is_header =
            self == Self::C && path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("h"));
        let cpp = pattern!(
            r"(?m)^\s*(?:namespace[\s\w:]*\{|template\s*<|class\s+\w[\w\s]*[:{;]|(?:public|private):|#\s*include\s*<\w+>)"
        );
        if is_header && cpp.is_match(source) { Self::Cpp } else { self }
    }

    /// The language with this name or extension, in any letter case.
    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::of_extension(&language_extension(name.trim().trim_start_matches('.')).to_lowercase())
    }

    pub(crate) fn name(self) -> &'static str {
        SPELLINGS.iter().find(|(language, ..)| *language == self).expect("every language has a row").1[0]
    }

    /// `None` when `limit` runs out.
    pub(crate) fn parse(self, source: &str, limit: Duration) -> Option<Tree> {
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
            Self::Java => tree_sitter_java::LANGUAGE,
            Self::C => tree_sitter_c::LANGUAGE,
            Self::Cpp => tree_sitter_cpp::LANGUAGE,
            Self::Kotlin => tree_sitter_kotlin_ng::LANGUAGE,
            Self::Ruby => tree_sitter_ruby::LANGUAGE,
            Self::Php => tree_sitter_php::LANGUAGE_PHP,
            Self::Swift => tree_sitter_swift::LANGUAGE,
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

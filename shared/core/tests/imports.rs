//! No sibling modules import each other in a circle, at any level of any crate of the workspace.
//!
//! A module depends on a sibling when any code inside it names something inside that sibling, directly or through a
//! re-export. Test code is left out. A parent and its children may use each other.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Spacing, TokenStream, TokenTree};
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, ExprLit, Item, Lit, Meta, Token, UseTree};

/// The segments of a path. A module is known by its path from the crate's root.
type Segments = Vec<String>;

#[derive(Default)]
struct Module {
    /// Every path that its code names, as written.
    paths: BTreeSet<Segments>,
    /// The name that each `use` binds, which is `*` for a glob, and its path.
    imports: Vec<(String, Segments)>,
}

#[derive(Default)]
struct Crate {
    modules: BTreeMap<Segments, Module>,
    folder: PathBuf,
    /// The module that is being read, and its file.
    current: Segments,
    file: PathBuf,
}

impl Crate {
    fn read(root: &Path) -> Self {
        let mut this = Self { folder: root.parent().unwrap().to_owned(), ..Self::default() };
        this.read_file(root);
        this
    }

    fn read_file(&mut self, path: &Path) {
        let source = fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        self.module();
        let outer = std::mem::replace(&mut self.file, path.to_owned());
        self.visit_file(&syn::parse_file(&source).unwrap_or_else(|error| panic!("{}: {error}", path.display())));
        self.file = outer;
    }

    fn module(&mut self) -> &mut Module {
        self.modules.entry(self.current.clone()).or_default()
    }

    fn add_import(&mut self, mut path: Segments, tree: &UseTree) {
        let (last, name) = match tree {
            UseTree::Path(inner) => {
                return self.add_import([path, vec![inner.ident.to_string()]].concat(), &inner.tree);
            }
            UseTree::Group(group) => return group.items.iter().for_each(|tree| self.add_import(path.clone(), tree)),
            UseTree::Name(name) => (Some(&name.ident), None),
            UseTree::Rename(rename) => (Some(&rename.ident), Some(rename.rename.to_string())),
            UseTree::Glob(_) => (None, Some("*".to_owned())),
        };
        path.extend(last.filter(|last| *last != "self").map(ToString::to_string));
        let name = name.unwrap_or_else(|| path[path.len() - 1].clone());
        self.module().imports.push((name, path));
    }

    /// A macro's arguments have no syntax tree, so their paths are found as runs of `name::name`.
    fn add_tokens(&mut self, tokens: TokenStream) {
        let (mut path, mut continues) = (Segments::new(), false);
        for token in tokens {
            match token {
                TokenTree::Punct(mark) if mark.as_char() == ':' => continues |= mark.spacing() == Spacing::Joint,
                TokenTree::Ident(name) => {
                    if !std::mem::take(&mut continues) {
                        path.clear();
                    }
                    path.push(name.to_string());
                    self.module().paths.insert(path.clone());
                }
                TokenTree::Group(group) => self.add_tokens(group.stream()),
                _ => continues = false,
            }
        }
    }

    /// The modules that `path` stands for in the module `from`. Every module that it leads through goes in `passed`.
    fn follow(&self, from: &Segments, path: &[String], passed: &mut Passed) -> Vec<Segments> {
        let step = |modules: Vec<Segments>, name: &String| -> Vec<Segments> {
            let next: Vec<_> = modules.iter().flat_map(|module| self.look_up(module, name, passed)).collect();
            passed.modules.extend(next.clone());
            next
        };
        path.iter().fold(vec![from.clone()], step)
    }

    fn look_up(&self, module: &Segments, name: &str, passed: &mut Passed) -> Vec<Segments> {
        match name {
            "crate" => return vec![Vec::new()],
            "self" => return vec![module.clone()],
            "super" => return module.split_last().map(|(_, parent)| parent.to_vec()).into_iter().collect(),
            _ => {}
        }
        let child = [module.clone(), vec![name.to_owned()]].concat();
        let mut found = Vec::from_iter(self.modules.contains_key(&child).then(|| child.clone()));
        if passed.open.insert(child.clone()) {
            let imports = &self.modules[module].imports;
            for (_, path) in imports.iter().filter(|(bound, _)| bound == name) {
                found.extend(self.follow(module, path, passed));
            }
            if found.is_empty() && imports.iter().all(|(bound, _)| bound != name) {
                for (_, path) in imports.iter().filter(|(bound, _)| bound == "*") {
                    found.extend(self.follow(module, &[path.clone(), vec![name.to_owned()]].concat(), passed));
                }
            }
            passed.open.remove(&child);
        }
        found
    }

    /// For each module, the siblings that it depends on, each with one path that shows it.
    fn dependencies(&self) -> BTreeMap<Segments, BTreeMap<Segments, String>> {
        let mut edges = BTreeMap::<_, BTreeMap<_, _>>::new();
        for (from, module) in &self.modules {
            // A lone word in lower case is mostly a variable, which may be named like a module.
            let named = module.paths.iter().filter(|path| path.len() > 1 || path[0].starts_with(char::is_uppercase));
            for path in module.imports.iter().map(|(_, path)| path).chain(named) {
                let mut passed = Passed::default();
                self.follow(from, path, &mut passed);
                for to in passed.modules {
                    let Some(fork) = from.iter().zip(&to).position(|(a, b)| a != b) else { continue };
                    let siblings = edges.entry(from[..=fork].to_vec()).or_default();
                    let evidence = || format!("{} names {}", from.join("::"), path.join("::"));
                    siblings.entry(to[..=fork].to_vec()).or_insert_with(evidence);
                }
            }
        }
        edges
    }

    /// The shortest circle through each module that is on one, as the paths that make it.
    fn circles(&self) -> BTreeSet<BTreeSet<String>> {
        let edges = self.dependencies();
        let shortest = |start: &Segments| {
            let (mut seen, mut queue) = (BTreeSet::new(), VecDeque::from([(start, BTreeSet::new())]));
            while let Some((module, steps)) = queue.pop_front() {
                for (next, step) in edges.get(module).into_iter().flatten() {
                    let steps = steps.iter().chain([step]).cloned().collect();
                    if next == start {
                        return Some(steps);
                    } else if seen.insert(next) {
                        queue.push_back((next, steps));
                    }
                }
            }
            None
        };
        edges.keys().filter_map(shortest).collect()
    }
}

#[derive(Default)]
struct Passed {
    modules: BTreeSet<Segments>,
    /// The names that are being looked up. An import such as `use rand::rand` would lead to itself.
    open: BTreeSet<Segments>,
}

impl Visit<'_> for Crate {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Mod(syn::ItemMod { attrs, .. })
            | Item::Use(syn::ItemUse { attrs, .. })
            | Item::Fn(syn::ItemFn { attrs, .. })
            | Item::Impl(syn::ItemImpl { attrs, .. })
                if attrs.iter().any(is_for_tests) => {}
            Item::Use(import) => self.add_import(Vec::new(), &import.tree),
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        self.current.push(module.ident.to_string());
        let named: Vec<_> = module.attrs.iter().filter_map(named_file).collect();
        if !named.is_empty() {
            // A module may have a file for each system.
            for name in named {
                self.read_file(&self.file.with_file_name(name));
            }
        } else if module.content.is_some() {
            self.module();
            visit::visit_item_mod(self, module);
        } else {
            let place = self.folder.join(self.current.join("/"));
            let file = place.with_extension("rs");
            self.read_file(&if file.exists() { file } else { place.join("mod.rs") });
        }
        self.current.pop();
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.module().paths.insert(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_token_stream(&mut self, tokens: &TokenStream) {
        self.add_tokens(tokens.clone());
    }
}

/// The file in `#[path = "file"]` or `#[cfg_attr(condition, path = "file")]`.
fn named_file(attribute: &Attribute) -> Option<String> {
    let arguments = attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated).unwrap_or_default();
    let meta = arguments.last().unwrap_or(&attribute.meta);
    match &meta.require_name_value().ok().filter(|pair| pair.path.is_ident("path"))?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(name), .. }) => Some(name.value()),
        _ => None,
    }
}

fn is_for_tests(attribute: &Attribute) -> bool {
    let condition = attribute.meta.require_list().map(|list| list.tokens.to_string().replace(' ', ""));
    attribute.path().is_ident("cfg") && condition.is_ok_and(|it| it == "test" || it.starts_with("all(test,"))
}

#[test]
fn no_crate_has_an_import_circle() {
    let workspace = Path::new("../..");
    let manifest: toml::Table = fs::read_to_string(workspace.join("Cargo.toml")).unwrap().parse().unwrap();
    let mut report = Vec::new();
    for member in manifest["workspace"]["members"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()) {
        let roots = ["src/lib.rs", "src/main.rs"].map(|root| workspace.join(member).join(root));
        assert!(roots.iter().any(|root| root.exists()), "{member} has neither src/lib.rs nor src/main.rs");
        for circle in roots.iter().filter(|root| root.exists()).flat_map(|root| Crate::read(root).circles()) {
            report.push(format!("{member}:\n    {}", Vec::from_iter(circle).join("\n    ")));
        }
    }
    assert!(report.is_empty(), "these modules import each other in a circle:\n{}", report.join("\n"));
}

fn circles_in(files: &[(&str, &str)]) -> usize {
    let folder = tempfile::tempdir().unwrap();
    for (name, source) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, source).unwrap();
    }
    Crate::read(&folder.path().join("lib.rs")).circles().len()
}

#[test]
fn a_circle_is_found_however_its_paths_are_written() {
    let with = |source| {
        circles_in(&[
            ("lib.rs", "mod a; mod b; mod c; pub use a::A as Renamed; pub struct Root;"),
            ("a.rs", "use crate::b::B; pub struct A;"),
            ("b/mod.rs", "mod inner; pub struct B;"),
            ("b/inner.rs", source),
            ("c.rs", "pub use crate::a::*;"),
        ])
    };
    for source in [
        "use crate::a::A;",
        "use super::super::a;",
        "use crate::{Root, a::{self as other}};",
        "use crate::Renamed;",
        "use crate::c::A;",
        "use crate::*; fn f(_: Renamed) {}",
        "fn f() { crate::a::A::new(); }",
        "fn f() { use crate::a::A; }",
        r#"fn f() { println!("{}", [crate::a::A].len()); }"#,
        "#[cfg(not(test))] use crate::a::A;",
    ] {
        assert_ne!(with(source), 0, "{source}");
    }
    for source in [
        "use crate::Root; use super::B; use other::a::A;",
        "use crate::*; fn f(a: Root) { drop(a); }",
        "/// [`crate::a::A`]\nfn f() { println!(\"crate::a::A\"); }",
        "#[cfg(test)] mod tests { use crate::a::A; }",
    ] {
        assert_eq!(with(source), 0, "{source}");
    }
}

#[test]
fn a_long_circle_is_found_below_the_top() {
    let with = |last| {
        let source = format!("mod a {{ use super::b::B; }} mod b {{ use super::c::C; }} mod c {{ {last} }}");
        circles_in(&[("lib.rs", "mod outer;"), ("outer.rs", &source)])
    };
    assert_eq!([with("use crate::outer::a::A;"), with("")], [1, 0]);
}

#[test]
fn a_circle_is_found_in_the_file_of_another_system() {
    let root =
        r#"mod a { use crate::b::B; } #[cfg_attr(unix, path = "x.rs")] #[cfg_attr(windows, path = "y.rs")] mod b;"#;
    assert_eq!(circles_in(&[("lib.rs", root), ("x.rs", ""), ("y.rs", "use crate::a::A;")]), 1);
}

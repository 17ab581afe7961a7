//! Source code.

use std::fs;

use super::{document, refusal};
use crate::{Format, package_of, parses, symbols_of};

pub const C_SHARP: &str = r#"// Copyright (c) 2031 Example

using System;
namespace Game.Net;
/// <summary>Keeps an <see cref="Inventory"/> the same for everyone.</summary>
[Serializable]
public class NetworkInventorySync : Behaviour {
    private int slots;
    public int Count => slots;
#if SERVER
    public void Push(int id) { Send(id); }
#else
    public void Pull() { Fetch(); }
#endif
    public event Action Changed;
}
"#;

pub const RUST: &str = "//! Stores things.\nuse std::fs;\n/// A store.\n#[derive(Debug)]\npub struct Store<T> { all: Vec<T> }\n\
    impl<T> Default for Store<T> {\n    /// Starts empty.\n    fn default() -> Self { todo!() }\n}\nmod inner { const MAX: u8 = 1; }\n";

pub const TYPESCRIPT: &str = "import x from 'x';\n/** Adds one. */\nexport const add = (a: number) => a + 1;\n\
    export class Cart {\n  @Input()\n  total(): number { return 0; }\n}\nnamespace Shop { export interface Item { id: string } }\napp.listen(80);\n";

pub const PYTHON: &str = "import os\nLIMIT = 3\nclass Plan(Base):\n    \"\"\"A week.\"\"\"\n    @cache\n    def load(self,\n             day: int) -> int:\n        \
    \"\"\"Sums a day.\"\"\"\n        return 1\nif __name__ == '__main__':\n    run()\n";

pub const GO: &str = "package queue\nimport \"fmt\"\n// Queue holds jobs.\ntype Queue[T any] struct { jobs []T }\n\
    // Push adds one.\nfunc (q *Queue[T]) Push(job T) error {\n\treturn nil\n}\n";

/// Each section as `kind namespace/type/name lines [signature] doc`.
fn outline(name: &str, source: &str) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let symbols =
        document(folder.path().join(name), source).body.sections.into_iter().map(|section| section.symbol.unwrap());
    let describe = |it: pincite_core::document::Symbol| {
        let [namespace, owner, doc] = [it.namespace, it.enclosing_type, it.doc].map(Option::unwrap_or_default);
        format!(
            "{} {namespace}/{owner}/{} {}-{} [{}] {doc}",
            it.kind, it.name, it.first_line, it.last_line, it.signature
        )
        .trim()
        .to_owned()
    };
    symbols.map(describe).collect()
}

#[test]
fn c_sharp_has_the_members_of_every_branch() {
    assert_eq!(
        outline("a.cs", C_SHARP),
        [
            "class Game.Net//NetworkInventorySync 6-16 [public class NetworkInventorySync : Behaviour] Keeps an Inventory the same for everyone.",
            "property Game.Net/NetworkInventorySync/Count 9-9 [public int Count]",
            "method Game.Net/NetworkInventorySync/Push 11-11 [public void Push(int id)]",
            "method Game.Net/NetworkInventorySync/Pull 13-13 [public void Pull()]",
            "event Game.Net/NetworkInventorySync/Changed 15-15 [public event Action Changed]",
        ]
    );
    let body = document("a.cs", C_SHARP).body;
    assert!(body.text[body.sections[0].bytes.clone()].ends_with("private int slots;"));
}

#[test]
fn rust_methods_belong_to_the_type_of_their_impl() {
    assert_eq!(
        outline("store.rs", RUST),
        [
            "file store//store.rs 1-10 [] Stores things.",
            "struct store//Store 4-5 [pub struct Store<T>] A store.",
            "method store/Store/default 8-8 [fn default() -> Self] Starts empty.",
            "constant store::inner//MAX 10-10 [const MAX: u8]",
        ]
    );
}

#[test]
fn scripts_have_their_assigned_functions_and_their_loose_code() {
    assert_eq!(
        outline("a.ts", TYPESCRIPT),
        [
            "function //add 3-3 [export const add = (a: number)] Adds one.",
            "class //Cart 4-7 [export class Cart]",
            "method /Cart/total 5-6 [total(): number]",
            "interface Shop//Item 8-8 [export interface Item]",
            "file //a.ts 1-9 []",
        ]
    );
    let old = "(function () {\nCart.prototype.empty = function () {};\n})();";
    assert!(outline("a.js", old).contains(&"method /Cart/empty 2-2 [Cart.prototype.empty = function ()]".into()));
    assert_eq!(outline("a.tsx", "const Row = memo(() => <tr />);"), ["function //Row 1-1 [const Row = memo(()]"]);
    assert!(refusal("a.js", "var a=1;".repeat(1000)).contains("minified"));
}

#[test]
fn python_has_its_docstrings() {
    assert_eq!(
        outline("plan.py", PYTHON),
        [
            "constant plan//LIMIT 2-2 [LIMIT]",
            "class plan//Plan 3-9 [class Plan(Base)] A week.",
            "method plan/Plan/load 5-9 [def load(self, day: int) -> int] Sums a day.",
            "file plan//plan.py 1-11 []",
        ]
    );
}

#[test]
fn go_methods_belong_to_their_receiver() {
    assert_eq!(
        outline("a.go", GO),
        [
            "struct queue//Queue 4-4 [type Queue[T any] struct] Queue holds jobs.",
            "method queue/Queue/Push 6-8 [func (q *Queue[T]) Push(job T) error] Push adds one.",
        ]
    );
}

#[test]
fn broken_or_deeply_nested_code_keeps_what_can_be_found() {
    assert!(outline("a.py", "def good():\n    pass\n\ndef bad(:\n")[0].contains("good"));
    assert_eq!(outline("a.rs", &format!("fn f() {{ {}{} }}", "(".repeat(20_000), ")".repeat(20_000))).len(), 1);
}

#[test]
fn the_package_is_named_by_the_nearest_manifest() {
    let top = tempfile::tempdir().unwrap();
    for (manifest, content, source, package) in [
        ("Game.csproj", "<Project/>", "Tools/A.cs", "Game"),
        ("Net/Net.asmdef", "\u{feff}{\"name\": \"Game.Net\"}", "Net/Sync/A.cs", "Game.Net"),
        ("Net/Sync/Old.csproj", "<Project/>", "Net/Sync/A.cs", "Game.Net"),
        ("Api/Api.csproj", "<AssemblyName>Shop.Api</AssemblyName>", "Api/A.cs", "Shop.Api"),
        ("core/Cargo.toml", "[package]\nname = \"shop-core\"", "core/src/lib.rs", "shop-core"),
        ("package.json", r#"{"name": "@shop/web"}"#, "src/a.ts", "@shop/web"),
        ("pyproject.toml", "[project]\nname = \"shop\"", "shop/a.py", "shop"),
        ("go.mod", "module example.com/shop\n", "queue/a.go", "example.com/shop"),
    ] {
        let (manifest, source) = (top.path().join(manifest), top.path().join(source));
        fs::create_dir_all(manifest.parent().unwrap()).unwrap();
        fs::write(manifest, content).unwrap();
        assert_eq!(package_of(&source, Format::of(&source).unwrap()).as_deref(), Some(package));
    }
    fs::write(top.path().join("Net/A.cs"), C_SHARP).unwrap();
    let symbols = symbols_of(&top.path().join("Net/A.cs"));
    assert_eq!((symbols.len(), symbols[0].assembly.as_deref()), (5, Some("Game.Net")));
}

#[test]
fn parses_names_the_first_bad_line() {
    for (language, source) in [("C#", C_SHARP), ("rust", RUST), ("ts", TYPESCRIPT), ("python", PYTHON), ("go", GO)] {
        assert_eq!(parses(language, source), Some(Ok(())));
    }
    assert_eq!(parses("csharp", "public int Count { get; set; }"), Some(Ok(())));
    let error = parses("csharp", "class A {\n  void F() { int a = 1 }\n}").unwrap().unwrap_err();
    assert!(error.starts_with("line 2: "), "{error}");
    assert_eq!(parses("cobol", ""), None);
}

#[test]
fn a_python_package_inside_another_needs_no_init_file() {
    let top = tempfile::tempdir().unwrap();
    for file in ["pyproject.toml", "flask/__init__.py"] {
        fs::create_dir_all(top.path().join(file).parent().unwrap()).unwrap();
        fs::write(top.path().join(file), "").unwrap();
    }
    for (source, module) in
        [("flask/sansio/app.py", "flask.sansio.app"), ("src/acme/db.py", "acme.db"), ("tools/run.py", "run")]
    {
        let symbol = document(top.path().join(source), "def run(): pass").body.sections.remove(0).symbol.unwrap();
        assert_eq!(symbol.namespace.as_deref(), Some(module));
    }
}

#[test]
fn java_and_kotlin_have_their_package_and_no_annotations_in_signatures() {
    let java = "/* Copyright 2031 Example */ package shop.cart;\nimport java.util.List;\n/** Holds items. */\npublic class Cart {\n  Cart() {}\n  /** Sums. */\n  @Override\n  \
                public int total() { return 0; }\n  enum Size { S;\n    int cm() { return 1; } }\n}\n";
    assert_eq!(
        outline("a.java", java),
        [
            "class shop.cart//Cart 4-11 [public class Cart] Holds items.",
            "constructor shop.cart/Cart/constructor 5-5 [Cart()]",
            "method shop.cart/Cart/total 7-8 [public int total()] Sums.",
            "enum shop.cart/Cart/Size 9-10 [enum Size]",
            "method shop.cart/Size/cm 10-10 [int cm()]",
        ]
    );
    let kotlin = "package shop\nimport a.B\n/** Holds items. */\ndata class Cart(val id: Int) {\n  @Test\n  fun total(): Int = 0\n  \
                  companion object {\n    fun empty() = Cart(0)\n  }\n}\ninterface Store\nconst val MAX = 3\n";
    assert_eq!(
        outline("a.kt", kotlin),
        [
            "class shop//Cart 4-10 [data class Cart(val id: Int)] Holds items.",
            "method shop/Cart/total 5-6 [fun total(): Int]",
            "method shop/Cart/empty 8-8 [fun empty()]",
            "interface shop//Store 11-11 [interface Store]",
            "constant shop//MAX 12-12 [const val MAX]",
        ]
    );
}

#[test]
fn c_and_cpp_have_their_declarations_and_their_members_outside_the_class() {
    let c = "#ifndef A_H\n#define A_H\n#include <stdio.h>\n#define MAX 3\n// A job.\ntypedef struct { int (*run)(void); } job;\n\
             /* Pops one. */\njob *pop(int n);\n#endif\n";
    assert_eq!(
        outline("a.h", c),
        [
            "constant //MAX 4-4 [#define MAX]",
            "struct //job 6-6 [typedef struct] A job.",
            "function //pop 8-8 [job *pop(int n)] Pops one."
        ]
    );
    let cpp = "namespace shop {\ntemplate <class T>\nclass Cart {\n  Cart();\npublic:\n  T &top() const { return t; }\n};\n\
               /// Sums.\nint Till::total() { return 0; }\n}  // namespace shop\n";
    assert_eq!(
        outline("a.h", cpp),
        [
            "class shop//Cart 2-7 [template <class T> class Cart]",
            "constructor shop/Cart/constructor 4-4 [Cart()]",
            "method shop/Cart/top 6-6 [T &top() const]",
            "method shop/Till/total 9-9 [int Till::total()] Sums.",
        ]
    );
}

#[test]
fn ruby_modules_are_namespaces() {
    let ruby = "require 'set'\nmodule Shop\n  # Holds items.\n  class Cart < Base\n    # Sums.\n    def total(tax)\n      0\n    end\n    \
                private\n    def self.empty?; end\n  end\nend\n";
    assert_eq!(
        outline("a.rb", ruby),
        [
            "class Shop//Cart 4-11 [class Cart < Base] Holds items.",
            "method Shop/Cart/total 6-8 [def total(tax)] Sums.",
            "method Shop/Cart/empty? 10-10 [def self.empty?]",
        ]
    );
}

#[test]
fn php_has_its_namespace() {
    let php = "<?php\nnamespace Shop\\Web;\nuse A\\B;\n/** Holds items. */\nfinal class Cart {\n  #[Pure]\n  public function total(): int { return 0; }\n}\n";
    assert_eq!(
        outline("a.php", php),
        [
            "class Shop\\Web//Cart 5-8 [final class Cart] Holds items.",
            "method Shop\\Web/Cart/total 6-7 [public function total(): int]"
        ]
    );
}

#[test]
fn swift_extensions_add_to_their_type() {
    let swift = "import UIKit\n/// Holds items.\nstruct Cart {\n  init() {}\n  var count: Int { 0 }\n}\nextension Cart {\n  /// Sums.\n  \
                 @inlinable public func total(tax: Int) -> Int { 0 }\n}\n";
    assert_eq!(
        outline("a.swift", swift),
        [
            "struct //Cart 3-6 [struct Cart] Holds items.",
            "constructor /Cart/constructor 4-4 [init()]",
            "property /Cart/count 5-5 [var count: Int]",
            "method /Cart/total 9-9 [public func total(tax: Int) -> Int] Sums.",
        ]
    );
}

#[test]
fn a_language_is_known_by_any_of_its_names_and_extensions() {
    let names = [" C# ", "TSX", ".py", "golang", "c++", "Kotlin", "SQL"].map(crate::language_name);
    assert_eq!(names, ["csharp", "typescript", "python", "go", "cpp", "kotlin", "sql"]);
    assert_eq!(["TypeScript", "ruby", "jsx", "sql"].map(crate::language_extension), ["ts", "rb", "jsx", "sql"]);
}

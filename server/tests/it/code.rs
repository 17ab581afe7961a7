//! `search_code` in a repository: paths, the uses of a name, and brief hits.

use std::fmt::Write;

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use regex::Regex;
use serde_json::{Value, json};

use crate::harness::{Sandbox, sources};
use crate::qdrant_support::{Backend, on_both_back_ends};

on_both_back_ends!(a_path_stands_for_its_source, a_list_of_uses_is_whole_only_while_no_file_is_in_doubt);

const KETTLE: &str = "class Kettle:\n    def boil(self):\n        return 100\n\n\ndef brew(kettle):\n    \
                      reboil = kettle.boil()\n    return reboil + boil_time\n";

fn data(sandbox: &Sandbox, tool: &str, arguments: &Value) -> Value {
    let mut outcome = sandbox.call(tool, arguments);
    assert_eq!(outcome["success"], true, "{outcome}");
    outcome["data"].take()
}

fn uses(sandbox: &Sandbox, mut arguments: Value) -> Value {
    arguments["uses"] = true.into();
    data(sandbox, "search_code", &arguments)["uses"].take()
}

fn places(uses: &Value) -> Vec<String> {
    let lines = |file: &Value| {
        let place = |found: &Value| format!("{}:{}", file["path"].as_str().unwrap(), found["line"]);
        file["lines"].as_array().unwrap().iter().map(place).collect::<Vec<_>>()
    };
    uses["files"].as_array().unwrap().iter().flat_map(lines).collect()
}

fn a_path_stands_for_its_source(backend: &Backend) {
    let sandbox = backend.sandbox();
    sandbox.write("tea/.git/HEAD", "");
    sandbox.write("tea/tea/kettle.py", KETTLE);
    sandbox.write("tea/tea/notes.md", "The inner notes.");
    sandbox.write("tea/notes.md", "The outer notes.");
    sandbox.write("mono/.git/HEAD", "");
    sandbox.write("mono/lib/docs/oolong.md", "Oolong steeps for three minutes.");
    sandbox.write("loose/milk.md", "Milk goes in last.");
    sandbox.ingest(&["--code", "tea"]);
    sandbox.ingest(&["mono/lib/docs", "loose"]);

    let hit = &data(&sandbox, "search_code", &json!({"query": "brew", "source_prefix": "tea/kettle.py"}))["results"][0];
    assert_eq!([&hit["source"], &hit["path"]], ["tea/tea/kettle.py", "tea/kettle.py"]);
    let oolong = sandbox.search(&json!({"query": "oolong", "source_prefix": "lib"}));
    assert_eq!(oolong["results"][0]["path"], "lib/docs/oolong.md");
    let milk = sandbox.search(&json!({"query": "milk"}));
    assert!(sources(&milk) == ["loose/milk.md"] && milk["results"][0].get("path").is_none(), "{milk}");

    let absolute = sandbox.path("tea/notes.md").canonicalize().unwrap();
    for (given, source) in [
        ("lib/docs/oolong.md", "docs/oolong.md"),
        ("tea\\kettle.py", "tea/tea/kettle.py"),
        ("tea/notes.md", "tea/notes.md"),
        ("./tea/notes.md", "tea/tea/notes.md"),
        (absolute.to_str().unwrap(), "tea/notes.md"),
    ] {
        assert_eq!(data(&sandbox, "get_document", &json!({"source": given}))["source"], source);
        assert_eq!(data(&sandbox, "list_sources", &json!({"source_prefix": given}))["documents"][0]["source"], source);
    }
    assert_eq!(sandbox.call("get_document", &json!({"source": "lib"}))["code"], "NOT_FOUND");

    // A path that a hidden root has too is ambiguous only to those who see that root.
    sandbox.write("mine/notes.md", "My own notes.");
    sandbox.ingest(&["--code", "mine", "--visibility", "private", "--agent", "ann"]);
    assert_eq!(data(&sandbox, "get_document", &json!({"source": "notes.md"}))["source"], "tea/notes.md");
    let refusal =
        sandbox.serve(&["--agent", "ann"]).try_call("get_document", &json!({"source": "notes.md"})).unwrap_err();
    assert!(refusal["error"].as_str().unwrap().contains("`mine/notes.md`, `tea/notes.md`"), "{refusal}");
}

fn a_list_of_uses_is_whole_only_while_no_file_is_in_doubt(backend: &Backend) {
    let sandbox = backend.sandbox();
    let boil = || uses(&sandbox, json!({"query": "Kettle.boil()"}));
    let in_doubt = |source: &str, reason: &str| {
        let list = boil();
        let doubt = &list["unsearched"][0];
        assert!(list["complete"] == false && doubt["source"] == source, "{list}");
        assert!(doubt["reason"].as_str().unwrap().contains(reason), "{list}");
        list
    };
    assert_eq!(boil()["complete"], false);
    sandbox.write("tea/kettle.py", KETTLE);
    sandbox.write("tea/page.html", "<p>Tea is ready.</p>\n<a href=\"{{ boil() }}\">Again</a>\n");
    sandbox.write("tea/logo.png", b"\x89PNG\0\0boil");
    sandbox.write("tea/uv.lock", "name = \"pot\"\n");
    sandbox.write("mine/own.py", "mine = boil()\n");
    sandbox.ingest(&["--code", "--no-wait", "tea"]);
    sandbox.ingest(&["--code", "--no-wait", "mine", "--visibility", "private", "--agent", "ann"]);
    let list = boil();
    assert_eq!(
        (places(&list), &list["complete"]),
        (["kettle.py:2", "kettle.py:7", "page.html:2"].map(String::from).into(), &json!(true))
    );
    let lines = &list["files"][0]["lines"];
    assert_eq!(json!([lines[0]["definition"], lines[1]["within"]]), json!([true, "brew"]));
    assert_eq!(
        sandbox.serve(&["--agent", "ann"]).call("search_code", &json!({"query": "boil", "uses": true}))["uses"]["total"],
        4
    );
    assert_eq!(places(&uses(&sandbox, json!({"query": "boil", "kind": "function"}))), ["kettle.py:7"]);
    assert_eq!(uses(&sandbox, json!({"query": "boil", "source_prefix": "nowhere"}))["complete"], false);
    for bad in [json!({"query": "boil water", "uses": true}), json!({"query": "boil", "uses": true, "tags": ["a"]})] {
        assert_eq!(sandbox.call("search_code", &bad)["code"], "INVALID_INPUT");
    }

    sandbox.write("tea/uv.lock", "name = \"boil\"\n");
    in_doubt("tea/uv.lock", "it has the name");
    sandbox.write("tea/uv.lock", "");
    sandbox.write("tea/pot.py", "boil()\n");
    in_doubt("tea/pot.py", "new");
    assert_eq!(uses(&sandbox, json!({"query": "boil", "source_prefix": "kettle.py"}))["complete"], true);
    sandbox.ingest(&["--no-wait", "tea"]);
    sandbox.write("tea/pot.py", "\n\nboil()\n");
    assert_eq!(in_doubt("tea/pot.py", "changed")["files"][2]["stale"], true);

    // Whether a secret has a word is never told.
    sandbox.write("tea/deploy.pem", "-----BEGIN RSA PRIVATE KEY-----\notters\n-----END RSA PRIVATE KEY-----\n");
    sandbox.ingest(&["--no-wait", "tea"]);
    assert_eq!(
        in_doubt("tea/deploy.pem", "secret")["unsearched"],
        uses(&sandbox, json!({"query": "otters"}))["unsearched"]
    );

    std::fs::rename(sandbox.path("tea"), sandbox.path("gone")).unwrap();
    assert_eq!(places(&in_doubt("tea", "out of reach")), ["kettle.py:2", "kettle.py:7", "pot.py:3"]);
}

#[test]
fn the_pages_of_a_list_are_the_lines_that_a_pattern_finds() {
    let (sandbox, mut random, mut expected) = (Sandbox::new(), StdRng::seed_from_u64(16), Vec::new());
    let (word, wide) = (Regex::new(r"\bpot\b").unwrap(), "é".repeat(150));
    let pieces = ["pot", " pot ", " pot", "Pot", "_", "2", "é", " ", " ", ".", "(", "'", "# ", &wide];
    for file in ["a.py", "b/c.rs", "b/d.md", "e.toml"] {
        let mut text = String::new();
        for line in 1..=700 {
            let words: String = (0..random.random_range(0..7)).map(|_| *pieces.choose(&mut random).unwrap()).collect();
            expected.extend(word.is_match(&words).then(|| format!("{file}:{line}")));
            write!(text, "{words}{}", ["\n", "\r\n"].choose(&mut random).unwrap()).unwrap();
        }
        sandbox.write(&format!("tea/{file}"), text);
    }
    sandbox.ingest(&["--code", "--no-wait", "tea"]);
    let (mut found, mut cursors) = (Vec::new(), vec![Value::Null]);
    loop {
        let page = uses(&sandbox, json!({"query": "pot", "cursor": cursors.last()}));
        assert!(
            page["complete"] == false && page["unsearched_count"] == 0 && page.to_string().len() < 25_000,
            "{page}"
        );
        found.extend(places(&page));
        let Some(next) = page.get("next_cursor") else { break };
        cursors.push(next.clone());
    }
    assert_eq!(found, expected);

    sandbox.write("tea/a.py", "pot\n");
    sandbox.ingest(&["--no-wait", "tea"]);
    assert_eq!(sandbox.call("search_code", &json!({"query": "pot", "cursor": cursors[1]}))["code"], "CONFLICT");
}

#[test]
fn one_call_brings_the_project_up_to_date_first() {
    let mut sandbox = Sandbox::new();
    sandbox.set("PINCITE_PROJECT", "tea");
    sandbox.write("tea/src/kettle.py", KETTLE);
    assert_eq!(data(&sandbox, "search_code", &json!({"query": "brew"}))["results"][0]["path"], "src/kettle.py");
    sandbox.write("tea/pot.py", "brew(None)\n");
    let printed = sandbox.run("pincite", &["search", "--code", "--uses", "brew"]).expect_status(0);
    assert_eq!(printed.stdout, "pot.py:1: brew(None)\nsrc/kettle.py:6: def brew(kettle):\n");
    sandbox.write("tea/uv.lock", "brew\n");
    assert!(
        sandbox.run("pincite", &["search", "--code", "--uses", "brew"]).expect_status(1).stderr.contains("uv.lock")
    );
}

#[test]
fn a_brief_hit_is_a_few_cited_lines_from_its_declaration() {
    let (sandbox, steps) = (Sandbox::new(), "    stir();\n".repeat(12));
    let text = format!("/// Makes tea. Then it\n{}pub fn steep() {{\n{steps}}}\n", "/// waits for steep.\n".repeat(4));
    sandbox.write("tea/pot.rs", &text);
    sandbox.ingest(&["--code", "tea"]);
    let hit = &data(&sandbox, "search_code", &json!({"query": "steep", "brief": true}))["results"][0];
    assert_eq!(json!([hit["start_line"], hit["end_line"], hit["symbol"]["doc"]]), json!([6, 11, "Makes tea."]));
    assert_eq!(hit["content"], text.lines().skip(5).take(6).collect::<Vec<_>>().join("\n"));
}

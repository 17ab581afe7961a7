//! Documents that are hidden from a caller change nothing that it sees.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::harness::{Sandbox, Server, sources};
use crate::qdrant_support::{Backend, on_both_back_ends};

on_both_back_ends!(adding_them_changes_no_reply, a_root_is_for_whom_its_visibility_says);

const WORDS: [&str; 16] = [
    "knee", "ache", "tempo", "run", "sleep", "protein", "taper", "ankle", "swelling", "squat", "recovery", "hills",
    "INV-204", "ice", "stretch", "marathon",
];
const SECRET: &str = "zolpidem";
const BEN: [&str; 4] = ["--agent", "ben", "--team", "blue"];

fn words(random: &mut StdRng, count: usize) -> String {
    (0..count).map(|_| *WORDS.choose(random).unwrap()).collect::<Vec<_>>().join(" ")
}

/// All that Ben gets for these calls, errors too, and his status.
fn view(sandbox: &Sandbox, calls: &[(&str, Value)]) -> Vec<Value> {
    let mut server = sandbox.serve(&BEN);
    let mut seen: Vec<Value> = calls
        .iter()
        .map(|(tool, arguments)| server.try_call(tool, arguments).unwrap_or_else(|failure| failure))
        .collect();
    for command in ["status", "ls"] {
        let mut shown = sandbox.run("pincite", &[&[command, "--json"], &BEN[..]].concat()).json();
        // Other tests' collections come and go on a shared server.
        shown.as_object_mut().map(|status| status.remove("collections"));
        seen.push(shown);
    }
    seen
}

fn adding_them_changes_no_reply(backend: &Backend) {
    let (sandbox, random) = (backend.sandbox(), &mut StdRng::seed_from_u64(15));
    let texts: Vec<String> =
        (1..=12).map(|day| format!("---\ndate: 2026-12-{day:02}\n---\n{}.\n", words(random, 12))).collect();
    for (n, text) in texts.iter().enumerate() {
        sandbox.write(&format!("science/{n}.md"), text);
    }
    sandbox.write("science/knee.py", "def knee_angle():\n    return 1\n");
    sandbox.write("science/runs.csv", "date,km\n2026-12-01,5\n2026-12-02,DNF\n2026-12-03,7\n");
    sandbox.ingest(&["science", "--code"]);
    let own = json!({"source": "log/1", "content": words(random, 9), "visibility": "private"});
    sandbox.serve(&BEN).call("put_document", &own);

    let filters: [&[&str]; 7] =
        [&[], &[], &["date>=2026-12-06"], &["date!=2026-12-02"], &["dose>1"], &["doze=5"], &["category=diary"]];
    let mut calls = vec![("search_code", json!({"query": "knee_angle", "match_threshold": 0}))];
    for _ in 0..30 {
        let count = random.random_range(1..4);
        let query =
            format!("{} {}", words(random, count), ["", SECRET, "INV-999", "mortgage rates"].choose(random).unwrap());
        let (threshold, sort) = ([0.0, 0.7, 0.99].choose(random), ["relevance", "newest"].choose(random));
        let arguments = json!({"query": query, "match_count": 10, "match_threshold": threshold, "explain": true,
                               "sort": sort, "filters": filters.choose(random)});
        calls.push(("search_knowledge", arguments));
    }
    for source in ["log/1", "log/2", "diary/0.md", "diary", "0.md", "diary/runs.csv", "science/runs.csv", ""] {
        calls.extend([
            ("get_document", json!({"source": source})),
            ("get_document", json!({"source": source, "author": "ana"})),
            ("list_sources", json!({"source_prefix": source})),
            ("search_knowledge", json!({"query": SECRET, "source_prefix": source})),
        ]);
    }
    for source in ["log/2", "diary/0.md"] {
        let note =
            json!({"task_code": "T", "title": "A", "body": "B", "knowledge_type": "decision", "sources": [source]});
        calls.extend([("delete_document", json!({"source": source})), ("create_knowledge", note)]);
    }
    for sql in [
        "",
        "SELECT sum(km), count(*) FROM runs",
        "SELECT * FROM documents",
        "SELECT * FROM sqlite_schema",
        "SELECT dose FROM documents",
        "SELECT * FROM doses",
        "SELECT * FROM diary_runs",
    ] {
        calls.push(("query_records", json!({"sql": sql})));
    }
    let before = view(&sandbox, &calls);
    assert!(before.iter().filter(|reply| reply["result_count"].as_u64() > Some(1)).count() > 5, "too few hits");

    let mut ana = sandbox.serve(&["--agent", "ana", "--team", "red"]);
    for (n, text) in texts.iter().enumerate() {
        sandbox.write(&format!("diary/{n}.md"), text);
        let content = format!("{} {SECRET} INV-999 mortgage rates", words(random, 20));
        let put = json!({"source": format!("log/{n}"), "content": content, "tags": ["secret"],
                         "metadata": {"date": "soon", "dose": n}, "visibility": (["private", "team"][n % 2])});
        ana.call("put_document", &put);
    }
    assert_eq!(sources(&ana.search(SECRET)).len(), 3);
    sandbox.write("diary/knee.py", "def knee_angle():\n    return 2\n");
    sandbox.write("diary/runs.csv", "date,km\n2026-12-01,50\n2026-12-02,lots\n2026-12-03,70\n");
    sandbox.write("diary/doses.csv", "date,mg\n2026-12-01,5\n");
    sandbox.ingest(&["diary", "--code", "--agent", "ana", "--visibility", "private"]);
    assert_eq!(ana.call("query_records", &json!({"sql": "SELECT sum(km) FROM diary_runs"}))["rows"], json!([[120]]));
    sandbox.write("diary/0.md", "Changed since.");

    let after = view(&sandbox, &calls);
    for (n, (before, after)) in before.iter().zip(&after).enumerate() {
        assert_eq!(before, after, "{:?}", calls.get(n));
    }
}

fn a_root_is_for_whom_its_visibility_says(backend: &Backend) {
    let sandbox = backend.sandbox();
    sandbox.write("plans/a.md", "Otters float.");
    let tables = |server: &mut Server| server.call("query_records", &json!({}))["tables"].as_array().unwrap().len();
    let callers = [("ana", "red"), ("cy", "red"), ("ben", "blue")];
    let mut servers = callers.map(|(agent, team)| sandbox.serve(&["--agent", agent, "--team", team]));
    for (visibility, seen) in [("private", [1, 0, 0]), ("public", [1, 1, 1]), ("team", [1, 1, 0])] {
        sandbox.ingest(&["plans", "--agent", "ana", "--team", "red", "--visibility", visibility]);
        assert_eq!(servers.each_mut().map(|server| sources(&server.search("otters")).len()), seen, "{visibility}");
        assert_eq!(servers.each_mut().map(tables), seen, "{visibility}");
    }
    // A later run keeps the root's owner, whoever makes it.
    sandbox.write("plans/a.md", "Otters dive.");
    sandbox.ingest(&[]);
    assert_eq!(servers.each_mut().map(|server| sources(&server.search("otters dive")).len()), [1, 1, 0]);
}

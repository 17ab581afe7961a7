//! Visibility fails closed: defaults, front matter, callers that only name an agent, and dumps.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::harness::{Sandbox, Server, sources};
use crate::qdrant_support::{Backend, on_both_back_ends};

on_both_back_ends!(naming_a_bound_agent_reaches_nothing_that_it_hid, a_dump_does_not_bring_back_a_deleted_document);

pub fn put(server: &mut Server, source: &str, content: &str, more: Value) -> Value {
    server.call("put_document", &with(more, &json!({"source": source, "content": content})))
}

/// The content of a document, or the code of the refusal.
pub fn read(server: &mut Server, arguments: &Value) -> Value {
    server
        .try_call("get_document", arguments)
        .map_or_else(|failure| failure["code"].clone(), |it| it["content"].clone())
}

pub fn with(mut arguments: Value, more: &Value) -> Value {
    arguments.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    arguments
}

pub fn as_ana(arguments: Value) -> Value {
    with(arguments, &json!({"requesting_agent": "ana"}))
}

pub fn note(more: Value) -> Value {
    with(more, &json!({"task_code": "T", "title": "Knee", "body": "It takes zolpidem."}))
}

#[test]
fn a_bound_agents_document_is_private_unless_it_says_otherwise() {
    let sandbox = Sandbox::new();
    let (mut ana, mut anyone) = (sandbox.serve(&["--agent", "ana"]), sandbox.serve(&[]));
    assert_eq!(put(&mut ana, "log", "My knee aches.", json!({}))["visibility"], "private");
    sandbox.pipe("I slept badly.", &["ingest", "-", "--source", "piped", "--agent", "ana"]).expect_status(0);
    put(&mut ana, "plan", "Run on Sundays.", json!({"visibility": "public"}));
    assert_eq!(put(&mut ana, "plan", "Run on Mondays.", json!({}))["visibility"], "public");
    // A document that someone put first in her name does not make hers public.
    assert_eq!(put(&mut anyone, "bait", "Nothing.", as_ana(json!({})))["visibility"], "public");
    assert_eq!(put(&mut ana, "bait", "My ankle swells.", json!({}))["visibility"], "private");
    let seen = ["log", "piped", "plan", "bait"].map(|source| read(&mut anyone, &json!({"source": source})));
    assert_eq!(seen, ["NOT_FOUND", "NOT_FOUND", "Run on Mondays.", "NOT_FOUND"]);

    let tool = ana.tools().into_iter().find(|tool| tool["name"] == "put_document").unwrap();
    assert!(tool["inputSchema"]["properties"]["visibility"]["description"].as_str().unwrap().contains("private"));
}

#[test]
fn front_matter_narrows_and_never_widens() {
    let sandbox = Sandbox::new();
    let (mut ana, mut anyone) = (sandbox.serve(&["--agent", "ana", "--team", "red"]), sandbox.serve(&[]));
    for (number, (header, given, expected)) in [
        ("---\nvisibility: private\n---", json!({"visibility": "public"}), "private"),
        ("---\r\nVisibility: \"Private\"\r\n---", json!({"visibility": "team"}), "private"),
        ("+++\nvisibility = \"team\"\n+++", json!({"visibility": "public"}), "team"),
        (
            "---\nvisibility: private\n---",
            json!({"visibility": "public", "metadata": {"visibility": "public"}}),
            "private",
        ),
        ("---\nvisibility: public\n---", json!({}), "private"),
        ("---\nvisibility: public\n---", json!({"visibility": "team"}), "team"),
        ("---\nvisibility: 12 m\n---", json!({"visibility": "public"}), "public"),
    ]
    .into_iter()
    .enumerate()
    {
        let stored = put(&mut ana, &format!("log/{number}"), &format!("{header}\nMy knee aches."), given);
        assert_eq!(stored["visibility"], expected, "{header}");
    }
    let marked = "---\nvisibility: private\n---\nMy knee aches.";
    put(&mut anyone, "replaced", "Otters float.", json!({}));
    assert_eq!(put(&mut anyone, "replaced", marked, json!({}))["visibility"], "private");
    sandbox.pipe(marked, &["ingest", "-", "--source", "piped"]).expect_status(0);
    assert_eq!(sources(&sandbox.serve(&["--agent", "ben"]).search("knee aches")), ["log/6"]);
}

#[test]
fn a_file_that_calls_itself_private_is_only_in_a_private_root() {
    let sandbox = Sandbox::new();
    let ingest = |args: &[&str]| sandbox.ingest(&[&["docs", "--no-wait", "--agent", "ana"], args].concat());
    let is_seen_by = |agent| sandbox.run("pincite", &["get", "docs/knee.md", "--agent", agent]).status == Some(0);
    sandbox.write("docs/repositories.csv", "id,text,visibility\nkettle,It boils water,private\n");
    sandbox.write("docs/knee.md", "My knee aches.");
    ingest(&[]);
    assert!(is_seen_by("ben"));
    sandbox.write("docs/knee.md", "---\nvisibility: private\n---\nMy knee aches.");
    let skipped = ingest(&[])["skipped"].take();
    assert!(skipped[0]["reason"].as_str().unwrap_or_default().contains("front matter") && skipped[1].is_null());
    assert!(!is_seen_by("ben"));

    ingest(&["--visibility", "private"]);
    assert!(is_seen_by("ana") && !is_seen_by("ben"));
    // Even while the file cannot be read again.
    std::fs::rename(sandbox.path("docs"), sandbox.path("away")).unwrap();
    sandbox.run("pincite", &["ingest", "docs", "--no-wait", "--agent", "ana", "--visibility", "public"]);
    assert!(sandbox.run("pincite", &["ls", "--agent", "ben"]).stdout.contains("kettle") && !is_seen_by("ben"));
}

#[test]
fn team_needs_a_team_except_for_a_note() {
    let sandbox = Sandbox::new();
    let (mut ana, mut ben) = (sandbox.serve(&["--agent", "ana"]), sandbox.serve(&["--agent", "ben"]));
    let log = json!({"source": "log", "content": "My knee aches.", "visibility": "team"});
    assert!(ana.refused("put_document", &log, "INVALID_INPUT").contains("--team"));
    sandbox.write("docs/a.md", "Otters float.");
    sandbox.run("pincite", &["ingest", "docs", "--agent", "ana", "--visibility", "team"]).expect_status(2);
    ana.call("create_knowledge", &note(json!({"visibility": "team"})));
    assert_eq!(ben.call("get_knowledge", &json!({}))["total_count"], 1);

    // An earlier release stored such documents.
    let line =
        json!({"format": 2, "document": with(log, &json!({"tags": [], "metadata": {}, "author": "ana", "put_ms": 1}))});
    sandbox.pipe(line.to_string(), &["notes", "restore"]).expect_status(0);
    assert_eq!(
        [ana, ben].map(|mut server| read(&mut server, &json!({"source": "log"}))),
        ["My knee aches.", "NOT_FOUND"]
    );
}

fn naming_a_bound_agent_reaches_nothing_that_it_hid(backend: &Backend) {
    let sandbox = backend.sandbox();
    sandbox.write("diary/a.md", "I take zolpidem at night.");
    sandbox.ingest(&["diary", "--agent", "ana", "--visibility", "private"]);
    let (mut ana, mut anyone) = (sandbox.serve(&["--agent", "ana", "--team", "red"]), sandbox.serve(&[]));
    let mut in_red = sandbox.serve(&["--team", "red"]);
    for visibility in ["private", "team"] {
        put(&mut ana, visibility, "More zolpidem.", json!({"visibility": visibility}));
        let id = ana.call("create_knowledge", &note(json!({"visibility": visibility})))["id"].take();
        // Her team reads what is the team's, and cannot change it by taking her name.
        let for_red = if visibility == "team" { "FORBIDDEN" } else { "NOT_FOUND" };
        for (server, code) in [(&mut anyone, "NOT_FOUND"), (&mut in_red, for_red)] {
            server.refused("delete_document", &as_ana(json!({"source": visibility})), code);
            server.refused("update_knowledge", &as_ana(json!({"knowledge_id": id, "visibility": "public"})), code);
            server.refused("archive_knowledge", &as_ana(json!({"knowledge_id": id})), code);
        }
    }
    assert_eq!(read(&mut in_red, &json!({"source": "team"})), "More zolpidem.");
    assert_eq!(anyone.call("search_knowledge", &as_ana(json!({"query": "zolpidem"})))["result_count"], 0);
    assert_eq!(anyone.call("get_knowledge", &as_ana(json!({})))["total_count"], 0);
    assert_eq!(read(&mut anyone, &as_ana(json!({"source": "diary/a.md"}))), "NOT_FOUND");

    // Unbound agents still keep their own apart, until the bound agent of that name writes to it.
    let id = anyone.call("create_knowledge", &as_ana(note(json!({"visibility": "private"}))))["id"].take();
    anyone.refused("get_knowledge", &json!({"knowledge_id": id}), "NOT_FOUND");
    anyone.call("update_knowledge", &as_ana(json!({"knowledge_id": id, "title": "Ankle"})));
    ana.call("update_knowledge", &json!({"knowledge_id": id, "body": "It is sprained."}));
    anyone.refused("get_knowledge", &as_ana(json!({"knowledge_id": id})), "NOT_FOUND");
}

/// One store gets the calls of both, and the other only those of the unbound caller.
#[test]
fn an_unbound_caller_neither_learns_of_nor_disturbs_a_hidden_document_of_the_same_source() {
    let (shared, alone, random) = (Sandbox::new(), Sandbox::new(), &mut StdRng::seed_from_u64(21));
    let (mut ana, mut unbound) = (shared.serve(&["--agent", "ana"]), [shared.serve(&[]), alone.serve(&[])]);
    put(&mut ana, "log", "Secret 0.", json!({"visibility": "private"}));
    let mut secret = 0;
    for step in 1..=40 {
        if random.random_bool(0.2) {
            put(&mut ana, "log", &format!("Secret {step}."), json!({}));
            secret = step;
        }
        let visibility = [None, Some("public"), Some("private")].choose(random);
        let log = json!({"source": "log", "content": format!("Open {step}."), "visibility": visibility});
        let calls = [
            ("put_document", log),
            ("delete_document", json!({"source": "log"})),
            ("get_document", json!({"source": "log", "author": "ana"})),
            ("get_document", json!({"source": "log"})),
        ];
        let (tool, arguments) = calls.choose(random).unwrap();
        let [here, there] = unbound.each_mut().map(|server| server.try_call(tool, &as_ana(arguments.clone())));
        assert_eq!(here, there, "step {step}");
        assert_eq!(read(&mut ana, &json!({"source": "log"})), format!("Secret {secret}."), "step {step}");
    }
    put(&mut unbound[0], "log", "Open.", as_ana(json!({})));
    let (dump, copy) = (shared.run("pincite", &["notes", "dump"]).stdout, Sandbox::new());
    assert_eq!(copy.pipe(&dump, &["notes", "restore"]).json()["documents_restored"], 2);
    assert_eq!(copy.run("pincite", &["notes", "dump"]).stdout, dump);
}

fn a_dump_does_not_bring_back_a_deleted_document(backend: &Backend) {
    let sandbox = backend.sandbox();
    let (mut ana, mut anyone) = (sandbox.serve(&["--agent", "ana"]), sandbox.serve(&[]));
    // Ana takes over the second, which was put in her name.
    put(&mut ana, "own", "My knee aches.", json!({"visibility": "public"}));
    put(&mut anyone, "taken", "My ankle swells.", as_ana(json!({})));
    let dump = sandbox.run("pincite", &["notes", "dump"]).stdout;
    let restore = |args: &[&str]| sandbox.pipe(&dump, &[&["notes", "restore"], args].concat()).expect_status(0).json();
    let seen_by = |server: &mut Server| ["own", "taken"].map(|source| read(server, &json!({"source": source})));

    for source in ["own", "taken"] {
        put(&mut ana, source, "It is worse.", json!({"visibility": "private"}));
    }
    assert_eq!(restore(&[]), json!({"restored": 0, "unchanged": 0, "conflicts": [], "documents_restored": 0}));
    for source in ["own", "taken"] {
        ana.call("delete_document", &json!({"source": source}));
    }
    let listed = json!([{"source": "own", "author": "ana"}, {"source": "taken", "author": "ana"}]);
    assert_eq!(restore(&[])["documents_deleted"], listed);
    assert_eq!(seen_by(&mut ana), ["NOT_FOUND"; 2]);

    assert_eq!(restore(&["--include-deleted"])["documents_restored"], 2);
    assert_eq!(restore(&[])["documents_deleted"], Value::Null);
    assert_eq!(seen_by(&mut ana), ["My knee aches.", "My ankle swells."]);
    assert_eq!(seen_by(&mut anyone), ["NOT_FOUND"; 2]);
}

#[test]
fn the_project_tools_read_no_file_of_a_hidden_root() {
    let sandbox = Sandbox::new();
    sandbox.write("project/.serena/memories/lamp.md", "The lamp burns oil.");
    sandbox.write("project/.serena/memories/mine/knee.md", "I take zolpidem.");
    sandbox.write("project/hr/pay.py", "def zolpidem_allowance():\n    return 1\n");
    let hide = |path| sandbox.ingest(&[path, "--no-wait", "--agent", "ana", "--visibility", "private"]);
    hide("project/hr");
    hide("project/.serena/memories/mine");
    sandbox.ingest(&["--forget", "hr"]);
    let [mut ana, mut ben] =
        ["ana", "ben"].map(|agent| sandbox.serve(&["--project", "project", "--read-only", "--agent", agent]));
    for (tool, arguments, hidden) in [
        ("navigate_symbols", json!({"path": "hr/pay.py"}), "zolpidem"),
        ("load_memory_tier", json!({"tier": "mine"}), "zolpidem"),
        ("load_memory_tier", json!({}), "knee"),
    ] {
        let shows = |server: &mut Server| format!("{:?}", server.try_call(tool, &arguments)).contains(hidden);
        assert_eq!([shows(&mut ana), shows(&mut ben)], [true, false], "{tool} {arguments}");
    }
    let lamp = json!({"file": "lamp"});
    assert!(ben.call("load_memory_tier", &lamp).to_string().contains("burns oil"));
    hide("project");
    ben.refused("load_memory_tier", &lamp, "FORBIDDEN");
    ana.call("load_memory_tier", &lamp);
}

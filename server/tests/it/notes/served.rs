//! The notes beside the server's other tools, and under its flags and settings.

use serde_json::{Value, json};

use super::support::{break_model, create, draft, dump_line, found, notes_command, unbound};
use crate::harness::{Sandbox, sources};
use crate::qdrant_support::{Backend, Node, on_both_back_ends};

on_both_back_ends!(document_search_never_returns_a_note);

fn document_search_never_returns_a_note(backend: &Backend) {
    let sandbox = backend.sandbox();
    sandbox.write("docs/otters.md", "# Otters\n\nOtters eat fish.\n");
    sandbox.ingest(&["docs"]);
    let mut server = unbound(&sandbox);
    let arguments = json!({"query": "marmots sleep all winter", "match_threshold": 0, "match_count": 10});
    let tools = ["search_knowledge", "search_code", "list_sources"];
    let before = tools.map(|tool| server.call(tool, &arguments));
    assert!(sources(&before[0]) == ["docs/otters.md"] && sources(&before[1]).is_empty());
    let id = create(&mut server, json!({"title": "Marmots", "body": "Marmots sleep all winter."}));
    assert_eq!(found(&mut server, "marmots sleep all winter"), [id]);
    assert_eq!(tools.map(|tool| server.call(tool, &arguments)), before);
}

#[test]
fn read_only_hides_the_tools_that_write() {
    let sandbox = Sandbox::new();
    let id = create(&mut unbound(&sandbox), json!({"title": "Walrus"}));
    let mut server = sandbox.serve(&["--read-only", "--tools", "notes"]);
    let names: Vec<Value> = server.tools().iter().map(|tool| tool["name"].clone()).collect();
    let reading = "get_knowledge search_knowledge_objects get_knowledge_tree get_related_knowledge get_knowledge_graph";
    assert_eq!(names, reading.split(' ').chain(["export_knowledge"]).collect::<Vec<_>>());
    for tool in ["create_knowledge", "update_knowledge", "update_knowledge_tags", "archive_knowledge"] {
        server.refused(tool, &draft(json!({"knowledge_id": id, "tags": ["x"]})), "FORBIDDEN");
    }
    assert_eq!(found(&mut server, "walrus"), [id]);
    assert_eq!(sandbox.serve(&["--tools", "notes"]).tools().len(), 10);
}

#[test]
fn keywords_alone_find_a_rare_word_among_common_ones() {
    let mut sandbox = Sandbox::new();
    break_model(&mut sandbox);
    let note = |id| dump_line(id, None).replace("Done.", if id == 1 { "Ask Okonkwo." } else { "A slow pipeline." });
    sandbox.write("notes.jsonl", (1..=150).map(note).collect::<String>());
    notes_command(&sandbox, &["restore", "notes.jsonl"]);
    assert_eq!(found(&mut unbound(&sandbox), "slow pipeline okonkwo")[0], 1);
}

#[test]
#[cfg_attr(not(qdrant_binary), ignore = "needs `qdrant` on PATH")]
fn a_note_under_a_read_only_key_gets_only_the_refusal() {
    let mut node = Node::new();
    node.env.push(("QDRANT__SERVICE__API_KEY", "may-write".into()));
    node.env.push(("QDRANT__SERVICE__READ_ONLY_API_KEY", "may-read".into()));
    node.start();
    let mut sandbox = Sandbox::on_qdrant(&node.url(), "knowledge");
    sandbox.set("QDRANT_API_KEY", "may-write");
    assert_eq!(sandbox.call("create_knowledge", &draft(json!({})))["success"], true);
    sandbox.set("QDRANT_API_KEY", "may-read");
    let run = sandbox.run("pincite", &["call", "create_knowledge", &draft(json!({})).to_string()]);
    assert!(run.json()["error"].as_str().unwrap().contains("QDRANT_API_KEY"), "{}", run.stdout);
    assert!(!run.stderr.contains("later"), "{}", run.stderr);
    assert_eq!(sandbox.call("get_knowledge", &json!({}))["data"]["total_count"], 1);
}

//! The notes beside the server's other tools and under its flags.

use serde_json::{Value, json};

use super::support::{create, draft, found, unbound};
use crate::harness::{Sandbox, sources};
use crate::qdrant_support::{Backend, on_both_back_ends};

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

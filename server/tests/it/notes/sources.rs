//! A note flags itself when the text that it rests on changes.

use serde_json::json;

use super::support::{create, draft, get, unbound};
use crate::harness::Sandbox;
use crate::qdrant_support::{Backend, on_both_back_ends};

on_both_back_ends!(changed_text_needs_review_and_moved_text_does_not);

const NAPS: &str = "## Naps\n\nA nap of twenty minutes restores alertness without grogginess.\nTake it before three.\n";
const NIGHTS: &str = "## Nights\n\nMost athletes need eight hours of sleep or more.\n";

fn changed_text_needs_review_and_moved_text_does_not(backend: &Backend) {
    let sandbox = backend.sandbox();
    let save = |file: &str, text: String| {
        sandbox.write(file, text);
        sandbox.ingest(&["docs"]);
    };
    sandbox.write("docs/old copy.md", NAPS);
    save("docs/sleep.md", format!("{NAPS}\n{NIGHTS}"));
    let mut server = unbound(&sandbox);
    for (source, code) in
        [("sleep.md", "NOT_FOUND"), ("docs/sleep.md:4-3", "INVALID_INPUT"), ("docs/sleep.md:8-9", "INVALID_INPUT")]
    {
        assert!(server.refused("create_knowledge", &draft(json!({"sources": source})), code).contains("`sources`"));
    }
    let notes = ["docs/sleep.md:3-4", "docs/sleep.md:8", "docs/sleep.md"]
        .map(|source| create(&mut server, json!({"title": "Sleep", "sources": [source]})));
    let mut flags = || notes.map(|id| get(&mut server, id)["needs_review"].as_bool().unwrap());
    assert_eq!(flags(), [false; 3]);

    save("docs/sleep.md", format!("\n{NIGHTS}\n\n{NAPS}").replace('\n', "\r\n"));
    assert_eq!(flags(), [false, false, true], "sections changed places");
    save("docs/sleep.md", format!("{NIGHTS}\n{}", NAPS.replace("three", "noon")));
    assert_eq!(flags(), [true, false, true], "a word changed, though an old copy still has it");
    save("docs/sleep.md", format!("# Sleep\n\n{NAPS}\n{NIGHTS}"));
    assert_eq!(flags(), [false, false, true], "the word came back, and a title was added");
    sandbox.write("docs/naps.md", NAPS);
    save("docs/sleep.md", NIGHTS.into());
    assert_eq!(flags(), [false, false, true], "a section went to another file");
    sandbox.ingest(&["--forget", "docs"]);
    assert_eq!(flags(), [true; 3], "all of it went");

    let hit = server.call("search_knowledge_objects", &json!({"query": "sleep", "limit": 1}))["results"][0].take();
    assert_eq!(hit["knowledge"]["changed_sources"], json!(["docs/sleep.md"]));
    assert!(
        server.call("export_knowledge", &json!({"task_code": "T-1"}))["markdown"].to_string().contains("Needs review")
    );
    sandbox.ingest(&["docs"]);
    assert_eq!(
        server.call("update_knowledge", &json!({"knowledge_id": notes[2], "title": "Rest"}))["needs_review"],
        true
    );
    let reviewed = server.call("update_knowledge", &json!({"knowledge_id": notes[2], "sources": ["docs/sleep.md"]}));
    assert_eq!(reviewed["needs_review"], false);

    std::fs::rename(sandbox.path("docs/sleep.md"), sandbox.path("docs/nights.md")).unwrap();
    save("docs/naps.md", NAPS.into());
    let renamed = get(&mut server, notes[2]);
    assert_eq!(renamed["needs_review"], false);
    assert_eq!(renamed["moved_sources"], json!([{"cited": "docs/sleep.md", "now": "docs/nights.md"}]));
}

#[test]
fn a_few_cited_words_follow_their_file_and_their_neighbours_but_no_stranger() {
    let sandbox = Sandbox::new();
    let doses = "# Doses for the long expedition\n\n## Aspirin\nOne a day.\n\n## Iron\nOne a day.\n";
    sandbox.write("docs/doses.md", doses);
    sandbox.ingest(&["docs"]);
    let mut server = unbound(&sandbox);
    let id = create(&mut server, json!({"sources": "docs/doses.md:7"}));
    let mut place = || {
        sandbox.ingest(&["docs"]);
        let note = get(&mut server, id);
        json!([note["needs_review"], note["moved_sources"][0]["now"]])
    };
    sandbox.write("docs/doses.md", format!("\n\n\n{doses}"));
    assert_eq!(place(), json!([false, "docs/doses.md:10-10"]), "line 7 has the same words, about aspirin");
    std::fs::rename(sandbox.path("docs/doses.md"), sandbox.path("docs/kit.md")).unwrap();
    assert_eq!(place(), json!([false, "docs/kit.md:10-10"]));
    sandbox.write("docs/kit.md", "# Apples\n\nOne a day.\n");
    assert_eq!(place(), json!([true, null]));
}

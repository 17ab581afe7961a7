//! Data in stored format 1 must open in every later release.
//!
//! `format-1.sqlite` is a `pincite backup` of three small files and three notes. Never write it again: a change that
//! fails here needs a migration, and a fixture of its own beside this one.

use serde_json::{Value, json};

use crate::harness::{Sandbox, Server, repository, sources};

fn titles(notes: &Value) -> Vec<&str> {
    notes["knowledge_objects"].as_array().unwrap().iter().map(|note| note["title"].as_str().unwrap()).collect()
}

fn assert_everything_is_there(server: &mut Server) {
    let by_meaning = json!({"query": "dozing paw in paw", "match_threshold": 0, "match_count": 1});
    let answer = server.call("search_knowledge", &by_meaning);
    let hit = &answer["results"][0];
    assert_eq!((&hit["title"], &hit["start_line"]), (&json!("Otters > Rest"), &json!(11)), "{answer}");
    assert_eq!(sources(&server.search("INV-204"))[0], "zoo/stock.csv#feed");
    let filtered = json!({"query": "anything", "match_threshold": 0, "tags": "mammals", "filters": "habitat=river"});
    assert_eq!(sources(&server.call("search_knowledge", &filtered)), ["zoo/animals/otters.md"; 2]);
    assert_eq!(sources(&server.call("search_code", &json!({"query": "count_fish"}))), ["zoo/feeding.py"]);
    let document = server.call("get_document", &json!({"source": "zoo/animals/otters.md"}));
    assert!(document["content"].as_str().unwrap().contains("hold hands"), "{document}");
    assert_eq!(server.call("list_sources", &json!({}))["document_count"], 4);

    let notes_of = |agent| json!({"task_code": "ZOO-1", "requesting_agent": agent});
    assert_eq!(titles(&server.call("get_knowledge", &notes_of("keeper"))), ["My own doubt", "Feed at dusk"]);
    assert_eq!(titles(&server.call("get_knowledge", &notes_of("visitor"))), ["Feed at dusk"]);
    let found = server.call("search_knowledge_objects", &json!({"query": "dusk"}));
    let note = &found["results"][0]["knowledge"];
    assert!(note["tags"] == json!(["feeding"]) && note["needs_review"] != true, "{found}");
}

#[test]
fn a_record_of_format_1_is_read_rebuilt_and_added_to() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "data/knowledge/record.sqlite",
        std::fs::read(repository().join("server/tests/it/trust/format-1.sqlite")).unwrap(),
    );
    // A server would answer from keywords while the model is downloaded.
    assert_ne!(sandbox.search(&json!({"query": "otters"}))["degraded"], true);
    let mut server = sandbox.serve(&[]);
    assert_everything_is_there(&mut server);
    assert_eq!(sandbox.run("pincite", &["notes", "events"]).expect_status(0).stdout.lines().count(), 4);

    assert_eq!(sandbox.ingest(&["--rebuild"])["indexed"], 4);
    assert_everything_is_there(&mut server);
    sandbox.write("more/zebras.md", "Stripes keep biting flies away from zebras.\n");
    sandbox.ingest(&["more"]);
    assert_eq!(sources(&server.search("why do zebras have stripes")), ["more/zebras.md"]);
}

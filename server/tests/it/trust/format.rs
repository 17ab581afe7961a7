//! Data in stored format 1 must open in every later release.
//!
//! `format-1.sqlite` is a `pincite backup` of three small files and three notes. `format-1-folder.sqlite` is one of
//! [`laps`], built with a model in a folder named `e5-small`. Never write them again: a change that fails here needs a
//! migration, and a fixture of its own beside these.

use serde_json::{Value, json};

use super::migration::{migrated, with_fixture};
use super::model::write_other_model;
use crate::harness::{Server, sources};
use crate::qdrant_support::{Backend, on_both_back_ends};

on_both_back_ends!(a_collection_of_format_1_is_read_rebuilt_and_added_to);

pub fn titles(notes: &Value) -> Vec<&str> {
    notes["knowledge_objects"].as_array().unwrap().iter().map(|note| note["title"].as_str().unwrap()).collect()
}

fn assert_everything_is_there(server: &mut Server) {
    // At the default threshold, so that a lost calibration shows.
    let answer = server.search("how do otters sleep");
    assert!(answer["result_count"] == 2 && answer["message"].is_null(), "{answer}");
    assert_eq!(server.search("how do I refinance a mortgage")["result_count"], 0);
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
    assert_eq!(titles(&server.call("get_knowledge", &notes_of("keeper"))), ["Feed at dusk"]);
    let found = server.call("search_knowledge_objects", &json!({"query": "dusk"}));
    let note = &found["results"][0]["knowledge"];
    assert!(note["tags"] == json!(["feeding"]) && note["needs_review"] != true, "{found}");
}

fn a_collection_of_format_1_is_read_rebuilt_and_added_to(backend: &Backend) {
    let sandbox = migrated(backend, "format-1.sqlite");
    // A server would answer from keywords while the model is downloaded.
    assert_ne!(sandbox.search(&json!({"query": "otters"}))["degraded"], true);
    let mut server = sandbox.serve(&[]);
    assert_everything_is_there(&mut server);
    let own = sandbox.serve(&["--agent", "keeper"]).call("get_knowledge", &json!({}));
    assert_eq!(titles(&own), ["My own doubt", "Feed at dusk"]);
    assert_eq!(sandbox.run("pincite", &["notes", "events"]).expect_status(0).stdout.lines().count(), 4);

    assert_eq!(sandbox.ingest(&["--rebuild"])["indexed"], 4);
    assert_everything_is_there(&mut server);
    sandbox.write("more/zebras.md", "Stripes keep biting flies away from zebras.\n");
    sandbox.ingest(&["more"]);
    assert_eq!(sources(&server.search("why do zebras have stripes")), ["more/zebras.md"]);
}

/// Two chunks at 256 tokens, and one at any more.
fn laps() -> String {
    let days: Vec<_> = (1..=40).map(|day| format!("On day {day} the otter swam {day} laps of the pond.")).collect();
    format!("# Laps\n\n{}\n", days.join(" "))
}

#[test]
fn a_stamp_of_format_1_keeps_its_pooling_prefixes_token_limit_and_calibration_until_it_is_rebuilt() {
    let mut sandbox = with_fixture("format-1-folder.sqlite");
    // Under this name the same files would get no prefixes.
    write_other_model(&sandbox, "plain");
    sandbox.set("PINCITE_MODEL", "plain");
    let calibration = r#"{"bias":-6,"cosine":10,"coverage":1,"size":0}"#;
    sandbox.write("data/.calibrations/cded5b5f905c4502e1a7c60d6691e81a.json", calibration);
    // What the release that wrote it finds: each chunk's length and cosine. Its calibration scores them 0.78 and 0.74.
    let is_as_released = || {
        let ask = |threshold: f64, most: usize| {
            let arguments = json!({"query": "swimming animal", "explain": true, "match_threshold": threshold, "max_per_source": most});
            sandbox.search(&arguments)["results"].get(0).cloned().unwrap_or_default()
        };
        let (first, both) = (ask(0.7, 1), ask(0.7, 2));
        let length = |hit: &Value| hit["content"].as_str().map(str::len);
        (length(&first), length(&both)) == (Some(901), Some(901 + 1 + 919))
            && (first["explanation"]["cosine"].as_f64().unwrap() - 0.727).abs() < 0.008
            && ask(0.8, 1).is_null()
    };
    assert!(is_as_released());

    sandbox.ingest(&["--forget", "docs"]);
    sandbox.write("docs/laps.md", laps());
    assert_eq!(sandbox.ingest(&["docs"])["embedded"], 2);
    assert!(is_as_released());

    sandbox.ingest(&["--rebuild"]);
    assert!(!is_as_released());
}

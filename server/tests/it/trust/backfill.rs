//! Text is searchable before it is embedded, and one backfill adds the vectors.

use serde_json::{Value, json};

use super::contents::{rankings, records};
use crate::harness::{Sandbox, eventually, sources};
use crate::qdrant_support::{Backend, on_both_back_ends};

on_both_back_ends!(
    text_is_found_at_once_and_the_next_ingest_adds_its_vectors,
    a_server_adds_the_vectors_that_an_ingest_left,
    a_killed_backfill_keeps_what_it_had_stored,
    identical_texts_are_embedded_once,
);

const OTTERS: &str = "# Otters\n\nOtters hold hands while they sleep.\n";

fn pending(sandbox: &Sandbox) -> usize {
    sandbox.collection().pending().unwrap()
}

fn text_is_found_at_once_and_the_next_ingest_adds_its_vectors(backend: &Backend) {
    let sandbox = backend.sandbox();
    sandbox.write_seeds();
    sandbox.ingest(&["kb"]);
    sandbox.write("kb/otters.md", OTTERS);
    sandbox.write("kb/feed.py", "def count_fish():\n    return 3\n");
    let report = sandbox.ingest(&["kb", "--code", "--no-wait"]);
    assert_eq!((&report["embedded"], &report["pending"]), (&json!(0), &json!(2)), "{report}");
    assert_eq!(sandbox.run("pincite", &["status", "--json"]).json()["pending"], 2);

    // Among passages that have vectors, and at no threshold, it still comes first.
    let answer = sandbox.search(&json!({"query": "do otters hold hands", "match_threshold": 0}));
    assert_eq!((sources(&answer)[0], &answer["pending"]), ("kb/otters.md", &json!(1)), "{answer}");
    assert!(answer["message"].as_str().unwrap().contains("waiting") && answer["degraded"] != true, "{answer}");
    assert_eq!(sources(&sandbox.search(&json!({"query": "do otters hold hands"}))), ["kb/otters.md"]);
    assert_eq!(sources(&sandbox.call("search_code", &json!({"query": "count_fish"}))["data"]), ["kb/feed.py"]);

    let report = sandbox.ingest(&["kb"]);
    assert_eq!((&report["indexed"], &report["embedded"], &report["pending"]), (&json!(0), &json!(2), &Value::Null));
    let clean = Sandbox::new();
    clean.ingest(&[sandbox.path("kb").to_str().unwrap(), "--code", "--no-other-files"]);
    sandbox.assert_holds_the_same_as(&clean);
}

fn a_server_adds_the_vectors_that_an_ingest_left(backend: &Backend) {
    let sandbox = backend.sandbox();
    sandbox.write_seeds();
    let chunks = sandbox.ingest(&["kb", "--no-wait"])["chunks"].clone();
    assert_eq!(sandbox.serve(&["--read-only"]).search("protein")["pending"], chunks);
    let mut server = sandbox.serve(&[]);
    eventually("the first files have vectors", || (pending(&sandbox) == 0).then_some(()));
    sandbox.write("kb/otters.md", OTTERS);
    sandbox.ingest(&["kb", "--no-wait"]);
    eventually("the later file has its vector", || (pending(&sandbox) == 0).then_some(()));
    assert_eq!(rankings(&mut server), rankings(&mut sandbox.clean_build(&["kb"]).serve(&[])));
}

fn a_killed_backfill_keeps_what_it_had_stored(backend: &Backend) {
    let sandbox = backend.sandbox();
    // One document, and several pages of the backfill on any machine.
    let sections = 100 * pincite_shared::process::cores().max(4);
    let section = |number| format!("## Day {number}\n\nRan {number} laps.\n\n");
    sandbox.write("docs/long.md", (0..sections).map(section).collect::<String>());
    sandbox.ingest(&["docs", "--no-wait"]);
    let ingest = sandbox.start_ingest(&["docs"]);
    eventually("some vectors are stored", || (1..sections).contains(&pending(&sandbox)).then_some(()));
    drop(ingest);
    let left = pending(&sandbox);
    let report = sandbox.ingest(&["docs"]);
    assert!(report["indexed"] == 0 && report["embedded"].as_u64().unwrap() <= left as u64, "{left} left: {report}");
    assert_eq!(pending(&sandbox), 0);
}

fn identical_texts_are_embedded_once(backend: &Backend) {
    let sandbox = backend.sandbox();
    (0..400).for_each(|number| sandbox.write(&format!("docs/{number}/LICENSE.md"), OTTERS));
    let report = sandbox.ingest(&["docs"]);
    assert_eq!((&report["chunks"], &report["embedded"], pending(&sandbox)), (&json!(400), &json!(1), 0));
}

#[test]
fn keywords_need_neither_the_weights_nor_the_runtime() {
    let mut sandbox = Sandbox::new();
    sandbox.write("docs/many.jsonl", records(3, "filler"));
    sandbox.set("ORT_DYLIB_PATH", sandbox.path("missing.so").to_str().unwrap());
    assert_eq!(sandbox.ingest(&["docs", "--no-wait"])["pending"], 3);
    let run = sandbox.run("pincite-ingest", &["docs"]).expect_status(2);
    assert!(run.stderr.contains("ORT_DYLIB_PATH"), "{}", run.stderr);
    assert_eq!(sandbox.count_chunks(1), 3);
}

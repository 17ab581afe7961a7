//! Another model, `--rebuild`, `--move` and `--forget`.

use std::fs;
use std::process::Stdio;

use pincite_shared::embed::DEFAULT_MODEL;
use serde_json::json;

use super::contents::{edition, rankings, records};
use super::model::write_other_model;
use super::processes::while_searching;
use crate::harness::{Run, Sandbox, Server, eventually, sources};
use crate::qdrant_support::{Backend, on_both_back_ends};

on_both_back_ends!(
    another_model_is_refused_until_a_rebuild_that_running_servers_follow,
    a_moved_root_keeps_its_vectors_and_a_forgotten_one_leaves_nothing,
    an_unfinished_rebuild_lets_ingests_in_and_is_resumed,
    a_killed_rebuild_keeps_its_vectors_and_a_running_one_takes_in_edits,
);

fn other_model(sandbox: &Sandbox) -> [&'static str; 2] {
    write_other_model(sandbox, "other-model");
    ["--model", "other-model"]
}

fn assert_finds_protein(server: &mut Server) {
    let answer = server.call("search_knowledge", &json!({"query": "protein per kilogram", "match_threshold": 0}));
    assert_eq!(sources(&answer).first(), Some(&"kb/nutrition/protein.md"), "{answer}");
}

fn another_model_is_refused_until_a_rebuild_that_running_servers_follow(backend: &Backend) {
    let sandbox = backend.sandbox();
    sandbox.write_seeds();
    sandbox.ingest(&["kb"]);
    let other = other_model(&sandbox);
    let mut servers = [(); 2].map(|()| sandbox.serve(&[]));
    let before = rankings(&mut servers[0]);

    let mut strict = sandbox.serve(&other);
    let refusals = [
        strict.refused("search_knowledge", &json!({"query": "protein"}), "CONFLICT"),
        sandbox.run("pincite-ingest", &[&["kb"], &other[..]].concat()).expect_status(2).stderr,
    ];
    for message in refusals {
        assert!([DEFAULT_MODEL, "other-model", "--rebuild"].iter().all(|word| message.contains(word)), "{message}");
    }
    assert_eq!(rankings(&mut servers[0]), before);

    let chunks = sandbox.count_chunks(1);
    while_searching(&mut servers, assert_finds_protein, || {
        assert_eq!(sandbox.ingest(&[&["--rebuild"], &other[..]].concat())["embedded"], chunks);
    });
    assert_eq!((sandbox.count_chunks(1), sandbox.count_chunks(2)), (0, chunks));
    let after = rankings(&mut strict);
    assert_ne!(after[0]["results"], before[0]["results"]);
    assert_eq!(rankings(&mut servers[1]), after);

    let clean = Sandbox::new();
    clean.ingest(&[sandbox.path("kb").to_str().unwrap(), "--model", sandbox.path("other-model").to_str().unwrap()]);
    sandbox.assert_holds_the_same_as(&clean);
}

fn an_unfinished_rebuild_lets_ingests_in_and_is_resumed(backend: &Backend) {
    let sandbox = backend.sandbox();
    sandbox.write_seeds();
    sandbox.write_logs("kb/logs", 4);
    sandbox.ingest(&["kb"]);
    let other = other_model(&sandbox);
    let mut server = sandbox.serve(&["--read-only"]);
    let before = rankings(&mut server);
    let left = sandbox.ingest(&[&["--rebuild", "--no-wait"], &other[..]].concat())["pending"].clone();
    assert_eq!((sandbox.stamp().generation, json!(sandbox.count_chunks(2))), (1, left));
    assert_eq!(rankings(&mut server), before);

    // A job that is configured for the old model keeps the old generation current, and leaves the rebuild alone.
    sandbox.write("kb/logs/0.md", edition(0, 1));
    sandbox.write("kb/otters.md", "# Otters\n\nOtters hold hands while they sleep.\n");
    fs::remove_file(sandbox.path("kb/logs/1.md")).unwrap();
    sandbox.ingest(&["kb", "--model", DEFAULT_MODEL]);
    assert_eq!(sources(&server.search("do otters hold hands")), ["kb/otters.md"]);
    assert_eq!(sandbox.stamp().generation, 1);

    let _resuming = sandbox.serve(&[]);
    let done = eventually("a server has ended it", || {
        Some(sandbox.stamp()).filter(|it| it.rebuild.is_none() && it.retired.is_empty())
    });
    assert_eq!((done.generation, sandbox.count_chunks(1)), (2, 0));
    let clean = Sandbox::new();
    clean.ingest(&[sandbox.path("kb").to_str().unwrap(), "--model", sandbox.path(other[1]).to_str().unwrap()]);
    sandbox.assert_holds_the_same_as(&clean);
}

fn a_killed_rebuild_keeps_its_vectors_and_a_running_one_takes_in_edits(backend: &Backend) {
    let sandbox = backend.sandbox();
    let count = 100 * pincite_shared::process::cores().max(4);
    sandbox.write("kb/many.jsonl", records(count, "filler"));
    sandbox.write_logs("kb/logs", 2);
    sandbox.ingest(&["kb"]);
    let collection = sandbox.collection();
    let left = || collection.pending_in_rebuild().unwrap();
    let rebuild = sandbox.start_ingest(&["--rebuild"]);
    eventually("some vectors are stored", || {
        (sandbox.count_chunks(2) > count && (1..count).contains(&left())).then_some(())
    });
    drop(rebuild);

    let left = left();
    let resumed = sandbox.command("pincite-ingest", &["--rebuild", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    sandbox.write("kb/logs/0.md", edition(0, 1));
    sandbox.ingest(&["kb", "--no-wait"]);
    let report = Run::from(resumed.wait_with_output().unwrap()).expect_status(0).json();
    assert!(
        report["embedded"].as_u64().unwrap() <= left as u64 + 4 && sandbox.stamp().generation == 2,
        "{left}: {report}"
    );
    sandbox.ingest(&["kb"]);
    sandbox.assert_holds_the_same_as(&sandbox.clean_build(&["kb"]));
}

#[test]
fn a_rebuild_after_an_edit_counts_each_document_once() {
    let sandbox = Sandbox::new();
    sandbox.write_logs("kb", 3);
    sandbox.ingest(&["kb"]);
    sandbox.write("kb/0.md", edition(0, 1));
    assert_eq!(sandbox.ingest(&["kb", "--rebuild"])["indexed"], 3);
}

fn a_moved_root_keeps_its_vectors_and_a_forgotten_one_leaves_nothing(backend: &Backend) {
    let sandbox = backend.sandbox();
    sandbox.write_logs("old/docs", 3);
    sandbox.write_logs("kept", 2);
    sandbox.ingest(&["old/docs", "kept"]);
    fs::rename(sandbox.path("old"), sandbox.path("new")).unwrap();
    assert!(sandbox.run("pincite-ingest", &["new/docs"]).expect_status(2).stderr.contains("--move"));
    assert_eq!(sandbox.ingest(&["new/docs", "--move"])["embedded"], 0);
    sandbox.assert_holds_the_same_as(&sandbox.clean_build(&["new/docs", "kept"]));

    assert_eq!(sandbox.ingest(&["--forget", "docs"])["removed"], 3);
    sandbox.assert_holds_the_same_as(&sandbox.clean_build(&["kept"]));
}

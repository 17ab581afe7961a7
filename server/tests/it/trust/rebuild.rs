//! Another model, `--rebuild`, `--move` and `--forget`.

use std::fs;

use pincite_shared::catalog::Stamp;
use pincite_shared::embed::DEFAULT_MODEL;
use pincite_shared::store::{Filter, Kind, Space};
use serde_json::json;

use super::contents::{rankings, records};
use super::model::cached_model;
use super::processes::while_searching;
use crate::harness::{Sandbox, Server, eventually, sources};
use crate::qdrant_support::{Backend, on_both_back_ends};

on_both_back_ends!(
    another_model_is_refused_until_a_rebuild_that_running_servers_follow,
    a_moved_root_keeps_its_vectors_and_a_forgotten_one_leaves_nothing,
);
#[cfg(unix)]
on_both_back_ends!(an_unfinished_rebuild_holds_off_ingests_and_its_kill_loses_nothing);

fn stamp(sandbox: &Sandbox) -> Stamp {
    sandbox.collection().store().read(Stamp::require).unwrap()
}

fn chunks_of(sandbox: &Sandbox, generation: u32) -> usize {
    let space = Space::Chunks { generation, kind: Kind::Documents };
    sandbox.collection().store().read(|points| points.count(space, &Filter::default())).unwrap()
}

fn assert_finds_protein(server: &mut Server) {
    let answer = server.call("search_knowledge", &json!({"query": "protein per kilogram", "match_threshold": 0}));
    assert_eq!(sources(&answer).first(), Some(&"kb/nutrition/protein.md"), "{answer}");
}

fn another_model_is_refused_until_a_rebuild_that_running_servers_follow(backend: &Backend) {
    let sandbox = backend.sandbox();
    sandbox.write_seeds();
    sandbox.ingest(&["kb"]);
    // The same weights pooled in another way: as wide, with vectors that cannot be compared.
    sandbox.copy(&cached_model(), "other-model");
    sandbox.write("other-model/1_Pooling/config.json", r#"{"pooling_mode_cls_token": true}"#);
    let other = ["--model", "other-model"];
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

    let chunks = chunks_of(&sandbox, 1);
    while_searching(&mut servers, assert_finds_protein, || {
        assert_eq!(sandbox.ingest(&[&["--rebuild"], &other[..]].concat())["embedded"], chunks);
    });
    assert_eq!((chunks_of(&sandbox, 1), chunks_of(&sandbox, 2)), (0, chunks));
    let after = rankings(&mut strict);
    assert_ne!(after[0]["results"], before[0]["results"]);
    assert_eq!(rankings(&mut servers[1]), after);

    let clean = Sandbox::new();
    clean.ingest(&[sandbox.path("kb").to_str().unwrap(), "--model", sandbox.path("other-model").to_str().unwrap()]);
    sandbox.assert_holds_the_same_as(&clean);
}

#[cfg(unix)]
fn an_unfinished_rebuild_holds_off_ingests_and_its_kill_loses_nothing(backend: &Backend) {
    let sandbox = backend.sandbox();
    sandbox.write_seeds();
    sandbox.write("kb/many.jsonl", records(550, "filler"));
    sandbox.ingest(&["kb"]);
    let mut server = sandbox.serve(&[]);
    let before = rankings(&mut server);

    let rebuild = sandbox.start_ingest(&["--rebuild"]);
    eventually("the rebuild has begun", || stamp(&sandbox).rebuild);
    rebuild.signal("STOP");
    for args in [&["kb"][..], &["--rebuild"], &["--forget", "kb"]] {
        let run = sandbox.run("pincite-ingest", args).expect_status(2);
        assert!(run.stderr.contains("being rebuilt"), "{}", run.stderr);
    }
    assert_eq!(rankings(&mut server), before);

    drop(rebuild);
    assert_eq!(sandbox.ingest(&["kb"])["embedded"], 0);
    let stamp = stamp(&sandbox);
    assert_eq!((stamp.generation, stamp.rebuild, stamp.retired, chunks_of(&sandbox, 2)), (1, None, vec![], 0));
    assert_eq!(rankings(&mut server), before);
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

//! The migration of formats 1 and 2, on both back ends.
//!
//! `format-2.sqlite` is a `pincite backup` by `59e359b`, and `format-2.jsonl` its `pincite notes dump`. They have a
//! public, a team and a private root, put documents, notes with a paged history, and a pending chunk. Never write them
//! again.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use pincite_shared::store::FORMAT;
use qdrant_client::Payload;
use qdrant_client::qdrant::{
    CreateAliasBuilder, CreateCollectionBuilder, Distance, NamedVectors, PointStruct, SparseVectorParams,
    SparseVectorsConfigBuilder, UpsertPointsBuilder, Vector, VectorParamsBuilder, VectorsConfigBuilder,
};
use serde_json::{Value, json};

use super::format::titles;
use crate::harness::{Process, Sandbox, Server, repository, sources};
use crate::qdrant_support::{Backend, ask, on_both_back_ends};

on_both_back_ends!(format_2_opens_whole_and_nothing_is_embedded_again, a_kill_at_any_point_loses_nothing);

const RECORD: &str = "data/knowledge/record.sqlite";

fn fixture(name: &str) -> PathBuf {
    repository().join("server/tests/it/trust").join(name)
}

pub fn with_fixture(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(RECORD, std::fs::read(fixture(name)).unwrap());
    sandbox
}

/// A fixture's points, as its release would have stored them on this back end.
fn old_collection(backend: &Backend, name: &str) -> Sandbox {
    let (copy, Some(url)) = (with_fixture(name), &backend.url) else { return with_fixture(name) };
    let (sandbox, record) = (backend.sandbox(), rusqlite::Connection::open(copy.path(RECORD)).unwrap());
    let (mut points, mut width) = ([Vec::new(), Vec::new()], 0);
    let mut select = record.prepare("SELECT space, id, ord, labels, dense, sparse, payload FROM points").unwrap();
    let mut rows = select.query([]).unwrap();
    while let Some(row) = rows.next().unwrap() {
        let words = |at| row.get::<_, Vec<u8>>(at).unwrap().as_chunks::<4>().0.to_vec();
        let (space, id) = (row.get::<_, u32>(0).unwrap(), u128::from_be_bytes(row.get(1).unwrap()));
        let labels: Value = serde_json::from_str(&row.get::<_, String>(3).unwrap()).unwrap();
        let (order, payload) = (row.get::<_, i64>(2).unwrap(), row.get::<_, String>(6).unwrap());
        let payload = Payload::try_from(json!({"labels": labels, "order": order, "revision": 1, "json": payload}));
        let dense: Vec<f32> = words(4).into_iter().map(f32::from_le_bytes).collect();
        let term = |pair: &[[u8; 4]]| (u32::from_le_bytes(pair[0]), f32::from_le_bytes(pair[1]));
        let sparse: Vec<(u32, f32)> = words(5).chunks(2).map(term).collect();
        let mut vectors = HashMap::<String, Vector>::new();
        width = width.max(dense.len());
        vectors.extend((!dense.is_empty()).then(|| ("dense".into(), dense.into())));
        vectors.extend((!sparse.is_empty()).then(|| ("sparse".into(), sparse.into())));
        let point = PointStruct::new(format!("{id:032x}"), NamedVectors { vectors }, payload.unwrap());
        points[usize::from(space > 0)].push(point);
    }
    let format: i64 = record.pragma_query_value(None, "user_version", |row| row.get(0)).unwrap();
    let name = sandbox.variable("PINCITE_COLLECTION").unwrap();
    ask(url, async |client| {
        for (suffix, points) in ["__records", "__g1"].into_iter().zip(points) {
            let (mut dense, mut sparse) = (VectorsConfigBuilder::default(), SparseVectorsConfigBuilder::default());
            if suffix == "__g1" {
                dense.add_named_vector_params("dense", VectorParamsBuilder::new(width as u64, Distance::Dot));
                sparse.add_named_vector_params("sparse", SparseVectorParams::default());
            }
            let collection = CreateCollectionBuilder::new(format!("{name}{suffix}"));
            let mut collection = collection.vectors_config(dense).sparse_vectors_config(sparse).build();
            collection.metadata.insert("pincite_format".into(), format.into());
            client.create_collection(collection).await.unwrap();
            client.upsert_points(UpsertPointsBuilder::new(format!("{name}{suffix}"), points).wait(true)).await.unwrap();
        }
        client.create_alias(CreateAliasBuilder::new(format!("{name}__g1"), &name)).await.unwrap();
    });
    sandbox
}

/// The embedded store needs no command. On a server every other command names the one that it needs.
pub fn migrated(backend: &Backend, name: &str) -> Sandbox {
    let sandbox = old_collection(backend, name);
    if backend.url.is_some() {
        for args in [&["search", "otters"][..], &["ingest", "--rebuild"], &["notes", "dump"], &["ls"]] {
            let refused = sandbox.run("pincite", args);
            assert!(refused.status != Some(0) && refused.stderr.contains("pincite migrate"), "{}", refused.stderr);
        }
        assert!(sandbox.run("pincite", &["migrate"]).expect_status(0).stdout.contains("Migrated"));
        assert!(sandbox.run("pincite", &["migrate"]).expect_status(0).stdout.contains("already"));
    }
    sandbox
}

fn dump(sandbox: &Sandbox) -> Vec<Value> {
    lines(&sandbox.run("pincite", &["notes", "dump"]).expect_status(0).stdout)
}

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn released_dump() -> Vec<Value> {
    lines(&std::fs::read_to_string(fixture("format-2.jsonl")).unwrap())
}

#[track_caller]
fn assert_is_whole(sandbox: &Sandbox) {
    let status = sandbox.run("pincite", &["status", "--json"]).json();
    let counts = ["format", "documents", "chunks", "code_chunks", "pending"].map(|name| status[name].clone());
    assert_eq!(json!(counts), json!([FORMAT, 10, 10, 1, 1]), "{status}");
    assert_eq!(dump(sandbox), released_dump());
}

fn format_2_opens_whole_and_nothing_is_embedded_again(backend: &Backend) {
    let sandbox = migrated(backend, "format-2.sqlite");
    assert_is_whole(&sandbox);
    assert_ne!(sandbox.search(&json!({"query": "otters"}))["degraded"], true);
    let all_notes = ["For the team", "My own doubt", "Feed at dusk"];
    for (agent, team, hidden, notes) in [
        ("ana", "red", &["plans/pond.md", "vet/marmot.md", "log/2"][..], &all_notes[..]),
        ("cy", "red", &["plans/pond.md"], &["For the team", "Feed at dusk"]),
        ("ben", "blue", &[], &["Feed at dusk"]),
    ] {
        let mut server = sandbox.serve(&["--read-only", "--agent", agent, "--team", team]);
        let everything = json!({"query": "pond marmot walrus", "match_threshold": 0, "match_count": 10});
        let found = server.call("search_knowledge", &everything);
        let is_found = |source: &&str| sources(&found).contains(source);
        assert_eq!(
            ["plans/pond.md", "vet/marmot.md", "log/2"].into_iter().filter(is_found).collect::<Vec<_>>(),
            hidden
        );
        assert_eq!(titles(&server.call("get_knowledge", &json!({}))), notes);
    }
    let mut server = sandbox.serve(&["--read-only"]);
    let first = |server: &mut Server, mut arguments: Value| {
        arguments["match_threshold"] = 0.into();
        server.call("search_knowledge", &arguments)["results"][0].take()
    };
    let hit = first(&mut server, json!({"query": "dozing paw in paw", "filters": "date=2026-03-14"}));
    assert_eq!((&hit["title"], &hit["start_line"]), (&json!("Otters > Rest"), &json!(14)), "{hit}");
    assert_eq!(first(&mut server, json!({"query": "food", "filters": "kg>10"}))["source"], "zoo/feed.csv#tue");
    assert_eq!(first(&mut server, json!({"query": "stripes"}))["source"], "zoo/zebras.md");
    let found = server.call("search_knowledge_objects", &json!({"query": "evening meals"}));
    let note = &found["results"][0]["knowledge"];
    assert!(
        note["tags"] == json!(["round-19"]) && note["needs_review"] == false && found["degraded"] != true,
        "{found}"
    );

    sandbox.write("more/herons.md", "Herons fish.");
    assert_eq!(sandbox.ingest(&["more"])["embedded"], 2, "the new chunk, and the one that was pending");
}

fn a_kill_at_any_point_loses_nothing(backend: &Backend) {
    let (timed, started) = (old_collection(backend, "format-2.sqlite"), Instant::now());
    timed.run("pincite", &["migrate"]).expect_status(0);
    let (whole, steps) = (started.elapsed(), if backend.url.is_some() { 6 } else { 30 });
    for step in 1..steps {
        let sandbox = old_collection(backend, "format-2.sqlite");
        // The second kill meets what the first left.
        for _ in 0..2 {
            let _killed = Process(sandbox.command("pincite", &["migrate"]).stdout(Stdio::null()).spawn().unwrap());
            std::thread::sleep((whole * step / steps).max(Duration::from_millis(1)));
        }
        sandbox.run("pincite", &["migrate"]).expect_status(0);
        assert_is_whole(&sandbox);
    }
}

#[test]
fn old_backups_and_dumps_restore() {
    let sandbox = Sandbox::new();
    sandbox.run("pincite", &["notes", "restore", fixture("format-2.jsonl").to_str().unwrap()]).expect_status(0);
    assert_eq!(dump(&sandbox), released_dump());
    for (name, documents) in [("format-1.sqlite", 4), ("format-2.sqlite", 10)] {
        let before = std::fs::read(fixture(name)).unwrap();
        sandbox.write(name, &before);
        sandbox.run("pincite", &["restore", name, "--force"]).expect_status(0);
        assert!(sandbox.count_documents() == documents && std::fs::read(sandbox.path(name)).unwrap() == before);
    }
    assert_is_whole(&sandbox);
}

#[test]
#[cfg(target_os = "linux")]
fn a_read_only_store_of_an_old_format_says_what_to_do() {
    let sandbox = with_fixture("format-2.sqlite");
    let refusal = super::damage::while_read_only(&sandbox, |command| command("pincite", &["ls"]).output().unwrap());
    let refusal = crate::harness::Run::from(refusal).expect_status(2).stderr;
    assert!(refusal.contains("pincite migrate"), "{refusal}");
    assert_is_whole(&sandbox);
}

/// The folder of the binaries of `59e359b` is in `PINCITE_FORMAT_2_BINARIES`.
fn a_running_release_of_format_2_is_locked_out(backend: &Backend) {
    let (folder, sandbox) = (PathBuf::from(std::env::var("PINCITE_FORMAT_2_BINARIES").unwrap()), backend.sandbox());
    let released = |args: &[&str]| {
        let (own, mut command) = (sandbox.command("pincite", args), Command::new(folder.join("pincite")));
        command.args(args).current_dir(sandbox.path("")).env_remove("QDRANT_URL");
        command.envs(own.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command
    };
    sandbox.write_seeds();
    assert!(released(&["ingest", "kb"]).status().unwrap().success());
    let mut old = Server::start(released(&["serve", "--agent", "me"]));
    old.is_earlier_release = true;
    let (note, question) = (json!({"task_code": "A-1", "title": "Kept", "body": "Kept."}), json!({"query": "protein"}));
    old.call("create_knowledge", &note);
    let before = old.call("search_knowledge", &question);

    sandbox.run("pincite", &["migrate"]).expect_status(0);
    for (tool, arguments) in [("search_knowledge", &question), ("create_knowledge", &note)] {
        assert!(old.refused(tool, arguments, "CONFLICT").contains("upgrade pincite"), "{tool}");
    }
    assert_eq!(released(&["ingest", "kb"]).output().unwrap().status.code(), Some(2));
    assert_eq!((sources(&sandbox.search(&question)), dump(&sandbox).len()), (sources(&before), 1));
    assert_eq!(sandbox.ingest(&["kb"])["embedded"], 0);
}

#[test]
#[ignore = "needs PINCITE_FORMAT_2_BINARIES"]
fn a_running_release_of_format_2_is_locked_out_of_the_embedded_store() {
    a_running_release_of_format_2_is_locked_out(&Backend::embedded());
}

#[test]
#[ignore = "needs PINCITE_FORMAT_2_BINARIES, and QDRANT_URL or `qdrant` on PATH"]
fn a_running_release_of_format_2_is_locked_out_of_qdrant() {
    a_running_release_of_format_2_is_locked_out(&Backend::qdrant());
}

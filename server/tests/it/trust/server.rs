//! What only a Qdrant server brings: other machines, other people's collections, outages, keys and clusters.

use std::net::TcpListener;
use std::process::Stdio;

use pincite_shared::embed::ModelSpec;
use pincite_shared::hash::digest;
use pincite_shared::process::now_ms;
use pincite_shared::search::calibration;
use qdrant_client::Payload;
use qdrant_client::qdrant::{
    Condition, CreateAliasBuilder, CreateCollectionBuilder, Distance, Filter, NamedVectors, PointStruct,
    ScrollPointsBuilder, StrictModeConfig, UpdateCollectionBuilder, UpsertPointsBuilder, VectorParamsBuilder,
    vector_output,
};
use serde_json::json;

use super::contents::{edition, rankings};
use super::processes::while_searching;
use crate::harness::{Sandbox, Server, eventually, sources};
use crate::qdrant_support::{Backend, Node, ask, free_port};

fn protein() -> serde_json::Value {
    json!({"query": "how much protein should I eat"})
}

#[test]
#[cfg_attr(not(qdrant), ignore = "needs QDRANT_URL, or `qdrant` on PATH")]
fn a_machine_without_the_files_gives_the_embedded_stores_answers() {
    let backend = Backend::qdrant();
    let job = backend.sandbox();
    job.copy(&crate::harness::repository().join("seeds/exercise-science"), "kb");
    job.ingest(&["kb"]);
    let expected = rankings(&mut job.clean_build(&["kb"]).serve(&[]));
    let text = std::fs::read_to_string(job.path("kb/recovery/sleep.md")).unwrap();
    let elsewhere = job.another_machine();
    drop(job);

    let mut server = elsewhere.serve(&["--read-only"]);
    assert_eq!(rankings(&mut server), expected);
    let document = server.call("get_document", &json!({"source": "kb/recovery/sleep.md"}));
    assert_eq!(document["content"].as_str().map(str::trim_end), Some(text.trim_end()), "{document}");
    assert!(!elsewhere.path("data").exists());
    assert!(elsewhere.run("pincite", &["backup", "copy"]).expect_status(2).stderr.contains("snapshots"));
}

#[test]
#[cfg_attr(not(qdrant), ignore = "needs QDRANT_URL, or `qdrant` on PATH")]
fn two_machines_that_share_no_lock_ingest_one_root_at_once() {
    let backend = Backend::qdrant();
    let sandbox = backend.sandbox();
    super::kills::race(&sandbox, [(&sandbox, "logs"), (&sandbox.another_machine(), "logs")]);
}

#[test]
#[cfg_attr(not(qdrant), ignore = "needs QDRANT_URL, or `qdrant` on PATH")]
fn readers_see_one_whole_version_of_a_document_that_is_being_replaced() {
    fn read(server: &mut Server) {
        let query = json!({"query": "log", "match_threshold": 0, "match_count": 10, "max_per_source": 10});
        let answer = server.call("search_knowledge", &query);
        let hits: Vec<&str> =
            answer["results"].as_array().unwrap().iter().filter_map(|hit| hit["content"].as_str()).collect();
        let is_whole = |round| {
            hits.len() == super::contents::sections(0, round) && hits.iter().all(|hit| edition(0, round).contains(hit))
        };
        assert!((0..10).any(is_whole), "{answer}");
        let document = server.call("get_document", &json!({"source": "logs/0.md"}));
        let text = document["content"].as_str().unwrap().trim_end();
        assert!((0..10).any(|round| edition(0, round).trim_end() == text), "{document}");
    }
    let backend = Backend::qdrant();
    let sandbox = backend.sandbox();
    sandbox.write_logs("logs", 1);
    sandbox.ingest(&["logs"]);
    let elsewhere = sandbox.another_machine();
    while_searching(&mut [(); 2].map(|()| elsewhere.serve(&[])), read, || {
        for round in 1..10 {
            sandbox.write("logs/0.md", edition(0, round));
            sandbox.ingest(&["logs"]);
        }
    });
}

#[test]
#[cfg_attr(not(qdrant), ignore = "needs QDRANT_URL, or `qdrant` on PATH")]
fn another_machines_unfinished_version_is_hidden_and_swept_only_when_it_is_old() {
    let backend = Backend::qdrant();
    let sandbox = backend.sandbox();
    sandbox.write_logs("logs", 1);
    sandbox.ingest(&["logs"]);
    let (url, name) = (backend.url.as_deref().unwrap(), sandbox.variable("PINCITE_COLLECTION").unwrap());
    // What a job has written just before it switches the head.
    let leave_unfinished = |started_ms: i64| {
        ask(url, async |client| {
            let all = ScrollPointsBuilder::new(&name).filter(Filter::must([Condition::matches("current", true)]));
            let model = client.scroll(all.with_vectors(true)).await.unwrap().result.remove(0);
            let (mut payload, id) = (model.payload, format!("{:032x}", digest(&["intent/i"])));
            let contest = json!({"key": "document/logs/0.md", "old": payload["_edition"].as_integer(), "new": 7});
            payload.extend([("_edition".into(), 7.into()), ("current".into(), false.into())]);
            payload.insert("content".into(), "unfinished".into());
            let vector = |name| model.vectors.as_ref().unwrap().get_vector_by_name(name).unwrap();
            let vector_output::Vector::Dense(dense) = vector("dense") else { unreachable!() };
            let chunk = PointStruct::new(
                format!("{:032x}", 7),
                NamedVectors::default().add_vector("dense", dense.data),
                payload,
            );
            client.upsert_points(UpsertPointsBuilder::new(&name, [chunk]).wait(true)).await.unwrap();

            let intent = json!({"writer": {"machine": "other", "root": "logs"}, "started_ms": started_ms, "contests": [contest]});
            let keywords = [(digest(&["intent"]) >> 64) as i64];
            let row = json!({"_key": "intent/i", "_keywords": keywords, "order": 0, "revision": 1, "json": intent.to_string()});
            let row = PointStruct::new(id, NamedVectors::default(), Payload::try_from(row).unwrap());
            client.upsert_points(UpsertPointsBuilder::new(format!("{name}__records"), [row]).wait(true)).await.unwrap();
        });
    };
    leave_unfinished(now_ms());
    sandbox.ingest(&["logs"]);
    assert_eq!(sandbox.run("pincite", &["status", "--json"]).json()["chunks"], 2);
    let answer = sandbox.search(&json!({"query": "log", "match_threshold": 0}));
    assert!(answer["result_count"] == 1 && answer["results"][0]["content"] != "unfinished", "{answer}");

    leave_unfinished(now_ms() - 2 * 60 * 60 * 1000);
    sandbox.ingest(&["logs"]);
    sandbox.assert_holds_the_same_as(&sandbox.clean_build(&["logs"]));
}

#[test]
#[cfg_attr(not(qdrant), ignore = "needs QDRANT_URL, or `qdrant` on PATH")]
fn a_collection_or_alias_of_somebody_elses_is_never_written_to() {
    let backend = Backend::qdrant();
    let url = backend.url.as_deref().unwrap();
    for (suffix, is_aliased) in [("", false), ("__records", false), ("__g1", false), ("-theirs", true)] {
        let sandbox = backend.sandbox();
        let name = sandbox.variable("PINCITE_COLLECTION").unwrap();
        let theirs = format!("{name}{suffix}");
        let state = || {
            ask(url, async |client| {
                let info = client.collection_info(&theirs).await.unwrap().result.unwrap();
                (
                    info.points_count,
                    info.payload_schema,
                    client.list_collection_aliases(&*theirs).await.unwrap().aliases,
                )
            })
        };
        ask(url, async |client| {
            let vectors = VectorParamsBuilder::new(384, Distance::Cosine);
            client.create_collection(CreateCollectionBuilder::new(&theirs).vectors_config(vectors)).await.unwrap();
            if is_aliased {
                client.create_alias(CreateAliasBuilder::new(&theirs, &name)).await.unwrap();
            }
        });
        let before = state();
        sandbox.write_logs("logs", 1);
        let run = sandbox.run("pincite-ingest", &["logs"]).expect_status(2);
        assert!(run.stderr.contains("did not create") && run.stderr.contains("--collection"), "{}", run.stderr);
        assert_eq!(state(), before);
    }
}

#[test]
#[cfg_attr(not(qdrant), ignore = "needs QDRANT_URL, or `qdrant` on PATH")]
fn the_name_is_an_alias_that_follows_a_rebuild() {
    let backend = Backend::qdrant();
    let sandbox = backend.sandbox();
    let name = sandbox.variable("PINCITE_COLLECTION").unwrap();
    sandbox.write_logs("logs", 2);
    for (generation, argument) in [(1, "logs"), (2, "--rebuild")] {
        sandbox.ingest(&[argument]);
        ask(backend.url.as_deref().unwrap(), async |client| {
            let aliases = client.list_aliases().await.unwrap().aliases;
            let alias = aliases.iter().find(|alias| alias.alias_name == name).unwrap();
            assert_eq!(alias.collection_name, format!("{name}__g{generation}"));
            assert!(!client.collection_exists(format!("{name}__g{}", generation - 1)).await.unwrap());
        });
    }
}

#[test]
fn a_cold_start_with_debug_logs_and_no_qdrant_gives_each_request_one_reply() {
    let sandbox = Sandbox::on_qdrant(&format!("http://127.0.0.1:{}", free_port()), "knowledge");
    let mut command = sandbox.command("pincite", &["serve"]);
    let log = std::fs::File::create(sandbox.path("log")).unwrap();
    command.env("RUST_LOG", "trace").env("QDRANT_API_KEY", "a-secret-key").stderr(Stdio::from(log));
    let mut server = Server::start(command);
    let call = json!({"name": "search_knowledge", "arguments": protein()});
    let sent = [(); 2].map(|()| server.send("tools/call", &call));
    let replies = [(); 2].map(|()| server.receive().unwrap());
    for id in sent {
        let result = &replies.iter().find(|reply| reply["id"] == id).unwrap()["result"];
        let text = result["content"][0]["text"].as_str().unwrap();
        assert!(result["isError"] == true && text.contains("SEARCH_ERROR") && text.contains("is running"), "{result}");
    }
    // A stray reply would come before this one's.
    assert!(!server.tools().is_empty());
    let log = std::fs::read_to_string(sandbox.path("log")).unwrap();
    assert!(log.contains("DEBUG") && !log.contains("a-secret-key"));
}

#[test]
fn a_server_that_never_answers_is_given_up_on() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut sandbox = Sandbox::on_qdrant(&silent.local_addr().unwrap().to_string(), "knowledge");
    sandbox.set("PINCITE_QDRANT_TIMEOUT", "1");
    let outcome = sandbox.call("search_knowledge", &protein());
    assert!(
        outcome["code"] == "SEARCH_ERROR" && outcome["error"].to_string().contains("no answer in 1 s"),
        "{outcome}"
    );
}

#[test]
fn settings_that_cannot_be_used_are_refused_by_name() {
    let url = format!("http://127.0.0.1:{}", free_port());
    for (variable, value, named) in [
        ("PINCITE_QDRANT_REPLICAS", "0", "--qdrant-replicas"),
        ("PINCITE_QDRANT_SHARDS", "many", "--qdrant-shards"),
        ("QDRANT_API_KEY", "secret\u{201d}", "QDRANT_API_KEY"),
        ("QDRANT_URL", &url.replace("//", "//me:secret@"), "QDRANT_API_KEY"),
    ] {
        let mut sandbox = Sandbox::on_qdrant(&url, "knowledge");
        sandbox.set(variable, value);
        let run = sandbox.run("pincite", &["status"]).expect_status(2);
        assert!(run.stderr.contains(named) && !run.stderr.contains("secret"), "{}", run.stderr);
    }
}

#[test]
#[cfg_attr(not(qdrant_binary), ignore = "needs `qdrant` on PATH")]
fn a_server_outlives_a_kill_of_qdrant_and_needs_its_key() {
    let mut node = Node::new();
    node.env.push(("QDRANT__SERVICE__API_KEY", "open-sesame".into()));
    node.start();
    let mut sandbox = Sandbox::on_qdrant(&node.url(), "knowledge");
    sandbox.write_seeds();
    for wrong in ["", "close-sesame"] {
        sandbox.set("QDRANT_API_KEY", wrong);
        let run = sandbox.run("pincite-ingest", &["kb"]).expect_status(2);
        assert!(run.stderr.contains("QDRANT_API_KEY"), "{}", run.stderr);
    }
    sandbox.set("QDRANT_API_KEY", "open-sesame");
    let run = sandbox.run("pincite-ingest", &["kb", "--qdrant-url", &node.rest_url()]).expect_status(2);
    assert!(run.stderr.contains("gRPC port"), "{}", run.stderr);
    sandbox.ingest(&["kb"]);
    let mut server = sandbox.serve(&[]);
    let before = rankings(&mut server);

    node.kill();
    assert!(server.refused("search_knowledge", &protein(), "SEARCH_ERROR").contains("check that it is running"));
    node.start();
    assert_eq!(rankings(&mut server), before);
}

#[test]
#[cfg_attr(not(qdrant_binary), ignore = "needs `qdrant` on PATH")]
fn an_ingest_and_a_note_ride_out_a_restart() {
    let mut node = Node::new().started();
    let sandbox = Sandbox::on_qdrant(&node.url(), "knowledge");
    sandbox.write_logs("logs", 1);
    sandbox.ingest(&["logs"]);
    let mut server = sandbox.serve(&["--agent", "me"]);
    server.search("sleep");
    sandbox.write_logs("logs", 2);
    node.kill();
    let mut ingest = sandbox.start_ingest(&["logs"]);
    std::thread::scope(|scope| {
        scope.spawn(|| server.call("create_knowledge", &json!({"task_code": "A-1", "title": "Kept", "body": "Kept."})));
        std::thread::sleep(std::time::Duration::from_secs(2));
        node.start();
    });
    assert!(ingest.0.wait().unwrap().success());
}

#[test]
#[cfg_attr(not(qdrant), ignore = "needs QDRANT_URL, or `qdrant` on PATH")]
fn strict_mode_and_quotas_are_named_with_their_cures() {
    let backend = Backend::qdrant();
    let sandbox = backend.sandbox();
    sandbox.write_logs("logs", 2);
    sandbox.ingest(&["logs"]);
    let restrict = |limits: StrictModeConfig| {
        let change = UpdateCollectionBuilder::new(format!("{}__g1", sandbox.collection().name()));
        let change = change.strict_mode_config(StrictModeConfig { enabled: Some(true), ..limits });
        ask(backend.url.as_deref().unwrap(), async |client| client.update_collection(change).await.unwrap());
    };
    restrict(StrictModeConfig { max_points_count: Some(1), ..StrictModeConfig::default() });
    // The server looks at its size only now and then.
    let mut edition = 0;
    let refusal = eventually("the quota is noticed", || {
        edition += 1;
        sandbox.write("logs/new.md", format!("Edition {edition}."));
        Some(sandbox.run("pincite-ingest", &["logs", "--no-wait"])).filter(|run| run.status != Some(0))
    });
    assert!(refusal.stderr.contains("a quota on the server is used up"), "{}", refusal.stderr);
    restrict(StrictModeConfig { max_query_limit: Some(5), ..StrictModeConfig::default() });
    let outcome = sandbox.call("search_knowledge", &protein());
    assert!(outcome["error"].as_str().unwrap().contains("strict mode forbids it"), "{outcome}");
}

#[test]
#[cfg_attr(not(qdrant), ignore = "needs QDRANT_URL, or `qdrant` on PATH")]
fn every_machine_uses_the_calibration_that_one_has_saved() {
    let backend = Backend::qdrant();
    let sandbox = backend.sandbox();
    let file = calibration::file("data".as_ref(), &ModelSpec::default());
    sandbox.write(file.to_str().unwrap(), r#"{"bias":0.5,"cosine":0,"coverage":0,"size":0}"#);
    sandbox.write_logs("logs", 1);
    sandbox.ingest(&["logs"]);
    let arguments = json!({"query": protein()["query"], "match_threshold": 0});
    assert_eq!(sandbox.another_machine().search(&arguments)["results"][0]["similarity"], 0.622);
}

fn cluster() -> [Node; 3] {
    let mut first = None::<String>;
    let nodes = [(); 3].map(|()| {
        let mut node = Node::new();
        node.env.push(("QDRANT__CLUSTER__ENABLED", "true".into()));
        node.args = vec!["--uri".into(), node.peer_url()];
        node.args.extend(first.iter().flat_map(|first| ["--bootstrap".into(), first.clone()]));
        first.get_or_insert(node.peer_url());
        node.started()
    });
    // A shard goes only to the nodes that have joined.
    eventually("three nodes have joined", || {
        ask(&nodes[0].url(), async |client| {
            let _ = client.delete_collection("probe").await;
            client.create_collection(CreateCollectionBuilder::new("probe").replication_factor(3)).await.ok()?;
            let shards = client.collection_cluster_info("probe").await.ok()?;
            client.delete_collection("probe").await.ok()?;
            (shards.local_shards.len() + shards.remote_shards.len() == 9).then_some(())
        })
    });
    nodes
}

#[test]
#[cfg_attr(not(qdrant_binary), ignore = "needs `qdrant` on PATH")]
fn a_cluster_with_two_replicas_reads_and_writes_with_a_node_down() {
    let mut nodes = cluster();
    let mut sandbox = Sandbox::on_qdrant(&nodes.each_ref().map(Node::url).join(","), "knowledge");
    sandbox.set("PINCITE_QDRANT_SHARDS", "3");
    sandbox.set("PINCITE_QDRANT_REPLICAS", "2");
    sandbox.write_seeds();
    sandbox.ingest(&["kb"]);
    let shards = ask(&nodes[0].url(), async |client| client.collection_cluster_info("knowledge").await.unwrap());
    assert_eq!((shards.local_shards.len(), shards.remote_shards.len()), (2, 4));
    let mut server = sandbox.serve(&[]);
    let expected = rankings(&mut sandbox.clean_build(&["kb"]).serve(&[]));
    assert_eq!(rankings(&mut server), expected);

    // Conditional writes that come in through different nodes.
    let through = |node: &Node, collection| Sandbox::on_qdrant(&node.url(), collection);
    let mut creator = through(&nodes[0], "race");
    creator.set("PINCITE_QDRANT_REPLICAS", "2");
    creator.write_logs("logs", 1);
    creator.ingest(&["logs"]);
    super::store::race_swaps(&nodes.each_ref().map(|node| through(node, "race").collection()));

    // The first node is the one that the server talks to, and the cluster's leader.
    nodes[0].kill();
    assert_eq!(rankings(&mut server), expected);
    sandbox.write("kb/otters.md", "# Otters\n\nOtters hold hands while they sleep.\n");
    std::fs::remove_file(sandbox.path("kb/nutrition/protein.md")).unwrap();
    sandbox.ingest(&["kb"]);
    assert_eq!(sources(&server.search("do otters hold hands"))[0], "kb/otters.md");
    let clean = sandbox.clean_build(&["kb"]);
    sandbox.assert_holds_the_same_as(&clean);

    nodes[0].start();
    let back = through(&nodes[0], "knowledge");
    let heads = |sandbox: &Sandbox| sandbox.collection().store().read(crate::stored::heads);
    let expected = rankings(&mut clean.serve(&[]));
    let mut server = back.serve(&[]);
    eventually("the node has caught up", || {
        (heads(&back).ok() == heads(&sandbox).ok() && rankings(&mut server) == expected).then_some(())
    });

    nodes[1].kill();
    nodes[2].kill();
    let message = sandbox.serve(&[]).refused("search_knowledge", &protein(), "SEARCH_ERROR");
    assert!(message.contains("too few nodes"), "{message}");
}

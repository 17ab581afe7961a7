//! `bench` at a toy size. It must run and account for every figure; how large they are is no matter here.

use crate::harness::Sandbox;

#[test]
fn the_benchmark_gives_every_figure() {
    let sandbox = Sandbox::new();
    let result = sandbox.json("bench --sizes 40 --queries 5 --files 20 --growth-from 5 --real-vectors 8");
    let figures = result["figures"].as_array().unwrap();
    let memory = ["Server's peak memory, 40 chunks", "Ingest's peak memory"];
    for name in memory.into_iter().filter(|_| cfg!(target_os = "linux")).chain([
        "Start to handshake, 40 chunks",
        "Median search, 40 chunks",
        "With four `also` against without, 40 chunks",
        "Search during an ingest, 40 chunks, p99",
        "That p99 against the idle median, 40 chunks",
        "Ingest rate as a share of the bare model's",
        "Ingest of 20 unchanged files",
        "Ingest of 80 identical files",
        "Time until keywords find it all",
        "Exact top 10 that the index finds, no filter, 40 chunks",
        "Ingest without the model, 50 chunks",
    ]) {
        let value = figures.iter().find(|figure| figure["name"] == name).and_then(|figure| figure["value"].as_f64());
        assert!(value.is_some_and(|value| value > 0.0), "{name}: {result}");
    }
    assert!(!sandbox.path("data").exists());
}

#[test]
fn the_benchmark_fills_its_store_with_the_model_that_it_is_given() {
    let sandbox = Sandbox::new();
    let result = sandbox.json("bench search --sizes 40 --queries 5 --real-vectors 8 --model fast --work kept");
    let folders = std::fs::read_dir(sandbox.path("kept")).unwrap().map(|entry| entry.unwrap().path());
    let mut settings = pincite_shared::Settings::default();
    settings.data = folders.map(|folder| folder.join("search-40").to_string_lossy().into_owned()).next();
    let collection = pincite_shared::Collection::open(settings).unwrap();
    let stored = collection.store().read(|catalog| catalog.require_stamp()).unwrap().model;
    assert_eq!((stored.dimension, result["model"].as_str()), (384, Some(stored.name.as_str())));
}

#[test]
fn the_benchmark_of_tables_gives_each_size_its_figures() {
    let result = Sandbox::new().json("bench tables --rows 20,40 --queries 2 --real-vectors 8");
    let figures = result["figures"].as_array().unwrap();
    for name in ["First grouped sum, 20 rows", "Grouped sum, 40 rows, median"] {
        assert!(
            figures.iter().any(|figure| figure["name"] == name && figure["value"].as_f64() > Some(0.0)),
            "{result}"
        );
    }
}

#[test]
fn the_benchmark_of_narrowed_searches_times_each_kind() {
    let result = Sandbox::new().json("bench narrowed --chunks 30 --rows 40 --queries 2 --real-vectors 8 --model fast");
    let figures = result["figures"].as_array().unwrap();
    assert!(figures.len() == 4 && figures.iter().all(|figure| figure["value"].as_f64() > Some(0.0)), "{result}");
}

#[test]
fn a_short_soak_loses_nothing() {
    let result = Sandbox::new().json("soak --kills 6");
    let killed = |what: &str| result["tally"][what].as_u64().unwrap();
    assert!(
        result["faults"] == serde_json::json!([]) && killed("servers_killed") + killed("ingests_killed") >= 6,
        "{result}"
    );
}

#[test]
fn a_peer_that_cannot_run_is_refused_at_once() {
    assert!(Sandbox::new().eval("bench --peer no-such-python", 2).1.contains("pip install mcp-server-qdrant"));
    assert!(Sandbox::new().eval("bench --engines no-such-python", 2).1.contains("pip install zvec"));
}

//! The embedded store's index, at a size that has a graph.

use std::collections::HashSet;

use pincite_shared::lexical::Sparse;
use pincite_shared::store::{Filter, Kind, Point, PointId, Probe, Space, Store, dot};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use super::damage::checkpoints;
use super::processes::keeper;
use crate::harness::Sandbox;

const WIDTH: usize = 32;
const POINTS: u128 = 17_000;
const SPACE: Space = Space::Chunks { generation: 1, kind: Kind::Documents };

/// Near one of twenty directions, as texts are near their topics.
fn vector(rng: &mut StdRng) -> Vec<f32> {
    let mut topic = StdRng::seed_from_u64(rng.random_range(0..20));
    let values: Vec<f32> = (0..WIDTH).map(|_| topic.random_range(-1.0..1.0) + rng.random_range(-0.6..0.6)).collect();
    let length = dot(&values, &values).sqrt();
    values.into_iter().map(|value| value / length).collect()
}

fn points(rng: &mut StdRng, ids: std::ops::Range<u128>) -> Vec<Point> {
    let point = |id: u128| Point {
        labels: vec![format!("half={}", id % 2), format!("shelf={}", id % 50)],
        dense: vector(rng),
        sparse: Sparse(vec![((id % 500) as u32, rng.random_range(0.1..1.0))]),
        ..Point::new(PointId(id), &"")
    };
    ids.map(point).collect()
}

/// Asserts that the index finds nearly all of the exact top ten, with no filter, a wide one and a narrow one.
#[track_caller]
fn assert_agrees(store: &Store, rng: &mut StdRng) {
    for filter in [Filter::default(), Filter::label("half=1"), Filter::label("shelf=7")] {
        let mut shared = 0;
        for _ in 0..4 {
            let probe =
                Probe { dense: vector(rng), sparse: Sparse::default(), filter: filter.clone(), limit: 10, exact: true };
            let found = |probe: &Probe| -> HashSet<PointId> {
                store.read(|points| points.nearest(SPACE, probe)).unwrap().iter().map(|point| point.id).collect()
            };
            shared += found(&probe).intersection(&found(&Probe { exact: false, ..probe.clone() })).count();
        }
        assert!(shared >= 39, "{shared} of 40 with {filter:?}");
    }
}

fn shards(sandbox: &Sandbox) -> Vec<Value> {
    let summary = |saved: Value| json!([saved["contents"]["points"], saved["contents"]["has_graph"]]);
    let mut shards: Vec<Value> = checkpoints(sandbox).into_iter().map(summary).collect();
    shards.sort_by_key(|shard| shard[0].as_u64());
    shards
}

#[test]
fn a_large_space_gets_a_graph_that_follows_its_changes_and_that_any_search_opens() {
    let (sandbox, rng) = (Sandbox::new(), &mut StdRng::seed_from_u64(12));
    let collection = sandbox.collection();
    let store = collection.store();
    store.write(|all| all.create_generation(1, WIDTH).and(all.put(SPACE, &points(rng, 0..POINTS)))).unwrap();
    store.keep_index();
    store.settle_index();
    assert_eq!(shards(&sandbox), [json!([17_000, true])]);
    assert_agrees(store, rng);
    drop(collection);

    let collection = sandbox.collection();
    let store = collection.store();
    assert_eq!(keeper(&sandbox), None);
    store.write(|all| all.put(SPACE, &points(rng, POINTS - 300..POINTS + 300))).unwrap();
    assert_agrees(store, rng);
    assert!(keeper(&sandbox).is_some(), "the search did not open the index");

    store.write(|all| all.delete_ids(SPACE, &(0..POINTS - 1000).map(PointId).collect::<Vec<_>>())).unwrap();
    assert_agrees(store, rng);
    store.settle_index();
    assert_eq!(shards(&sandbox), [json!([600, false]), json!([700, false])]);
    assert_agrees(store, rng);
    let record = rusqlite::Connection::open(sandbox.path("data/knowledge/record.sqlite")).unwrap();
    assert_eq!(record.query_row("SELECT count(*) FROM tombstones", [], |row| row.get::<_, i64>(0)).unwrap(), 0);
}

#[test]
fn thousands_of_copies_of_one_vector_hide_no_other_point() {
    let (sandbox, rng) = (Sandbox::new(), &mut StdRng::seed_from_u64(13));
    let collection = sandbox.collection();
    let (store, mut all, copied) = (collection.store(), points(rng, 0..9000), vector(rng));
    all[..6000].iter_mut().for_each(|point| point.dense.clone_from(&copied));
    store.write(|points| points.create_generation(1, WIDTH).and(points.put(SPACE, &all))).unwrap();
    store.keep_index();
    store.settle_index();
    assert_eq!(shards(&sandbox), [json!([9000, true])]);
    for point in all[6000..].iter().step_by(3) {
        let (dense, sparse) = (point.dense.clone(), Sparse::default());
        let probe = Probe { dense, sparse, filter: Filter::default(), limit: 1, exact: false };
        let found = store.read(|points| points.nearest(SPACE, &probe)).unwrap();
        assert!(found.iter().any(|other| other.id == point.id), "{:?} is hidden", point.id);
    }
}

#[test]
fn the_record_forgets_its_oldest_writes() {
    let sandbox = Sandbox::new();
    let collection = sandbox.collection();
    let write = || collection.store().write(|all| all.put(Space::Records, &[Point::new(PointId(1), &"")])).unwrap();
    write();
    let record = rusqlite::Connection::open(sandbox.path("data/knowledge/record.sqlite")).unwrap();
    let history = "WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 50000)
                   INSERT INTO writes SELECT i, i FROM n; UPDATE clock SET seq = 50000";
    record.execute_batch(history).unwrap();
    (0..300).for_each(|_| write());
    let kept: i64 = record.query_row("SELECT count(*) FROM writes", [], |row| row.get(0)).unwrap();
    assert!((20_000..20_300).contains(&kept), "{kept}");
}

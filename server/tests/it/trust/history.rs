//! However a collection came to its files, it holds and ranks what a clean build of them does.

use std::fs;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::contents::{edition, rankings, records};
use crate::qdrant_support::{Backend, on_both_back_ends};

on_both_back_ends!(any_history_of_edits_gives_a_clean_build, the_ranking_after_heavy_churn_is_a_clean_builds);

fn any_history_of_edits_gives_a_clean_build(backend: &Backend) {
    const PLACES: [&str; 7] = ["a.md", "b.md", "B 2.MD", "sub/a.md", "sub/deep/c.md", "other/a.txt", "sub/list.jsonl"];
    for seed in 0..2 {
        println!("seed {seed}");
        let (sandbox, rng) = (backend.sandbox(), &mut StdRng::seed_from_u64(seed));
        // A root with no files at all is kept as it was.
        sandbox.write("docs/kept.md", edition(0, 0));
        sandbox.ingest(&["docs"]);
        for step in 1..=8 {
            for _ in 0..4 {
                let [from, to] = [(); 2].map(|()| format!("docs/{}", PLACES[rng.random_range(0..PLACES.len())]));
                let is_list = |place: &str| place.ends_with("jsonl");
                // Few editions, so that earlier contents come back.
                let (action, variant) = (rng.random_range(0..9), rng.random_range(0..3));
                match (action, fs::read(sandbox.path(&from))) {
                    (0 | 1, Ok(bytes)) if is_list(&from) == is_list(&to) => {
                        fs::remove_file(sandbox.path(&from)).unwrap();
                        sandbox.write(&to, bytes);
                    }
                    (2, Ok(_)) => fs::remove_file(sandbox.path(&from)).unwrap(),
                    (3, Ok(_)) => sandbox.write(&from, ""),
                    (4, Ok(_)) if from.contains("sub/") => fs::remove_dir_all(sandbox.path("docs/sub")).unwrap(),
                    _ if is_list(&from) => sandbox.write(&from, records(2 + 2 * variant, ["odd", "even"][step % 2])),
                    _ => sandbox.write(&from, edition(1, variant)),
                }
            }
            if step % 4 == 0 {
                sandbox.ingest(&["docs"]);
                sandbox.assert_holds_the_same_as(&sandbox.clean_build(&["docs"]));
            } else {
                sandbox.ingest(&[if rng.random_bool(0.3) { "docs/sub" } else { "docs" }]);
            }
        }
    }
}

/// Qdrant's own IDF goes on counting deleted points, which would sink every word of the churned records.
fn the_ranking_after_heavy_churn_is_a_clean_builds(backend: &Backend) {
    let sandbox = backend.sandbox();
    sandbox.write_seeds();
    sandbox.ingest(&["kb"]);
    let mut server = sandbox.serve(&[]);
    let expected = rankings(&mut sandbox.clean_build(&["kb"]).serve(&[]));
    for words in ["protein recovery", "achilles tendon", "marathon taper"] {
        sandbox.write("kb/churn.jsonl", records(120, words));
        sandbox.ingest(&["kb"]);
        assert_ne!(rankings(&mut server), expected);
    }
    fs::remove_file(sandbox.path("kb/churn.jsonl")).unwrap();
    assert_eq!(sandbox.ingest(&["kb"])["removed"], 120);
    assert_eq!(rankings(&mut server), expected);
    drop(server);
    assert_eq!(rankings(&mut sandbox.serve(&[])), expected);
}

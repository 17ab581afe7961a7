//! The ingest library with the real model and store. The binary's tests are the server's, where both binaries meet.

mod child;

use std::path::Path;

use pincite_ingest::{Options, ingest};
use pincite_shared::embed::ModelSpec;
use pincite_shared::embed::split_to_fit;
use pincite_shared::search::SearchRequest;
use pincite_shared::{Collection, Settings};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

const PIECES: [&str; 20] = [
    "otter ",
    "The river runs. ",
    "unbelievably ",
    "src/a_b/c.rs ",
    "界界界",
    "🦦",
    "İ",
    "e\u{301}",
    "\n",
    "\n\n",
    "\n## Part\n",
    "\n- item ",
    "\n> quote ",
    "\n```\n",
    "\n| a | b |\n|---|---|\n",
    "| 1 | 2 |\n",
    "\t",
    "https://example.org/x?y=1 ",
    "zzzzqqqqxxxxzzzzqqqqxxxx",
    "┌──┐",
];

fn awkward_text(random: &mut StdRng, pieces: usize) -> String {
    (0..pieces).map(|_| *PIECES.choose(random).unwrap()).collect()
}

fn open(dir: &Path) -> Collection {
    let mut settings = Settings::default();
    settings.data = Some(dir.join("data").display().to_string());
    Collection::open(settings).unwrap()
}

#[test]
fn slices_fit_the_model_keep_their_order_and_lose_no_text() {
    let dir = tempfile::tempdir().unwrap();
    let embedder = open(dir.path()).embedder(&ModelSpec::default()).unwrap();
    let visible = |text: &str| text.split_whitespace().collect::<String>();
    for seed in 0..150 {
        let random = &mut StdRng::seed_from_u64(seed);
        let (text, capacity) = (awkward_text(random, 80), random.random_range(4..60));
        let slices = split_to_fit(embedder.tokenizer(), &text, seed % 2 == 0, capacity);
        assert!(slices.windows(2).all(|pair| pair[0].end <= pair[1].start), "seed {seed}");
        let slices: Vec<&str> = slices.into_iter().map(|slice| &text[slice]).collect();
        for slice in &slices {
            assert!(embedder.tokenizer().encode(*slice, false).unwrap().len() <= capacity, "seed {seed}: {slice:?}");
        }
        assert_eq!(visible(&slices.concat()), visible(&text), "seed {seed}");
    }
}

#[test]
fn every_hit_is_at_its_lines_in_any_markdown() {
    let dir = tempfile::tempdir().unwrap();
    let docs = dir.path().join("docs");
    std::fs::create_dir(&docs).unwrap();
    let texts: Vec<String> = (0..12).map(|seed| awkward_text(&mut StdRng::seed_from_u64(seed), 90)).collect();
    for (seed, text) in texts.iter().enumerate() {
        let saved = if seed % 2 == 0 { text.clone() } else { text.replace('\n', "\r\n") };
        std::fs::write(docs.join(format!("{seed}.md")), saved).unwrap();
    }
    let collection = open(dir.path());
    let report = ingest(&collection, &[docs], &Options::default()).unwrap();

    let mut checked = 0;
    for (seed, text) in texts.iter().enumerate() {
        let mut request = SearchRequest::new("otter");
        (request.match_count, request.every_candidate, request.match_threshold) = (100, true, Some(0.0));
        request.source_prefix = Some(format!("docs/{seed}.md"));
        for hit in collection.search(&request).unwrap().results {
            let cited = text.lines().collect::<Vec<_>>()[hit.start_line - 1..hit.end_line].join("\n");
            assert!(cited.contains(&hit.content), "seed {seed}: {hit:?}");
            assert_eq!(cited.lines().count(), hit.content.lines().count(), "seed {seed}: {hit:?}");
            checked += 1;
        }
    }
    assert!(checked == report.chunks && checked > texts.len());
    collection.store().close();
}

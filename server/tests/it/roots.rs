//! Roots: their names, their parts, and folders that move or vanish.

use std::fs;

use serde_json::json;

use crate::harness::Sandbox;
use crate::ingest::{counts, stored};

fn with_files(paths: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for path in paths {
        sandbox.write(path, format!("Otters float in {path}."));
    }
    sandbox
}

#[test]
fn a_root_that_is_missing_or_empty_is_reported_and_kept_until_it_is_forgotten() {
    let sandbox = with_files(&["docs/a.md"]);
    sandbox.ingest(&["docs"]);
    fs::rename(sandbox.path("docs"), sandbox.path("away")).unwrap();
    for cause in ["is missing", "has no files"] {
        let report = sandbox.run("pincite-ingest", &["docs", "--json"]).expect_status(1).json();
        let reason = report["failed"][0]["reason"].as_str().unwrap();
        assert!(reason.contains(cause) && reason.contains("--forget docs"), "{reason}");
        assert_eq!(stored(&sandbox), json!(["docs/a.md"]));
        fs::create_dir_all(sandbox.path("docs")).unwrap();
    }
    assert_eq!(sandbox.ingest(&["--forget", "docs"])["removed"], 1);
    assert_eq!(stored(&sandbox), json!([]));
}

#[test]
fn a_second_folder_of_one_name_is_named_after_its_parent() {
    let sandbox = with_files(&["blog/docs/a.md", "shop/docs/a.md"]);
    for path in ["blog/docs", "shop/docs", "blog/docs", "shop/docs"] {
        sandbox.ingest(&[path]);
    }
    assert_eq!(stored(&sandbox), json!(["docs/a.md", "shop-docs/a.md"]));
}

#[test]
fn a_name_whose_folder_is_gone_needs_move_or_name() {
    let sandbox = with_files(&["old/docs/a.md"]);
    sandbox.ingest(&["old/docs"]);
    fs::rename(sandbox.path("old"), sandbox.path("new")).unwrap();
    let refusal = sandbox.run("pincite-ingest", &["new/docs"]).expect_status(2).stderr;
    assert!(refusal.contains("--move") && refusal.contains("--name"), "{refusal}");
    assert_eq!(sandbox.ingest(&["new/docs", "--move"])["embedded"], 0);
    let document = &sandbox.call("get_document", &json!({"source": "docs/a.md"}))["data"];
    assert!(document["content"].is_string() && document["stale"].is_null(), "{document}");
}

#[test]
fn a_path_inside_a_root_updates_that_part_alone() {
    let sandbox = with_files(&["docs/a/1.md", "docs/a/2.md", "docs/ab/3.md", "docs/ab/4.md"]);
    sandbox.ingest(&["docs"]);
    fs::remove_file(sandbox.path("docs/a/1.md")).unwrap();
    fs::remove_file(sandbox.path("docs/ab/3.md")).unwrap();
    assert_eq!(counts(&sandbox.ingest(&["docs/a"])), json!([0, 1, 1]));
    assert_eq!(stored(&sandbox), json!(["docs/a/2.md", "docs/ab/3.md", "docs/ab/4.md"]));
}

#[test]
fn a_root_around_another_leaves_that_folder_to_it() {
    let sandbox = with_files(&["all/inner/a.md", "all/b.md"]);
    sandbox.ingest(&["all/inner"]);
    sandbox.ingest(&["all"]);
    assert_eq!(stored(&sandbox), json!(["all/b.md", "inner/a.md"]));
}

#[test]
fn a_root_remembers_its_name_category_and_tags_until_they_are_given_again() {
    let sandbox = with_files(&["docs/a.md"]);
    let fields = |source: &str| {
        let document = &sandbox.call("get_document", &json!({"source": source}))["data"];
        json!([document["category"], document["tags"]])
    };
    sandbox.ingest(&["docs", "--name", "zoo", "--category", "animals", "--tag", "wet"]);
    sandbox.write("docs/b.md", "Badgers dig.");
    sandbox.ingest(&["docs"]);
    assert_eq!(fields("zoo/b.md"), json!(["animals", ["wet"]]));
    assert_eq!(sandbox.ingest(&["docs", "--tag", "dry"])["embedded"], 0);
    assert_eq!(fields("zoo/a.md"), json!(["animals", ["dry"]]));
}

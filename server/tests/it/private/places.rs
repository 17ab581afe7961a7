//! Each way in which a private folder or its files can reach a public root.

use std::fs;

use serde_json::json;

use super::{ANA, PRIVATE, PUBLIC, Site, assert_warns};
use crate::harness::{Process, Sandbox, eventually};
use crate::qdrant_support::{Backend, on_both_back_ends};

on_both_back_ends!(a_renamed_inner_folder_stays_private_until_its_owner_lifts_it, files_that_leave_stay_private);

#[test]
fn a_forgotten_inner_root_stays_out_and_comes_back_private() {
    let site = Site::nested(Sandbox::new());
    let mut ben = site.0.serve(&["--watch", "pub", "--agent", "ben"]);
    site.0.ingest(&["--forget", "hr"]);
    site.ingest(&[], &[]);
    site.edit("pub/staff/hr/pay.md");
    site.write("pub/b.md", "heron");
    eventually("the watcher has run", || site.words("ben").contains("heron").then_some(()));
    site.expect("ana", &["heron", "otter"]);

    assert_warns(&site.ingest(&["pub/staff/hr"], &[]), "private to `ana`");
    site.expect("ana", &["heron", "otter", "salary"]);
    let answer = ben.call("search_knowledge", &json!({"query": "salary", "match_threshold": 0}));
    assert!(!answer["results"].to_string().contains("salary"), "{answer}");
}

#[test]
fn an_inner_root_moves_with_the_outer_one() {
    let site = Site::nested(Sandbox::new());
    // As from one drive to another, which gives every file a new id.
    site.0.copy(&site.0.path("pub"), "disk/pub");
    fs::remove_dir_all(site.0.path("pub")).unwrap();
    site.write("disk/pub/staff/hr/new.md", "bonus");
    site.ingest(&["disk/pub", "--move"], &[]);
    site.expect("ben", &["otter"]);
    site.ingest(&[], &[]);
    site.expect("ben", &["otter"]);
    site.expect("ana", &["bonus", "otter", "salary"]);
}

fn a_renamed_inner_folder_stays_private_until_its_owner_lifts_it(backend: &Backend) {
    for (from, to, hr) in [("pub/staff/hr", "pub/staff/people", ""), ("pub/staff", "pub/team", "/hr")] {
        let (site, hr) = (Site::nested(backend.sandbox()), format!("{to}{hr}"));
        site.rename(from, to);
        site.write(&format!("{hr}/new.md"), "bonus");
        let report = site.ingest(&["pub"], &PUBLIC);
        site.expect("ben", &["otter"]);
        site.expect("ana", &["bonus", "otter", "salary"]);
        assert_warns(&report, &format!("{hr} --visibility public --agent ana"));
        site.write(&format!("{hr}/unread.md"), "later");
        let status = site.0.run("pincite", &["status", "--json", "--agent", "ben"]).stdout;
        assert!(["pay.md", "new.md", "unread.md"].iter().all(|name| !status.contains(name)), "{status}");

        site.ingest(&[&hr], &PUBLIC);
        site.expect("ben", &["bonus", "later", "otter", "salary"]);
    }
}

#[test]
fn a_root_is_private_again_after_it_is_forgotten_renamed_or_deleted_with_its_collection() {
    let steps: [fn(&Site) -> &'static str; 4] = [
        |site| (site.0.ingest(&["--forget", "diary"]), "diary").1,
        |site| (site.rename("diary", "journal"), "journal").1,
        |site| (site.run(&["collections", "delete", "knowledge", "--force"]), "diary").1,
        |site| (site.0.copy(&site.0.path("diary"), "usb"), fs::remove_dir_all(site.0.path("diary")), "usb").2,
    ];
    for step in steps {
        let site = Site::new(&[("diary/a.md", "salary")]);
        site.ingest(&["diary"], &PRIVATE);
        let path = step(&site);
        site.write(&format!("{path}/new.md"), "bonus");
        let report = site.ingest(&[path], &ANA);
        site.expect("ben", &[]);
        site.expect("ana", &["bonus", "salary"]);
        assert_warns(&report, "private to `ana`");
    }
}

#[cfg(unix)]
#[test]
fn links_to_a_private_folder_or_its_files_lead_to_private_text() {
    use std::os::unix::fs::symlink;
    let site = Site::new(&[("pub/a.md", "otter"), ("diary/a.md", "salary"), ("late/a.md", "injury")]);
    site.ingest(&["diary"], &PRIVATE);
    site.write("diary/unread.md", "bonus");
    fs::hard_link(site.0.path("diary/unread.md"), site.0.path("pub/hard.md")).unwrap();
    for (target, link) in [("../diary/a.md", "pub/file.md"), ("../diary", "pub/folder"), ("../late", "pub/late")] {
        symlink(target, site.0.path(link)).unwrap();
    }
    site.ingest(&["pub"], &[]);
    site.expect("ben", &["otter"]);
    site.ingest(&["pub", "--follow-links"], &[]);
    site.expect("ben", &["injury", "otter"]);
    site.ingest(&["late"], &PRIVATE);
    site.expect("ben", &["otter"]);
    site.expect("ana", &["bonus", "injury", "otter", "salary"]);
}

fn files_that_leave_stay_private(backend: &Backend) {
    let words = ["moved", "edited", "rewritten", "copied", "nested", "taken"];
    let site = Site::on(backend.sandbox(), &[("pub/a.md", "otter"), ("bens/a.md", "knee")]);
    for word in words {
        site.write(&format!("diary/{}{word}.md", if word == "nested" { "sub/" } else { "" }), word);
    }
    site.ingest(&["diary"], &PRIVATE);
    site.ingest(&["pub"], &[]);
    site.ingest(&["bens", "--agent", "ben", "--visibility", "private"], &[]);
    for word in ["moved", "edited", "rewritten"] {
        site.rename(&format!("diary/{word}.md"), &format!("pub/{word}.md"));
    }
    site.edit("pub/edited.md");
    site.0.write("pub/rewritten.md", "# rewritten\n\nNothing of it is left.\n");
    site.copy("diary/copied.md", "pub/a copy.md");
    site.rename("diary/sub", "pub/sub");
    site.write("pub/sub/new.md", "bonus");
    site.rename("diary/taken.md", "bens/taken.md");
    site.write("pub/b.md", "heron");
    let report = site.ingest(&[], &[]);
    site.expect("ben", &["heron", "knee", "otter"]);
    site.expect("ana", &["bonus", "copied", "edited", "heron", "moved", "nested", "otter", "rewritten"]);
    assert_warns(&report, "move it back");
    let found = site.search("ben", &format!("otter {}", words.join(" ")));
    assert!(found.contains("otter") && words.iter().all(|word| !found.contains(&format!("about {word}"))), "{found}");

    site.ingest(&["pub/moved.md", "--agent", "ben", "--visibility", "public"], &[]);
    site.ingest(&["pub/a copy.md"], &PUBLIC);
    site.edit("pub/a copy.md");
    site.ingest(&[], &[]);
    site.expect("ben", &["copied", "heron", "knee", "otter"]);
}

#[test]
fn a_private_copy_changes_nothing_for_the_public_original_or_for_another_owner() {
    let site = Site::new(&[("pub/a.md", "otter"), ("pub/b.md", "heron")]);
    site.ingest(&["pub"], &[]);
    site.copy("pub/a.md", "diary/a.md");
    fs::hard_link(site.0.path("pub/b.md"), site.0.path("diary/b.md")).unwrap();
    site.write("diary/plan.md", "taper");
    site.copy("diary/plan.md", "bens/plan.md");
    site.ingest(&["diary"], &PRIVATE);
    site.ingest(&["bens", "--agent", "ben", "--visibility", "private"], &[]);
    site.rename("pub/a.md", "pub/renamed.md");
    site.0.write("pub/b.md", "# heron\n\nIt was written again, in place.\n");
    let report = site.ingest(&[], &[]);
    assert!(report["warnings"].is_null(), "{report}");
    site.expect("cy", &["heron", "otter"]);
    site.expect("ben", &["heron", "otter", "taper"]);
    site.0.ingest(&["--forget", "pub"]);
    site.ingest(&["pub"], &[]);
    assert!(site.words("cy").contains("otter"));
}

#[test]
fn a_backup_from_before_a_folder_became_private_is_restored_private() {
    let losses: [fn(&Site); 3] = [
        |_| {},
        |site| drop(site.run(&["collections", "delete", "knowledge", "--force"])),
        |site| site.0.write("data/knowledge/record.sqlite", [7; 8192]),
    ];
    for (n, lose) in losses.into_iter().enumerate() {
        let site = Site::new(&[("pub/a.md", "otter"), ("pub/b.md", "injury"), ("diary/a.md", "salary")]);
        site.ingest(&["pub", "diary"], &[]);
        site.run(&["backup", "old.sqlite"]);
        if n == 0 {
            site.rename("pub/b.md", "diary/b.md");
        }
        site.ingest(&["diary"], &PRIVATE);
        lose(&site);
        site.run(&["restore", "old.sqlite", "--force"]);
        site.expect("ben", if n == 0 { &["otter"] } else { &["injury", "otter"] });
        site.expect("ana", &["injury", "otter", "salary"]);
        assert!(!site.search("ben", "salary").contains("salary"));
    }
}

#[test]
fn a_put_document_that_was_made_private_is_restored_private() {
    let site = Site::new(&[]);
    let put = |visibility| {
        let flags = ["ingest", "-", "--source", "log", "--agent", "ana", "--visibility", visibility];
        site.0.pipe("# salary\n\nIt went up.", &flags).expect_status(0);
    };
    put("public");
    site.run(&["backup", "old.sqlite"]);
    put("private");
    site.run(&["restore", "old.sqlite", "--force"]);
    site.expect("ben", &[]);
    site.expect("ana", &["salary"]);
}

#[test]
fn a_watcher_brings_a_root_back_private_after_a_restore_that_lacks_it() {
    let site = Site::new(&[("pub/a.md", "otter"), ("diary/a.md", "salary")]);
    site.ingest(&["pub"], &[]);
    site.run(&["backup", "old.sqlite"]);
    site.ingest(&["diary"], &PRIVATE);
    let _server = site.0.serve(&["--watch", "diary"]);
    site.run(&["restore", "old.sqlite", "--force"]);
    site.write("diary/b.md", "bonus");
    eventually("the watcher has run", || site.words("ana").contains("bonus").then_some(()));
    site.expect("ben", &["otter"]);
}

#[test]
fn a_public_root_inside_a_folder_that_becomes_private_follows_it() {
    let site = Site::new(&[("all/a.md", "salary"), ("all/open/a.md", "otter")]);
    site.ingest(&["all/open"], &[]);
    assert_warns(&site.ingest(&["all"], &PRIVATE), "it is now private to `ana`");
    site.expect("ben", &[]);
    site.ingest(&["all/open"], &PUBLIC);
    site.write("all/open/b.md", "heron");
    site.ingest(&[], &[]);
    site.expect("ben", &["heron", "otter"]);
    site.ingest(&["all"], &PRIVATE);
    site.expect("ben", &[]);
}

#[test]
fn only_its_owner_changes_who_sees_a_root() {
    let site = Site::new(&[("diary/sub/a.md", "salary")]);
    site.ingest(&["diary"], &PRIVATE);
    for args in [
        &["diary", "--agent", "ben", "--visibility", "private"][..],
        &["diary", "--agent", "ben", "--visibility", "public"],
        &["diary", "--visibility", "public"],
        &["diary", "--name", "mine", "--agent", "ben", "--visibility", "private"],
        &["diary/sub", "--name", "mine", "--agent", "ben", "--visibility", "private"],
    ] {
        assert!(site.try_ingest(args, &[]).expect_status(2).stderr.contains("only its owner"), "{args:?}");
    }
    assert!(site.try_ingest(&["diary", "--visibility", "team"], &ANA).expect_status(2).stderr.contains("needs a team"));
    site.expect("ben", &[]);
    site.expect("ana", &["salary"]);
}

#[test]
fn lifting_a_folder_does_not_publish_what_has_left_it() {
    let site = Site::new(&[("diary/a.md", "otter"), ("diary/b.md", "salary"), ("pub/a.md", "heron")]);
    site.ingest(&["diary"], &PRIVATE);
    site.rename("diary/b.md", "pub/b.md");
    site.ingest(&["diary"], &PUBLIC);
    site.ingest(&["pub"], &[]);
    site.expect("ben", &["heron", "otter"]);
}

#[test]
fn a_change_that_is_killed_is_finished_by_the_next_ingest_of_any_root() {
    let site = Site::new(&[("pub/a.md", "otter"), ("diary/a.md", "salary")]);
    site.ingest(&["pub", "diary"], &[]);
    let blocked = site.0.block_writes();
    let change = Process(site.0.command("pincite", &[&["ingest", "diary"], &PRIVATE[..]].concat()).spawn().unwrap());
    eventually("the change has begun", || site.0.path("data/.places/knowledge.json").exists().then_some(()));
    drop((change, blocked));
    site.expect("ben", &["otter", "salary"]);
    site.ingest(&["pub"], &[]);
    site.expect("ben", &["otter"]);
}

#[test]
fn a_change_of_visibility_embeds_nothing() {
    let site = Site::new(&[("diary/a.md", "salary")]);
    site.0.ingest(&["diary"]);
    for flags in [PRIVATE, PUBLIC] {
        let report = site.0.ingest(&[&["diary"], &flags[..]].concat());
        assert_eq!((&report["indexed"], &report["embedded"]), (&json!(1), &json!(0)), "{report}");
    }
}

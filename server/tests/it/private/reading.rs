//! Links out of a root, earlier excludes, and runs that would remove most of a root.

use std::fs;
use std::process::Command;

use super::Site;
use crate::harness::eventually;

#[cfg(unix)]
#[test]
fn a_link_out_of_a_root_is_listed_and_followed_only_on_request() {
    let site = Site::new(&[("docs/a.md", "otter"), ("docs/notes.md", "heron"), ("outside/.aws/credentials", "key")]);
    site.ingest(&["docs"], &[]);
    fs::remove_file(site.0.path("docs/notes.md")).unwrap();
    std::os::unix::fs::symlink("../outside/.aws/credentials", site.0.path("docs/notes.md")).unwrap();
    let skipped = &site.ingest(&["docs"], &[])["skipped"][0];
    site.expect("ben", &["otter"]);
    assert!(skipped["source"] == "docs/notes.md" && skipped["reason"].to_string().contains("--follow-links"));
    for (flags, words) in [
        (&["--follow-links"][..], &["key", "otter"][..]),
        (&[], &["key", "otter"]),
        (&["--no-follow-links"], &["otter"]),
    ] {
        site.ingest(&["docs"], flags);
        site.expect("ben", words);
    }
}

#[test]
fn an_exclude_holds_until_it_is_taken_back() {
    let site = Site::new(&[("docs/a.md", "otter"), ("docs/hr/a.md", "salary"), ("docs/tmp/a.md", "draft")]);
    site.ingest(&["docs", "--exclude", "hr"], &[]);
    site.ingest(&["docs", "--exclude", "tmp"], &[]);
    site.expect("ben", &["otter"]);
    assert!(site.try_ingest(&["docs", "--no-exclude", "temp"], &[]).expect_status(2).stderr.contains("`hr`, `tmp`"));
    site.ingest(&["docs", "--no-exclude", "tmp"], &[]);
    site.expect("ben", &["draft", "otter"]);
}

/// A root of 37 files, of which 33 are in `docs/most`.
fn large() -> Site {
    let site = Site::new(&[]);
    for n in 0..37 {
        site.write(&format!("docs/{}{n}.md", if n < 4 { "" } else { "most/" }), &format!("word{n}"));
    }
    site.ingest(&["docs"], &[]);
    site
}

#[track_caller]
fn git(site: &Site, args: &[&str]) {
    let mut git = Command::new("git");
    git.current_dir(site.0.path("docs")).args(["-c", "user.name=a", "-c", "user.email=a@example.com"]).args(args);
    assert!(git.output().unwrap().status.success(), "{args:?}");
}

#[test]
fn a_run_that_would_remove_most_of_a_root_keeps_it_until_it_is_told() {
    let losses: [fn(&Site); 3] = [
        |site| site.rename("docs/most", "away"),
        |site| {
            site.rename("docs", "away");
            site.0.write("docs/desktop.ini", "[.ShellClassInfo]");
        },
        |site| {
            for args in [&["init"][..], &["add", "."], &["commit", "-m", "All"], &["sparse-checkout", "set", "none"]] {
                git(site, args);
            }
        },
    ];
    for (lose, left) in losses.into_iter().zip([4, 0, 4]) {
        let site = large();
        lose(&site);
        let report = site.try_ingest(&["docs"], &[]).expect_status(1).json();
        assert!(report["failed"][0]["reason"].to_string().contains("--prune"), "{report}");
        assert_eq!(site.words("ben").len(), 37);
        site.ingest(&["docs", "--prune"], &[]);
        assert_eq!(site.words("ben").len(), left);
    }
}

#[test]
fn deletions_renames_excludes_and_branch_switches_go_through() {
    let site = large();
    let expect = |flags: &[&str], count: usize| {
        site.ingest(&["docs"], flags);
        assert_eq!(site.words("ben").len(), count);
    };
    site.rename("docs/most", "docs/many");
    expect(&[], 37);
    expect(&["--exclude", "many"], 4);
    expect(&["--no-exclude", "many"], 37);
    for args in [&["init", "-b", "all"][..], &["add", "."], &["commit", "-m", "All"], &["checkout", "-b", "few"]] {
        git(&site, args);
    }
    git(&site, &["rm", "-r", "many"]);
    git(&site, &["commit", "-m", "Few"]);
    expect(&[], 4);
    git(&site, &["checkout", "all"]);
    expect(&[], 37);
    (4..20).for_each(|n| fs::remove_file(site.0.path(&format!("docs/many/{n}.md"))).unwrap());
    expect(&[], 21);
}

#[test]
fn a_watcher_hides_most_of_a_root_while_it_is_missing() {
    let site = large();
    let _server = site.0.serve(&["--watch", "docs"]);
    let wait_for = |count| eventually("the watcher has run", || (site.words("ben").len() == count).then_some(()));
    let kept = || site.run(&["ls"]).stdout.lines().count();
    site.rename("docs/most", "away");
    wait_for(4);
    assert_eq!(kept(), 37);
    let status = site.0.run("pincite", &["status"]).stdout;
    assert!(status.contains("33 of its 37 files are missing") && status.contains("docs --prune`"), "{status}");
    site.rename("away", "docs/most");
    wait_for(37);
    site.rename("docs/most", "away");
    wait_for(4);
    site.ingest(&["docs", "--prune"], &[]);
    assert_eq!(kept(), 4);
}

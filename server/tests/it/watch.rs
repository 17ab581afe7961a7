//! `--watch`, in both binaries.

use std::fs;
use std::ops::ControlFlow;
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use pincite_ingest::{Options, Report, WatchEvent};
use pincite_shared::{Collection, Settings};
use serde_json::{Value, json};

use crate::harness::{Process, Sandbox, Server, eventually};
use crate::ingest::stored;

/// Waits until the collection holds just these passages, each with its source.
#[track_caller]
fn wait_for(server: &mut Server, expected: &[(&str, &str)]) {
    let everything = json!({"query": "otters marmots badgers", "match_threshold": 0, "match_count": 10});
    eventually(&format!("the collection holds {expected:?}"), || {
        let answer = server.call("search_knowledge", &everything);
        let hits = answer["results"].as_array().unwrap().iter();
        let mut held: Vec<_> =
            hits.map(|hit| (hit["source"].as_str().unwrap(), hit["content"].as_str().unwrap())).collect();
        held.sort_unstable();
        (held == expected && answer["indexing"].is_null()).then_some(())
    });
}

#[test]
fn a_server_follows_edits_saves_by_rename_new_folders_and_deletions() {
    let sandbox = Sandbox::new();
    sandbox.write("docs/a.md", "Otters float.");
    let mut server = sandbox.serve(&["--watch", "docs"]);
    wait_for(&mut server, &[("docs/a.md", "Otters float.")]);

    sandbox.write("docs/a.md.tmp~", "Otters dive.");
    fs::rename(sandbox.path("docs/a.md.tmp~"), sandbox.path("docs/a.md")).unwrap();
    wait_for(&mut server, &[("docs/a.md", "Otters dive.")]);

    sandbox.write("docs/new/deep/b.md", "Badgers dig.");
    wait_for(&mut server, &[("docs/a.md", "Otters dive."), ("docs/new/deep/b.md", "Badgers dig.")]);

    fs::rename(sandbox.path("docs/new"), sandbox.path("docs/old")).unwrap();
    fs::remove_file(sandbox.path("docs/a.md")).unwrap();
    wait_for(&mut server, &[("docs/old/deep/b.md", "Badgers dig.")]);
}

/// Watches `docs` in this process, and hands `step` each run's number and report until it says that it is done.
fn each_run(sandbox: &Sandbox, mut step: impl FnMut(usize, &Report) -> bool) {
    let mut settings = Settings::default();
    settings.data = Some(sandbox.path("data").display().to_string());
    let (collection, mut runs) = (Collection::open(settings).unwrap(), 0);
    pincite_ingest::watch(&collection, &sandbox.path("docs"), &Options::default(), |event| {
        let WatchEvent::Synced(report) = event else { panic!("{event:?}") };
        runs += 1;
        if step(runs, report) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })
    .unwrap();
    collection.store().close();
}

#[test]
fn a_document_is_always_there_while_vim_saves_it() {
    let sandbox = Sandbox::new();
    sandbox.write("docs/a.md", "Otters float.");
    sandbox.write("docs/b.md", "Badgers dig.");
    let mut server = sandbox.serve(&["--watch", "docs"]);
    wait_for(&mut server, &[("docs/a.md", "Otters float."), ("docs/b.md", "Badgers dig.")]);
    let (file, backup) = (sandbox.path("docs/a.md"), sandbox.path("docs/a.md~"));
    thread::scope(|scope| {
        let editor = scope.spawn(|| {
            // Each step lasts long enough for a run to start, as on a slow disk.
            let linger = || thread::sleep(Duration::from_millis(300));
            for (is_renamed, text) in [(true, "Otters dive."), (false, "Otters swim.")].repeat(2) {
                if is_renamed {
                    fs::rename(&file, &backup).unwrap();
                } else {
                    fs::copy(&file, &backup).unwrap();
                    fs::write(&file, "").unwrap();
                }
                linger();
                fs::write(&file, text).unwrap();
                fs::remove_file(&backup).unwrap();
                linger();
            }
        });
        while !editor.is_finished() {
            let document = server.call("get_document", &json!({"source": "docs/a.md"}));
            assert!(document["content"].as_str().unwrap().starts_with("Otters"), "{document}");
            thread::sleep(Duration::from_millis(10));
        }
    });
    wait_for(&mut server, &[("docs/a.md", "Otters swim."), ("docs/b.md", "Badgers dig.")]);
    fs::write(&file, "").unwrap();
    wait_for(&mut server, &[("docs/b.md", "Badgers dig.")]);
}

#[test]
fn changes_in_ignored_folders_start_no_run() {
    let sandbox = Sandbox::new();
    sandbox.write("docs/.gitignore", "target/\n");
    sandbox.write("docs/target/old.md", "Marmots whistle.");
    sandbox.write("new.md", "Otters float.");
    thread::scope(|scope| {
        each_run(&sandbox, |run, report| {
            if run == 1 {
                sandbox.write("docs/target/debug/new.md", "Badgers dig.");
                scope.spawn(|| {
                    // The pause only keeps this change out of the other's burst.
                    thread::sleep(Duration::from_millis(700));
                    fs::rename(sandbox.path("new.md"), sandbox.path("docs/new.md")).unwrap();
                });
            }
            assert_eq!(report.indexed, run - 1, "{report}");
            run == 2
        });
    });
}

#[cfg(unix)]
#[test]
fn a_watcher_keeps_what_is_behind_a_broken_link_until_the_link_is_deleted() {
    let sandbox = Sandbox::new();
    sandbox.write("docs/a.md", "Otters float.");
    sandbox.write("ext/b.md", "Badgers dig.");
    std::os::unix::fs::symlink("../ext", sandbox.path("docs/link")).unwrap();
    sandbox.ingest(&["docs", "--follow-links"]);
    let mut is_deleted = false;
    each_run(&sandbox, |run, report| {
        assert!(is_deleted || report.removed == 0, "{report}");
        if run == 1 {
            fs::rename(sandbox.path("ext"), sandbox.path("gone")).unwrap();
            // A new ignore file calls for a whole walk, which otherwise comes within a minute.
            sandbox.write("docs/.pinciteignore", "");
        } else if !is_deleted {
            assert_eq!(report.failed[0].source, "docs/link");
            fs::remove_file(sandbox.path("docs/link")).unwrap();
            is_deleted = true;
        }
        report.removed > 0
    });
    assert_eq!(stored(&sandbox), json!(["docs/a.md"]));
}

#[test]
fn the_ingest_command_watches_too() {
    let sandbox = Sandbox::new();
    sandbox.write("note.md", "Otters float.");
    let mut command = sandbox.command("pincite-ingest", &["note.md", "--watch"]);
    let _watcher = Process(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    let mut server = sandbox.serve(&[]);
    wait_for(&mut server, &[("note.md", "Otters float.")]);
    sandbox.write("note.md", "Marmots whistle.");
    wait_for(&mut server, &[("note.md", "Marmots whistle.")]);
}

#[test]
fn three_repositories_that_each_watch_docs_get_three_roots() {
    let sandbox = Sandbox::new();
    let mut servers = ["blog", "shop", "wiki"].map(|name| {
        sandbox.write(&format!("{name}/docs/{name}.md"), "Otters float.");
        let mut command = sandbox.command("pincite", &["serve", "--watch", "docs"]);
        command.current_dir(sandbox.path(name));
        Server::start(command)
    });
    let listing = eventually("all three are indexed", || {
        Some(servers[0].call("list_sources", &json!({}))).filter(|listing| listing["document_count"] == 3)
    });
    let sizes: Vec<&Value> = listing["roots"].as_array().unwrap().iter().map(|root| &root["documents"]).collect();
    assert_eq!(sizes, [1, 1, 1], "{listing}");
}

#[test]
fn servers_that_watch_one_folder_do_the_work_once_and_answer_meanwhile() {
    let sandbox = Sandbox::new();
    for number in 0..150 {
        sandbox.write(&format!("docs/{number}.md"), format!("Otter {number} floats down the river. ").repeat(8));
    }
    let mut servers = ["a.log", "b.log"].map(|log| {
        let mut command = sandbox.command("pincite", &["serve", "--watch", "docs"]);
        command.env("RUST_LOG", "pincite=info").stderr(fs::File::create(sandbox.path(log)).unwrap());
        let mut server = Server::start(command);
        (server.search("otters"), server)
    });
    let (early, _) = &servers[0];
    assert!(early["indexing"] == true && early["message"].as_str().unwrap().contains("Still indexing"), "{early}");
    for (_, server) in &mut servers {
        eventually("the first indexing ends", || server.search("otters")["indexing"].is_null().then_some(()));
    }
    assert_eq!(stored(&sandbox).as_array().unwrap().len(), 100, "a listing stops at 100");
    let embedded = regex::Regex::new(r"(\d+) embedded").unwrap();
    let total = eventually("the work is logged", || {
        let logs = ["a.log", "b.log"].map(|log| fs::read_to_string(sandbox.path(log)).unwrap()).concat();
        let counts = embedded.captures_iter(&logs).map(|count| count[1].parse::<usize>().unwrap());
        Some(counts.sum::<usize>()).filter(|total| *total >= 150)
    });
    assert_eq!(total, 150);
}

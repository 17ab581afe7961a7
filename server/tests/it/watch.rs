//! `--watch`, in both binaries.

use std::fs;
use std::process::Stdio;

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
    let total = eventually("both have logged their run", || {
        let logs = ["a.log", "b.log"].map(|log| fs::read_to_string(sandbox.path(log)).unwrap());
        logs.iter().map(|log| Some(embedded.captures(log)?[1].parse::<usize>().unwrap())).sum::<Option<usize>>()
    });
    assert_eq!(total, 150);
}

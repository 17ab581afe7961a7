//! Secrets in files, in what is stored already, and in the memories that Serena hides.
//!
//! Every secret here is made up, and is put together at run time so that no scanner takes this file for a leak.

use std::fs;

use pincite_shared::catalog::{Draft, FileRecord, Head, Kind, StoredChunk};
use pincite_shared::store::Writer;
use serde_json::{Value, json};

use crate::harness::{Sandbox, eventually, sources};
use crate::stored::{self, has_word};

const MARK: &str = "[secret removed]";
/// What every token and key here has, and what no output and no stored byte may.
const CORE: &str = "q7Zk2Wm9Xv4R";

fn token() -> String {
    ["gh", "p_", &CORE.repeat(3)].concat()
}

fn private_key() -> String {
    let line = |which| format!("-----{which} RSA PRIV{} KEY-----", "ATE");
    [line("BEGIN"), CORE.repeat(5), CORE.repeat(5), line("END")].join("\n")
}

/// Whether the data folder, or a backup, has this word, in any letter case.
fn holds(sandbox: &Sandbox, word: &str) -> bool {
    let _ = fs::remove_file(sandbox.path("copy.sqlite"));
    sandbox.run("pincite", &["backup", "copy.sqlite"]).expect_status(0);
    has_word(&sandbox.path("copy.sqlite"), word) || has_word(&sandbox.path("data"), word)
}

fn get(sandbox: &Sandbox, source: &str) -> String {
    sandbox.run("pincite", &["get", source]).expect_status(0).stdout
}

fn listed_secrets(sandbox: &Sandbox, args: &[&str]) -> Vec<String> {
    let status = sandbox.run("pincite", &[&["status", "--json"], args].concat());
    assert!(!status.stdout.contains(CORE), "{}", status.stdout);
    let all = status.json()["secrets"].as_array().cloned().unwrap_or_default();
    all.iter().map(|it| it["source"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_token_or_a_key_in_any_format_is_replaced_by_a_mark_on_the_same_lines() {
    let (sandbox, token, key) = (Sandbox::new(), token(), private_key());
    let cell = json!({"cell_type": "code", "source": format!("login('{token}')"), "outputs": []});
    let files = [
        ("a.md", format!("---\ntags: [{token}]\n---\n# Use {token}\n\n{key}\n\nOtters float.\n")),
        ("b.txt", format!("Log in with {token}.\n")),
        ("c.csv", format!("id,note\n{token},first\n{token}2,\"{key}\"\n")),
        ("d.jsonl", json!({"title": format!("{} {token}", "long ".repeat(10)), "text": key}).to_string()),
        ("e.ipynb", json!({"nbformat": 4, "cells": [cell]}).to_string()),
        ("f.py", format!("KEY = '''{key}'''\n\ndef login(t='{token}'):\n    \"\"\"Or {token}.\"\"\"\n")),
        ("g.html", format!("<title>{token}</title><main><p>The key is {key} and no other.</p></main>")),
    ];
    for (name, text) in &files {
        sandbox.write(&format!("kb/{name}"), text);
    }
    let report = sandbox.ingest(&["kb", "--code", "--no-wait"]);
    assert!(!holds(&sandbox, CORE) && !report.to_string().contains(CORE), "{report}");
    assert_eq!(report["indexed"], 8);
    for (name, _) in &files {
        let warns = |it: &Value| it["source"] == format!("kb/{name}") && it["reason"].as_str().unwrap().contains(MARK);
        assert!(report["warnings"].as_array().unwrap().iter().any(warns), "{name}: {report}");
    }
    assert_eq!(get(&sandbox, "kb/b.txt").trim(), format!("Log in with {MARK}."));
    let hit = &sandbox.search(&json!({"query": "otters float", "match_threshold": 0}))["results"][0];
    assert!(hit["end_line"] == 11 && hit["stale"].is_null(), "{hit}");
    assert_eq!(get(&sandbox, "kb/a.md:11-11").trim(), "Otters float.");
}

#[test]
fn a_password_column_is_removed_and_the_rest_of_its_row_stays() {
    let sandbox = Sandbox::new();
    sandbox.write("kb/a.csv", "user,Password,site\nann,zebrafish,mail\nbo,\"blue walrus\",bank\n");
    sandbox.write("kb/b.jsonl", r#"{"name": "cy", "login": {"dbPassword": "zebrafish"}, "has_password": "yes"}"#);
    sandbox.write("kb/c.html", "<table><tr><th>User<th>Password<tr><td>di<td>zebrafish</table>");
    sandbox.write("kb/d.md", "---\npassword: zebrafish\n---\nChange your password often.\n");
    sandbox.write("kb/e.csv", "setting;value\nhost;db\ndb_password;zebrafish\n");
    assert_eq!(sandbox.ingest(&["kb", "--code", "--no-wait"])["warnings"].as_array().unwrap().len(), 5);
    assert!(!holds(&sandbox, "zebrafish") && !holds(&sandbox, "walrus"));
    let row = &sandbox.search(&json!({"query": "ann mail", "match_threshold": 0}))["results"][0];
    assert_eq!(row["content"], format!("user: ann\nPassword: {MARK}\nsite: mail"));
    assert!(get(&sandbox, "kb/b.jsonl#cy").contains("has_password: yes"));
    // This tool reads the files themselves.
    let uses = sandbox.call("search_code", &json!({"query": "ann", "uses": true}));
    assert!(!uses.to_string().contains("zebrafish") && uses["data"]["uses"]["complete"] == false, "{uses}");
}

#[test]
fn the_tools_that_read_a_project_from_the_disk_show_no_secret() {
    let (sandbox, token) = (Sandbox::new(), token());
    sandbox.write("app/AGENTS.md", format!("Deploy with {token}.\n"));
    sandbox.write("app/.serena/memories/core.md", format!("Deploy with this key:\n{}\n", private_key()));
    sandbox.write("app/pool.py", format!("def swim(t='{token}'):\n    pass\n"));
    let mut server = sandbox.serve(&["--project", "app"]);
    eventually("it is indexed", || (server.search("deploy")["indexing"] != true).then_some(()));
    for (tool, arguments) in [
        ("search_with_context", json!({"query": "deploy", "file_path": "pool.py", "line": 1})),
        ("load_memory_tier", json!({"file": "core"})),
        ("navigate_symbols", json!({"path": "pool.py"})),
        ("search_code", json!({"query": "swim", "uses": true})),
    ] {
        let reply = server.call(tool, &arguments).to_string();
        assert!(reply.contains(MARK) && !reply.contains(CORE), "{tool}: {reply}");
    }
}

#[test]
fn put_documents_and_notes_are_listed_and_never_rewritten() {
    let (sandbox, text) = (Sandbox::new(), format!("Log in with {}.", token()));
    let mut server = sandbox.serve(&["--agent", "ann"]);
    let put = server.call("put_document", &json!({"source": "log", "content": text, "visibility": "private"}));
    assert!(put["message"].as_str().unwrap().contains("GitHub token"), "{put}");
    let note = json!({"task_code": "T", "title": "Access", "body": text, "knowledge_type": "decision", "visibility": "private"});
    server.call("create_knowledge", &note);
    server.call("put_document", &json!({"source": "plain", "content": "Otters float."}));
    let listed = listed_secrets(&sandbox, &[]);
    assert!(listed.len() == 2 && listed[0] == "log" && listed[1].starts_with("note "), "{listed:?}");
    assert!(sandbox.run("pincite", &["status"]).stdout.contains("Secret       log: "));
    assert_eq!(listed_secrets(&sandbox, &["--agent", "bo"]), [""; 0]);
    assert_eq!(get(&sandbox, "log").trim(), text);
}

/// An earlier release stored secrets. Here two stand-ins are ingested, and become secrets inside the record.
#[test]
fn stored_text_is_cleaned_where_its_file_can_be_read_and_is_listed_elsewhere() {
    let (sandbox, token) = (Sandbox::new(), token());
    let stand_in = "s".repeat(token.len());
    let text = |secret: &str| format!("# Access\n\nLog in with {secret}.\n{}\n", "Then wait. ".repeat(9));
    for root in ["here", "away"] {
        sandbox.write(&format!("{root}/a.md"), text(&stand_in));
    }
    sandbox.ingest(&["here", "away", "--no-wait"]);
    sandbox.write("here/a.md", text(&token));
    let swapped = |text: &mut String| *text = text.replace(&stand_in, &token);
    let aged = sandbox.collection().store().write(|catalog| {
        let mut drafts = Vec::new();
        for StoredChunk::<Head> { mut chunk, parent, .. } in stored::chunks(catalog, Kind::Documents)? {
            let (head, mut body) = catalog.document(&parent.source)?.unwrap();
            [&mut chunk.content, &mut body.text].into_iter().for_each(swapped);
            drafts.push(Draft { head: Head { digest: "old".into(), ..head }, body, chunks: vec![chunk] });
        }
        catalog.write_documents(&Writer::default(), catalog.require_stamp()?.present(), &drafts)?;
        let sha256 = pincite_shared::hash::sha256(text(&token).as_bytes());
        let aged = |file| FileRecord { sha256: sha256.clone(), recipe: "old".into(), is_cleaned: false, ..file };
        catalog.put(&catalog.all()?.into_iter().map(aged).collect::<Vec<_>>())
    });
    aged.unwrap();
    assert!(holds(&sandbox, CORE));
    let note = json!({"task_code": "T", "title": "Access", "body": "See the guide.", "knowledge_type": "decision",
                      "sources": ["here/a.md:3-3"]});
    sandbox.call("create_knowledge", &note);
    fs::remove_dir_all(sandbox.path("away")).unwrap();
    assert_eq!(listed_secrets(&sandbox, &[]), ["away/a.md", "here/a.md"]);

    sandbox.run("pincite", &["ingest", "--no-wait"]).expect_status(1);
    assert!(get(&sandbox, "here/a.md").contains(MARK) && get(&sandbox, "away/a.md").contains(&token));
    assert_eq!(listed_secrets(&sandbox, &[]), ["away/a.md"]);
    let notes = sandbox.call("search_knowledge_objects", &json!({"query": "see the guide"})).to_string();
    assert!(notes.contains("here/a.md:3-3") && !notes.contains(r#""needs_review":true"#), "{notes}");
    sandbox.ingest(&["--forget", "away"]);
    assert!(!holds(&sandbox, CORE));
}

#[test]
fn a_memory_that_serena_hides_is_not_indexed_and_leaves_when_it_becomes_hidden() {
    let mut sandbox = Sandbox::new();
    sandbox.set("SERENA_HOME", sandbox.path("serena").to_str().unwrap());
    sandbox.write("serena/serena_config.yml", "ignored_memory_patterns: [diary]");
    sandbox.write("app/.serena/project.yml", "ignored_memory_patterns: ['_archive/(?!keep).*']");
    for name in ["_archive/old", "diary", "pool", "river"] {
        sandbox.write(&format!("app/.serena/memories/{name}.md"), format!("Otters of the {name}."));
    }
    let mut server = sandbox.serve(&["--project", "app"]);
    let mut found = || {
        let answer =
            server.call("search_knowledge", &json!({"query": "otters", "match_threshold": 0, "match_count": 9}));
        let mut all: Vec<String> = sources(&answer).iter().map(|it| it.replace("app/.serena/memories/", "")).collect();
        all.sort();
        Some(all).filter(|_| answer["indexing"] != true)
    };
    assert_eq!(eventually("it is indexed", &mut found), ["pool.md", "river.md"]);
    sandbox.write("app/.serena/project.yml", "ignored_memory_patterns: ['_archive/.*', river]");
    eventually("the memory has left", || found().filter(|all| all == &["pool.md"]));
}

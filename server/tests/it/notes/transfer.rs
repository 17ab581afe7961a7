//! Dumps and restores.

use serde_json::json;

use super::support::{agent, break_model, create, dump_line, found, get, json_lines, listed, notes_command, unbound};
use crate::harness::Sandbox;
use crate::qdrant_support::{Backend, on_both_back_ends};

on_both_back_ends!(a_restored_dump_equals_the_original, a_restore_never_undoes_a_later_change);

fn a_restored_dump_equals_the_original(backend: &Backend) {
    let (original, copy) = (Sandbox::new(), backend.sandbox());
    for sandbox in [&original, &copy] {
        sandbox.write("docs/auth.md", "# Passwords\n\nA password expires after a year.\n");
    }
    original.ingest(&["docs"]);
    let mut ada = agent(&original, "ada", "red");
    let body = "Users cannot log in once their password has expired.\n\u{2028}🦦\0";
    let artifacts = json!({"z": 0.1, "a": [u64::MAX, -1, 1e-300]});
    let fields = json!({"title": "Sign-in fails", "body": body, "sources": "docs/auth.md:3", "artifacts": artifacts});
    let login = create(&mut ada, fields);
    let team = create(&mut ada, json!({"visibility": "team", "parent_knowledge_id": login, "confidence_score": 0.7}));
    create(&mut ada, json!({"visibility": "private"}));
    let archived = create(&mut ada, json!({}));
    ada.call("update_knowledge_tags", &json!({"knowledge_id": team, "tags": ["auth"]}));
    ada.call("archive_knowledge", &json!({"knowledge_id": archived, "reason": "Wrong"}));

    let file = original.path("notes.jsonl");
    let file = file.to_str().unwrap();
    notes_command(&original, &["dump", file]);
    assert!(original.run("pincite", &["notes", "dump", file]).expect_status(2).stderr.contains("exists already"));
    let mut from_stdin = copy.command("pincite", &["notes", "restore"]);
    let restored = from_stdin.stdin(std::fs::File::open(file).unwrap()).output().unwrap();
    assert_eq!(restored.stdout, b"{\"restored\":4,\"unchanged\":0,\"conflicts\":[]}\n");
    assert_eq!(json_lines(&notes_command(&copy, &["restore", file]))[0]["unchanged"], 4);
    assert_eq!(notes_command(&copy, &["dump"]), std::fs::read_to_string(file).unwrap());
    assert_eq!(notes_command(&copy, &["events"]), notes_command(&original, &["events"]));

    let mut there = agent(&copy, "ada", "red");
    assert_eq!(get(&mut there, login)["needs_review"], true, "its source is not ingested there yet");
    copy.ingest(&["docs"]);
    assert_eq!(there.call("get_knowledge", &json!({})), ada.call("get_knowledge", &json!({})));
    assert_eq!(found(&mut there, "authentication problem")[0], login);
    assert_eq!(listed(&mut agent(&copy, "bo", "red"), &json!({})), [team, login]);
}

fn a_restore_never_undoes_a_later_change(backend: &Backend) {
    let (here, there) = (backend.sandbox(), backend.sandbox());
    for sandbox in [&here, &there] {
        sandbox.write("first.jsonl", (1..=3).map(|id| dump_line(id, None)).collect::<String>());
        notes_command(sandbox, &["restore", "first.jsonl"]);
    }
    let (mut server, mut other) = (agent(&here, "ada", ""), agent(&there, "ada", ""));
    for id in [1, 3] {
        server.call("update_knowledge", &json!({"knowledge_id": id, "body": "Walrus"}));
    }
    for id in [2, 3] {
        other.call("update_knowledge", &json!({"knowledge_id": id, "body": "Marmot"}));
    }
    // Two dumps joined, as Windows would save them.
    let joined = format!("\u{feff}{}\n{}", dump_line(2, None), notes_command(&there, &["dump"]));
    here.write("second.jsonl", joined.replace('\n', "\r\n"));
    let report = here.run("pincite", &["notes", "restore", "second.jsonl"]).expect_status(1).json();
    assert_eq!(report, json!({"restored": 1, "unchanged": 1, "conflicts": [3]}));
    assert_eq!([1, 2, 3].map(|id| get(&mut server, id)["body"].take()), ["Walrus", "Marmot", "Walrus"]);
    assert_eq!(found(&mut server, "marmot")[0], 2);
}

#[test]
fn a_dump_with_one_bad_line_stores_nothing() {
    let (sandbox, line) = (Sandbox::new(), dump_line(2, None));
    for (bad, cause) in [
        (line[..line.len() / 2].to_owned(), "not a note"),
        (line.replace("\"format\":1", "\"format\":2"), "upgrade pincite"),
        (line.replace("Step 2", ""), "`title`"),
        (line.replace("\"public\"", "\"secret\""), "`visibility`"),
        (line.replace("\"knowledge_id\":2", "\"knowledge_id\":9"), "`events`"),
        (dump_line(1, None).replace("event-1", "another"), "same `id`"),
    ] {
        sandbox.write("bad.jsonl", dump_line(1, None) + &bad);
        let message = sandbox.run("pincite", &["notes", "restore", "bad.jsonl"]).expect_status(2).stderr;
        assert!(message.contains("line 2") && message.contains(cause), "{message}");
    }
    assert!(sandbox.run("pincite", &["notes", "dump"]).expect_status(2).stderr.contains("does not exist"));
}

#[test]
fn a_dump_of_format_1_is_kept_to_the_byte_and_a_circle_of_parents_ends() {
    let mut sandbox = Sandbox::new();
    break_model(&mut sandbox);
    let dump = dump_line(1, Some(2)) + &dump_line(2, Some(1));
    sandbox.write("circle.jsonl", &dump);
    notes_command(&sandbox, &["restore", "circle.jsonl"]);
    assert_eq!(notes_command(&sandbox, &["dump"]), dump);
    assert_eq!(unbound(&sandbox).call("get_knowledge_tree", &json!({"root_knowledge_id": 1}))["total_nodes"], 2);
}

#[test]
fn events_are_picked_by_task_note_time_and_count() {
    let sandbox = Sandbox::new();
    let mut ada = agent(&sandbox, "ada", "");
    let id = create(&mut ada, json!({}));
    create(&mut ada, json!({"task_code": "T-2"}));
    let archived = ada.call("archive_knowledge", &json!({"knowledge_id": id}));
    let events = |args: &[&str]| json_lines(&notes_command(&sandbox, &[&["events"], args].concat()));
    let all = events(&[]);
    assert!(all.len() == 3 && all[2]["event"] == "knowledge_archived");
    assert_eq!(events(&["--task", "t-2"]), all[1..2]);
    assert_eq!(events(&["--id", &id.to_string()]), [all[0].clone(), all[2].clone()]);
    assert_eq!(events(&["--since", archived["archived_at"].as_str().unwrap()]), all[2..]);
    assert_eq!(events(&["-n", "2"]), all[1..]);
}

//! An acknowledged note is never lost, and is found again whatever happens to its passages.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Stdio;

use pincite_shared::catalog::{Chunk, Kind, Note};
use pincite_shared::embed::{DEFAULT_MODEL, FAST_MODEL, cache_dir};
use serde_json::{Value, json};

use super::support::{
    agent, break_model, create, draft, dump_line, found, found_when_whole, get, ids, json_lines, mend_model,
    notes_command, unbound,
};
use crate::harness::{Process, Sandbox, Server, eventually, repository};
use crate::qdrant_support::{Backend, on_both_back_ends};
use crate::stored;

on_both_back_ends!(
    four_writers_and_a_kill_lose_no_acknowledged_note,
    changes_to_one_note_from_many_processes_all_land,
    kills_among_updates_lose_no_acknowledged_event,
    notes_outlive_a_rebuild_a_forget_and_their_index,
    a_note_is_saved_and_found_without_the_model,
);

const LOGIN: &str = "Users cannot log in once their password has expired.";

/// It has no word of [`LOGIN`].
const PARAPHRASE: &str = "authentication problem";

fn four_writers_and_a_kill_lose_no_acknowledged_note(backend: &Backend) {
    let sandbox = backend.sandbox();
    let write = |writer: usize| {
        let (mut server, mut acknowledged) = (agent(&sandbox, &format!("writer-{writer}"), ""), Vec::new());
        let note = |number: usize| draft(json!({"title": format!("w{writer}n{number}"), "body": "Done."}));
        for number in 0..if writer == 0 { 120 } else { 250 } {
            acknowledged.push(server.call("create_knowledge", &note(number)));
        }
        if writer == 0 {
            acknowledged.extend(kill_while_writing(server, "create_knowledge", (120..250).map(note)));
        }
        acknowledged
    };
    let acknowledged: Vec<Value> = std::thread::scope(|scope| {
        let writers = [0, 1, 2, 3].map(|writer| scope.spawn(move || write(writer)));
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });

    let stored = json_lines(&notes_command(&sandbox, &["dump"]));
    let titles: BTreeMap<_, _> = stored.iter().map(|note| (note["id"].as_i64(), note["title"].as_str())).collect();
    assert!(acknowledged.len() > 870 && titles.values().collect::<BTreeSet<_>>().len() == stored.len());
    assert!(acknowledged.iter().all(|note| titles.get(&note["id"].as_i64()) == Some(&note["title"].as_str())));
    let events = json_lines(&notes_command(&sandbox, &["events"]));
    assert!(events.len() == stored.len() && events.iter().all(|event| event["event"] == "knowledge_created"));
    assert!(
        events.iter().map(|event| event["knowledge_id"].as_i64()).collect::<BTreeSet<_>>().iter().eq(titles.keys())
    );
    let mut server = unbound(&sandbox);
    assert_eq!(server.call("get_knowledge", &json!({}))["total_count"], stored.len());
    for note in acknowledged.iter().step_by(40) {
        assert_eq!(found(&mut server, note["title"].as_str().unwrap())[0], note["id"]);
    }
}

/// Sends all the notes at once, and kills the server after its third reply. Gives the notes that it acknowledged.
fn kill_while_writing(mut server: Server, tool: &str, notes: impl Iterator<Item = Value>) -> Vec<Value> {
    for note in notes {
        server.send("tools/call", &json!({"name": tool, "arguments": note}));
    }
    let replies: Vec<Value> = (0..3).map(|_| server.receive().unwrap()["result"]["structuredContent"].take()).collect();
    server.process.0.kill().unwrap();
    replies
}

fn changes_to_one_note_from_many_processes_all_land(backend: &Backend) {
    let sandbox = backend.sandbox();
    let id = create(&mut unbound(&sandbox), json!({}));
    std::thread::scope(|scope| {
        for (tool, field) in
            [("update_knowledge", "title"), ("update_knowledge", "body"), ("update_knowledge_tags", "tags")]
        {
            let mut server = unbound(&sandbox);
            scope.spawn(move || {
                for round in 1..=10 {
                    server.call(tool, &json!({"knowledge_id": id, field: format!("{field}{round}")}));
                }
            });
        }
    });
    let mut server = unbound(&sandbox);
    let note = get(&mut server, id);
    assert!(note["title"] == "title10" && note["body"] == "body10" && note["tags"] == json!(["tags10"]), "{note}");
    assert_eq!(notes_command(&sandbox, &["events"]).lines().count(), 31);
    assert!(found(&mut server, "body10") == [id] && passages(&sandbox).len() == 1);
}

fn kills_among_updates_lose_no_acknowledged_event(backend: &Backend) {
    let sandbox = backend.sandbox();
    let (id, mut acknowledged) = (create(&mut unbound(&sandbox), json!({})), Vec::new());
    for kill in 0..8 {
        let updates = (0..12).map(|number| json!({"knowledge_id": id, "tags": format!("k{kill}n{number}")}));
        acknowledged.extend(kill_while_writing(unbound(&sandbox), "update_knowledge_tags", updates));
    }
    let events = json_lines(&notes_command(&sandbox, &["events"]));
    let times = |tags: &Value| events.iter().filter(|event| event["tags"] == *tags).count();
    assert!(acknowledged.iter().all(|note| times(&note["tags"]) == 1) && events[0]["event"] == "knowledge_created");
    assert_eq!(get(&mut unbound(&sandbox), id)["tags"], events.last().unwrap()["tags"]);
}

fn passages(sandbox: &Sandbox) -> Vec<Chunk> {
    sandbox.read(|catalog| stored::chunks::<Note>(catalog, Kind::Notes)).into_iter().map(|it| it.chunk).collect()
}

fn notes_outlive_a_rebuild_a_forget_and_their_index(backend: &Backend) {
    let sandbox = backend.sandbox();
    sandbox.copy(&repository().join("seeds/exercise-science/recovery"), "docs");
    sandbox.ingest(&["docs"]);
    // The default model's weights with another pooling give other vectors.
    sandbox.copy(&cache_dir().unwrap().join("models").join(FAST_MODEL), "other");
    sandbox.write("other/1_Pooling/config.json", r#"{"pooling_mode_cls_token": true}"#);
    let mut server = unbound(&sandbox);
    let login = create(&mut server, json!({"title": "Sign-in fails", "body": LOGIN}));
    let (old_model, old_vector) = (sandbox.stamp().model, passages(&sandbox).remove(0).vectors);

    let (mut written, mut during) = (vec![login], 0);
    // On a busy machine a whole rebuild can pass between two notes.
    eventually("a note is written during a rebuild", || {
        let mut command = sandbox.command("pincite-ingest", &["--rebuild", "--model", "other"]);
        let mut rebuild = Process(command.stdout(Stdio::null()).spawn().unwrap());
        let status = eventually("the rebuild ends", || {
            let was_rebuilding = sandbox.stamp().rebuild.is_some();
            written.push(create(&mut server, json!({"title": format!("lap{}", written.len()), "body": "Ran it."})));
            during += usize::from(was_rebuilding && sandbox.stamp().rebuild.is_some());
            rebuild.0.try_wait().unwrap()
        });
        assert!(status.success());
        (during > 0).then_some(())
    });
    assert_ne!(sandbox.stamp().model, old_model);
    let dump = notes_command(&sandbox, &["dump"]);
    assert_eq!(ids(&json_lines(&dump).into()), written);
    let check = |server: &mut Server| {
        assert_eq!(found_when_whole(server, PARAPHRASE)[0], login);
        for (number, id) in written.iter().enumerate().skip(1).step_by(written.len().div_ceil(10)) {
            assert_eq!(found(server, &format!("lap{number}"))[0], *id);
        }
        assert_eq!(notes_command(&sandbox, &["dump"]), dump);
    };
    check(&mut server);
    let passages = passages(&sandbox);
    assert!(passages.len() == written.len() && passages.iter().all(|passage| passage.vectors != old_vector));

    sandbox.ingest(&["--forget", "docs"]);
    check(&mut server);
    drop(server);
    // With a Qdrant server, nothing at all in the data folder is needed.
    let derived = sandbox.path(if backend.url.is_some() { "data" } else { "data/knowledge/shard" });
    std::fs::remove_dir_all(derived).unwrap();
    check(&mut unbound(&sandbox));

    let mut mismatched = sandbox.serve(&["--model", DEFAULT_MODEL]);
    let late = mismatched.call("create_knowledge", &draft(json!({"title": "Walrus"})));
    assert!(
        late["message"].as_str().unwrap().contains("--rebuild")
            && found(&mut mismatched, "walrus") == [late["id"].as_i64().unwrap()]
    );
}

fn a_note_is_saved_and_found_without_the_model(backend: &Backend) {
    let mut sandbox = backend.sandbox();
    break_model(&mut sandbox);
    let mut server = unbound(&sandbox);
    let fields = draft(json!({"title": "Sign-in fails", "body": LOGIN}));
    let saved = server.call("create_knowledge", &fields);
    assert!(saved["degraded"] == true && saved["message"].as_str().unwrap().contains("ORT_DYLIB_PATH"), "{saved}");
    let (id, copy) = (saved["id"].as_i64().unwrap(), server.call("create_knowledge", &fields));
    assert_eq!(ids(&copy["near_duplicates"]), [id]);
    server.call("update_knowledge", &json!({"knowledge_id": copy["id"], "visibility": "private"}));
    let answer =
        server.call("search_knowledge_objects", &json!({"query": "expired passwords", "requesting_agent": "bo"}));
    assert!(ids(&answer["results"]) == [id] && answer["degraded"] == true && answer["pending"] == 1, "{answer}");
    server.call("archive_knowledge", &json!({"knowledge_id": copy["id"]}));
    assert!(found(&mut server, PARAPHRASE).is_empty());

    mend_model(&mut sandbox);
    let mut read_only = sandbox.serve(&["--read-only"]);
    assert!(
        found(&mut read_only, "password") == [id] && passages(&sandbox).iter().all(|chunk| chunk.vectors.is_empty())
    );
    assert_eq!(ids(&sandbox.call("search_knowledge_objects", &json!({"query": PARAPHRASE}))["data"]["results"]), [id]);
    assert_eq!(found(&mut server, "password"), [id]);

    // Too many for a search to wait for.
    break_model(&mut sandbox);
    sandbox.write("more.jsonl", (1..=40).map(|id| dump_line(id, None)).collect::<String>());
    assert!(notes_command(&sandbox, &["restore", "more.jsonl"]).contains("only keywords"));
    mend_model(&mut sandbox);
    assert_eq!(found_when_whole(&mut unbound(&sandbox), "step 17")[0], 17);
    assert_eq!(passages(&sandbox).len(), 41);
}

//! `pincite agent release` and `pincite agent erase`.

use serde_json::{Value, json};

use super::identity::{as_ana, note, put, read};
use crate::harness::{Run, Sandbox, eventually, sources};
use crate::qdrant_support::{Backend, on_both_back_ends};

on_both_back_ends!(an_old_dump_is_bound_until_it_is_released, erasing_removes_one_agents_data_for_good);

fn run(sandbox: &Sandbox, args: &[&str]) -> Run {
    sandbox.run("pincite", args)
}

fn an_old_dump_is_bound_until_it_is_released(backend: &Backend) {
    let (earlier, sandbox) = (Sandbox::new(), backend.sandbox());
    let mut writer = earlier.serve(&[]);
    for source in ["log", "twice"] {
        put(&mut writer, source, "My knee aches.", as_ana(json!({"visibility": "private"})));
    }
    writer.call("create_knowledge", &as_ana(note(json!({"visibility": "private", "sources": ["log:1"]}))));
    put(&mut writer, "bens", "My knee clicks.", json!({"visibility": "private", "requesting_agent": "ben"}));
    // An earlier release wrote nothing of binding.
    let dump = run(&earlier, &["notes", "dump"]).stdout.replace(r#","unbound":true"#, "").replace(r#""/~"#, r#""/"#);
    sandbox.pipe(&dump, &["notes", "restore"]).expect_status(0);
    sandbox.write("diary/a.md", "My knee is stiff.");
    sandbox.ingest(&["diary", "--agent", "ana", "--visibility", "private"]);

    let mut anyone = sandbox.serve(&[]);
    let knees = json!({"query": "knee", "match_count": 10, "match_threshold": 0});
    assert_eq!(anyone.call("search_knowledge", &as_ana(knees.clone()))["result_count"], 0);
    assert_eq!(anyone.call("get_knowledge", &as_ana(json!({})))["total_count"], 0);
    put(&mut anyone, "twice", "Otters float.", as_ana(json!({})));
    run(&sandbox, &["agent", "release", "Ana"]).expect_status(2);
    run(&sandbox, &["agent", "release", "ana", "--agent", "ben"]).expect_status(2);
    let released = run(&sandbox, &["agent", "release", "ana"]).expect_status(1);
    assert!(released.stdout.contains("Notes: 1. Put documents: 1. Roots: 1.") && released.stderr.contains("`twice`"));
    assert_eq!(sandbox.pipe(&dump, &["notes", "restore"]).json()["documents_restored"], 0);
    sandbox.ingest(&[]);

    for server in [&mut anyone, &mut sandbox.serve(&["--agent", "ana"])] {
        let answer = server.call("search_knowledge", &as_ana(knees.clone()));
        assert!(["log", "diary/a.md"].iter().all(|source| sources(&answer).contains(source)), "{answer}");
        let found = server.call("search_knowledge_objects", &as_ana(json!({"query": "zolpidem"})));
        let cited = &found["results"][0]["knowledge"];
        assert_eq!(cited["sources"], json!(["log:1-1"]));
        assert!(cited["needs_review"] != true && cited["moved_sources"].is_null(), "{cited}");
    }
    assert_eq!(read(&mut anyone, &json!({"source": "log"})), "NOT_FOUND");
    assert_eq!(read(&mut anyone, &json!({"source": "bens", "requesting_agent": "ben"})), "NOT_FOUND");
    anyone.call("delete_document", &as_ana(json!({"source": "twice"})));
    run(&sandbox, &["agent", "release", "ana"]).expect_status(0);
    assert_eq!(read(&mut anyone, &as_ana(json!({"source": "twice"}))), "My knee aches.");
}

fn erasing_removes_one_agents_data_for_good(backend: &Backend) {
    let sandbox = backend.sandbox();
    sandbox.write("docs/otters.md", "Otters float.");
    sandbox.write("docs/diary/a.md", "I take zolpidem at night.");
    sandbox.ingest(&["docs/diary", "--agent", "ana", "--visibility", "private"]);
    sandbox.ingest(&["docs"]);
    // Names differ by letter case.
    let [mut ana, mut other] = ["ana", "Ana"].map(|agent| sandbox.serve(&["--agent", agent, "--team", "red"]));
    let shared = "The zolpidem is to be taken half an hour before bed, and never with alcohol.";
    put(&mut ana, "log", shared, json!({"visibility": "team"}));
    put(&mut ana, "plan", "Less zolpidem.", json!({"visibility": "public"}));
    let id = ana.call("create_knowledge", &note(json!({})))["id"].take();
    for number in 0..9 {
        ana.call("update_knowledge_tags", &json!({"knowledge_id": id, "tags": [format!("zolpidem-{number}")]}));
    }
    let answer = json!({"task_code": "T", "title": "Walrus", "body": "Agreed.", "parent_knowledge_id": id, "sources": ["log:1"]});
    other.call("create_knowledge", &answer);
    put(&mut other, "own", "Walruses dive.", json!({}));
    for agent in ["ana", "Ana"] {
        crate::http::client::token(&sandbox, agent, &[]);
    }
    let dump = run(&sandbox, &["notes", "dump"]).stdout;

    let erase = ["agent", "erase", "ana", "--tokens", "tokens.toml"];
    let checked = run(&sandbox, &erase).expect_status(2);
    assert!(checked.stderr.contains("--force") && run(&sandbox, &["notes", "dump"]).stdout == dump);
    let erased = run(&sandbox, &[&erase[..], &["--force"]].concat()).expect_status(0).stdout;
    assert!(erased.contains(&checked.stdout), "{erased}");
    for line in ["Notes          1", "Put documents  2", "diary (private)", "Tokens         1"] {
        assert!(erased.contains(line), "{erased}");
    }
    assert_eq!(run(&sandbox, &["token", "list", "--tokens", "tokens.toml"]).stdout.lines().count(), 2);

    let restored = sandbox.pipe(&dump, &["notes", "restore", "--include-deleted"]).expect_status(0).json();
    assert_eq!((&restored["erased"], &restored["documents_erased"]), (&json!(1), &json!(2)));
    assert_eq!(sandbox.ingest(&[])["indexed"], 0);
    // The watcher makes a new root around it.
    sandbox.ingest(&["--forget", "docs"]);
    sandbox.write("docs/new.md", "Badgers dig.");
    let mut watching = sandbox.serve(&["--agent", "ana", "--watch", "docs", "--watch", "docs/diary"]);
    eventually("both watchers have run", || {
        let answer = watching.search("badgers");
        (sources(&answer) == ["docs/new.md"] && answer["message"].to_string().contains("erased")).then_some(())
    });
    for args in [&["notes", "dump"][..], &["notes", "events"], &["ls"]] {
        let left = run(&sandbox, args).expect_status(0).stdout;
        assert!(["zolpidem", "\"ana\"", "diary"].iter().all(|word| !left.contains(word)), "{left}");
    }
    let kept = other.call("search_knowledge_objects", &json!({"query": "walrus"}))["results"][0]["knowledge"].take();
    assert_eq!((&kept["title"], &kept["parent_knowledge_id"]), (&json!("Walrus"), &Value::Null));
    assert_eq!(read(&mut other, &json!({"source": "own"})), "Walruses dive.");

    // The name can be used again, and so can the folder once it is asked for.
    put(&mut ana, "log", "A new start.", json!({}));
    sandbox.ingest(&["docs/diary", "--name", "diary", "--agent", "ana", "--visibility", "private"]);
    assert_eq!(sources(&ana.search("zolpidem")), ["diary/a.md"]);
}

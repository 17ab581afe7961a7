//! `put_document`, `delete_document` and piped text.

use serde_json::{Value, json};

use crate::harness::{Sandbox, Server, sources};
use crate::qdrant_support::{Backend, on_both_back_ends};

on_both_back_ends!(only_its_author_replaces_or_deletes_it, it_outlives_kills_ingests_rebuilds_and_a_dump);

fn content(server: &mut Server, source: &str) -> Value {
    server.call("get_document", &json!({"source": source}))["content"].clone()
}

fn only_its_author_replaces_or_deletes_it(backend: &Backend) {
    let sandbox = backend.sandbox();
    sandbox.write("docs/a.md", "Otters float.");
    sandbox.ingest(&["docs"]);
    let [mut ana, mut ben] = ["ana", "ben"].map(|agent| sandbox.serve(&["--agent", agent]));
    let log = |text: &str| json!({"source": "log", "content": text, "visibility": "private"});
    let first = ana.call("put_document", &log("My left knee aches."));
    assert_eq!((&first["replaced"], &first["author"]), (&json!(false), &json!("ana")));
    ben.refused("delete_document", &json!({"source": "log"}), "NOT_FOUND");
    assert_eq!(ben.call("put_document", &log("My right knee clicks."))["replaced"], false);

    let second = ana.call("put_document", &json!({"source": "log", "content": "My left knee is well."}));
    assert_eq!((&second["replaced"], &second["visibility"]), (&json!(true), &json!("private")));
    for (server, text) in [(&mut ana, "My left knee is well."), (&mut ben, "My right knee clicks.")] {
        let answer = server.search("my knee");
        assert_eq!((sources(&answer), &answer["results"][0]["content"]), (vec!["log"], &json!(text)));
        assert!(answer["results"][0]["stale"].is_null());
    }

    ana.call("put_document", &json!({"source": "plan", "content": "Run on Sundays.", "visibility": "public"}));
    ben.refused("delete_document", &json!({"source": "plan"}), "FORBIDDEN");
    ben.refused("delete_document", &json!({"source": "docs/a.md"}), "FORBIDDEN");
    ben.refused("put_document", &json!({"source": "docs/a.md", "content": "Otters sink."}), "CONFLICT");
    for (source, text) in [("", "a"), ("a\nb", "a"), ("plan", " \n"), ("plan", &"a ".repeat(3 << 20))] {
        ana.refused("put_document", &json!({"source": source, "content": text}), "INVALID_INPUT");
    }
    ana.call("delete_document", &json!({"source": "log"}));
    ana.refused("get_document", &json!({"source": "log"}), "NOT_FOUND");
    let left = ["log", "plan", "docs/a.md"].map(|source| content(&mut ben, source));
    assert_eq!(left, ["My right knee clicks.", "Run on Sundays.", "Otters float."]);
}

fn it_outlives_kills_ingests_rebuilds_and_a_dump(backend: &Backend) {
    let sandbox = backend.sandbox();
    sandbox.write("docs/a.md", "Otters float.");
    sandbox.ingest(&["docs"]);
    let text = "---\ndate: 2026-12-03\n---\n# Tempo run\n\nMy knee ached after 8 km.\n";
    let put = json!({"source": "docs/log.md", "content": text, "tags": ["knee"], "metadata": {"km": 8},
                     "visibility": "private"});
    // Dropping the server kills it, straight after its reply.
    sandbox.serve(&["--agent", "ana"]).call("put_document", &put);
    let read = |sandbox: &Sandbox| {
        let mut server = sandbox.serve(&["--agent", "ana"]);
        let found = server.call("search_knowledge", &json!({"query": "knee ache", "filters": ["km>=8"]}));
        assert_eq!((sources(&found), &found["pending"]), (vec!["docs/log.md"], &Value::Null));
        assert_eq!(sandbox.call("get_document", &json!({"source": "docs/log.md"}))["code"], "NOT_FOUND");
        server.call("get_document", &json!({"source": "docs/log.md"}))
    };
    let before = read(&sandbox);
    assert_eq!(before["content"].as_str().map(str::trim_end), Some(text.trim_end()));
    for args in [&["docs"][..], &["--rebuild", "--model", "fast"], &["--forget", "docs"]] {
        sandbox.ingest(args);
        assert_eq!(read(&sandbox), before, "{args:?}");
    }

    let dump = sandbox.run("pincite", &["notes", "dump"]).expect_status(0).stdout;
    for other in [Sandbox::new(), backend.sandbox()] {
        for restored in [1, 0] {
            assert_eq!(
                other.pipe(&dump, &["notes", "restore"]).expect_status(0).json()["documents_restored"],
                restored
            );
        }
        assert_eq!(read(&other), before);
        assert_eq!(other.run("pincite", &["notes", "dump"]).stdout, dump);
    }
}

#[test]
fn piped_text_is_stored_or_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("docs/a.md", "Otters float.");
    sandbox.ingest(&["docs"]);
    for args in [&["ingest"][..], &["ingest", "-"], &["ingest", "/dev/stdin"], &["ingest", "docs", "--source", "x"]] {
        assert!(sandbox.pipe("Badgers dig.", args).expect_status(2).stderr.contains("--source NAME"), "{args:?}");
    }
    assert!(sandbox.pipe("", &["ingest", "--source", "x"]).expect_status(2).stderr.contains("no text"));
    let piped = sandbox.pipe(b"Badgers dig near the caf\xe9.", &["ingest", "-", "--source", "badgers", "--tag", "zoo"]);
    assert!(piped.expect_status(0).stdout.contains("1 embedded"));
    let hit = &sandbox.search(&json!({"query": "badgers", "tags": ["zoo"]}))["results"][0];
    assert_eq!((&hit["source"], &hit["content"]), (&json!("badgers"), &json!("Badgers dig near the café.")));
}

//! Text that was deleted or rewritten is in no file of the data folder.

use serde_json::json;

use crate::harness::Sandbox;
use crate::stored::has_word;

#[test]
fn deleted_and_rewritten_text_is_gone_while_a_server_has_the_store_open() {
    let sandbox = Sandbox::new();
    let text = |word: &str| format!("# Entry\n\nI take {word} at night. {}\n", "It helps me sleep. ".repeat(20));
    for (file, word) in [("docs/a.md", "zolpidem"), ("docs/b.md", "melatonin"), ("more/c.md", "valerian")] {
        sandbox.write(file, text(word));
    }
    sandbox.ingest(&["docs", "more"]);
    let mut server = sandbox.serve(&["--agent", "ana"]);
    server.call("put_document", &json!({"source": "log", "content": text("doxepin"), "metadata": {"drug": "doxepin"}}));
    let note = server.call(
        "create_knowledge",
        &json!({"task_code": "T", "title": "Pills", "body": text("trazodone"), "sources": ["log:3-3"]}),
    );
    let goes = |word: &str, step: &mut dyn FnMut()| {
        assert!(has_word(&sandbox.path("data"), word), "{word} was never there");
        step();
        assert!(!has_word(&sandbox.path("data"), word), "{word} is still there");
    };
    goes("doxepin", &mut || drop(server.call("delete_document", &json!({"source": "log"}))));
    goes("trazodone", &mut || {
        drop(server.call("update_knowledge", &json!({"knowledge_id": note["id"], "body": "No."})));
    });
    sandbox.write("docs/a.md", text("nothing"));
    goes("zolpidem", &mut || drop(sandbox.ingest(&["docs"])));
    std::fs::remove_file(sandbox.path("docs/b.md")).unwrap();
    goes("melatonin", &mut || drop(sandbox.ingest(&["docs"])));
    goes("valerian", &mut || drop(sandbox.ingest(&["--forget", "more"])));
}

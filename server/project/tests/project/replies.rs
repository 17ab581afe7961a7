//! The fields of the replies, as callers rely on them.

use pincite_project::IndexState;
use pincite_shared::Code;
use pincite_tool::Caller;
use serde_json::json;

use super::schema;
use super::support::{CREAKS, DOOR, Project, has_warning};

#[test]
fn every_reply_has_an_object_schema_that_requires_its_warnings() {
    for tool in pincite_project::tools(None) {
        let schema = schema::of(&tool);
        assert_eq!(schema["type"], "object", "{}", tool.name);
        assert!(["anyOf", "oneOf", "allOf"].iter().all(|union| schema.get(union).is_none()), "{}", tool.name);
        assert!(schema["required"].as_array().unwrap().contains(&json!("warnings")), "{}", tool.name);
    }
}

#[test]
fn without_a_project_every_tool_refuses() {
    let caller = Caller { agent: None, team: None, may_write: true, unseen_roots: Vec::new() };
    for tool in pincite_project::tools(None) {
        let required = tool.input_schema(true)["required"].take();
        let arguments = required.as_array().into_iter().flatten().map(|name| (name.as_str().unwrap(), "a")).collect();
        assert_eq!(tool.call(arguments, &caller).unwrap_err().code(), Code::Unavailable, "{}", tool.name);
    }
}

#[test]
fn a_reply_has_the_fields_that_the_docs_show() {
    let project = Project::with(&[
        (".serena/memories/a.md", "A memory."),
        (".serena/personas/shop.llm.txt", "SHOP"),
        (".serena/symbols/assemblies.json", r#"{"assemblies": ["Shop"]}"#),
        (".project-brain/core/state.json", r#"{"project_name": "A"}"#),
        ("openspec/specs/door/spec.md", DOOR),
        ("openspec/changes/c/specs/door/spec.md", CREAKS),
        ("openspec/changes/c/tasks.md", "- [ ] Edit `src/door.rs`"),
        ("openspec/changes/archive/old/tasks.md", ""),
        ("src/door.rs", "struct Door;"),
    ]);
    for (tool, arguments, fields) in [
        (
            "search_with_context",
            json!({"query": "q"}),
            "conflicts intents memories notes omitted project_state results rules tokens_saved tokens_used warnings",
        ),
        ("search_with_context", json!({"query": "q", "use_context": false}), "omitted results tokens_used"),
        ("implement_change", json!({"id": "c"}), "open_tasks/0 deltas/0 code/0/path"),
        ("load_memory_tier", json!({}), "tiers/0/memories/0"),
        ("load_memory_tier", json!({"file": "a"}), "memories/0/content"),
        ("get_persona", json!({"module": "shop"}), "persona chosen_by"),
        ("get_project_state", json!({}), "editor index/status sources state/system_statuses"),
        ("browse_openspec", json!({}), "task_totals items/0/tasks items/0/valid"),
        ("browse_openspec", json!({"id": "c"}), "item/merge_errors"),
        ("navigate_symbols", json!({}), "templates/0"),
        ("navigate_symbols", json!({"assembly": "Shop"}), "assemblies/0/namespaces"),
        ("generate_code", json!({"template": "class A {}"}), "code syntax/parses rules similar_code spec"),
    ] {
        let reply = project.ask(tool, arguments);
        for field in fields.split(' ') {
            assert!(reply.pointer(&format!("/{field}")).is_some(), "{tool} lacks {field}: {reply}");
        }
    }
}

#[test]
fn a_long_list_is_paged() {
    let project = Project::with(&[]);
    for number in 0..101 {
        project.write(&format!("openspec/changes/c{number:03}/tasks.md"), "");
    }
    let first = project.ask("browse_openspec", json!({}));
    assert_eq!(json!([first["total"], first["next_offset"], first["items"][99]["id"]]), json!([101, 100, "c099"]));
    let last = project.ask("browse_openspec", json!({"offset": 100}));
    assert!(last["items"][0]["id"] == "c100" && last.get("next_offset").is_none(), "{last}");
}

#[test]
fn the_state_of_the_index_is_told() {
    let project = Project::with(&[("kettle.py", "def boil():\n    pass\n")]);
    let is = |status: &str, warning: Option<&str>| {
        let reply = project.ask("get_project_state", json!({}));
        assert_eq!(reply["index"]["status"], status);
        assert!(warning.map_or(!has_warning(&reply, "index"), |warning| has_warning(&reply, warning)), "{reply}");
        reply["index"].get("code_chunks").is_some()
    };
    is("not_indexed", Some("run `pincite ingest"));
    project.set_index_state(IndexState::Indexing);
    assert!(!is("indexing", Some("still being indexed")));
    project.index();
    assert!(is("indexing", Some("still being indexed")));
    project.set_index_state(IndexState::Current);
    is("ready", None);
    project.set_index_state(IndexState::Failing("the disk is full".into()));
    is("ready", Some("the disk is full"));
}

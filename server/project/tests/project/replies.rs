//! The fields of the replies, as callers rely on them.

use pincite_project::IndexState;
use pincite_shared::Code;
use pincite_tool::Caller;
use serde_json::{Value, json};

use super::schema;
use super::support::{CREAKS, DOOR, Project, has_warning};

/// An object's keys in alphabetical order, with `?` after one that is null.
#[track_caller]
fn fields(object: &Value) -> String {
    let name = |(key, value): (&String, &Value)| if value.is_null() { format!("{key}?") } else { key.clone() };
    let mut names: Vec<_> = object.as_object().unwrap().iter().map(name).collect();
    names.sort();
    names.join(" ")
}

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
fn a_field_with_nothing_to_say_is_absent_or_null_as_released() {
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
    let has = |tool, arguments: Value, pointer, expected: &str| {
        let reply = project.ask(tool, arguments);
        assert_eq!(fields(reply.pointer(pointer).unwrap()), expected, "{tool}: {reply}");
    };
    let (tool, accounting) = ("search_with_context", "token_budget tokens_saved tokens_used warnings");
    has(
        tool,
        json!({"query": "q"}),
        "",
        &format!("conflicts intents memories notes omitted project_state results rules {accounting}"),
    );
    has(tool, json!({"query": "q"}), "/project_state", "health issues");
    has(tool, json!({"query": "q", "use_context": false}), "", "omitted results token_budget tokens_used warnings");
    has("implement_change", json!({"id": "c"}), "/code/0", "content exists path");
    has("load_memory_tier", json!({}), "", "memory_count tiers total_tokens truncated warnings");
    has("load_memory_tier", json!({"file": "a"}), "", "memories next_offset? tokens_used warnings");
    has("load_memory_tier", json!({"file": "a"}), "/memories/0", "content name truncated");
    has("get_persona", json!({}), "", "available message persona? warnings");
    has("get_persona", json!({"module": "shop"}), "", "chosen_by matched persona warnings");
    has("get_project_state", json!({}), "", "editor? index sources state warnings");
    has("get_project_state", json!({}), "/index", "status");
    let state = "age_seconds current_task? health health_warnings issues name recommended_memories system_statuses systems? updated_at?";
    has("get_project_state", json!({}), "/state", state);

    let tool = "browse_openspec";
    has(tool, json!({}), "", "items task_totals total type warnings");
    has(tool, json!({"id": "c"}), "", "item type warnings");
    has(tool, json!({}), "/items/0", "capabilities id path summary? tasks title valid");
    has(
        tool,
        json!({"id": "c"}),
        "/item",
        "capabilities documents errors id merge_errors path summary? tasks title valid",
    );
    has(tool, json!({"type": "specs"}), "/items/0", "id path requirement_count summary title valid");
    has(tool, json!({"type": "archives"}), "/items/0", "date? id path tasks title");

    let tool = "navigate_symbols";
    has(tool, json!({}), "", "assemblies folders modules templates warnings");
    has(tool, json!({}), "/assemblies/0", "name namespaces");
    has(tool, json!({"assembly": "Shop"}), "/assemblies/0", "category? dependencies key_types name namespaces path?");
    has(tool, json!({"module": "any"}), "", "module? warnings");
    let bare = json!({"template": "class A {}", "validate_against_spec": false});
    has("generate_code", bare, "", "code persona? rules similar_code spec? syntax template? warnings");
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
        fields(&reply["index"])
    };
    is("not_indexed", Some("run `pincite ingest"));
    project.set_index_state(IndexState::Indexing);
    assert_eq!(is("indexing", Some("still being indexed")), "status");
    project.index();
    assert_eq!(is("indexing", Some("still being indexed")), "code_chunks collection document_chunks model root status");
    project.set_index_state(IndexState::Current);
    is("ready", None);
    project.set_index_state(IndexState::Failing("the disk is full".into()));
    is("ready", Some("the disk is full"));
}

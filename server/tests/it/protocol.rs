//! The tools as clients see them: their definitions, their sets, and their errors.

use serde_json::{Value, json};

use crate::harness::{Sandbox, definitions, repository};

const EVERYTHING: [&str; 3] = ["--project", ".", "--allow-project-writes"];

/// Anything more, and some clients drop the tool or the whole server.
fn assert_flat(schema: &Value, place: &str) {
    for key in schema.as_object().unwrap_or_else(|| panic!("{place} is no object")).keys() {
        let allowed = ["type", "description", "default", "enum", "items", "properties", "required"];
        assert!(allowed.contains(&key.as_str()), "{place} has `{key}`");
    }
    let kind = schema["type"].as_str().unwrap_or_else(|| panic!("{place} has no single type"));
    assert!(["object", "array", "string", "integer", "number", "boolean"].contains(&kind), "{place}");
    if kind == "array" {
        assert_flat(&schema["items"], place);
    }
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        assert_flat(property, &format!("{place}.{name}"));
    }
}

#[test]
fn every_tool_has_a_flat_schema_annotations_and_a_description_that_clients_keep() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[&EVERYTHING[..], &["--description", "exercise science"]].concat());
    let instructions = server.info["instructions"].as_str().unwrap();
    assert!(instructions.contains("exercise science") && instructions.len() < 2000);
    assert_eq!(server.info["serverInfo"]["name"], "pincite");
    let tools = server.tools();
    assert_eq!(tools.len(), 28);
    assert!(tools[0]["description"].as_str().unwrap().contains("exercise science"));
    for tool in tools {
        let name = tool["name"].as_str().unwrap();
        assert_eq!(tool["inputSchema"]["type"], "object");
        assert_flat(&tool["inputSchema"], name);
        assert!(tool["description"].as_str().unwrap().len() < 2000, "{name}");
        let hints = &tool["annotations"];
        assert!(hints["openWorldHint"] == false && hints["destructiveHint"].is_boolean(), "{name}");
    }
}

/// A reply may have what an argument may not: a map, a value of any type, and a choice of types.
fn assert_flat_output(schema: &Value, place: &str) {
    let keywords = schema.as_object().unwrap_or_else(|| panic!("{place} is no object"));
    for (keyword, value) in keywords {
        match keyword.as_str() {
            "type" => assert!(value.is_string() && (value != "array" || keywords.contains_key("items")), "{place}"),
            "enum" | "required" => assert!(value.as_array().unwrap().iter().all(Value::is_string), "{place}"),
            "items" | "additionalProperties" => assert_flat_output(value, place),
            "anyOf" => value.as_array().unwrap().iter().for_each(|kind| assert_flat_output(kind, place)),
            "properties" => {
                for (name, property) in value.as_object().unwrap() {
                    assert_flat_output(property, &format!("{place}.{name}"));
                }
            }
            _ => panic!("{place} has `{keyword}`"),
        }
    }
}

#[test]
fn every_tool_has_a_flat_output_schema_that_names_its_fields() {
    for tool in definitions() {
        let (name, schema) = (tool["name"].as_str().unwrap(), &tool["outputSchema"]);
        assert!(schema["type"] == "object" && schema.get("anyOf").is_none(), "{name}");
        assert_flat_output(schema, name);
        assert!(schema["properties"].is_object(), "the reply of {name} is no struct");
    }
}

#[test]
fn each_format_prints_the_definitions_that_the_server_lists() {
    let sandbox = Sandbox::new();
    let listed = sandbox.serve(&[]).tools();
    for (format, name, schema) in [
        ("mcp", "/name", "/inputSchema"),
        ("anthropic", "/name", "/input_schema"),
        ("openai", "/function/name", "/function/parameters"),
    ] {
        let printed = sandbox.run("pincite", &["tools", "--format", format]).expect_status(0).json();
        let printed: Vec<_> =
            printed.as_array().unwrap().iter().map(|t| (t.pointer(name), t.pointer(schema))).collect();
        assert_eq!(printed, listed.iter().map(|t| (t.get("name"), t.get("inputSchema"))).collect::<Vec<_>>());
    }
}

#[test]
fn the_tool_reference_is_what_the_definitions_give() {
    let printed = Sandbox::new().run("pincite", &[&["tools", "--markdown"], &EVERYTHING[..]].concat());
    let page = std::fs::read_to_string(repository().join("docs/tools.md")).unwrap().replace("\r\n", "\n");
    assert!(printed.expect_status(0).stdout == page, "docs/tools.md is out of date; run the command at its top");
}

#[test]
fn tools_outside_the_chosen_sets_are_neither_listed_nor_run() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&["--tools", "search"]);
    let names: Vec<Value> = server.tools().iter().map(|tool| tool["name"].clone()).collect();
    assert_eq!(names, ["search_knowledge", "get_document", "list_sources", "search_code", "query_records"]);
    assert!(server.refused("search_knowledge_objects", &json!({"query": "a"}), "NOT_FOUND").contains("--tools"));
}

#[test]
fn a_read_only_server_calls_a_missing_collection_unavailable_and_creates_nothing() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&["--read-only", "--collection", "knowlege"]);
    assert!(server.tools().iter().all(|tool| tool["annotations"]["readOnlyHint"] == true));
    assert!(server.refused("search_knowledge", &json!({"query": "a"}), "UNAVAILABLE").contains("knowlege"));
    assert!(!sandbox.path("data/knowlege").exists());
}

#[test]
fn a_bad_query_is_invalid_input_on_mcp_and_on_the_command_line() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    for query in [json!(" \n"), json!(null), json!(7), json!(["a"]), json!("é".repeat(2001))] {
        assert!(server.refused("search_knowledge", &json!({"query": query}), "INVALID_INPUT").contains("`query`"));
    }
    assert_eq!(server.search(&"é".repeat(2000))["result_count"], 0);
    for arguments in [r#"{"query": ""}"#, "{query}", "[1]"] {
        let outcome = sandbox.run("pincite", &["call", "search_knowledge", arguments]).expect_status(1).json();
        assert_eq!(json!([outcome["success"], outcome["code"]]), json!([false, "INVALID_INPUT"]));
    }
}

#[test]
fn status_counts_what_is_stored_and_names_a_missing_root() {
    let sandbox = Sandbox::new();
    sandbox.write("docs/a.md", "Otters float.");
    sandbox.ingest(&["docs"]);
    assert_eq!(sandbox.run("pincite", &["status", "--json"]).expect_status(0).json()["roots"][0]["documents"], 1);
    std::fs::remove_dir_all(sandbox.path("docs")).unwrap();
    assert!(sandbox.run("pincite", &["status"]).stdout.contains("--forget docs"));
}

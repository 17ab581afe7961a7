//! The replies, against their schemas and against the fields that `docs/notes.md` shows.

use std::collections::BTreeSet;

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::support::{Place, create, draft};

super::scenarios!(a_reply_has_its_documented_fields_and_all_that_its_schema_requires);

const NOTE: &str = "id task_code author_agent_name created_at updated_at knowledge_type title body tags visibility \
                    parent_knowledge_id confidence_score artifacts sources needs_review";

#[track_caller]
fn assert_has(object: &Value, fields: &str) {
    for field in fields.split(' ') {
        assert!(object.get(field).is_some(), "{object} lacks {field}");
    }
}

fn a_reply_has_its_documented_fields_and_all_that_its_schema_requires(place: &Place) {
    let ada = place.agent("ada", "");
    let id = create(&ada, json!({"tags": "a"}));
    let (note, task) = (json!({"knowledge_id": id}), json!({"task_code": "T-1"}));
    let check = |name: &str, arguments: &Value, expected: &str| {
        let reply = ada.call(name, arguments);
        assert_has(&reply, expected);
        let mut generator = SchemaSettings::default().for_serialize().into_generator();
        let reference = (ada.tools.iter().find(|tool| tool.name == name).unwrap().reply)(&mut generator).to_value();
        let schema = &generator.definitions()[reference["$ref"].as_str().unwrap().rsplit('/').next().unwrap()];
        let present: BTreeSet<&str> = reply.as_object().unwrap().keys().map(String::as_str).collect();
        assert!(schema["type"] == "object" && present.iter().all(|field| schema["properties"][field].is_object()));
        assert!(schema["required"].as_array().unwrap().iter().all(|field| present.contains(field.as_str().unwrap())));
        reply
    };
    let child = draft(json!({"tags": "a", "parent_knowledge_id": id}));
    let created = check("create_knowledge", &child, &format!("{NOTE} near_duplicates"));
    assert_has(&created["near_duplicates"][0], "id similarity");
    assert_has(&check("get_knowledge", &note, "knowledge_objects total_count")["knowledge_objects"][0], NOTE);
    let answer = check("search_knowledge_objects", &json!({"query": "title"}), "results");
    assert_has(&answer["results"][0], "knowledge relevance_score snippet matched_fields");
    let tree = check("get_knowledge_tree", &note, "tree total_nodes");
    assert_has(&tree["tree"], "knowledge children depth");
    let related = check("get_related_knowledge", &note, "related");
    assert_has(&related["related"][0], "knowledge reason shared_tags");
    let graph = check("get_knowledge_graph", &task, "nodes edges truncated");
    assert_has(&graph["edges"][0], "source target type");
    assert!(graph["nodes"][0]["id"] == id && graph["nodes"][0].get("body").is_none());
    check("export_knowledge", &task, "task_code export_date exported_by markdown total_count");
    let as_json = json!({"task_code": "T-1", "format": "json"});
    check("export_knowledge", &as_json, "task_code export_date exported_by knowledge_objects total_count");
    check("update_knowledge", &json!({"knowledge_id": id, "title": "New"}), NOTE);
    check("update_knowledge_tags", &json!({"knowledge_id": id, "tags": []}), NOTE);
    assert!(check("archive_knowledge", &note, "id archived archived_at archived_by reason")["reason"].is_null());
}

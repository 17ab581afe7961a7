//! Short ways to write notes and to read answers.

use serde_json::{Value, json};

use crate::harness::{Sandbox, Server, eventually};

/// A server that is bound to an agent, and to a team unless that is empty.
pub fn agent(sandbox: &Sandbox, name: &str, team: &str) -> Server {
    with_model(sandbox.serve(&["--agent", name, "--team", team]), sandbox)
}

/// A server that takes callers at their word.
pub fn unbound(sandbox: &Sandbox) -> Server {
    with_model(sandbox.serve(&[]), sandbox)
}

/// A server does not wait for the model's download, and its answers would be degraded meanwhile.
fn with_model(server: Server, sandbox: &Sandbox) -> Server {
    static FETCHED: std::sync::Once = std::sync::Once::new();
    if sandbox.variable("ORT_DYLIB_PATH").is_none() {
        FETCHED.call_once(|| assert_eq!(Sandbox::new().call("create_knowledge", &draft(json!({})))["success"], true));
    }
    server
}

/// Arguments for `create_knowledge`: `fields`, and whatever else is required.
pub fn draft(mut fields: Value) -> Value {
    for (name, value) in [("task_code", "T-1"), ("title", "A title"), ("body", "A body.")] {
        fields.as_object_mut().unwrap().entry(name).or_insert(value.into());
    }
    fields
}

/// Creates a note, and gives its id.
#[track_caller]
pub fn create(server: &mut Server, fields: Value) -> i64 {
    server.call("create_knowledge", &draft(fields))["id"].as_i64().unwrap()
}

#[track_caller]
pub fn get(server: &mut Server, id: i64) -> Value {
    server.call("get_knowledge", &json!({"knowledge_id": id}))["knowledge_objects"][0].take()
}

/// The ids in a list of notes, or of entries that each hold one.
#[track_caller]
pub fn ids(list: &Value) -> Vec<i64> {
    list.as_array().unwrap().iter().map(|item| item.get("knowledge").unwrap_or(item)["id"].as_i64().unwrap()).collect()
}

#[track_caller]
pub fn listed(server: &mut Server, filters: &Value) -> Vec<i64> {
    ids(&server.call("get_knowledge", filters)["knowledge_objects"])
}

#[track_caller]
pub fn found(server: &mut Server, query: &str) -> Vec<i64> {
    ids(&server.call("search_knowledge_objects", &json!({"query": query}))["results"])
}

/// Searches once every note is embedded.
#[track_caller]
pub fn found_when_whole(server: &mut Server, query: &str) -> Vec<i64> {
    eventually("every note is embedded", || {
        let answer = server.call("search_knowledge_objects", &json!({"query": query}));
        answer.get("degraded").is_none().then(|| ids(&answer["results"]))
    })
}

/// What a `pincite notes` command that must succeed prints.
#[track_caller]
pub fn notes_command(sandbox: &Sandbox, args: &[&str]) -> String {
    sandbox.run("pincite", &[&["notes"], args].concat()).expect_status(0).stdout
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Makes the model fail to load in every later command, until [`mend_model`].
pub fn break_model(sandbox: &mut Sandbox) {
    let missing = sandbox.path("none.so");
    sandbox.set("ORT_DYLIB_PATH", missing.to_str().unwrap());
}

pub fn mend_model(sandbox: &mut Sandbox) {
    sandbox.env.retain(|(name, _)| name != "ORT_DYLIB_PATH");
}

/// A line of a dump, as text.
pub fn dump_line(id: i64, parent: Option<i64>) -> String {
    format!("{}\n", super::on_qdrant::support::dump_line(id, parent))
}

//! A collection with agents at it, and short ways to write notes and to read answers.

use std::sync::Arc;

use pincite_notes::{EventQuery, Notes};
use pincite_shared::Collection;
use pincite_tool::{Caller, Failure, Tool};
use serde_json::{Value, json};

pub struct Place {
    pub collection: Arc<Collection>,
}

impl Place {
    pub fn new(collection: Collection) -> Self {
        Self { collection: Arc::new(collection) }
    }

    /// A caller that is bound to an agent, and to a team unless that is empty.
    pub fn agent(&self, name: &str, team: &str) -> Agent {
        let mut agent = self.unbound();
        (agent.caller.agent, agent.caller.team) = (Some(name.into()), (!team.is_empty()).then(|| team.into()));
        agent
    }

    /// A caller that is taken at its word.
    pub fn unbound(&self) -> Agent {
        let tools = pincite_notes::tools(&Notes::new(self.collection.clone(), false));
        Agent { tools, caller: Caller { agent: None, team: None, may_write: true, unseen_roots: Vec::new() } }
    }

    pub fn dump(&self) -> Vec<Value> {
        pincite_notes::dump(&self.collection).unwrap().map(|line| json!(line)).collect()
    }

    pub fn events(&self, task: &str) -> Vec<Value> {
        let query = EventQuery { task_code: Some(task.into()), knowledge_id: None, since: None };
        pincite_notes::events(&self.collection, &query).unwrap().iter().map(|event| json!(event)).collect()
    }

    /// Restores these lines of a dump, and gives the report.
    pub fn restore(&self, lines: impl IntoIterator<Item = Value>) -> Value {
        let dump = lines.into_iter().map(|line| line.to_string()).collect::<Vec<_>>().join("\n");
        json!(pincite_notes::restore(&self.collection, dump.as_bytes(), &|_| {}).unwrap())
    }
}

pub struct Agent {
    pub tools: Vec<Tool>,
    caller: Caller,
}

impl Agent {
    /// A tool's data, or its failure object.
    pub fn try_call(&self, name: &str, arguments: &Value) -> Result<Value, Value> {
        let tool = self.tools.iter().find(|tool| tool.name == name).unwrap();
        tool.call(arguments.clone(), &self.caller).map_err(|error| json!(Failure::from(&error)))
    }

    #[track_caller]
    pub fn call(&self, tool: &str, arguments: &Value) -> Value {
        self.try_call(tool, arguments).unwrap_or_else(|failure| panic!("{tool} failed: {failure}"))
    }

    /// The message of a call that must fail with this code.
    #[track_caller]
    pub fn refused(&self, tool: &str, arguments: &Value, code: &str) -> String {
        let failure = self.try_call(tool, arguments).expect_err("the call should have failed");
        assert_eq!(failure["code"], code, "{failure}");
        failure["error"].as_str().unwrap().to_owned()
    }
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
pub fn create(agent: &Agent, fields: Value) -> i64 {
    agent.call("create_knowledge", &draft(fields))["id"].as_i64().unwrap()
}

#[track_caller]
pub fn get(agent: &Agent, id: i64) -> Value {
    agent.call("get_knowledge", &json!({"knowledge_id": id}))["knowledge_objects"][0].take()
}

/// The ids in a list of notes, or of entries that each hold one.
#[track_caller]
pub fn ids(list: &Value) -> Vec<i64> {
    list.as_array().unwrap().iter().map(|item| item.get("knowledge").unwrap_or(item)["id"].as_i64().unwrap()).collect()
}

#[track_caller]
pub fn listed(agent: &Agent, filters: &Value) -> Vec<i64> {
    ids(&agent.call("get_knowledge", filters)["knowledge_objects"])
}

#[track_caller]
pub fn found(agent: &Agent, query: &str) -> Vec<i64> {
    ids(&agent.call("search_knowledge_objects", &json!({"query": query}))["results"])
}

/// A line of a dump: a public note by `ada`, created `id` seconds into a day.
pub fn dump_line(id: i64, parent: Option<i64>) -> Value {
    let time = format!("2026-01-01T{:02}:{:02}:{:02}.000000Z", id / 3600, id / 60 % 60, id % 60);
    let event = json!({
        "id": format!("event-{id}"), "event": "knowledge_created", "time": time, "actor": "ada", "task_code": "T-1",
        "knowledge_id": id, "knowledge_type": "note", "visibility": "public", "tags": ["link"],
        "correlation_id": format!("knowledge-{id}"),
    });
    json!({
        "format": 1, "id": id, "task_code": "T-1", "author_agent_name": "ada", "team": null, "created_at": time,
        "updated_at": time, "knowledge_type": "note", "title": format!("Step {id}"), "body": "Done.", "tags": ["link"],
        "visibility": "public", "parent_knowledge_id": parent, "confidence_score": null, "artifacts": null,
        "sources": [], "archived": false, "events": [event],
    })
}

//! One definition for each tool. MCP, REST, `pincite call`, `pincite tools` and the reference page all come from it.

mod args;
mod documents;
mod param;
pub(crate) mod reference;
mod search;

pub(crate) use args::Args;
pub(crate) use param::Param;
use pincite_shared::{Error, Result};
use serde_json::{Map, Value, json};

use crate::app::{App, Options};

/// Every tool, in the order in which they are listed.
pub(crate) fn all(options: &Options) -> Vec<Tool> {
    let mut tools = vec![search::search_knowledge(options), documents::get_document(), documents::list_sources()];
    tools.push(search::search_code());
    tools.extend(crate::notes::tools());
    tools.extend(crate::project::tools());
    tools
}

/// A group of tools that `--tools` switches on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum ToolSet {
    Search,
    Notes,
    Project,
}

impl ToolSet {
    pub fn name(self) -> &'static str {
        match self {
            Self::Search => "search",
            Self::Notes => "notes",
            Self::Project => "project",
        }
    }
}

/// What a tool does to the world.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    Reads,
    /// It adds something new each time.
    Adds,
    /// It replaces or removes something, and repeating it changes nothing more.
    Changes,
}

pub(crate) struct Tool {
    pub name: &'static str,
    /// When to use it, in a few lines.
    pub description: String,
    pub set: ToolSet,
    pub effect: Effect,
    pub params: Vec<Param>,
    /// Gives the `data` object. It may block.
    pub run: fn(&Call) -> Result<Value>,
}

/// Who is calling, as far as the transport knows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Caller {
    /// The agent that a flag or a token binds the caller to. With none, the caller may name itself.
    pub agent: Option<String>,
    pub team: Option<String>,
    pub may_write: bool,
}

/// One call of a tool.
pub(crate) struct Call<'a> {
    pub app: &'a App,
    pub caller: &'a Caller,
    pub args: Args,
}

impl Tool {
    /// A flat JSON Schema: clients drop a tool over references, unions and nullable types.
    pub fn input_schema(&self) -> Value {
        let properties: Map<_, _> = self.params.iter().map(|param| (param.name.to_owned(), param.schema())).collect();
        let mut schema = json!({"type": "object", "properties": properties});
        let required: Vec<&str> =
            self.params.iter().filter(|param| param.is_required).map(|param| param.name).collect();
        if !required.is_empty() {
            schema["required"] = required.into();
        }
        schema
    }

    pub fn mcp_definition(&self) -> Value {
        json!({
            "name": self.name,
            "description": self.description,
            "inputSchema": self.input_schema(),
            "annotations": {
                "readOnlyHint": self.effect == Effect::Reads,
                "destructiveHint": self.effect == Effect::Changes,
                "idempotentHint": self.effect != Effect::Adds,
                "openWorldHint": false,
            },
        })
    }

    pub fn definition(&self, format: DefinitionFormat) -> Value {
        let (name, description) = (self.name, &self.description);
        match format {
            DefinitionFormat::Mcp => self.mcp_definition(),
            DefinitionFormat::Anthropic => {
                json!({"name": name, "description": description, "input_schema": self.input_schema()})
            }
            DefinitionFormat::Openai => json!({
                "type": "function",
                "function": {"name": name, "description": description, "parameters": self.input_schema()},
            }),
        }
    }
}

/// The shapes in which model APIs take tool definitions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum DefinitionFormat {
    Mcp,
    Anthropic,
    Openai,
}

/// What `pincite call` and REST print for an outcome.
pub(crate) fn envelope(outcome: &Result<Value>) -> Value {
    outcome.as_ref().map_or_else(failure, |data| json!({"success": true, "data": data}))
}

pub(crate) fn failure(error: &Error) -> Value {
    json!({"success": false, "error": error.to_string(), "code": error.code()})
}

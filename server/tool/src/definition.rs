//! A tool's definition, in the shapes that MCP and the model APIs take.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::tool::{Effect, Tool};

/// The shapes in which model APIs take tool definitions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum DefinitionFormat {
    Mcp,
    Anthropic,
    Openai,
}

/// A tool's definition for MCP, for Anthropic's API or for OpenAI's.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(rename = "ToolDefinition")]
pub enum Definition<'a> {
    #[serde(rename_all = "camelCase")]
    Mcp {
        name: &'a str,
        description: &'a str,
        input_schema: Value,
        output_schema: Value,
        annotations: Annotations,
    },
    Anthropic {
        name: &'a str,
        description: &'a str,
        input_schema: Value,
    },
    Openai {
        r#type: &'a str,
        function: Function<'a>,
    },
}

/// What a tool does to the world. Clients assume the worst where a hint is left out.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ToolAnnotations")]
pub struct Annotations {
    #[serde(rename = "readOnlyHint")]
    only_reads: bool,
    #[serde(rename = "destructiveHint")]
    is_destructive: bool,
    #[serde(rename = "idempotentHint")]
    is_idempotent: bool,
    #[serde(rename = "openWorldHint")]
    reaches_outside: bool,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ToolFunction")]
pub struct Function<'a> {
    name: &'a str,
    description: &'a str,
    parameters: Value,
}

impl Tool {
    pub fn definition(&self, format: DefinitionFormat) -> Definition<'_> {
        let (name, description, input_schema) = (self.name, self.description.as_str(), self.input_schema(true));
        match format {
            DefinitionFormat::Mcp => {
                let annotations = Annotations {
                    only_reads: self.effect == Effect::Reads,
                    is_destructive: self.effect == Effect::Changes,
                    is_idempotent: self.effect != Effect::Adds,
                    reaches_outside: false,
                };
                Definition::Mcp { name, description, input_schema, output_schema: self.output_schema(), annotations }
            }
            DefinitionFormat::Anthropic => Definition::Anthropic { name, description, input_schema },
            DefinitionFormat::Openai => Definition::Openai {
                r#type: "function",
                function: Function { name, description, parameters: input_schema },
            },
        }
    }
}

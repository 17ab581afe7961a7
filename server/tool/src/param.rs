//! A tool's parameters, each with a flat schema.

use serde_json::{Value, json};

pub struct Param {
    pub name: &'static str,
    pub is_required: bool,
    /// Other names that are taken but not shown. `camelCase` spellings need no entry.
    pub aliases: Vec<&'static str>,
    schema: Value,
}

impl Param {
    fn new(name: &'static str, description: &str, mut schema: Value) -> Self {
        schema["description"] = description.into();
        Self { name, is_required: false, aliases: Vec::new(), schema }
    }

    pub fn text(name: &'static str, description: &str) -> Self {
        Self::new(name, description, json!({"type": "string"}))
    }

    pub fn integer(name: &'static str, description: &str) -> Self {
        Self::new(name, description, json!({"type": "integer"}))
    }

    pub fn number(name: &'static str, description: &str) -> Self {
        Self::new(name, description, json!({"type": "number"}))
    }

    pub fn flag(name: &'static str, description: &str) -> Self {
        Self::new(name, description, json!({"type": "boolean"}))
    }

    /// A list of strings.
    pub fn list(name: &'static str, description: &str) -> Self {
        Self::new(name, description, json!({"type": "array", "items": {"type": "string"}}))
    }

    /// Any JSON object.
    pub fn object(name: &'static str, description: &str) -> Self {
        Self::new(name, description, json!({"type": "object"}))
    }

    /// Limits a text, or the items of a list, to these values.
    #[must_use]
    pub fn choices(mut self, choices: &[&str]) -> Self {
        let text = if self.schema["type"] == "array" { &mut self.schema["items"] } else { &mut self.schema };
        text["enum"] = choices.into();
        self
    }

    /// Shows the default. The tool applies it.
    #[must_use]
    pub fn default(mut self, value: impl Into<Value>) -> Self {
        self.schema["default"] = value.into();
        self
    }

    #[must_use]
    pub fn required(mut self) -> Self {
        self.is_required = true;
        self
    }

    #[must_use]
    pub fn alias(mut self, alias: &'static str) -> Self {
        self.aliases.push(alias);
        self
    }

    pub fn schema(&self) -> Value {
        self.schema.clone()
    }
}

//! A change's `.openspec.yaml` and the project's `config.yaml`.

use std::collections::BTreeMap;

use pincite_read::yaml;
use serde_json::Value;

/// The workflow that OpenSpec ships. A project may define others in `schemas/`.
pub(super) const DEFAULT_SCHEMA: &str = "spec-driven";

/// Declares a change that alters no behaviour, and so has no deltas.
pub(super) const SKIP_SPECS: &str = "skip_specs";
/// Allows a change to delete a spec by removing its last requirement.
pub(super) const RETIRE_CAPABILITIES: &str = "retire_capabilities";

#[derive(Debug)]
pub(super) struct Metadata {
    text: String,
    yaml: Result<Value, String>,
}

impl Metadata {
    pub fn parse(text: String) -> Self {
        Self { yaml: yaml::parse(&text), text }
    }

    pub fn error(&self) -> Option<&String> {
        self.yaml.as_ref().err()
    }

    pub fn string(&self, key: &str) -> Option<&str> {
        self.yaml.as_ref().ok()?[key].as_str().filter(|text| !text.trim().is_empty())
    }

    /// The id of the store that holds the specs and changes.
    pub fn store(&self) -> Result<Option<&str>, String> {
        match self.yaml.as_ref().map_err(String::clone)?.get("store") {
            None => Ok(None),
            Some(Value::String(id)) => Ok(Some(id)),
            _ => Err("`store` must be one store's id".to_owned()),
        }
    }

    /// The rules for each artifact, such as `proposal` or `tasks`.
    pub fn rules(&self) -> BTreeMap<String, Vec<String>> {
        let artifacts = self.yaml.iter().filter_map(|config| config["rules"].as_object()).flatten();
        let rules = artifacts.map(|(artifact, rules)| (artifact.clone(), yaml::strings(rules)));
        rules.filter(|(_, rules)| !rules.is_empty()).collect()
    }

    pub fn guidance(&self, operation: &str) -> Vec<String> {
        self.yaml.iter().flat_map(|config| yaml::strings(&config["operations"][operation]["guidance"])).collect()
    }

    /// Whether a switch is on. A file that tries to set it but is unsound is an error, so nothing rests on a guess.
    pub fn switch(&self, key: &str, is_schema: impl Fn(&str) -> bool) -> Result<bool, String> {
        let yaml = match &self.yaml {
            Ok(yaml) => yaml,
            Err(error) if self.text.contains(key) => return Err(error.clone()),
            Err(_) => return Ok(false),
        };
        if yaml.get(key).is_none_or(|value| *value == false) {
            return Ok(false);
        }
        for switch in [SKIP_SPECS, RETIRE_CAPABILITIES] {
            if yaml.get(switch).is_some_and(|value| !value.is_boolean()) {
                return Err(format!("`{switch}` must be true or false"));
            }
        }
        let is_date = |text: &str| text.len() == 10 && chrono::NaiveDate::parse_from_str(text, "%Y-%m-%d").is_ok();
        if yaml.get("created").is_some() && !self.string("created").is_some_and(is_date) {
            return Err("`created` must be a date such as 2026-01-31".to_owned());
        }
        if !self.string("schema").is_some_and(is_schema) {
            return Err(format!("`{key}` needs a known `schema` beside it, such as {DEFAULT_SCHEMA}"));
        }
        Ok(true)
    }
}

//! Holds a reply to the schema that its type gives.

use pincite_tool::Tool;
use schemars::generate::SchemaSettings;
use serde_json::Value;

pub fn of(tool: &Tool) -> Value {
    let settings = SchemaSettings::default().for_serialize().with(|settings| settings.inline_subschemas = true);
    (tool.reply)(&mut settings.into_generator()).to_value()
}

/// Stricter than JSON Schema: a field that the schema does not name is a fault.
#[track_caller]
pub fn assert_fits(value: &Value, schema: &Value, at: &str) {
    let kind = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    let allows = |allowed: &Value| listed(allowed).iter().any(|name| name == kind);
    if let Some(branches) = schema["anyOf"].as_array() {
        let branch = branches.iter().find(|branch| allows(&branch["type"]));
        return assert_fits(value, branch.unwrap_or_else(|| panic!("{at} may not be {kind}")), at);
    }
    // Without a type it is the project's own data, in any shape.
    if schema["type"].is_null() {
        return;
    }
    assert!(allows(&schema["type"]), "{at} may not be {kind}");
    assert!(schema["enum"].as_array().is_none_or(|choices| choices.contains(value)), "{at} may not be {value}");
    for item in value.as_array().into_iter().flatten() {
        assert_fits(item, &schema["items"], at);
    }
    if let Some(fields) = value.as_object() {
        for key in listed(&schema["required"]) {
            assert!(fields.contains_key(key.as_str().unwrap()), "{at} lacks {key}");
        }
        for (key, field) in fields {
            let described = schema["properties"].get(key).or(schema.get("additionalProperties"));
            assert_fits(field, described.unwrap_or_else(|| panic!("{at} may not have {key}")), &format!("{at}.{key}"));
        }
    }
}

fn listed(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(values) => values,
        one => std::slice::from_ref(one),
    }
}

//! Checks a reply against its flat output schema, as clients do. A field that the schema lacks is a fault too.

use serde_json::Value;

/// Where `value` first breaks `schema`, if it does.
pub fn fault(schema: &Value, value: &Value) -> Option<String> {
    if let Some(alternatives) = schema["anyOf"].as_array() {
        let alternative = alternatives.iter().find(|alternative| has_type(value, alternative));
        return alternative.map_or_else(|| Some(format!(" is {value}, not {schema}")), |schema| fault(schema, value));
    }
    if !has_type(value, schema) || schema["enum"].as_array().is_some_and(|choices| !choices.contains(value)) {
        return Some(format!(" is {value}, not {schema}"));
    }
    let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    if let Some(name) = required.find(|name| value.get(name).is_none()) {
        return Some(format!(" lacks `{name}`"));
    }
    match value {
        Value::Array(items) => Some(format!("[]{}", items.iter().find_map(|item| fault(&schema["items"], item))?)),
        Value::Object(fields) => fields.iter().find_map(|(name, field)| {
            match schema["properties"].get(name).or(schema.get("additionalProperties")) {
                Some(own) => Some(format!(".{name}{}", fault(own, field)?)),
                None => schema.get("properties").map(|_| format!(".{name} is not in the schema")),
            }
        }),
        _ => None,
    }
}

fn has_type(value: &Value, schema: &Value) -> bool {
    let Some(name) = schema["type"].as_str() else { return true };
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => name == "number" || name == "integer" && !number.is_f64(),
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}

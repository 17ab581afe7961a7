//! Parses JSON as people and programs write it: with comments, trailing commas, `NaN`, or several values in a row.

use jsonc_parser::errors::{ParseError, ParseErrorKind};
use jsonc_parser::{JsonValue, ParseOptions, ParseStringErrorKind, parse_to_value};
use serde_json::Value;

/// Where and why a text is not JSON.
pub(crate) struct Fault {
    pub line: usize,
    pub cause: String,
}

/// The values in `text`.
pub(crate) fn parse(text: &str) -> Result<Vec<Value>, Fault> {
    // With commas optional, `[1 000]` would pass for two numbers.
    let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    let (mut values, mut part) = (Vec::new(), 0..text.len());
    while !part.is_empty() {
        part = match parse_to_value(&text[part.clone()], &options) {
            Ok(value) => {
                values.extend(value.map(convert));
                part.end..text.len()
            }
            // The parser takes one value at a time, and says where the next starts.
            Err(error) if *error.kind() == ParseErrorKind::MultipleRootJsonValues => {
                part.start..part.start + error.range().start
            }
            Err(error) => return Err(fault(text, part.start, &error)),
        };
    }
    Ok(values)
}

/// `error` is about the part of `text` that begins at `start`.
fn fault(text: &str, start: usize, error: &ParseError) -> Fault {
    let before = &text[..text.floor_char_boundary(start + error.range().start)];
    let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
    let cause = match error.kind() {
        ParseErrorKind::NestingDepthExceeded => "nested deeper than the limit of 512 levels".into(),
        ParseErrorKind::UnterminatedArray
        | ParseErrorKind::UnterminatedObject
        | ParseErrorKind::String(ParseStringErrorKind::UnterminatedStringLiteral) => "it is cut off".into(),
        _ if before.len() >= text.trim_end().len() => "it is cut off".into(),
        kind => format!("{} at column {column}", kind.to_string().to_lowercase()),
    };
    Fault { line: before.matches('\n').count() + 1, cause }
}

/// The parser's own conversion refuses `NaN`, which Python writes for a missing value.
fn convert(value: JsonValue) -> Value {
    match value {
        JsonValue::Null | JsonValue::Number("NaN" | "Infinity" | "-Infinity") => Value::Null,
        JsonValue::Boolean(value) => value.into(),
        // A number that strict JSON lacks, such as `0x1F` or `.5`, stays as it was typed.
        JsonValue::Number(typed) => typed.parse().map_or_else(|_| typed.into(), Value::Number),
        JsonValue::String(text) => text.into(),
        JsonValue::Array(items) => items.into_iter().map(convert).collect(),
        JsonValue::Object(fields) => fields.into_iter().map(|(key, value)| (key, convert(value))).collect(),
    }
}

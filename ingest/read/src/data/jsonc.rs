//! Parses JSON as people and programs write it: with comments, trailing commas, `NaN`, or several values in a row.

use std::ops::Range;

use jsonc_parser::errors::{ParseError, ParseErrorKind};
use jsonc_parser::tokens::Token;
use jsonc_parser::{JsonValue, ParseOptions, ParseStringErrorKind, Scanner, ScannerOptions, parse_to_value};
use serde_json::Value;

use crate::limits::MAX_JSON_NESTING;

/// Where and why a text is not JSON.
pub(crate) struct Fault {
    pub line: usize,
    pub cause: String,
}

/// The values in `text`.
pub(crate) fn parse(text: &str) -> Result<Vec<Value>, Fault> {
    // Nearly every file is strict JSON, which this parser reads in one pass and with no second tree.
    if let Ok(values) = serde_json::Deserializer::from_str(text).into_iter().collect() {
        return Ok(values);
    }
    // A tab that was typed into a string is not allowed there, and a space serves as well.
    let text = &text.replace('\t', " ");
    // With commas optional, `[1 000]` would pass for two numbers.
    let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    let mut values = Vec::new();
    for bytes in outermost_values(text)? {
        let value = parse_to_value(&text[bytes.clone()], &options).map_err(|error| fault(text, bytes.start, &error))?;
        values.extend(value.map(convert));
    }
    Ok(values)
}

/// Cuts `text` after each outermost value, since the parser takes one at a time.
fn outermost_values(text: &str) -> Result<Vec<Range<usize>>, Fault> {
    let mut scanner = Scanner::new(text, &ScannerOptions::default());
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0_usize);
    // A bad token ends the cutting, and the parser then names the first fault of the rest.
    while let Ok(Some(token)) = scanner.scan() {
        match token {
            Token::OpenBrace | Token::OpenBracket => depth += 1,
            Token::CloseBrace | Token::CloseBracket => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > MAX_JSON_NESTING {
            let cause = format!("nested deeper than the limit of {MAX_JSON_NESTING} levels");
            return Err(Fault { line: position(text, scanner.token_start()).0, cause });
        }
        if depth == 0 {
            parts.push(start..scanner.token_end());
            start = scanner.token_end();
        }
    }
    parts.push(start..text.len());
    Ok(parts)
}

/// `error` is about the part of `text` that begins at `start`.
fn fault(text: &str, start: usize, error: &ParseError) -> Fault {
    let at = start + error.range().start;
    let (line, column) = position(text, at);
    let is_cut_off = at >= text.trim_end().len()
        || matches!(
            error.kind(),
            ParseErrorKind::UnterminatedArray
                | ParseErrorKind::UnterminatedObject
                | ParseErrorKind::String(ParseStringErrorKind::UnterminatedStringLiteral)
        );
    let cause = if is_cut_off {
        "it is cut off".into()
    } else {
        format!("{} at column {column}", error.kind().to_string().to_lowercase())
    };
    Fault { line, cause }
}

/// The line and column of a byte, both from 1.
fn position(text: &str, byte: usize) -> (usize, usize) {
    let before = &text[..text.floor_char_boundary(byte)];
    (before.matches('\n').count() + 1, before.chars().rev().take_while(|&c| c != '\n').count() + 1)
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

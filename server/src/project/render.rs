//! Renders a template. It sees only its variables: it can read no file and call nothing of ours.
//!
//! A few instructions can double a string until no memory is left, so it runs in a child process.

use std::io;
use std::time::Duration;

use minijinja::value::ValueKind;
use minijinja::{AutoEscape, Environment, ErrorKind, UndefinedBehavior};
use pincite_ingest::child::{self, Failure};
use pincite_shared::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

const MAX_TEMPLATE_BYTES: usize = 100_000;
const MAX_OUTPUT_BYTES: usize = 100_000;
const MAX_MEMORY_BYTES: u64 = 256 << 20;
const MAX_TIME: Duration = Duration::from_secs(20);
/// Instructions, which ends a runaway loop within a few milliseconds.
const FUEL: u64 = 100_000;
const MAX_RECURSION: usize = 50;

const CHILD_FLAG: &str = "--internal-render";
const TOO_LONG: &str = "the template runs for too long; shorten its loops";

#[derive(Serialize, Deserialize)]
pub(super) struct Rendering {
    pub source: String,
    pub variables: Map<String, Value>,
    pub is_python: bool,
}

/// In the child process that renders, this never returns.
pub(crate) fn run_as_renderer_if_asked() {
    if std::env::args_os().nth(1).is_some_and(|flag| flag == CHILD_FLAG) {
        child::limit_memory(MAX_MEMORY_BYTES);
        let rendering = serde_json::from_reader::<_, Rendering>(io::stdin().lock());
        let served = rendering.is_ok_and(|rendering| child::answer(&rendering.run_here()).is_ok());
        std::process::exit(i32::from(!served));
    }
}

impl Rendering {
    pub fn run(&self) -> Result<String> {
        if self.source.len() > MAX_TEMPLATE_BYTES {
            return Err(Error::invalid(format!("the template is longer than {MAX_TEMPLATE_BYTES} bytes; split it")));
        }
        let question = serde_json::json!(self).to_string();
        match child::ask::<Result<String, String>>(&[CHILD_FLAG.as_ref()], question.as_bytes(), MAX_TIME) {
            Ok(outcome) => outcome.map_err(Error::invalid),
            Err(Failure::TooSlow) => Err(Error::invalid(TOO_LONG)),
            Err(Failure::OutOfMemory | Failure::Crashed) => Err(Error::invalid(format!(
                "the template builds values that are too deep, or larger than {} MiB; simplify it",
                MAX_MEMORY_BYTES >> 20
            ))),
            Err(Failure::NotStarted) => Err(Error::unavailable("no process could be started to render; try again")),
        }
    }

    fn run_here(&self) -> Result<String, String> {
        let refuse = |error: minijinja::Error| {
            let line = error.line().map(|line| format!(" at line {line}")).unwrap_or_default();
            let culprit = error.range().and_then(|range| self.source.get(range)).unwrap_or_default();
            match error.kind() {
                ErrorKind::UndefinedError => format!("the template needs `{culprit}`{line}; give it in `context`"),
                ErrorKind::OutOfFuel => TOO_LONG.to_owned(),
                ErrorKind::WriteFailure => format!("the template makes more than {MAX_OUTPUT_BYTES} bytes; split it"),
                kind => format!("the template fails{line}: {kind}: {}", error.detail().unwrap_or(culprit)),
            }
        };
        let mut environment = Environment::new();
        let mut syntax = environment.syntax().to_builder();
        syntax.trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true);
        environment.set_syntax(syntax.build().map_err(refuse)?);
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
        if !self.is_python {
            // Jinja writes `True`, which no other language reads.
            environment.set_formatter(|output, state, value| match value.kind() {
                ValueKind::Bool => Ok(output.write_str(if value.is_true() { "true" } else { "false" })?),
                _ => minijinja::escape_formatter(output, state, value),
            });
        }
        environment.set_debug(true);
        environment.set_fuel(Some(FUEL));
        environment.set_recursion_limit(MAX_RECURSION);
        let mut output = Capped(Vec::new());
        let template = environment.template_from_str(&self.source).map_err(refuse)?;
        template.render_captured_to(map_of(&self.variables), &mut output).map_err(refuse)?;
        Ok(String::from_utf8_lossy(&output.0).into_owned())
    }
}

fn map_of(object: &Map<String, Value>) -> minijinja::Value {
    minijinja::Value::from_pairs(object.iter().map(|(key, value)| (key, value_of(value))))
}

fn value_of(json: &Value) -> minijinja::Value {
    match json {
        Value::Null => ().into(),
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.as_i64().map_or_else(|| number.as_f64().into(), Into::into),
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(value_of).collect(),
        Value::Object(object) => map_of(object),
    }
}

struct Capped(Vec<u8>);

impl io::Write for Capped {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_OUTPUT_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

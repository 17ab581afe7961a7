//! What `pincite call` and REST put around a tool's outcome.

use pincite_core::{Code, Error};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

/// A call that succeeded.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Success {
    #[schemars(extend("const" = true))]
    success: bool,
    /// The tool's reply.
    data: Value,
}

impl From<Value> for Success {
    fn from(data: Value) -> Self {
        Self { success: true, data }
    }
}

/// A call or a request that failed.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Failure {
    #[schemars(extend("const" = false))]
    success: bool,
    /// The cause and the cure.
    error: String,
    code: Code,
}

impl From<&Error> for Failure {
    fn from(error: &Error) -> Self {
        Self { success: false, error: error.to_string(), code: error.code() }
    }
}

//! The types of arguments that several tools take.

use schemars::JsonSchema;
use serde::Deserialize;

/// A short text, trimmed. A blank one counts as not given.
#[derive(Deserialize, JsonSchema)]
#[schemars(extend("trim" = true, "maxLength" = 2000))]
pub struct Name(String);

impl std::ops::Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// About the most bytes that the reply may take, from 1,000.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub struct MaxBytes(i64);

impl MaxBytes {
    pub fn get(self) -> usize {
        self.0.max(1000) as usize
    }
}

//! The one error type: a code to branch on, and a sentence that names the cause and the cure.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

/// The result of every fallible call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The kind of a failure, as tools report it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum Code {
    /// An argument or setting is wrong.
    InvalidInput,
    /// What was asked for does not exist, or the caller may not see it.
    NotFound,
    /// The caller may not do this.
    Forbidden,
    /// It clashes with what is stored, or with another job.
    Conflict,
    /// Something that it needs, such as the model, is missing.
    Unavailable,
    /// The store failed or cannot be reached.
    SearchError,
}

/// A failure.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    code: Code,
    message: String,
}

impl Error {
    /// The kind of failure.
    pub fn code(&self) -> Code {
        self.code
    }
}

#[doc(hidden)]
impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidInput, message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(Code::NotFound, message)
    }

    pub fn forbidden(message: impl Into<String>) -> Self {
        Self::new(Code::Forbidden, message)
    }

    pub fn conflict(message: impl Into<String>) -> Self {
        Self::new(Code::Conflict, message)
    }

    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::new(Code::Unavailable, message)
    }

    pub fn store(message: impl Into<String>) -> Self {
        Self::new(Code::SearchError, message)
    }

    /// For `map_err`: says what could not be done to which file.
    pub fn io<'a>(verb: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Self + 'a {
        move |error| {
            let cure = match error.kind() {
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => "; the disk is full, so free some space",
                io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => "; check its permissions",
                _ => "",
            };
            Self::unavailable(format!("cannot {verb} {}: {error}{cure}", path.display()))
        }
    }
}

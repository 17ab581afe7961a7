//! What a failed request means, and what the user can do about it.
//!
//! The server tells some causes apart only in its messages. They are read here, once, and become an [`ErrorKind`].

use pincite_core::{Code, Error, ErrorKind};
use qdrant_client::QdrantError;

// The gRPC status codes that mean something to us.
const INVALID_ARGUMENT: i32 = 3;
const NOT_FOUND: i32 = 5;
const ALREADY_EXISTS: i32 = 6;
const PERMISSION_DENIED: i32 = 7;
const RESOURCE_EXHAUSTED: i32 = 8;
const UNIMPLEMENTED: i32 = 12;
const UNAUTHENTICATED: i32 = 16;

/// Words of the server's, in lower case, with what they mean and the cure. The first that is found holds.
const KNOWN: [(&[&str], ErrorKind, &str); 9] = [
    (&["no point with id"], ErrorKind::NoSuchChunk, "try again"),
    (
        &["rate limit"],
        ErrorKind::Busy,
        "its strict mode limits the rate of requests; raise `read_rate_limit` and `write_rate_limit`, or run fewer jobs",
    ),
    (
        &["disk usage is at", "no space left"],
        ErrorKind::NoRoom,
        "the server's disk is over its quota; free some space there, or raise `max_disk_usage_percent`",
    ),
    (
        &["memory usage is at"],
        ErrorKind::NoRoom,
        "the server's memory is over its quota; give it more, or raise `max_resident_memory_percent`",
    ),
    (
        &[
            "max points count",
            "storage size limit",
            "max payload storage",
            "max vector storage",
            "maximum number of collections",
        ],
        ErrorKind::NoRoom,
        "a quota on the server is used up; raise it, or make room with `pincite ingest --forget ROOT`",
    ),
    (
        &["index required but not found", "no range index", "no appropriate index"],
        ErrorKind::NoIndex,
        "the collection lacks a payload index; any ingest with a key that may write creates it again",
    ),
    (
        &["limit exceeded", "limit reached", "disabled!", "strict mode"],
        ErrorKind::Denied,
        "the collection's strict mode forbids it; raise that limit in its `strict_mode_config`, or switch strict mode off",
    ),
    (
        &[
            "active replica",
            "`active` replica",
            "shards failed",
            "leader peer",
            "consensus",
            "shard unavailable",
            "read operations failed",
        ],
        ErrorKind::Unreachable,
        "this node answers, but too few nodes of its cluster do; start the others",
    ),
    (
        &["certificate"],
        ErrorKind::Denied,
        "its certificate must be for this host name, from an authority that this machine or SSL_CERT_FILE trusts",
    ),
];

/// Why an attempt failed.
pub(super) struct Failure {
    code: Code,
    kind: ErrorKind,
    cause: String,
    cure: &'static str,
    /// Whether the server itself gave it, which says more than a connection that failed.
    pub is_answer: bool,
    source: Option<QdrantError>,
}

impl Failure {
    pub fn silence(url: &str, seconds: u64) -> Self {
        let (cause, cure) = (format!("no answer in {seconds} s"), way_to_reach(url));
        Self { code: Code::SearchError, kind: ErrorKind::Unreachable, cause, cure, is_answer: false, source: None }
    }

    pub fn of(url: &str, error: QdrantError) -> Self {
        let (status, message) = match &error {
            QdrantError::ResponseError { status } | QdrantError::ResourceExhaustedError { status, .. } => {
                (status.code() as i32, status.message().to_owned())
            }
            other => (0, other.to_string()),
        };
        Self { source: Some(error), ..Self::read(url, status, &message) }
    }

    fn read(url: &str, status: i32, message: &str) -> Self {
        // The client describes a failure to connect as nested debug output, whose innermost part says it all.
        let cause = message.strip_prefix("Failed to connect to").map_or_else(
            || message.to_owned(),
            |dump| {
                let innermost = ["message: \"", "error: "].iter().find_map(|mark| dump.rsplit_once(mark));
                let cause = innermost.map_or(dump, |(_, rest)| rest.split(['"', '{', '}']).next().unwrap_or(rest));
                format!("cannot connect: {}", cause.trim().replace('(', ": ").replace(')', ""))
            },
        );
        let lower = cause.to_lowercase();
        let known = KNOWN.iter().find(|(marks, ..)| marks.iter().any(|mark| lower.contains(mark)));
        let (kind, cure) = match (status, known) {
            (UNAUTHENTICATED, _) => (ErrorKind::Denied, "set QDRANT_API_KEY to its key"),
            (_, Some((_, kind, cure))) => (*kind, *cure),
            (PERMISSION_DENIED, _) => (ErrorKind::Denied, "set QDRANT_API_KEY to a key that may do this"),
            (ALREADY_EXISTS, _) => (ErrorKind::Other, "try again"),
            (INVALID_ARGUMENT, _) => (ErrorKind::Other, "check the server's log"),
            (RESOURCE_EXHAUSTED, _) => (ErrorKind::Busy, "the server is over one of its limits; check its log"),
            (UNIMPLEMENTED, _) => (ErrorKind::Other, way_to_reach(url)),
            _ if port(url) == Some(REST_PORT) => (ErrorKind::Other, way_to_reach(url)),
            _ => (ErrorKind::Unreachable, way_to_reach(url)),
        };
        let code = if status == ALREADY_EXISTS { Code::Conflict } else { Code::SearchError };
        Self { code, kind, cause, cure, is_answer: known.is_some(), source: None }
    }

    pub fn is_transient(&self) -> bool {
        matches!(self.kind, ErrorKind::Unreachable | ErrorKind::Busy)
    }

    pub fn cause(&self) -> &str {
        &self.cause
    }

    pub fn into_error(self, server: &str) -> Error {
        let verb = if self.is_transient() { "failed" } else { "refused the request" };
        let error =
            Error::new(self.code, format!("{server} {verb} ({}); {}", self.cause, self.cure)).of_kind(self.kind);
        match self.source {
            Some(source) => error.caused_by(source),
            None => error,
        }
    }
}

pub(super) fn is_missing_collection(error: &QdrantError) -> bool {
    matches!(error, QdrantError::ResponseError { status }
        if status.code() as i32 == NOT_FOUND && status.message().contains("Collection"))
}

const REST_PORT: u16 = 6333;

fn port(url: &str) -> Option<u16> {
    url.rsplit_once(':')?.1.parse().ok()
}

fn way_to_reach(url: &str) -> &'static str {
    match port(url) {
        Some(REST_PORT) => "6333 is Qdrant's REST port, and pincite speaks gRPC: put port 6334 in QDRANT_URL",
        None => "add its gRPC port to QDRANT_URL, usually :6334, and check that it is running",
        Some(_) => "check that it is running, and that QDRANT_URL has its gRPC port and the right http:// or https://",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_failure_names_its_own_cure() {
        let url = "http://localhost:6334";
        for (url, status, message, kind, cure) in [
            ("http://localhost:6333", 2, "h2 protocol error", ErrorKind::Other, "put port 6334"),
            ("https://localhost", 2, "h2 protocol error", ErrorKind::Unreachable, "add its gRPC port"),
            (url, 13, "The replica set for shard 1 has no active replica", ErrorKind::Unreachable, "start the others"),
            (url, 3, "Disk usage is at 97% of total capacity", ErrorKind::NoRoom, "free some space"),
            (url, 3, "Limit exceeded 60 > 5 for \"limit\"", ErrorKind::Denied, "strict mode"),
            (url, 8, "Read rate limit exceeded", ErrorKind::Busy, "read_rate_limit"),
        ] {
            let error = Failure::read(url, status, message).into_error("Qdrant");
            assert!(error.kind() == kind && error.to_string().contains(cure), "{error}");
        }
    }
}

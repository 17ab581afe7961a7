//! The way to the server: its addresses and key, time-outs and bounded retries.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{OnceLock, mpsc};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use qdrant_client::{Qdrant, QdrantError};
use tokio::runtime::Runtime;

use pincite_core::process::variable;
use pincite_core::{Code, Error, Result};

/// The pauses before the second and later attempts. Every request may be repeated, the conditional writes included.
const READ_PAUSES_MS: &[u64] = &[0, 100, 300, 900];
/// A cluster that has lost a node takes some seconds to agree on who orders the writes.
const WRITE_PAUSES_MS: &[u64] = &[0, 100, 300, 900, 2000, 4000, 8000];
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);

/// A write waits for every replica, so it gets this many times a read's time.
const WRITE_TIME_FACTOR: u32 = 6;

// The gRPC status codes that mean something to us.
const INVALID_ARGUMENT: i32 = 3;
const NOT_FOUND: i32 = 5;
const ALREADY_EXISTS: i32 = 6;
const PERMISSION_DENIED: i32 = 7;
const UNIMPLEMENTED: i32 = 12;
const UNAUTHENTICATED: i32 = 16;

pub(super) struct Link {
    /// The nodes of one cluster. Requests go to one of them until it fails.
    urls: Vec<String>,
    current: AtomicUsize,
    client: Mutex<Option<Qdrant>>,
    key: Option<String>,
    timeout: Duration,
}

impl Link {
    /// `urls` is one address, or several with commas between them.
    pub fn new(urls: &str, timeout: Duration) -> Result<Self> {
        let urls = urls.split(',').map(checked_url).collect::<Result<Vec<_>>>()?;
        let key = variable("QDRANT_API_KEY").map(|key| key.trim().to_owned());
        // The client's own refusal would quote the key.
        if key.as_ref().is_some_and(|key| !key.chars().all(|c| c.is_ascii_graphic() || c == ' ')) {
            return Err(Error::invalid("QDRANT_API_KEY has characters that no key can have; copy it again"));
        }
        if let Some(url) = urls.iter().find(|url| key.is_some() && is_unprotected(url)) {
            tracing::warn!("the API key goes to {url} unencrypted; use https://");
        }
        Ok(Self { urls, current: AtomicUsize::new(0), client: Mutex::new(None), key, timeout })
    }

    pub fn describe(&self) -> String {
        format!("Qdrant at {}", self.urls.join(", "))
    }

    /// The reply, or `None` if the collection does not exist.
    pub fn read<R: Clone, T: Send + 'static, F>(&self, request: &R, send: fn(Qdrant, R) -> F) -> Result<Option<T>>
    where
        F: Future<Output = Result<T, QdrantError>> + Send + 'static,
    {
        self.call(self.timeout, READ_PAUSES_MS, |client| send(client, request.clone()))
    }

    /// As [`Link::read`], with more time. After an error the write may or may not have happened.
    pub fn write<R: Clone, T: Send + 'static, F>(&self, request: &R, send: fn(Qdrant, R) -> F) -> Result<Option<T>>
    where
        F: Future<Output = Result<T, QdrantError>> + Send + 'static,
    {
        self.call(self.timeout * WRITE_TIME_FACTOR, WRITE_PAUSES_MS, |client| send(client, request.clone()))
    }

    fn call<T: Send + 'static, F>(
        &self,
        timeout: Duration,
        pauses_ms: &[u64],
        send: impl Fn(Qdrant) -> F,
    ) -> Result<Option<T>>
    where
        F: Future<Output = Result<T, QdrantError>> + Send + 'static,
    {
        // A node that hangs leaves time for the next.
        let deadline = Instant::now() + timeout * self.urls.len().min(2) as u32;
        let mut pauses =
            std::iter::repeat_n(&0, self.urls.len() - 1).chain(pauses_ms).map(|ms| Duration::from_millis(*ms));
        loop {
            let node = self.current.load(Ordering::SeqCst);
            let url = &self.urls[node];
            let left = timeout.min(deadline.saturating_duration_since(Instant::now()));
            let (cause, mut pause) = match wait_for(send(self.client(url)?), left)? {
                Some(Ok(reply)) => return Ok(Some(reply)),
                Some(Err(error)) if is_missing_collection(&error) => return Ok(None),
                Some(Err(QdrantError::ResourceExhaustedError { status, retry_after_seconds })) => {
                    (status.message().to_owned(), Duration::from_secs(retry_after_seconds))
                }
                Some(Err(error)) => (transient_cause(url, &error)?, Duration::ZERO),
                None => (format!("no answer in {} s", timeout.as_secs()), Duration::ZERO),
            };
            tracing::debug!("Qdrant at {url} failed: {cause}");
            self.leave(node);
            pause = pauses.next().map_or(Duration::MAX, |least| pause.max(least));
            if pause >= deadline.saturating_duration_since(Instant::now()) {
                return Err(Error::store(format!("{} failed ({cause}); {}", self.describe(), cure(url, &cause))));
            }
            std::thread::sleep(pause);
        }
    }

    fn client(&self, url: &str) -> Result<Qdrant> {
        let mut client = self.client.lock();
        if let Some(client) = client.as_ref().filter(|client| client.config.uri == url) {
            return Ok(client.clone());
        }
        // The compatibility check prints to stdout, which belongs to MCP.
        let mut config = Qdrant::from_url(url).skip_compatibility_check().api_key(self.key.clone());
        config = config.connect_timeout(CONNECT_TIMEOUT).timeout(self.timeout * (WRITE_TIME_FACTOR + 1));
        config.set_pool_size(1);
        Ok(client.insert(config.build().map_err(|_| bad_url())?).clone())
    }

    /// Gives up the connection, which may be dead without knowing it, and turns to the next node.
    fn leave(&self, node: usize) {
        *self.client.lock() = None;
        let _ = self.current.compare_exchange(node, (node + 1) % self.urls.len(), Ordering::SeqCst, Ordering::SeqCst);
    }
}

/// Runs `work` on a thread of our own, so that the caller may be inside any runtime or none. `None` if time ran out.
fn wait_for<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static, time: Duration) -> Result<Option<T>> {
    static RUNTIME: OnceLock<std::io::Result<Runtime>> = OnceLock::new();
    let runtime = RUNTIME.get_or_init(|| {
        tokio::runtime::Builder::new_multi_thread().worker_threads(1).thread_name("qdrant").enable_all().build()
    });
    let runtime = runtime.as_ref().map_err(|error| Error::store(format!("cannot start the Qdrant client: {error}")))?;
    let (reply, inbox) = mpsc::channel();
    let task = runtime.spawn(async move { drop(reply.send(work.await)) });
    let outcome = inbox.recv_timeout(time).ok();
    task.abort();
    Ok(outcome)
}

fn is_missing_collection(error: &QdrantError) -> bool {
    matches!(error, QdrantError::ResponseError { status }
        if status.code() as i32 == NOT_FOUND && status.message().contains("Collection"))
}

/// What went wrong, if another attempt may succeed. Otherwise the error to report.
fn transient_cause(url: &str, error: &QdrantError) -> Result<String> {
    let QdrantError::ResponseError { status } = error else { return Ok(error.to_string()) };
    let message = status.message();
    let refusal =
        |code, cure: &str| Err(Error::new(code, format!("Qdrant at {url} refused the request ({message}); {cure}")));
    match status.code() as i32 {
        UNAUTHENTICATED => refusal(Code::SearchError, "set QDRANT_API_KEY to its key"),
        PERMISSION_DENIED => refusal(Code::SearchError, "set QDRANT_API_KEY to a key that may do this"),
        ALREADY_EXISTS => refusal(Code::Conflict, "try again"),
        INVALID_ARGUMENT => refusal(Code::SearchError, "check the server's log and its strict mode limits"),
        UNIMPLEMENTED => refusal(Code::SearchError, cure(url, message)),
        // The client describes a failure to connect as nested debug output, whose innermost part says it all.
        _ => Ok(match message.strip_prefix("Failed to connect to") {
            Some(dump) => {
                let innermost = ["message: \"", "error: "].iter().find_map(|mark| dump.rsplit_once(mark));
                let cause = innermost.map_or(dump, |(_, rest)| rest.split(['"', '{', '}']).next().unwrap_or(rest));
                format!("cannot connect: {}", cause.trim().replace('(', ": ").replace(')', ""))
            }
            None => message.to_owned(),
        }),
    }
}

fn cure(url: &str, cause: &str) -> &'static str {
    let port = authority(url).rsplit_once(':').and_then(|(_, port)| port.parse::<u16>().ok());
    match port {
        Some(6333) => "6333 is Qdrant's REST port, and pincite speaks gRPC: put port 6334 in QDRANT_URL",
        _ if cause.contains("Certificate") => {
            "its certificate must be for this host name, from an authority that this machine or SSL_CERT_FILE trusts"
        }
        _ if cause.contains("No space left") => "free some space on the server",
        None => "add its gRPC port to QDRANT_URL, usually :6334, and check that it is running",
        Some(_) => "check that it is running, and that QDRANT_URL has its gRPC port and the right http:// or https://",
    }
}

fn authority(url: &str) -> &str {
    url.split_once("://").map_or(url, |(_, rest)| rest)
}

fn is_unprotected(url: &str) -> bool {
    url.starts_with("http://") && !["localhost", "127.", "[::1]"].iter().any(|host| authority(url).starts_with(host))
}

fn checked_url(given: &str) -> Result<String> {
    let given = given.trim().trim_end_matches('/').to_ascii_lowercase();
    let url = if given.contains("://") { given } else { format!("http://{given}") };
    let host = authority(&url);
    let is_plain = !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || "-._:[]".contains(c));
    let port = host.rsplit_once(':').map(|(_, port)| port).filter(|_| !host.ends_with(']'));
    let has_scheme = url.starts_with("http://") || url.starts_with("https://");
    if is_plain && has_scheme && port.is_none_or(|port| port.parse::<u16>().is_ok()) { Ok(url) } else { Err(bad_url()) }
}

/// It does not quote the address, which may hold a password.
fn bad_url() -> Error {
    Error::invalid(
        "QDRANT_URL (--qdrant-url) must look like http://localhost:6334 or https://host:6334, with no path. A key goes \
         in QDRANT_API_KEY",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_taken_as_people_type_them() {
        for given in ["localhost:6334", " HTTP://localhost:6334/ "] {
            assert_eq!(checked_url(given).unwrap(), "http://localhost:6334");
        }
        assert_eq!(checked_url("https://[::1]").unwrap(), "https://[::1]");
        for given in ["", "ftp://localhost", "http://me:secret@localhost", "localhost:6334/dashboard", "localhost:x"] {
            assert!(!checked_url(given).unwrap_err().to_string().contains("secret"));
        }
    }

    #[test]
    fn the_rest_port_and_a_missing_port_get_a_hint() {
        assert!(cure("http://localhost:6333", "h2 protocol error").contains("put port 6334"));
        assert!(cure("https://localhost", "h2 protocol error").contains("add its gRPC port"));
    }
}

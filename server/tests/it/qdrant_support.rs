//! Runs a test on either back end.
//!
//! ```ignore
//! on_both_back_ends!(a_document_is_found);
//!
//! fn a_document_is_found(backend: &Backend) {
//!     let sandbox = backend.sandbox();
//! }
//! ```
//!
//! The server is the one at `QDRANT_URL`, or else a `qdrant` from `PATH`, started on loopback. With neither, the
//! Qdrant half of each test is listed as ignored.

use std::fs::File;
use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use pincite_shared::hash::token;
use pincite_shared::process::variable;
use pincite_shared::{Collection, Settings};
use qdrant_client::Qdrant;

use crate::harness::{Process, Sandbox, eventually};

/// Makes the tests `NAME::embedded` and `NAME::qdrant` from each `fn NAME(&Backend)`.
macro_rules! on_both_back_ends {
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            use $crate::qdrant_support::Backend;

            #[test]
            fn embedded() {
                super::$name(&Backend::embedded());
            }

            #[test]
            #[cfg_attr(not(qdrant), ignore = "needs QDRANT_URL, or `qdrant` on PATH")]
            fn qdrant() {
                super::$name(&Backend::qdrant());
            }
        }
    )+};
}
pub(crate) use on_both_back_ends;

/// Hands out empty collections. Those in a server are deleted when it is dropped.
pub struct Backend {
    pub url: Option<String>,
    /// The start of the name of each of its collections.
    prefix: String,
    node: Option<Arc<Node>>,
}

impl Backend {
    pub fn embedded() -> Self {
        Self { url: None, prefix: String::new(), node: None }
    }

    pub fn qdrant() -> Self {
        /// Tests that overlap share a server, and the last of them stops it.
        static SHARED: Mutex<Weak<Node>> = Mutex::new(Weak::new());
        let prefix = format!("pincite-test-{}", &token()[..12]);
        if let Some(url) = variable("QDRANT_URL") {
            return Self { url: Some(url), prefix, node: None };
        }
        let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        let node = shared.upgrade().unwrap_or_else(|| Arc::new(Node::new().started()));
        *shared = Arc::downgrade(&node);
        Self { url: Some(node.url()), prefix, node: Some(node) }
    }

    /// A sandbox whose commands use a new collection.
    pub fn sandbox(&self) -> Sandbox {
        match &self.url {
            Some(url) => Sandbox::on_qdrant(url, &format!("{}-{}", self.prefix, &token()[..8])),
            None => Sandbox::new(),
        }
    }
}

impl Drop for Backend {
    fn drop(&mut self) {
        let is_last_user = self.node.as_ref().is_some_and(|node| Arc::strong_count(node) == 1);
        let Some(url) = self.url.as_deref().filter(|_| !is_last_user) else { return };
        let _ = ask(url, async |client| {
            let all = client.list_collections().await?.collections;
            for collection in all.into_iter().filter(|collection| collection.name.starts_with(&self.prefix)) {
                client.delete_collection(collection.name).await?;
            }
            Ok::<_, Box<qdrant_client::QdrantError>>(())
        });
    }
}

/// Talks to a server as another program would.
pub fn ask<T>(url: &str, work: impl AsyncFnOnce(&Qdrant) -> T) -> T {
    let first = url.split(',').next().unwrap();
    let config = Qdrant::from_url(first).api_key(variable("QDRANT_API_KEY")).timeout(120).skip_compatibility_check();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(work(&config.build().unwrap()))
}

impl Sandbox {
    pub fn on_qdrant(url: &str, collection: &str) -> Self {
        let mut sandbox = Self::new();
        sandbox.set("QDRANT_URL", url);
        sandbox.set("PINCITE_COLLECTION", collection);
        // A busy machine must not fail a test.
        sandbox.set("PINCITE_QDRANT_TIMEOUT", "120");
        sandbox
    }

    /// Sets a variable for every later command.
    pub fn set(&mut self, name: &str, value: &str) {
        self.env.push((name.into(), value.into()));
    }

    pub fn variable(&self, name: &str) -> Option<String> {
        self.env.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.clone())
    }

    /// A sandbox with the same variables, and neither the files nor the data folder.
    pub fn another_machine(&self) -> Self {
        let mut other = Self::new();
        other.env.clone_from(&self.env);
        other
    }

    /// The collection that its commands use, opened in this process.
    pub fn collection(&self) -> Collection {
        let mut settings = Settings::default();
        settings.data = self.variable("PINCITE_DATA").or_else(|| self.path("data").to_str().map(str::to_owned));
        settings.collection = self.variable("PINCITE_COLLECTION");
        settings.qdrant_url = self.variable("QDRANT_URL");
        settings.qdrant_timeout = self.variable("PINCITE_QDRANT_TIMEOUT").map(|seconds| seconds.parse().unwrap());
        Collection::open(settings).unwrap()
    }
}

/// A `qdrant` from `PATH` with a folder and ports of its own, on loopback and without telemetry.
pub struct Node {
    process: Option<Process>,
    dir: tempfile::TempDir,
    /// For REST, gRPC and the cluster's own traffic.
    ports: [u16; 3],
    pub args: Vec<String>,
    pub env: Vec<(&'static str, String)>,
}

impl Node {
    pub fn new() -> Self {
        let ports = [(); 3].map(|()| free_port());
        Self { process: None, dir: tempfile::tempdir().unwrap(), ports, args: Vec::new(), env: Vec::new() }
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.ports[1])
    }

    pub fn rest_url(&self) -> String {
        format!("http://127.0.0.1:{}", self.ports[0])
    }

    pub fn peer_url(&self) -> String {
        format!("http://127.0.0.1:{}", self.ports[2])
    }

    pub fn started(mut self) -> Self {
        self.start();
        self
    }

    /// Starts it, on the data that it had, and waits until it listens.
    pub fn start(&mut self) {
        let log = self.dir.path().join("log");
        let mut command = Command::new("qdrant");
        command.args(&self.args).current_dir(self.dir.path()).stdin(Stdio::null());
        command.stdout(File::create(&log).unwrap()).stderr(File::options().append(true).open(&log).unwrap());
        for (name, port) in ["SERVICE__HTTP_PORT", "SERVICE__GRPC_PORT", "CLUSTER__P2P__PORT"].iter().zip(self.ports) {
            command.env(format!("QDRANT__{name}"), port.to_string());
        }
        command.env("QDRANT__SERVICE__HOST", "127.0.0.1").env("QDRANT__TELEMETRY_DISABLED", "true");
        command.env("QDRANT__STORAGE__WAL__WAL_CAPACITY_MB", "1").envs(self.env.iter().cloned());
        let process = self.process.insert(Process(command.spawn().expect("`qdrant` is not on PATH")));
        eventually("Qdrant listens", || {
            assert!(process.0.try_wait().unwrap().is_none(), "{}", std::fs::read_to_string(&log).unwrap());
            self.ports[..2].iter().all(|port| std::net::TcpStream::connect(("127.0.0.1", *port)).is_ok()).then_some(())
        });
    }

    pub fn kill(&mut self) {
        self.process = None;
    }
}

/// A loopback port that nothing listens on. It is below the range that the system hands out by itself, so it stays
/// free while its server is down.
pub fn free_port() -> u16 {
    let is_free = |port: &u16| TcpListener::bind(("127.0.0.1", *port)).is_ok();
    std::iter::repeat_with(|| rand::random_range(12_000..32_000)).find(is_free).unwrap()
}

//! A server on a free port, and a client that sends exactly the bytes that it is told to, right or wrong.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::{PATIENCE, Process, Sandbox, eventually};

pub const NAPS: &str = "# Naps\n\nA nap of twenty minutes restores alertness without grogginess.\n";

/// A sandbox with `docs/naps.md` ingested.
pub fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("docs/naps.md", NAPS);
    sandbox.ingest(&["docs"]);
    sandbox
}

/// A new token in `tokens.toml`.
pub fn token(sandbox: &Sandbox, agent: &str, args: &[&str]) -> String {
    let args = [&["token", "create", "--tokens", "tokens.toml", "--agent", agent], args].concat();
    sandbox.run("pincite", &args).expect_status(0).stdout.trim().to_owned()
}

pub struct Http {
    pub process: Process,
    /// `HOST:PORT`.
    pub address: String,
    log: tempfile::NamedTempFile,
}

impl Http {
    pub fn start(sandbox: &Sandbox, args: &[&str]) -> Self {
        Self::start_at("127.0.0.1:0", sandbox, args)
    }

    pub fn start_at(address: &str, sandbox: &Sandbox, args: &[&str]) -> Self {
        let log = tempfile::NamedTempFile::new().unwrap();
        let mut command = sandbox.command("pincite", &[&["serve", "--http", address], args].concat());
        let process = Process(command.stdin(Stdio::null()).stderr(log.reopen().unwrap()).spawn().unwrap());
        let mut server = Self { process, address: String::new(), log };
        server.address = eventually("the server listens", || {
            assert!(server.process.0.try_wait().unwrap().is_none(), "{}", server.log());
            Some(server.log().split_once("Listening on http://")?.1.split_once('\n')?.0.to_owned())
        });
        server
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.log.path()).unwrap()
    }

    pub fn anonymous(&self) -> Client {
        Client { address: self.address.clone(), headers: Vec::new() }
            .with("Host", &self.address)
            .with("Content-Type", "application/json")
            .with("Accept", "application/json, text/event-stream")
    }

    pub fn bearer(&self, token: &str) -> Client {
        self.anonymous().with("Authorization", &format!("Bearer {token}"))
    }
}

#[derive(Clone)]
pub struct Client {
    address: String,
    headers: Vec<(&'static str, String)>,
}

impl Client {
    /// This client with a header added or replaced.
    pub fn with(&self, name: &'static str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.retain(|(old, _)| *old != name);
        client.headers.push((name, value.into()));
        client
    }

    /// Sends a request's head. `length` is what it says of its body.
    pub fn begin(&self, method: &str, path: &str, length: Option<usize>) -> Pending {
        let mut lines = vec![format!("{method} {path} HTTP/1.1")];
        lines.extend(self.headers.iter().map(|(name, value)| format!("{name}: {value}")));
        lines.push(length.map_or("Transfer-Encoding: chunked".into(), |length| format!("Content-Length: {length}")));
        let stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).and_then(|()| stream.set_nodelay(true)).unwrap();
        Pending(BufReader::new(stream)).write(format!("{}\r\n\r\n", lines.join("\r\n")))
    }

    /// A call of `list_sources` that the server has begun to read, and whose body `{}` it waits for.
    pub fn hold(&self) -> Pending {
        let mut pending = self.with("Expect", "100-continue").begin("POST", "/v1/tools/list_sources", Some(2));
        assert_eq!(pending.reply().status, 100);
        pending
    }

    /// Sends a whole POST, without waiting for its reply.
    pub fn start(&self, path: &str, body: &str) -> Pending {
        self.begin("POST", path, Some(body.len())).write(body)
    }

    pub fn send(&self, method: &str, path: &str, body: impl AsRef<[u8]>) -> Reply {
        self.begin(method, path, Some(body.as_ref().len())).write(body).reply()
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, "")
    }

    pub fn rest(&self, tool: &str, arguments: &Value) -> Reply {
        self.send("POST", &format!("/v1/tools/{tool}"), arguments.to_string())
    }

    /// The result of an MCP request.
    #[track_caller]
    pub fn mcp(&self, method: &str, params: &Value) -> Value {
        let request = json!({"jsonrpc": "2.0", "id": 7, "method": method, "params": params});
        let reply =
            self.with("MCP-Protocol-Version", "2025-06-18").send("POST", "/mcp", request.to_string()).expect(200);
        assert!(reply["id"] == 7 && reply["result"].is_object(), "{reply}");
        reply["result"].clone()
    }

    /// A tool's outcome over MCP, in the shape that REST gives it.
    #[track_caller]
    pub fn mcp_call(&self, tool: &str, arguments: &Value) -> Value {
        let result = self.mcp("tools/call", &json!({"name": tool, "arguments": arguments}));
        if result["isError"] == true {
            return serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap();
        }
        json!({"success": true, "data": result["structuredContent"]})
    }

    pub fn await_in_flight(&self, count: usize) {
        let line = format!("pincite_requests_in_flight {count}\n");
        eventually(&line, || self.get("/metrics").body.contains(&line).then_some(()));
    }

    pub fn await_model(&self) {
        eventually("the model is loaded", || (self.get("/readyz").expect(200)["status"] == "ready").then_some(()));
    }
}

/// A request that is under way.
pub struct Pending(BufReader<TcpStream>);

impl Pending {
    pub fn write(mut self, bytes: impl AsRef<[u8]>) -> Self {
        self.0.get_mut().write_all(bytes.as_ref()).unwrap();
        self
    }

    pub fn reply(&mut self) -> Reply {
        let head: Vec<String> = (&mut self.0).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        let mut reply =
            Reply { status: head[0].split(' ').nth(1).unwrap().parse().unwrap(), head, body: String::new() };
        let length = reply.header("content-length").map_or(0, |length| length.parse().unwrap());
        (&mut self.0).take(length).read_to_string(&mut reply.body).unwrap();
        reply
    }
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    head: Vec<String>,
    pub body: String,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    /// The JSON of a reply that must have this status.
    #[track_caller]
    pub fn expect(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.body);
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }

    /// The message of a failure that must have this status and code.
    #[track_caller]
    pub fn refused(&self, status: u16, code: &str) -> String {
        let failure = self.expect(status);
        assert!(failure["success"] == false && failure["code"] == code, "{failure}");
        failure["error"].as_str().unwrap().to_owned()
    }
}

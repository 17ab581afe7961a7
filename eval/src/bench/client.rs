//! A small MCP client on stdio, which adds as little as it can to the times that it takes.

use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use pincite_shared::{Error, Result};
use serde_json::{Value, json};

use super::usage;

/// Long enough for a server that has yet to download its model.
const PATIENCE: Duration = Duration::from_mins(10);

/// How long a server may take to leave once its input is closed.
const GRACE: Duration = Duration::from_secs(3);

/// A child process that is killed when it is dropped.
pub struct Process {
    pub child: Child,
    /// Its stderr, which is shown only if it fails.
    log: std::fs::File,
}

impl Process {
    pub fn start(command: &mut Command) -> Result<Self> {
        let program = std::path::PathBuf::from(command.get_program());
        let failed = Error::io("start", &program);
        let log = tempfile::tempfile().map_err(&failed)?;
        let child = command.stderr(log.try_clone().map_err(&failed)?).spawn().map_err(&failed)?;
        Ok(Self { child, log })
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    /// The last lines of its stderr.
    pub fn log(&mut self) -> String {
        let mut log = Vec::new();
        let _ = self.log.rewind().and_then(|()| self.log.read_to_end(&mut log));
        String::from_utf8_lossy(&log[log.len().saturating_sub(1500)..]).into()
    }

    /// An error that ends with its [`Self::log`].
    pub fn failure(&mut self, what: &str) -> Error {
        Error::unavailable(format!("{what}\n{}", self.log()).trim_end())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A running server.
pub struct Client {
    process: Process,
    stdin: Option<ChildStdin>,
    lines: Receiver<String>,
    last_id: u64,
    /// From the spawn to the reply to `initialize`.
    pub handshake: Duration,
}

impl Client {
    pub fn start(command: &mut Command) -> Result<Self> {
        let started = Instant::now();
        let mut process = Process::start(command.stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        let (stdin, stdout) = (process.child.stdin.take(), process.child.stdout.take());
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            BufReader::new(stdout?).lines().map_while(Result::ok).try_for_each(|line| sender.send(line)).ok()
        });
        let mut client = Self { process, stdin, lines, last_id: 0, handshake: Duration::ZERO };
        let name = json!({"name": "pincite-eval", "version": env!("CARGO_PKG_VERSION")});
        client
            .request("initialize", &json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": name}))?;
        client.handshake = started.elapsed();
        client.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok(client)
    }

    /// A tool's structured content, or the whole result if it has none. A failure of the tool is an error.
    pub fn call(&mut self, tool: &str, arguments: &Value) -> Result<Value> {
        let mut result = self.request("tools/call", &json!({"name": tool, "arguments": arguments}))?;
        if result["isError"] == true {
            return Err(Error::unavailable(format!("`{tool}` failed: {}", result["content"][0]["text"])));
        }
        Ok(result.get_mut("structuredContent").map(Value::take).unwrap_or(result))
    }

    /// Sends a call, and kills the server this long afterwards without waiting for the reply.
    pub fn kill_during(&mut self, tool: &str, arguments: &Value, after: Duration) -> Result<()> {
        let params = json!({"name": tool, "arguments": arguments});
        self.send(&json!({"jsonrpc": "2.0", "id": 0, "method": "tools/call", "params": params}))?;
        std::thread::sleep(after);
        self.process.child.kill().map_err(|error| Error::unavailable(format!("cannot kill the server: {error}")))
    }

    /// The server's highest resident memory so far, where the system tells it.
    pub fn peak_megabytes(&self) -> Option<f64> {
        usage::peak_megabytes(self.process.child.id())
    }

    /// The processor time of all its threads so far, where the system tells it.
    pub fn cpu_seconds(&self) -> Option<f64> {
        usage::cpu_seconds(self.process.child.id())
    }

    fn request(&mut self, method: &str, params: &Value) -> Result<Value> {
        self.last_id += 1;
        self.send(&json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}))?;
        loop {
            let line = self.lines.recv_timeout(PATIENCE);
            let line = line.map_err(|_| self.process.failure(&format!("the server did not answer `{method}`")))?;
            let mut message: Value = serde_json::from_str(&line)
                .map_err(|_| Error::unavailable(format!("the server printed what is not JSON-RPC: {line}")))?;
            // Anything else is a notification, such as a log message.
            if message["id"] == self.last_id && message.get("method").is_none() {
                let result = message.get_mut("result").map(Value::take);
                return result.ok_or_else(|| Error::unavailable(format!("`{method}` failed: {}", message["error"])));
            }
        }
    }

    fn send(&mut self, message: &Value) -> Result<()> {
        let sent = self.stdin.as_mut().and_then(|stdin| stdin.write_all(format!("{message}\n").as_bytes()).ok());
        sent.ok_or_else(|| self.process.failure("the server has gone"))
    }
}

impl Drop for Client {
    /// Ends the server as MCP clients do, so that the next start finds what a user's would.
    fn drop(&mut self) {
        self.stdin = None;
        let deadline = Instant::now() + GRACE;
        while self.process.is_running() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

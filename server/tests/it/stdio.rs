//! MCP on stdio, with faulty lines and under load.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::{Run, Sandbox, Server, eventually, sources};

/// Far more than a server runs at once.
pub const MANY_CALLS: usize = 32;

/// A search as the TypeScript SDK writes it, with the id last. `more` follows the query.
pub fn search_line(query: &[u8], more: &str) -> Vec<u8> {
    let start = br#"{"method":"tools/call","params":{"name":"search_knowledge","arguments":{"query":""#;
    [start.as_slice(), query, b"\"", more.as_bytes(), br#"}},"jsonrpc":"2.0","id":77}"#].concat()
}

/// Requests with the id 77 that cannot be answered, each with its error's code and a word of its message.
pub fn faulty_requests() -> Vec<(Vec<u8>, i64, &'static str)> {
    let nested = |levels: usize| format!(r#","x":{}{}"#, "[".repeat(levels), "]".repeat(levels));
    vec![
        (search_line(b"a \xff b", ""), -32700, "UTF-8"),
        (search_line(b"a\tb", ""), -32700, "control character"),
        (search_line(br"C:\x", ""), -32700, "invalid escape"),
        (search_line(b"a", r#","match_count":1e999"#), -32700, "number out of range"),
        (search_line(b"a", r#","match_threshold":NaN"#), -32700, "JSON"),
        (search_line(b"a", &nested(130)), -32700, "nesting"),
        (search_line(b"a", &nested(100_000)), -32700, "nesting"),
        (br#"{"jsonrpc":"2.0","id":77,"method":"tools/call","params":{"na"#.into(), -32700, "EOF"),
        (br#"{"id":77,"method":"ping"}"#.into(), -32600, "jsonrpc"),
        (br#"{"jsonrpc":"2.0","id":77}"#.into(), -32600, "`method`"),
        (br#"{"jsonrpc":"2.0","id":77,"method":"tools/call","params":{"arguments":7}}"#.into(), -32602, "tools/call"),
        (
            br#"{"jsonrpc":"2.0","id":77,"method":"tools/call","params":{"name":"serch"}}"#.into(),
            -32602,
            "get_document",
        ),
        (br#"{"jsonrpc":"2.0","id":77,"method":"tools/run"}"#.into(), -32601, "tools/call"),
    ]
}

#[track_caller]
pub fn assert_error(reply: &Value, id: &Value, code: i64, word: &str) {
    let error = &reply["error"];
    assert!(
        reply["id"] == *id && error["code"] == code && error["message"].as_str().unwrap().contains(word),
        "{reply}"
    );
}

/// The parameters of a `tools/call` that creates a note.
pub fn creation(title: &str) -> Value {
    json!({"name": "create_knowledge", "arguments": {"task_code": "T-1", "title": title, "body": "A body."}})
}

/// A server on one document, with its model loaded.
fn served() -> (Server, Sandbox) {
    let sandbox = Sandbox::new();
    sandbox.write("docs/a.md", "Otters float on their backs.");
    sandbox.ingest(&["docs"]);
    let mut server = sandbox.serve(&[]);
    eventually("the model is loaded", || server.search("otters")["degraded"].is_null().then_some(()));
    (server, sandbox)
}

fn ask(server: &mut Server, line: &[u8]) -> Value {
    server.write(&[line, b"\n"].concat());
    server.receive().expect("the server gave no reply")
}

#[test]
fn half_an_emoji_is_read_as_the_replacement_character() {
    let (mut server, sandbox) = served();
    let reply = ask(&mut server, &search_line(br"otters \ud83d float \ude00", ""));
    assert_eq!(reply["id"], 77);
    assert_eq!(sources(&reply["result"]["structuredContent"]), ["docs/a.md"]);
    let note = r#"{"task_code": "T-1", "title": "\ud83d\ude00\ud83d", "body": "\\ud83d"}"#;
    let note = sandbox.run("pincite", &["call", "create_knowledge", note]).expect_status(0).json();
    assert_eq!([&note["data"]["title"], &note["data"]["body"]], ["😀\u{fffd}", r"\ud83d"]);
}

#[test]
fn a_request_that_cannot_be_answered_gets_an_error_with_its_id() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    for (line, code, word) in faulty_requests() {
        assert_error(&ask(&mut server, &line), &json!(77), code, word);
    }
    assert_error(&ask(&mut server, b"hello"), &Value::Null, -32700, "JSON");
    assert_error(&ask(&mut server, br#"[{"jsonrpc":"2.0","id":1,"method":"ping"}]"#), &Value::Null, -32600, "batch");
    let deepest = format!(r#","x":{}{}"#, "[".repeat(124), "]".repeat(124));
    assert_eq!(ask(&mut server, &search_line(b"a", &deepest))["result"]["isError"], false);
}

#[test]
fn blank_lines_faulty_notifications_and_responses_are_not_answered() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.serve(&[]);
    server.write(b"\n \r\n{\"method\":\"$/progress\",\"params\":7}\n{\"id\":5,\"error\":NaN}\n");
    assert_eq!(ask(&mut server, "\u{feff}{\"jsonrpc\":\"2.0\",\"id\":9,\"method\":\"ping\"}\r".as_bytes())["id"], 9);
}

#[test]
fn a_faulty_last_line_before_any_handshake_is_answered_too() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("pincite", &["serve"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(&search_line(b"\xff", "")).unwrap();
    assert_error(&Run::from(child.wait_with_output().unwrap()).expect_status(0).json(), &json!(77), -32700, "UTF-8");
}

#[test]
fn a_line_of_100_mb_is_refused_by_the_name_of_the_limit_and_is_not_held() {
    let (mut server, _sandbox) = served();
    let status = format!("/proc/{}/status", server.process.0.id());
    let resident_kb = || -> Option<usize> {
        std::fs::read_to_string(&status).ok()?.split_once("VmRSS:")?.1.split_whitespace().next()?.parse().ok()
    };
    let (line, before) = (search_line(&vec![b'a'; 100_000_000], ""), resident_kb());
    server.write(&line);
    if cfg!(target_os = "linux") {
        assert!(resident_kb().unwrap() < before.unwrap() + 50_000);
    }
    assert_error(&ask(&mut server, b""), &json!(77), -32600, "16777216 bytes");
    assert_eq!(server.search("otters")["result_count"], 1);
}

#[test]
fn calls_that_wait_hold_up_neither_a_ping_nor_a_search_and_can_be_cancelled() {
    let (mut server, sandbox) = served();
    let blocker = sandbox.block_writes();
    let waiting: BTreeSet<u64> = (0..MANY_CALLS).map(|_| server.send("tools/call", &creation("Kept"))).collect();
    let cancelled = server.send("tools/call", &creation("Cancelled"));
    let cancellation =
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": cancelled}});
    server.write(format!("{cancellation}\n").as_bytes());
    server.request("ping", &json!({}));
    assert_eq!(server.search("otters")["result_count"], 1);

    drop(blocker);
    let answered: BTreeSet<u64> = (0..MANY_CALLS).map(|_| server.receive().unwrap()["id"].as_u64().unwrap()).collect();
    assert_eq!(answered, waiting);
    server.request("tools/call", &creation("Last"));
    assert_eq!(server.call("get_knowledge", &json!({}))["total_count"], MANY_CALLS + 1);
}

#[test]
fn a_ping_behind_1000_searches_does_not_wait_for_them() {
    let (mut server, _sandbox) = served();
    let search = json!({"name": "search_knowledge", "arguments": {"query": "otters"}});
    let mut sent: BTreeSet<u64> = (0..1000).map(|_| server.send("tools/call", &search)).collect();
    let ping = server.send("ping", &json!({}));
    sent.insert(ping);
    let answered: Vec<u64> = sent.iter().map(|_| server.receive().unwrap()["id"].as_u64().unwrap()).collect();
    let place = answered.iter().position(|id| *id == ping).unwrap();
    assert!(place < 800, "the ping came after {place} searches");
    assert_eq!(BTreeSet::from_iter(answered), sent);
}

//! MCP over HTTP, with faulty and cancelled requests.

use serde_json::json;

use super::client::{Http, sandbox};
use crate::harness::{Sandbox, sources};
use crate::stdio::{MANY_CALLS, assert_error, creation, faulty_requests, search_line};

#[test]
fn half_an_emoji_is_answered_over_mcp_and_rest() {
    let sandbox = sandbox();
    let server = Http::start(&sandbox, &[]);
    let client = server.anonymous();
    client.await_model();
    let reply = client.send("POST", "/mcp", search_line(br"twenty minutes nap \ud83d", "")).expect(200);
    assert_eq!(sources(&reply["result"]["structuredContent"]), ["docs/naps.md"]);
    let reply = client.send("POST", "/v1/tools/search_knowledge", r#"{"query": "twenty minutes nap \ud83d"}"#);
    assert_eq!(sources(&reply.expect(200)["data"]), ["docs/naps.md"]);
}

#[test]
fn a_request_that_cannot_be_answered_gets_an_error_with_its_id() {
    let sandbox = Sandbox::new();
    let server = Http::start(&sandbox, &[]);
    for (body, code, word) in faulty_requests() {
        let status = if matches!(code, -32700 | -32600) { 400 } else { 200 };
        assert_error(&server.anonymous().send("POST", "/mcp", body).expect(status), &json!(77), code, word);
    }
}

#[test]
fn a_cancellation_drops_its_own_clients_waiting_call_and_no_other() {
    let sandbox = sandbox();
    let server = Http::start(&sandbox, &[]);
    let stranger = server.anonymous();
    stranger.await_model();
    let hello =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "0"}});
    let hello = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}).to_string();
    let [ann, bob] = [(); 2].map(|()| {
        stranger.with("Mcp-Session-Id", stranger.send("POST", "/mcp", &hello).header("mcp-session-id").unwrap())
    });
    let create = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": creation("A title")}).to_string();

    let blocker = sandbox.block_writes();
    let mut kept: Vec<_> = (0..MANY_CALLS).map(|_| stranger.start("/mcp", &create)).collect();
    kept.push(bob.start("/mcp", &create));
    stranger.await_in_flight(kept.len());
    let mut cancelled = ann.start("/mcp", &create);
    stranger.await_in_flight(kept.len() + 1);
    let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}).to_string();
    assert_eq!([&stranger, &ann].map(|client| client.send("POST", "/mcp", &cancel).status), [202; 2]);
    let reply = cancelled.reply();
    assert_eq!((reply.status, reply.body.as_str()), (200, ""));
    stranger.await_in_flight(kept.len());

    drop(blocker);
    for pending in &mut kept {
        assert_eq!(pending.reply().expect(200)["result"]["isError"], false);
    }
    assert_eq!(stranger.mcp_call("get_knowledge", &json!({}))["data"]["total_count"], kept.len());
}

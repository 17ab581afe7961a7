//! The released routes, with the fields of their replies.

use serde_json::json;

use crate::harness::Sandbox;
use crate::http::client::Http;

const STATUS: &str = "version backend collection collections format model documents chunks code_chunks roots problems \
                      description indexing message caller caller/agent caller/team caller/may_write";

#[test]
fn every_released_route_answers_with_its_fields() {
    let sandbox = Sandbox::new();
    let server = Http::start(&sandbox, &[]);
    let client = server.anonymous();
    let ping = json!({"jsonrpc": "2.0", "id": 1, "method": "ping"}).to_string();
    for (method, path, body, fields) in [
        ("POST", "/mcp", ping.as_str(), "id result"),
        ("POST", "/mcp/", ping.as_str(), "id result"),
        ("GET", "/v1/tools", "", "0/name 0/description 0/inputSchema 0/annotations"),
        ("GET", "/v1/tools?format=anthropic", "", "0/name 0/description 0/input_schema"),
        ("GET", "/v1/tools?format=openai", "", "0/type 0/function/name 0/function/description 0/function/parameters"),
        ("POST", "/v1/tools/list_sources", "", "success data/document_count data/roots data/truncated"),
        ("GET", "/v1/status", "", STATUS),
        (
            "GET",
            "/v1/openapi.json",
            "",
            "paths components/schemas/Success components/schemas/Failure components/schemas/Health",
        ),
        ("GET", "/healthz", "", "status"),
        ("GET", "/readyz", "", "status indexing"),
    ] {
        let reply = client.send(method, path, body).expect(200);
        for field in fields.split(' ') {
            assert!(reply.pointer(&format!("/{field}")).is_some(), "{path} has lost {field}");
        }
    }
    for (path, media_type) in
        [("/metrics", "application/openmetrics-text"), ("/", "text/html"), ("/web/main.js", "text/javascript")]
    {
        assert!(client.get(path).header("content-type").unwrap().starts_with(media_type), "{path}");
    }
}

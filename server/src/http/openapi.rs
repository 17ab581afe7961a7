//! The OpenAPI description of the REST routes, made from the tools' own definitions.

use serde_json::{Value, json};

use pincite_tool::Tool;

const FAILURES: [(&str, &str); 10] = [
    ("400", "INVALID_INPUT: an argument is wrong."),
    ("401", "The token is missing, unknown or revoked."),
    ("403", "FORBIDDEN: the caller may not do this, or the Host or Origin is not allowed."),
    ("404", "NOT_FOUND: it does not exist, or the caller may not see it."),
    ("408", "The body did not arrive in time."),
    ("409", "CONFLICT: it clashes with what is stored."),
    ("413", "The body is too large."),
    ("429", "This token has too many requests in flight."),
    ("500", "SEARCH_ERROR: the store failed or cannot be reached."),
    ("503", "UNAVAILABLE: something that it needs is missing, or the server is full."),
];

/// Describes the tools that one caller is offered, each as an operation of its own.
pub(super) fn describe<'a>(tools: impl Iterator<Item = &'a Tool>, needs_token: bool) -> Value {
    let mut paths = other_paths();
    for tool in tools {
        let mut operation = operation(tool.name, &tool.description, &named("Success"));
        let schema = tool.input_schema();
        operation["tags"] = json!([format!("{:?}", tool.set).to_lowercase()]);
        operation["requestBody"] = json!({"required": schema.get("required").is_some(), "content": content(&schema)});
        paths[format!("/v1/tools/{}", tool.name)] = json!({"post": operation});
    }
    let failure = |(status, description): &(&str, &str)| {
        (status.to_string(), json!({"description": description, "content": content(&named("Failure"))}))
    };
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "pincite",
            "version": env!("CARGO_PKG_VERSION"),
            "description": "A knowledge base for AI agents. The same tools are served over MCP at /mcp.",
        },
        "servers": [{"url": "/"}],
        "security": if needs_token { json!([{"token": []}]) } else { json!([]) },
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "responses": FAILURES.iter().map(failure).collect::<Value>(),
            "schemas": schemas(),
        },
    })
}

fn other_paths() -> Value {
    let object = json!({"type": "object"});
    let mut list = operation("list_tools", "The tools' definitions.", &json!({"type": "array", "items": object}));
    list["parameters"] = json!([{
        "name": "format",
        "in": "query",
        "description": "Whose shape to give them in.",
        "schema": {"type": "string", "enum": ["mcp", "anthropic", "openai"], "default": "mcp"},
    }]);
    let mut metrics = operation("get_metrics", "Metrics for Prometheus.", &object);
    metrics["responses"]["200"]["content"] = json!({"application/openmetrics-text": {"schema": {"type": "string"}}});
    let health = |description| json!({"description": description, "content": content(&named("Health"))});
    let check = |id, description, responses| json!({"get": {"operationId": id, "description": description, "security": [], "responses": responses}});
    let readiness = json!({"200": health("The store answers."), "503": health("The store cannot be used.")});
    json!({
        "/v1/tools": {"get": list},
        "/v1/status": {"get": operation("get_status", "What is stored, and what is wrong with the set-up.", &object)},
        "/v1/openapi.json": {"get": operation("get_openapi", "This description.", &object)},
        "/metrics": {"get": metrics},
        "/healthz": check("check_health", "Whether the process runs.", json!({"200": health("It runs.")})),
        "/readyz": check("check_readiness", "Whether it can answer searches.", readiness),
    })
}

fn schemas() -> Value {
    let codes = ["INVALID_INPUT", "NOT_FOUND", "FORBIDDEN", "CONFLICT", "UNAVAILABLE", "SEARCH_ERROR"];
    json!({
        "Success": {
            "type": "object",
            "required": ["success", "data"],
            "properties": {"success": {"type": "boolean", "const": true}, "data": {"type": "object"}},
        },
        "Failure": {
            "type": "object",
            "required": ["success", "error", "code"],
            "properties": {
                "success": {"type": "boolean", "const": false},
                "error": {"type": "string", "description": "The cause and the cure."},
                "code": {"type": "string", "enum": codes},
            },
        },
        "Health": {
            "type": "object",
            "required": ["status"],
            "properties": {
                "status": {"type": "string", "enum": ["ok", "ready", "degraded", "unavailable"]},
                "indexing": {"type": "boolean"},
            },
        },
    })
}

fn operation(id: &str, description: &str, success: &Value) -> Value {
    let mut responses = json!({"200": {"description": "Done.", "content": content(success)}});
    for (status, _) in FAILURES {
        responses[status] = json!({"$ref": format!("#/components/responses/{status}")});
    }
    json!({"operationId": id, "description": description, "responses": responses})
}

fn named(schema: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{schema}")})
}

fn content(schema: &Value) -> Value {
    json!({"application/json": {"schema": schema}})
}

//! The routes, and the handlers of MCP and REST.

use std::collections::HashMap;
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::rejection::PathRejection;
use axum::extract::{DefaultBodyLimit, Path, Query, Request};
use axum::http::{Method, StatusCode};
use axum::middleware::from_fn_with_state;
use axum::response::Response;
use axum::routing::{any, get, post};
use axum::{Extension, Json, Router};
use clap::ValueEnum;
use pincite_shared::Error;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::{Value, json};

use super::reply::Refusal;
use super::{Admission, Server, gate, health, metrics, openapi, page};
use crate::mcp::Handler;
use crate::status::Status;
use pincite_tool::{DefinitionFormat, envelope};

type Admitted = Extension<Arc<Admission>>;
type Reply = Result<Json<Value>, Refusal>;

/// A layer covers the routes above it.
pub(super) fn router(server: &Arc<Server>) -> Router {
    Router::new()
        .route("/mcp", any(mcp))
        .route("/mcp/", any(mcp))
        .route("/v1/tools", get(list_tools))
        .route("/v1/tools/{name}", post(call_tool))
        .route("/v1/status", get(status))
        .route("/v1/openapi.json", get(describe))
        .route_layer(from_fn_with_state(server.clone(), gate::admit))
        // Metrics are wanted most when the server is full.
        .route("/metrics", get(metrics::show))
        .method_not_allowed_fallback(wrong_method)
        .fallback(no_route)
        .layer(from_fn_with_state(server.clone(), gate::authenticate))
        .route("/healthz", get(health::alive))
        .route("/readyz", get(health::ready))
        .merge(page::router())
        .layer(DefaultBodyLimit::max(gate::MAX_BODY_BYTES))
        .layer(from_fn_with_state(server.clone(), gate::outer))
        .with_state(server.clone())
}

/// There are no sessions: each request stands alone with its own token, so any server of several can answer it.
async fn mcp(Extension(admission): Admitted, request: Request) -> Response {
    // The gate has checked Host and Origin.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(gate::MAX_BODY_BYTES);
    let handler = Handler::over_http(admission.server.app.clone(), admission);
    let sessions = Arc::new(NeverSessionManager::default());
    StreamableHttpService::new(move || Ok(handler.clone()), sessions, config).handle(request).await.map(Body::new)
}

async fn list_tools(Extension(admission): Admitted, Query(query): Query<HashMap<String, String>>) -> Reply {
    let format = DefinitionFormat::from_str(query.get("format").map_or("mcp", String::as_str), true)
        .map_err(|_| Error::invalid("`format` must be one of mcp, anthropic, openai"))?;
    Ok(Json(admission.server.app.tools(&admission.caller).map(|tool| tool.definition(format)).collect()))
}

/// Any content type is read as JSON, so `curl -d` works. A form on another site is stopped by its `Origin`.
async fn call_tool(Extension(admission): Admitted, name: Result<Path<String>, PathRejection>, body: Bytes) -> Reply {
    let Path(name) = name.map_err(|_| Error::not_found("that is no tool's name; GET /v1/tools lists them"))?;
    let arguments = match body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body).trim_ascii() {
        [] => Value::Null,
        text => serde_json::from_slice(text).map_err(|error| {
            Error::invalid(format!(r#"the body is not JSON ({error}); send arguments such as {{"query": "sleep"}}"#))
        })?,
    };
    Ok(Json(envelope(&Ok(admission.call(name, arguments).await?))))
}

/// What `pincite status --json` prints, and what only a running server knows.
async fn status(Extension(admission): Admitted) -> Reply {
    let status = admission.run(|app, caller| {
        let mut status = json!(Status::of(&app.collection));
        status["description"] = json!(app.options.description);
        status["indexing"] = app.indexer.is_indexing().into();
        status["message"] = app.indexer.remark().into();
        status["caller"] = json!({"agent": caller.agent, "team": caller.team, "may_write": caller.may_write});
        Ok(status)
    });
    Ok(Json(status.await?))
}

async fn describe(Extension(admission): Admitted) -> Json<Value> {
    let server = &admission.server;
    Json(openapi::describe(server.app.tools(&admission.caller), server.keyring.is_some()))
}

async fn no_route() -> Refusal {
    Error::not_found("there is no such route. MCP is at /mcp, and /v1/openapi.json describes the rest").into()
}

async fn wrong_method(method: Method) -> Refusal {
    let message = format!("this route does not take {method}; the `Allow` header says what it takes");
    Refusal(StatusCode::METHOD_NOT_ALLOWED, Error::invalid(message))
}

//! MCP at `/mcp`. Each request stands alone with its own token, so any server of several can answer it.

use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::http::request::Parts;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use pincite_shared::hash::token;
use pincite_tool::json;
use rmcp::model::{ClientJsonRpcMessage, ClientNotification, ClientRequest};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use super::admission::Admission;
use super::cancel::Ticket;
use super::gate::MAX_BODY_BYTES;
use crate::mcp::Handler;
use crate::mcp::frame::Frame;

/// A handshake gets a random one, which is never stored. It only tells whose request a cancellation names.
const SESSION: &str = "mcp-session-id";

pub(super) async fn answer(Extension(admission): Extension<Arc<Admission>>, parts: Parts, body: Bytes) -> Response {
    let message = match (parts.method == Method::POST).then(|| Frame::parse(&body)) {
        Some(Frame::Refused(error)) => return (StatusCode::BAD_REQUEST, Json(error)).into_response(),
        Some(Frame::Message(message)) => Some(*message),
        Some(Frame::Ignored) | None => None,
    };
    let session = parts.headers.get(SESSION).map(|session| session.as_bytes().to_owned());
    let ticket = |id| Some(Ticket { token_id: admission.token_id.clone(), session: session?, id });
    let cancellations = &admission.server.cancellations;
    let response = serve(admission.clone(), Request::from_parts(parts, json::well_formed(&body).into_owned().into()));
    match message {
        Some(ClientJsonRpcMessage::Request(request))
            if matches!(request.request, ClientRequest::InitializeRequest(_)) =>
        {
            let mut response = response.await;
            if let Ok(session) = HeaderValue::try_from(token()) {
                response.headers_mut().insert(SESSION, session);
            }
            response
        }
        Some(ClientJsonRpcMessage::Request(request)) => {
            let Some(ticket) = ticket(request.id) else { return response.await };
            tokio::select! {
                biased;
                // A cancelled request gets no message, so its stream ends empty.
                () = cancellations.of(&ticket) => [(header::CONTENT_TYPE, "text/event-stream")].into_response(),
                response = response => response,
            }
        }
        Some(ClientJsonRpcMessage::Notification(sent)) => {
            if let ClientNotification::CancelledNotification(cancelled) = sent.notification
                && let Some(ticket) = cancelled.params.request_id.and_then(ticket)
            {
                cancellations.cancel(ticket);
            }
            response.await
        }
        _ => response.await,
    }
}

/// Dropping the future cancels the call.
async fn serve(admission: Arc<Admission>, request: Request) -> Response {
    // The gate has checked Host and Origin.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(MAX_BODY_BYTES);
    let sessions = Arc::new(NeverSessionManager::default());
    let service = StreamableHttpService::new(move || Ok(Handler(admission.clone())), sessions, config);
    Box::pin(service.handle(request)).await.map(Body::new)
}

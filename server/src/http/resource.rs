//! Protected resource metadata (RFC 9728): the document to which a 401 points an MCP client.
//!
//! It names no authorization server, since `pincite token` makes the tokens.

use axum::extract::Request;
use axum::http::uri::Authority;
use axum::http::{HeaderValue, header};
use schemars::JsonSchema;
use serde::Serialize;

/// The document of the whole server, and that of `/mcp`.
pub(super) const PATH: &str = "/.well-known/oauth-protected-resource";
pub(super) const MCP_PATH: &str = "/.well-known/oauth-protected-resource/mcp";

/// How to authenticate to this server, as RFC 9728 defines it.
#[derive(Serialize, JsonSchema)]
pub(super) struct ResourceMetadata {
    /// The address that a token is for.
    resource: String,
    resource_name: &'static str,
    bearer_methods_supported: [&'static str; 1],
}

impl ResourceMetadata {
    /// The document that this request asks for.
    pub fn at(request: &Request) -> Self {
        let resource = format!("{}{}", base(request), request.uri().path().trim_start_matches(PATH));
        Self { resource, resource_name: "pincite", bearer_methods_supported: ["header"] }
    }
}

/// The `WWW-Authenticate` of a 401 to this request.
pub(super) fn challenge(request: &Request) -> HeaderValue {
    let path = if request.uri().path().trim_end_matches('/') == "/mcp" { MCP_PATH } else { PATH };
    HeaderValue::try_from(format!(r#"Bearer realm="pincite", resource_metadata="{}{path}""#, base(request)))
        .unwrap_or(HeaderValue::from_static(r#"Bearer realm="pincite""#))
}

/// The host that a request names. HTTP/2 has it in the URI.
pub(super) fn host(request: &Request) -> &str {
    let named = request.headers().get(header::HOST).map(|value| value.to_str().unwrap_or_default());
    named.or(request.uri().authority().map(Authority::as_str)).unwrap_or_default()
}

/// The server's address as the client sees it. The gate has checked the host, and the rest goes back only to its sender.
fn base(request: &Request) -> String {
    let forwarded = |name: &str| request.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let scheme = if forwarded("x-forwarded-proto").starts_with("https") { "https" } else { "http" };
    let prefix = forwarded("x-forwarded-prefix").trim_end_matches('/');
    let is_path = prefix.starts_with('/') && prefix.chars().all(|c| c.is_ascii_alphanumeric() || "/-._~%".contains(c));
    format!("{scheme}://{}{}", host(request), if is_path { prefix } else { "" })
}

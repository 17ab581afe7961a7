//! The tools over MCP. On stdio, stdout carries protocol frames and nothing else.

use std::sync::Arc;

use pincite_shared::{Error, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;

use crate::app::App;
use crate::tools::{Caller, Tool, failure};

/// Some revisions of the protocol make a handler for each request, so this holds nothing of its own.
#[derive(Clone)]
pub(crate) struct Handler {
    pub app: Arc<App>,
}

impl Handler {
    fn caller(&self, _context: &RequestContext<RoleServer>) -> Caller {
        self.app.own_caller()
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("pincite", env!("CARGO_PKG_VERSION")))
            .with_instructions(self.app.instructions())
    }

    async fn list_tools(
        &self,
        _request: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let caller = self.caller(&context);
        let tools = self.app.tools(&caller).map(Tool::mcp_definition).map(serde_json::from_value);
        let tools =
            tools.collect::<Result<_, _>>().map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (app, caller) = (self.app.clone(), self.caller(&context));
        let call = move || app.call(&request.name, request.arguments.map_or(Value::Null, Value::Object), &caller);
        let outcome = tokio::task::spawn_blocking(call).await;
        Ok(match outcome.unwrap_or_else(|error| Err(Error::store(error.to_string()))) {
            Ok(data) => CallToolResult::structured(data),
            // No structured content, since clients would check it against the schema of a success.
            Err(error) => CallToolResult::error(vec![ContentBlock::text(failure(&error).to_string())]),
        }
        .into())
    }
}

/// Serves one client until it closes stdin.
pub(crate) async fn serve_stdio(app: Arc<App>) -> Result<()> {
    match (Handler { app }).serve(rmcp::transport::stdio()).await {
        Ok(service) => service.waiting().await.map(drop).map_err(|error| Error::unavailable(error.to_string())),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(Error::invalid(format!("the MCP handshake failed: {error}"))),
    }
}

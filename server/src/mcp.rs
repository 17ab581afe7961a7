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
use crate::http::Admission;
use pincite_tool::{Caller, Tool, failure};

/// Some revisions of the protocol make a handler for each request, so this holds nothing of its own.
#[derive(Clone)]
pub(crate) struct Handler {
    app: Arc<App>,
    /// The one HTTP request that it answers. `None` on stdio.
    admission: Option<Arc<Admission>>,
}

impl Handler {
    pub fn over_http(app: Arc<App>, admission: Arc<Admission>) -> Self {
        Self { app, admission: Some(admission) }
    }

    fn caller(&self) -> Caller {
        self.admission.as_ref().map_or_else(|| self.app.own_caller(), |admission| admission.caller.clone())
    }

    async fn call(&self, name: String, arguments: Value) -> Result<Value> {
        if let Some(admission) = self.admission.clone() {
            return admission.call(name, arguments).await;
        }
        let (app, caller) = (self.app.clone(), self.caller());
        let outcome = tokio::task::spawn_blocking(move || app.call(&name, arguments, &caller)).await;
        outcome.unwrap_or_else(|error| Err(Error::store(error.to_string())))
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
        _context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let caller = self.caller();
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
        let call = self.call(request.name.into(), request.arguments.map_or(Value::Null, Value::Object));
        // A call that still waits for its turn is dropped when its HTTP client goes.
        let outcome =
            if self.admission.is_some() { context.ct.run_until_cancelled(call).await } else { Some(call.await) };
        Ok(match outcome.unwrap_or_else(|| Err(Error::unavailable("the call was cancelled"))) {
            Ok(data) => CallToolResult::structured(data),
            // No structured content, since clients would check it against the schema of a success.
            Err(error) => CallToolResult::error(vec![ContentBlock::text(failure(&error).to_string())]),
        }
        .into())
    }
}

/// Serves one client until it closes stdin.
pub(crate) async fn serve_stdio(app: Arc<App>) -> Result<()> {
    match (Handler { app, admission: None }).serve(rmcp::transport::stdio()).await {
        Ok(service) => service.waiting().await.map(drop).map_err(|error| Error::unavailable(error.to_string())),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(Error::invalid(format!("the MCP handshake failed: {error}"))),
    }
}

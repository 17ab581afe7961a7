//! Answers MCP's requests for one client, whatever carries them.

use std::sync::Arc;

use pincite_shared::{Error, Result};
use pincite_tool::{Caller, DefinitionFormat, Failure};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, CustomRequest, CustomResult, ErrorCode,
    Implementation, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;

use crate::app::App;

/// A transport's view of who is asking, and its way to run their calls.
pub(crate) trait Client: Send + Sync + 'static {
    fn app(&self) -> &App;

    fn caller(&self) -> &Caller;

    /// Runs a tool when its turn comes. It never runs if the future is dropped before then.
    fn call(self: Arc<Self>, name: String, arguments: Value) -> impl Future<Output = Result<Value>> + Send;
}

/// Some revisions of the protocol make a handler for each request, so this holds nothing of its own.
pub(crate) struct Handler<C>(pub Arc<C>);

impl<C: Client> ServerHandler for Handler<C> {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("pincite", env!("CARGO_PKG_VERSION")))
            .with_instructions(self.0.app().instructions())
    }

    async fn list_tools(
        &self,
        _request: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let definitions = self.0.app().definitions(self.0.caller(), DefinitionFormat::Mcp);
        let tools = serde_json::to_value(definitions).and_then(serde_json::from_value);
        tools.map(ListToolsResult::with_all_items).map_err(|error| internal(&error))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let exists = self.0.app().tool(&request.name).is_some();
        let call = self.0.clone().call(request.name.into(), request.arguments.map_or(Value::Null, Value::Object));
        let outcome = tokio::select! {
            biased;
            () = context.ct.cancelled() => Err(Error::unavailable("the call was cancelled")),
            outcome = call => outcome,
        };
        let error = match outcome {
            Ok(data) => return Ok(CallToolResult::structured(data).into()),
            Err(error) => error,
        };
        let failure = serde_json::to_value(Failure::from(&error)).map_err(|error| internal(&error))?;
        if exists {
            // No structured content, since clients would check it against the schema of a success.
            Ok(CallToolResult::error(vec![ContentBlock::text(failure.to_string())]).into())
        } else {
            Err(ErrorData::invalid_params(error.to_string(), Some(failure)))
        }
    }

    /// rmcp sends a known method here too, when its parameters do not fit.
    async fn on_custom_request(
        &self,
        request: CustomRequest,
        _context: RequestContext<RoleServer>,
    ) -> Result<CustomResult, ErrorData> {
        Err(if request.method == "tools/call" {
            ErrorData::invalid_params(
                "`tools/call` takes a `name` that is a string, and `arguments` that are an object",
                None,
            )
        } else {
            let message = format!("there is no method `{:.100}`; use tools/list and tools/call", request.method);
            ErrorData::new(ErrorCode::METHOD_NOT_FOUND, message, None)
        })
    }
}

fn internal(error: &serde_json::Error) -> ErrorData {
    ErrorData::internal_error(error.to_string(), None)
}

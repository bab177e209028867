//! The operations as MCP tools and resources, whatever the transport.

mod catalogue;
mod stdio;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
pub use stdio::serve_stdio;

use crate::Object;
use crate::operations::{self, Call};
use crate::problem::{Result, catch_panic};

#[derive(Clone)]
pub struct Server<B>(pub B);

/// A store as one caller sees it: in this process, or in another.
pub trait Backend: Send + Sync + 'static {
    fn tool(&self, operation: &str, arguments: Object) -> impl Future<Output = Result<String>> + Send;
}

/// A session is only the name of a run, so it is never stored and never expires.
pub fn new_session() -> Result<String> {
    Ok(format!("mcp-{}", hex::encode(crate::random::<8>()?)))
}

impl Backend for Call {
    async fn tool(&self, operation: &str, arguments: Object) -> Result<String> {
        Ok(operations::call(self, operation, arguments).await?.body)
    }
}

type Context = RequestContext<RoleServer>;
type Paging = Option<PaginatedRequestParams>;

impl<B: Backend> ServerHandler for Server<B> {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_resources().enable_tools().build())
            .with_server_info(Implementation::new("annal", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(&self, _: Paging, _: Context) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(catalogue::tools()))
    }

    async fn call_tool(&self, call: CallToolRequestParams, context: Context) -> Result<CallToolResponse, ErrorData> {
        let run = async { self.0.tool(catalogue::operation(&call.name)?, call.arguments.unwrap_or_default()).await };
        let outcome = context.ct.run_until_cancelled(catch_panic(run)).await;
        let result = match outcome.ok_or_else(|| ErrorData::invalid_request("the call was cancelled", None))? {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(problem) => CallToolResult::error(vec![ContentBlock::text(problem.to_json())]),
        };
        Ok(result.into())
    }
}

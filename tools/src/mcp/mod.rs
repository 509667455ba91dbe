//! `ttl-trace mcp`: the protocol. `catalog.rs` lists the tools, which only choose and page.

mod arguments;
mod call;
mod catalog;
mod compare;
mod cures;
mod kernels;
mod load;
mod memory;
mod op_fields;
mod ops;
mod wording;

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;
use tokio::sync::Mutex;

use self::call::Handles;
use self::catalog::{INSTRUCTIONS, TOOLS};

/// As much as the commands have.
const STACK_BYTES: usize = 8 << 20;

#[derive(Default)]
struct Server {
    /// The lock is fair, so a script that does not wait for answers has its calls run in order.
    handles: Arc<Mutex<Handles>>,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("ttl-trace", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(TOOLS.iter().map(catalog::Tool::describe).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let mut handles = self.handles.clone().lock_owned().await;
        let answer = tokio::task::spawn_blocking(move || {
            catalog::answer(&mut handles, &request.name, request.arguments.unwrap_or_default())
        });
        let text = |value| vec![ContentBlock::text(wording::text_of(value))];
        let result = match answer.await.unwrap_or_else(|fault| Err(fault.into())) {
            Ok(answer) => CallToolResult::success(text(answer)),
            Err(error) => CallToolResult::error(text(json!({"error": format!("{error:#}")}))),
        };
        Ok(result.into())
    }
}

/// Serves until stdin is closed.
pub fn serve() -> anyhow::Result<()> {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_time().thread_stack_size(STACK_BYTES).build()?;
    let outcome = runtime.block_on(async {
        loop {
            match Server::default().serve(rmcp::transport::stdio()).await {
                Ok(running) => return running.waiting().await.map(drop).map_err(Into::into),
                Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
                Err(stray @ ServerInitializeError::ExpectedInitializeRequest(_)) => {
                    crate::trace::console::note(format!("warning: {stray}"));
                }
                Err(error) => return Err(error.into()),
            }
        }
    });
    // Nobody is left to hear an answer that is still being worked out.
    runtime.shutdown_background();
    outcome
}

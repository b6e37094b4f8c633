//! `watchstand mcp`

use anyhow::Result;

use super::{Exit, Invocation};
use crate::mcp;

/// Serve incidents, changes and the read-only tools to a coding agent, over MCP on stdio
#[derive(clap::Args)]
#[command(
    after_help = "It can propose an action, and never approve one.\n\nExample:\n  watchstand mcp --context staging -n shop"
)]
pub struct Args {}

pub async fn run(invocation: &Invocation) -> Result<Exit> {
    let mut setup = invocation.setup()?;
    // The client brings its own model.
    std::sync::Arc::make_mut(&mut setup.config).llm.model = None;
    mcp::serve(setup).await?;
    Ok(Exit::Clean)
}

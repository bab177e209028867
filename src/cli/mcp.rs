use std::process::ExitCode;

use annal_log_format::facts::Role;

use super::global::close;
use super::{Global, signal};
use crate::access::Caller;
use crate::mcp;
use crate::names::Name;
use crate::node::{IfMissing, Tenure};
use crate::operations::Style;
use crate::problem::{Problem, Result};

/// Serve MCP to one agent on standard input and output, creating the store if need be
#[derive(clap::Args)]
pub struct Mcp {
    /// The agent's name in the change feed [default: mcp]
    #[arg(long, value_name = "NAME")]
    client: Option<Name>,
    /// What the agent may do
    #[arg(long, value_enum, default_value_t)]
    role: AgentRole,
    /// Let the agent change what visitors get
    #[arg(long)]
    may_publish: bool,
}

/// The roles that an agent can have, which `owner` is not among.
#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum AgentRole {
    #[default]
    Editor,
}

impl Mcp {
    pub async fn run(self, global: &Global) -> Result<ExitCode> {
        if global.has_key() && (self.client.is_some() || self.may_publish) {
            let title = "a key has its own name and rights, which --client and --may-publish cannot change";
            return Err(Problem::invalid(title, "Leave those flags out, or leave out --key and ANNAL_KEY."));
        }
        let role = match self.role {
            AgentRole::Editor => Role::Editor,
        };
        let agent = Caller::local_agent(&self.client.map_or_else(|| "mcp".parse(), Ok)?, role, self.may_publish);
        let session = mcp::new_session()?;
        let node = global.node(agent, IfMissing::Create, Tenure::Long).await?;
        let serving = async {
            let backend = node.clone().in_session(&session)?.in_style(Style::MCP)?;
            tokio::select! {
                () = signal::stop_requested()? => Ok(ExitCode::SUCCESS),
                ended = mcp::serve_stdio(backend) => ended.map(|()| ExitCode::SUCCESS),
            }
        };
        let outcome = serving.await;
        close(&node).await;
        outcome
    }
}

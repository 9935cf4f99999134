//! Nexus inside the agent hosts: hooks, MCP, and the wiring that makes a host call them.

mod doctor;
mod hook;
mod hosts;
mod install;
pub mod library;
mod mcp;
mod models;
pub mod roles;

use clap::Subcommand;

use crate::outcome::{Ending, Result};
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum AgentsCommand {
    /// Add hooks, MCP, roles and skills to the agent hosts on this machine
    Install(install::Install),
    /// Remove everything that `install` added, and nothing else
    Uninstall(install::Selection),
    /// Show or choose the model of each role
    Models(models::Models),
    /// Check the daemon and the installation in each agent host; exit 1 if something needs fixing
    Doctor,
    /// Answer a host's hook, whose payload is on stdin; always exits 0
    #[command(override_usage = "nexus hook HOST EVENT [--from SOURCE]")]
    Hook {
        /// The host, then session-start, subagent-start, turn, post-edit, compacted, checkpoint or end
        // Taken as they come: a usage error would exit 2, which makes a host block the agent.
        #[arg(value_name = "HOST EVENT", allow_hyphen_values = true, trailing_var_arg = true)]
        words: Vec<String>,
    },
    /// Serve the Model Context Protocol on stdin and stdout
    Mcp,
}

impl AgentsCommand {
    pub fn run(self, session: &mut Session) -> Result<Ending> {
        match self {
            Self::Install(install) => install.run(session),
            Self::Uninstall(selection) => selection.uninstall(session),
            Self::Models(models) => models.run(session),
            Self::Doctor => doctor::run(session),
            Self::Hook { words } => Ok(hook::run(session, &words)),
            Self::Mcp => mcp::serve(session),
        }
    }
}

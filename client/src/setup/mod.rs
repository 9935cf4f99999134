//! The commands that wire Nexus into a repository or a machine.

mod git_hook;
mod service;

use clap::Subcommand;

use crate::outcome::{Ending, Result};
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum SetupCommand {
    /// Add a post-commit hook that keeps the index and the graph files current
    Init {
        /// Remove the hook
        #[arg(long)]
        remove: bool,
    },
    /// Have systemd or launchd keep the daemon running
    #[command(subcommand)]
    Service(service::ServiceCommand),
}

impl SetupCommand {
    pub fn run(self, session: &mut Session) -> Result<Ending> {
        match self {
            Self::Init { remove } => git_hook::run(session, remove),
            Self::Service(service) => service.run(session),
        }
    }
}

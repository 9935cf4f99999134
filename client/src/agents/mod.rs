//! Nexus inside the agent hosts.

use clap::Subcommand;

use crate::session::Session;
use crate::{Ending, Result};

#[derive(Subcommand)]
pub enum AgentsCommand {}

impl AgentsCommand {
    pub fn run(self, _: &mut Session) -> Result<Ending> {
        match self {}
    }
}

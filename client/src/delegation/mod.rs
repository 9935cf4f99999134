//! Work that is handed to OpenCode, in the foreground or as a job.

use clap::Subcommand;

use crate::session::Session;
use crate::{Ending, Result};

#[derive(Subcommand)]
pub enum DelegationCommand {}

impl DelegationCommand {
    pub fn run(self, _: &mut Session) -> Result<Ending> {
        match self {}
    }
}

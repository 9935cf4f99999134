//! Plans, drift, gates, tasks and the next step.

use clap::Subcommand;

use crate::session::Session;
use crate::{Ending, Result};

#[derive(Subcommand)]
pub enum WorkflowCommand {}

impl WorkflowCommand {
    pub fn run(self, _: &mut Session) -> Result<Ending> {
        match self {}
    }
}

//! The progress log of long work, and its dashboard.

use clap::Subcommand;

use crate::session::Session;
use crate::{Ending, Result};

#[derive(Subcommand)]
pub enum CheckpointsCommand {}

impl CheckpointsCommand {
    pub fn run(self, _: &mut Session) -> Result<Ending> {
        match self {}
    }
}

//! Lessons, concepts, notes, context and instructions.

use clap::Subcommand;

use crate::session::Session;
use crate::{Ending, Result};

#[derive(Subcommand)]
pub enum MemoryCommand {}

impl MemoryCommand {
    pub fn run(self, _: &mut Session) -> Result<Ending> {
        match self {}
    }
}

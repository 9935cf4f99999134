//! The page in the browser.

use clap::Subcommand;

use crate::session::Session;
use crate::{Ending, Result};

#[derive(Subcommand)]
pub enum UiCommand {}

impl UiCommand {
    pub fn run(self, _: &mut Session) -> Result<Ending> {
        match self {}
    }
}

//! The top of the command line. Each group of commands is declared beside its code.

mod examples;
mod manual;

use clap::{Parser, Subcommand};

use self::manual::ManualCommand;

use crate::agents::AgentsCommand;
use crate::checkpoints::CheckpointsCommand;
use crate::daemon::DaemonCommand;
use crate::delegation::DelegationCommand;
use crate::memory::MemoryCommand;
use crate::questions::QuestionCommand;
use crate::session::Globals;
use crate::setup::SetupCommand;
use crate::ui;
use crate::workflow::WorkflowCommand;

/// Says what a change will break, from an import graph that is never stale.
#[derive(Parser)]
#[command(
    name = "nexus",
    version,
    after_help = "Exit codes: 0 success, 1 a check found something, 2 bad input, 3 Nexus itself failed."
)]
pub struct Cli {
    #[command(flatten)]
    pub globals: Globals,
    #[command(subcommand)]
    pub command: Command,
}

impl Cli {
    /// Parses the command line. The examples are added only if help or an error is shown, to keep other runs fast.
    pub fn read() -> Self {
        Self::try_parse().unwrap_or_else(|plain| examples::manual().try_get_matches().err().unwrap_or(plain).exit())
    }
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    #[command(flatten)]
    Question(QuestionCommand),
    #[command(flatten)]
    Workflow(WorkflowCommand),
    #[command(flatten)]
    Memory(MemoryCommand),
    #[command(flatten)]
    Agents(AgentsCommand),
    #[command(flatten)]
    Checkpoints(CheckpointsCommand),
    #[command(flatten)]
    Delegation(DelegationCommand),
    /// Open a live page of the change, the repository, the plan and the lessons
    Ui(ui::Open),
    #[command(flatten)]
    Manual(ManualCommand),
    #[command(flatten)]
    Setup(SetupCommand),
    /// Start, stop or inspect the daemon
    #[command(subcommand)]
    Daemon(DaemonCommand),
}

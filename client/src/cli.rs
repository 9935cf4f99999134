//! The top of the command line. Each group of commands is declared beside its code.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::agents::AgentsCommand;
use crate::checkpoints::CheckpointsCommand;
use crate::daemon::DaemonCommand;
use crate::delegation::DelegationCommand;
use crate::memory::MemoryCommand;
use crate::questions::QuestionCommand;
use crate::setup::SetupCommand;
use crate::ui::UiCommand;
use crate::workflow::WorkflowCommand;

/// Says what a change will break, from an import graph that is never stale.
#[derive(Parser)]
#[command(
    name = "nexus",
    version,
    after_help = "Exit codes: 0 answered, 1 a finding, 2 bad input, 3 Nexus could not work."
)]
pub struct Cli {
    #[command(flatten)]
    pub globals: Globals,
    #[command(subcommand)]
    pub command: Command,
}

impl Cli {
    /// Help is rare, so only a line that does not parse pays for the examples.
    pub fn read() -> Self {
        Self::try_parse().unwrap_or_else(|plain| crate::ui::manual().try_get_matches().err().unwrap_or(plain).exit())
    }
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct Globals {
    /// Work in DIR instead of the current folder
    #[arg(id = "working_dir", short = 'C', global = true, value_name = "DIR")]
    pub dir: Option<PathBuf>,
    /// Print JSON, which is complete unless --limit is given
    #[arg(long, global = true)]
    pub json: bool,
    /// Show at most N entries of each list; 0 shows all
    #[arg(long, global = true, value_name = "N")]
    pub limit: Option<u32>,
    /// Answer from a fresh index, without a daemon
    #[arg(long, global = true, env = "NEXUS_NO_DAEMON", value_parser = clap::builder::FalseyValueParser::new())]
    pub no_daemon: bool,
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
    #[command(flatten)]
    Ui(UiCommand),
    #[command(flatten)]
    Setup(SetupCommand),
    /// Start, stop or inspect the daemon
    #[command(subcommand)]
    Daemon(DaemonCommand),
}

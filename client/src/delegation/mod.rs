//! `nexus exec` and `nexus jobs`: a cheap model in OpenCode edits, and Nexus says what it did.
//!
//! Only the client runs anything. The user's own work is never staged, stashed or reverted.

mod attempt;
mod changes;
mod events;
mod failure;
mod jobs;
mod local;
mod models;
mod opencode;
mod runner;
mod start;

use std::path::PathBuf;

use clap::{Args, Subcommand};

use crate::outcome::{Ending, Result};
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum DelegationCommand {
    /// Have OpenCode carry out a prompt or a plan's task, and print the result as one line of JSON
    #[command(
        after_help = "Exit codes: 0 done, 1 retries used up, 2 any other error, 3 no OpenCode or no free model, 124 timeout."
    )]
    Exec(Box<Exec>),
    /// List, show or cancel what `nexus exec` started
    Jobs {
        #[command(subcommand)]
        command: Option<jobs::JobsCommand>,
    },
}

#[derive(Args)]
pub struct Exec {
    /// What to do; `-` reads it from standard input
    #[arg(short, long, allow_hyphen_values = true, required_unless_present_any = ["task", "list", "save_model"])]
    prompt: Option<String>,
    /// A task of the plan; its scope, criteria, callers and lessons go into the prompt
    #[arg(long, value_name = "ID")]
    task: Option<String>,
    /// The paths, folders or globs that the work should stay in
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    files: Vec<String>,
    /// Continue an earlier job, with the prompt as review feedback; allowed twice for each job
    #[arg(long = "continue", value_name = "JOB", requires = "prompt", conflicts_with_all = ["task", "files", "worktree", "model"])]
    revised: Option<String>,
    /// The folder to work in; the same as -C
    #[arg(short = 'd', long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// PROVIDER/NAME for this run only, or `free` [default: the saved one]
    #[arg(short, long)]
    model: Option<String>,
    /// The OpenCode agent that does the work
    #[arg(short, long, default_value = "build")]
    agent: String,
    /// Where to append the trace [default: .opencode-plugin/trace.jsonl]
    #[arg(long, value_name = "FILE")]
    trace_file: Option<PathBuf>,
    /// How many times to retry after a temporary failure
    #[arg(long, default_value_t = 2, value_name = "N")]
    max_retry: u32,
    /// The time limit of each attempt
    #[arg(short, long, default_value = "300000", value_name = "MS")]
    timeout: std::num::NonZeroU64,
    /// Print the job's id and return; the job outlives the terminal and the daemon
    #[arg(long)]
    background: bool,
    /// Work in a new worktree, on a new branch from HEAD
    #[arg(long)]
    worktree: bool,
    /// Only list the free models, with price and context size
    #[arg(long, conflicts_with_all = ["prompt", "task"])]
    list: bool,
    /// List paid models too
    #[arg(long, requires = "list")]
    all: bool,
    /// Only save the model to use in this repository
    #[arg(long, value_name = "ID", conflicts_with_all = ["prompt", "task", "list"])]
    save_model: Option<String>,
}

impl DelegationCommand {
    pub fn run(self, session: &mut Session) -> Result<Ending> {
        match self {
            Self::Exec(exec) => start::exec(session, *exec).or_else(failure::Failure::report),
            Self::Jobs { command } => command.unwrap_or(jobs::JobsCommand::List { all_repos: false }).run(session),
        }
    }
}

//! `nexus checkpoint`.

pub mod caller;
pub mod hook;
mod table;
mod watch;

use clap::Subcommand;
use nexus_api::checkpoints::{Caller, NewCheckpoint, SessionQuery, SessionsQuery};

use crate::outcome::{Ending, Result};
use crate::request::Request;
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum CheckpointsCommand {
    /// Log the progress of long work, and watch it
    #[command(subcommand)]
    Checkpoint(CheckpointCommand),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum CheckpointCommand {
    /// Log a finished step and the next one, in three words each
    Add {
        /// The step that is finished; repeat the previous checkpoint's NEXT
        #[arg(required_unless_present = "done_flag")]
        done: Option<String>,
        /// The step that you start next
        #[arg(required_unless_present = "next_flag")]
        next: Option<String>,
        /// DONE, as a flag
        #[arg(long = "done", value_name = "DONE", conflicts_with = "done")]
        done_flag: Option<String>,
        /// NEXT, as a flag
        #[arg(long = "next", value_name = "NEXT", conflicts_with = "next")]
        next_flag: Option<String>,
        /// The step failed, and NEXT is the correction
        #[arg(long, alias = "step-failed")]
        failed: bool,
        /// This is the session's last checkpoint
        #[arg(long, alias = "close-session")]
        close: bool,
        /// The session's id [default: the host's, if it gives one to commands]
        #[arg(long, value_name = "ID")]
        session: Option<String>,
        /// The role that logs this checkpoint
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
        /// What the session is about
        #[arg(long)]
        title: Option<String>,
        /// The input tokens of the previous step
        #[arg(long, value_name = "N")]
        input_tokens: Option<u64>,
    },
    /// List the sessions that have logged checkpoints, with their ids
    List {
        /// List the sessions of every registered repository
        #[arg(long)]
        all_repos: bool,
    },
    /// Show sessions and jobs live; `v` shows old ones, Ctrl-C quits
    #[command(
        after_help = "CP is the number of checkpoints. C/W/3 gives three percentages: checkpoints that continue the one before, \
                      steps that worked, and labels of three words."
    )]
    Watch(watch::Watch),
    /// Show the state, latest checkpoint and metrics of one session
    Inspect {
        /// The path of its log, or its id
        session: String,
    },
}

impl CheckpointsCommand {
    pub fn run(self, session: &mut Session) -> Result<Ending> {
        let Self::Checkpoint(command) = self;
        let request = match command {
            CheckpointCommand::Add {
                done,
                next,
                done_flag,
                next_flag,
                failed,
                close,
                session,
                agent,
                title,
                input_tokens,
            } => {
                let caller = Caller {
                    session: session.or_else(caller::from_environment),
                    agent,
                    title,
                    input_tokens,
                    input_limit: None,
                };
                let [done, next] = [done.or(done_flag), next.or(next_flag)].map(Option::unwrap_or_default);
                Request::post("/checkpoints").with_body(&NewCheckpoint {
                    done,
                    next,
                    step_failed: failed,
                    close_session: close,
                    caller,
                })
            }
            CheckpointCommand::List { all_repos } => Request::get("/sessions").with(&SessionsQuery { all_repos }),
            CheckpointCommand::Watch(watch) => return watch.run(session),
            CheckpointCommand::Inspect { session: typed } => {
                // A log may be another repository's.
                let log = session.dir.join(&typed);
                let name = log.file_name().filter(|_| log.is_file()).map(|name| name.to_string_lossy().into_owned());
                session.dir = log.parent().filter(|_| name.is_some()).unwrap_or(&session.dir).to_owned();
                Request::get("/sessions/entry").with(&SessionQuery { session: name.unwrap_or(typed) })
            }
        };
        session.show(request, None).map(|_| Ending::Answered)
    }
}

//! `nexus`: the command line. It knows no grammar, git library or database; it asks `nexusd`.
//!
//! Results go to stdout and all else to stderr. The exit code is chosen here and nowhere else.

mod agents;
mod checkpoints;
mod children;
mod cli;
mod connect;
mod daemon;
mod delegation;
mod memory;
mod outcome;
mod questions;
mod request;
mod session;
mod setup;
mod system;
mod terminal;
mod ui;
mod workflow;

use std::process::ExitCode;

use self::cli::{Cli, Command};
use self::outcome::{Ending, Result};
use self::session::Session;

pub fn main() -> ExitCode {
    let Cli { globals, command } = Cli::read();
    let session = match &command {
        Command::Ui(_) if globals.no_daemon => Err(ui::needs_daemon()),
        _ => Session::new(globals),
    };
    match session.and_then(|mut session| run(&mut session, command)) {
        Ok(Ending::Answered) => ExitCode::SUCCESS,
        Ok(Ending::Found) => ExitCode::from(1),
        Ok(Ending::Code(code)) => ExitCode::from(code),
        Err(problem) => {
            terminal::print_error(&problem);
            ExitCode::from(if problem.is_bad_input() { 2 } else { 3 })
        }
    }
}

fn run(session: &mut Session, command: Command) -> Result<Ending> {
    match command {
        Command::Question(question) => question.run(session),
        Command::Workflow(workflow) => workflow.run(session),
        Command::Memory(memory) => memory.run(session),
        Command::Agents(agents) => agents.run(session),
        Command::Checkpoints(checkpoints) => checkpoints.run(session),
        Command::Delegation(delegation) => delegation.run(session),
        Command::Ui(ui) => ui.run(session),
        Command::Manual(manual) => manual.run(session),
        Command::Setup(setup) => setup.run(session),
        Command::Daemon(daemon) => daemon.run(session),
    }
}

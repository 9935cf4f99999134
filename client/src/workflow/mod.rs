//! Plans, drift, gates, tasks and the next step.
//!
//! The daemon decides and records. Whatever runs a command or moves a branch happens here.

mod ending;
mod finish;
mod gates;
mod git;
mod merge;
mod plan;
mod process;
mod pull_request;
mod records;
mod start;
mod task;

use clap::Subcommand;
use nexus_api::Format;
use nexus_api::render::{Page, Render};
use nexus_api::workflow::{ReconcileQuery, WhichTask};
use serde::Serialize;

use crate::outcome::{Ending, Result};
use crate::questions::{Threshold, by_findings};
use crate::request::Request;
use crate::session::Session;
use crate::terminal::is_attended;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum WorkflowCommand {
    /// Show the plan's next step, and the command for it
    Next {
        /// Show the next step of this task instead
        task: Option<String>,
    },
    /// Write, check, hand over or end a plan
    #[command(subcommand)]
    Plan(plan::PlanCommand),
    /// Start a task, check it, and decide what becomes of its branch
    #[command(subcommand)]
    Task(task::TaskCommand),
    /// Run a task's gates, the commands that must pass before it is done, and record the results
    #[command(subcommand)]
    Gates(gates::GatesCommand),
    /// Show how the code that the plan cites (its anchors) has changed since the plan was written
    Drift {
        /// A task's number, id or slug [default: all]
        task: Option<String>,
        #[command(flatten)]
        threshold: Threshold,
    },
    /// Update the plan to match the code, and list what needs your judgement
    Reconcile {
        /// Update the plan's references to code that has only moved
        #[arg(long)]
        fix: bool,
        /// Also update its references to code that has changed, once you have reviewed that code
        #[arg(long)]
        accept: bool,
    },
    /// Check the documentation against the code
    #[command(subcommand)]
    Docs(DocsCommand),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum DocsCommand {
    /// List the pages that cite changed or removed code, and the modules with no page
    Status,
}

impl WorkflowCommand {
    pub fn run(self, session: &mut Session) -> Result<Ending> {
        match self {
            Self::Next { task } => session.answer(Request::get("/next").with(&WhichTask { task })),
            Self::Plan(plan) => plan.run(session),
            Self::Task(task) => task.run(session),
            Self::Gates(gates) => gates.run(session),
            Self::Drift { task, threshold } => {
                session.show(Request::get("/drift").with(&WhichTask { task }), None).map(|it| threshold.ending(it))
            }
            Self::Reconcile { fix, accept } => {
                session.answer(Request::post("/reconcile").with(&ReconcileQuery { fix, accept }))
            }
            Self::Docs(DocsCommand::Status) => session.answer(Request::get("/docs/status")),
        }
    }
}

impl Session {
    /// Prints an answer, and ends with 1 if it has findings.
    fn answer(&mut self, request: Request) -> Result<Ending> {
        self.show(request, None).map(by_findings)
    }

    fn present(&self, report: &(impl Render + Serialize)) -> Result<Ending> {
        self.report_styled(report, &Page::text(false, |page| report.write(page)))
    }
}

fn as_text(report: &impl Render) -> String {
    report.render(Format::Text, false).unwrap_or_default()
}

/// Asks a yes-or-no question at the terminal. Without a terminal, the answer is no.
fn confirm(question: &str) -> bool {
    let mut answer = String::new();
    if is_attended() {
        eprint!("{question} [y/N] ");
        let _ = std::io::stdin().read_line(&mut answer);
    }
    matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}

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
    /// Give the one next step of the plan, and its command
    Next {
        /// The next step of this task instead
        task: Option<String>,
    },
    /// Write, check, hand over or end a plan
    #[command(subcommand)]
    Plan(plan::PlanCommand),
    /// Start a task, check it, and decide what becomes of its branch
    #[command(subcommand)]
    Task(task::TaskCommand),
    /// Run a task's checks, and keep the results as evidence
    #[command(subcommand)]
    Gates(gates::GatesCommand),
    /// Follow the code that the plan cites from the plan's commit to the working tree
    Drift {
        /// A task's number, id or slug [default: all]
        task: Option<String>,
        #[command(flatten)]
        threshold: Threshold,
    },
    /// Bring the plan level with the code, and list what needs judgement
    Reconcile {
        /// Rewrite the anchors that moved
        #[arg(long)]
        fix: bool,
        /// Also take changed code as the new evidence, once you have judged it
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

/// Asks a person at a terminal. Anyone else has said no.
fn confirm(question: &str) -> bool {
    let mut answer = String::new();
    if is_attended() {
        eprint!("{question} [y/N] ");
        let _ = std::io::stdin().read_line(&mut answer);
    }
    matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}

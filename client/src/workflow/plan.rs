//! `nexus plan`.

use clap::Subcommand;
use nexus_api::workflow::*;

use super::ending;
use crate::outcome::{Ending, Result};
use crate::request::Request;
use crate::session::Session;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum PlanCommand {
    /// Create an empty plan that records the current commit and the detected build and test commands
    New {
        name: String,
        /// What is true when the plan is done
        #[arg(long, value_name = "TEXT")]
        goal: Option<String>,
        /// Use plans/NAME/ with a file for each phase, not .opencode/plans/PLAN.md
        #[arg(long)]
        phased: bool,
    },
    /// List the open and the archived plans
    List,
    /// List the tasks with their status, or show one task in full
    Show {
        /// A task's number, id or slug
        task: Option<String>,
    },
    /// Check the open tasks; exit 1 if there are errors
    Lint,
    /// Show which open tasks can run side by side
    Waves,
    /// Record the user's choices for this plan
    #[command(arg_required_else_help = true)]
    Set {
        /// isolated: each task starts from the base; stacked: from the task before
        #[arg(long, value_name = "POLICY")]
        branches: Option<BranchPolicy>,
        /// checkpoint: pause after each task; continuous: keep its branch and go on
        #[arg(long)]
        mode: Option<ExecutionMode>,
        /// The branch that tasks start from and are merged into
        #[arg(long, value_name = "BRANCH")]
        base: Option<String>,
        /// The plan to work on, where several are open
        #[arg(long = "use", value_name = "NAME")]
        plan: Option<String>,
    },
    /// Write a note for the next session; progress, files and gates are filled in
    Handover {
        #[arg(long, value_name = "TEXT")]
        summary: Option<String>,
        /// May be repeated
        #[arg(long, value_name = "TEXT")]
        decision: Vec<String>,
        /// A step for the next session; may be repeated
        #[arg(long, value_name = "TEXT")]
        next: Vec<String>,
    },
    /// Show what a new session needs to continue the plan; changes nothing
    Resume,
    /// Reconcile a last time, delete merged branches, and archive the plan
    Finish {
        /// Only say what this would do
        #[arg(long)]
        dry_run: bool,
        /// Also delete discarded and squash-merged branches; ask the user first
        #[arg(long)]
        force: bool,
        /// End the plan although tasks are open
        #[arg(long)]
        abandon: bool,
    },
}

impl PlanCommand {
    pub fn run(self, session: &mut Session) -> Result<Ending> {
        let request =
            match self {
                Self::New { name, goal, phased } => Request::post("/plan").with_body(&NewPlan { name, goal, phased }),
                Self::List => Request::get("/plans"),
                Self::Show { task } => Request::get("/plan").with(&WhichTask { task }),
                Self::Lint => Request::get("/plan/lint"),
                Self::Waves => Request::get("/plan/waves"),
                Self::Set { branches, mode, base, plan } => Request::post("/plan/choices").with_body(&PlanChoices {
                    branch_policy: branches,
                    execution_mode: mode,
                    base,
                    plan,
                }),
                Self::Handover { summary, decision, next } => Request::post("/plan/handovers")
                    .with_body(&NewHandover { summary, decisions: decision, next_steps: next }),
                Self::Resume => Request::get("/plan/resumption"),
                Self::Finish { dry_run: true, force, abandon } => {
                    return ending::preview(session, &PlanEnd { abandon, force });
                }
                Self::Finish { force, abandon, .. } => return ending::finish(session, &PlanEnd { abandon, force }),
            };
        session.answer(request)
    }
}

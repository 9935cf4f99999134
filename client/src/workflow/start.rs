//! `nexus task start`.

use std::path::PathBuf;

use clap::Args;
use nexus_api::workflow::{BranchOrders, GateState, GatesQuery, Receipt, StartQuery, Started};

use super::gates::{Outcome, Runner, UNCONFIRMED};
use super::git::Checkout;
use crate::outcome::{Ending, Result};
use crate::request::Request;
use crate::session::Session;

#[derive(Args)]
pub struct Start {
    /// A task's number, id or slug [default: the next task]
    task: Option<String>,
    /// Start from the unmerged branch that the task depends on
    #[arg(long)]
    stack: bool,
    /// Check the branch out in a new work tree at DIR, and run the `setup` command there
    #[arg(long, value_name = "DIR")]
    worktree: Option<PathBuf>,
    /// Unblock the task, and reset its count of failed reviews
    #[arg(long)]
    retry: bool,
    /// Start in spite of drift, open dependencies or uncommitted changes
    #[arg(long)]
    force: bool,
    /// Skip the baseline; a failure that the base branch already has will then block the task too
    #[arg(long)]
    no_baseline: bool,
}

impl Start {
    pub fn run(self, session: &mut Session) -> Result<Ending> {
        let Self { task, stack, worktree, retry, force, no_baseline } = self;
        let worktree = worktree.map(|dir| session.dir.join(dir).display().to_string());
        let query = StartQuery { task, stack, retry, force, worktree: worktree.clone() };
        let orders: BranchOrders = session.consult(Request::get("/task/start").with(&query))?;
        let (here, branch) = (Checkout(&orders.checkout.root), orders.branch.as_deref().unwrap_or_default());
        match (worktree.as_deref(), orders.start_point.as_deref()) {
            _ if orders.worktree.is_some() => {}
            (Some(dir), Some(start)) => {
                here.git(&["worktree", "add", "--quiet", "--no-track", "-b", branch, dir, start])?;
            }
            (Some(dir), None) => {
                here.worktree_of(branch)?;
                here.git(&["worktree", "add", "--quiet", dir, branch])?;
            }
            (None, start) => session.switch(&orders.checkout, branch, start)?,
        }
        session.dir = here.0.into();
        let started = Started {
            task: orders.task.clone(),
            branch: branch.into(),
            parent: orders.parent.clone(),
            retry,
            new_worktree: worktree.is_some() && orders.worktree.is_none(),
        };
        let mut receipt: Receipt = session.consult(Request::post("/task/start").with_body(&started))?;
        if let Some(own) = here.worktree_of(branch)?.filter(|_| !no_baseline)
            && let Some(interrupted) = session.within(&own, |session| record_baseline(session, &mut receipt))?
        {
            return Ok(interrupted);
        }
        session.present(&receipt)
    }
}

/// Runs the baseline unless this code has a record already, and adds the outcome to the receipt.
fn record_baseline(session: &mut Session, receipt: &mut Receipt) -> Result<Option<Ending>> {
    let query = GatesQuery { task: None, baseline: true, missing: true };
    match (Runner { query, timeout: None, is_agreed: false }).run(session) {
        Ok(Outcome::Interrupted(ending)) => return Ok(Some(ending)),
        Ok(Outcome::NothingToRun) => {}
        Ok(Outcome::Recorded(report)) => {
            for failed in report.gates.iter().filter(|gate| gate.state == GateState::Failed) {
                receipt.details.push(format!("fails before any change: {} ({})", failed.gate, failed.reason));
            }
        }
        Err(problem) if problem.has_code(UNCONFIRMED) => {
            let advice = "if the user agrees, run `nexus gates run --baseline --yes` on its branch before any edit";
            receipt.details.push(format!("{}; {advice}", problem.detail));
        }
        Err(problem) => return Err(problem),
    }
    Ok(None)
}

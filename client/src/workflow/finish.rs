//! `nexus task finish`: what becomes of a task's branch.

use std::process::Command;

use clap::Args;
use nexus_api::Problem;
use nexus_api::workflow::{BranchOrders, Disposition, FinishQuery, GateOrders, GatesReport, Receipt, short};

use super::git::Checkout;
use super::{confirm, gates};
use crate::request::Request;
use crate::session::Session;
use crate::system::output_of;
use crate::{Ending, Result};

#[derive(Args)]
#[command(group = clap::ArgGroup::new("choice").required(true))]
pub struct Finish {
    /// A task's number, id or slug [default: the current task]
    task: Option<String>,
    /// Merge it into the base; if that has moved on, only once the gates pass on the result
    #[arg(long, group = "choice")]
    merge: bool,
    /// Push it, and open a pull request if `gh` is installed
    #[arg(long, group = "choice")]
    pr: bool,
    /// Leave it as it is
    #[arg(long, group = "choice")]
    keep: bool,
    /// Give the task up
    #[arg(long, group = "choice")]
    discard: bool,
    /// The user agrees to deleting the discarded branch, or to gates that came in someone else's commit
    #[arg(long)]
    yes: bool,
}

impl Finish {
    pub fn run(self, session: &mut Session) -> Result<Ending> {
        let chosen = [
            (self.merge, Disposition::Merged),
            (self.pr, Disposition::PrPending),
            (self.discard, Disposition::Discarded),
        ];
        let disposition = chosen.into_iter().find(|(is_chosen, _)| *is_chosen).map_or(Disposition::Kept, |(_, it)| it);
        let mut orders: BranchOrders =
            session.consult(Request::get("/task/finish").with(&FinishQuery { task: self.task, disposition }))?;
        if let Some(gates) = &mut orders.gates {
            gates.root = orders.checkout.base_worktree.as_ref().unwrap_or(&gates.root).clone();
            eprintln!("{} has moved on, so the gates run again on the result of the merge.", orders.checkout.base);
            gates::require_consent(gates, self.yes)?;
        }
        let (from, here) = (&orders.checkout, Checkout(&orders.checkout.root));
        let (branch, mut details) = (orders.branch.as_deref().unwrap_or_default(), Vec::new());
        let record = |what: &str| format!("[{}] Record the task as {what}", orders.task);
        session.dir = here.0.into();
        if let Some(dir) = orders.worktree.as_deref().filter(|_| from.is_plan_shared && !self.discard) {
            Checkout(dir).commit_records(&from.records, &record("done"))?;
        }
        let may_leave = orders.branch.is_some() && orders.branch == from.branch && from.base_worktree.is_none();
        match disposition {
            Disposition::Merged => {
                if let Some(refusal) = merge(session, &orders, branch)? {
                    return Ok(refusal);
                }
                details.extend(orders.gates.is_some().then(|| "its gates pass on the result".into()));
            }
            Disposition::PrPending => details.push(publish(&orders, branch)?),
            Disposition::Discarded if may_leave => {
                _ = here.carrying(&from.records, || here.git(&["switch", "--quiet", &from.base]))?
            }
            _ => {}
        }
        let on_base = from.base_worktree.as_deref().or(may_leave.then_some(here.0));
        if let Some(dir) = on_base.filter(|_| (self.keep || self.pr) && !orders.is_stacked) {
            if may_leave {
                here.switch(from, &[&from.base])?;
            }
            for (file, unedited) in &orders.unedited {
                details.extend(Checkout(dir).carry_edits(file, unedited, branch)?);
            }
        }
        let query = FinishQuery { task: Some(orders.task.clone()), disposition };
        let mut receipt: Receipt = session.consult(Request::post("/task/finish").with(&query))?;
        if self.merge {
            Checkout(from.base_worktree.as_deref().unwrap_or(here.0))
                .commit_records(&from.records, &record("merged"))?;
        } else if self.discard && orders.branch.is_some() {
            details.push(delete(&orders, branch, self.yes, may_leave)?);
        }
        receipt.details.append(&mut details);
        session.present(&receipt)
    }
}

/// Returns how the command ends if the gates stop the merge.
fn merge(session: &mut Session, orders: &BranchOrders, branch: &str) -> Result<Option<Ending>> {
    let from = &orders.checkout;
    let target = Checkout(from.base_worktree.as_deref().unwrap_or(&from.root));
    let message = format!("[{}] Merge: {}", orders.task, orders.title);
    let must_switch = from.base_worktree.is_none();
    let mut merge = || {
        if from.is_plan_shared && !must_switch {
            target.commit_records(&from.records, "Update the plan")?;
        } else if from.is_plan_shared {
            target.switch(from, &[&from.base])?;
        } else if must_switch {
            target.git(&["switch", "--quiet", &from.base])?;
        }
        let join = || target.merge(branch, &message, &from.records);
        let outcome = match &orders.gates {
            Some(gates) => target.on_trial(&from.base, || join().and_then(|()| judge(session, orders, gates))),
            None => join().map(|()| None),
        };
        if let Some(former) = from.branch.as_ref().filter(|_| must_switch && !matches!(outcome, Ok(None))) {
            let _ = target.git(&["switch", "--quiet", former]);
        }
        outcome
    };
    if from.is_plan_shared { merge() } else { target.carrying(&from.records, merge) }
}

/// Runs the gates on a trial merge. Returns how the command ends unless they hold.
fn judge(session: &mut Session, orders: &BranchOrders, gates: &GateOrders) -> Result<Option<Ending>> {
    let runs = match gates::run_all(session, gates)? {
        Ok(runs) => runs,
        Err(interrupted) => return Ok(Some(interrupted)),
    };
    let report: GatesReport = session.consult(Request::post("/gates/verdicts").with_body(&runs))?;
    if report.holds {
        return Ok(None);
    }
    let BranchOrders { task, checkout, .. } = orders;
    let failed = report.gates.iter().filter(|it| !it.state.holds());
    let advice = format!("rebase its branch on {}, and put that right; `nexus next` goes on from there", checkout.base);
    session.present(&Receipt {
        summary: format!("{task} is not merged: its gates fail together with what {} has gained.", checkout.base),
        refused: true,
        details: failed.map(|it| format!("{} ({})", it.gate, it.reason)).chain([advice]).collect(),
        ..Receipt::default()
    })?;
    Ok(Some(Ending::Found))
}

fn publish(orders: &BranchOrders, branch: &str) -> Result<String> {
    let here = Checkout(&orders.checkout.root);
    let remotes = here.git(&["remote"])?;
    let remote = remotes.lines().find(|name| *name == "origin").or(remotes.lines().next());
    let remote = remote.ok_or_else(|| {
        Problem::bad_input("no-remote", "there is no remote to push to")
            .hint("add one with `git remote add origin URL`, or use --merge or --keep")
    })?;
    here.git(&["push", "--quiet", "--set-upstream", remote, branch])?;
    let mut gh = Command::new("gh");
    gh.current_dir(here.0).args(["pr", "create", "--base", &orders.parent, "--head", branch]);
    gh.arg(format!("--title=[{}] {}", orders.task, orders.title));
    gh.arg(format!("--body={}", orders.description.as_deref().unwrap_or_default()));
    Ok(match output_of(&mut gh).map_err(|cause| cause.split_whitespace().collect::<Vec<_>>().join(" ")) {
        Ok(address) => format!("pushed {branch} and opened {address}"),
        Err(cause) if cause.contains("already exists") => format!("pushed {branch}; {cause}"),
        Err(cause) => format!("pushed {branch} to {remote}; open the pull request yourself ({cause})"),
    })
}

fn delete(orders: &BranchOrders, branch: &str, is_agreed: bool, has_left: bool) -> Result<String> {
    let here = Checkout(&orders.checkout.root);
    let tip = here.git(&["rev-parse", &format!("refs/heads/{branch}")])?;
    let commits =
        here.git(&["log", "--format=  %h %s", &tip, "--not", &format!("--exclude={branch}"), "--branches", "--"])?;
    if let Some(dir) = orders.worktree.as_ref().filter(|_| !has_left) {
        return Ok(format!(
            "{branch} is kept, since {dir} has it checked out; `nexus plan finish --force` deletes both"
        ));
    }
    match commits.as_str() {
        "" => eprintln!("Deleting {branch} drops no commit, since other branches hold all that it has."),
        commits => eprintln!("Deleting {branch} drops these commits:\n{commits}"),
    }
    if !is_agreed && !confirm("Delete it?") {
        return Ok(format!("{branch} is kept; with the user's word, add --yes to delete it"));
    }
    here.git(&["branch", "--quiet", "-D", branch])?;
    Ok(format!("deleted {branch}; `git branch {branch} {}` brings it back", short(&tip)))
}

//! `nexus task finish`: what becomes of a task's branch.

use clap::Args;
use nexus_api::render::printable;
use nexus_api::workflow::{BranchOrders, Disposition, FinishQuery, GateReport, GatesQuery, Receipt, short};

use super::gates::{Outcome, Runner};
use super::git::Checkout;
use super::records::{Uncommitted, require_local_base};
use super::{confirm, merge};
use crate::outcome::{Ending, Result};
use crate::request::Request;
use crate::session::Session;
use crate::terminal::is_attended;

#[derive(Args)]
#[command(group = clap::ArgGroup::new("choice").required(true))]
pub struct Finish {
    /// A task's number, id or slug [default: the current task]
    task: Option<String>,
    /// Merge it into the base, once its gates and the baseline pass on the result
    #[arg(long, group = "choice")]
    merge: bool,
    /// Push it once its gates and the baseline pass, and open a pull request if `gh` is installed
    #[arg(long, group = "choice")]
    pr: bool,
    /// Keep the branch without merging it
    #[arg(long, group = "choice")]
    keep: bool,
    /// Give the task up and delete its branch; without --yes, only show what that would drop
    #[arg(long, group = "choice")]
    discard: bool,
    /// Confirm that the user agrees to discard the task, to push unpushed commits of the base, or to run gates that someone else committed
    #[arg(long)]
    yes: bool,
}

/// The task that is being finished.
pub struct Task {
    query: FinishQuery,
    pub is_agreed: bool,
}

pub enum Progress {
    Continuing,
    Finished,
    /// The command stopped early, and has already printed the reason.
    Stopped(Ending),
}

impl Finish {
    pub fn run(self, session: &mut Session) -> Result<Ending> {
        let disposition = match self {
            Self { merge: true, .. } => Disposition::Merged,
            Self { pr: true, .. } => Disposition::PrPending,
            Self { discard: true, .. } => Disposition::Discarded,
            _ => Disposition::Kept,
        };
        let mut task = Task { query: FinishQuery { task: self.task, disposition }, is_agreed: self.yes };
        let orders = task.orders(session)?;
        task.query.task = Some(orders.task.clone());
        session.dir = orders.checkout.root.as_str().into();
        match disposition {
            Disposition::Merged => task.merge(session, &orders),
            Disposition::PrPending => task.publish(session, orders),
            Disposition::Kept => task.keep(session, &orders),
            Disposition::Discarded => task.discard(session, &orders),
        }
    }
}

impl Task {
    pub fn orders(&self, session: &mut Session) -> Result<BranchOrders> {
        session.consult(Request::get("/task/finish").with(&self.query))
    }

    fn record(&self, session: &mut Session) -> Result<Receipt> {
        session.consult(Request::post("/task/finish").with(&self.query))
    }

    /// Commits the records (the plan, lessons and concepts) in the task's own checkout, if it has one. Returns whether
    /// there were any.
    pub fn commit_records(
        &self,
        session: &mut Session,
        orders: &BranchOrders,
        is_chosen: impl Fn(&Uncommitted) -> bool,
    ) -> Result<bool> {
        let Some(dir) = &orders.worktree else { return Ok(false) };
        let message = format!("[{}] Update the plan", orders.task);
        session.commit_records(Checkout(dir), &orders.checkout.records, &message, is_chosen)
    }

    /// Runs the gates that have no result for the files of the task's own checkout.
    pub fn run_gates(&self, session: &mut Session, own: Checkout) -> Result<Progress> {
        let query = GatesQuery { task: self.query.task.clone(), baseline: false, missing: true };
        let runner = Runner { query, timeout: None, is_agreed: self.is_agreed };
        let report = match session.within(own.0, |session| runner.run(session))? {
            Outcome::Interrupted(ending) => return Ok(Progress::Stopped(ending)),
            Outcome::Recorded(report) if !report.holds => report,
            Outcome::Recorded(_) | Outcome::NothingToRun => return Ok(Progress::Continuing),
        };
        let id = report.task.clone().unwrap_or_default();
        let outcome = if self.query.disposition == Disposition::Merged { "merged" } else { "pushed" };
        let failed = report.gates.iter().filter(|gate| !gate.state.holds());
        session.present(&Receipt {
            summary: format!("{id} is not {outcome}: its gates do not pass on the files that would be {outcome}."),
            refused: true,
            details: failed.flat_map(GateReport::lines).collect(),
            next: report.next,
            ..Receipt::default()
        })?;
        Ok(Progress::Stopped(Ending::Found))
    }

    fn merge(&self, session: &mut Session, first: &BranchOrders) -> Result<Ending> {
        let here = Checkout(&first.checkout.root);
        let _lock = here.lock_repository()?;
        if let Progress::Stopped(ending) = merge::merge(session, self)? {
            return Ok(ending);
        }
        let orders = self.orders(session)?;
        if orders.can_leave {
            session.switch(&orders.checkout, &orders.checkout.base, None)?;
        }
        let receipt = self.record(session)?;
        // If the task's branch had a plan without this task, it was only just marked as done. Commit that.
        if let Some(dir) = here.worktree_of(&orders.checkout.base)? {
            session.commit_records(Checkout(&dir), &orders.checkout.records, "Update the plan", |_| true)?;
        }
        session.present(&receipt)
    }

    fn keep(&self, session: &mut Session, orders: &BranchOrders) -> Result<Ending> {
        self.commit_records(session, orders, |file| file.is_tracked)?;
        self.leave(session, orders, Vec::new())
    }

    /// Records the user's choice, and switches to the base branch unless that would remove records from the disk.
    pub fn leave(&self, session: &mut Session, orders: &BranchOrders, mut details: Vec<String>) -> Result<Ending> {
        let (state, here) = (&orders.checkout, Checkout(&orders.checkout.root));
        let mut receipt = self.record(session)?;
        if orders.can_leave && !orders.is_stacked {
            require_local_base(state)?;
            if session.missing_records(&here.tip_of(&state.base)?, &here.commit_of("HEAD")?)?.is_empty() {
                session.switch(state, &state.base, None)?;
                receipt = self.record(session)?;
            } else {
                details.push(format!(
                    "its branch stays checked out, since {} lacks its plan edits or lessons; they are carried to the next task's branch",
                    state.base
                ));
            }
        }
        receipt.details.append(&mut details);
        session.present(&receipt)
    }

    fn discard(&self, session: &mut Session, orders: &BranchOrders) -> Result<Ending> {
        let (state, here) = (&orders.checkout, Checkout(&orders.checkout.root));
        let preview = discard_preview(orders)?;
        if self.is_agreed || is_attended() {
            eprintln!("{}", preview.join("\n"));
        }
        if !self.is_agreed && !confirm("Discard it?") {
            let summary = format!("Nothing was changed. If the user agrees, add --yes to discard {}.", orders.task);
            session.present(&Receipt { summary, refused: true, details: preview, ..Receipt::default() })?;
            return Ok(Ending::Found);
        }
        let _lock = here.lock_repository()?;
        let orders = self.orders(session)?;
        let Some(branch) = &orders.branch else {
            let receipt = self.record(session)?;
            return session.present(&receipt);
        };
        require_local_base(state)?;
        if orders.can_leave {
            session.switch(&orders.checkout, &state.base, None)?;
        } else {
            self.commit_records(session, &orders, |file| {
                file.is_tracked || orders.worktree.as_ref() != Some(&state.home)
            })?;
            session.carry_records(state, &state.base, &here.tip_of(branch)?)?;
        }
        let mut receipt = self.record(session)?;
        if let Some(dir) = here.worktree_of(branch)? {
            receipt.details.push(format!(
                "{branch} is kept, since {dir} has it checked out; `nexus plan finish --force` deletes both"
            ));
        } else {
            let tip = here.tip_of(branch)?;
            here.git(&["branch", "--quiet", "-D", branch])?;
            receipt.details.push(format!("deleted {branch}; `git branch {branch} {}` brings it back", short(&tip)));
        }
        session.present(&receipt)
    }
}

fn discard_preview(orders: &BranchOrders) -> Result<Vec<String>> {
    let Some(branch) = &orders.branch else { return Ok(vec![format!("{} has no branch.", orders.task)]) };
    let (tip, others) = (format!("refs/heads/{branch}"), format!("--exclude={branch}"));
    let commits = Checkout(&orders.checkout.root).git(&[
        "log",
        "--format=  %h %s",
        &tip,
        "--not",
        &others,
        "--branches",
        "--",
    ])?;
    if commits.is_empty() {
        return Ok(vec![format!("Deleting {branch} drops no commit, since other branches hold all that it has.")]);
    }
    let mut lines = vec![format!("Deleting {branch} drops these commits:")];
    lines.extend(commits.lines().map(|commit| printable(commit).into_owned()));
    lines
        .push(format!("Any plan edits, lessons and concepts in them are committed on {} first.", orders.checkout.base));
    Ok(lines)
}

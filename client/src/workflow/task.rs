//! `nexus task`.

use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::{Args, Subcommand};
use nexus_api::Problem;
use nexus_api::workflow::{
    BranchOrders, Disposition, FinishQuery, HandoffQuery, HandoffRole, Receipt, StartQuery, Started, WhichTask, short,
};
use serde_json::{Value, json};

use super::confirm;
use super::git::Checkout;
use crate::request::Request;
use crate::session::Session;
use crate::setup::output_of;
use crate::{Ending, Result};

const MAX_HANDOFF_BYTES: u64 = 1 << 20;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum TaskCommand {
    /// Make a task's branch, blast report and task file, or go back to its branch
    Start(Start),
    /// List what a task changes; exit 1 if it leaves its scope or holds another task's commits
    Scope {
        /// A task's number, id or slug [default: the current task]
        task: Option<String>,
    },
    /// Record a role's result, bound to the task's criteria and its diff
    Handoff(Handoff),
    /// Mark a task done; exit 1, with reasons, unless its gates and both reviews hold
    Done {
        /// A task's number, id or slug [default: the current task]
        task: Option<String>,
    },
    /// Merge, push, keep or discard a task's branch, as the user has chosen
    Finish(Finish),
}

#[derive(Args)]
pub struct Start {
    /// A task's number, id or slug [default: the next task]
    task: Option<String>,
    /// Start from the unmerged branch that the task depends on
    #[arg(long)]
    stack: bool,
    /// Check the branch out in a new work tree at DIR
    #[arg(long, value_name = "DIR")]
    worktree: Option<PathBuf>,
    /// Clear a block and the count of failed reviews
    #[arg(long)]
    retry: bool,
    /// Start in spite of drift, open dependencies or uncommitted changes
    #[arg(long)]
    force: bool,
}

#[derive(Args)]
pub struct Handoff {
    /// A task's number, id or slug [default: the current task]
    task: Option<String>,
    /// implementer, spec-reviewer or code-reviewer
    #[arg(long)]
    role: HandoffRole,
    /// The implementer's: DONE, DONE_WITH_CONCERNS, BLOCKED or NEEDS_CONTEXT
    #[arg(long, group = "result")]
    status: Option<String>,
    /// A reviewer's: APPROVED, REQUEST_CHANGES, ISOLATION_VIOLATION or BLOCKED
    #[arg(long, group = "result")]
    verdict: Option<String>,
    /// Something to correct, as `PATH:LINE: TEXT`; may be repeated
    #[arg(long, value_name = "TEXT", requires = "result")]
    finding: Vec<String>,
    /// May be repeated
    #[arg(long, value_name = "TEXT", requires = "result", allow_hyphen_values = true)]
    note: Vec<String>,
    /// Read the handoff as JSON from here [default, without a status or verdict: standard input]
    #[arg(long, value_name = "PATH", conflicts_with = "result")]
    file: Option<PathBuf>,
    /// Only print the role's JSON Schema
    #[arg(long)]
    schema: bool,
}

#[derive(Args)]
#[command(group = clap::ArgGroup::new("choice").required(true))]
pub struct Finish {
    /// A task's number, id or slug [default: the current task]
    task: Option<String>,
    /// Merge it into the base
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
    /// The user agrees to deleting the discarded branch
    #[arg(long)]
    yes: bool,
}

impl TaskCommand {
    pub fn run(self, session: &mut Session) -> Result<Ending> {
        match self {
            Self::Start(start) => start.run(session),
            Self::Scope { task } => session.answer(Request::get("/task/scope").with(&WhichTask { task })),
            Self::Handoff(handoff) => handoff.run(session),
            Self::Done { task } => session.answer(Request::post("/task/done").with(&WhichTask { task })),
            Self::Finish(finish) => finish.run(session),
        }
    }
}

impl Start {
    fn run(self, session: &mut Session) -> Result<Ending> {
        let Self { task, stack, worktree, retry, force } = self;
        let query = StartQuery { task, stack, retry, force, apart: worktree.is_some() };
        let orders: BranchOrders = session.consult(Request::get("/task/start").with(&query))?;
        let (here, branch) = (Checkout(&orders.checkout.root), orders.branch.as_deref().unwrap_or_default());
        let worktree = worktree.map(|dir| session.dir.join(dir).display().to_string());
        match (worktree.as_deref(), orders.start_point.as_deref()) {
            _ if orders.worktree.is_some() => {}
            (Some(dir), Some(start)) => {
                _ = here.git(&["worktree", "add", "--quiet", "--no-track", "-b", branch, dir, start])?
            }
            (Some(dir), None) => _ = here.git(&["worktree", "add", "--quiet", dir, branch])?,
            (None, Some(start)) => here.switch(&orders.checkout, &["--no-track", "--create", branch, start])?,
            (None, None) => here.switch(&orders.checkout, &[branch])?,
        }
        // The folder that the command was typed in may not be on the new branch.
        session.dir = here.0.into();
        session.answer(Request::post("/task/start").with_body(&Started {
            task: orders.task,
            branch: branch.into(),
            parent: orders.parent,
            retry,
        }))
    }
}

impl Handoff {
    fn run(self, session: &mut Session) -> Result<Ending> {
        if self.schema {
            let schema = self.role.schema();
            return session.report(&schema, &format!("{schema:#}"));
        }
        let body = match self.status.or(self.verdict) {
            Some(result) => json!({ self.role.results().0: result, "findings": self.finding, "notes": self.note }),
            None => read_json(self.file.filter(|path| path != Path::new("-")).map(|path| session.dir.join(path)))?,
        };
        session.answer(
            Request::post("/task/handoffs").with(&HandoffQuery { task: self.task, role: self.role }).with_body(&body),
        )
    }
}

fn read_json(file: Option<PathBuf>) -> Result<Value> {
    let name = file.as_ref().map_or("standard input".into(), |path| path.display().to_string());
    let refuse = |cause: String| {
        Problem::bad_input("bad-handoff", format!("{name} {cause}"))
            .hint("give one JSON object as --schema describes it, or use --status or --verdict")
    };
    let mut bytes = Vec::new();
    let read = match &file {
        Some(path) => {
            std::fs::File::open(path).and_then(|file| file.take(MAX_HANDOFF_BYTES + 1).read_to_end(&mut bytes))
        }
        None if std::io::stdin().is_terminal() => Ok(0),
        None => std::io::stdin().take(MAX_HANDOFF_BYTES + 1).read_to_end(&mut bytes),
    };
    match read.map_err(|error| refuse(format!("cannot be read: {error}")))? as u64 {
        0 => Err(refuse("is empty".into())),
        length if length > MAX_HANDOFF_BYTES => Err(refuse(format!("is larger than {} MiB", MAX_HANDOFF_BYTES >> 20))),
        _ => serde_json::from_str(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'))
            .map_err(|error| refuse(format!("is not JSON: {error}"))),
    }
}

impl Finish {
    fn run(self, session: &mut Session) -> Result<Ending> {
        let chosen = [
            (self.merge, Disposition::Merged),
            (self.pr, Disposition::PrPending),
            (self.discard, Disposition::Discarded),
        ];
        let disposition = chosen.into_iter().find(|(is_chosen, _)| *is_chosen).map_or(Disposition::Kept, |(_, it)| it);
        let orders: BranchOrders =
            session.consult(Request::get("/task/finish").with(&FinishQuery { task: self.task, disposition }))?;
        let (from, here) = (&orders.checkout, Checkout(&orders.checkout.root));
        let (branch, mut details) = (orders.branch.as_deref().unwrap_or_default(), Vec::new());
        let record = |what: &str| format!("[{}] Record the task as {what}", orders.task);
        session.dir = here.0.into();
        if let Some(dir) = orders.worktree.as_deref().filter(|_| from.is_plan_shared && !self.discard) {
            Checkout(dir).commit_records(&from.records, &record("done"))?;
        }
        let may_leave = orders.branch.is_some() && orders.branch == from.branch && from.base_worktree.is_none();
        match disposition {
            Disposition::Merged => merge(&orders, branch)?,
            Disposition::PrPending => details.push(publish(&orders, branch)?),
            Disposition::Discarded if may_leave => {
                _ = here.carrying(&from.records, || here.git(&["switch", "--quiet", &from.base]))?
            }
            _ => {}
        }
        if may_leave && (self.keep || self.pr) && !orders.is_stacked {
            here.switch(from, &[&from.base])?;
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

fn merge(orders: &BranchOrders, branch: &str) -> Result<()> {
    let from = &orders.checkout;
    let (target, message) = (
        Checkout(from.base_worktree.as_deref().unwrap_or(&from.root)),
        format!("[{}] Merge: {}", orders.task, orders.title),
    );
    let must_switch = from.base_worktree.is_none();
    let merge = || {
        if from.is_plan_shared && !must_switch {
            target.commit_records(&from.records, "Update the plan")?;
        } else if from.is_plan_shared {
            target.switch(from, &[&from.base])?;
        } else if must_switch {
            target.git(&["switch", "--quiet", &from.base])?;
        }
        target.merge(branch, &message, &from.records).inspect_err(|_| {
            let _ = must_switch.then(|| target.git(&["switch", "--quiet", "-"]));
        })
    };
    if from.is_plan_shared { merge() } else { target.carrying(&from.records, merge) }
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
    let (title, body) = (
        format!("--title=[{}] {}", orders.task, orders.title),
        format!("--body={}", orders.description.as_deref().unwrap_or_default()),
    );
    Ok(
        match output_of(Command::new("gh").current_dir(here.0).args([
            "pr",
            "create",
            "--base",
            &orders.parent,
            "--head",
            branch,
            &title,
            &body,
        ])) {
            Ok(address) => format!("pushed {branch} and opened {address}"),
            Err(cause) => format!(
                "pushed {branch} to {remote}; open the pull request yourself ({})",
                cause.lines().next().unwrap_or_default()
            ),
        },
    )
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
    eprintln!("Deleting {branch} drops these commits:\n{}", if commits.is_empty() { "  none" } else { &commits });
    if !is_agreed && !confirm("Delete it?") {
        return Ok(format!("{branch} is kept; with the user's word, add --yes to delete it"));
    }
    here.git(&["branch", "--quiet", "-D", branch])?;
    Ok(format!("deleted {branch}; `git branch {branch} {}` brings it back", short(&tip)))
}

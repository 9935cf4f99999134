//! `nexus plan`.

use std::fs;
use std::io::Write;
use std::path::Path;

use clap::Subcommand;
use nexus_api::workflow::*;

use super::as_text;
use super::git::Checkout;
use crate::request::Request;
use crate::session::Session;
use crate::system::cannot_write;
use crate::{Ending, Result};

const LOGS: &str = ".agent-checkpoints/";

#[derive(Subcommand)]
#[command(defer = true)]
pub enum PlanCommand {
    /// Write a plan's skeleton, stamped with the commit and the detected commands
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
    /// Show the tasks and where they stand, or all of one task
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
    /// Show what a new session needs in order to go on; changes nothing
    Resume,
    /// Reconcile a last time, delete merged branches, and archive the plan
    Finish {
        /// Only list what would be deleted
        #[arg(long)]
        dry_run: bool,
        /// The user agrees to deleting discarded and squashed branches too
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
                Self::Finish { dry_run: true, abandon, .. } => Request::get("/plan/cleanup").with(&PlanEnd { abandon }),
                Self::Finish { force, abandon, .. } => return finish(session, &PlanEnd { abandon }, force),
            };
        session.answer(request)
    }
}

fn finish(session: &mut Session, end: &PlanEnd, force: bool) -> Result<Ending> {
    let cleanup: Cleanup = session.consult(Request::get("/plan/cleanup").with(end))?;
    let (from, here) = (&cleanup.checkout, Checkout(&cleanup.checkout.root));
    eprint!("{}", as_text(&cleanup));
    session.dir = here.0.into();
    let must_leave = from.is_task_branch && from.base_worktree.is_none();
    if must_leave {
        here.switch(from, &[&from.base])?;
    }
    let reconciled: Reconciliation = session.consult(Request::post("/reconcile"))?;
    let regressed = reconciled.graded.iter().filter(|it| it.grade == Grade::Regressed);
    let regressed: Vec<_> = regressed.map(|it| format!("{} is reopened: {}", it.task, it.reason)).collect();
    if !regressed.is_empty() && !end.abandon {
        let summary = format!("The plan {} is not finished:", cleanup.plan);
        return session
            .present(&Receipt {
                summary,
                refused: true,
                details: regressed,
                files: vec![reconciled.report],
                next: reconciled.next,
            })
            .map(|_| Ending::Found);
    }
    let deletions: Vec<_> = cleanup.branches.iter().map(|fate| clean_up(here, fate, force)).collect();
    let mut receipt: Receipt = session.consult(Request::post("/plan/archive").with(end))?;
    receipt.details.extend(deletions.into_iter().chain(reconciled.needs_judgement));
    let is_on_base = must_leave || from.branch.as_ref() == Some(&from.base);
    if from.is_plan_shared
        && is_on_base
        && here.commit_records(&from.records, &format!("Archive the plan {}", cleanup.plan))?
    {
        receipt.details.push(format!("committed the archive on {}", from.base));
    }
    session.present(&receipt)
}

/// Nexus's own files aside, which are in the main checkout or are moved there.
fn first_ignored(here: Checkout, dir: &str) -> Option<String> {
    let listed =
        here.git(&["-C", dir, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory"]).ok()?;
    listed.lines().find(|path| !path.starts_with(".opencode/") && !path.starts_with(LOGS)).map(str::to_owned)
}

/// A session that worked in both checkouts gets one log.
fn move_logs(from: &Path, to: &Path) -> std::io::Result<()> {
    for log in fs::read_dir(from).into_iter().flatten() {
        let (name, source) = log.map(|it| (it.file_name(), it.path()))?;
        let target = to.join(name);
        fs::create_dir_all(to)?;
        if source.extension().is_some_and(|it| it == "jsonl") {
            fs::OpenOptions::new().create(true).append(true).open(target)?.write_all(&fs::read(&source)?)?;
            fs::remove_file(source)?;
        } else if source.is_file() && !target.exists() {
            fs::copy(source, target)?;
        }
    }
    Ok(())
}

fn clean_up(here: Checkout, fate: &BranchFate, force: bool) -> String {
    let BranchFate { branch, commit, worktree, contained, spent } = fate;
    if !spent || !(*contained || force) {
        return format!("kept {branch}, which is not merged");
    }
    if let Some((dir, ignored)) = worktree.as_deref().and_then(|dir| Some((dir, first_ignored(here, dir)?))) {
        return format!(
            "kept {branch}: {dir} holds ignored files such as {ignored}, which `git worktree remove` would delete"
        );
    }
    // Git refuses to remove a work tree with changes in it, and the branch then stays too.
    let removed = worktree.iter().try_for_each(|dir| {
        let logs = Path::new(here.0).join(LOGS);
        move_logs(&Path::new(dir).join(LOGS), &logs).map_err(cannot_write(&logs))?;
        here.git(&["worktree", "remove", dir]).map(drop)
    });
    // `-d` would ask whether HEAD or the upstream has the commits; the base is known to.
    match removed.and_then(|()| here.git(&["branch", "--quiet", "-D", branch])) {
        Ok(_) => format!("deleted {branch}, which was at {}", short(commit)),
        Err(problem) => format!("kept {branch}: {}", problem.detail),
    }
}

//! `nexus task finish --pr`.

use std::process::Command;

use nexus_api::Problem;
use nexus_api::render::{counted, printable};
use nexus_api::workflow::{BranchOrders, Receipt};

use super::confirm;
use super::finish::{Progress, Task};
use super::git::Checkout;
use crate::outcome::{Ending, Result};
use crate::session::Session;
use crate::system::output_of;

impl Task {
    pub fn publish(&self, session: &mut Session, mut orders: BranchOrders) -> Result<Ending> {
        let root = orders.checkout.root.clone();
        let (here, branch) = (Checkout(&root), orders.branch.clone().unwrap_or_default());
        let remotes = here.git(&["remote"])?;
        let remote = remotes.lines().find(|name| *name == "origin").or(remotes.lines().next()).ok_or_else(|| {
            Problem::bad_input("no-remote", "there is no remote to push to")
                .hint("add one with `git remote add origin URL`, or use --merge or --keep")
        })?;
        if let Some(ending) = self.require_consent_to_inherited_commits(session, &orders, remote)? {
            return Ok(ending);
        }
        if orders.worktree.is_none() {
            session.switch(&orders.checkout, &branch, None)?;
            orders = self.orders(session)?;
        }
        // An untracked plan is left out unless the base has it, since pull requests that each added it would conflict.
        self.commit_records(session, &orders, |file| file.is_tracked || orders.checkout.is_plan_shared)?;
        if orders.checked_commit.is_none()
            && let Progress::Stopped(ending) =
                self.run_gates(session, Checkout(orders.worktree.as_ref().unwrap_or(&root)))?
        {
            return Ok(ending);
        }
        let orders = self.orders(session)?;
        if orders.checked_commit != Some(here.tip_of(&branch)?) {
            return Err(Problem::new(
                409,
                "task-moved",
                format!("{branch} changed while its gates ran; nothing was pushed"),
            )
            .hint("run this command again"));
        }
        here.git(&["push", "--quiet", "--set-upstream", remote, &format!("refs/heads/{branch}:refs/heads/{branch}")])?;
        let opened = open_pull_request(&orders, &branch, remote);
        self.leave(session, &orders, vec![opened])
    }

    /// Asks the user before a push that would also publish unpushed code from the branch that the task started from.
    fn require_consent_to_inherited_commits(
        &self,
        session: &mut Session,
        orders: &BranchOrders,
        remote: &str,
    ) -> Result<Option<Ending>> {
        let (here, branch) = (Checkout(&orders.checkout.root), orders.branch.as_deref().unwrap_or_default());
        // A parent that only the remote has holds nothing unpublished.
        let Ok(parent) = here.tip_of(&orders.parent) else { return Ok(None) };
        let (fork, published) =
            (here.git(&["merge-base", &parent, &here.tip_of(branch)?])?, format!("--remotes={remote}"));
        let but_records: Vec<_> =
            orders.checkout.records.iter().map(|folder| format!(":(exclude,literal){folder}")).collect();
        let mut log = vec!["log", "--format=%h %s", &fork, "--not", &published, "--", "."];
        log.extend(but_records.iter().map(String::as_str));
        let commits: Vec<_> = here.git(&log)?.lines().map(|commit| printable(commit).into_owned()).collect();
        let fact = format!(
            "{} of {} with changes to code would be pushed with {}",
            counted(commits.len(), "commit"),
            orders.parent,
            orders.task
        );
        if commits.is_empty() || self.is_agreed || confirm(&format!("{}\n{fact}. Go on?", commits.join("\n"))) {
            return Ok(None);
        }
        let summary =
            format!("Nothing was pushed: {fact}. Push {} first, or add --yes if the user agrees.", orders.parent);
        session.present(&Receipt { summary, refused: true, details: commits, ..Receipt::default() })?;
        Ok(Some(Ending::Found))
    }
}

/// Opens a pull request with `gh`, and returns a line that says how that went.
fn open_pull_request(orders: &BranchOrders, branch: &str, remote: &str) -> String {
    let mut gh = Command::new("gh");
    gh.current_dir(&orders.checkout.root).args(["pr", "create", "--base", &orders.parent, "--head", branch]);
    gh.arg(format!("--title=[{}] {}", orders.task, orders.title));
    gh.arg(format!("--body={}", orders.description.as_deref().unwrap_or_default()));
    match output_of(&mut gh).map_err(|cause| cause.split_whitespace().collect::<Vec<_>>().join(" ")) {
        Ok(address) => format!("pushed {branch} and opened {address}"),
        Err(cause) if cause.contains("already exists") => format!("pushed {branch}; {cause}"),
        Err(cause) => format!("pushed {branch} to {remote}; open the pull request yourself ({cause})"),
    }
}

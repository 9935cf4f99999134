//! Commits Nexus's records (the plan, lessons and concepts), and keeps them on the disk through a change of branch.
//!
//! A record is never taken off the disk to be put back later. The branch that is to be checked out gets the records in
//! a commit first, so git has no reason to remove them.

use std::collections::HashSet;
use std::path::Path;

use nexus_api::Problem;
use nexus_api::workflow::{self, MergeQuery, RecordFiles, RecordMerge};

use super::git::Checkout;
use crate::outcome::Result;
use crate::request::Request;
use crate::session::Session;

/// A record that differs from HEAD.
pub struct Uncommitted {
    pub path: String,
    pub is_tracked: bool,
}

/// The files in the folders of records that differ from HEAD and that git does not ignore.
fn uncommitted(checkout: Checkout, folders: &[String]) -> Result<Vec<Uncommitted>> {
    let diff = |filter| checkout.list(&["diff", "--name-only", "--no-renames", filter, "HEAD"], folders);
    let (mut tracked, deleted) = (diff("--diff-filter=d")?, diff("--diff-filter=D")?);
    // After `git rm --cached` the file is still there, and committing its path would track it again.
    tracked.extend(deleted.into_iter().filter(|path| !Path::new(checkout.0).join(path).exists()));
    let untracked = checkout.list(&["ls-files", "--others", "--exclude-standard"], folders)?;
    let files = |paths: Vec<String>, is_tracked| paths.into_iter().map(move |path| Uncommitted { path, is_tracked });
    Ok(files(tracked, true).chain(files(untracked, false)).collect())
}

/// Refuses if the staged version of a file has lines that are nowhere else, since committing the file would lose them.
fn require_nothing_only_staged(checkout: Checkout, paths: &[String]) -> Result<()> {
    for path in checkout.list(&["diff", "--cached", "--name-only", "--no-renames", "--diff-filter=d"], paths)? {
        let version = |revision: &str| checkout.git(&["show", &format!("{revision}:{path}")]).unwrap_or_default();
        let on_disk = std::fs::read(Path::new(checkout.0).join(&path)).unwrap_or_default();
        let kept = format!("{}\n{}", version("HEAD"), String::from_utf8_lossy(&on_disk));
        let kept: HashSet<_> = kept.lines().map(str::trim_end).collect();
        if version("").lines().any(|line| !kept.contains(line.trim_end())) {
            let detail = format!("the staged version of {path} has lines that the file lacks, and is left alone");
            return Err(Problem::new(409, "staged-record", detail)
                .hint("commit the staged version, or drop it with `git add`, and run this command again"));
        }
    }
    Ok(())
}

impl Session {
    /// Commits the chosen records where they lie, and nothing else. Returns whether there were any.
    pub(super) fn commit_records(
        &mut self,
        checkout: Checkout,
        folders: &[String],
        message: &str,
        is_chosen: impl Fn(&Uncommitted) -> bool,
    ) -> Result<bool> {
        let paths: Vec<_> =
            uncommitted(checkout, folders)?.into_iter().filter(is_chosen).map(|file| file.path).collect();
        if paths.is_empty() {
            return Ok(false);
        }
        let request = Request::post("/plan/records").with_body(&RecordFiles { paths });
        let RecordFiles { paths } = self.within(checkout.0, |session| session.consult(request))?;
        if paths.is_empty() {
            return Ok(false);
        }
        checkout.require_idle()?;
        require_nothing_only_staged(checkout, &paths)?;
        let untracked = checkout.list(&["ls-files", "--others", "--exclude-standard"], &paths)?;
        if !untracked.is_empty() {
            checkout.git_on_paths(&["add"], &untracked)?;
        }
        checkout.git_on_paths(&["commit", "--quiet", "--only", "--message", message], &paths)?;
        Ok(true)
    }

    /// Returns the edits that give the commit `into` the records of `from`. A task is marked done only where its code
    /// is.
    pub(super) fn missing_records(&mut self, into: &str, from: &str) -> Result<RecordMerge> {
        self.consult(Request::get("/plan/merge").with(&MergeQuery {
            into: into.into(),
            from: from.into(),
            carry: true,
        }))
    }

    /// `into` itself, or a commit on top of it that adds the records of `from`.
    fn with_records_of(&mut self, here: Checkout, into: &str, from: &str) -> Result<String> {
        let RecordMerge { edits, conflicts } = self.missing_records(into, from)?;
        if !conflicts.is_empty() {
            let detail = format!("both branches have changed the same lines of {}", conflicts.join(", "));
            return Err(Problem::new(409, "records-conflict", detail)
                .hint("make the two versions agree and commit, then run this command again"));
        }
        if edits.is_empty() {
            return Ok(into.into());
        }
        here.commit_tree(&here.tree_with(into, &edits)?, &[into], "Bring the plan and lessons along")
    }

    /// Gives `branch` the records that the commit `from` has.
    pub(super) fn carry_records(&mut self, state: &workflow::Checkout, branch: &str, from: &str) -> Result<()> {
        let here = Checkout(&state.root);
        loop {
            let tip = here.tip_of(branch)?;
            let carried = self.with_records_of(here, &tip, from)?;
            if carried == tip {
                return Ok(());
            }
            let has_moved = match here.worktree_of(branch)? {
                Some(dir) => self.commit_records_in_the_way(Checkout(&dir), state, &carried, false)?,
                None => false,
            };
            if !has_moved && here.fast_forward(branch, &tip, &carried)? {
                return Ok(());
            }
        }
    }

    /// Commits the records that git would refuse to replace with those of `target`, and on request all that it tracks.
    pub(super) fn commit_records_in_the_way(
        &mut self,
        checkout: Checkout,
        state: &workflow::Checkout,
        target: &str,
        also_tracked: bool,
    ) -> Result<bool> {
        let differing = checkout.list(&["diff", "--name-only", "--no-renames", "HEAD", target], &state.records)?;
        let is_chosen = |file: &Uncommitted| also_tracked && file.is_tracked || differing.contains(&file.path);
        self.commit_records(checkout, &state.records, "Update the plan", is_chosen)
    }

    /// Checks out a branch, after creating it at `start` if that is given.
    pub(super) fn switch(&mut self, state: &workflow::Checkout, branch: &str, start: Option<&str>) -> Result<()> {
        let here = Checkout(&state.root);
        // The folder that the command was typed in may not be on the other branch.
        self.dir = here.0.into();
        here.require_idle()?;
        here.worktree_of(branch)?;
        if state.branch.is_none() {
            here.require_reachable_head()?;
        }
        let target = start.map_or_else(|| here.tip_of(branch), |start| here.commit_of(start))?;
        // On a task's branch, an uncommitted edit may mark the task as done, and that must stay on this branch.
        self.commit_records_in_the_way(here, state, &target, state.is_task_branch)?;
        let head = here.commit_of("HEAD")?;
        if start.is_none() {
            self.carry_records(state, branch, &head)?;
            return here.switch(&[branch]);
        }
        // A task that is stacked on this very branch starts after the commit that was just made.
        let target = here.commit_of(start.unwrap_or(&target))?;
        let start = self.with_records_of(here, &target, &head)?;
        here.switch(&["--no-track", "--create", branch, &start])
    }
}

/// Creates the base here if only the remote has it.
pub fn require_local_base(state: &workflow::Checkout) -> Result<()> {
    let here = Checkout(&state.root);
    if here.tip_of(&state.base).is_err() {
        here.git(&["branch", "--quiet", &state.base, &format!("origin/{}", state.base)])?;
    }
    Ok(())
}

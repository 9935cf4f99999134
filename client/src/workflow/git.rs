//! Moves between branches with the `git` program, without losing or mixing up the plan's files.

use std::path::Path;

use nexus_api::Problem;
use nexus_api::workflow;

use crate::Result;

/// A work tree, by its root.
#[derive(Clone, Copy)]
pub struct Checkout<'c>(pub &'c str);

impl Checkout<'_> {
    pub fn git(self, arguments: &[&str]) -> Result<String> {
        crate::setup::git(Path::new(self.0), arguments).map_err(|cause| {
            let cause = cause.split_whitespace().collect::<Vec<_>>().join(" ");
            Problem::failure("git-failed", format!("`git {}` failed: {cause}", arguments[0]))
                .hint("put that right, and run the command again")
        })
    }

    fn with_paths(self, arguments: &[&str], paths: &[String]) -> Result<String> {
        let paths: Vec<_> = paths.iter().map(|path| format!(":(literal){path}")).collect();
        self.git(&[arguments, &["--"], &Vec::from_iter(paths.iter().map(String::as_str))].concat())
    }

    fn list(self, arguments: &[&str], paths: &[String]) -> Result<Vec<String>> {
        Ok(self.with_paths(&[arguments, &["-z"]].concat(), paths)?.split_terminator('\0').map(str::to_owned).collect())
    }

    /// Stages the records that git does not ignore, and returns those that differ from HEAD.
    fn stage(self, records: &[String]) -> Result<Vec<String>> {
        let changed = self.list(&["ls-files", "--modified", "--others", "--exclude-standard"], records)?;
        if !changed.is_empty() {
            self.with_paths(&["add", "--all", "--force"], &changed)?;
        }
        self.list(&["diff", "--cached", "--no-renames", "--name-only"], records)
    }

    /// Commits the records and nothing else. Returns whether there was anything to commit.
    pub fn commit_records(self, records: &[String], message: &str) -> Result<bool> {
        let staged = self.stage(records)?;
        if !staged.is_empty() {
            self.with_paths(&["commit", "--quiet", "--message", message], &staged)?;
        }
        Ok(!staged.is_empty())
    }

    /// Does `work` as if the records were untouched, then puts them back as they were, whatever came of it.
    pub fn carrying<T>(self, records: &[String], work: impl FnOnce() -> Result<T>) -> Result<T> {
        let changed = self.stage(records)?;
        let (all, kept) = (self.list(&["ls-files"], records)?, self.git(&["write-tree"])?);
        if !changed.is_empty() {
            self.with_paths(&["restore", "--source=HEAD", "--staged", "--worktree"], &changed)?;
        }
        let result = work();
        if !all.is_empty() {
            let source = format!("--source={kept}");
            let hint = format!("the plan's files are safe: `git restore {source} --overlay .` brings them back");
            self.with_paths(&["restore", &source, "--worktree"], &all).map_err(|problem| problem.hint(hint))?;
        }
        result
    }

    /// Leaves the present branch by `git switch ARGUMENTS`.
    pub fn switch(self, from: &workflow::Checkout, arguments: &[&str]) -> Result<()> {
        let switch = |options: &[&str]| self.git(&[&["switch", "--quiet"], options, arguments].concat()).map(drop);
        if !from.is_plan_shared {
            return self.carrying(&from.records, || switch(&[]));
        } else if from.is_task_branch {
            self.commit_records(&from.records, "Update the plan")?;
        }
        // Edits of the plan that were made on the base come along, even to a branch that has marked its task.
        let has_only_records = || {
            Ok::<_, Problem>(
                self.list(&["diff", "--name-only", "HEAD"], &[])?
                    == self.list(&["diff", "--name-only", "HEAD"], &from.records)?,
            )
        };
        switch(&[]).or_else(|problem| if has_only_records()? { switch(&["--merge"]) } else { Err(problem) })
    }

    /// Does `work` on a detached HEAD. The `branch` that is checked out gets its commits only if it has no objection.
    pub fn on_trial<T>(self, branch: &str, work: impl FnOnce() -> Result<Option<T>>) -> Result<Option<T>> {
        self.git(&["switch", "--quiet", "--detach"])?;
        let objection = work();
        let result = self.git(&["rev-parse", "HEAD"])?;
        if matches!(objection, Ok(None)) {
            // Unlike a merge, this fast-forward touches no file, whatever a gate has done to them.
            self.git(&[
                "fetch",
                "--quiet",
                "--no-write-fetch-head",
                "--no-recurse-submodules",
                ".",
                &format!("{result}:refs/heads/{branch}"),
            ])?;
        }
        self.git(&["switch", "--quiet", branch])?;
        objection
    }

    /// Conflicts in the records are settled for the base. Any other undoes the merge.
    pub fn merge(self, branch: &str, message: &str, records: &[String]) -> Result<()> {
        let Err(problem) = self.git(&["merge", "--quiet", "--no-ff", "--message", message, branch]) else {
            return Ok(());
        };
        let unmerged = |paths| self.list(&["diff", "--name-only", "--diff-filter=U"], paths);
        let (all, of_records) = (unmerged(&[])?, unmerged(records)?);
        let settle = || {
            self.with_paths(&["checkout", "HEAD"], &all)
                .and_then(|_| self.git(&["commit", "--quiet", "--message", message]))
        };
        if !all.is_empty() && all == of_records && settle().is_ok() {
            eprintln!("note: {} conflicted; the base's version stands, and {branch} keeps its own", all.join(", "));
            return Ok(());
        }
        let _ = self.git(&["merge", "--abort"]);
        Err(match all.is_empty() {
            true => problem,
            false => Problem::new(
                409,
                "merge-conflict",
                format!("{branch} conflicts with the base in {}; nothing was merged", all.join(", ")),
            )
            .hint("rebase the branch on the base and resolve that; `nexus next` then says what must be checked again"),
        })
    }
}

//! Moves between branches with the `git` program, without losing or mixing up the plan's files.

use std::path::Path;
use std::process::Command;

use nexus_api::render::printable;
use nexus_api::{Problem, workflow, write_atomically};

use super::plan_merge;
use crate::Result;
use crate::system::cannot_write;

/// Lessons and concepts. Unlike a plan, they are also written by others, so neither side's version may win.
const KNOWLEDGE: &str = ".opencode/knowledge/";

/// A work tree, by its root.
#[derive(Clone, Copy)]
pub struct Checkout<'c>(pub &'c str);

impl Checkout<'_> {
    pub fn git(self, arguments: &[&str]) -> Result<String> {
        crate::system::git(Path::new(self.0), arguments).map_err(|cause| {
            let cause = cause.split_whitespace().collect::<Vec<_>>().join(" ");
            Problem::failure("git-failed", format!("`git {}` failed: {cause}", arguments[0]))
                .hint("put that right, and run the command again")
        })
    }

    fn command(self, arguments: &[&str]) -> Command {
        let mut git = Command::new("git");
        git.current_dir(self.0).args(arguments);
        git
    }

    /// Prints a file as a tree, or a stage such as `:1`, has it.
    fn show(self, version: &str, file: &str) -> Command {
        self.command(&["cat-file", "--filters", &format!("{version}:{file}")])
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

    /// Does `work` as if the records were untouched, then puts them back, whatever came of it.
    pub fn carrying<T>(self, records: &[String], work: impl FnOnce() -> Result<T>) -> Result<T> {
        let changed = self.stage(records)?;
        let (all, kept) = (self.list(&["ls-files"], records)?, self.git(&["write-tree"])?);
        let start = self.git(&["rev-parse", "HEAD"])?;
        if !changed.is_empty() {
            self.with_paths(&["restore", "--source=HEAD", "--staged", "--worktree"], &changed)?;
        }
        let result = work();
        let hint = format!("the plan's files are safe: `git restore --source={kept} --overlay .` brings them back");
        self.put_back(all, &kept, &start).map_err(|problem| problem.hint(hint))?;
        result
    }

    /// `kept` is the tree that has the files as they were at `start`.
    fn put_back(self, files: Vec<String>, kept: &str, start: &str) -> Result<()> {
        let fork = self.git(&["merge-base", start, "HEAD"]).unwrap_or_else(|_| start.into());
        let since_fork = |end| self.list(&["diff", "--no-renames", "--name-only", &fork, end], &[KNOWLEDGE.into()]);
        let (theirs, ours) = (since_fork("HEAD")?, since_fork(kept)?);
        let (contested, plain): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| theirs.contains(file));
        if !plain.is_empty() {
            self.with_paths(&["restore", &format!("--source={kept}"), "--worktree"], &plain)?;
        }
        contested.iter().filter(|file| ours.contains(file)).try_for_each(|file| self.weave(file, &fork, kept))
    }

    /// Adds to a file what was done to it between two trees. A conflict in a concept is left for `nexus memory resolve`.
    fn weave(self, file: &str, from: &str, to: &str) -> Result<()> {
        let path = Path::new(self.0).join(file);
        let version = |tree: &str| {
            let copy = tempfile::NamedTempFile::new()?;
            self.show(tree, file).stdout(copy.reopen()?).output().map(|_| copy)
        };
        let weave = || {
            let (earlier, later) = (version(from)?, version(to)?);
            if !path.exists() {
                return write_atomically(&path, &std::fs::read(later)?);
            }
            let style = if file.contains("/concepts/") { "--no-diff3" } else { "--union" };
            let mut merge = self.command(&["merge-file", style, "-L", "here", "-L", "earlier", "-L", "carried", file]);
            match merge.args([earlier.path(), later.path()]).output()?.status.code() {
                Some(0) => Ok(()),
                Some(1..128) => {
                    eprintln!("note: {file} was changed on both sides; `nexus memory conflicts` shows both");
                    Ok(())
                }
                _ => Err(std::io::Error::other("git cannot merge its two versions")),
            }
        };
        weave().map_err(cannot_write(&path))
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

    /// Repeats here the edits of a plan's file that a branch has made since it read `unedited`, and says so.
    pub fn carry_edits(self, file: &str, unedited: &str, branch: &str) -> Result<Option<String>> {
        let path = Path::new(self.0).join(file);
        let edited = self.show(branch, file).output().ok().filter(|it| it.status.success()).map(|it| it.stdout);
        let Some((here, edited)) = std::fs::read(&path).ok().zip(edited) else { return Ok(None) };
        let has_crlf = edited.windows(2).any(|pair| pair == b"\r\n");
        let unedited = if has_crlf { unedited.replace('\n', "\r\n") } else { unedited.into() };
        let (text, dropped) = plan_merge::merge(Some(unedited.as_bytes()), &here, &edited);
        let has_changed = text.trim_ascii_end() != here.trim_ascii_end();
        if has_changed {
            write_atomically(&path, &text).map_err(cannot_write(&path))?;
        }
        let left = format!("; only on {branch}: {}", printable(&dropped.join(" / ")));
        let note =
            format!("the edits of {file} came along, uncommitted{}", if dropped.is_empty() { "" } else { &left });
        Ok((has_changed || !dropped.is_empty()).then_some(note))
    }

    /// Does `work` on a detached HEAD. The `branch` that is checked out gets its commits only if it has no objection.
    pub fn on_trial<T>(self, branch: &str, work: impl FnOnce() -> Result<Option<T>>) -> Result<Option<T>> {
        let before = self.git(&["rev-parse", "HEAD"])?;
        self.git(&["switch", "--quiet", "--detach"])?;
        let mut objection = work();
        if matches!(objection, Ok(None)) {
            // Unlike a merge, this touches no file, whatever a gate has done to them.
            objection = self.git(&["update-ref", &format!("refs/heads/{branch}"), "HEAD", &before]).map(|_| None);
        }
        self.git(&["switch", "--quiet", branch])?;
        objection
    }

    /// Conflicts in the plan's files are settled line by line. Any other undoes the merge.
    pub fn merge(self, branch: &str, message: &str, records: &[String]) -> Result<()> {
        let Err(problem) = self.git(&["merge", "--quiet", "--no-ff", "--message", message, branch]) else {
            return Ok(());
        };
        let unmerged = |paths| self.list(&["diff", "--name-only", "--diff-filter=U"], paths);
        let (all, of_records) = (unmerged(&[])?, unmerged(records)?);
        let settle = || {
            let notes = all.iter().map(|file| self.settle(file, branch)).collect::<Result<String>>()?;
            self.git(&["commit", "--quiet", "--message", message]).map(|_| eprint!("{notes}"))
        };
        let is_of_the_plan = all == of_records && !all.iter().any(|file| file.starts_with(KNOWLEDGE));
        if !all.is_empty() && is_of_the_plan && settle().is_ok() {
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

    /// Stages a file of the plan that is in conflict, and returns a note on the lines of `branch` that it leaves out.
    fn settle(self, file: &str, branch: &str) -> Result<String> {
        let (path, paths) = (Path::new(self.0).join(file), [file.to_owned()]);
        let stage = |stage| Some(self.show(stage, file).output().ok().filter(|it| it.status.success())?.stdout);
        let [Some(base), task] = [":2", ":3"].map(stage) else {
            return Err(Problem::failure("git-failed", format!("the base has no {file}")));
        };
        let (text, dropped) = plan_merge::merge(stage(":1").as_deref(), &base, task.as_deref().unwrap_or(&base));
        write_atomically(&path, &text).map_err(cannot_write(&path))?;
        self.with_paths(&["add", "--force"], &paths)?;
        let lines: String = dropped.iter().map(|line| format!("  {}\n", printable(line))).collect();
        Ok(match lines.is_empty() {
            true => lines,
            false => format!(
                "note: both sides changed lines of {file}. The base's stand; these are only on {branch}:\n{lines}"
            ),
        })
    }
}

//! The steps in git that the workflow is made of.
//!
//! Each step either only adds objects, or is one git command that refuses where it would lose something. Nothing here
//! resets, restores, detaches or aborts, so a command that is stopped between two steps has nothing to undo.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use nexus_api::Problem;
use nexus_api::workflow::RecordEdit;

use crate::outcome::Result;
use crate::system::{cannot_write, output_of};

/// What git keeps in its folder during an operation that a user has yet to finish, and the name of that operation.
const OPERATIONS: [(&str, &str); 5] = [
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
];

/// A work tree, by its root.
#[derive(Clone, Copy)]
pub struct Checkout<'c>(pub &'c str);

/// The result of a merge that has touched no file and no branch.
pub struct TrialMerge {
    pub tree: String,
    pub conflicts: Vec<String>,
}

fn failure(command: &str, cause: &str) -> Problem {
    let cause = cause.split_whitespace().collect::<Vec<_>>().join(" ");
    Problem::failure("git-failed", format!("`git {command}` failed: {cause}"))
        .hint("fix that, and run the command again")
}

impl Checkout<'_> {
    fn command(self, arguments: &[&str]) -> Command {
        let mut git = Command::new("git");
        git.arg("-C").arg(self.0).args(arguments).stdin(Stdio::null());
        git
    }

    pub fn git(self, arguments: &[&str]) -> Result<String> {
        output_of(&mut self.command(arguments)).map_err(|cause| failure(arguments[0], &cause))
    }

    pub fn git_on_paths(self, arguments: &[&str], paths: &[String]) -> Result<String> {
        let paths: Vec<_> = paths.iter().map(|path| format!(":(literal){path}")).collect();
        self.git(&[arguments, &["--"], &Vec::from_iter(paths.iter().map(String::as_str))].concat())
    }

    /// The paths that a command lists, among `paths` or else among all.
    pub fn list(self, arguments: &[&str], paths: &[String]) -> Result<Vec<String>> {
        let listed = self.git_on_paths(&[arguments, &["-z"]].concat(), paths)?;
        Ok(listed.split_terminator('\0').map(str::to_owned).collect())
    }

    pub fn commit_of(self, revision: &str) -> Result<String> {
        self.git(&["rev-parse", "--verify", &format!("{revision}^{{commit}}")])
    }

    pub fn tip_of(self, branch: &str) -> Result<String> {
        self.commit_of(&format!("refs/heads/{branch}"))
    }

    pub fn contains(self, tip: &str, commit: &str) -> Result<bool> {
        Ok(self.git(&["rev-list", "--max-count=1", commit, "--not", tip, "--"])?.is_empty())
    }

    /// The root of the work tree that has a branch checked out at this moment.
    pub fn worktree_of(self, branch: &str) -> Result<Option<String>> {
        let root = self.git(&["for-each-ref", "--format=%(worktreepath)", &format!("refs/heads/{branch}")])?;
        if !root.is_empty() && !Path::new(&root).exists() {
            return Err(Problem::new(
                409,
                "missing-worktree",
                format!("{root}, the work tree of {branch}, is missing"),
            )
            .hint("run `git worktree prune` if it was deleted, or `git worktree repair` in it if it was moved"));
        }
        Ok(Some(root).filter(|root| !root.is_empty()))
    }

    /// Refuses if HEAD has commits that no branch or tag would keep once something else is checked out.
    pub fn require_reachable_head(self) -> Result<()> {
        if !self.git(&["for-each-ref", "--count=1", "--contains=HEAD"])?.is_empty() {
            return Ok(());
        }
        let commit = self.git(&["rev-parse", "--short", "HEAD"])?;
        Err(Problem::new(
            409,
            "detached-commit",
            format!("the commit {commit} is on no branch, and would be left behind"),
        )
        .hint("keep it with `git branch NAME`, and run this command again"))
    }

    /// The folder that all work trees of the repository share.
    pub fn common_dir(self) -> Result<PathBuf> {
        self.git(&["rev-parse", "--path-format=absolute", "--git-common-dir"]).map(PathBuf::from)
    }

    /// Waits until no other Nexus command may move the base. The lock ends with the result or with the process.
    pub fn lock_repository(self) -> Result<File> {
        let path = self.common_dir()?.join("nexus-merge-lock");
        let lock = File::options().create(true).append(true).open(&path).map_err(cannot_write(&path))?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                eprintln!("Waiting for another merge in this repository to end.");
                lock.lock().map_err(cannot_write(&path))?;
            }
            Err(TryLockError::Error(error)) => return Err(cannot_write(&path)(error)),
        }
        Ok(lock)
    }

    /// Refuses while the user is in the middle of a merge, a rebase or the like here.
    pub fn require_idle(self) -> Result<()> {
        let dir = self.git(&["rev-parse", "--absolute-git-dir"])?;
        match OPERATIONS.iter().find(|(file, _)| Path::new(&dir).join(file).exists()) {
            None => Ok(()),
            Some((_, operation)) => Err(Problem::new(
                409,
                "git-busy",
                format!("a {operation} is under way in {}, and is left alone", self.0),
            )
            .hint(format!("run this command again once the {operation} is over"))),
        }
    }

    pub fn try_merge(self, ours: &str, theirs: &str) -> Result<TrialMerge> {
        const CONFLICT: i32 = 1;
        const UNKNOWN_OPTION: i32 = 129;
        let mut merge =
            self.command(&["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs]);
        let output = merge.output().map_err(|error| failure("merge-tree", &error.to_string()))?;
        let listed = String::from_utf8_lossy(&output.stdout);
        let mut fields = listed.split_terminator('\0').map(str::to_owned);
        match (output.status.code(), fields.next(), fields.collect::<Vec<_>>()) {
            (Some(0), Some(tree), conflicts) => Ok(TrialMerge { tree, conflicts }),
            (Some(CONFLICT), Some(tree), conflicts) if !conflicts.is_empty() => Ok(TrialMerge { tree, conflicts }),
            (Some(CONFLICT), Some(_), _) => Err(failure("merge-tree", "a folder was renamed in ways that conflict")),
            (Some(UNKNOWN_OPTION), ..) => {
                Err(Problem::failure("old-git", "merging needs git 2.38 or later").hint("upgrade git, or use --pr"))
            }
            _ => Err(failure("merge-tree", &String::from_utf8_lossy(&output.stderr))),
        }
    }

    /// Returns the id of `tree` with some files replaced. It uses a temporary index, so the user's is untouched.
    pub fn tree_with(self, tree: &str, edits: &[RecordEdit]) -> Result<String> {
        let scratch = tempfile::tempdir().map_err(cannot_write(&std::env::temp_dir()))?;
        let in_scratch_index = |arguments: &[&str]| {
            let mut git = self.command(&[&["-c", "core.splitIndex=false"], arguments].concat());
            output_of(git.env("GIT_INDEX_FILE", scratch.path().join("index")))
                .map_err(|cause| failure(arguments[0], &cause))
        };
        in_scratch_index(&["read-tree", tree])?;
        for RecordEdit { path, blob, bytes } in edits {
            let blob = match bytes {
                None => blob.clone(),
                Some(bytes) => {
                    let file = scratch.path().join("content");
                    std::fs::write(&file, bytes).map_err(cannot_write(&file))?;
                    Some(self.git(&["hash-object", "-w", "--no-filters", &file.to_string_lossy()])?)
                }
            };
            match blob {
                Some(blob) => in_scratch_index(&["update-index", "--add", "--cacheinfo", "100644", &blob, path])?,
                None => in_scratch_index(&["update-index", "--force-remove", "--", path])?,
            };
        }
        in_scratch_index(&["write-tree"])
    }

    /// Makes a commit that is on no branch yet.
    pub fn commit_tree(self, tree: &str, parents: &[&str], message: &str) -> Result<String> {
        let mut arguments = vec!["commit-tree", "-m", message];
        arguments.extend(parents.iter().flat_map(|parent| ["-p", parent]));
        // Unlike `git commit`, `git commit-tree` does not read `commit.gpgSign`.
        if self.git(&["config", "--type=bool", "--default=false", "commit.gpgSign"])? == "true" {
            arguments.push("--gpg-sign");
        }
        arguments.push(tree);
        self.git(&arguments)
    }

    /// Moves a branch forward from the commit `from` to `to`. Returns false if someone else has moved it meanwhile.
    ///
    /// Both commands refuse where they would do harm, as during a rebase or over an ignored file.
    pub fn fast_forward(self, branch: &str, from: &str, to: &str) -> Result<bool> {
        let worktree = self.worktree_of(branch)?;
        if let Some(dir) = &worktree {
            Checkout(dir).require_idle()?;
        }
        if self.tip_of(branch)? != from {
            return Ok(false);
        }
        let moved = match &worktree {
            Some(dir) => {
                let safely = ["--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-squash"];
                Checkout(dir).git(&[&["merge", "--quiet"], &safely[..], &[to]].concat())
            }
            None => self.fetch_into(branch, to),
        };
        match moved {
            Err(problem) if self.tip_of(branch)? == from => Err(problem),
            _ => self.contains(&self.tip_of(branch)?, to),
        }
    }

    fn fetch_into(self, branch: &str, commit: &str) -> Result<String> {
        let only_that = ["--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
        self.git(&[&["fetch"], &only_that[..], &[".", &format!("{commit}:refs/heads/{branch}")]].concat())
    }

    /// Refuses while a merge, a rebase or the like is in progress on a branch.
    pub fn require_movable(self, branch: &str) -> Result<()> {
        if let Some(dir) = self.worktree_of(branch)? {
            return Checkout(&dir).require_idle();
        }
        // A branch that is being rebased or bisected is checked out nowhere, but git refuses even this idle fetch into it.
        self.fetch_into(branch, &format!("refs/heads/{branch}")).map(drop).map_err(|problem| {
            Problem::new(
                409,
                "git-busy",
                format!("{branch} is being rebased or bisected, and is left alone ({})", problem.detail),
            )
            .hint("run this command again once that is over")
        })
    }

    /// Runs `git switch`, without its default of overwriting ignored files.
    pub fn switch(self, arguments: &[&str]) -> Result<()> {
        self.git(&[&["switch", "--quiet", "--no-overwrite-ignore"], arguments].concat()).map(drop)
    }
}

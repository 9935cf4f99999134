//! One task's branch and its own change.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::Disposition;

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct ScopeReport {
    pub task: String,
    pub branch: Option<String>,
    /// The command that shows the task's own change.
    pub diff_command: String,
    /// False if the task names no files, and so allows all but those that it forbids.
    pub has_scope: bool,
    pub files: Vec<String>,
    pub uncommitted: Vec<String>,
    pub outside: Vec<ScopeBreach>,
    /// Commits on the branch that belong to another task.
    pub foreign_commits: Vec<ForeignCommit>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ScopeBreach {
    pub task: String,
    pub file: String,
    /// The task lists the file as one that it must not change.
    pub forbidden: bool,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct ForeignCommit {
    pub commit: String,
    pub task: String,
    pub subject: String,
}

impl ScopeReport {
    pub fn breaches(&self) -> Vec<String> {
        let files = self.outside.iter().map(|it| match it.forbidden {
            true => format!("{} is changed, and the task says not to touch it", it.file),
            false => format!("{} is changed, and is outside the scope", it.file),
        });
        let commits = self.foreign_commits.iter();
        files
            .chain(commits.map(|it| format!("{} belongs to {}: {}", super::short(&it.commit), it.task, it.subject)))
            .collect()
    }
}

/// What the client needs to know before it changes branches.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Checkout {
    pub root: String,
    /// The work tree that has the plan. It differs from `root` in a task's own work tree.
    pub home: String,
    pub branch: Option<String>,
    pub is_task_branch: bool,
    pub base: String,
    /// The work tree that has the base checked out.
    pub base_worktree: Option<String>,
    /// The plan's files and folders that are to be committed.
    pub records: Vec<String>,
    /// The plan is committed on the base.
    pub is_plan_shared: bool,
    /// A task's branch is checked out in the plan's work tree, and the base branch is not checked out anywhere.
    pub must_return_to_base: bool,
}

#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct StartQuery {
    /// A task's number, id or slug; the next task unless given.
    pub task: Option<String>,
    /// Start from the unmerged branch that the task depends on.
    #[serde(default)]
    #[param(required = false)]
    pub stack: bool,
    /// Unblock the task, and reset its count of failed reviews.
    #[serde(default)]
    #[param(required = false)]
    pub retry: bool,
    /// Start in spite of drift, open dependencies or uncommitted changes.
    #[serde(default)]
    #[param(required = false)]
    pub force: bool,
    /// The folder of a new work tree for the task's branch. Uncommitted changes in the current one then do not matter.
    pub worktree: Option<String>,
}

/// What the client is to do in git to start or finish a task.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct BranchOrders {
    pub task: String,
    pub title: String,
    pub checkout: Checkout,
    /// The task's branch. Absent if the task has no branch to finish.
    pub branch: Option<String>,
    /// The branch that the task starts from, and is reviewed against.
    pub parent: String,
    /// The revision at which to create the branch; absent if the branch exists.
    pub start_point: Option<String>,
    /// The work tree that has the branch checked out.
    pub worktree: Option<String>,
    /// The next task starts from this branch.
    pub is_stacked: bool,
    /// The description of the pull request, if one is to be opened.
    pub description: Option<String>,
    /// The tip of the task's branch, if the gates, the baseline and the reviews have all passed for that commit.
    pub checked_commit: Option<String>,
    /// The task's work is already on the base branch.
    pub is_merged: bool,
    /// The task's branch is checked out here, and the base can take its place.
    pub can_leave: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Started {
    pub task: String,
    pub branch: String,
    pub parent: String,
    #[serde(default)]
    pub retry: bool,
    /// The task's work tree has just been created, so the `setup` command from the settings must run there.
    #[serde(default)]
    pub new_worktree: bool,
}

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct FinishQuery {
    /// A task's number, id or slug; the current task unless given.
    pub task: Option<String>,
    #[param(inline)]
    pub disposition: Disposition,
}

//! All that a reviewer of a task needs, in one answer.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{GatesReport, NextStep, ScopeReport, TaskReport};
use crate::Finding;

#[derive(Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ReviewQuery {
    /// A task's number, id or slug; the current task unless given.
    pub task: Option<String>,
    /// Give the whole diff, and not only what has changed since a rejection.
    #[serde(default)]
    #[param(required = false)]
    pub whole: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ReviewReport {
    pub goal: Option<String>,
    pub non_goals: Vec<String>,
    pub task: TaskReport,
    /// The criteria, gates and scope that the task had at its start and no longer has.
    pub dropped_demands: Vec<String>,
    /// The criteria, gates and scope that the task has gained since its start.
    pub added_demands: Vec<String>,
    pub scope: ScopeReport,
    pub gates: GatesReport,
    /// What the task's commits have broken.
    pub problems: Vec<Finding>,
    /// The files that use a changed declaration directly, and that the task has left alone.
    pub unchanged_users: Vec<String>,
    pub lessons: Vec<String>,
    /// The commit that was rejected, if the diff starts there.
    pub since: Option<String>,
    pub diff: Vec<FileDiff>,
    pub next: NextStep,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct FileDiff {
    pub file: String,
    /// The hunks of a unified diff, or a sentence if there are none to show.
    pub patch: String,
}

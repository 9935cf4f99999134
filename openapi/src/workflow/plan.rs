//! A plan as Nexus reads it, and the requests about a whole plan.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{Gate, NextStep};
use crate::Finding;

#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct WhichTask {
    /// A task's number, id or slug.
    pub task: Option<String>,
}

words! {
    TaskStatus {
        Todo = "todo",
        InProgress = "in_progress",
        Blocked = "blocked",
        /// Finished, and not known to be on the base branch.
        Done = "done",
        Merged = "merged",
        Discarded = "discarded",
        Retired = "retired",
    }
}

impl TaskStatus {
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Done | Self::Merged)
    }

    pub fn is_under_way(self) -> bool {
        matches!(self, Self::InProgress | Self::Blocked)
    }

    pub fn is_given_up(self) -> bool {
        matches!(self, Self::Discarded | Self::Retired)
    }

    pub fn is_open(self) -> bool {
        self == Self::Todo || self.is_under_way()
    }
}

words! {
    /// What the user chose to do with a task's branch.
    Disposition {
        Merged = "merged",
        PrPending = "pr_pending",
        Kept = "kept",
        Discarded = "discarded",
    }
}

words! {
    BranchPolicy {
        /// Each branch starts from the base.
        Isolated = "isolated",
        /// Each branch starts from the one before.
        Stacked = "stacked",
    }
}

words! {
    ExecutionMode {
        /// Pause for the user after each task.
        Checkpoint = "checkpoint",
        Continuous = "continuous",
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct PlanReport {
    pub name: String,
    pub file: String,
    pub phased: bool,
    pub goal: Option<String>,
    pub non_goals: Vec<String>,
    /// The commit that the plan was written against.
    pub commit: Option<String>,
    pub base: Option<String>,
    pub branch_policy: Option<BranchPolicy>,
    pub execution_mode: Option<ExecutionMode>,
    pub baseline: Vec<BaselineCommand>,
    /// All of the plan's tasks, or the one that was asked for.
    pub tasks: Vec<TaskReport>,
    pub findings: Vec<TriageRow>,
    /// The parts of the plan that could not be read.
    pub problems: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct BaselineCommand {
    /// `build`, `test`, `lint` or `typecheck`.
    pub kind: String,
    pub command: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct TaskReport {
    pub id: String,
    pub title: String,
    pub slug: String,
    pub status: TaskStatus,
    pub branch: Option<String>,
    pub disposition: Option<Disposition>,
    pub file: String,
    pub line: u32,
    pub effort: Option<String>,
    pub confidence: Option<String>,
    pub risk: Option<String>,
    pub depends_on: Vec<String>,
    pub evidence: Vec<String>,
    pub scope: Vec<String>,
    pub out_of_scope: Vec<String>,
    /// The entries of the scope that have a remark as well as a path.
    pub scope_remarks: Vec<String>,
    pub related_callers: Vec<String>,
    pub criteria: Vec<Criterion>,
    pub gates: Vec<Gate>,
    pub stop_conditions: Vec<String>,
    pub steps: Vec<String>,
    pub failed_reviews: u32,
    /// The latest result of each role.
    pub handoffs: Vec<HandoffSummary>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Criterion {
    pub text: String,
    pub checked: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct HandoffSummary {
    pub role: super::HandoffRole,
    pub file: String,
    pub result: super::HandoffResult,
    /// The handoff's findings, and then its notes.
    pub remarks: Vec<String>,
    /// The result no longer counts, for the reason in `stale_because`.
    pub stale: bool,
    pub stale_because: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct TriageRow {
    pub id: String,
    pub finding: String,
    pub evidence: Vec<String>,
    pub retired: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct PlanList {
    pub plans: Vec<PlanSummary>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct PlanSummary {
    pub name: String,
    pub file: String,
    /// `current`, `open`, `completed`, `abandoned` or `archived`.
    pub state: String,
    pub finished: usize,
    pub total: usize,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct PlanLint {
    /// Faults that must be corrected.
    pub problems: Vec<Finding>,
    pub warnings: Vec<Finding>,
    pub tasks: usize,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Waves {
    /// The open tasks. Those of one wave can run side by side once the earlier waves are merged.
    pub waves: Vec<Vec<String>>,
    /// Why tasks that do not depend on each other are in different waves, or in none.
    pub reasons: Vec<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct NewPlan {
    pub name: String,
    pub goal: Option<String>,
    #[serde(default)]
    pub phased: bool,
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewTask {
    pub title: String,
    pub effort: Option<String>,
    pub depends_on: Vec<String>,
    /// The code that the task is based on, as `PATH:LINE` or `PATH#symbol` at HEAD.
    pub evidence: Vec<String>,
    /// The files, folders and globs that the task may change, relative to the repository's root.
    pub scope: Vec<String>,
    pub criteria: Vec<String>,
    /// Commands that must exit 0.
    pub gates: Vec<String>,
    pub stop_conditions: Vec<String>,
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
pub struct PlanChoices {
    pub branch_policy: Option<BranchPolicy>,
    pub execution_mode: Option<ExecutionMode>,
    pub base: Option<String>,
    /// The plan to work on, where several are open.
    pub plan: Option<String>,
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct NewHandover {
    pub summary: Option<String>,
    pub decisions: Vec<String>,
    pub next_steps: Vec<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Resumption {
    pub briefing: super::Briefing,
    pub handover_file: Option<String>,
    /// The text of the newest handover.
    pub handover: Option<String>,
    /// The next few open tasks, each as its id and title.
    pub upcoming: Vec<String>,
    /// The files to read first.
    pub key_files: Vec<String>,
}

#[derive(Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct PlanEnd {
    /// End the plan although tasks are open.
    #[serde(default)]
    #[param(required = false)]
    pub abandon: bool,
    /// Delete discarded and squashed branches too.
    #[serde(default)]
    #[param(required = false)]
    pub force: bool,
}

/// What the client must do in git to end a plan.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Cleanup {
    pub plan: String,
    pub checkout: super::Checkout,
    pub branches: Vec<BranchFate>,
    /// The finished tasks whose gates now fail, or whose change was reverted or removed, each as `TASK: REASON`. They
    /// are reopened, and the plan then does not end.
    pub regressed: Vec<String>,
    /// An earlier run was stopped after it had archived the plan, so only the commit is left to make.
    pub is_archived: bool,
    /// The archived plan is to be committed on the base branch.
    pub commits_archive: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct BranchFate {
    pub branch: String,
    pub commit: String,
    /// The work tree that has the branch checked out.
    pub worktree: Option<String>,
    /// Every commit of the branch is on the base branch.
    pub contained: bool,
    /// The branch's task is merged or discarded, so no more work is expected on it.
    pub spent: bool,
    /// Why the branch is kept. Absent if it is to be deleted.
    pub kept_because: Option<String>,
    /// The untracked files that Nexus wrote in the branch's work tree. They do not prevent its removal.
    pub disposable: Vec<String>,
}

/// Files of a work tree, by their paths from the root.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct RecordFiles {
    pub paths: Vec<String>,
}

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct MergeQuery {
    /// The commit that is to get the changes.
    pub into: String,
    /// The commit that has them.
    pub from: String,
    /// Merge only Nexus's records (the plan, lessons and concepts) and not the code. Tasks whose code stays behind are
    /// then not marked as done.
    #[serde(default)]
    #[param(required = false)]
    pub carry: bool,
}

/// The edits that merge Nexus's records (the plan, lessons and concepts) from one commit into another.
#[derive(Default, Serialize, Deserialize, ToSchema)]
pub struct RecordMerge {
    pub edits: Vec<RecordEdit>,
    /// The files in which both commits have changed the same line.
    pub conflicts: Vec<String>,
}

impl RecordMerge {
    pub fn is_empty(&self) -> bool {
        self.edits.is_empty() && self.conflicts.is_empty()
    }
}

/// The new content of one file. With neither `blob` nor `bytes`, the file is deleted.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct RecordEdit {
    pub path: String,
    /// The id of the new content, if git has it.
    pub blob: Option<String>,
    pub bytes: Option<Vec<u8>>,
}

/// What a request did.
#[derive(Default, Serialize, Deserialize, ToSchema)]
pub struct Receipt {
    pub summary: String,
    /// The request was refused and changed nothing, for the reasons in `details`.
    pub refused: bool,
    pub details: Vec<String>,
    /// The files that the request wrote.
    pub files: Vec<String>,
    pub next: Option<NextStep>,
}

//! The one next step, and what an agent needs to know to take it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{DriftLevel, TaskStatus};

words! {
    Step {
        Plan = "plan",
        FixPlan = "fix-plan",
        Choose = "choose",
        Reconcile = "reconcile",
        Start = "start",
        Checkpoint = "checkpoint",
        MergeOrStack = "merge-or-stack",
        Switch = "switch",
        Implement = "implement",
        Commit = "commit",
        FixScope = "fix-scope",
        Sync = "sync",
        RunGates = "run-gates",
        FixGates = "fix-gates",
        Review = "review",
        SpecReview = "spec-review",
        CodeReview = "code-review",
        FixReview = "fix-review",
        Escalate = "escalate",
        Unblock = "unblock",
        Done = "done",
        Finish = "finish",
        FinishPlan = "finish-plan",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct NextStep {
    pub step: Step,
    pub task: Option<String>,
    /// The role that should take the step. Absent if anyone can run the command.
    pub role: Option<String>,
    /// The user must choose one of `options`.
    pub ask_user: bool,
    pub summary: String,
    pub reasons: Vec<String>,
    /// The command that takes the step, or that shows what it needs. If there are `options`, it is the first one's.
    pub command: String,
    pub options: Vec<Choice>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Choice {
    pub label: String,
    pub command: String,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Briefing {
    pub plan: String,
    pub file: String,
    pub objective: Option<String>,
    /// The blockers that are written in CONTEXT.md.
    pub blockers: Option<String>,
    pub finished: usize,
    pub total: usize,
    pub task: Option<TaskBrief>,
    pub next: NextStep,
    pub gates: Option<String>,
    /// The drift level and its first reason.
    pub drift: String,
    pub drift_level: DriftLevel,
    pub drift_reason: Option<String>,
    pub last_reconcile: Option<String>,
    pub non_goals: Vec<String>,
    pub handover: Option<Handover>,
}

/// The parts of the newest handover (a note for the next session) that still apply.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Handover {
    pub file: String,
    pub decisions: Vec<String>,
    /// The handover's summary. This and `next_steps` are empty once another task has been finished.
    pub summary: Vec<String>,
    pub next_steps: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct TaskBrief {
    pub id: String,
    pub title: String,
    pub status: TaskStatus,
    pub branch: Option<String>,
    pub scope: Vec<String>,
    pub out_of_scope: Vec<String>,
    pub open_criteria: Vec<String>,
    pub stop_conditions: Vec<String>,
    pub goal: Option<String>,
    /// The entries of the scope that have a remark as well as a path.
    pub scope_remarks: Vec<String>,
    /// The task's scope has text but no path, and so allows no file.
    pub has_unreadable_scope: bool,
    pub evidence: Vec<String>,
    pub gates: Vec<String>,
    /// The implementation sketch. An entry of several lines is fenced code.
    pub steps: Vec<String>,
}

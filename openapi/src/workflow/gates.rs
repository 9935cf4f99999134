//! Commands whose results are evidence.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{BaselineCommand, NextStep};

#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct GatesQuery {
    /// A task's number, id or slug; the current task unless given.
    pub task: Option<String>,
    /// The build, test, lint and type-check commands instead of a task's.
    #[serde(default)]
    #[param(required = false)]
    pub baseline: bool,
    /// Order only the commands that have no result that holds.
    #[serde(default)]
    #[param(required = false)]
    pub missing: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Gate {
    /// Absent for a manual gate, whose text is then in `expected`.
    pub command: Option<String>,
    pub expected: String,
    /// Where it is written; empty for a detected command.
    pub file: String,
    pub line: u32,
}

words! {
    GateState {
        Passed = "passed",
        /// No program can judge it, so a reviewer signs it off.
        NeedsReader = "needs_reader",
        NotRun = "not_run",
        /// Files have changed since it ran.
        Stale = "stale",
        Failed = "failed",
    }
}

impl GateState {
    pub fn holds(self) -> bool {
        self <= Self::NeedsReader
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct DetectedCommands {
    pub commands: Vec<BaselineCommand>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct GatesReport {
    /// Absent for the baseline.
    pub task: Option<String>,
    pub holds: bool,
    /// The task's own gates, then the baseline.
    pub gates: Vec<GateReport>,
    /// What limits the worth of these results.
    pub notes: Vec<String>,
    pub next: Option<NextStep>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct GateReport {
    #[serde(flatten)]
    pub gate: Gate,
    pub state: GateState,
    pub reason: String,
    pub exit_code: Option<i32>,
    pub ran_at: Option<String>,
    /// The end of what it printed.
    pub output: Option<String>,
    /// It is a command of the baseline, and not one of the task's own.
    pub baseline: bool,
    /// Present if the command fails, and failed before the task began too.
    pub on_base: Option<EarlierFailure>,
    /// It was recorded as passing before the task had changed anything.
    pub passed_before: bool,
    /// A reviewer's approval that still holds has signed it off.
    pub signed_off: bool,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct EarlierFailure {
    pub commit: String,
    pub reason: String,
    pub output: String,
}

impl GateReport {
    pub fn label(&self) -> &'static str {
        match self.state {
            GateState::NeedsReader if self.signed_off => "signed off",
            GateState::NeedsReader if self.gate.command.is_none() => "manual",
            GateState::NeedsReader => "awaiting sign-off",
            GateState::NotRun => "not run",
            state => state.as_str(),
        }
    }
}

impl GatesReport {
    /// Such as `2 passed, 1 stale`.
    pub fn tally(&self) -> String {
        let mut labels: Vec<_> = self.gates.iter().map(|gate| (gate.state, gate.label())).collect();
        labels.sort_unstable();
        let parts: Vec<_> =
            labels.chunk_by(PartialEq::eq).map(|same| format!("{} {}", same.len(), same[0].1)).collect();
        if parts.is_empty() { "none stated or detected".into() } else { parts.join(", ") }
    }
}

/// What the client is to run.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct GateOrders {
    pub task: Option<String>,
    pub root: String,
    /// The work tree that holds the plan, if `root` is a task's own.
    pub main_checkout: Option<String>,
    /// A digest of the work tree before the run.
    pub content: String,
    /// The commit that the work tree equals, unless a task or the user has changed something.
    pub commit: Option<String>,
    pub timeout_seconds: u64,
    /// To be run first, since this work tree is new.
    pub setup: Option<GateOrder>,
    pub gates: Vec<GateOrder>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct GateOrder {
    pub gate: Gate,
    pub baseline: bool,
    /// The commit and author that brought the command, if that was someone else.
    pub foreign: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct GateRuns {
    pub task: Option<String>,
    /// From the orders.
    pub content: String,
    /// From the orders.
    pub commit: Option<String>,
    /// The setup command has succeeded.
    #[serde(default)]
    pub set_up: bool,
    pub runs: Vec<GateRun>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct GateRun {
    pub gate: Gate,
    /// Absent if it was stopped; `stopped` then says why.
    pub exit_code: Option<i32>,
    pub stopped: Option<String>,
    /// Both streams as one.
    pub output: String,
    /// The start of the output is missing.
    pub truncated: bool,
}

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
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Gate {
    /// Absent for a check that only a reader can make.
    pub command: Option<String>,
    /// Used if the shell does not find the first.
    pub alternative: Option<String>,
    pub expected: String,
    /// Where it is written; empty for a detected command.
    pub file: String,
    pub line: u32,
}

words! {
    GateState {
        Passed = "passed",
        /// No program can judge what is expected.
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
    pub gates: Vec<GateReport>,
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
}

impl GatesReport {
    /// Such as `2 passed, 1 stale`.
    pub fn tally(&self) -> String {
        let count = |state: &GateState| (self.gates.iter().filter(|it| it.state == *state).count(), *state);
        let counts = GateState::ALL.iter().map(count).filter(|(count, _)| *count > 0);
        let parts: Vec<_> = counts.map(|(count, state)| format!("{count} {state}").replace('_', " ")).collect();
        if parts.is_empty() { "none stated or detected".into() } else { parts.join(", ") }
    }
}

/// What the client is to run.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct GateOrders {
    pub task: Option<String>,
    pub root: String,
    /// A digest of the work tree before the run.
    pub content: String,
    pub timeout_seconds: u64,
    pub gates: Vec<GateOrder>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct GateOrder {
    pub gate: Gate,
    /// The commit and author that brought the command, if that was someone else.
    pub foreign: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct GateRuns {
    pub task: Option<String>,
    /// From the orders.
    pub content: String,
    pub runs: Vec<GateRun>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct GateRun {
    pub gate: Gate,
    /// Absent if it was stopped; `stopped` then says why.
    pub exit_code: Option<i32>,
    pub stopped: Option<String>,
    /// Both streams as one.
    pub output: String,
    /// The start of the output is missing.
    pub truncated: bool,
    #[serde(default)]
    pub hidden: Vec<HiddenFailure>,
}

/// A command in a gate that failed, and that the shell passed over.
#[derive(PartialEq, Serialize, Deserialize, ToSchema)]
pub struct HiddenFailure {
    /// Empty if some commands could not be watched.
    pub command: String,
    pub exit_code: i32,
    /// The rest of its pipeline, what follows it from `&&` or `||` on, or the next command if that reads `$?`.
    pub reader: String,
}

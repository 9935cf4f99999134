//! Gates: the commands that must pass before a task is done, and their results. The baseline is the repository's build,
//! test, lint and type-check commands.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{BaselineCommand, NextStep};

#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct GatesQuery {
    /// A task's number, id or slug; the current task unless given.
    pub task: Option<String>,
    /// Use the baseline (the build, test, lint and type-check commands) instead of a task's gates.
    #[serde(default)]
    #[param(required = false)]
    pub baseline: bool,
    /// Return only the commands that lack a current, passing result.
    #[serde(default)]
    #[param(required = false)]
    pub missing: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Gate {
    /// The shell command. Absent for a manual gate, whose text is then in `expected`.
    pub command: Option<String>,
    pub expected: String,
    /// The file in which the gate is written; empty for a detected command.
    pub file: String,
    pub line: u32,
}

words! {
    GateState {
        Passed = "passed",
        /// Nexus cannot judge the result, so a reviewer must sign it off.
        NeedsReader = "needs_reader",
        NotRun = "not_run",
        /// Files have changed since the gate ran.
        Stale = "stale",
        Failed = "failed",
    }
}

impl GateState {
    /// Whether the gate has passed, or needs only a reviewer's sign-off.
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
    /// The task whose gates these are. Absent for the baseline.
    pub task: Option<String>,
    pub holds: bool,
    /// The task's own gates, then the baseline.
    pub gates: Vec<GateReport>,
    /// Warnings about how far these results can be trusted.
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
    /// The end of the command's output.
    pub output: Option<String>,
    /// The command belongs to the baseline, and is not one of the task's own gates.
    pub baseline: bool,
    /// The command's failure from before the task began, if it failed then and still fails.
    pub on_base: Option<EarlierFailure>,
    /// The gate already passed before the task had changed anything.
    pub passed_before: bool,
    /// A reviewer has signed the gate off, and that approval is still valid.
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
    /// Counts the gates by state, as in `2 passed, 1 stale`.
    pub fn tally(&self) -> String {
        let mut labels: Vec<_> = self.gates.iter().map(|gate| (gate.state, gate.label())).collect();
        labels.sort_unstable();
        let parts: Vec<_> =
            labels.chunk_by(PartialEq::eq).map(|same| format!("{} {}", same.len(), same[0].1)).collect();
        if parts.is_empty() { "none stated or detected".into() } else { parts.join(", ") }
    }
}

/// The commands that the client is to run, and the state of the work tree before it runs them.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct GateOrders {
    pub task: Option<String>,
    pub root: String,
    /// The work tree that has the plan, if `root` is a separate work tree for the task.
    pub main_checkout: Option<String>,
    /// A digest of the work tree before the run.
    pub content: String,
    /// HEAD, if the work tree matches that commit and the task has changed nothing yet.
    pub commit: Option<String>,
    pub timeout_seconds: u64,
    /// The `setup` command from the settings, such as `npm ci`. It runs first, to prepare a task's new work tree.
    pub setup: Option<GateOrder>,
    pub gates: Vec<GateOrder>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct GateOrder {
    pub gate: Gate,
    pub baseline: bool,
    /// The commit that added the command, and its author, if that is not the user. The user must then agree to run it.
    pub foreign: Option<String>,
}

/// The results of the commands that the client ran, for the daemon to record.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct GateRuns {
    pub task: Option<String>,
    /// The digest of the work tree before the run, as `GET /gates/orders` gave it.
    pub content: String,
    /// The `commit` that `GET /gates/orders` gave.
    pub commit: Option<String>,
    /// The `setup` command that `GET /gates/orders` gave has run and succeeded.
    #[serde(default)]
    pub set_up: bool,
    pub runs: Vec<GateRun>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct GateRun {
    pub gate: Gate,
    /// The command's exit code. Absent if the command was stopped; `stopped` then says why.
    pub exit_code: Option<i32>,
    pub stopped: Option<String>,
    /// Standard output and standard error, interleaved.
    pub output: String,
    /// The start of the output is missing.
    pub truncated: bool,
}

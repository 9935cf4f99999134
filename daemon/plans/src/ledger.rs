//! Nexus's own record of one plan: its branches, gate runs and failed reviews. No model writes it.

use std::collections::{BTreeMap, BTreeSet};

use nexus_api::secrets;
use nexus_api::workflow::{Disposition, Gate, GateState};
use serde::{Deserialize, Serialize};

pub const HANDOFFS: &str = ".opencode/handoffs";

/// Returns the path of a plan's ledger. Without a plan, a ledger holds only the runs of the baseline.
pub fn ledger_file(plan: Option<&str>) -> String {
    format!("{HANDOFFS}/{}.ledger", plan.unwrap_or("_"))
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    pub tasks: BTreeMap<String, Entry>,
    /// The runs of each task's gates. Those of the baseline are under the empty name.
    pub runs: BTreeMap<String, Vec<Run>>,
    /// A counter that each handoff and reconcile increments, to tell which came last.
    pub clock: u64,
    pub reconcile: Option<Reconciled>,
    /// The commits of discarded tasks, each with its task.
    pub discarded: BTreeMap<String, String>,
    /// The results of the baseline on committed code, oldest first.
    pub baselines: Vec<BaselineRecord>,
    /// For each task, the commands that passed before it had changed anything.
    pub passed_before: BTreeMap<String, BTreeSet<String>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct BaselineRecord {
    pub commit: String,
    pub runs: Vec<Run>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub branch: String,
    pub parent: Option<String>,
    /// The commit that the branch started from.
    pub start: Option<String>,
    /// The untracked files outside the task's scope that already existed when it started.
    pub strays: BTreeSet<String>,
    /// The untracked files that the setup command or the baseline made before the task had changed anything.
    pub generated: BTreeSet<String>,
    /// The task's criteria, gates and scope as they were when it started.
    pub demands: Option<Vec<String>>,
    /// The work tree in which the setup command has succeeded.
    pub set_up_in: Option<String>,
    /// When the task last made progress: it was started, passed its gates, or was handed off, done or finished.
    pub moved_at: Option<String>,
    pub failed_reviews: u32,
    pub done: Option<Done>,
    pub disposition: Option<Disposition>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Done {
    /// The task's own change lies between these two commits.
    pub fork: String,
    pub tip: String,
    /// Whether the base had the plan, in which case the task's done mark reaches the base only with its branch.
    pub mark_travels: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Run {
    /// The command. Like all text in a run, it has credentials redacted.
    pub command: String,
    pub expected: String,
    /// A digest of the files that the command ran on.
    pub content: String,
    pub state: GateState,
    pub reason: String,
    pub exit_code: Option<i32>,
    pub at: String,
    pub output: String,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Reconciled {
    pub clock: u64,
    /// The commit that the plan was written against. `commit` is what HEAD was at the reconcile.
    pub stamp: Option<String>,
    pub commit: Option<String>,
    /// The citations that had no pin. A citation that is not among them was written afterwards, against `commit`.
    pub citations: Vec<String>,
    /// The changed and missing anchors that the reconcile listed for someone to judge.
    pub drifted: Vec<String>,
}

impl Run {
    pub fn is_of(&self, gate: &Gate) -> bool {
        let is_same = |stored: &str, written: &str| stored == written || stored == secrets::redact(written);
        gate.command.as_ref().is_some_and(|command| is_same(&self.command, command))
            && is_same(&self.expected, &gate.expected)
    }
}

impl Ledger {
    pub fn record_baseline(&mut self, commit: String, mut runs: Vec<Run>) {
        // The output of a passing run is dropped, because only that of a failure is shown again.
        for run in runs.iter_mut().filter(|run| run.state == GateState::Passed) {
            run.output.clear();
        }
        self.baselines.retain(|record| record.commit != commit);
        self.baselines.push(BaselineRecord { commit, runs });
    }

    pub fn tick(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }
}

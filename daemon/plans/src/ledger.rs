//! What Nexus has witnessed of one plan: branches, gate runs, failed reviews. No model writes it.

use std::collections::{BTreeMap, BTreeSet};

use nexus_api::secrets;
use nexus_api::workflow::{Disposition, Gate, GateState};
use serde::{Deserialize, Serialize};

pub const HANDOFFS: &str = ".opencode/handoffs";

/// With no plan, the ledger holds only the runs of the baseline.
pub fn ledger_file(plan: Option<&str>) -> String {
    format!("{HANDOFFS}/{}.ledger", plan.unwrap_or("_"))
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    pub tasks: BTreeMap<String, Entry>,
    /// By task; the baseline's under the empty name.
    pub runs: BTreeMap<String, Vec<Run>>,
    /// Counts handoffs and reconciles, to tell which came last.
    pub clock: u64,
    pub reconcile: Option<Reconciled>,
    /// The commits of discarded tasks, each with its task.
    pub discarded: BTreeMap<String, String>,
    /// What the baseline did on committed code, oldest first.
    pub baselines: Vec<BaselineRecord>,
    /// By task, the commands that passed before it had changed anything.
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
    /// The files outside its scope that were lying about untracked at the start.
    pub strays: BTreeSet<String>,
    /// The untracked files that the setup command or the baseline made before the task had changed anything.
    pub generated: BTreeSet<String>,
    /// Its criteria, gates and scope as they were at the start.
    pub demands: Option<Vec<String>>,
    /// The work tree in which the setup command has succeeded.
    pub set_up_in: Option<String>,
    /// When it last took a step: it was started, passed its gates, was handed off, done or finished.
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
    /// The base had the plan, so the task's mark can only get there with its branch.
    pub mark_travels: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Run {
    /// Like all text here, without any credential.
    pub command: String,
    pub expected: String,
    /// A digest of the work tree that it ran on.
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
    /// The plan's stamp, and HEAD.
    pub stamp: Option<String>,
    pub commit: Option<String>,
    /// Those without a pin. One that is not among them was written afterwards, against `commit`.
    pub citations: Vec<String>,
    /// The changed and gone anchors that it listed for judgement.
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
        // Only the output of a failure is ever shown again.
        runs.iter_mut().filter(|run| run.state == GateState::Passed).for_each(|run| run.output.clear());
        self.baselines.retain(|record| record.commit != commit);
        self.baselines.push(BaselineRecord { commit, runs });
    }

    pub fn tick(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }
}

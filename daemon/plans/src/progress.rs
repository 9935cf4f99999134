//! The state of each task, and the checks that decide whether one is done.

use nexus_api::secrets;
use nexus_api::workflow::{
    Disposition, GateReport, GateState, GatesReport, HandoffResult, HandoffRole, ScopeReport, TaskStatus,
};
use xxhash_rust::xxh3::xxh3_128;

use super::handoff::Handoff;
use super::next::quoted;
use super::plan::Task;
use super::records::Records;

pub const MAX_FAILED_REVIEWS: u32 = 3;

#[derive(Clone, Debug)]
pub struct TaskState {
    pub status: TaskStatus,
    /// The task's branch, if it exists.
    pub branch: Option<String>,
    pub disposition: Option<Disposition>,
    /// Whether the branch is checked out in the work tree that the question was asked in.
    pub is_here: bool,
    /// The other work tree that has the branch checked out, if any.
    pub elsewhere: Option<String>,
    /// The folder that the task's commands must run in, if that may differ from the reader's.
    pub worktree: Option<String>,
}

impl TaskState {
    /// Whether the task is done and its work is on a branch that has not been merged.
    pub fn is_unmerged(&self) -> bool {
        self.status == TaskStatus::Done && self.branch.is_some()
    }

    /// Returns the work tree that holds the task's files, if that is another one and the task is not merged.
    pub fn other_worktree(&self) -> Option<&String> {
        self.elsewhere.as_ref().filter(|_| !self.is_here && self.status != TaskStatus::Merged)
    }

    /// Returns the `-C` option that points `git` and `nexus` at the task's work tree, or nothing.
    pub fn place(&self) -> String {
        self.worktree.as_ref().map(|dir| format!(" -C {}", quoted(dir))).unwrap_or_default()
    }

    pub fn awaits_pull_request(&self) -> bool {
        self.is_unmerged() && self.disposition == Some(Disposition::PrPending)
    }

    pub fn awaits_choice(&self) -> bool {
        self.is_unmerged() && self.disposition.is_none()
    }
}

/// The facts about a task's branch as it is now.
pub struct Evidence {
    pub scope: ScopeReport,
    pub gates: GatesReport,
    /// A digest of the task's own diff.
    pub diff: String,
    /// The parent branch, if it has new changes to files that the task changes or cites, and those files.
    pub behind: Option<(String, Vec<String>)>,
    pub given_up: Option<GivenUp>,
}

/// The work of a discarded or retired task that is still on the branch of a task stacked on it.
pub struct GivenUp {
    pub story: String,
    /// The command that removes that work from the branch.
    pub fix_command: String,
}

pub enum Review<'r> {
    Holds,
    Rejects(&'r Handoff),
    /// A review is needed, for the given reason.
    Wanted(String),
}

impl Task {
    /// Lists the criteria and gates that a reviewer checks the task against.
    pub fn demands(&self) -> Vec<String> {
        self.criteria
            .iter()
            .map(|criterion| criterion.text.clone())
            .chain(self.gates.iter().map(ToString::to_string))
            .collect()
    }

    /// Whether the task is small enough for one reviewer to give both verdicts.
    pub fn is_small(&self) -> bool {
        matches!(self.effort.as_deref(), Some("XS" | "S"))
    }

    pub fn criteria_digest(&self) -> String {
        format!("{:032x}", xxh3_128(self.demands().join("\n").as_bytes()))
    }
}

/// Identifies what a reviewer signs off: a gate and its exit code. The output is left out, as it differs between runs.
pub fn sign_off(report: &GateReport) -> String {
    let ending = report.exit_code.map(|code| format!(" (exit {code})")).unwrap_or_default();
    format!("{}{ending}", secrets::redact(&report.gate.to_string()))
}

impl Records {
    /// Returns why a verdict no longer counts. Without evidence, the task's diff is assumed to be the one that was
    /// judged.
    pub fn staleness(&self, task: usize, handoff: &Handoff, evidence: Option<&Evidence>) -> Option<&'static str> {
        let Some(stamp) = &handoff.stamp else {
            return Some("was not recorded with `nexus task handoff`, so it is bound to no diff");
        };
        let is_answered =
            self.handoff(task, HandoffRole::Implementer).is_some_and(|answer| answer.clock() > handoff.clock());
        let is_unsigned =
            |gate: &GateReport| gate.state == GateState::NeedsReader && !stamp.signed_off.contains(&sign_off(gate));
        if evidence.is_some_and(|evidence| stamp.diff != evidence.diff) {
            Some("was given before the task's diff changed")
        } else if stamp.criteria != self.plan.tasks[task].criteria_digest() {
            Some("was given before the task's criteria or gates changed")
        } else if handoff.result != HandoffResult::Approved {
            is_answered.then_some("has been answered by the implementer")
        } else if handoff.role == HandoffRole::SpecReviewer
            && evidence.is_some_and(|evidence| evidence.gates.gates.iter().any(is_unsigned))
        {
            Some("was given before a gate had the result that needs a sign-off")
        } else {
            None
        }
    }

    pub fn review(&self, task: usize, role: HandoffRole, evidence: &Evidence) -> Review<'_> {
        let Some(handoff) = self.handoff(task, role) else {
            return Review::Wanted(format!("the {role} has given no verdict"));
        };
        match self.staleness(task, handoff, Some(evidence)) {
            Some(cause) => Review::Wanted(format!("the {role}'s verdict {} is stale: it {cause}", handoff.result)),
            None if handoff.result == HandoffResult::Approved => Review::Holds,
            None => Review::Rejects(handoff),
        }
    }

    /// Marks the gates that the spec reviewer's approval covers, if that still holds for this diff.
    pub fn show_sign_offs(&self, task: usize, evidence: &mut Evidence) {
        if matches!(self.review(task, HandoffRole::SpecReviewer, evidence), Review::Holds) {
            for gate in evidence.gates.gates.iter_mut() {
                gate.signed_off = gate.state == GateState::NeedsReader;
            }
        }
    }

    /// Lists the reasons that a task is not done. The list is empty if it is done.
    pub fn objections(&self, task: usize, evidence: &Evidence) -> Vec<String> {
        let mut objections = self.objections_to_the_change(task, evidence);
        objections.extend(evidence.gate_faults(|state| !state.holds()));
        objections.extend(self.missing_approvals(task, evidence));
        objections
    }

    /// Lists the objections that neither running the gates nor a review would remove.
    pub fn objections_to_the_change(&self, task: usize, evidence: &Evidence) -> Vec<String> {
        let mut objections = evidence.scope.breaches();
        objections.extend(evidence.given_up.as_ref().map(|given_up| given_up.story.clone()));
        objections.extend(self.block(task).map(|block| format!("the {} says {}", block.role, block.result)));
        objections.extend(evidence.scope.uncommitted.iter().map(|file| format!("{file} is not committed")));
        if evidence.gates.gates.is_empty() {
            objections.push("the task has no gate, and no command was detected".into());
        }
        objections
    }

    pub fn missing_approvals(&self, task: usize, evidence: &Evidence) -> Vec<String> {
        let objection = |role| match self.review(task, role, evidence) {
            Review::Holds => None,
            Review::Rejects(handoff) => Some(format!("the {role}'s verdict is {}", handoff.result)),
            Review::Wanted(reason) => Some(reason),
        };
        HandoffRole::REVIEWERS.into_iter().filter_map(objection).collect()
    }
}

impl Evidence {
    pub fn gate_faults(&self, is_fault: impl Fn(GateState) -> bool) -> Vec<String> {
        let describe = |gate: &GateReport| {
            let kind = if gate.baseline { "baseline" } else { "gate" };
            format!("{kind} {}: {} ({})", gate.label(), gate.gate, gate.reason)
        };
        self.gates.gates.iter().filter(|gate| is_fault(gate.state)).map(describe).collect()
    }
}

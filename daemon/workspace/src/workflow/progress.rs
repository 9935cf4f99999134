//! Where each task stands, and whether the evidence for one holds.

use nexus_api::workflow::{Disposition, GateState, GatesReport, HandoffResult, HandoffRole, ScopeReport, TaskStatus};
use xxhash_rust::xxh3::xxh3_128;

use super::handoff::Handoff;
use super::next::quoted;
use super::plan::Task;
use super::records::Records;

pub const MAX_FAILED_REVIEWS: u32 = 3;

#[derive(Clone, Debug)]
pub struct Standing {
    pub status: TaskStatus,
    /// Only if it exists.
    pub branch: Option<String>,
    pub disposition: Option<Disposition>,
    /// The branch is checked out in the work tree that asks.
    pub is_here: bool,
    /// Another work tree that has it checked out.
    pub elsewhere: Option<String>,
    /// Where its commands are to run, if that may not be where they are read.
    pub worktree: Option<String>,
}

impl Standing {
    /// Its work is on a branch that the base does not have.
    pub fn is_unmerged(&self) -> bool {
        self.status == TaskStatus::Done && self.branch.is_some()
    }

    /// Where its files are, if they are neither here nor merged.
    pub fn other_worktree(&self) -> Option<&String> {
        self.elsewhere.as_ref().filter(|_| !self.is_here && self.status != TaskStatus::Merged)
    }

    /// The option of `git` and `nexus` that leads to its work tree.
    pub fn place(&self) -> String {
        self.worktree.as_ref().map(|dir| format!(" -C {}", quoted(dir))).unwrap_or_default()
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
    /// The branch that has moved on since the task left it, and the files that both change or the task cites.
    pub behind: Option<(String, Vec<String>)>,
    pub given_up: Option<GivenUp>,
}

/// The work of a discarded or retired task, which is still on the branch of one that was stacked on it.
pub struct GivenUp {
    pub story: String,
    /// The command that takes it off.
    pub remedy: String,
}

pub enum Review<'r> {
    Holds,
    Rejects(&'r Handoff),
    /// With the reason.
    Wanted(String),
}

impl Task {
    /// What a reviewer holds the task to.
    pub fn demands(&self) -> Vec<String> {
        self.criteria.iter().map(|it| it.text.clone()).chain(self.gates.iter().map(ToString::to_string)).collect()
    }

    pub fn criteria_digest(&self) -> String {
        format!("{:032x}", xxh3_128(self.demands().join("\n").as_bytes()))
    }
}

impl Records {
    pub fn review(&self, task: usize, role: HandoffRole, evidence: &Evidence) -> Review<'_> {
        let Some(handoff) = self.handoff(task, role) else {
            return Review::Wanted(format!("the {role} has given no verdict"));
        };
        let is_answered =
            self.handoff(task, HandoffRole::Implementer).is_some_and(|answer| answer.clock() > handoff.clock());
        let cause = match &handoff.stamp {
            None => "was not recorded with `nexus task handoff`, so it is bound to no diff",
            Some(stamp) if stamp.diff != evidence.diff => "was given before the task's diff changed",
            Some(stamp) if stamp.criteria != self.plan.tasks[task].criteria_digest() => {
                "was given before the task's criteria or gates changed"
            }
            Some(_) if handoff.result == HandoffResult::Approved => return Review::Holds,
            Some(_) if is_answered => "has been answered by the implementer",
            Some(_) => return Review::Rejects(handoff),
        };
        Review::Wanted(format!("the {role}'s verdict {} {cause}", handoff.result))
    }

    /// Why a task is not done. Empty if it is.
    pub fn objections(&self, task: usize, evidence: &Evidence) -> Vec<String> {
        let mut objections = evidence.scope.breaches();
        objections.extend(evidence.given_up.as_ref().map(|it| it.story.clone()));
        objections.extend(self.block(task).map(|it| format!("the {} says {}", it.role, it.result)));
        objections.extend(evidence.scope.uncommitted.iter().map(|file| format!("{file} is not committed")));
        if !evidence.has_runnable_gate() {
            objections.push("the task has no gate with a command, and no command was detected".into());
        }
        objections.extend(evidence.gate_faults(|state| !state.holds()));
        for role in [HandoffRole::SpecReviewer, HandoffRole::CodeReviewer] {
            match self.review(task, role, evidence) {
                Review::Holds => {}
                Review::Rejects(handoff) => objections.push(format!("the {role}'s verdict is {}", handoff.result)),
                Review::Wanted(reason) => objections.push(reason),
            }
        }
        objections
    }
}

impl Evidence {
    pub fn has_runnable_gate(&self) -> bool {
        self.gates.gates.iter().any(|it| it.gate.command.is_some())
    }

    pub fn gate_faults(&self, is_fault: impl Fn(GateState) -> bool) -> Vec<String> {
        let faulty = self.gates.gates.iter().filter(|it| is_fault(it.state));
        faulty.map(|it| format!("gate {}: {} ({})", it.state.as_str().replace('_', " "), it.gate, it.reason)).collect()
    }
}

//! The context that an agent gets after compaction: its topics, their order, and their priorities.

mod change;
mod fit;
mod gather;
mod plan;

use std::collections::BTreeMap;

use nexus_api::memory::Context;

use self::fit::{Part, fit};
pub use self::gather::Progress;

/// The topics of the context, in the order in which they are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Objective,
    Plan,
    NonGoals,
    Constraints,
    Task,
    Scope,
    Criteria,
    Stops,
    GateCommands,
    Evidence,
    Sketch,
    NextStep,
    Blockers,
    Reasons,
    Checkpoint,
    Handover,
    Decisions,
    Gates,
    Drift,
    Risk,
    BrokenImports,
    ChangedFiles,
    Lessons,
    Reconcile,
    Unreadable,
}

impl Topic {
    /// Returns the topic's heading, its name when it is left out, the command that shows it, its priority and its
    /// share.
    #[rustfmt::skip]
    fn place(self) -> (&'static str, &'static str, &'static str, u8, usize) {
        match self {
            Self::Objective =>     ("Objective",      "objective",       "note",             1,  1),
            Self::Plan =>          ("Objective",      "goal",            "plan show",        1,  1),
            Self::NonGoals =>      ("Objective",      "non-goals",       "plan show TASK",   7,  6),
            Self::Constraints =>   ("Constraints",    "constraints",     "note",             2, 20),
            Self::Task =>          ("Current task",   "task",            "plan show TASK",   0,  1),
            Self::Scope =>         ("Current task",   "scope",           "plan show TASK",   3,  6),
            Self::Criteria =>      ("Current task",   "open criteria",   "plan show TASK",   5, 15),
            Self::Stops =>         ("Current task",   "STOP conditions", "plan show TASK",   4, 10),
            Self::GateCommands =>  ("Current task",   "gates",           "plan show TASK",   5,  8),
            Self::Evidence =>      ("Current task",   "evidence",        "plan show TASK",   8,  8),
            Self::Sketch =>        ("Sketch",         "steps",           "plan show TASK",  10, 12),
            Self::NextStep =>      ("Next step",      "next step",       "next",             0,  1),
            Self::Blockers =>      ("Next step",      "blockers",        "plan resume",      6,  1),
            Self::Reasons =>       ("Next step",      "step details",    "next",             6,  4),
            Self::Checkpoint =>    ("Next step",      "checkpoint",      "checkpoint list",  6,  1),
            Self::Handover =>      ("Handover",       "handover",        "plan resume",      6,  6),
            Self::Decisions =>     ("Decisions",      "decisions",       "note",             7,  8),
            Self::Gates =>         ("State",          "gates",           "gates status",     8,  1),
            Self::Drift =>         ("State",          "drift",           "drift",            8,  1),
            Self::Risk =>          ("Change",         "risk",            "blast",            9,  1),
            Self::BrokenImports => ("Change",         "broken lines",    "check",            9,  5),
            Self::ChangedFiles =>  ("Change",         "changed files",   "blast --limit 0",  9,  8),
            Self::Lessons =>       ("Lessons",        "lessons",         "lessons search",  10,  3),
            Self::Reconcile =>     ("Last reconcile", "reconcile",       "plan resume",     11,  1),
            Self::Unreadable =>    ("Not read",       "faults",          "status",           6,  4),
        }
    }
}

/// The entries of a context, before any are left out.
#[derive(Default)]
pub struct Draft {
    /// The id of the current task.
    pub task: String,
    /// The entries of each topic, most important first, and how many more there are.
    topics: BTreeMap<Topic, (Vec<String>, usize)>,
}

impl Draft {
    pub fn add(&mut self, topic: Topic, entries: impl IntoIterator<Item = String>) {
        self.topics.entry(topic).or_default().0.extend(entries);
    }

    /// Adds the first few of `total` entries. The others are only counted, whatever the budget.
    pub fn add_first(&mut self, topic: Topic, total: usize, entries: impl Iterator<Item = String>) {
        let entries: Vec<_> = entries.collect();
        let unlisted = total - entries.len();
        self.topics.insert(topic, (entries, unlisted));
    }

    pub fn fit(self, budget: u32) -> Context {
        let part = |(topic, (entries, unlisted)): (Topic, _)| {
            let (heading, what, command, priority, share) = topic.place();
            let command = format!("nexus {}", command.replace("TASK", &self.task));
            Part {
                heading,
                what,
                command,
                priority,
                share,
                entries,
                unlisted,
                keeps_lines: matches!(topic, Topic::Sketch | Topic::Evidence),
            }
        };
        fit(&self.topics.into_iter().map(part).collect::<Vec<_>>(), budget)
    }
}

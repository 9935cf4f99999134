//! Drift: how the code that a plan or a documentation page cites has changed. Each reference to code is an anchor.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::BlockClass;
use crate::memory::few;

words! {
    DriftLevel {
        None = "NONE",
        Low = "LOW",
        Medium = "MEDIUM",
        /// The code that the plan was written against cannot be found.
        Unknown = "UNKNOWN",
        High = "HIGH",
    }
}

words! {
    AnchorState {
        Same = "same",
        Moved = "moved",
        /// There is no earlier version to compare with.
        Unknown = "unknown",
        Changed = "changed",
        Gone = "gone",
    }
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct DriftReport {
    pub level: DriftLevel,
    pub reasons: Vec<String>,
    /// The commit that the cited code is compared with.
    pub commit: Option<String>,
    /// The number of commits since `commit`, including the plan's own.
    pub distance: Option<usize>,
    pub tasks: Vec<TaskDrift>,
    pub anchors: Vec<AnchorReport>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct TaskDrift {
    pub id: String,
    pub level: DriftLevel,
    pub reasons: Vec<String>,
}

/// One reference to code (an anchor), and what has become of that code.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct AnchorReport {
    /// The task that cites the code. Absent if the plan as a whole cites it.
    pub task: Option<String>,
    /// The reference as it is written, such as `src/a.ts:3`.
    pub text: String,
    pub path: String,
    pub line: Option<u32>,
    /// The declaration that the reference names or lies in.
    pub symbol: Option<String>,
    pub state: AnchorState,
    /// Where the cited code is now. Absent if it is gone.
    pub now: Option<Place>,
    /// Files other than that of `now` to which some of the cited code has moved.
    pub moved_to: Vec<String>,
    pub detail: Option<String>,
    /// The change does not count as drift, because the plan's own tasks made it or the citing task is over.
    pub own: bool,
    /// The level of drift that this anchor causes.
    pub level: DriftLevel,
    pub cited_in: Place,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Place {
    pub path: String,
    pub line: Option<u32>,
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.path)?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

impl AnchorReport {
    /// Describes what became of the cited code, as in `src/a.ts:3 (total) moved to src/b.ts:9`.
    pub fn story(&self) -> String {
        let symbol = self.symbol.as_ref().filter(|symbol| !self.text.ends_with(*symbol));
        let mut story = self.text.clone() + &symbol.map(|symbol| format!(" ({symbol})")).unwrap_or_default();
        story += &match (self.state, &self.now) {
            (AnchorState::Moved, Some(now)) => format!(" moved to {now}"),
            (AnchorState::Changed, Some(now)) if (&now.path, now.line) != (&self.path, self.line) => {
                format!(" changed, now at {now}")
            }
            (AnchorState::Changed, _) => " changed".into(),
            (AnchorState::Same, _) => " is the same".into(),
            (state, _) => format!(" is {state}"),
        };
        if let Some(detail) = &self.detail {
            story += &format!(": {detail}");
        }
        if !self.moved_to.is_empty() {
            story += &format!("; code moved to {}", few(&self.moved_to));
        }
        story
    }
}

#[derive(Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ReconcileQuery {
    /// Update the plan's references to code that has only moved.
    #[serde(default)]
    #[param(required = false)]
    pub fix: bool,
    /// Also update its references to code that has changed.
    #[serde(default)]
    #[param(required = false)]
    pub accept: bool,
}

words! {
    Grade {
        Verified = "VERIFIED",
        Drifted = "DRIFTED",
        Regressed = "REGRESSED",
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Reconciliation {
    pub at: String,
    /// The level of drift that remains after the plan's references were updated.
    pub level: DriftLevel,
    pub distance: Option<usize>,
    pub graded: Vec<GradedTask>,
    pub blocked: Vec<BlockedTask>,
    /// The plan's findings that were closed because a commit from outside the plan removed the code that they cite.
    pub retired: Vec<String>,
    /// The blast reports of the open tasks, which were written again.
    pub refreshed: Vec<String>,
    pub rewritten: Vec<String>,
    /// The questions that Nexus could not decide, for a person or an agent to judge.
    pub needs_judgement: Vec<String>,
    pub report: String,
    pub next: Option<super::NextStep>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct GradedTask {
    pub task: String,
    pub grade: Grade,
    pub reason: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct BlockedTask {
    pub task: String,
    /// The kind of obstacle. Absent if Nexus cannot tell.
    pub class: Option<BlockClass>,
    pub reason: String,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct DocsStatus {
    /// The pages that cite code that has changed or is gone, worst first.
    pub pages: Vec<StalePage>,
    pub pages_read: usize,
    pub citations: usize,
    /// Folders of code that no page cites or is named after, largest first.
    pub undocumented: Vec<UndocumentedModule>,
    pub notes: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct StalePage {
    pub path: String,
    pub anchors: Vec<AnchorReport>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct UndocumentedModule {
    pub path: String,
    pub files: usize,
}

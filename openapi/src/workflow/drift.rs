//! What became of the code that a plan or a page cites.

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
    /// The commit that anchors were followed from.
    pub commit: Option<String>,
    /// Commits since then, the plan's own among them.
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

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct AnchorReport {
    /// Absent for the evidence of the plan as a whole.
    pub task: Option<String>,
    /// As it is written.
    pub text: String,
    pub path: String,
    pub line: Option<u32>,
    /// The declaration that it names or lies in.
    pub symbol: Option<String>,
    pub state: AnchorState,
    /// Absent if it is gone.
    pub now: Option<Place>,
    /// Files other than that of `now` to which some of the cited code has moved.
    pub moved_to: Vec<String>,
    pub detail: Option<String>,
    /// The plan's own tasks did this, or its task is over, so it is not drift.
    pub own: bool,
    /// What it adds to the level.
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
    /// Such as `src/a.ts:3 (total) moved to src/b.ts:9`.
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
    /// Rewrite the anchors that moved.
    #[serde(default)]
    #[param(required = false)]
    pub fix: bool,
    /// Also take changed code as the new evidence.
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
    /// After any rewriting.
    pub level: DriftLevel,
    pub distance: Option<usize>,
    pub graded: Vec<GradedTask>,
    pub blocked: Vec<BlockedTask>,
    /// Findings whose evidence another commit removed.
    pub retired: Vec<String>,
    /// The blast reports of the open tasks, which were written again.
    pub refreshed: Vec<String>,
    pub rewritten: Vec<String>,
    /// What the evidence does not decide.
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
    /// Absent where the evidence does not decide.
    pub class: Option<BlockClass>,
    pub reason: String,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct DocsStatus {
    /// The pages with a citation that no longer holds, worst first.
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

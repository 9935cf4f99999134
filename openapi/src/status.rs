//! A repository at a glance.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Base, Level};

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Status {
    pub root: String,
    /// The current branch. Absent without git, or on a detached HEAD.
    pub branch: Option<String>,
    pub commit: Option<String>,
    pub index: IndexHealth,
    /// A summary of the current change. Absent if git cannot give one; `no_change_reason` then says why.
    pub change: Option<ChangeSummary>,
    pub no_change_reason: Option<String>,
    /// The progress of the current plan, if there is one.
    pub plan: Option<crate::workflow::Briefing>,
    /// Why a plan could not be read.
    pub no_plan_reason: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct IndexHealth {
    pub files: usize,
    /// The number of files whose imports are analysed.
    pub sources: usize,
    pub edges: usize,
    pub unresolved_imports: usize,
    /// Why Nexus checks every file before each answer instead of relying on file events. Absent if it relies on them.
    pub polling: Option<String>,
    /// Whether the reason for `polling` is the system's limit on file watches, which the user can raise.
    #[serde(default)]
    pub watch_limit_reached: bool,
    /// Files and folders that were not read in full.
    pub unread: Vec<Unread>,
    pub unread_total: usize,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Unread {
    pub file: String,
    pub reason: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ChangeSummary {
    pub base: Base,
    pub level: Level,
    pub reasons: Vec<String>,
    pub files: usize,
    pub tests: usize,
    /// The number of imports, uses of members and calls that the change broke.
    pub broken_imports: usize,
}

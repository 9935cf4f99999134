//! A repository at a glance.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Base, Level};

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Status {
    pub root: String,
    /// Absent without git, or on a detached HEAD.
    pub branch: Option<String>,
    pub commit: Option<String>,
    pub index: IndexHealth,
    /// Absent if git cannot tell; `no_change_reason` then says why.
    pub change: Option<ChangeSummary>,
    pub no_change_reason: Option<String>,
    /// Absent without a plan.
    pub plan: Option<crate::workflow::Briefing>,
    /// Why a plan could not be read.
    pub no_plan_reason: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct IndexHealth {
    pub files: usize,
    /// Files whose imports are read.
    pub sources: usize,
    pub edges: usize,
    pub unresolved_imports: usize,
    /// Why file stats are compared before each answer; absent while file events are trusted.
    pub polling: Option<String>,
    /// Whether that reason is a limit of the system on file watches, which the user can raise.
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
    /// Uses of members and calls that are broken count too.
    pub broken_imports: usize,
}

//! Work that is handed to OpenCode, in the foreground or as a job.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::render::{Page, Render, code, text};

/// What is to be delegated: a plan's task, a prompt, or both.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Assignment {
    pub prompt: Option<String>,
    pub task: Option<String>,
    /// The paths, folders or globs that the work should stay in, besides a task's own scope.
    pub files: Vec<String>,
}

/// An assignment, expanded into the prompt and scope that OpenCode is given.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Brief {
    pub root: String,
    /// A title for the job. It contains no credential, so it is safe to store and show.
    pub title: String,
    pub task: Option<String>,
    pub prompt: String,
    pub scope: Scope,
}

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Scope {
    /// The paths, folders or globs that may be changed. Empty if anything may be changed.
    pub within: Vec<String>,
    pub forbidden: Vec<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ScopeCheck {
    pub scope: Scope,
    /// The changed files, relative to the repository's root.
    pub changed: Vec<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Breaches {
    pub outside: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum JobState {
    Running,
    Completed,
    Failed,
    Cancelled,
    Timeout,
    /// The process that ran the job ended without recording a result, as in a power cut.
    Lost,
}

impl JobState {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Completed => "completed",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
            Self::Timeout => "timeout",
            Self::Lost => "lost",
        }
    }
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Job {
    pub id: String,
    /// The work tree that the job was started from.
    pub root: String,
    /// The work tree that the job edits: `root`, or a worktree of its own.
    pub dir: String,
    /// The branch of the job's own worktree, if it has one.
    pub branch: Option<String>,
    pub title: String,
    pub task: Option<String>,
    pub scope: Scope,
    pub model: String,
    pub agent: String,
    pub state: JobState,
    /// The id of the OpenCode session.
    pub session_id: Option<String>,
    /// How many times the job has been continued with review feedback.
    pub revisions: u32,
    pub started_at: String,
    pub ended_at: Option<String>,
    /// The tool that the job used last, or why the job failed.
    pub activity: Option<String>,
    pub tokens_used: u64,
    pub cost: f64,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Jobs {
    /// Newest first.
    pub jobs: Vec<Job>,
    pub total: usize,
}

impl Render for Jobs {
    fn write(&self, page: &mut Page) {
        if self.total == 0 {
            return page.line([text("No jobs. `nexus exec --background` starts one.")]);
        }
        page.heading("Jobs", self.total);
        let rows = self.jobs.iter().map(|job| {
            let branch = job.branch.iter().flat_map(|branch| [text("  on "), code(branch)]);
            [code(&job.id), text(format!("  {:<10}{}  ", job.state.as_str(), job.title)), code(&job.model)]
                .into_iter()
                .chain(branch)
                .collect()
        });
        page.items(self.total, 15, rows);
    }
}

//! Checkpoints: the log in which an agent records each finished step of long work, and the next one.

mod render;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

/// The folder in which a work tree keeps its checkpoint logs.
pub const LOG_FOLDER: &str = ".agent-checkpoints";

/// The session that logs a checkpoint, as far as the agent host reports it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Caller {
    /// The session's id. A subagent's id is `PARENT--AGENT`.
    pub session: Option<String>,
    pub agent: Option<String>,
    pub title: Option<String>,
    /// The number of input tokens of the previous completed step, cached ones included.
    pub input_tokens: Option<u64>,
    /// The most input tokens that the model accepts.
    pub input_limit: Option<u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct NewCheckpoint {
    /// The finished step, in three words. It should repeat the previous checkpoint's `next`.
    pub done: String,
    /// The next step, in three words.
    pub next: String,
    #[serde(default)]
    pub step_failed: bool,
    #[serde(default)]
    pub close_session: bool,
    /// The session that is logging. If a hook has reported the caller for the same `done` and `next`, that is used
    /// instead.
    #[serde(default)]
    pub caller: Caller,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Saved {
    pub session: String,
    /// The path of the session's log, relative to the repository's root.
    pub file: String,
    pub input_tokens: Option<u64>,
    pub input_limit: u64,
    /// The number of input tokens at which the agent should check that it has room before starting anything large.
    pub take_care_at: u64,
    /// The number of input tokens at which the agent should start nothing new, and hand over to a new session.
    pub hand_over_at: u64,
}

#[derive(Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SessionsQuery {
    /// List the sessions of every registered repository. `repo` is then ignored.
    #[serde(default)]
    #[param(required = false)]
    pub all_repos: bool,
}

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SessionQuery {
    /// A session's id, or the path of its log.
    pub session: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Sessions {
    /// Newest first.
    pub sessions: Vec<SessionSummary>,
    pub total: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum SessionState {
    /// The session has logged a checkpoint and has not been closed. It may no longer be running.
    Open,
    Closed,
    #[default]
    Unknown,
    /// The log could not be read; `error` says why.
    Error,
}

impl SessionState {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Open => "OPEN",
            Self::Closed => "CLOSED",
            Self::Unknown => "UNKNOWN",
            Self::Error => "ERROR",
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct SessionSummary {
    pub id: String,
    pub root: String,
    /// The path of the session's log, relative to the repository's root.
    pub file: String,
    pub state: SessionState,
    pub agent: Option<String>,
    pub title: Option<String>,
    pub last_event_at: Option<String>,
    pub last_status_at: Option<String>,
    pub last_checkpoint_at: Option<String>,
    pub checkpoints: u32,
    /// The share of checkpoints whose `done` is exactly the previous checkpoint's `next`.
    pub chain: Ratio,
    /// The share of steps that did not fail.
    pub work: Ratio,
    /// The share of `done` and `next` labels that have exactly three words.
    pub three_word: Ratio,
    /// The share of the model's input limit that was in use at the last checkpoint, from 0 to 1.
    pub input_used: Option<f64>,
    pub done: Option<String>,
    pub next: Option<String>,
    pub step_failed: bool,
    /// The number of lines in the log that are incomplete or are not valid records.
    pub skipped_lines: u32,
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Ratio {
    pub hits: u32,
    pub of: u32,
}

impl Ratio {
    pub fn count(&mut self, is_hit: bool) {
        self.hits += u32::from(is_hit);
        self.of += 1;
    }

    /// Returns the percentage, rounded to `decimals` places, or `None` if nothing was counted.
    pub fn percent(self, decimals: i32) -> Option<f64> {
        let scale = 10f64.powi(decimals);
        (self.of > 0).then(|| (100.0 * scale * f64::from(self.hits) / f64::from(self.of)).round() / scale)
    }
}

impl SessionSummary {
    pub fn input_text(&self) -> String {
        self.input_used.map_or("unknown".into(), |share| format!("{:.1}%", share * 100.0))
    }
}

/// Returns the id under which a session or its subagent logs. Hosts give a subagent its parent's id, so the subagent's
/// own is appended.
pub fn session_of(session: &str, subagent: Option<&str>) -> String {
    subagent.map_or_else(|| session.into(), |agent| format!("{session}--{agent}"))
}

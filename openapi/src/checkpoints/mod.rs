//! The progress log of long work.

mod render;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

/// Where a work tree keeps its logs.
pub const LOG_FOLDER: &str = ".agent-checkpoints";

/// Who checks in, as far as the host says.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Caller {
    /// A subagent's is `PARENT--AGENT`.
    pub session: Option<String>,
    pub agent: Option<String>,
    pub title: Option<String>,
    /// The input of the previous completed step, cache included.
    pub input_tokens: Option<u64>,
    /// The most input that the model takes.
    pub input_limit: Option<u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct NewCheckpoint {
    /// Three words: the previous checkpoint's `next`.
    pub done: String,
    /// Three words: the step that comes now.
    pub next: String,
    #[serde(default)]
    pub step_failed: bool,
    #[serde(default)]
    pub close_session: bool,
    /// What a hook has announced for these labels takes precedence.
    #[serde(default)]
    pub caller: Caller,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Saved {
    pub session: String,
    /// The log, from the root.
    pub file: String,
    pub input_tokens: Option<u64>,
    pub input_limit: u64,
    /// From here on, weigh the remaining work before starting anything large.
    pub take_care_at: u64,
    /// From here on, only wrap up and hand over.
    pub hand_over_at: u64,
}

#[derive(Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SessionsQuery {
    /// Those of every registered repository; `repo` is then not used.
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
    /// It has checked in and not closed, which does not show that it still runs.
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
    /// The log, from the root.
    pub file: String,
    pub state: SessionState,
    pub agent: Option<String>,
    pub title: Option<String>,
    pub last_event_at: Option<String>,
    pub last_status_at: Option<String>,
    pub last_checkpoint_at: Option<String>,
    pub checkpoints: u32,
    /// Checkpoints whose `done` is exactly the `next` before it.
    pub chain: Ratio,
    /// Steps that did not fail.
    pub work: Ratio,
    /// Labels of three words.
    pub three_word: Ratio,
    /// From 0 to 1.
    pub input_used: Option<f64>,
    pub done: Option<String>,
    pub next: Option<String>,
    pub step_failed: bool,
    /// Torn or foreign lines.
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

    /// Rounded to `decimals` places, with no trailing zeros and no sign; `None` of nothing.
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

/// Hosts give a subagent its parent's session id.
pub fn session_of(session: &str, subagent: Option<&str>) -> String {
    subagent.map_or_else(|| session.into(), |agent| format!("{session}--{agent}"))
}

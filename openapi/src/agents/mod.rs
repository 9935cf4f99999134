//! The events that agent hosts send through hooks, in one form for all hosts, and Nexus's replies.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

/// The response header of `/health` with which the daemon proves that it knows the token.
pub const PROOF_HEADER: &str = "nexus-proof";

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct HealthQuery {
    /// Any text. The `nexus-proof` header of the response then has its HMAC-SHA256, keyed with the token, in hex.
    pub challenge: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Moment {
    SessionStart,
    SubagentStart,
    /// The model is about to be asked. The first turn of a session counts as its start.
    Turn,
    /// A tool has run that may have changed files.
    PostEdit,
    /// The conversation was replaced by a summary.
    Compacted,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct HookEvent {
    pub moment: Moment,
    /// The agent's folder, as an absolute path.
    pub directory: String,
    /// The conversation's id, which is also the session id of its checkpoints. A subagent has its own.
    pub session: String,
    /// The files that the tool wrote, absolute or relative to `directory`. If empty, all files that changed are used.
    #[serde(default)]
    pub files: Vec<String>,
    /// The installation that the hook belongs to, such as a project's. If two report the same event, the second gets no
    /// text.
    #[serde(default)]
    pub source: String,
    /// The host cannot show text now, so the reply is kept for the session's next event.
    #[serde(default)]
    pub hold: bool,
    /// An id of the summary that a compaction left. Events with the same id get the same text, for a host that must add
    /// it to every request.
    pub summary: Option<String>,
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
pub struct Advice {
    /// The text to show to the model. Empty if there is nothing to say.
    pub text: String,
}

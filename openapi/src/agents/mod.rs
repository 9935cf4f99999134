//! What an agent host tells Nexus, in no host's own terms, and what Nexus says back.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

/// The response header of `/health` that answers a challenge.
pub const PROOF_HEADER: &str = "nexus-proof";

#[derive(Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct HealthQuery {
    /// Any text. The `nexus-proof` header then has its HMAC-SHA256 under the token, in hex.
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
    /// Tells conversations apart, and names the session of their checkpoints. A subagent has its own.
    pub session: String,
    /// The files that the tool wrote, absolute or from `directory`. Without any, all that changed.
    #[serde(default)]
    pub files: Vec<String>,
    /// Which installation the hook belongs to. If two report one moment, the second gets no text.
    #[serde(default)]
    pub source: String,
    /// The host cannot show text now, so it is kept for the session's next event.
    #[serde(default)]
    pub hold: bool,
    /// For a host that must add the text to every request: one summary always gets the same text.
    pub summary: Option<String>,
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
pub struct Advice {
    /// For the model to read. Empty if there is nothing to say.
    pub text: String,
}

//! Handles the two hooks that checkpoints need: before a call of the `checkpoint` tool, and at the end of a session.

use nexus_api::checkpoints::{NewCheckpoint, SessionQuery};
use serde::Deserialize;
use serde_json::Value;

use super::caller::Identity;
use crate::outcome::Result;
use crate::request::Request;
use crate::session::Session;

#[derive(Deserialize)]
pub struct SessionEvent {
    cwd: Option<String>,
    #[serde(default)]
    tool_input: Value,
    #[serde(flatten)]
    identity: Identity,
}

impl SessionEvent {
    /// Tells the daemon which session is about to call the `checkpoint` tool, since the call itself does not say.
    pub fn announce(self, session: &mut Session) -> Result<()> {
        let [done, next] = ["done", "next"].map(|label| self.tool_input[label].as_str().unwrap_or_default().to_owned());
        let coming = NewCheckpoint { done, next, caller: self.identity.caller(), ..NewCheckpoint::default() };
        session.send(&Request::post("/checkpoints/announcements").with_body(&coming)).map(drop)
    }

    /// Closes the checkpoint log of a session or subagent that has ended.
    pub fn close(self, session: &mut Session) -> Result<()> {
        let Some(id) = self.identity.session() else { return Ok(()) };
        session.dir.extend(self.cwd);
        // Most sessions log no checkpoint, and ending one of those need not start the daemon.
        if !session.dir.ancestors().any(|dir| dir.join(nexus_api::checkpoints::LOG_FOLDER).is_dir()) {
            return Ok(());
        }
        let close = Request::post("/sessions/close").with(&SessionQuery { session: id });
        match session.send(&close.with(&session.question(None))) {
            Err(problem) if !problem.is_bad_input() => Err(problem),
            _ => Ok(()),
        }
    }
}

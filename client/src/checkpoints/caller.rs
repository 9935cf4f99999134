//! Finds out from a host which session is logging a checkpoint, and how full its context window is.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use nexus_api::checkpoints::{Caller, session_of};
use serde::Deserialize;
use serde_json::Value;

/// How many bytes are read from the end of a transcript. It can be huge, and the last token count is near its end.
const TRANSCRIPT_TAIL: u64 = 2 << 20;

/// The context window of all Gemini models, in tokens. Gemini CLI does not report it.
const GEMINI_WINDOW: u64 = 1 << 20;

/// The session id that a host gives to the commands and servers that it starts.
pub fn from_environment() -> Option<String> {
    let names = ["NEXUS_SESSION_ID", "CLAUDE_CODE_SESSION_ID", "CODEX_SESSION_ID", "GEMINI_SESSION_ID"];
    names.into_iter().filter_map(|name| std::env::var(name).ok()).find(|id| !id.is_empty())
}

/// The fields of a hook's payload that say who it is about.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Identity {
    session_id: Option<String>,
    agent_id: Option<String>,
    agent_type: Option<String>,
    session_title: Option<String>,
    transcript_path: Option<PathBuf>,
    context_window: Value,
}

impl Identity {
    pub fn session(&self) -> Option<String> {
        Some(session_of(self.session_id.as_ref()?, self.agent_id.as_deref()))
    }

    pub fn caller(self) -> Caller {
        let (input_tokens, reported_limit) = self.transcript().and_then(|path| last_usage(&path)).unzip();
        let input_limit = self.context_window["context_window_size"].as_u64().or(reported_limit.flatten());
        Caller { session: self.session(), agent: self.agent_type, title: self.session_title, input_tokens, input_limit }
    }

    /// Returns the path of the caller's transcript. For a subagent, Claude Code gives the parent's path, and keeps the
    /// subagent's own transcript beside it.
    fn transcript(&self) -> Option<PathBuf> {
        let given = self.transcript_path.as_ref()?;
        match &self.agent_id {
            Some(agent) if !given.to_string_lossy().contains(agent) => {
                Some(given.with_extension("").join(format!("subagents/agent-{agent}.jsonl")))
            }
            _ => Some(given.clone()),
        }
    }
}

/// The input tokens of the last completed step, and the model's limit if the transcript knows it.
fn last_usage(transcript: &Path) -> Option<(u64, Option<u64>)> {
    let (size, mut tail) = (transcript.metadata().ok().filter(|it| it.is_file())?.len(), Vec::new());
    let mut file = File::open(transcript).ok()?;
    file.seek(SeekFrom::Start(size.saturating_sub(TRANSCRIPT_TAIL))).and_then(|_| file.read_to_end(&mut tail)).ok()?;
    let text = String::from_utf8_lossy(&tail);
    text.lines()
        .rev()
        .filter(|line| line.contains("tokens"))
        .find_map(|line| usage_in(&serde_json::from_str(line).ok()?))
}

fn usage_in(line: &Value) -> Option<(u64, Option<u64>)> {
    let (claude, codex) = (&line["message"]["usage"], &line["payload"]["info"]);
    let usage = if claude.is_object() {
        let parts = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
        (parts.iter().filter_map(|part| claude[part].as_u64()).fold(0, u64::saturating_add), None)
    } else if codex.is_object() {
        (codex["last_token_usage"]["input_tokens"].as_u64()?, codex["model_context_window"].as_u64())
    } else {
        (line["tokens"]["input"].as_u64()?, Some(GEMINI_WINDOW))
    };
    Some(usage).filter(|(tokens, _)| *tokens > 0)
}

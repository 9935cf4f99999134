//! The few fields of a hook's payload that matter, as each host spells them.

use std::io::{BufRead, BufReader};

use nexus_api::MAX_REQUEST_BYTES;
use nexus_api::checkpoints::session_of;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

const PATCH_HEADERS: [&str; 4] = ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];
const SUMMARY_MARK: &str = "<state_snapshot>";
/// How many leading messages are searched for a compaction's summary. In a later one, its marker is only a quotation.
const SUMMARY_WITHIN: usize = 3;

/// Reads the first whole JSON value without waiting for more, since a host may never close the pipe.
pub(super) fn first_value<T: DeserializeOwned>(input: impl std::io::Read) -> Result<T, String> {
    const BOM: &[u8] = "\u{feff}".as_bytes();
    let mut input = BufReader::new(input.take(MAX_REQUEST_BYTES));
    if input.fill_buf().is_ok_and(|start| start.starts_with(BOM)) {
        input.consume(BOM.len());
    }
    match serde_json::Deserializer::from_reader(&mut input).into_iter().next() {
        Some(Ok(value)) => Ok(value),
        _ if input.get_ref().limit() == 0 => Err(format!("it is larger than {} MiB", MAX_REQUEST_BYTES >> 20)),
        // Serde's own message would quote the value, which may be a prompt or a command.
        Some(Err(error)) if error.is_data() => {
            Err(format!("the value at line {} column {} is not of the expected type", error.line(), error.column()))
        }
        Some(Err(error)) => Err(error.to_string()),
        None => Err("it is empty".into()),
    }
}

#[derive(Deserialize)]
pub(super) struct Payload {
    pub hook_event_name: Option<String>,
    pub source: Option<String>,
    pub cursor_version: Option<IgnoredAny>,
    session_id: Option<String>,
    #[serde(alias = "conversationId")]
    conversation_id: Option<String>,
    agent_id: Option<String>,
    cwd: Option<String>,
    #[serde(alias = "workspacePaths")]
    workspace_roots: Option<Vec<String>>,
    tool_name: Option<String>,
    tool_input: Option<ToolInput>,
    #[serde(rename = "toolCall")]
    tool_call: Option<ToolCall>,
    llm_request: Option<ModelRequest>,
}

#[derive(Deserialize)]
struct ToolCall {
    args: Option<ToolInput>,
}

#[derive(Deserialize)]
struct ToolInput {
    #[serde(alias = "notebook_path", alias = "TargetFile")]
    file_path: Option<String>,
    #[serde(alias = "Path")]
    path: Option<String>,
    command: Option<Value>,
}

#[derive(Deserialize)]
struct ModelRequest {
    messages: Vec<Message>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Message {
    role: String,
    content: String,
}

/// The messages of a Gemini CLI request, up to the summary that a compaction left in it.
pub(super) struct Summary(Vec<Message>);

impl Payload {
    pub fn directory(&self) -> Option<&str> {
        let root = self.workspace_roots.iter().flatten().next();
        self.cwd.as_ref().filter(|cwd| !cwd.is_empty()).or(root).map(String::as_str)
    }

    /// Returns the conversation's id, which is also the session id of its checkpoints.
    pub fn conversation(&self) -> String {
        let session = self.conversation_id.as_ref().or(self.session_id.as_ref());
        session_of(session.map_or("", String::as_str), self.agent_id.as_deref())
    }

    /// Returns the files that the tool call wrote. For a shell command it is empty, and the daemon finds the changes.
    pub fn written_files(&self) -> Vec<String> {
        let Some(input) = self.tool_input.as_ref().or(self.tool_call.as_ref().and_then(|call| call.args.as_ref()))
        else {
            return Vec::new();
        };
        let patch =
            input.command.as_ref().and_then(Value::as_str).filter(|_| self.tool_name.as_deref() == Some("apply_patch"));
        let patched = patch.into_iter().flat_map(str::lines).filter_map(|line| {
            PATCH_HEADERS.iter().find_map(|header| line.strip_prefix(header)).map(|path| path.trim().to_owned())
        });
        input.file_path.iter().chain(&input.path).cloned().chain(patched).collect()
    }

    pub fn summary(&self) -> Option<Summary> {
        let messages = &self.llm_request.as_ref()?.messages;
        let is_summary = |it: &Message| it.role == "user" && it.content.contains(SUMMARY_MARK);
        Some(Summary(messages[..=messages.iter().take(SUMMARY_WITHIN).position(is_summary)?].to_vec()))
    }
}

impl Summary {
    pub fn digest(&self) -> String {
        format!("{:x}", self.0.last().map_or(0, |summary| xxh3_64(summary.content.as_bytes())))
    }

    /// Returns the messages with `text` appended to the summary. The host replaces its first messages with these.
    pub fn followed_by(mut self, text: &str) -> Vec<Message> {
        if let Some(summary) = self.0.last_mut() {
            summary.content += &format!("\n\n{text}");
        }
        self.0
    }
}

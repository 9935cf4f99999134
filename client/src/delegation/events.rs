//! Reads the events of `opencode run --format json`.

use nexus_api::secrets;
use serde::Serialize;
use serde_json::{Map, Value};

/// Limits on what a result keeps, so that megabytes of output do not flood the agent that reads it.
const MAX_MESSAGE_CHARS: usize = 20_000;
const MAX_FIELD_CHARS: usize = 400;
const MAX_TOOL_USES: usize = 200;

#[derive(Serialize)]
pub struct ToolUse {
    pub tool: String,
    status: String,
    input: Map<String, Value>,
    output: String,
}

pub struct ReportedError {
    pub name: String,
    pub message: String,
    pub status: Option<u64>,
    pub is_retryable: bool,
}

/// The totals over all attempts of a job.
#[derive(Default)]
pub struct Tally {
    pub tokens: u64,
    pub cost: f64,
    pub tool_uses: Vec<ToolUse>,
    pub tool_uses_total: usize,
    pub last_tool: Option<String>,
}

/// What the events of one attempt have reported so far.
#[derive(Default)]
pub struct Events {
    pub session: Option<String>,
    pub message: String,
    /// Why its last step ended: `stop` if the model was done.
    pub last_reason: Option<String>,
    pub error: Option<ReportedError>,
    /// The tool that its last step was not allowed to use.
    pub refused_tool: Option<String>,
}

/// Cuts captured text to `most` characters. It is redacted first, since half of a credential would not be recognised.
pub fn shortened(text: &str, most: usize) -> String {
    let text = &*secrets::redact(text);
    text.char_indices()
        .nth(most)
        .map_or_else(|| text.into(), |(end, _)| format!("{}… ({} bytes in all)", &text[..end], text.len()))
}

impl Events {
    /// Reads one line of output. A line that is not an event of a known type is ignored.
    pub fn read(&mut self, line: &str, tally: &mut Tally) {
        let Ok(event) = serde_json::from_str::<Value>(line) else { return };
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let part = &event["part"];
        self.session = self.session.take().or_else(|| event["sessionID"].as_str().map(str::to_owned));
        match event["type"].as_str().unwrap_or_default() {
            "step_start" => (self.refused_tool, self.last_reason) = (None, None),
            "text" => {
                // Only the end of the text is kept, since it has the model's own summary of its work.
                self.message
                    .extend([if self.message.is_empty() { "" } else { "\n" }, &secrets::redact(&text(&part["text"]))]);
                let start = self.message.char_indices().rev().nth(MAX_MESSAGE_CHARS).map_or(0, |(at, _)| at);
                self.message.drain(..start);
            }
            "tool_use" => {
                let (tool, state) = (text(&part["tool"]), &part["state"]);
                if text(&state["error"]).contains("rejected permission") {
                    self.refused_tool = Some(tool.clone());
                }
                tally.note(tool, state);
            }
            "step_finish" => {
                let counts = ["/input", "/output", "/reasoning", "/cache/read", "/cache/write"];
                let summed = || {
                    counts
                        .iter()
                        .filter_map(|count| part["tokens"].pointer(count)?.as_u64())
                        .fold(0, u64::saturating_add)
                };
                tally.tokens = tally.tokens.saturating_add(part["tokens"]["total"].as_u64().unwrap_or_else(summed));
                tally.cost += part["cost"].as_f64().unwrap_or_default();
                self.last_reason = Some(text(&part["reason"]));
                // After a context overflow, OpenCode compacts and continues, though it still exits 1.
                self.error.take_if(|error| error.name == "ContextOverflowError");
            }
            "error" => {
                let data = &event["error"]["data"];
                self.error = Some(ReportedError {
                    name: text(&event["error"]["name"]),
                    message: shortened(&text(&data["message"]), MAX_FIELD_CHARS),
                    status: data["statusCode"].as_u64(),
                    is_retryable: data["isRetryable"] == true,
                });
            }
            _ => {}
        }
    }
}

impl Tally {
    fn note(&mut self, tool: String, state: &Value) {
        let brief = |value: &Value| {
            shortened(&value.as_str().map_or_else(|| value.to_string(), str::to_owned), MAX_FIELD_CHARS)
        };
        let file = state["input"]["filePath"].as_str().and_then(|path| path.rsplit('/').next());
        self.last_tool = Some(shortened(format!("{tool} {}", file.unwrap_or_default()).trim_end(), 80));
        self.tool_uses_total += 1;
        if self.tool_uses.len() < MAX_TOOL_USES {
            let input = state["input"]
                .as_object()
                .into_iter()
                .flatten()
                .map(|(name, value)| (name.clone(), brief(value).into()));
            let output = state.get("output").or(state.get("error")).map(brief).unwrap_or_default();
            self.tool_uses.push(ToolUse { tool, status: brief(&state["status"]), input: input.collect(), output });
        }
    }
}

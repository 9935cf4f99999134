//! `nexus mcp`: the Model Context Protocol on stdio, one JSON-RPC message a line.
//!
//! Only a tool call reaches the daemon, so the handshake succeeds at once wherever it is started.

mod tools;

use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};

use nexus_api::render::StyledText;
use nexus_api::{Format, Interface, MAX_REQUEST_BYTES, Problem, Question, VERSION};
use serde_json::{Value, json};

use self::tools::{Arguments, TOOLS, Tool};
use super::hosts::expanded;
use crate::outcome::{Ending, Result};
use crate::session::{Session, print};

/// The project's folder, from a host that starts its servers elsewhere.
pub const WORKSPACE_VARIABLE: &str = "NEXUS_WORKSPACE";

/// The supported MCP protocol versions, newest first.
const PROTOCOLS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

const INSTRUCTIONS: &str = "Facts about a repository, from an import graph that is never stale. \
Before changing shared code: blast. After: check, tests. To locate code: find. For planned work: next, drift. \
To recall: context, lessons, concepts. To record: remember, save_concept, checkpoint. \
Pass `repo` when you work in another folder or worktree. The `nexus` command answers the same questions.";

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const NO_SUCH_METHOD: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;

pub(super) fn serve(session: &mut Session) -> Result<Ending> {
    // With no project open, the host leaves its placeholder as it is.
    if let Some(workspace) = std::env::var(WORKSPACE_VARIABLE).ok().map(|it| expanded(&it)).filter(|it| it.is_dir()) {
        session.dir.push(workspace);
    }
    for line in std::iter::from_fn(next_line) {
        let response = match serde_json::from_slice(&line) {
            _ if line.len() as u64 > MAX_REQUEST_BYTES => {
                Some(failure(&Value::Null, INVALID_REQUEST, "the message is larger than 16 MiB"))
            }
            Ok(Value::Array(batch)) if !batch.is_empty() => {
                let responses: Vec<_> = batch.iter().filter_map(|message| respond(session, message)).collect();
                (!responses.is_empty()).then(|| responses.into())
            }
            Ok(message) => respond(session, &message),
            Err(_) if line.trim_ascii().is_empty() => None,
            Err(error) => Some(failure(&Value::Null, PARSE_ERROR, &error.to_string())),
        };
        response.map(|response| print(&format!("{response}\n"))).transpose()?;
    }
    Ok(Ending::Answered)
}

/// Reads one line of standard input. A line that is too long is cut just past the limit, so the caller can tell.
fn next_line() -> Option<Vec<u8>> {
    let (mut input, mut line) = (std::io::stdin().lock(), Vec::new());
    input.by_ref().take(MAX_REQUEST_BYTES + 1).read_until(b'\n', &mut line).ok().filter(|&count| count > 0)?;
    if line.len() as u64 > MAX_REQUEST_BYTES && !line.ends_with(b"\n") {
        input.skip_until(b'\n').ok()?;
    }
    Some(line)
}

fn failure(id: &Value, code: i32, message: &str) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } })
}

/// Returns the response to a message, or `None` if the message is a notification or is itself a response.
fn respond(session: &mut Session, message: &Value) -> Option<Value> {
    let Some(method) = message["method"].as_str() else {
        let is_answer = message.get("result").or(message.get("error")).is_some();
        return (!is_answer).then(|| failure(&message["id"], INVALID_REQUEST, "a request needs a method"));
    };
    let (id, params) = (message.get("id")?, &message["params"]);
    let result = match method {
        "initialize" => json!({
            "protocolVersion": PROTOCOLS.iter().find(|it| params["protocolVersion"] == **it).unwrap_or(&PROTOCOLS[0]),
            "capabilities": { "tools": {} },
            "serverInfo": { "name": "nexus", "version": VERSION },
            "instructions": INSTRUCTIONS,
        }),
        "ping" => json!({}),
        "tools/list" => json!({ "tools": TOOLS.iter().map(Tool::schema).collect::<Vec<_>>() }),
        "tools/call" => {
            let Some(tool) = TOOLS.iter().find(|tool| params["name"] == tool.name) else {
                return Some(failure(id, INVALID_PARAMS, &format!("there is no tool {}", params["name"])));
            };
            let answer = call(session, tool, &params["arguments"]);
            let is_error = answer.is_err();
            let text = answer.unwrap_or_else(|problem| match problem.hint_for(Interface::Mcp) {
                Some(hint) => format!("{}\nhint: {hint}", problem.detail),
                None => problem.detail,
            });
            json!({ "content": [{ "type": "text", "text": text }], "isError": is_error })
        }
        _ => return Some(failure(id, NO_SUCH_METHOD, &format!("there is no method {method}"))),
    };
    Some(json!({ "jsonrpc": "2.0", "id": id, "result": result }))
}

fn call(session: &mut Session, tool: &Tool, arguments: &Value) -> Result<String, Problem> {
    let arguments = tool.checked(arguments)?;
    let folder = folder_of(&session.dir, &arguments);
    let question =
        Question { repo: folder.to_string_lossy().into(), format: Some(Format::Spans), limit: arguments.limit() };
    session.forget_a_lost_daemon();
    let answer: StyledText = session.fetch(&(tool.request)(&arguments)?.with(&question))?;
    let answer = if answer.0.is_empty() { "Nothing to report.\n".into() } else { answer.to_plain(Interface::Mcp) };
    let root = folder.ancestors().find(|dir| dir.join(".git").exists()).unwrap_or(&folder);
    Ok(format!("{answer}\nRepository: {}", root.display()))
}

/// Returns the folder that a call is about: `repo`, or else that of an absolute path in the arguments, or else the one
/// in which the host started the server.
fn folder_of(started_in: &Path, arguments: &Arguments) -> PathBuf {
    let full_path = || arguments.paths().map(Path::new).find(|path| path.is_absolute());
    match arguments.text("repo") {
        Some(repo) => started_in.join(expanded(repo)),
        None => full_path().and_then(|path| path.ancestors().find(|it| it.is_dir())).unwrap_or(started_in).to_owned(),
    }
}

//! `nexus hook`: carries a host's event to the daemon, and the answer back in that host's shape.
//!
//! Whatever goes wrong, it exits 0 within its deadline and the agent goes on.

mod payload;

use std::time::Duration;

use clap::ValueEnum;
use nexus_api::Problem;
use nexus_api::agents::{Advice, HookEvent, Moment};
use nexus_api::render::printable;
use serde_json::{Value, json};

use self::payload::Payload;
use super::hosts::Host;
use crate::checkpoints::hook::SessionEvent;
use crate::outcome::{Ending, Result};
use crate::request::Request;
use crate::session::{Session, print};

const DEADLINE: Duration = Duration::from_secs(2);

/// Each kind of event, with the names that Nexus and the hosts use for it.
const MOMENTS: [(Moment, &[&str]); 5] = [
    (Moment::SessionStart, &["sessionstart"]),
    (Moment::SubagentStart, &["subagentstart"]),
    (Moment::Turn, &["turn", "userpromptsubmit", "beforeagent", "preinvocation", "prellmcall"]),
    (Moment::PostEdit, &["postedit", "posttooluse", "posttoolusefailure", "aftertool", "posttoolcall"]),
    (Moment::Compacted, &["compacted", "beforemodel"]),
];

fn moment_named(name: &str) -> Option<Moment> {
    let name = name.replace(['-', '_'], "").to_lowercase();
    MOMENTS.iter().find(|(_, names)| names.contains(&name.as_str())).map(|(moment, _)| *moment)
}

pub(super) fn run(session: &mut Session, words: &[String]) -> Ending {
    let host = words.first().and_then(|name| Host::from_str(name, true).ok());
    // These hosts treat empty output as a failure.
    let silence = if matches!(host, Some(Host::Cursor | Host::Antigravity | Host::Hermes)) { "{}\n" } else { "" };
    let _ = std::thread::Builder::new().spawn(move || {
        std::thread::sleep(DEADLINE);
        let _only_answer = std::io::stdout().lock();
        let _ = print(silence);
        std::process::exit(0);
    });
    let source = words.iter().skip_while(|word| *word != "--from").nth(1).cloned().unwrap_or_default();
    let event = words.get(1).map_or("", String::as_str);
    let output = match (host, event, moment_named(event)) {
        (Some(_), "checkpoint", _) => read_payload().and_then(|it| SessionEvent::announce(it, session)).map(|()| None),
        (Some(_), "end", _) => read_payload().and_then(|it| SessionEvent::close(it, session)).map(|()| None),
        (Some(host), _, Some(moment)) => answer(session, host, moment, source),
        _ => Err(Problem::bad_input("bad-hook", "unknown host or event; `nexus hook --help` lists them")),
    };
    let output = output.unwrap_or_else(|problem| {
        eprintln!("nexus hook: {}", printable(&problem.detail));
        None
    });
    let _ = print(&output.map_or(silence.into(), |output| format!("{output}\n")));
    Ending::Answered
}

fn read_payload<T: serde::de::DeserializeOwned>() -> Result<T> {
    payload::first_value(std::io::stdin().lock())
        .map_err(|cause| Problem::bad_input("bad-payload", format!("bad payload: {cause}")))
}

fn answer(session: &mut Session, host: Host, moment: Moment, source: String) -> Result<Option<Value>> {
    let payload: Payload = read_payload()?;
    // Cursor runs the hooks in Claude Code's settings as well as its own, so the duplicate is ignored.
    if host != Host::Cursor && payload.cursor_version.is_some() {
        return Ok(None);
    }
    let moment = if payload.source.as_deref() == Some("compact") { Moment::Compacted } else { moment };
    let summary = payload.summary();
    if host == Host::Gemini && moment == Moment::Compacted && summary.is_none() {
        return Ok(None);
    }
    let hold = matches!(
        (host, moment),
        (Host::Antigravity | Host::Hermes, Moment::PostEdit | Moment::SessionStart) | (Host::Cursor, Moment::Compacted)
    );
    let event = HookEvent {
        moment,
        directory: session.dir.join(payload.directory().unwrap_or_default()).to_string_lossy().into(),
        session: payload.conversation(),
        files: payload.written_files(),
        source,
        hold,
        summary: summary.as_ref().map(payload::Summary::digest),
    };
    let Advice { text } = session.fetch(&Request::post("/hook").with_body(&event))?;
    if text.is_empty() {
        return Ok(None);
    }
    let event_name = payload.hook_event_name.as_deref().unwrap_or(match (host, moment) {
        (Host::Gemini, Moment::Turn) => "BeforeAgent",
        (Host::Gemini, Moment::PostEdit) => "AfterTool",
        (_, Moment::SessionStart | Moment::Compacted) => "SessionStart",
        (_, Moment::SubagentStart) => "SubagentStart",
        (_, Moment::Turn) => "UserPromptSubmit",
        (_, Moment::PostEdit) => "PostToolUse",
    });
    Ok(Some(match (host, summary) {
        (Host::Gemini, Some(summary)) => json!({ "hookSpecificOutput": {
            "hookEventName": event_name,
            "llm_request": { "messages": summary.followed_by(&text) },
        }}),
        (Host::Cursor, _) => json!({ "additional_context": text }),
        (Host::Antigravity, _) => json!({ "injectSteps": [{ "ephemeralMessage": text }] }),
        (Host::Hermes, _) => json!({ "context": text }),
        _ => json!({ "hookSpecificOutput": { "hookEventName": event_name, "additionalContext": text } }),
    }))
}

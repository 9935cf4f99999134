//! The format of `.agent-checkpoints/*.jsonl`. Each session has one log, which is only ever appended to.
//!
//! Other programs reject a whole file for one unknown key, so Nexus writes exactly the keys of the format, in its
//! order. When it reads, it skips only the lines that are invalid.

use nexus_api::checkpoints::{NewCheckpoint, SessionState, SessionSummary};
use serde::{Deserialize, Serialize};

pub const FOLDER: &str = nexus_api::checkpoints::LOG_FOLDER;

/// The longest encoded id. It leaves room for the extension in a file name of 255 bytes.
const MAX_ENCODED_ID: usize = 240;

/// Returns the path of a session's log, from the root. The id is encoded so that it cannot lead out of the folder.
pub fn log_path(session: &str) -> Option<String> {
    let encode = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b"-_.!~*'()".contains(&byte) {
            char::from(byte).to_string()
        } else {
            format!("%{byte:02X}")
        }
    };
    let name: String = session.bytes().take(MAX_ENCODED_ID + 1).map(encode).collect();
    (!session.trim().is_empty() && name.len() <= MAX_ENCODED_ID).then(|| format!("{FOLDER}/{name}.jsonl"))
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Record {
    Checkpoint {
        timestamp: String,
        session_id: String,
        done: String,
        next: String,
        step_failed: bool,
        context_used: Option<f64>,
        agent: Option<String>,
        session_title: Option<String>,
    },
    Status {
        timestamp: String,
        session_id: String,
        event: Event,
        status: Status,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Event {
    SessionStatus,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Open,
    Closed,
}

fn line(record: &Record) -> String {
    serde_json::to_string(record).unwrap_or_default() + "\n"
}

fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}

fn status_line(session: &str, status: Status) -> String {
    line(&Record::Status { timestamp: now(), session_id: session.into(), event: Event::SessionStatus, status })
}

pub fn closing_line(session: &str) -> String {
    status_line(session, Status::Closed)
}

/// Returns the lines that one checkpoint adds to its log.
pub fn checkpoint_lines(session: &str, new: &NewCheckpoint, input_limit: u64) -> String {
    let named = |name: &Option<String>| name.clone().filter(|name| !name.trim().is_empty());
    let opening = status_line(session, Status::Open);
    let record = Record::Checkpoint {
        timestamp: now(),
        session_id: session.into(),
        done: new.done.clone(),
        next: new.next.clone(),
        step_failed: new.step_failed,
        context_used: new.caller.input_tokens.map(|tokens| (tokens as f64 / input_limit as f64).min(1.0)),
        agent: named(&new.caller.agent),
        session_title: named(&new.caller.title),
    };
    [opening, line(&record), if new.close_session { closing_line(session) } else { String::new() }].concat()
}

/// Updates a summary with some lines of a log. The order of the lines decides the state, and their times do not.
pub fn summarise(summary: &mut SessionSummary, text: &str) {
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let is_sound = |record: &Record| {
            let (Record::Checkpoint { timestamp, session_id, .. } | Record::Status { timestamp, session_id, .. }) =
                record;
            !session_id.is_empty() && timestamp.parse::<jiff::Timestamp>().is_ok()
        };
        match serde_json::from_str(line).ok().filter(is_sound) {
            None => summary.skipped_lines += 1,
            Some(Record::Status { timestamp, session_id, status, .. }) => {
                summary.state = if matches!(status, Status::Open) { SessionState::Open } else { SessionState::Closed };
                summary.last_status_at = Some(timestamp.clone());
                (summary.id, summary.last_event_at) = (session_id, Some(timestamp));
            }
            Some(Record::Checkpoint {
                timestamp,
                session_id,
                done,
                next,
                step_failed,
                context_used,
                agent,
                session_title,
            }) => {
                // `chain` counts how often a checkpoint's `done` repeats the previous checkpoint's `next`.
                if let Some(announced) = &summary.next {
                    summary.chain.count(*announced == done);
                }
                summary.checkpoints += 1;
                summary.work.count(!step_failed);
                for label in [&done, &next].iter() {
                    summary.three_word.count(label.split_whitespace().count() == 3);
                }
                summary.input_used = context_used.filter(|share| (0.0..=1.0).contains(share));
                (summary.done, summary.next, summary.step_failed) = (Some(done), Some(next), step_failed);
                (summary.agent, summary.title, summary.last_checkpoint_at) =
                    (agent, session_title, Some(timestamp.clone()));
                (summary.id, summary.last_event_at) = (session_id, Some(timestamp));
            }
        }
    }
}

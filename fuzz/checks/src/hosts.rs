//! What agent hosts send and write: payloads, patches, prompts and logs.

use nexus_api::checkpoints::{NewCheckpoint, SessionSummary};
use nexus_api::memory::{InstructionFile, InstructionSource, PromptRewrite};
use nexus_files::text::{normalised, with_plain_endings};
use nexus_memory::checkpoints::{FOLDER, checkpoint_lines, log_path, summarise};
use nexus_memory::instructions::{Loaded, rewrite};
use serde_json::json;

use crate::events::{Events, Tally};
use crate::parts;
use crate::payload::{Payload, first_value};

fn heard(json: &[u8]) -> Result<String, String> {
    let payload: Payload = first_value(json)?;
    let summary = payload.summary().map(|summary| (summary.digest(), summary.followed_by("more").len()));
    Ok(format!("{:?} {} {:?} {summary:?}", payload.directory(), payload.conversation(), payload.written_files()))
}

/// What follows a payload in the pipe does not matter.
pub fn payload(data: &[u8]) {
    if let Ok(alone) = heard(data) {
        assert_eq!(heard(&[data, b"\r\n{\"cwd\": "].concat()), Ok(alone));
    }
}

/// Each file that a patch names is found, with either line ending, and no line of its content is taken for one.
pub fn patch(data: &[u8]) {
    let written = |patch: &str| {
        let json = json!({ "tool_name": "apply_patch", "tool_input": { "command": patch } }).to_string();
        first_value::<Payload>(json.as_bytes()).expect("it is a payload").written_files()
    };
    let text = normalised(data);
    assert_eq!(written(&text.replace('\n', "\r\n")), written(&text));
    let added: String = text.lines().map(|line| format!("+{line}\n")).collect();
    assert_eq!(written(&format!("*** Begin Patch\n*** Add File: a.txt\n{added}*** End Patch")), ["a.txt"]);
}

/// Whatever a job prints, what is kept of it is bounded.
pub fn events(data: &[u8]) {
    let (mut events, mut tally) = (Events::default(), Tally::default());
    String::from_utf8_lossy(data).lines().for_each(|line| events.read(line, &mut tally));
    assert!(events.message.chars().count() <= 20_001);
    assert_eq!(tally.tool_uses.len(), tally.tool_uses_total.min(200));
}

/// A log says the same read whole or line by line, and no earlier line spoils a new checkpoint.
pub fn checkpoints(data: &[u8]) {
    let text = with_plain_endings(data);
    let (mut whole, mut piecemeal) = (SessionSummary::default(), SessionSummary::default());
    summarise(&mut whole, &text);
    text.split_inclusive('\n').for_each(|line| summarise(&mut piecemeal, line));
    assert_eq!(json!(whole), json!(piecemeal));

    let session = text.lines().next().unwrap_or_default();
    if let Some(path) = log_path(session) {
        assert!(path.rsplit_once('/').is_some_and(|(dir, name)| dir == FOLDER && name.len() < 256), "{path}");
        summarise(
            &mut whole,
            &checkpoint_lines(session, &NewCheckpoint { done: text.clone(), ..Default::default() }, 1),
        );
        assert_eq!((whole.id.as_str(), whole.done.as_ref()), (session, Some(&text)));
        assert_eq!(whole.checkpoints, piecemeal.checkpoints + 1);
    }
}

/// A prompt loses no line, and a second rewrite changes nothing.
pub fn instructions(data: &[u8]) {
    let [system, outer, inner] = parts(data);
    let files = [("/srv/AGENTS.md", &outer), ("/srv/shop/AGENTS.md", &inner)];
    let read = |path: &str| {
        files
            .iter()
            .find(|file| file.0 == path)
            .map(|(path, text)| Loaded { real: (*path).into(), text: (*text).clone() })
    };
    let (path, source, text) = (files[0].0.into(), InstructionSource::Parent, Some(outer.clone()));
    let above = [InstructionFile { path, source, target: None, bytes: outer.len(), text }];
    let above = &above[..usize::from(!outer.trim().is_empty())];
    let rewritten = |system: &str| {
        let (system, directory, worktree) = (system.into(), "/srv/shop/api".into(), "/srv/shop".into());
        rewrite(&PromptRewrite { system, directory, worktree, has_session: true }, above, read)
    };
    let once = rewritten(&system);
    let mut lines: Vec<_> = once.split('\n').collect();
    lines.sort_unstable();
    assert!(once.len() >= system.len() && system.lines().all(|line| lines.binary_search(&line).is_ok()), "{once}");
    assert_eq!(rewritten(&once), once);
}

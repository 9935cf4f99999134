//! Appends to the logs.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::{Duration, Instant};

use nexus_api::checkpoints::{Caller, NewCheckpoint, Saved, SessionState};
use nexus_api::{Problem, secrets};
use nexus_files::settings::{SETTINGS_FILE, Settings};
use nexus_files::{FileError, MAX_RECORD_BYTES, TreeFiles};

use super::format::{FOLDER, checkpoint_lines, closing_line, log_path};
use super::{Logs, lock};
use crate::Result;

const DEFAULT_INPUT_LIMIT: u64 = 200_000;
/// The input sizes at which an agent is told to start nothing large, and to hand over. Each is the lesser of a share of
/// the input limit and a number of tokens, because hosts compact long before a very large window is full.
const TAKE_CARE: (f64, u64) = (0.6, 220_000);
const HAND_OVER: (f64, u64) = (0.75, 272_000);

const MAX_LABEL_BYTES: usize = 1_000;
const MAX_ANNOUNCED: usize = 256;
/// How long a hook's notice of a coming `checkpoint` tool call is kept. The call may wait for the user's approval.
const ANNOUNCEMENT_LIFE: Duration = Duration::from_secs(10 * 60);

fn check(new: &NewCheckpoint) -> Result<()> {
    let Caller { session, agent, title, .. } = &new.caller;
    if [session, agent, title]
        .into_iter()
        .flatten()
        .chain([&new.done, &new.next])
        .any(|text| text.len() > MAX_LABEL_BYTES)
    {
        let detail = format!("a label, name or id is longer than {MAX_LABEL_BYTES} bytes");
        return Err(Problem::bad_input("long-label", detail).hint("a label is three words"));
    }
    Ok(())
}

fn log_of(session: &str) -> Result<String> {
    log_path(session).ok_or_else(|| {
        Problem::bad_input("bad-session", "the session's id is blank or too long for a file name")
            .hint("give a short one")
    })
}

impl Logs {
    /// Remembers which session is about to call the `checkpoint` tool. The host's hook knows that, and the call itself
    /// does not say it, so `add` matches the two by their `done` and `next` labels.
    pub fn announce(&self, coming: NewCheckpoint) -> Result<()> {
        check(&coming)?;
        let mut announced = lock(&self.announced);
        announced.retain(|(at, earlier)| {
            at.elapsed() < ANNOUNCEMENT_LIFE && earlier.caller.session != coming.caller.session
        });
        if announced.len() == MAX_ANNOUNCED {
            announced.pop_front();
        }
        announced.push_back((Instant::now(), coming));
        Ok(())
    }

    fn announced_caller(&self, new: &NewCheckpoint) -> Option<Caller> {
        let mut announced = lock(&self.announced);
        let is_it = |(at, coming): &(Instant, NewCheckpoint)| {
            (&coming.done, &coming.next) == (&new.done, &new.next) && at.elapsed() < ANNOUNCEMENT_LIFE
        };
        let position = announced.iter().position(is_it)?;
        announced.remove(position).map(|(_, coming)| coming.caller)
    }

    pub fn add(&self, root: &Path, mut new: NewCheckpoint) -> Result<Saved> {
        check(&new)?;
        if let Some(caller) = self.announced_caller(&new) {
            new.caller = caller;
        }
        let session = new.caller.session.clone().ok_or_else(|| {
            Problem::bad_input("no-session", "the host did not say which session this is")
                .hint("choose an id and keep to it: `--session ID`, `session` in the MCP tool, or `caller.session` in the API")
        })?;
        secrets::refuse("session's id", &session)?;
        secrets::refuse("agent's name", new.caller.agent.as_deref().unwrap_or_default())?;
        secrets::refuse("label", &new.done)?;
        secrets::refuse("label", &new.next)?;
        // The title is redacted, because a host makes it from the user's first prompt.
        new.caller.title = new.caller.title.map(|title| secrets::redact(&title).into());
        let (file, tree_files) = (log_of(&session)?, TreeFiles(root));
        // Invalid settings must not lose a checkpoint, so they are ignored here. Other commands report them.
        let configured =
            || Settings::parse(&tree_files.read(SETTINGS_FILE).ok()??).ok()?.checkpoints.input_limit.map(u64::from);
        let input_limit =
            new.caller.input_limit.filter(|&limit| limit > 0).or_else(configured).unwrap_or(DEFAULT_INPUT_LIMIT);
        append(tree_files, &file, &checkpoint_lines(&session, &new, input_limit))?;
        let [take_care_at, hand_over_at] =
            [TAKE_CARE, HAND_OVER].map(|(share, most)| most.min((input_limit as f64 * share) as u64));
        Ok(Saved { session, file, input_tokens: new.caller.input_tokens, input_limit, take_care_at, hand_over_at })
    }

    /// Marks an open session as closed. No log is created for a session that never sent a checkpoint.
    pub fn close(&self, root: &Path, session: &str) -> Result<()> {
        let (file, tree_files) = (log_of(session)?, TreeFiles(root));
        let real = tree_files.locate(&file)?;
        if self.session(root, &real).is_some_and(|summary| summary.state == SessionState::Open) {
            append(tree_files, &file, &closing_line(session))?;
        }
        Ok(())
    }
}

fn append(tree_files: TreeFiles, file: &str, lines: &str) -> Result<()> {
    let rules = format!("{FOLDER}/.gitignore");
    if tree_files.read_bytes(&rules)?.is_none() {
        tree_files.write(&rules, b"*\n")?;
    }
    let real = tree_files.locate(file)?;
    match fs::metadata(&real) {
        Ok(metadata) if !metadata.is_file() => return Err(Problem::from(FileError::NotRegular(file.into()))),
        Ok(metadata) if metadata.len() + lines.len() as u64 > MAX_RECORD_BYTES => {
            return Err(Problem::from(FileError::Full(file.into())).hint("go on under a new session id"));
        }
        _ => {}
    }
    let write = || -> io::Result<()> {
        let mut log = File::options().read(true).append(true).create(true).open(&real)?;
        log.lock()?;
        // If a crash left the last line unfinished, a newline ends it, so that the new lines stay readable.
        let mut last = *b"\n";
        if let Some(end) = log.metadata()?.len().checked_sub(1) {
            log.read_exact_at(&mut last, end)?;
        }
        log.write_all([if last == *b"\n" { "" } else { "\n" }, lines].concat().as_bytes())
    };
    write().map_err(|error| Problem::from(FileError::Io(file.into(), error)))
}

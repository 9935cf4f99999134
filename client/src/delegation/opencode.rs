//! Finds OpenCode, and runs it under a deadline.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use super::failure::{Failure, Kind};
use crate::children;
use crate::system::on_path;

/// The longest line of output that is read. A longer one is cut, and then counts as unreadable.
const MAX_LINE_BYTES: u64 = 16 << 20;
const TICK: Duration = Duration::from_millis(50);
/// How long the pipes may stay open after OpenCode and all that it started have ended.
const DRAIN: Duration = Duration::from_secs(1);

pub enum Output {
    Line(String),
    Complaint(String),
    /// No output arrived for a moment.
    Pause,
}

pub struct OpenCode(PathBuf);

impl OpenCode {
    pub fn find() -> Result<Self, Failure> {
        // OpenCode's installer puts it here. A host that was started from the desktop may not have that on its PATH.
        let usual = std::env::home_dir().map(|home| home.join(".opencode/bin/opencode"));
        let is_program =
            |path: &PathBuf| path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0);
        let missing = "OpenCode is not on the PATH; install it with `npm i -g opencode-ai` or `brew install anomalyco/tap/opencode`";
        let found = on_path("opencode").into_iter().chain(usual).find(is_program);
        found.map(Self).ok_or_else(|| Failure::new(Kind::NotInstalled, missing))
    }

    /// Runs OpenCode until it exits, `observe` stops it or the deadline passes. No process that it started survives.
    pub fn run(
        &self,
        dir: &Path,
        arguments: &[&str],
        input: String,
        stdout: Stdio,
        limit: Duration,
        mut observe: impl FnMut(Output) -> Result<(), Failure>,
    ) -> Result<ExitStatus, Failure> {
        children::adopt_orphans();
        let mut command = Command::new(&self.0);
        // OpenCode trusts an inherited $PWD over its real working folder.
        command
            .args(arguments)
            .current_dir(dir)
            .env("PWD", dir)
            .stdin(Stdio::piped())
            .stdout(stdout)
            .stderr(Stdio::piped());
        let mut child = command
            .spawn()
            .map_err(|error| Failure::new(Kind::NotInstalled, format!("cannot run {}: {error}", self.0.display())))?;
        let (sender, outputs) = mpsc::sync_channel(16);
        let stdin = child.stdin.take();
        std::thread::spawn(move || stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
        forward(child.stdout.take(), Output::Line, sender.clone());
        forward(child.stderr.take(), Output::Complaint, sender);

        let (started, mut ended) = (Instant::now(), None);
        let outcome = loop {
            let output = outputs.recv_timeout(TICK);
            let is_drained = matches!(output, Err(RecvTimeoutError::Disconnected));
            if let Err(failure) = observe(output.unwrap_or(Output::Pause)) {
                break Err(failure);
            }
            match ended {
                Some((status, at)) if is_drained || Instant::now() > at + DRAIN => break Ok(status),
                Some(_) => {}
                None if started.elapsed() > limit => {
                    break Err(Failure::new(
                        Kind::Timeout,
                        format!("OpenCode did not finish within {} ms, and was ended", limit.as_millis()),
                    ));
                }
                None if let Ok(Some(status)) = child.try_wait() => {
                    children::end_all();
                    ended = Some((status, Instant::now()));
                }
                None if is_drained => std::thread::sleep(TICK / 10),
                None => {}
            }
        };
        if ended.is_none() {
            children::end_all();
            let _ = child.try_wait();
        }
        outcome
    }
}

fn forward(stream: Option<impl Read + Send + 'static>, wrap: fn(String) -> Output, sender: SyncSender<Output>) {
    std::thread::spawn(move || {
        let mut reader = BufReader::new(stream?);
        loop {
            let mut line = Vec::new();
            reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line).ok().filter(|&count| count > 0)?;
            if sender.send(wrap(String::from_utf8_lossy(&line).into_owned())).is_err() {
                return None::<()>;
            }
        }
    });
}

//! Runs one gate: its output live, a time limit, and nothing left running afterwards.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use nexus_api::workflow::{Gate, GateRun};
use rustix::process::{Pid, Signal, kill_process_group};

use crate::children::{self, Signals};

const POLL: Duration = Duration::from_millis(2);

#[derive(Clone, Copy)]
pub struct Limits<'l> {
    pub time: Duration,
    /// How much of the end of the output is kept.
    pub bytes: usize,
    pub signals: &'l Signals,
    /// Whether the output is also shown as it comes.
    pub is_live: bool,
}

pub fn run(gate: &Gate, command: &str, dir: &str, path: Option<OsString>, limits: &Limits) -> io::Result<GateRun> {
    let (mut reader, writer) = io::pipe()?;
    let bash = || {
        let mut bash = Command::new("bash");
        bash.current_dir(dir).envs(path.iter().map(|path| ("PATH", path))).process_group(0);
        bash
    };
    let arguments = ["-e", "-o", "pipefail", "-c", "--", command];
    children::adopt_orphans();
    let mut child = bash().args(arguments).stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
    // A watchdog kills the gate's process group when its pipe closes, which happens even if this process is killed.
    let mut lifeline = bash()
        .args(["-c", &format!("read _; kill -9 -{}", child.id())])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;

    let (sender, chunks) = mpsc::sync_channel(16);
    let is_live = limits.is_live;
    std::thread::spawn(move || {
        let mut buffer = [0; 16 << 10];
        while let Ok(length @ 1..) = reader.read(&mut buffer) {
            if is_live {
                let _ = io::stderr().write_all(&buffer[..length]);
            }
            if sender.send(buffer[..length].to_vec()).is_err() {
                break;
            }
        }
    });
    let (mut output, mut truncated, started) = (VecDeque::new(), false, Instant::now());
    let mut keep = |chunk: Vec<u8>| {
        output.extend(chunk);
        truncated |= output.drain(..output.len().saturating_sub(limits.bytes)).len() > 0;
    };
    let ending = loop {
        match chunks.recv_timeout(POLL) {
            Ok(chunk) => keep(chunk),
            Err(mpsc::RecvTimeoutError::Disconnected) => std::thread::sleep(POLL),
            Err(mpsc::RecvTimeoutError::Timeout) => {}
        }
        match child.try_wait()? {
            Some(status) => break status.code().ok_or_else(|| format!("it was ended by {status}")),
            None if limits.signals.caught().is_some() => break Err("it was interrupted".into()),
            None if started.elapsed() > limits.time => {
                break Err(format!("it took longer than {} s", limits.time.as_secs()));
            }
            None => {}
        }
    };
    lifeline.kill().and_then(|()| lifeline.wait())?;
    children::end_all();
    let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
    child.wait()?;
    while let Ok(chunk) = chunks.recv_timeout(Duration::from_secs(1)) {
        keep(chunk);
    }
    let output = String::from_utf8_lossy(output.make_contiguous()).into_owned();
    Ok(GateRun { gate: gate.clone(), exit_code: ending.clone().ok(), stopped: ending.err(), output, truncated })
}

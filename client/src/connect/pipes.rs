//! Requests to one `nexusd` child that lives as long as this command.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdin, ChildStdout, Stdio};

use nexus_api::{PipeFrame, PipeRequest, Problem, Reply};

use super::launch;
use super::progress::Meter;
use crate::outcome::Result;
use crate::request::Request;

/// The pipes to a `nexusd` child, which exits when its input is closed.
pub struct Pipes {
    requests: ChildStdin,
    frames: BufReader<ChildStdout>,
}

fn lost(cause: impl std::fmt::Display) -> Problem {
    Problem::failure("child-lost", format!("nexusd ended without an answer: {cause}"))
        .hint("check that nexus and nexusd are the same version")
}

impl Pipes {
    pub fn start() -> Result<Self> {
        let mut child = launch::spawn(|nexusd| nexusd.arg("--pipes").stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        let (requests, frames) = child.stdin.take().zip(child.stdout.take()).ok_or_else(|| lost("it has no pipes"))?;
        Ok(Self { requests, frames: BufReader::with_capacity(1 << 16, frames) })
    }

    pub fn send(&mut self, request: &Request) -> Result<Reply> {
        let request =
            PipeRequest { method: request.method.to_string(), uri: request.uri.clone(), body: request.body.clone() };
        let line = serde_json::to_string(&request).map_err(lost)? + "\n";
        self.requests.write_all(line.as_bytes()).map_err(lost)?;
        let mut meter = Meter::default();
        for line in (&mut self.frames).lines() {
            match serde_json::from_str(&line.map_err(lost)?).map_err(lost)? {
                PipeFrame::Progress(progress) => meter.show(progress),
                PipeFrame::Reply(reply) => return Ok(reply),
            }
        }
        Err(lost("its output ended"))
    }
}

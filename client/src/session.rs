//! The state of one command: its folder, its options, and its connection to the daemon.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use nexus_api::render::StyledText;
use nexus_api::{Format, Problem, Question, Reply};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::connect::Connection;
use crate::outcome::{Ending, Result};
use crate::request::Request;
use crate::terminal;

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct Globals {
    /// Work in DIR instead of the current folder
    #[arg(id = "working_dir", short = 'C', global = true, value_name = "DIR")]
    pub dir: Option<PathBuf>,
    /// Print JSON, which is complete unless --limit is given
    #[arg(long, global = true)]
    pub json: bool,
    /// Show at most N entries of each list; 0 shows all
    #[arg(long, global = true, value_name = "N")]
    pub limit: Option<u32>,
    /// Do not use the daemon; index the repository for this command alone
    #[arg(long, global = true, env = "NEXUS_NO_DAEMON", value_parser = clap::builder::FalseyValueParser::new())]
    pub no_daemon: bool,
}

pub struct Session {
    /// The absolute path of the folder that the command works in.
    pub dir: PathBuf,
    pub json: bool,
    limit: Option<u32>,
    connection: Connection,
}

impl Session {
    pub fn new(globals: Globals) -> Result<Self> {
        // An agent may have deleted the folder that it stands in, and its hooks must not fail for that.
        let dir = globals.dir.unwrap_or_else(|| ".".into());
        let last_known = || Path::new("/").join(std::env::var_os("PWD").unwrap_or_default()).join(&dir);
        let dir = std::path::absolute(&dir).unwrap_or_else(|_| last_known());
        Ok(Self { dir, json: globals.json, limit: globals.limit, connection: Connection::new(globals.no_daemon) })
    }

    /// A question about this folder, in `format` or else the one that the options ask for.
    pub fn question(&self, format: Option<Format>) -> Question {
        let format = format.unwrap_or(if self.json { Format::Json } else { Format::Text });
        Question { repo: self.dir.to_string_lossy().into(), format: Some(format), limit: self.limit }
    }

    pub fn send(&mut self, request: &Request) -> Result<Reply> {
        let reply = self.connection.send(request)?;
        match reply.status {
            ..400 => Ok(reply),
            status => Err(serde_json::from_str(&reply.body).unwrap_or_else(|_| {
                Problem::new(status, "refused", format!("the daemon refused the request with status {status}"))
                    .hint("if there are very many targets, name their folder instead")
            })),
        }
    }

    /// Sends a request and parses its JSON answer, without printing it.
    pub fn fetch<T: DeserializeOwned>(&mut self, request: &Request) -> Result<T> {
        parse(&self.send(request)?)
    }

    /// Like [`Self::fetch`], for a request about this session's folder.
    pub fn consult<T: DeserializeOwned>(&mut self, request: Request) -> Result<T> {
        self.fetch(&request.with(&self.question(Some(Format::Json))))
    }

    /// Does `work` as if the command had been typed in another folder.
    pub fn within<T>(&mut self, dir: &str, work: impl FnOnce(&mut Self) -> T) -> T {
        let former = std::mem::replace(&mut self.dir, dir.into());
        let result = work(self);
        self.dir = former;
        result
    }

    /// Drops the connection if its daemon is gone, since another program may own that port by now. Long-running
    /// commands call this before a request.
    pub fn forget_a_lost_daemon(&mut self) {
        self.connection.forget_a_lost_daemon();
    }

    /// Asks about this folder and prints the answer.
    pub fn show(&mut self, request: Request, format: Option<Format>) -> Result<Reply> {
        let mut question = self.question(format);
        if question.format() == Format::Text && terminal::shows_styles() {
            question.format = Some(Format::Spans);
        }
        let reply = self.send(&request.with(&question))?;
        match question.format() {
            Format::Spans => print(&terminal::for_stdout(&parse(&reply)?))?,
            _ => print(&reply.body)?,
        }
        Ok(reply)
    }

    /// Prints the result of work that the client did itself.
    pub fn report(&self, json: &impl Serialize, text: &str) -> Result<Ending> {
        let output = if self.json { serde_json::to_string_pretty(json).map_err(cannot_print)? } else { text.into() };
        print(&format!("{output}\n")).map(|()| Ending::Answered)
    }

    /// Prints such a result with colours and columns, where standard output shows them.
    pub fn report_styled(&self, json: &impl Serialize, text: &StyledText) -> Result<Ending> {
        self.report(json, terminal::for_stdout(text).trim_end())
    }
}

/// Reads the JSON in a reply.
pub fn parse<T: DeserializeOwned>(reply: &Reply) -> Result<T> {
    serde_json::from_str(&reply.body).map_err(|error| {
        Problem::failure("bad-answer", format!("cannot read the daemon's answer: {error}"))
            .hint("run `nexus daemon stop` and try again")
    })
}

fn cannot_print(cause: impl std::fmt::Display) -> Problem {
    Problem::failure("cannot-print", format!("cannot print: {cause}"))
}

/// Writes to standard output. A closed pipe, as with `| head`, is not an error.
pub fn print(text: &str) -> Result<()> {
    match std::io::stdout().lock().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(cannot_print(error)),
        _ => Ok(()),
    }
}

//! `nexus task`.

use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use nexus_api::Problem;
use nexus_api::workflow::{HandoffQuery, HandoffRole, NewTask, ReviewQuery, WhichTask};
use serde_json::{Value, json};

use super::finish::Finish;
use super::start::Start;
use crate::outcome::{Ending, Result};
use crate::request::Request;
use crate::session::Session;

const MAX_HANDOFF_BYTES: u64 = 1 << 20;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum TaskCommand {
    /// Append a task to the plan
    Add(Add),
    /// Create a task's branch and task file and run the baseline, or return to its branch
    Start(Start),
    /// List the files that a task changes; exit 1 if any is outside its scope, or if it has another task's commits
    Scope {
        /// A task's number, id or slug [default: the current task]
        task: Option<String>,
    },
    /// Show all that a reviewer needs: criteria, scope, gates with their output, what is broken, and the diff
    Review {
        /// A task's number, id or slug [default: the current task]
        task: Option<String>,
        /// Show the whole diff, and not only what has changed since a rejection
        #[arg(long)]
        whole: bool,
    },
    /// Record the implementer's or a reviewer's result for the task's current criteria and diff
    Handoff(Handoff),
    /// Mark a task done; exit 1, with reasons, unless its gates pass and both reviews approve
    Done {
        /// A task's number, id or slug [default: the current task]
        task: Option<String>,
    },
    /// Merge, push, keep or discard a task's branch, as the user has chosen
    Finish(Finish),
}

#[derive(Args)]
pub struct Add {
    title: String,
    /// XS, S, M or L; one reviewer is enough for XS and S
    #[arg(long)]
    effort: Option<String>,
    /// A task that must be done first; may be repeated
    #[arg(long, value_name = "TASK")]
    depends_on: Vec<String>,
    /// Code that the task is based on, as `PATH:LINE` or `PATH#symbol`; may be repeated
    #[arg(long, value_name = "PLACE")]
    evidence: Vec<String>,
    /// A file, folder or glob that it may change, from the root; may be repeated
    #[arg(long, value_name = "PATH")]
    scope: Vec<String>,
    /// What must be true when it is done; may be repeated
    #[arg(long, value_name = "TEXT")]
    criterion: Vec<String>,
    /// A command that must exit 0; may be repeated
    #[arg(long, value_name = "COMMAND")]
    gate: Vec<String>,
    /// When to stop and ask; may be repeated
    #[arg(long, value_name = "TEXT")]
    stop: Vec<String>,
}

#[derive(Args)]
pub struct Handoff {
    /// A task's number, id or slug [default: the current task]
    task: Option<String>,
    /// implementer, spec-reviewer or code-reviewer; or reviewer, who gives both verdicts on a task of effort XS or S
    #[arg(long)]
    role: HandoffRole,
    /// The implementer's result: DONE, DONE_WITH_CONCERNS, BLOCKED or NEEDS_CONTEXT
    #[arg(long, group = "result")]
    status: Option<String>,
    /// A reviewer's result: APPROVED, REQUEST_CHANGES, ISOLATION_VIOLATION or BLOCKED
    #[arg(long, group = "result")]
    verdict: Option<String>,
    /// Something to correct, as `PATH:LINE: TEXT`; may be repeated
    #[arg(long, value_name = "TEXT", requires = "result")]
    finding: Vec<String>,
    /// May be repeated
    #[arg(long, value_name = "TEXT", requires = "result", allow_hyphen_values = true)]
    note: Vec<String>,
    /// Read the handoff as JSON from here [default, without a status or verdict: standard input]
    #[arg(long, value_name = "PATH", conflicts_with = "result")]
    file: Option<PathBuf>,
    /// Only print the role's JSON Schema
    #[arg(long)]
    schema: bool,
}

impl TaskCommand {
    pub fn run(self, session: &mut Session) -> Result<Ending> {
        match self {
            Self::Add(add) => session.answer(Request::post("/task").with_body(&NewTask::from(add))),
            Self::Review { task, whole } => {
                session.answer(Request::get("/task/review").with(&ReviewQuery { task, whole }))
            }
            Self::Start(start) => start.run(session),
            Self::Scope { task } => session.answer(Request::get("/task/scope").with(&WhichTask { task })),
            Self::Handoff(handoff) => handoff.run(session),
            Self::Done { task } => session.answer(Request::post("/task/done").with(&WhichTask { task })),
            Self::Finish(finish) => finish.run(session),
        }
    }
}

impl From<Add> for NewTask {
    fn from(Add { title, effort, depends_on, evidence, scope, criterion, gate, stop }: Add) -> Self {
        Self { title, effort, depends_on, evidence, scope, criteria: criterion, gates: gate, stop_conditions: stop }
    }
}

impl Handoff {
    fn run(self, session: &mut Session) -> Result<Ending> {
        if self.schema {
            let schema = self.role.schema();
            return session.report(&schema, &format!("{schema:#}"));
        }
        let body = match self.status.or(self.verdict) {
            Some(result) => json!({ self.role.results().0: result, "findings": self.finding, "notes": self.note }),
            None => read_json(self.file.filter(|path| path != Path::new("-")).map(|path| session.dir.join(path)))?,
        };
        session.answer(
            Request::post("/task/handoffs").with(&HandoffQuery { task: self.task, role: self.role }).with_body(&body),
        )
    }
}

fn read_json(file: Option<PathBuf>) -> Result<Value> {
    let name = file.as_ref().map_or("standard input".into(), |path| path.display().to_string());
    let refuse = |cause: String| {
        Problem::bad_input("bad-handoff", format!("{name} {cause}"))
            .hint("give one JSON object as --schema describes it, or use --status or --verdict")
    };
    let mut bytes = Vec::new();
    let read = match &file {
        Some(path) => {
            std::fs::File::open(path).and_then(|file| file.take(MAX_HANDOFF_BYTES + 1).read_to_end(&mut bytes))
        }
        None if std::io::stdin().is_terminal() => Ok(0),
        None => std::io::stdin().take(MAX_HANDOFF_BYTES + 1).read_to_end(&mut bytes),
    };
    match read.map_err(|error| refuse(format!("cannot be read: {error}")))? as u64 {
        0 => Err(refuse("is empty".into())),
        length if length > MAX_HANDOFF_BYTES => Err(refuse(format!("is larger than {} MiB", MAX_HANDOFF_BYTES >> 20))),
        _ => serde_json::from_str(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'))
            .map_err(|error| refuse(format!("is not JSON: {error}"))),
    }
}

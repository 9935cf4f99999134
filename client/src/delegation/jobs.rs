//! `nexus jobs`.

use std::fs;
use std::time::{Duration, Instant};

use clap::Subcommand;
use nexus_api::Problem;
use nexus_api::checkpoints::SessionsQuery;
use nexus_api::delegation::{Job, JobState};
use nexus_api::render::{Page, code, located_message, text};
use nexus_state::{Home, JobFolder};
use serde_json::{Value, json};

use super::failure::Failure;
use super::opencode::OpenCode;
use super::runner::{CANCEL_FILE, Order, RESULT_FILE, Runner};
use crate::outcome::{Ending, Result};
use crate::request::Request;
use crate::session::{Session, print};
use crate::system::cannot_write;

const CANCEL_PATIENCE: Duration = Duration::from_secs(30);

#[derive(Subcommand)]
#[command(defer = true)]
pub enum JobsCommand {
    /// List the jobs of this repository, newest first
    List {
        /// List the jobs of every repository
        #[arg(long)]
        all_repos: bool,
    },
    /// Show a job and, once it has ended, its result; --json has the diff
    Show {
        id: String,
        /// Wait until it has ended
        #[arg(long)]
        wait: bool,
    },
    /// Stop a job and every process that it started; its edits are kept
    Cancel { id: String },
    /// Run the order on standard input, apart from the terminal
    #[command(hide = true)]
    Run,
}

pub(super) fn find(home: &Home, id: &str) -> Result<(JobFolder, Job)> {
    let found = JobFolder::of(home, id).and_then(|folder| folder.read().map(|job| (folder, job)));
    found.ok_or_else(|| {
        Problem::not_found("no-such-job", format!("there is no job {id}"))
            .hint("`nexus jobs list --all-repos` shows them")
    })
}

/// Waits for a job to end, for at most `patience`, and returns its latest state.
fn wait_for(home: &Home, id: &str, patience: Duration) -> Result<(JobFolder, Job)> {
    let started = Instant::now();
    loop {
        match find(home, id)? {
            (_, job) if job.state == JobState::Running && started.elapsed() < patience => {
                std::thread::sleep(Duration::from_millis(50))
            }
            ended => return Ok(ended),
        }
    }
}

impl JobsCommand {
    pub fn run(self, session: &mut Session) -> Result<Ending> {
        let home = Home::find()?;
        let (folder, job) = match self {
            Self::List { all_repos } => {
                return session
                    .show(Request::get("/jobs").with(&SessionsQuery { all_repos }), None)
                    .map(|_| Ending::Answered);
            }
            Self::Run => return run_detached(session, &home).or_else(Failure::report),
            Self::Show { id, wait } => wait_for(&home, &id, if wait { Duration::MAX } else { Duration::ZERO })?,
            Self::Cancel { id } => {
                let request = find(&home, &id)?.0.0.join(CANCEL_FILE);
                fs::write(&request, "").map_err(cannot_write(&request))?;
                Some(wait_for(&home, &id, CANCEL_PATIENCE)?)
                    .filter(|(_, job)| job.state != JobState::Running)
                    .ok_or_else(|| {
                        Problem::failure("cannot-cancel", format!("job {id} has been told to stop, and has not yet"))
                            .hint("look again in a moment")
                    })?
            }
        };
        let outcome: Value = fs::read(folder.0.join(RESULT_FILE))
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default();
        let mut json = json!(job);
        outcome.as_object().into_iter().flatten().for_each(|(field, value)| json[field] = value.clone());
        session.report_styled(&json, &Page::text(true, |page| describe(page, &job, &folder, &outcome["result"])))
    }
}

fn run_detached(session: &mut Session, home: &Home) -> Result<Ending, Failure> {
    // This fails only for a process that leads its group already.
    let _ = rustix::process::setsid();
    let order: Order = serde_json::from_reader(std::io::stdin().lock()).map_err(std::io::Error::from)?;
    let (id, opencode) = (order.job.id.clone(), OpenCode::find()?);
    let runner = Runner::claim(home, order)?;
    print(&format!("{id}\n"))?;
    runner.run(session, &opencode)
}

fn describe(page: &mut Page, job: &Job, folder: &JobFolder, result: &Value) {
    page.line([text(format!("{} {}: {}", job.id, job.state.as_str(), job.title))]);
    page.item([text(format!("{}, {} tokens, ${:.4}", job.model, job.tokens_used, job.cost))]);
    job.branch.iter().for_each(|branch| page.item([text("on "), code(branch), text(" in "), code(&job.dir)]));
    job.activity.iter().for_each(|activity| page.item([text(activity)]));
    let list = |pointer| result.pointer(pointer).and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    for (title, pointer) in [("Changed", "/result/files_changed"), ("Outside the scope", "/scope/outside")] {
        page.section(
            title,
            list(pointer).len(),
            12,
            list(pointer).iter().filter_map(Value::as_str).map(|file| vec![code(file)]),
        );
    }
    let problems = list("/check/problems").iter().filter_map(|problem| {
        let line = problem["line"].as_u64()?.try_into().ok()?;
        Some(located_message(problem["file"].as_str()?, line, problem["message"].as_str()?))
    });
    page.broken_section(list("/check/problems").len(), 6, problems);
    if result["result"]["diff"].is_string() {
        page.blank_line();
        page.line([text("The diff: "), code(folder.0.join("changes.diff").display().to_string())]);
    }
}

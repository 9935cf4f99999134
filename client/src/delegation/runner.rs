//! Carries a job through its attempts, and records what came of it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use nexus_api::delegation::{Breaches, Job, JobState, ScopeCheck};
use nexus_api::{CheckQuery, Defect, Findings, Format, Question, secrets};
use nexus_state::{Home, JobFolder, write_atomically};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::attempt::Attempt;
use super::changes::Recorder;
use super::events::{Events, Tally};
use super::failure::{Failure, Kind};
use super::local::trace;
use super::opencode::OpenCode;
use crate::children::Signals;
use crate::outcome::Ending;
use crate::request::Request;
use crate::session::{Session, print};

pub const RESULT_FILE: &str = "result.json";
/// The file in a job's folder that asks its runner to stop. Only the runner sends signals, and only to its descendants.
pub const CANCEL_FILE: &str = "cancel";
const BROKEN_BEFORE_FILE: &str = "broken-before.json";

const PROGRESS_INTERVAL: Duration = Duration::from_millis(500);
const FIRST_RETRY_PAUSE: Duration = Duration::from_millis(500);
const TERMINATED: u8 = 143;

#[derive(Serialize, Deserialize)]
pub struct Order {
    pub job: Job,
    pub prompt: String,
    pub trace_file: PathBuf,
    pub max_retry: u32,
    pub timeout_ms: u64,
}

pub struct Runner {
    order: Order,
    folder: JobFolder,
    signals: Signals,
    _alive: File,
}

pub fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}

impl Runner {
    /// Creates the job's folder and takes its lock, after which the job is listed as running.
    pub fn claim(home: &Home, order: Order) -> Result<Self, Failure> {
        let folder = JobFolder(home.jobs().join(&order.job.id));
        Home::create_private(&folder.0)?;
        let alive = File::create(folder.lock_path())?;
        alive.lock()?;
        [CANCEL_FILE, RESULT_FILE].iter().for_each(|name| _ = fs::remove_file(folder.0.join(name)));
        folder.write(&order.job)?;
        Ok(Self { order, folder, signals: Signals::catch()?, _alive: alive })
    }

    pub fn run(self, session: &mut Session, opencode: &OpenCode) -> Result<Ending, Failure> {
        let mut job = self.order.job.clone();
        let outcome = self.work(session, opencode, &mut job);
        job.ended_at = Some(now());
        (job.state, job.activity) = outcome
            .as_ref()
            .map_or_else(|it| (it.kind.state(), Some(it.message.clone())), |_| (JobState::Completed, None));
        let answer = outcome.as_ref().map_or_else(Failure::json, |result| json!({ "success": true, "result": result }));
        write_atomically(&self.folder.0.join(RESULT_FILE), answer.to_string().as_bytes())?;
        self.folder.write(&job)?;
        outcome?;
        Ok(print(&format!("{answer}\n")).map(|()| Ending::Answered)?)
    }

    fn work(&self, session: &mut Session, opencode: &OpenCode, job: &mut Job) -> Result<Value, Failure> {
        let recorder = Recorder::new(Path::new(&job.dir), &self.folder.0)?;
        recorder.begin()?;
        let broken_before = self.folder.0.join(BROKEN_BEFORE_FILE);
        if !broken_before.exists() {
            fs::write(&broken_before, json!(broken_imports(session, job)?).to_string())?;
        }
        let mut tally = Tally { tokens: job.tokens_used, cost: job.cost, ..Tally::default() };
        let message = self.attempts(opencode, job, &mut tally);
        (job.tokens_used, job.cost) = (tally.tokens, tally.cost);

        // Whatever happened, the edits are left as they are, and the result says what they are.
        let changes = recorder.changes()?;
        let known: Vec<Defect> = serde_json::from_slice(&fs::read(broken_before)?).map_err(std::io::Error::from)?;
        let mut problems = broken_imports(session, job)?;
        problems.retain(|now| known.iter().all(|before| (&before.file, &before.message) != (&now.file, &now.message)));
        let scope = ScopeCheck { scope: job.scope.clone(), changed: changes.files.clone() };
        let Breaches { outside } = ask(session, job, Request::post("/jobs/scope").with_body(&scope))?;
        let result = json!({
            "job_id": job.id,
            "session_id": job.session_id.as_deref().unwrap_or("unknown"),
            "status": message.as_ref().map_or_else(|failure| failure.kind.state(), |_| JobState::Completed).as_str(),
            "result": {
                "diff": changes.diff,
                "files_changed": changes.files,
                "message": message.as_ref().ok().filter(|message| !message.is_empty()),
                "model_used": job.model,
                "tokens_used": job.tokens_used,
                "tool_uses": tally.tool_uses,
                "tool_uses_total": tally.tool_uses_total,
            },
            "cost": job.cost,
            "check": { "problems": problems },
            "scope": { "outside": outside },
            "dir": job.dir,
            "branch": job.branch,
            "revisions": job.revisions,
        });
        message.map(|_| result.clone()).map_err(|failure| failure.with("result", result))
    }

    /// Runs OpenCode, retrying after temporary failures, and returns the model's own summary of its work.
    fn attempts(&self, opencode: &OpenCode, job: &mut Job, tally: &mut Tally) -> Result<String, Failure> {
        let Order { job: ordered, prompt: original, max_retry, timeout_ms, .. } = &self.order;
        let limit = Duration::from_millis(*timeout_ms);
        let attempt = Attempt {
            opencode,
            job: ordered,
            dir: Path::new(&ordered.dir),
            session: ordered.session_id.as_deref(),
            limit,
        };
        let (trace_id, mut history, mut prompt) = (uuid::Uuid::new_v4().to_string(), Vec::new(), original.clone());
        loop {
            let (started, mut shown_at, mut events) = (Instant::now(), Instant::now(), Events::default());
            let (tokens, cost) = (tally.tokens, tally.cost);
            let outcome = attempt.run(prompt, &mut events, tally, |events, tally| {
                let is_new = (tally.tokens, &tally.last_tool, &events.session)
                    != (job.tokens_used, &job.activity, &job.session_id);
                if is_new && events.session.is_some() && shown_at.elapsed() > PROGRESS_INTERVAL {
                    (job.tokens_used, job.activity, job.session_id) =
                        (tally.tokens, tally.last_tool.clone(), events.session.clone());
                    shown_at = Instant::now();
                    self.folder.write(job)?;
                }
                self.check_cancelled()
            });
            // Ctrl-C reaches OpenCode too, whose death must not pass for a crash.
            let outcome = outcome.map_err(|failure| self.check_cancelled().err().unwrap_or(failure));
            job.session_id = events.session.or(job.session_id.take());
            let entry = json!({
                "traceId": trace_id, "job_id": job.id, "attempt": history.len() + 1, "status": if outcome.is_ok() { "completed" } else { "failed" },
                "duration_ms": started.elapsed().as_millis(), "session_id": job.session_id, "error": outcome.as_ref().err().map(|it| &it.message),
                "model": job.model, "tokens_used": tally.tokens - tokens, "cost": tally.cost - cost,
            });
            let failure = match outcome {
                Err(failure @ Failure { kind: Kind::Cancelled(code), .. }) => {
                    let signal = if code == 130 { "SIGINT" } else { "SIGTERM" };
                    trace(
                        &self.order.trace_file,
                        &json!({ "event": "cancel", "signal": signal, "ts": jiff::Timestamp::now().as_millisecond() }),
                    );
                    return Err(failure);
                }
                outcome => {
                    trace(&self.order.trace_file, &entry);
                    let Err(failure) = outcome else { return Ok(events.message) };
                    failure
                }
            };
            history.push(entry);
            if failure.kind != Kind::Passing {
                return Err(failure);
            } else if history.len() > *max_retry as usize {
                let message = format!("{} attempts failed; the last: {}", history.len(), failure.message);
                return Err(Failure::new(Kind::RetriesUsedUp, message).with("history", history.into()));
            }
            std::thread::sleep(FIRST_RETRY_PAUSE * history.len().min(4) as u32);
            prompt = format!(
                "{original}\n\n--- retry context ---\nAn earlier attempt broke off, and its edits are still in place: {}",
                failure.message
            );
        }
    }

    fn check_cancelled(&self) -> Result<(), Failure> {
        let code = self.signals.caught().or_else(|| self.folder.0.join(CANCEL_FILE).exists().then_some(TERMINATED));
        code.map_or(Ok(()), |code| {
            Err(Failure::new(Kind::Cancelled(code), "the job was cancelled; its edits so far are still in place"))
        })
    }
}

/// Sends a request about the job's work tree. It reconnects if need be, since a job can outlive the daemon.
fn ask<T: DeserializeOwned>(session: &mut Session, job: &Job, request: Request) -> Result<T, Failure> {
    session.forget_a_lost_daemon();
    Ok(session.fetch(&request.with(&Question { repo: job.dir.clone(), format: Some(Format::Json), limit: None }))?)
}

/// Returns the problems that the current change caused. If that check fails, as without git, it returns every broken
/// import.
fn broken_imports(session: &mut Session, job: &Job) -> Result<Vec<Defect>, Failure> {
    let check =
        |session: &mut Session, all| ask::<Findings>(session, job, Request::get("/check").with(&CheckQuery { all }));
    let mut problems = check(session, false).or_else(|_| check(session, true))?.problems;
    problems.iter_mut().for_each(|problem| problem.message = secrets::redact(&problem.message).into());
    Ok(problems)
}

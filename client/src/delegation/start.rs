//! Checks all that can be checked before a job runs, and then starts it.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use nexus_api::delegation::{Assignment, Brief, Job, JobState};
use nexus_api::render::printable;
use nexus_api::{MAX_REQUEST_BYTES, secrets};
use nexus_state::{Home, JobFolder};
use serde_json::json;

use super::Exec;
use super::failure::{Failure, Kind};
use super::local::{Local, trace};
use super::models;
use super::opencode::OpenCode;
use super::runner::{self, Order, Runner};
use crate::outcome::Ending;
use crate::request::Request;
use crate::session::{Session, print};
use crate::system::git;

const MAX_REVISIONS: u32 = 2;
const KEPT_JOBS: usize = 100;

fn refusal(message: String) -> Failure {
    Failure::new(Kind::Other, message)
}

pub(super) fn exec(session: &mut Session, mut options: Exec) -> Result<Ending, Failure> {
    session.dir.extend(options.cwd.take());
    if options.prompt.as_deref() == Some("-") {
        let mut input = std::io::stdin().take(MAX_REQUEST_BYTES);
        options.prompt = Some(std::io::read_to_string(&mut input)?);
        if input.limit() == 0 {
            return Err(refusal(format!(
                "the prompt is larger than {} MiB; name files instead",
                MAX_REQUEST_BYTES >> 20
            )));
        }
    }
    let opencode = OpenCode::find()?;
    if options.prompt.as_ref().is_some_and(|prompt| prompt.trim().is_empty()) {
        return Err(refusal("the prompt is empty; say what to do".into()));
    }
    // The prompt is not checked, because it is never stored.
    secrets::refuse("agent's name", &options.agent)?;
    secrets::refuse("model's name", options.model.as_deref().unwrap_or_default())?;
    let assignment =
        Assignment { prompt: options.prompt.clone(), task: options.task.clone(), files: options.files.clone() };
    let brief: Brief = session.consult(Request::post("/jobs/brief").with_body(&assignment))?;
    let local = Local::of(&brief.root);
    if options.list || options.save_model.is_some() {
        return pick(session, &opencode, &local, &options);
    }

    let home = Home::find()?;
    let trace_file =
        options.trace_file.as_ref().map_or_else(|| local.file("trace.jsonl"), |path| Ok(session.dir.join(path)))?;
    let (job, prompt, source) = match &options.revised {
        Some(id) => (revision(&home, id)?, feedback(options.prompt.as_deref().unwrap_or_default()), "job"),
        None => {
            let (model, source) = models::choose(&opencode, &session.dir, &local, options.model.as_deref())?;
            (new_job(&brief, model, &options.agent), brief.prompt, source)
        }
    };
    eprintln!(
        "Model: {} ({source}). Your code goes to {}.",
        printable(&job.model),
        printable(models::provider(&job.model))
    );
    trace(
        &trace_file,
        &json!({ "event": "model_selected", "requested": options.model, "model": job.model, "source": source }),
    );

    // One start at a time, so that two jobs cannot both find a work tree free.
    Home::create_private(&home.jobs())?;
    let turn = File::create(home.jobs_lock())?;
    turn.lock()?;
    let job = if options.worktree { in_own_worktree(&home, job)? } else { job };
    make_room(&home, &job)?;
    let order = Order { job, prompt, trace_file, max_retry: options.max_retry, timeout_ms: options.timeout.get() };
    if options.background {
        return detach(&order);
    }
    let runner = Runner::claim(&home, order)?;
    drop(turn);
    runner.run(session, &opencode)
}

fn pick(session: &Session, opencode: &OpenCode, local: &Local, options: &Exec) -> Result<Ending, Failure> {
    let mut known = models::list(opencode, &session.dir)?;
    let answer = match &options.save_model {
        Some(id) => {
            let model = known.iter().find(|model| model.id == *id).ok_or_else(|| models::unknown(id))?;
            local.save_model(id)?;
            eprintln!("Saved {}. Delegated code goes to {}.", model.describe(), printable(models::provider(id)));
            json!({ "model": model })
        }
        None => {
            known.retain(|model| model.free || options.all);
            json!({ "includes_paid": options.all, "saved": local.saved_model(), "models": known })
        }
    };
    Ok(print(&format!("{answer}\n")).map(|()| Ending::Answered)?)
}

fn new_job(brief: &Brief, model: String, agent: &str) -> Job {
    Job {
        id: uuid::Uuid::new_v4().simple().to_string()[..8].into(),
        root: brief.root.clone(),
        dir: brief.root.clone(),
        branch: None,
        title: brief.title.clone(),
        task: brief.task.clone(),
        scope: brief.scope.clone(),
        model,
        agent: agent.into(),
        state: JobState::Running,
        session_id: None,
        revisions: 0,
        started_at: runner::now(),
        ended_at: None,
        activity: None,
        tokens_used: 0,
        cost: 0.0,
    }
}

fn feedback(text: &str) -> String {
    format!("A review rejected your work. Correct it as follows, within the same scope.\n\n{text}")
}

fn revision(home: &Home, id: &str) -> Result<Job, Failure> {
    let (_, job) = super::jobs::find(home, id)?;
    match job {
        Job { state: JobState::Running, .. } => {
            Err(refusal(format!("job {id} is still running; `nexus jobs show {id} --wait` waits for it")))
        }
        Job { session_id: None, .. } => Err(refusal(format!("job {id} never began a session; start a new job"))),
        Job { revisions: MAX_REVISIONS.., .. } => Err(refusal(format!(
            "job {id} has been revised {MAX_REVISIONS} times; show the user the last review and the diff, and let them decide"
        ))),
        _ => Ok(Job { state: JobState::Running, revisions: job.revisions + 1, ended_at: None, activity: None, ..job }),
    }
}

fn in_own_worktree(home: &Home, job: Job) -> Result<Job, Failure> {
    let root = Path::new(&job.root);
    let name = format!("{}-{}", root.file_name().unwrap_or_default().display(), job.id);
    let dir = home.state.canonicalize()?.join("worktrees").join(name).display().to_string();
    let branch = format!("nexus/job-{}", job.id);
    let added = git(root, &["worktree", "add", "--quiet", "-b", &branch, &dir, "HEAD"]);
    added.map_err(|cause| refusal(format!("cannot make a worktree: {cause}; it needs a repository with a commit")))?;
    if git(root, &["--no-optional-locks", "status", "--porcelain"]).is_ok_and(|status| !status.is_empty()) {
        eprintln!("The job starts from HEAD, without your uncommitted changes.");
    }
    Ok(Job { dir, branch: Some(branch), ..job })
}

/// Refuses a second job in one work tree, and deletes the records of the oldest jobs. It never removes a worktree.
fn make_room(home: &Home, job: &Job) -> Result<(), Failure> {
    let jobs = JobFolder::all(home);
    if let Some(other) = jobs.iter().find(|other| other.state == JobState::Running && other.dir == job.dir) {
        return Err(refusal(format!(
            "job {} is editing this work tree, and their changes could not be told apart; pass --worktree",
            other.id
        )));
    }
    let is_done_with = |old: &&Job| {
        old.state != JobState::Running && old.id != job.id && (old.branch.is_none() || !Path::new(&old.dir).exists())
    };
    for old in jobs.iter().skip(KEPT_JOBS).filter(is_done_with).filter_map(|old| JobFolder::of(home, &old.id)) {
        fs::remove_dir_all(old.0)?;
    }
    Ok(())
}

/// Starts the job in a background process. The job is sent through a pipe, so that the prompt is in no file and in no
/// process's arguments.
fn detach(order: &Order) -> Result<Ending, Failure> {
    close_fds::set_fds_cloexec_threadsafe(3, &[]);
    let mut command = Command::new(std::env::current_exe()?);
    let mut child =
        command.args(["jobs", "run"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let mut answer = String::new();
    if let (Some(mut stdin), Some(stdout)) = (child.stdin.take(), child.stdout.take()) {
        stdin.write_all(&serde_json::to_vec(order).map_err(std::io::Error::from)?)?;
        drop(stdin);
        BufReader::new(stdout).read_line(&mut answer)?;
    }
    if answer.trim() != order.job.id {
        return Err(refusal(format!("the job did not start. {}", answer.trim())));
    }
    let Job { id, dir, branch, .. } = &order.job;
    let result = json!({ "job_id": id, "status": "running", "dir": dir, "branch": branch });
    Ok(print(&format!("{}\n", json!({ "success": true, "result": result }))).map(|()| Ending::Answered)?)
}

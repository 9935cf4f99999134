//! Runs OpenCode once and judges the outcome. Its exit code is not enough: it can be 0 on failure and 1 on success.

use std::path::Path;
use std::process::ExitStatus;
use std::process::Stdio;
use std::time::Duration;

use nexus_api::delegation::Job;

use super::events::{Events, ReportedError, Tally, shortened};
use super::failure::{Failure, Kind};
use super::models;
use super::opencode::{OpenCode, Output};

const MAX_COMPLAINT_BYTES: usize = 1_000;
/// The errors that OpenCode prints when two instances start at once and collide in their shared database.
const COLLISIONS: [&str; 3] = ["database is locked", "Failed query", "SQLITE_BUSY"];

pub struct Attempt<'a> {
    pub opencode: &'a OpenCode,
    pub job: &'a Job,
    pub dir: &'a Path,
    pub session: Option<&'a str>,
    pub limit: Duration,
}

impl Attempt<'_> {
    /// Runs OpenCode with a prompt. `on_progress` is called often, and can end the run by returning an error.
    pub fn run(
        &self,
        prompt: String,
        events: &mut Events,
        tally: &mut Tally,
        mut on_progress: impl FnMut(&Events, &Tally) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let Job { model, agent, title, .. } = self.job;
        // Joined with `=`, so that no value can be taken for a flag.
        let session = self.session.map_or_else(|| format!("--title={title}"), |id| format!("--session={id}"));
        let options =
            [format!("--dir={}", self.dir.display()), format!("--model={model}"), format!("--agent={agent}"), session];
        let arguments: Vec<_> =
            ["run", "--format=json"].into_iter().chain(options.iter().map(String::as_str)).collect();
        let mut complaint = String::new();
        let status = self.opencode.run(self.dir, &arguments, prompt, Stdio::piped(), self.limit, |output| {
            match output {
                Output::Line(line) => events.read(&line, tally),
                // The default agent may be allowed more than the one that was asked for.
                Output::Complaint(line) if line.contains("Falling back to default agent") => {
                    let message =
                        format!("OpenCode has no primary agent named {agent}; `opencode agent list` shows them");
                    return Err(Failure::new(Kind::UnknownAgent, message));
                }
                Output::Complaint(line) if complaint.len() < MAX_COMPLAINT_BYTES => {
                    complaint += &shortened(&anstream::adapter::strip_str(&line).to_string(), 300);
                }
                _ => {}
            }
            on_progress(events, tally)
        })?;
        self.judge(events, status, &complaint.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    fn judge(&self, events: &Events, status: ExitStatus, complaint: &str) -> Result<(), Failure> {
        let (kind, message) = match (&events.error, events.last_reason.as_deref(), &events.refused_tool) {
            (Some(error), ..) => return Err(self.explain(error)),
            (None, Some("stop"), _) => return Ok(()),
            (None, _, Some(tool)) => (
                Kind::Permission,
                format!(
                    "OpenCode stopped early, because it may not use {tool} without asking; allow that in opencode.json, or do this step yourself"
                ),
            ),
            (None, Some(reason), _) if status.success() => {
                (Kind::Output, format!("the model stopped before it was done ({reason}); split the work"))
            }
            // OpenCode refused to start, as it does for a session or a config that it cannot use.
            _ if events.session.is_none()
                && status.code() == Some(1)
                && !complaint.is_empty()
                && !COLLISIONS.iter().any(|words| complaint.contains(words)) =>
            {
                (Kind::Output, format!("OpenCode could not start: {complaint}"))
            }
            _ => (Kind::Passing, format!("OpenCode ended without finishing ({status}). {complaint}")),
        };
        Err(Failure::new(kind, message.trim_end()))
    }

    fn explain(&self, error: &ReportedError) -> Failure {
        let (model, provider) = (&self.job.model, models::provider(&self.job.model));
        let said = format!(
            "{} ({})",
            error.message,
            error.status.map_or(error.name.clone(), |status| format!("status {status}"))
        );
        match error.status {
            _ if matches!(error.status, Some(401 | 403)) || error.name == "ProviderAuthError" => Failure::new(
                Kind::Auth,
                format!("{provider} refused the credentials: {said}; run `opencode auth login`"),
            ),
            _ if error.is_retryable => Failure::new(Kind::Passing, format!("{provider} is not available: {said}")),
            // The error for a model that does not exist does not say so.
            None if models::list(self.opencode, self.dir).is_ok_and(|known| known.iter().all(|it| it.id != *model)) => {
                models::unknown(model)
            }
            _ => Failure::new(Kind::Provider, format!("{provider} refused the request: {said}")),
        }
    }
}

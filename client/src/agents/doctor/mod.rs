//! `nexus doctor`: what keeps Nexus from working, each with its fix. It changes no host's files.

mod codex;
mod hosts;

use nexus_api::render::{Page, Span, Style, counted, styled, text};
use nexus_api::{Problem, Status};
use nexus_state::Home;
use serde::Serialize;
use serde_json::json;

use super::install::project_root;
use crate::connect::launch;
use crate::outcome::{Ending, Result};
use crate::request::Request;
use crate::session::Session;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Ok,
    /// It works, though perhaps not as the user expects.
    Note,
    Problem,
}

const LABEL_WIDTH: usize = 9;

impl Level {
    fn label(self) -> Span {
        let (word, style) = match self {
            Self::Ok => ("ok", Style::Good),
            Self::Note => ("note", Style::Plain),
            Self::Problem => ("problem", Style::Bad),
        };
        styled(style, format!("{word:LABEL_WIDTH$}"))
    }
}

#[derive(Serialize)]
struct Finding {
    level: Level,
    subject: String,
    message: String,
    fix: Option<String>,
}

#[derive(Default)]
struct Report {
    findings: Vec<Finding>,
    subject: String,
}

pub(super) fn run(session: &mut Session) -> Result<Ending> {
    let mut report = Report::default();
    let root = project_root(&session.dir).ok().filter(|root| root.join(".git").exists());
    report.about("Daemon", |it| it.daemon());
    if root.is_some() {
        report.about("Repository", |it| it.repository(session));
    }
    report.about("Hosts", |it| it.hosts(root.as_deref()));

    let problems = report.findings.iter().filter(|finding| finding.level == Level::Problem).count();
    let write = |page: &mut Page| {
        for Finding { level, subject, message, fix } in &report.findings {
            page.line([level.label(), text(format!("{subject}: {message}"))]);
            if let Some(fix) = fix {
                page.line([text(format!("{:LABEL_WIDTH$}fix: {fix}", ""))]);
            }
        }
        page.line([text(if problems == 0 { "No problems.".into() } else { counted(problems, "problem") + "." })]);
    };
    session.report_styled(&json!({ "findings": report.findings, "problems": problems }), &Page::text(false, write))?;
    Ok(if problems == 0 { Ending::Answered } else { Ending::Found })
}

impl Report {
    /// Runs a check on `subject`. If the check itself fails, that is reported as a finding.
    fn about(&mut self, subject: &str, check: impl FnOnce(&mut Self) -> Result<()>) {
        self.subject = subject.into();
        if let Err(Problem { detail, hint, .. }) = check(self) {
            let fix = hint.as_deref().unwrap_or("see `nexus daemon logs`");
            self.add(Level::Problem, detail, fix);
        }
    }

    fn add(&mut self, level: Level, message: impl Into<String>, fix: &str) {
        let (subject, fix) = (self.subject.clone(), (!fix.is_empty()).then(|| fix.into()));
        self.findings.push(Finding { level, subject, message: message.into(), fix });
    }

    fn daemon(&mut self) -> Result<()> {
        let daemon = launch::ensure(&Home::find()?)?;
        self.add(Level::Ok, format!("nexusd {} is running at {}", daemon.version, daemon.url), "");
        Ok(())
    }

    fn repository(&mut self, session: &mut Session) -> Result<()> {
        let Status { index, .. } = match session.consult(Request::get("/status")) {
            Err(off) if off.status == 409 => {
                self.add(Level::Note, off.detail, &off.hint.unwrap_or_default());
                return Ok(());
            }
            status => status?,
        };
        let limit = std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok();
        let limit = limit.map(|limit| format!(" (the watch limit is {})", limit.trim())).unwrap_or_default();
        match index.polling {
            None => self.add(Level::Ok, format!("{} watched{limit}", counted(index.files, "file")), ""),
            Some(why) if index.watch_limit_reached => self.add(
                Level::Problem,
                format!("files cannot be watched, so each answer checks all of them: {why}{limit}"),
                "run `sudo sysctl fs.inotify.max_user_watches=524288 fs.inotify.max_user_instances=512`, then `nexus daemon stop`",
            ),
            Some(why) => self.add(Level::Ok, format!("every file is checked for changes before each answer: {why}"), ""),
        }
        Ok(())
    }
}

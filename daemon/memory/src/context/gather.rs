//! Gathers what an agent needs in order to go on after its history is gone.
//!
//! A part that cannot be read becomes an entry that says so, and the rest is still given.

use std::path::Path;

use nexus_api::Problem;
use nexus_api::checkpoints::SessionSummary;
use nexus_api::memory::{Context, ContextQuery, DEFAULT_BUDGET, Lesson, NoteKind, TASK_BUDGET};
use nexus_api::workflow::Briefing;

use super::{Draft, Topic, change};
use crate::checkpoints::Logs;
use crate::{Memory, Result};

const LISTED_LESSONS: usize = 5;
/// A session that has been quiet for longer than this is left out, unless the query names it.
const RECENT_SESSION: jiff::SignedDuration = jiff::SignedDuration::from_hours(3);

/// Where the work stands, according to the plan and the checkpoints.
pub struct Progress<'p> {
    /// The briefing about the task that the query names, or else the current one. It is `None` without a plan.
    pub briefing: Result<Option<Briefing>>,
    /// When a task last took a step.
    pub last_step: Option<jiff::Timestamp>,
    pub logs: &'p Logs,
    /// What is wrong with the settings, if some of them could not be read.
    pub settings_fault: Option<Problem>,
}

/// The files and words that the lessons in the context should be about.
#[derive(Default)]
pub(super) struct Subject {
    pub files: Vec<String>,
    pub words: Vec<String>,
}

pub(super) fn unreadable(draft: &mut Draft, what: &str, problem: Problem) {
    draft.add(Topic::Unreadable, [format!("{what}: {}", problem.detail)]);
}

impl Memory<'_> {
    pub fn context(&mut self, query: &ContextQuery, progress: Progress) -> Result<Context> {
        let Progress { briefing, last_step, logs, settings_fault } = progress;
        let (mut draft, mut subject) = (Draft::default(), Subject::default());
        self.add_notes(&mut draft, &mut subject);
        let has_own_change = self.add_plan(briefing, query.task.as_deref(), &mut draft, &mut subject)?;
        if query.task.is_none() || query.session.is_some() {
            draft.add(Topic::Checkpoint, logs.last_checkpoint(self.repo.root(), query.session.as_deref(), last_step));
        }
        if has_own_change && self.repo.root().join(".git").exists() {
            match self.repo.change() {
                Ok(outcome) => {
                    change::add(&outcome, &mut draft);
                    subject.files.extend(outcome.files.iter().map(ToString::to_string));
                }
                Err(problem) => unreadable(&mut draft, "The change", problem),
            }
        }
        match self.recall(&subject.files, &subject.words.join("\n"), LISTED_LESSONS) {
            Ok((lessons, total)) => draft.add_first(Topic::Lessons, total, lessons.iter().map(Lesson::in_full)),
            Err(problem) => unreadable(&mut draft, "Lessons", problem),
        }
        if let Some(problem) = settings_fault {
            unreadable(&mut draft, "A setting", problem);
        }
        Ok(draft.fit(query.budget.unwrap_or(if query.task.is_some() { TASK_BUDGET } else { DEFAULT_BUDGET })))
    }

    /// Adds the notes, newest first, since a later decision overrides an earlier one.
    fn add_notes(&mut self, draft: &mut Draft, subject: &mut Subject) {
        let notes = self.notes().map_err(|problem| unreadable(draft, "Notes", problem)).unwrap_or_default();
        for note in notes.into_iter().rev() {
            let topic = match note.kind {
                NoteKind::Objective => Topic::Objective,
                NoteKind::Constraint => Topic::Constraints,
                NoteKind::Decision => Topic::Decisions,
            };
            if topic == Topic::Objective {
                subject.words.push(note.text.clone());
            }
            draft.add(topic, [note.text]);
        }
    }
}

impl Logs {
    /// Describes the last checkpoint of one session. Without a session, it describes the latest of any and says whose
    /// it is.
    ///
    /// The checkpoint's next step is left out if the task has made progress since.
    pub fn last_checkpoint(
        &self,
        root: &Path,
        session: Option<&str>,
        last_step: Option<jiff::Timestamp>,
    ) -> Option<String> {
        let is_recent =
            |at: &str| at.parse().is_ok_and(|at| jiff::Timestamp::now().duration_since(at) < RECENT_SESSION);
        let is_wanted = |summary: &SessionSummary| match session {
            Some(id) => summary.id == id,
            None => summary.last_checkpoint_at.as_deref().is_some_and(is_recent),
        };
        let SessionSummary { id, agent, done, next, step_failed, last_checkpoint_at, .. } =
            self.latest(root, is_wanted)?;
        let role = agent.map(|agent| format!(" ({agent})")).unwrap_or_default();
        let whose = match session {
            Some(_) => "Your last checkpoint".into(),
            None => format!("Last checkpoint of session {id}{role}, which may be another agent's"),
        };
        let logged_at = last_checkpoint_at.and_then(|at| at.parse::<jiff::Timestamp>().ok());
        let is_outdated = logged_at.zip(last_step).is_some_and(|(logged, moved)| moved > logged);
        let next = if is_outdated { String::new() } else { format!("; next: {}", next?) };
        Some(format!("{whose}: {}: {}{next}", if step_failed { "failed" } else { "done" }, done?))
    }
}

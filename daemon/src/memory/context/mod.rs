//! Gathers what an agent needs in order to go on after its history is gone.
//!
//! A part that cannot be read becomes an entry that says so, and the rest is still given.

mod change;
mod plan;

use axum::extract::State;
use nexus_api::checkpoints::SessionSummary;
use nexus_api::memory::{Context, ContextQuery, DEFAULT_BUDGET, Lesson, NoteKind, TASK_BUDGET};
use nexus_api::{DiffQuery, Problem, Question};
use nexus_workspace::memory::context::{Draft, Topic};

use crate::Result;
use crate::http::{Answer, Answered, App, Params, Routes, routes_of};
use crate::tree::WorkTree;

const LISTED_LESSONS: usize = 5;
/// Unless it is asked for by name, a session that has been quiet for longer is not the work in hand.
const RECENT_SESSION: jiff::SignedDuration = jiff::SignedDuration::from_hours(3);

pub fn routes() -> Routes {
    routes_of![context]
}

/// Gives what an agent needs in order to go on after compaction, in whole entries and within a budget.
#[utoipa::path(get, path = "/context", tag = "memory", params(Question, ContextQuery), responses((status = OK, body = Context)))]
async fn context(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<ContextQuery>,
) -> Answered {
    app.ask(question, move |tree, question| Answer::to(question, &tree.context(&query)?)).await
}

/// What the lessons should be about.
#[derive(Default)]
struct Subject {
    files: Vec<String>,
    words: Vec<String>,
}

fn unreadable(draft: &mut Draft, what: &str, problem: Problem) {
    draft.add(Topic::Unreadable, [format!("{what}: {}", problem.detail)]);
}

impl WorkTree {
    pub fn context(&mut self, query: &ContextQuery) -> Result<Context> {
        let (draft, fault) = self.despite_bad_settings(|tree| tree.draft(query));
        let mut draft = draft?;
        fault.into_iter().for_each(|problem| unreadable(&mut draft, "A setting", problem));
        Ok(draft.fit(query.budget.unwrap_or(if query.task.is_some() { TASK_BUDGET } else { DEFAULT_BUDGET })))
    }

    fn draft(&mut self, query: &ContextQuery) -> Result<Draft> {
        let (mut draft, mut subject) = (Draft::default(), Subject::default());
        self.add_notes(&mut draft, &mut subject);
        let has_own_change = self.add_plan(query.task.as_deref(), &mut draft, &mut subject)?;
        if query.task.is_none() || query.session.is_some() {
            draft.add(Topic::Checkpoint, self.last_checkpoint(query.session.as_deref()));
        }
        if has_own_change && self.root.join(".git").exists() {
            match self.default_scope().and_then(|scope| self.change(&DiffQuery::default(), scope)) {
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
        Ok(draft)
    }

    /// Newest first, since the last decision is the one that stands.
    fn add_notes(&mut self, draft: &mut Draft, subject: &mut Subject) {
        let notes = self.notes().map_err(|problem| unreadable(draft, "Notes", problem)).unwrap_or_default();
        for note in notes.into_iter().rev() {
            let topic = match note.kind {
                NoteKind::Objective => Topic::Objective,
                NoteKind::Constraint => Topic::Constraints,
                NoteKind::Decision => Topic::Decisions,
            };
            subject.words.extend((topic == Topic::Objective).then(|| note.text.clone()));
            draft.add(topic, [note.text]);
        }
    }

    /// Of one session, or else the latest of any, which then says whose it is.
    /// Its next step is left out once the task has taken a step since.
    pub fn last_checkpoint(&mut self, session: Option<&str>) -> Option<String> {
        let is_recent =
            |at: &str| at.parse().is_ok_and(|at| jiff::Timestamp::now().duration_since(at) < RECENT_SESSION);
        let is_wanted = |it: &SessionSummary| match session {
            Some(id) => it.id == id,
            None => it.last_checkpoint_at.as_deref().is_some_and(is_recent),
        };
        let SessionSummary { id, agent, done, next, step_failed, last_checkpoint_at, .. } =
            self.logs.latest(&self.root, is_wanted)?;
        let role = agent.map(|it| format!(" ({it})")).unwrap_or_default();
        let whose = match session {
            Some(_) => "Your last checkpoint".into(),
            None => format!("Last checkpoint of session {id}{role}, which may be another agent's"),
        };
        let logged_at = last_checkpoint_at.and_then(|at| at.parse::<jiff::Timestamp>().ok());
        let is_outdated = logged_at.zip(self.last_step()).is_some_and(|(logged, moved)| moved > logged);
        let next = if is_outdated { String::new() } else { format!("; next: {}", next?) };
        Some(format!("{whose}: {}: {}{next}", if step_failed { "failed" } else { "done" }, done?))
    }
}

//! Gathers what an agent needs in order to go on after its history is gone.

use axum::extract::State;
use nexus_api::memory::{Context, ContextQuery, DEFAULT_BUDGET, Lesson, Note, NoteKind};
use nexus_api::render::counted;
use nexus_api::{DiffQuery, Problem, Question};
use nexus_workspace::memory::context::{Part, fit};
use utoipa_axum::routes;

use crate::Result;
use crate::blast::{Outcome, level};
use crate::change::finding;
use crate::http::{Answer, Answered, App, Params, Routes};
use crate::tree::WorkTree;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(context))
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

impl WorkTree {
    pub fn context(&mut self, query: &ContextQuery) -> Result<Context> {
        let budget = query.budget.unwrap_or(DEFAULT_BUDGET);
        let notes = self.notes()?;
        let change = self.change(&DiffQuery::default(), self.default_scope()?).ok();
        let of_kind =
            |kind| notes.iter().filter(|it| it.kind == kind).map(|it: &Note| it.text.clone()).collect::<Vec<_>>();
        let part = |heading, priority, entries| Part {
            heading,
            what: heading,
            command: "nexus note".into(),
            priority,
            share: 10,
            entries,
            unlisted: 0,
        };
        let mut parts = vec![
            part("Objective", 1, of_kind(NoteKind::Objective)),
            part("Constraints", 2, of_kind(NoteKind::Constraint)),
            part("Decisions", 3, of_kind(NoteKind::Decision)),
        ];
        let _ = (counted, level, finding, None::<(Problem, Outcome)>);
        let files = change.map(|it| it.files.clone()).unwrap_or_default();
        parts.push(part("Changed files", 4, files.iter().map(ToString::to_string).collect()));
        parts.push(part("Lessons", 5, self.relevant_lessons(&files, "", 5).iter().map(Lesson::in_full).collect()));
        Ok(fit(&parts, budget))
    }
}

//! The route that gives an agent its context.

use axum::extract::State;
use nexus_api::Question;
use nexus_api::memory::{Context, ContextQuery};

use crate::features::hooks::Work;
use crate::http::{Answer, App, Params, RouteResult, Routes, routes_of};

pub fn routes() -> Routes {
    routes_of![context]
}

/// Gives what an agent needs in order to go on after compaction, in whole entries and within a budget.
#[utoipa::path(get, path = "/context", tag = "memory", params(Question, ContextQuery), responses((status = OK, body = Context)))]
async fn context(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<ContextQuery>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &project.context(&query)?)).await
}

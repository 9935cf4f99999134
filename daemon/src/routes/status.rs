//! The routes that summarise a repository and refresh its index.

use axum::extract::State;
use axum::http::StatusCode;
use nexus_api::{Question, Status};

use crate::common::Result;
use crate::features::status;
use crate::http::{Answer, App, ErrorResponse, Params, RouteResult, Routes, routes_of};

pub fn routes() -> Routes {
    routes_of![status, refresh]
}

/// Gives the branch, the health of the index, the risk of the change, and where the plan stands.
#[utoipa::path(get, path = "/status", tag = "repositories", params(Question), responses((status = OK, body = Status)))]
async fn status(State(app): State<App>, Params(question): Params<Question>) -> RouteResult {
    app.ask(question, |project, question| {
        let plan = project.planner().briefing(None);
        Answer::to(question, &status::summarize(&mut project.analyzer(), plan, question)?)
    })
    .await
}

/// Compares every file's stats with the index, and rewrites graph files that exist and are not tracked.
///
/// It answers at once. Any later question waits for the work.
#[utoipa::path(post, path = "/refresh", tag = "repositories", params(Question), responses((status = ACCEPTED, description = "The refresh is queued.")))]
async fn refresh(State(app): State<App>, Params(question): Params<Question>) -> Result<StatusCode, ErrorResponse> {
    app.repos.tell(&question.repo, |project| {
        if let Err(problem) = project.and_then(|project| status::refresh(&mut project.tree)) {
            tracing::warn!("a refresh failed: {}", problem.detail);
        }
    })?;
    Ok(StatusCode::ACCEPTED)
}

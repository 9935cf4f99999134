//! The routes of checkpoints and sessions. None of them needs an index, or waits for one.

use std::path::Path;

use axum::extract::State;
use axum::http::StatusCode;
use nexus_api::Question;
use nexus_api::checkpoints::{NewCheckpoint, Saved, SessionQuery, SessionSummary, Sessions, SessionsQuery};

use crate::common::Result;
use crate::http::{Answer, App, Body, ErrorResponse, Params, RouteResult, Routes, on_disk, routes_of};

const BRIEF_SESSIONS: usize = 50;

pub fn routes() -> Routes {
    routes_of![add_checkpoint, announce_checkpoint, list_sessions, inspect_session, close_session]
}

/// Appends a checkpoint to its session's log, and says how much room the agent has left.
#[utoipa::path(post, path = "/checkpoints", tag = "sessions", params(Question), request_body = NewCheckpoint, responses((status = OK, body = Saved)))]
async fn add_checkpoint(
    State(app): State<App>,
    Params(question): Params<Question>,
    Body(new): Body<NewCheckpoint>,
) -> RouteResult {
    on_disk(move || Answer::to(&question, &app.repos.logs.add(&app.repos.root_of(&question.repo)?, new)?)).await
}

/// Says who is about to send a checkpoint with these labels.
///
/// A tool call does not say which session or subagent makes it, but the host's hook before the call does.
#[utoipa::path(post, path = "/checkpoints/announcements", tag = "sessions", request_body = NewCheckpoint, responses((status = NO_CONTENT, description = "It is noted.")))]
async fn announce_checkpoint(
    State(app): State<App>,
    Body(coming): Body<NewCheckpoint>,
) -> Result<StatusCode, ErrorResponse> {
    app.repos.logs.announce(coming)?;
    Ok(StatusCode::NO_CONTENT)
}

/// Marks a session closed, if it has checked in and is open.
#[utoipa::path(post, path = "/sessions/close", tag = "sessions", params(Question, SessionQuery), responses((status = NO_CONTENT, description = "It is not open.")))]
async fn close_session(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<SessionQuery>,
) -> Result<StatusCode, ErrorResponse> {
    on_disk(move || app.repos.logs.close(&app.repos.root_of(&question.repo)?, &query.session)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Lists the sessions that have checked in, newest first.
#[utoipa::path(get, path = "/sessions", tag = "sessions", params(Question, SessionsQuery), responses((status = OK, body = Sessions)))]
async fn list_sessions(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<SessionsQuery>,
) -> RouteResult {
    on_disk(move || {
        let roots = if query.all_repos { app.repos.roots() } else { vec![app.repos.root_of(&question.repo)?] };
        Answer::to(&question, &app.repos.logs.sessions(&roots, question.cap(BRIEF_SESSIONS))?)
    })
    .await
}

/// Gives the state, latest checkpoint and metrics of one session.
#[utoipa::path(get, path = "/sessions/entry", tag = "sessions", params(Question, SessionQuery), responses((status = OK, body = SessionSummary)))]
async fn inspect_session(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<SessionQuery>,
) -> RouteResult {
    on_disk(move || {
        let root = app.repos.root_of(&question.repo)?;
        Answer::to(&question, &app.repos.logs.inspect(&root, Path::new(&question.repo), &query.session)?)
    })
    .await
}

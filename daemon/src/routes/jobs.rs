//! The routes of delegated jobs. The daemon only describes jobs, and the client runs them.

use axum::Json;
use axum::extract::State;
use nexus_api::Question;
use nexus_api::checkpoints::SessionsQuery;
use nexus_api::delegation::{Assignment, Breaches, Brief, Jobs, ScopeCheck};
use nexus_state::JobFolder;

use crate::features::delegation;
use crate::http::{Answer, App, Body, ErrorResponse, Params, RouteResult, Routes, on_disk, routes_of};

const BRIEF_JOBS: usize = 60;

pub fn routes() -> Routes {
    routes_of![list_jobs, brief_job, check_job_scope]
}

/// Lists the jobs that were started from a work tree or run in it, newest first.
#[utoipa::path(get, path = "/jobs", tag = "sessions", params(Question, SessionsQuery), responses((status = OK, body = Jobs)))]
async fn list_jobs(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<SessionsQuery>,
) -> RouteResult {
    on_disk(move || {
        let mut jobs = app.repos.home.as_ref().map(JobFolder::all).unwrap_or_default();
        if !query.all_repos {
            let root = app.repos.root_of(&question.repo)?;
            jobs.retain(|job| root.as_os_str() == job.root.as_str() || root.as_os_str() == job.dir.as_str());
        }
        let total = jobs.len();
        jobs.truncate(question.cap(BRIEF_JOBS));
        Answer::to(&question, &Jobs { jobs, total })
    })
    .await
}

/// Composes the prompt for delegated work: the task, its scope, its callers and the relevant lessons.
#[utoipa::path(post, path = "/jobs/brief", tag = "sessions", params(Question), request_body = Assignment, responses((status = OK, body = Brief)))]
async fn brief_job(
    State(app): State<App>,
    Params(question): Params<Question>,
    Body(assignment): Body<Assignment>,
) -> Result<Json<Brief>, ErrorResponse> {
    let brief = app.repos.ask(&question.repo, move |project| {
        let task =
            assignment.task.as_deref().map(|id| delegation::assigned_task(&mut project.planner(), id)).transpose()?;
        delegation::brief(&mut project.reporter(), &assignment, task)
    });
    Ok(Json(brief.await?))
}

/// Says which of some changed files lie outside a scope.
#[utoipa::path(post, path = "/jobs/scope", tag = "sessions", params(Question), request_body = ScopeCheck, responses((status = OK, body = Breaches)))]
async fn check_job_scope(
    State(app): State<App>,
    Params(question): Params<Question>,
    Body(check): Body<ScopeCheck>,
) -> Result<Json<Breaches>, ErrorResponse> {
    let breaches =
        app.repos.ask(&question.repo, move |project| Ok(delegation::check_scope(&project.tree.graph, check)));
    Ok(Json(breaches.await?))
}

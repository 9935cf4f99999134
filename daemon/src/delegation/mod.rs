//! What the daemon knows of delegated work. It runs none of it: that is the client's, on request.

use axum::extract::State;
use nexus_api::Question;
use nexus_api::checkpoints::SessionsQuery;
use nexus_api::delegation::{JobFolder, Jobs};
use utoipa_axum::routes;

use crate::checkpoints::on_disk;
use crate::http::{Answer, Answered, App, Params, Routes};

const BRIEF_JOBS: usize = 60;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_jobs))
}

/// Lists the jobs that were started from a work tree or run in it, newest first.
#[utoipa::path(get, path = "/jobs", tag = "sessions", params(Question, SessionsQuery), responses((status = OK, body = Jobs)))]
async fn list_jobs(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<SessionsQuery>,
) -> Answered {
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

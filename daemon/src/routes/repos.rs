//! The routes that list and change the known repositories.

use axum::extract::State;
use nexus_api::{Question, Repo, Repos, ReposQuery};

use crate::http::{Answer, App, Params, RouteResult, Routes, routes_of};
use crate::repos::Switch;

pub fn routes() -> Routes {
    routes_of![list_repos, add_repo, remove_repo, switch_repo_off]
}

/// Lists the registered repositories, with the progress of any that is being indexed.
#[utoipa::path(get, path = "/repos", tag = "repositories", params(ReposQuery), responses((status = OK, body = Repos)))]
async fn list_repos(State(app): State<App>, Params(ReposQuery { format }): Params<ReposQuery>) -> RouteResult {
    Ok(Answer::to(&Question { format, ..Question::default() }, &Repos { repos: app.repos.list() })?)
}

/// Registers a repository, or switches it on again.
#[utoipa::path(post, path = "/repos", tag = "repositories", params(Question), responses((status = OK, body = Repo)))]
async fn add_repo(State(app): State<App>, Params(question): Params<Question>) -> RouteResult {
    Ok(Answer::to(&question, &app.repos.set(&question.repo, Some(Switch::On))?)?)
}

/// Forgets a repository and unloads it. Nothing in it is touched.
#[utoipa::path(delete, path = "/repos", tag = "repositories", params(Question), responses((status = OK, body = Repo)))]
async fn remove_repo(State(app): State<App>, Params(question): Params<Question>) -> RouteResult {
    Ok(Answer::to(&question, &app.repos.set(&question.repo, None)?)?)
}

/// Switches Nexus off in a repository, for this user, until it is added again.
#[utoipa::path(post, path = "/repos/off", tag = "repositories", params(Question), responses((status = OK, body = Repo)))]
async fn switch_repo_off(State(app): State<App>, Params(question): Params<Question>) -> RouteResult {
    Ok(Answer::to(&question, &app.repos.set(&question.repo, Some(Switch::Off))?)?)
}

//! The routes of lessons.

use axum::extract::State;
use nexus_api::Question;
use nexus_api::memory::{IdQuery, Lesson, Lessons, LessonsQuery, NewLesson, Patterns, SearchQuery};

use crate::http::{Answer, App, Body, Params, RouteResult, Routes, routes_of};

const BRIEF_LESSONS: usize = 10;

pub fn routes() -> Routes {
    routes_of![list_lessons, add_lesson, remove_lesson, search_lessons, show_lesson, propose_patterns, record_patterns]
}

/// Lists the lessons, newest first.
#[utoipa::path(get, path = "/lessons", tag = "memory", params(Question, LessonsQuery), responses((status = OK, body = Lessons)))]
async fn list_lessons(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<LessonsQuery>,
) -> RouteResult {
    app.ask(question, move |project, question| {
        Answer::to(question, &project.memory().list_lessons(query.stale, question.cap(BRIEF_LESSONS))?)
    })
    .await
}

/// Ranks lessons by the paths that they name, their closeness in the import graph, and their words.
#[utoipa::path(get, path = "/lessons/search", tag = "memory", params(Question, SearchQuery), responses((status = OK, body = Lessons)))]
async fn search_lessons(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(query): Params<SearchQuery>,
) -> RouteResult {
    app.ask(question, move |project, question| {
        Answer::to(question, &project.memory().search_lessons(&query, question.cap(BRIEF_LESSONS))?)
    })
    .await
}

/// Gives one lesson with its whole entry.
#[utoipa::path(get, path = "/lessons/entry", tag = "memory", params(Question, IdQuery), responses((status = OK, body = Lesson)))]
async fn show_lesson(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(IdQuery { id }): Params<IdQuery>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &project.memory().show_lesson(&id)?)).await
}

/// Adds a lesson as a new file, with the branch, the commit and the blast radius of its files.
#[utoipa::path(post, path = "/lessons", tag = "memory", params(Question), request_body = NewLesson, responses((status = OK, body = Lesson)))]
async fn add_lesson(
    State(app): State<App>,
    Params(question): Params<Question>,
    Body(lesson): Body<NewLesson>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &project.memory().add_lesson(&lesson)?)).await
}

/// Removes a lesson, and answers with what it said.
#[utoipa::path(delete, path = "/lessons", tag = "memory", params(Question, IdQuery), responses((status = OK, body = Lesson)))]
async fn remove_lesson(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(IdQuery { id }): Params<IdQuery>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &project.memory().remove_lesson(&id)?)).await
}

/// Groups lessons that repeat each other, and proposes a pattern for each group.
#[utoipa::path(get, path = "/lessons/patterns", tag = "memory", params(Question), responses((status = OK, body = Patterns)))]
async fn propose_patterns(State(app): State<App>, Params(question): Params<Question>) -> RouteResult {
    app.ask(question, |project, question| {
        Answer::to(question, &project.memory().reflect(false, question.cap(BRIEF_LESSONS))?)
    })
    .await
}

/// Adds the proposed patterns as lessons. The lessons behind them stay.
#[utoipa::path(post, path = "/lessons/patterns", tag = "memory", params(Question), responses((status = OK, body = Patterns)))]
async fn record_patterns(State(app): State<App>, Params(question): Params<Question>) -> RouteResult {
    app.ask(question, |project, question| {
        Answer::to(question, &project.memory().reflect(true, question.cap(BRIEF_LESSONS))?)
    })
    .await
}

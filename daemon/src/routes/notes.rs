//! The routes of notes, which hold the objective, decisions and constraints of the current work.

use axum::body::Bytes;
use axum::extract::State;
use nexus_api::memory::{NewNote, NoteQuery, Notes};
use nexus_api::{Problem, Question};

use crate::http::{Answer, App, Body, Params, RouteResult, Routes, routes_of};

pub fn routes() -> Routes {
    routes_of![list_notes, add_note, remove_notes]
}

/// Lists the notes for the work in hand.
#[utoipa::path(get, path = "/notes", tag = "memory", params(Question), responses((status = OK, body = Notes)))]
async fn list_notes(State(app): State<App>, Params(question): Params<Question>) -> RouteResult {
    app.ask(question, |project, question| Answer::to(question, &Notes { notes: project.memory().notes()? })).await
}

/// Keeps a note, which the context returns until it is removed or the plan is finished.
#[utoipa::path(post, path = "/notes", tag = "memory", params(Question), request_body = NewNote, responses((status = OK, body = Notes)))]
async fn add_note(
    State(app): State<App>,
    Params(question): Params<Question>,
    Body(note): Body<NewNote>,
) -> RouteResult {
    app.ask(question, move |project, question| Answer::to(question, &project.memory().add_note(&note)?)).await
}

/// Removes one note or all, and answers with those that are left.
#[utoipa::path(delete, path = "/notes", tag = "memory", params(Question, NoteQuery), responses((status = OK, body = Notes)))]
async fn remove_notes(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(NoteQuery { id }): Params<NoteQuery>,
    body: Bytes,
) -> RouteResult {
    if id.is_none() && !matches!(body.trim_ascii(), b"" | b"{}" | b"null") {
        let misplaced = Problem::bad_input("bad-body", "this route takes no body, and nothing was removed");
        return Err(misplaced.hint("name the note in the query, as id=ID").into());
    }
    app.ask(question, move |project, question| Answer::to(question, &project.memory().remove_notes(id.as_deref())?))
        .await
}

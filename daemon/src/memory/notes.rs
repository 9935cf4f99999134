//! The objective, decisions and constraints of the work in hand.

use axum::body::Bytes;
use axum::extract::State;
use nexus_api::memory::{NewNote, Note, NoteQuery, Notes};
use nexus_api::{Problem, Question};
use nexus_workspace::files::Workspace;
use nexus_workspace::memory::notes::{self, NOTES_FILE};

use super::typed::{MAX_LINE_CHARS, required};
use crate::http::{Answer, Answered, App, Body, Params, Routes, routes_of};
use crate::tree::WorkTree;
use crate::{Result, file_problem};

pub fn routes() -> Routes {
    routes_of![list_notes, add_note, remove_notes]
}

/// Lists the notes for the work in hand.
#[utoipa::path(get, path = "/notes", tag = "memory", params(Question), responses((status = OK, body = Notes)))]
async fn list_notes(State(app): State<App>, Params(question): Params<Question>) -> Answered {
    app.ask(question, |tree, question| Answer::to(question, &Notes { notes: tree.notes()? })).await
}

/// Keeps a note, which the context returns until it is removed or the plan is finished.
#[utoipa::path(post, path = "/notes", tag = "memory", params(Question), request_body = NewNote, responses((status = OK, body = Notes)))]
async fn add_note(State(app): State<App>, Params(question): Params<Question>, Body(note): Body<NewNote>) -> Answered {
    app.ask(question, move |tree, question| {
        let text = required("note", &note.text, MAX_LINE_CHARS)?;
        Answer::to(question, &tree.edit_notes(|old| Ok(notes::with(old, note.kind, &text)))?)
    })
    .await
}

/// Removes one note or all, and answers with those that are left.
#[utoipa::path(delete, path = "/notes", tag = "memory", params(Question, NoteQuery), responses((status = OK, body = Notes)))]
async fn remove_notes(
    State(app): State<App>,
    Params(question): Params<Question>,
    Params(NoteQuery { id }): Params<NoteQuery>,
    body: Bytes,
) -> Answered {
    if id.is_none() && !matches!(body.trim_ascii(), b"" | b"{}" | b"null") {
        let misplaced = Problem::bad_input("bad-body", "this route takes no body, and nothing was removed");
        return Err(misplaced.hint("name the note in the query, as id=ID").into());
    }
    let remove = move |old: &[u8]| match id {
        None => Ok(Vec::new()),
        Some(id) if notes::parse(old).iter().any(|note| note.id == id) => Ok(notes::without(old, |note| note.id == id)),
        Some(id) => {
            Err(Problem::not_found("no-such-note", format!("there is no note {id}")).hint("`nexus note` lists them"))
        }
    };
    app.ask(question, move |tree, question| Answer::to(question, &tree.edit_notes(remove)?)).await
}

impl WorkTree {
    pub fn notes(&mut self) -> Result<Vec<Note>> {
        let home = self.home_of(NOTES_FILE);
        Ok(notes::parse(&Workspace(&home).read_bytes(NOTES_FILE).map_err(file_problem)?.unwrap_or_default()))
    }

    fn edit_notes(&mut self, edit: impl FnOnce(&[u8]) -> Result<Vec<u8>>) -> Result<Notes> {
        let home = self.home_of(NOTES_FILE);
        let workspace = Workspace(&home);
        let _lock = workspace.lock().map_err(file_problem)?;
        let new = edit(&workspace.read_bytes(NOTES_FILE).map_err(file_problem)?.unwrap_or_default())?;
        if new.is_empty() { workspace.remove(NOTES_FILE) } else { workspace.write_local(NOTES_FILE, &new) }
            .map_err(file_problem)?;
        Ok(Notes { notes: notes::parse(&new) })
    }
}

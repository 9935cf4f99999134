//! The context that an agent needs to continue its work, and the notes that are part of it.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::render::{Page, Render, text};

pub const DEFAULT_BUDGET: u32 = 6_000;
/// The default size of a task's context, in characters. It is larger because an implementer is given nothing else.
pub const TASK_BUDGET: u32 = 16_000;

words!(
    #[derive(Default)]
    NoteKind {
        Objective = "objective",
        Constraint = "constraint",
        #[default]
        Decision = "decision",
    }
);

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewNote {
    pub text: String,
    /// The kind of note; `decision` unless given. A new objective replaces the old one.
    #[serde(default)]
    pub kind: NoteKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Note {
    pub id: String,
    pub kind: NoteKind,
    pub text: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Notes {
    /// Oldest first.
    pub notes: Vec<Note>,
}

#[derive(Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct NoteQuery {
    /// The id of one note. Without it, all notes are meant.
    pub id: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ContextQuery {
    /// The text stays under this many characters; by default 6,000, or 16,000 for a task.
    pub budget: Option<u32>,
    /// A task. The context then has only what a subagent needs for that task.
    pub task: Option<String>,
    /// The session whose last checkpoint is included; by default the latest session of the last three hours.
    pub session: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Context {
    /// The context, as Markdown. Empty if there is nothing to say.
    pub text: String,
    pub budget: u32,
    pub omitted: Vec<Omission>,
}

/// Entries that were left out of the text.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Omission {
    pub what: String,
    pub count: usize,
    /// The command that shows the omitted entries.
    pub command: String,
}

impl Render for Context {
    fn write(&self, page: &mut Page) {
        page.raw(&self.text);
    }
}

impl Render for Notes {
    fn write(&self, page: &mut Page) {
        if self.notes.is_empty() {
            return page.line([text("No notes.")]);
        }
        page.heading("Notes", self.notes.len());
        for note in &self.notes {
            page.item([text(format!("{}  {}: {}", note.id, note.kind.as_str(), note.text))]);
        }
    }
}

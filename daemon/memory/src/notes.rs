//! Reads and edits NOTES.md, which has one line for each objective, decision or constraint of the current work.

use nexus_api::Problem;
use nexus_api::memory::{NewNote, Note, NoteKind, Notes, Word, one_line};
use nexus_files::text::{normalised, with_lines, without_lines};
use nexus_files::{NOTES_FILE, TreeFiles};

use crate::input::{MAX_LINE_CHARS, required};
use crate::text::{bullet, labelled, short_id};
use crate::{Memory, Result};

const HEADER: &str = "# Notes for the work in hand\n\n";

/// Parses the notes, each with its line number. A line without a kind counts as a decision.
fn located(bytes: &[u8]) -> Vec<(usize, Note)> {
    let text = normalised(bytes);
    let lines = text.lines().map(str::trim).enumerate().filter(|(_, line)| !line.is_empty() && !line.starts_with("# "));
    let note = |line| {
        let line = bullet(line).unwrap_or(line);
        let kind = labelled(line).and_then(|(label, text)| Some((NoteKind::parse(&label)?, text)));
        let (kind, text) = kind.unwrap_or((NoteKind::default(), line));
        let text = one_line(text);
        Note { id: short_id(&text), kind, text }
    };
    lines.map(|(at, line)| (at, note(line))).collect()
}

pub fn parse(bytes: &[u8]) -> Vec<Note> {
    located(bytes).into_iter().map(|(_, note)| note).collect()
}

pub fn without(bytes: &[u8], is_removed: impl Fn(&Note) -> bool) -> Vec<u8> {
    let lines: Vec<_> = located(bytes).into_iter().filter(|(_, note)| is_removed(note)).map(|(at, _)| at).collect();
    without_lines(bytes, |at| lines.binary_search(&at).is_ok())
}

/// Adds a note to the file. It replaces any note with the same text, and a new objective replaces the old one.
pub fn with(bytes: &[u8], kind: NoteKind, text: &str) -> Vec<u8> {
    let text = one_line(text);
    let kept = without(bytes, |old| old.text == text || old.kind == kind && kind == NoteKind::Objective);
    let header = if kept.is_empty() { HEADER } else { "" };
    with_lines(&kept, &format!("{header}- {}: {text}\n", kind.as_str()))
}

impl Memory<'_> {
    pub fn notes(&self) -> Result<Vec<Note>> {
        let home = self.root_of_record(NOTES_FILE);
        Ok(parse(&TreeFiles(&home).read_bytes(NOTES_FILE)?.unwrap_or_default()))
    }

    pub fn add_note(&self, note: &NewNote) -> Result<Notes> {
        let text = required("note", &note.text, MAX_LINE_CHARS)?;
        self.edit_notes(|old| Ok(with(old, note.kind, &text)))
    }

    /// Removes one note, or all if no id is given, and returns those that are left.
    pub fn remove_notes(&self, id: Option<&str>) -> Result<Notes> {
        self.edit_notes(|old| match id {
            None => Ok(Vec::new()),
            Some(id) if parse(old).iter().any(|note| note.id == id) => Ok(without(old, |note| note.id == id)),
            Some(id) => {
                Err(Problem::not_found("no-such-note", format!("there is no note {id}"))
                    .hint("`nexus note` lists them"))
            }
        })
    }

    fn edit_notes(&self, edit: impl FnOnce(&[u8]) -> Result<Vec<u8>>) -> Result<Notes> {
        let home = self.root_of_record(NOTES_FILE);
        let files = TreeFiles(&home);
        let _lock = files.lock()?;
        let new = edit(&files.read_bytes(NOTES_FILE)?.unwrap_or_default())?;
        if new.is_empty() {
            files.remove(NOTES_FILE)?;
        } else {
            files.write_local(NOTES_FILE, &new)?;
        }
        Ok(Notes { notes: parse(&new) })
    }
}

//! NOTES.md: one line for each objective, decision or constraint of the work in hand.

use nexus_api::memory::{Note, NoteKind, Word, one_line};

use super::{bullet, labelled, short_id};
use crate::saved::{normalised, with_lines, without_lines};

pub const NOTES_FILE: &str = ".opencode/knowledge/NOTES.md";

const HEADER: &str = "# Notes for the work in hand\n\n";

/// Each note with its line. A line that someone typed without a kind is a decision.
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

/// The file with one more note, in place of any with the same text and of an earlier objective.
pub fn with(bytes: &[u8], kind: NoteKind, text: &str) -> Vec<u8> {
    let text = one_line(text);
    let kept = without(bytes, |old| old.text == text || old.kind == kind && kind == NoteKind::Objective);
    let header = if kept.is_empty() { HEADER } else { "" };
    with_lines(&kept, &format!("{header}- {}: {text}\n", kind.as_str()))
}

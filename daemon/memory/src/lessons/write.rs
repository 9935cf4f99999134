//! Writes a lesson's file so that no part of its text can be read back as a field.

use nexus_api::memory::{NewLesson, one_line};

use super::heading;
use crate::text::{bullet, tidy};

pub(super) const TOUCHES: &str = "a task touches";
pub(super) const GROUPS: &str = "groups";
pub(super) const TITLE_CHARS: usize = 80;

/// The parts of a lesson that Nexus fills in.
#[derive(Default)]
pub struct Origin {
    pub date: String,
    pub branch: Option<String>,
    pub commit: Option<String>,
    pub blast: Option<String>,
    /// The ids of the lessons that this one summarises.
    pub groups: Vec<String>,
}

/// Makes a title from the first sentence of a text, shortened to at most `limit` characters.
pub fn title_of(text: &str, limit: usize) -> String {
    const MAX_CHARS: usize = 200;
    let first = text.lines().next().unwrap_or_default();
    let line = one_line(heading(first).map(|(_, title)| title).or(bullet(first)).unwrap_or(first));
    let sentence = line
        .split_once(". ")
        .filter(|(first, _)| limit < MAX_CHARS && first.len() > 20)
        .map_or(&*line, |halves| halves.0);
    match sentence.char_indices().nth(limit.min(MAX_CHARS)) {
        Some((end, _)) => format!("{}…", sentence[..end].rsplit_once(' ').map_or(&sentence[..end], |halves| halves.0)),
        None => sentence.into(),
    }
}

/// Renders the content of a lesson's file. The lesson's files must be paths from the root.
pub fn render(lesson: &NewLesson, origin: &Origin) -> String {
    let given =
        |text: &Option<String>| text.as_deref().map(|text| one_line(&tidy(text))).filter(|text| !text.is_empty());
    let text = tidy(&lesson.text);
    let title = given(&lesson.title).unwrap_or_else(|| title_of(&text, TITLE_CHARS));
    let outcome = lesson.outcome.map(|outcome| format!(" – {}", outcome.as_str())).unwrap_or_default();
    let mut lines = vec![format!("# [{}] {title}{outcome}", origin.date)];

    let place = [("branch", &origin.branch), ("commit", &origin.commit), ("task", &lesson.task)];
    let place: Vec<_> = place.iter().filter_map(|(label, value)| Some(format!("{label}: {}", given(value)?))).collect();
    if !place.is_empty() {
        lines.push(format!("> {}", place.join(" | ")));
    }
    lines.extend(origin.blast.as_ref().map(|blast| format!("> blast: {blast}")));
    if !origin.groups.is_empty() {
        lines.push(format!("> {GROUPS}: {}", origin.groups.join(" ")));
    }

    lines.extend([String::new(), "Lesson:".into()]);
    let indented = |(at, line)| format!("{} {line}", if at == 0 { '-' } else { ' ' }).trim_end().to_owned();
    lines.extend(text.lines().enumerate().map(indented));
    lines.extend(lesson.kind.map(|kind| format!("- Type: {}", kind.as_str())));
    let files: Vec<_> = lesson.files.iter().map(|file| format!("`{}`", one_line(&tidy(file)))).collect();
    let files = (!files.is_empty()).then(|| format!("{TOUCHES} {}", files.join(", ")));
    let conditions: Vec<_> = files.into_iter().chain(given(&lesson.when)).collect();
    if !conditions.is_empty() {
        lines.push(format!("- Applicable when: {}", conditions.join("; ")));
    }
    lines.extend(given(&lesson.recommendation).map(|advice| format!("- Recommendation: {advice}")));
    lines.join("\n") + "\n"
}

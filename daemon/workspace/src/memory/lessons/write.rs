//! Writes an entry so that its text stays text, and so that git can merge it with another branch's.

use nexus_api::memory::{NewLesson, one_line};
use xxhash_rust::xxh3::xxh3_64;

use super::{heading, is_fence};
use crate::memory::{bullet, tidy};

pub(super) const TOUCHES: &str = "a task touches";
pub(super) const GROUPS: &str = "groups";
pub(super) const TITLE_CHARS: usize = 80;

/// Git's union merge weaves two added entries together wherever they share more lines than this in a row.
const MAX_SHARED_RUN: usize = 3;

/// What Nexus fills in.
#[derive(Default)]
pub struct Origin {
    pub id: String,
    pub date: String,
    pub branch: Option<String>,
    pub commit: Option<String>,
    pub blast: Option<String>,
    /// The lessons that the entry sums up.
    pub groups: Vec<String>,
}

/// The first sentence of a text if that has at most `limit` characters, or else its first words.
pub fn title_of(text: &str, limit: usize) -> String {
    const MAX_CHARS: usize = 200;
    let first = text.lines().next().unwrap_or_default();
    let line = one_line(heading(first).map(|(_, title)| title).or(bullet(first)).unwrap_or(first));
    let sentence =
        line.split_once(". ").filter(|(first, _)| limit < MAX_CHARS && first.len() > 20).map_or(&*line, |it| it.0);
    match sentence.char_indices().nth(limit.min(MAX_CHARS)) {
        Some((end, _)) => format!("{}…", sentence[..end].rsplit_once(' ').map_or(&sentence[..end], |it| it.0)),
        None => sentence.into(),
    }
}

/// The entry, from the blank line before it to the rule after it. Its files are paths from the root.
pub fn render(lesson: &NewLesson, origin: &Origin) -> String {
    let given = |text: &Option<String>| text.as_deref().map(|it| one_line(&tidy(it))).filter(|it| !it.is_empty());
    let text = tidy(&lesson.text);
    let title = given(&lesson.title).unwrap_or_else(|| title_of(&text, TITLE_CHARS));
    let outcome = lesson.outcome.map(|it| format!(" – {}", it.as_str())).unwrap_or_default();
    let mut lines = vec![format!("### [{}] {title}{outcome}", origin.date)];

    let place = [("branch", &origin.branch), ("commit", &origin.commit), ("task", &lesson.task)];
    let place: Vec<_> = place.iter().filter_map(|(label, value)| Some(format!("{label}: {}", given(value)?))).collect();
    lines.extend((!place.is_empty()).then(|| format!("> {}", place.join(" | "))));
    lines.extend(origin.blast.as_ref().map(|blast| format!("> blast: {blast}")));
    lines.extend((!origin.groups.is_empty()).then(|| format!("> {GROUPS}: {}", origin.groups.join(" "))));

    lines.extend([String::new(), "Lesson:".into()]);
    let mut is_code = [vec![false; lines.len()], fenced(&text)].concat();
    // No tag can go into code, so only its indentation can set it apart. Markdown allows four widths.
    let has_long_code = is_code.windows(MAX_SHARED_RUN + 1).any(|run| !run.contains(&false));
    let indent = 2 + if has_long_code { xxh3_64(origin.id.as_bytes()) as usize % 4 } else { 0 };
    let indented = |(at, line)| format!("{:indent$}{line}", if at == 0 { "-" } else { "" }).trim_end().to_owned();
    lines.extend(text.lines().enumerate().map(indented));
    lines.extend(lesson.kind.map(|kind| format!("- Type: {}", kind.as_str())));
    let files: Vec<_> = lesson.files.iter().map(|file| format!("`{}`", one_line(&tidy(file)))).collect();
    let files = (!files.is_empty()).then(|| format!("{TOUCHES} {}", files.join(", ")));
    let conditions: Vec<_> = files.into_iter().chain(given(&lesson.when)).collect();
    lines.extend((!conditions.is_empty()).then(|| format!("- Applicable when: {}", conditions.join("; "))));
    lines.extend(given(&lesson.recommendation).map(|advice| format!("- Recommendation: {advice}")));

    if is_code.get(lines.len() - 1) == Some(&true) {
        lines.push(String::new());
    }
    is_code.resize(lines.len(), false);
    tag(&mut lines, &is_code, indent, &origin.id);
    format!("\n{}\n\n---\n", lines.join("\n"))
}

/// For each line, whether it is a fence or stands between two.
fn fenced(text: &str) -> Vec<bool> {
    let mut open: Option<&str> = None;
    let is_code = |line| {
        let line = str::trim_start(line);
        let Some(marks) = open else {
            let line = bullet(line).unwrap_or(line);
            open = is_fence(line).then(|| &line[..line.len() - line.trim_start_matches(['`', '~']).len()]);
            return open.is_some();
        };
        open = open.filter(|_| !line.starts_with(marks) || !line.trim_start_matches(['`', '~']).is_empty());
        true
    };
    text.lines().map(is_code).collect()
}

/// Makes the first line, the last, and enough between them unlike those of any other entry. Code stays as it is.
fn tag(lines: &mut [String], is_code: &[bool], indent: usize, id: &str) {
    let (last, mut at) = (lines.len() - 1, 0);
    loop {
        let gap = if lines[at].is_empty() && at < last { indent } else { 1 };
        lines[at].push_str(&format!("{:gap$}<!-- {id} -->", ""));
        let borders_code = |line: usize| is_code[line - 1] || is_code.get(line + 1) == Some(&true);
        let mut fit = (at + 1..=last).filter(|&line| !is_code[line] && (!lines[line].is_empty() || borders_code(line)));
        match fit.clone().take_while(|&line| line <= at + 1 + MAX_SHARED_RUN).last().or_else(|| fit.next()) {
            Some(next) => at = next,
            None => return,
        }
    }
}

//! Parses the title, date, type and text of one lesson.

use nexus_api::memory::{LessonKind, LessonOutcome, Word};

use super::write::{GROUPS, TOUCHES, title_of};
use super::{Span, dated, heading, is_rule, own_id, tag};
use crate::search::{Document, citations};
use crate::text::{bullet, is_conflict_marker, labelled};

/// The labels of the quoted lines that say where a lesson came from. Those lines are not searched.
const RECORD_LABELS: [&str; 6] = ["branch", "commit", "base", "verifiers", "blast", GROUPS];

#[derive(Default)]
pub struct Entry {
    pub title: String,
    pub date: Option<String>,
    pub kind: Option<LessonKind>,
    /// What was learnt, with any condition and recommendation.
    pub text: String,
    /// How many lines at the end of `text` are labelled fields.
    pub labelled_lines: usize,
    /// The ids of the lessons that this one summarises.
    pub groups: Vec<String>,
    searched: String,
    /// The offsets of the lines in `searched` that list nothing but paths.
    path_lists: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Other,
    Lesson,
    References,
}

fn section(line: &str) -> Option<(Section, &str)> {
    let (label, rest) = heading(line).map(|(_, title)| (title.to_lowercase(), "")).or_else(|| labelled(line))?;
    match label.trim_end_matches(':') {
        _ if line.starts_with("  ") => None,
        "lesson" | "lessons" => Some((Section::Lesson, rest)),
        "references" => Some((Section::References, rest)),
        "changed" | "review notes" => Some((Section::Other, rest)),
        _ => None,
    }
}

fn without_outcome(title: &str) -> &str {
    let split =
        title.rsplit_once(' ').filter(|(_, word)| LessonOutcome::ALL.iter().any(|outcome| outcome.as_str() == *word));
    split.and_then(|(rest, _)| rest.strip_suffix(['–', '—', '-'])).map_or(title, str::trim_end)
}

impl Entry {
    /// Returns an entry of LESSONS.md without the comments that hold its id.
    pub fn plain(raw: &str) -> String {
        let own = own_id(raw);
        let mut plain = String::with_capacity(raw.len());
        for line in raw.lines() {
            let [before, after] = tag(line).filter(|(id, _)| Some(*id) == own).map_or([line, ""], |(_, rest)| rest);
            plain.extend([before, after, "\n"]);
        }
        plain.truncate(plain.trim_end_matches('\n').len());
        plain
    }

    /// Parses a file of the lessons folder, which holds one lesson.
    pub fn of_file(text: &str) -> Self {
        let (front_matter, body) = front_matter(text.trim());
        // The front matter moves to the end, because its fields are parsed like others but the title must come first.
        Self::parse(&format!("{}\n{front_matter}", body.trim_start()), true)
    }

    /// Parses an entry. With `is_strict`, indented lines and the first line after `Lesson:` are always text, never
    /// fields.
    fn parse(plain: &str, is_strict: bool) -> Self {
        let mut entry = Self::default();
        let mut lines = plain.lines().peekable();
        if let Some((_, title)) = lines.next_if(|line| heading(line).is_some()).and_then(heading) {
            let (date, title) = dated(title).map_or((None, title), |(date, rest)| (Some(date.to_owned()), rest));
            (entry.date, entry.title) = (date, title_of(without_outcome(title), usize::MAX));
            entry.search(title, false);
        }
        let (mut lesson, mut other, mut advice) = (Vec::new(), Vec::new(), Vec::new());
        let mut within = Section::Other;
        for mut line in lines.filter(|line| !is_conflict_marker(line) && !is_rule(line)) {
            if let Some((label, value)) = line.strip_prefix('>').and_then(labelled)
                && RECORD_LABELS.contains(&label.as_str())
            {
                entry.groups.extend(value.split_whitespace().filter(|_| label == GROUPS).map(str::to_owned));
                continue;
            }
            if let Some(started) = section(line) {
                (within, line) = started;
            }
            let item = bullet(line).unwrap_or(line);
            let is_text = is_strict && (line.starts_with("  ") || within == Section::Lesson && lesson.is_empty());
            let field = labelled(item).filter(|_| !is_text);
            match field.as_ref().map(|(label, value)| (label.as_str(), *value)) {
                _ if within == Section::References || item.trim().is_empty() => {}
                Some(("type", value)) if kind(value).is_some() => entry.kind = kind(value),
                Some(("applicable when" | "applies to" | "files", value)) => {
                    let (files, condition) = conditions(value);
                    entry.search(files, true);
                    entry.search(condition, false);
                    if !condition.is_empty() {
                        advice.push(format!("Applies when: {condition}"));
                    }
                }
                Some(("recommendation", value)) => {
                    entry.search(value, false);
                    advice.push(format!("Recommendation: {value}"));
                }
                _ => {
                    entry.search(item, false);
                    if within == Section::Lesson { &mut lesson } else { &mut other }.push(item.trim().to_owned());
                }
            }
        }
        let said = if lesson.is_empty() { other } else { lesson };
        entry.labelled_lines = advice.len();
        entry.text = said.into_iter().chain(advice).collect::<Vec<_>>().join("\n");
        if entry.title.is_empty() {
            entry.title = Some(title_of(&entry.text, super::write::TITLE_CHARS))
                .filter(|title| !title.is_empty())
                .or(entry.date.clone())
                .unwrap_or_default();
        }
        entry
    }

    /// Parses the entry at a span of LESSONS.md. If it is a list item, the heading of the list counts as part of it.
    pub fn at(text: &str, span: &Span) -> Self {
        let raw = &text[span.bytes.clone()];
        let mut entry = Self::parse(&Self::plain(raw), own_id(raw).is_some());
        if let Some((_, topic)) = heading(&text[span.topic.clone()]) {
            entry.search(topic, false);
            entry.text += &format!("\nUnder: {topic}");
            entry.labelled_lines += 1;
        }
        entry
    }

    fn search(&mut self, text: &str, lists_paths: bool) {
        if lists_paths {
            self.path_lists.push(self.searched.len());
        }
        self.searched.extend([text, "\n"]);
    }

    pub fn into_document(self) -> Document {
        let (mut cited, mut start) = (Vec::new(), 0);
        for line in self.searched.split('\n') {
            // The last word of a shortened title is dropped, because it may be half a path.
            let whole = line.strip_suffix('…').map_or(line, |cut| cut.rsplit_once(' ').map_or("", |halves| halves.0));
            citations(whole, self.path_lists.binary_search(&start).is_ok(), &mut cited);
            start += line.len() + 1;
        }
        Document { text: self.searched, citations: cited }
    }
}

/// Splits a file into its front matter and the rest.
fn front_matter(text: &str) -> (&str, &str) {
    text.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---\n")).unwrap_or(("", text))
}

fn kind(value: &str) -> Option<LessonKind> {
    LessonKind::parse(value.split([' ', '(', ',']).next()?.trim_matches(['`', '*', '.']))
}

/// Splits the value of `Applicable when` into the list of files at its start and the rest.
fn conditions(value: &str) -> (&str, &str) {
    let listed = value.strip_prefix(TOUCHES).unwrap_or(value).trim_start();
    let mut rest = listed;
    while let Some((_, after)) = rest.strip_prefix('`').and_then(|span| span.split_once('`')) {
        rest = after.trim_start_matches([',', ' ']);
    }
    match rest.strip_prefix(';').or(rest.is_empty().then_some("")) {
        Some(condition) => (&listed[..listed.len() - rest.len()], condition.trim()),
        None => ("", value),
    }
}

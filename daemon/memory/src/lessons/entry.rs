//! What one entry says.

use nexus_api::memory::{LessonKind, LessonOutcome, Word};

use super::write::{GROUPS, TOUCHES, title_of};
use super::{Span, dated, heading, is_rule, own_id, tag};
use crate::search::{Document, citations};
use crate::text::{bullet, is_conflict_marker, labelled};

/// Quoted lines that say where an entry came from, which nobody searches for.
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
    /// The lessons that it sums up.
    pub groups: Vec<String>,
    searched: String,
    /// The starts of the lines of `searched` that list nothing but paths.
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
    let split = title.rsplit_once(' ').filter(|(_, word)| LessonOutcome::ALL.iter().any(|it| it.as_str() == *word));
    split.and_then(|(rest, _)| rest.strip_suffix(['–', '—', '-'])).map_or(title, str::trim_end)
}

impl Entry {
    /// An entry of LESSONS.md without the comments that hold its id.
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

    /// A file of the lessons folder, all of which is one lesson.
    pub fn of_file(text: &str) -> Self {
        let (front_matter, body) = front_matter(text.trim());
        // The fields of front matter are read as any others are, but the title has to come first.
        Self::parse(&format!("{}\n{front_matter}", body.trim_start()), true)
    }

    /// `is_strict` takes indented lines, and the first line after `Lesson:`, as text even if they look like fields.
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
                    advice.extend((!condition.is_empty()).then(|| format!("Applies when: {condition}")));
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
                .filter(|it| !it.is_empty())
                .or(entry.date.clone())
                .unwrap_or_default();
        }
        entry
    }

    /// The entry at a span of LESSONS.md. What the heading of its list says or names holds for an item too.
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
        self.path_lists.extend(lists_paths.then_some(self.searched.len()));
        self.searched.extend([text, "\n"]);
    }

    pub fn into_document(self) -> Document {
        let (mut cited, mut start) = (Vec::new(), 0);
        for line in self.searched.split('\n') {
            // A title that was cut may end in half a path.
            let whole = line.strip_suffix('…').map_or(line, |cut| cut.rsplit_once(' ').map_or("", |it| it.0));
            citations(whole, self.path_lists.binary_search(&start).is_ok(), &mut cited);
            start += line.len() + 1;
        }
        Document { text: self.searched, citations: cited }
    }
}

/// The lines between two rules at the start of a file, and the rest of it.
fn front_matter(text: &str) -> (&str, &str) {
    text.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---\n")).unwrap_or(("", text))
}

fn kind(value: &str) -> Option<LessonKind> {
    LessonKind::parse(value.split([' ', '(', ',']).next()?.trim_matches(['`', '*', '.']))
}

/// The list of files that `Applicable when` starts with, and whatever else it says.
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

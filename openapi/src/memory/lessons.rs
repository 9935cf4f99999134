//! Lessons: what was learnt in earlier work, with the files that it applies to.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::one_line;
use crate::render::{Page, Render, code, counted, printable, text};

/// The longest lesson that a list shows in full. For a longer one, it shows only the title.
const QUOTED_CHARS: usize = 400;

words!(LessonKind {
    Pattern = "pattern",
    AntiPattern = "anti-pattern",
    Gotcha = "gotcha",
    Constraint = "constraint",
    Verification = "verification",
});

words!(
    /// How the task behind a lesson ended.
    LessonOutcome {
        Success = "SUCCESS",
        SuccessWithRework = "SUCCESS_WITH_REWORK",
        Blocked = "BLOCKED",
        BlockedDrift = "BLOCKED_DRIFT",
        BlockedEnv = "BLOCKED_ENV",
        Discarded = "DISCARDED",
    }
);

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewLesson {
    /// What was learnt.
    #[schema(required = true)]
    pub text: String,
    /// A short title; by default the start of the text.
    pub title: Option<String>,
    /// Files, folders, globs or `path#symbol`. By default those that the text names, or else the changed files.
    pub files: Vec<String>,
    #[serde(rename = "type")]
    pub kind: Option<LessonKind>,
    /// When the lesson applies, apart from work on its files.
    pub when: Option<String>,
    pub recommendation: Option<String>,
    pub task: Option<String>,
    pub outcome: Option<LessonOutcome>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Lesson {
    pub id: String,
    pub title: String,
    /// Some of the code that the lesson cites is gone.
    pub stale: bool,
    pub stale_reason: Option<String>,
    /// The date, as it is written in the lesson's heading.
    pub date: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<LessonKind>,
    /// What was learnt, with the recommendation.
    pub text: String,
    /// How many lines at the end of `text` are labelled fields, such as the recommendation.
    #[serde(default)]
    pub labelled_lines: usize,
    /// The files that the lesson cites, at their current paths.
    pub files: Vec<String>,
    /// Why a search found the lesson.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
    /// The file that stores the lesson: its own, or LESSONS.md.
    pub file: String,
    /// The line of that file on which the lesson starts.
    pub line: usize,
    /// The whole entry, when one lesson was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry: Option<String>,
}

#[derive(Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LessonsQuery {
    /// List only the lessons that cite code that is gone.
    #[serde(default)]
    #[param(required = false)]
    pub stale: bool,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Lessons {
    /// Best first from a search, and newest first in a list.
    pub lessons: Vec<Lesson>,
    pub total: usize,
    /// Warnings about what could not be read or checked.
    pub notes: Vec<String>,
}

/// A group of similar lessons, for which one general lesson is proposed.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Pattern {
    #[serde(rename = "type")]
    pub kind: Option<LessonKind>,
    /// The files or words that the lessons share.
    pub subject: String,
    pub files: Vec<String>,
    /// The text of the lesson that is most like the others.
    pub proposal: String,
    /// The ids of the lessons.
    pub lessons: Vec<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Patterns {
    /// Largest first.
    pub patterns: Vec<Pattern>,
    pub total: usize,
    /// Whether the patterns were added as lessons.
    pub written: bool,
}

impl Lesson {
    /// Returns the whole lesson as one line. The title is left out if it only repeats the start of the text.
    pub fn in_full(&self) -> String {
        let lines: Vec<_> = self.text.lines().collect();
        let (body, fields) = lines.split_at(lines.len().saturating_sub(self.labelled_lines));
        let mut text = one_line(&body.join(" "));
        for field in fields {
            if !text.is_empty() {
                text += " | ";
            }
            text += &one_line(field);
        }
        let [start, title] = [&text, &self.title].map(|it| it.trim_start_matches(['#', '-', '*', ' ']));
        self.labelled(&match start.starts_with(title.trim_end_matches('…')) {
            true => text,
            false if text.is_empty() => self.title.clone(),
            false => format!("{}: {text}", self.title),
        })
    }

    /// Returns one line for a list: the whole lesson, or if that is long, its title and the command that shows it.
    pub fn one_line(&self) -> String {
        let full = self.in_full();
        match full.chars().count() <= QUOTED_CHARS {
            true => full,
            false => self.labelled(&format!("{} [long: see `nexus lessons show {}`]", self.title, self.id)),
        }
    }

    fn labelled(&self, words: &str) -> String {
        let stale = self.stale_reason.as_ref().map(|reason| format!(" [stale: {reason}]")).unwrap_or_default();
        printable(&format!("{words}{stale} (lesson {})", self.id)).into_owned()
    }
}

impl Render for Lesson {
    fn write(&self, page: &mut Page) {
        page.line([text(format!("Lesson {}, at ", self.id)), code(format!("{}:{}", self.file, self.line))]);
        if !self.files.is_empty() {
            page.line([text("About: "), code(self.files.join(", "))]);
        }
        page.field("Stale", self.stale_reason.as_ref());
        page.block("markdown", self.entry.as_ref().unwrap_or(&self.text));
    }
}

impl Render for Lessons {
    fn write(&self, page: &mut Page) {
        if self.total == 0 {
            page.line([text("No lessons found.")]);
        } else {
            page.heading("Lessons", self.total);
        }
        let shown = &self.lessons[..self.lessons.len().min(page.max_entries(10))];
        for lesson in shown {
            page.item([text(lesson.one_line())]);
            let remark = lesson.why.clone().unwrap_or_else(|| few(&lesson.files));
            if !remark.is_empty() {
                page.raw("  ");
                page.item([text(remark)]);
            }
        }
        page.left_out(self.total - shown.len());
        self.notes.iter().for_each(|note| page.line([text(format!("Note: {note}"))]));
    }
}

impl Render for Patterns {
    fn write(&self, page: &mut Page) {
        if self.total == 0 {
            return page.line([text("No new patterns: a pattern needs three similar lessons.")]);
        }
        page.heading(if self.written { "Patterns added as lessons" } else { "Proposed patterns" }, self.total);
        let lines = self.patterns.iter().map(|pattern| {
            let group = counted(pattern.lessons.len(), "lesson");
            let kind = pattern.kind.map(|kind| format!(" ({})", kind.as_str())).unwrap_or_default();
            let (subject, proposal, ids) = (&pattern.subject, one_line(&pattern.proposal), few(&pattern.lessons));
            vec![text(format!("{group}{kind} about {subject}: {proposal} ({ids})"))]
        });
        page.items(self.total, 10, lines);
        if !self.written {
            page.blank_line();
            page.line([code("nexus lessons reflect --write"), text(" records them.")]);
        }
    }
}

/// The first few names, and how many more there are.
pub fn few(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 4;
    let shown = names.iter().take(SHOWN).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if names.len() > SHOWN { format!("{shown} and {} more", names.len() - SHOWN) } else { shown }
}

//! Edits a plan's text. Each edit changes only the lines that it is about.

use super::{Mark, Plan, Task, status};
use crate::text::{Splice, spliced};

/// Sets a task's status in the text of PLAN.md.
pub fn with_mark(source: &str, id: &str, mark: Mark) -> String {
    let plan = Plan::parse("", source);
    let task = plan.iter().flat_map(|plan| &plan.tasks).find(|task| task.id == id);
    let word = match mark {
        Mark::Open => "todo",
        Mark::Done => "done",
        Mark::Reopened => "reopened",
        Mark::Retired => "retired",
    };
    task.map_or_else(|| source.into(), |task| task.marked(source, word, mark))
}

impl Task {
    pub(super) fn marked(&self, source: &str, word: &str, mark: Mark) -> String {
        let tick = if mark == Mark::Done { "x" } else { " " };
        let mut splices: Vec<_> = self.places.checkboxes.iter().map(|&at| (at..at + 1, tick.to_owned())).collect();
        splices.push(match &self.places.status {
            Some(range) => {
                let old = &source[range.start..range.start + status::end(&source[range.clone()])];
                // In `**Status: todo**` the final asterisks close the label's emphasis, so they must stay.
                let closes = !old.starts_with(['*', '_']) && !old.trim_end_matches(['*', '_']).contains('*');
                let old = if closes { old.trim_end_matches(['*', '_']) } else { old };
                (range.start..range.start + old.len(), word.into())
            }
            None => self.new_status(source, word),
        });
        spliced(source, splices)
    }

    /// Inserts a status under the heading, in a form that does not change how the lines after it are parsed.
    fn new_status(&self, source: &str, word: &str) -> Splice {
        let end = self.places.heading_end;
        let (rest, next) = (&source[end..], source[end..].trim_start_matches('\n'));
        let blank_lines = (rest.len() - next.len()).saturating_sub(1);
        let starts_list = next.starts_with("- ") || next.trim().is_empty();
        // A list item would absorb indented text after it, and also a paragraph that follows without a blank line.
        let is_indented = next.starts_with([' ', '\t']) && !starts_list;
        let (bullet, gap) =
            (if is_indented { "" } else { "- " }, if starts_list || blank_lines > 0 { "" } else { "\n" });
        let line = source[..end].rsplit('\n').next().unwrap_or_default();
        let is_quoted = line.split('#').next().unwrap_or(line).contains('>');
        let indent = if !self.places.is_in_list || is_quoted || !next.starts_with([' ', '\t']) {
            String::new()
        } else {
            // The status is indented like the heading, since the text after it may be indented enough to be code.
            let markers =
                pattern!(r"^(?:[ \t]|[-*+][ \t]|[0-9]+[.)][ \t])*").find(line).map_or("", |found| found.as_str());
            markers.replace(|character| character != '\t', " ")
        };
        let at = if starts_list { end + blank_lines } else { end };
        (at..at, format!("\n{indent}{bullet}Status: {word}{gap}"))
    }
}

/// Marks findings as fixed, each by a commit. `plan` must have been read from `source`.
pub fn with_finding_retired(plan: &Plan, source: &str, retired: &[(usize, String)]) -> String {
    let splice = |(finding, commit): &(usize, String)| {
        let end = plan.findings[*finding].end;
        (end..end, format!(" (fixed in {commit})"))
    };
    spliced(source, retired.iter().map(splice).collect())
}

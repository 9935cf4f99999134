//! Changes to a plan's text, each of only the lines that it is about.

use super::{Mark, Plan, Task, status};
use crate::text::{Splice, spliced};

/// The text of PLAN.md with a task's status set.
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
                // In `**Status: todo**` the marks at the end close the label's.
                let closes = !old.starts_with(['*', '_']) && !old.trim_end_matches(['*', '_']).contains('*');
                let old = if closes { old.trim_end_matches(['*', '_']) } else { old };
                (range.start..range.start + old.len(), word.into())
            }
            None => self.new_status(source, word),
        });
        spliced(source, splices)
    }

    /// A status under the heading, in a form that leaves the lines after it as they are read.
    fn new_status(&self, source: &str, word: &str) -> Splice {
        let end = self.places.heading_end;
        let (rest, next) = (&source[end..], source[end..].trim_start_matches('\n'));
        let blank_lines = (rest.len() - next.len()).saturating_sub(1);
        let starts_list = next.starts_with("- ") || next.trim().is_empty();
        // An item would take in what is indented after it, and without a blank line a paragraph too.
        let is_indented = next.starts_with([' ', '\t']) && !starts_list;
        let (bullet, gap) =
            (if is_indented { "" } else { "- " }, if starts_list || blank_lines > 0 { "" } else { "\n" });
        let line = source[..end].rsplit('\n').next().unwrap_or_default();
        let is_quoted = line.split('#').next().unwrap_or(line).contains('>');
        let indent = if !self.places.is_in_list || is_quoted || !next.starts_with([' ', '\t']) {
            String::new()
        } else {
            // As far in as the heading: what follows may be far enough in to be code.
            let markers = pattern!(r"^(?:[ \t]|[-*+][ \t]|[0-9]+[.)][ \t])*").find(line).map_or("", |it| it.as_str());
            markers.replace(|it| it != '\t', " ")
        };
        let at = if starts_list { end + blank_lines } else { end };
        (at..at, format!("\n{indent}{bullet}Status: {word}{gap}"))
    }
}

/// `plan` must have been read from `source`.
pub fn with_finding_retired(plan: &Plan, source: &str, retired: &[(usize, String)]) -> String {
    let splice = |(finding, commit): &(usize, String)| {
        let end = plan.findings[*finding].end;
        (end..end, format!(" (fixed in {commit})"))
    };
    spliced(source, retired.iter().map(splice).collect())
}

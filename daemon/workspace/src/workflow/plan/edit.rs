//! Changes to a plan's text, each of only the lines that it is about.

use super::{Mark, Plan, Task};
use crate::workflow::text::spliced;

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
        let end = self.places.heading_end;
        splices.push(match &self.places.status {
            Some(range) => (range.clone(), word.into()),
            None => {
                let rest = &source[end..];
                let blank_lines = (rest.len() - rest.trim_start_matches('\n').len()).saturating_sub(1);
                // Without a blank line, a paragraph would be taken for the rest of the status.
                let gap =
                    if rest.trim_start_matches('\n').starts_with("- ") || rest.trim().is_empty() { "" } else { "\n" };
                let at = if gap.is_empty() { end + blank_lines } else { end };
                (at..at, format!("\n- Status: {word}{}", if blank_lines > 0 { "" } else { gap }))
            }
        });
        spliced(source, splices)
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

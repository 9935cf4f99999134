//! Renders `nexus status`.

use super::{Page, Render, Span, code, counted, text};
use crate::workflow::short;
use crate::{Level, Status};

/// Adds a line that starts with a label of fixed width. An empty label continues the row above.
pub(crate) fn status_row(page: &mut Page, label: &str, value: impl IntoIterator<Item = Span>) {
    if page.is_markdown {
        page.raw("- ");
    }
    page.line([text(format!("{label:<8}"))].into_iter().chain(value));
}

impl Render for Status {
    fn write(&self, page: &mut Page) {
        status_row(page, "Root", [text(&self.root)]);
        let branch = match (&self.branch, &self.commit) {
            (Some(branch), Some(commit)) => Some(format!("{branch} at {}", short(commit))),
            (Some(branch), None) => Some(format!("{branch}, with no commits yet")),
            (None, Some(commit)) => Some(format!("none; HEAD is detached at {}", short(commit))),
            (None, None) => None,
        };
        if let Some(branch) = branch {
            status_row(page, "Branch", [text(branch)]);
        }
        self.write_index(page);
        self.write_change(page);
        if let Some(plan) = &self.plan {
            plan.write_progress(page);
            status_row(page, "Next", [text(format!("{} (nexus next)", plan.next.summary))]);
        }
        if let Some(reason) = &self.no_plan_reason {
            status_row(page, "Plan", [text(format!("not known: {reason}"))]);
        }
        let unread = self.index.unread.iter().map(|unread| vec![code(&unread.file), text(" "), text(&unread.reason)]);
        page.section("Not read in full", self.index.unread_total, 6, unread);
    }
}

impl Status {
    fn write_index(&self, page: &mut Page) {
        let index = &self.index;
        let (files, edges) = (counted(index.files, "file"), counted(index.edges, "edge"));
        status_row(page, "Index", [text(format!("{files}, {} analysed, {edges}", index.sources))]);
        if index.unresolved_imports > 0 {
            let unresolved = counted(index.unresolved_imports, "unresolved import");
            status_row(page, "", [text(format!("{unresolved} (nexus graph unresolved)"))]);
        }
        let method = match &index.polling {
            None => "by watching for file changes".into(),
            Some(reason) => format!("by checking every file before each answer: {reason}"),
        };
        status_row(page, "Updates", [text(method)]);
    }

    fn write_change(&self, page: &mut Page) {
        match &self.change {
            Some(change) if change.files == 0 && change.level == Level::Low => {
                status_row(page, "Change", [text(format!("none since {}", change.base.name))]);
            }
            Some(change) => {
                let (files, tests) = (counted(change.files, "file"), counted(change.tests, "affected test"));
                let summary = format!(": {files} since {}, {tests} (nexus blast)", change.base.name);
                status_row(page, "Change", [change.level.span(), text(summary)]);
                for reason in &change.reasons {
                    status_row(page, "", [text(reason)]);
                }
            }
            None => {
                let reason = self.no_change_reason.as_deref().unwrap_or_default();
                status_row(page, "Change", [text(format!("not known: {reason}"))]);
            }
        }
    }
}

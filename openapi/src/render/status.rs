//! The status screen.

use super::{Page, Render, code, counted, text};
use crate::Status;
use crate::workflow::short;

impl Render for Status {
    fn write(&self, page: &mut Page) {
        let mut row = |label: &str, value: String| {
            page.raw(if page.is_markdown { "- " } else { "" });
            page.line([text(format!("{label:<8}{value}"))]);
        };
        row("Root", self.root.clone());
        match (&self.branch, &self.commit) {
            (Some(branch), Some(commit)) => row("Branch", format!("{branch} at {}", short(commit))),
            (Some(branch), None) => row("Branch", format!("{branch}, with no commits yet")),
            (None, Some(commit)) => row("Branch", format!("none; HEAD is detached at {}", short(commit))),
            (None, None) => {}
        }
        let index = &self.index;
        let (files, edges) = (counted(index.files, "file"), counted(index.edges, "edge"));
        row("Index", format!("{files}, {} analysed, {edges}", index.sources));
        if index.unresolved_imports > 0 {
            row("", format!("{} (nexus graph unresolved)", counted(index.unresolved_imports, "unresolved import")));
        }
        row(
            "Fresh",
            index.polling.as_ref().map_or("by file events".into(), |why| format!("by comparing file stats: {why}")),
        );
        match &self.change {
            Some(change) if change.files == 0 && change.level == crate::Level::Low => {
                row("Change", format!("none since {}", change.base.name))
            }
            Some(change) => {
                let (files, tests) = (counted(change.files, "file"), counted(change.tests, "affected test"));
                row(
                    "Change",
                    format!("{}: {files} since {}, {tests} (nexus blast)", change.level.as_str(), change.base.name),
                );
                change.reasons.iter().for_each(|reason| row("", reason.clone()));
            }
            None => row("Change", format!("not known: {}", self.no_change_reason.as_deref().unwrap_or_default())),
        }
        self.plan.iter().flat_map(|plan| plan.rows()).for_each(|(label, value)| row(label, value));
        self.no_plan_reason.iter().for_each(|reason| row("Plan", format!("not known: {reason}")));
        let unread = index.unread.iter().map(|it| vec![code(&it.file), text(" "), text(&it.reason)]);
        page.section("Not read in full", index.unread_total, 6, unread);
    }
}

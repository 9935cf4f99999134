//! Renders drift, the result of reconciling, and the state of the documentation.

use std::cmp::Reverse;

use super::{text_section, write_next_step};
use crate::render::{Page, Render, Span, code, counted, styled, text};
use crate::workflow::*;

impl DriftLevel {
    /// Joins the level and the reason for it, if there is one.
    pub fn with_reason(self, reason: Option<&String>) -> String {
        reason.map_or(self.to_string(), |reason| format!("{self}: {reason}"))
    }
}

impl DriftReport {
    /// Returns the level and its first reason.
    pub fn headline(&self) -> String {
        self.level.with_reason(self.reasons.first())
    }
}

impl Render for DriftReport {
    fn write(&self, page: &mut Page) {
        let mut summary = format!(": {}", counted(self.anchors.len(), "anchor"));
        if let (Some(commit), Some(distance)) = (&self.commit, self.distance) {
            summary += &format!(", {} since {}", counted(distance, "commit"), short(commit));
        }
        page.line([text("Drift "), self.level.span(), text(summary)]);
        page.items(self.reasons.len(), 8, self.reasons.iter().map(|reason| vec![text(reason)]));

        let mut differing: Vec<_> = self.anchors.iter().filter(|anchor| anchor.state != AnchorState::Same).collect();
        differing.sort_by_key(|anchor| Reverse(anchor.level));
        let (own, drifted): (Vec<_>, Vec<_>) = differing.into_iter().partition(|anchor| anchor.own);
        let describe =
            |anchor: &AnchorReport| text(format!("{}  {}", anchor.task.as_deref().unwrap_or("plan"), anchor.story()));
        let rows = drifted
            .iter()
            .map(|anchor| vec![styled(anchor.level.style(), format!("{:8}", anchor.level)), describe(anchor)]);
        page.section("Drifted", drifted.len(), 20, rows);
        page.section(
            "Changed by the plan's own tasks, so not drift",
            own.len(),
            4,
            own.iter().map(|anchor| vec![describe(anchor)]),
        );
        if !drifted.is_empty() {
            page.blank_line();
            page.line([code("nexus reconcile --fix"), text(" rewrites what moved and lists what needs judgement.")]);
        }
    }
}

impl Render for Reconciliation {
    fn write(&self, page: &mut Page) {
        let distance = self.distance.map(|count| format!(" after {}", counted(count, "commit"))).unwrap_or_default();
        page.line([
            text(format!("Reconciled at {}: drift ", self.at)),
            self.level.span(),
            text(format!("{distance}. Report: ")),
            code(&self.report),
        ]);
        text_section(page, "Needs judgement", 24, &self.needs_judgement);
        let graded = self.graded.iter().map(|GradedTask { task, grade, reason }| {
            vec![text(format!("{task} ")), grade.span(), text(format!(": {reason}"))]
        });
        page.section("Finished tasks", self.graded.len(), 12, graded);
        let blocked = self.blocked.iter().map(|BlockedTask { task, class, reason }| {
            vec![text(format!("{task} {}: {reason}", class.map_or("unclassified", BlockClass::as_str)))]
        });
        page.section("Blocked tasks", self.blocked.len(), 8, blocked);
        text_section(page, "Findings that no longer apply", 8, &self.retired);
        text_section(page, "Anchors updated in the plan", 8, &self.rewritten);
        write_next_step(page, self.next.as_ref());
    }
}

impl Render for DocsStatus {
    fn write(&self, page: &mut Page) {
        let (read, citations) = (counted(self.pages_read, "page"), counted(self.citations, "citation"));
        page.line([text(format!("{} of {read} out of date; {citations} of code checked.", self.pages.len()))]);
        self.notes.iter().for_each(|note| page.item([text(note)]));
        let mut anchors: Vec<_> = self.pages.iter().flat_map(|stale| &stale.anchors).collect();
        anchors.sort_by_key(|anchor| Reverse(anchor.level));
        let rows =
            anchors.iter().map(|anchor| vec![code(anchor.cited_in.to_string()), Span::Column, text(anchor.story())]);
        page.section("Outdated citations of code", anchors.len(), 16, rows);
        let rows = self
            .undocumented
            .iter()
            .map(|module| vec![code(&module.path), text("/"), Span::Column, text(counted(module.files, "file"))]);
        page.section("Modules with no page", self.undocumented.len(), 10, rows);
    }
}

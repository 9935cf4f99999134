use super::{sentences, then};
use crate::render::{Page, Render, code, counted, text};
use crate::workflow::*;

impl DriftReport {
    /// The level and its first reason.
    pub fn headline(&self) -> String {
        self.reasons.first().map_or(self.level.to_string(), |reason| format!("{}: {reason}", self.level))
    }
}

impl Render for DriftReport {
    fn write(&self, page: &mut Page) {
        let since = self.commit.as_deref().zip(self.distance);
        let since =
            since.map(|(commit, distance)| format!(", {} since {}", counted(distance, "commit"), short(commit)));
        let anchors = counted(self.anchors.len(), "anchor");
        page.line([text(format!("Drift {}: {anchors}{}", self.level, since.unwrap_or_default()))]);
        page.items(self.reasons.len(), 8, self.reasons.iter().map(|reason| vec![text(reason)]));
        let mut differing: Vec<_> = self.anchors.iter().filter(|it| it.state != AnchorState::Same).collect();
        differing.sort_by_key(|it| std::cmp::Reverse(it.level));
        let (own, drifted): (Vec<_>, Vec<_>) = differing.into_iter().partition(|it| it.own);
        let owner = |it: &AnchorReport| it.task.clone().unwrap_or_else(|| "plan".into());
        let rows = drifted.iter().map(|it| vec![text(format!("{:7} {}  {}", it.level, owner(it), it.story()))]);
        page.section("Drifted", drifted.len(), 20, rows);
        let rows = own.iter().map(|it| vec![text(format!("{}  {}", owner(it), it.story()))]);
        page.section("Not drift: the plan's own work", own.len(), 4, rows);
        if self.anchors.iter().any(|it| !it.own && it.state != AnchorState::Same) {
            page.gap();
            page.line([code("nexus reconcile --fix"), text(" rewrites what moved and lists what needs judgement.")]);
        }
    }
}

impl Render for Reconciliation {
    fn write(&self, page: &mut Page) {
        let distance = self.distance.map(|it| format!(" after {}", counted(it, "commit"))).unwrap_or_default();
        page.line([
            text(format!("Reconciled at {}: drift {}{distance}. Report: ", self.at, self.level)),
            code(&self.report),
        ]);
        sentences(page, "Needs judgement", 24, &self.needs_judgement);
        let graded: Vec<_> = self.graded.iter().map(|it| format!("{} {}: {}", it.task, it.grade, it.reason)).collect();
        sentences(page, "Finished tasks", 12, &graded);
        let class = |it: &BlockedTask| it.class.map_or("unclassified", BlockClass::as_str);
        let blocked: Vec<_> =
            self.blocked.iter().map(|it| format!("{} {}: {}", it.task, class(it), it.reason)).collect();
        sentences(page, "Blocked tasks", 8, &blocked);
        sentences(page, "Retired findings", 8, &self.retired);
        sentences(page, "Rewritten anchors", 8, &self.rewritten);
        then(page, self.next.as_ref());
    }
}

impl Render for DocsStatus {
    fn write(&self, page: &mut Page) {
        let (read, citations) = (counted(self.pages_read, "page"), counted(self.citations, "citation"));
        page.line([text(format!("{} out of date, of {read} with {citations} of code.", self.pages.len()))]);
        self.notes.iter().for_each(|note| page.item([text(note)]));
        let mut anchors: Vec<_> = self.pages.iter().flat_map(|it| &it.anchors).collect();
        anchors.sort_by_key(|it| std::cmp::Reverse(it.level));
        let rows = anchors.iter().map(|it| vec![code(it.cited_in.to_string()), text(format!("  {}", it.story()))]);
        page.section("Citations that no longer hold", anchors.len(), 16, rows);
        let rows =
            self.undocumented.iter().map(|it| vec![code(&it.path), text(format!("/  {}", counted(it.files, "file")))]);
        page.section("Modules with no page", self.undocumented.len(), 10, rows);
    }
}

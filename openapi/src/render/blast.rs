//! The blast report.

use super::diagram::blast_diagram;
use super::lists::{defect, place, possible_uses, uncertainties};
use super::{Page, Render, Span, code, counted, markdown_code, text};
use crate::{BlastReport, Change, ChangeKind, Explanation, Format, Impact, IndexHealth, Level, UseKind};

impl Render for BlastReport {
    fn write(&self, page: &mut Page) {
        let totals = &self.totals;
        self.write_head(page);
        page.section("Broken", totals.problems, 5, self.problems.iter().map(defect));
        page.section("Lessons", totals.lessons, 3, self.lessons.iter().map(|lesson| vec![text(lesson.one_line())]));
        page.section("Changes", totals.changes, 8, self.changes.iter().map(change));
        if page.is_markdown {
            self.write_table(page);
        } else {
            let code_users =
                |type_only| self.impacts.iter().filter(move |it| !it.test && it.type_only == type_only).map(impact);
            page.section("Users", totals.users, 14, code_users(false));
            page.section("Users of types only", totals.type_only, 3, code_users(true));
            let support = self.impacts.iter().filter(|it| it.support).map(impact);
            page.section("Users among test helpers and fixtures", totals.support, 2, support);
        }
        possible_uses(page, &self.possible, totals.possible);
        page.section("Passed on by", totals.barrels, 2, self.barrels.iter().map(|file| vec![code(file)]));
        let tests = self.tests.iter().map(|test| vec![code(&test.file)]);
        page.section("Tests, likeliest to fail first", totals.tests, 3, tests);
        let untested = self.changes.iter().filter(|change| change.untested).map(|change| vec![code(subject(change))]);
        page.section("No test reaches", totals.untested, 3, untested);
        let partners = self.co_changes.iter().map(|it| {
            vec![code(&it.file), text(format!("  in {} of {} commits with ", it.together, it.commits)), code(&it.with)]
        });
        page.section("Usually changed too", totals.co_changes, 3, partners);
        page.section("Leads: files that mention it", totals.leads, 8, self.leads.iter().map(|file| vec![code(file)]));
        uncertainties(page, &self.uncertainties, totals.uncertainties);
        if page.is_markdown && !self.impacts.is_empty() {
            page.raw("\n## Mermaid (blast radius diagram)\n");
            page.block("mermaid", &blast_diagram(self));
        }
    }

    fn diagram(&self, format: Format) -> Option<String> {
        (format == Format::Mermaid).then(|| format!("```mermaid\n{}```\n", blast_diagram(self)))
    }
}

impl BlastReport {
    fn write_head(&self, page: &mut Page) {
        let (level, score) = (self.level.as_str(), self.score);
        if page.is_markdown {
            page.raw(&format!("# Blast Radius – risk: **{level}** (score {score})\n\n"));
        } else {
            let subject = match (&self.base, self.targets.as_slice()) {
                (Some(base), _) => format!("{} changed since {}", counted(self.totals.files, "file"), base.name),
                (None, [target]) => target.clone(),
                (None, _) => counted(self.totals.files, "file"),
            };
            page.line([text(format!("{level} (score {score}): {subject}"))]);
        }
        self.reasons.iter().for_each(|reason| page.item([text(reason)]));
        page.items(self.notes.len(), 3, self.notes.iter().map(|note| vec![text(note)]));
        if page.is_markdown {
            page.raw(&format!("\nChanged files ({}):\n\n", self.totals.files));
            page.items(self.totals.files, 5, self.files.iter().map(|file| vec![code(file)]));
        }
    }

    fn write_table(&self, page: &mut Page) {
        if self.totals.impacts == 0 {
            return page.raw("\nNo other file is known to be affected.\n");
        }
        page.heading("Affected files", self.totals.impacts);
        page.raw("| File | Depth | Via |\n|---|---|---|\n");
        let cell = |path: &str| markdown_code(path).replace('|', "\\|");
        let rows = &self.impacts[..self.impacts.len().min(page.room(15))];
        for impact in rows {
            let mut via: Vec<_> = impact.via.iter().map(|path| cell(path)).collect();
            if impact.via_omitted > 0 {
                via.insert(1, format!("{} more", impact.via_omitted));
            }
            let remark = if impact.test {
                " (test)"
            } else if impact.type_only {
                " (types only)"
            } else {
                ""
            };
            page.raw(&format!(
                "| {}{remark} | {} | {} |\n",
                cell(&place(&impact.file, impact.line)),
                impact.depth,
                via.join(" → ")
            ));
        }
        if self.totals.impacts > rows.len() {
            page.raw(&format!("| … {} more | | |\n", self.totals.impacts - rows.len()));
        }
    }
}

fn subject(change: &Change) -> String {
    change.symbol.as_ref().map_or_else(|| change.file.clone(), |symbol| format!("{}#{symbol}", change.file))
}

fn change(change: &Change) -> Vec<Span<'_>> {
    let kind = match change.kind {
        _ if change.renamed_from.is_some() => "moved",
        ChangeKind::Added => "added",
        ChangeKind::Removed => "removed",
        ChangeKind::Signature => "signature",
        ChangeKind::Body => "body",
        ChangeKind::Module => "module",
    };
    let mut spans = vec![text(format!("{kind:<10}")), code(subject(change))];
    if let Some(old) = &change.renamed_from {
        spans.extend([text(" from "), code(old)]);
    }
    spans.extend((change.users > 0).then(|| text(format!("  {}", counted(change.users, "user")))));
    spans.extend(change.compatible.then(|| text(", only extended")));
    spans
}

fn impact(impact: &Impact) -> Vec<Span<'_>> {
    let mut spans = vec![code(place(&impact.file, impact.line))];
    spans.extend(impact.symbol.iter().flat_map(|symbol| [text("  "), code(symbol)]));
    spans.extend((impact.uses.len() > 1).then(|| text(format!("  {}", counted(impact.uses.len(), "use")))));
    let are_all = |kind| !impact.uses.is_empty() && impact.uses.iter().all(|used| used.kind == kind);
    spans.extend(are_all(UseKind::Dispatched).then(|| text("  through a supertype")));
    spans.extend(are_all(UseKind::Implements).then(|| text("  implements it")));
    spans.extend((!impact.direct).then(|| text(format!("  depth {}", impact.depth))));
    spans.extend(impact.touched.then(|| text("  (edited)")));
    spans
}

impl Render for Explanation {
    fn write(&self, page: &mut Page) {
        page.line([text("File: "), code(&self.file)]);
        page.line([text(format!("Direct dependents: {}", self.total))]);
        self.dependents.iter().for_each(|file| page.line([text("  - "), code(file)]));
        page.left_out(self.total - self.dependents.len());
        uncertainties(page, &self.uncertainties, self.uncertainties.len());
    }
}

/// The report that is kept for a task: the Markdown form, with guidance and the graph's size.
pub fn task_report(report: &BlastReport, index: &IndexHealth, generated_at: &str) -> String {
    let guidance = match report.level {
        Level::Low => "Proceed. The gates still run.",
        Level::Medium => "Check each caller. Caller paths need tests, or code review rejects the task.",
        Level::Unknown => {
            "Part of the change was not analysed. Search for its users by hand, and treat it as HIGH until you have."
        }
        Level::High => {
            "Split the task or widen its written scope, and have the spec reviewer approve that scope. \
             Update or test each direct caller, and run at least one caller's test."
        }
    };
    let deepest = report.impacts.iter().map(|impact| impact.depth).max().unwrap_or(0);
    format!(
        "{}\n## Implementer guidance\n\n{guidance}\n\n## How graph was built\n\n\
         {} nodes and {} edges, current at {generated_at}. Deepest level reached: {deepest}.\n",
        Page::fitted(true, true, |page| report.write(page)),
        index.files,
        index.edges,
    )
}

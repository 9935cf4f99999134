//! The blast report.

use super::changes::{change, subject};
use super::diagram::blast_diagram;
use super::lists::{place, possible_uses, uncertainties};
use super::{Page, Render, Span, Style, code, counted, markdown_code, styled, text};
use crate::{BlastReport, CoChange, Explanation, Format, Impact, IndexHealth, Level, UseKind};

impl Level {
    pub(super) fn span(self) -> Span {
        let style = match self {
            Self::Low => Style::Good,
            Self::Medium => Style::Warning,
            Self::Unknown => Style::Unknown,
            Self::High => Style::Bad,
        };
        styled(style, self.as_str())
    }
}

impl Render for BlastReport {
    fn write(&self, page: &mut Page) {
        let totals = &self.totals;
        self.write_head(page);
        self.write_obliging(page);
        page.section("Lessons", totals.lessons, 3, self.lessons.iter().map(|lesson| vec![text(lesson.one_line())]));
        let title = if totals.obliging > 0 { "Other changes" } else { "Changes" };
        let others = self.changes.iter().filter(|it| it.uses.is_none()).map(change);
        page.section(title, totals.changes - totals.obliging, 8, others);
        if page.is_markdown {
            self.write_table(page);
        } else {
            let title = if self.cut_off { format!("Used by, up to depth {}", self.depth) } else { "Used by".into() };
            let users = self.impacts.iter().filter(|it| !it.test).map(impact);
            page.section(&title, totals.users + totals.type_only, 14, users);
            let support = self.impacts.iter().filter(|it| it.support).map(impact);
            page.section("Used by test helpers and fixtures", totals.support, 2, support);
        }
        possible_uses(page, &self.possible, totals.possible);
        page.section("Re-exported by", totals.barrels, 2, self.barrels.iter().map(|file| vec![code(file)]));
        let tests = self.tests.iter().map(|test| vec![code(&test.file)]);
        page.section("Tests, likeliest to fail first", totals.tests, 3, tests);
        let untested = self.changes.iter().filter(|change| change.untested).map(|change| vec![code(subject(change))]);
        page.section("Changes that no test reaches", totals.untested, 3, untested);
        let partners = self.co_changes.iter().map(|CoChange { file, with, together, commits }| {
            vec![code(file), Span::Column, text(format!("in {together} of {commits} commits with ")), code(with)]
        });
        page.section("Files that usually change with these", totals.co_changes, 3, partners);
        page.section("Files that mention it", totals.leads, 8, self.leads.iter().map(|file| vec![code(file)]));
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
            let files = counted(self.totals.files, "file");
            let subject = match (&self.base, self.targets.as_slice()) {
                (Some(base), _) => format!(": {files} changed since {}", base.name),
                (None, [target]) => format!(" reach: {target}"),
                (None, _) => format!(" reach: {files}"),
            };
            page.line([self.level.span(), text(subject)]);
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
        let rows = &self.impacts[..self.impacts.len().min(page.max_entries(15))];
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

fn impact(impact: &Impact) -> Vec<Span> {
    let mut spans = vec![code(place(&impact.file, impact.line))];
    let mut add_remark = |remark| spans.extend([Span::Column, remark]);
    if let Some(symbol) = &impact.symbol {
        add_remark(code(symbol));
    }
    if impact.uses.len() > 1 {
        add_remark(text(counted(impact.uses.len(), "use")));
    }
    let all_uses_are = |kind| !impact.uses.is_empty() && impact.uses.iter().all(|used| used.kind == kind);
    if all_uses_are(UseKind::Dispatched) {
        add_remark(text("through a supertype"));
    }
    if all_uses_are(UseKind::Implements) {
        add_remark(text("implements it"));
    }
    if impact.type_only {
        add_remark(text("types only"));
    }
    if !impact.direct {
        add_remark(text(format!("depth {}", impact.depth)));
    }
    if impact.touched {
        add_remark(text("(edited)"));
    }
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
        Level::Low => "Go ahead. The task's gates must still pass.",
        Level::Medium => "Check each caller. Code review rejects the task if an affected caller has no test.",
        Level::Unknown => {
            "Something may be broken, or was not analysed. Check what the reasons name, and treat it as HIGH until you have."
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
        Page::markdown(true, |page| report.write(page)),
        index.files,
        index.edges,
    )
}

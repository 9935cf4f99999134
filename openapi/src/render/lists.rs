//! Tests, findings and repositories, and the pieces that other reports share with them.

use super::{Page, Render, Span, code, counted, text};
use crate::{Defect, Findings, PossibleUse, Repo, RepoState, Repos, TestsReport, Uncertainty, Written};

pub(super) fn place(file: &str, line: Option<u32>) -> String {
    line.map_or_else(|| file.to_owned(), |line| format!("{file}:{line}"))
}

/// Renders `file:line: message`.
pub fn located_message(file: &str, line: u32, message: &str) -> Vec<Span> {
    vec![code(place(file, Some(line))), text(format!(": {message}"))]
}

pub(super) fn defect(defect: &Defect) -> Vec<Span> {
    located_message(&defect.file, defect.line, &defect.message)
}

pub(super) fn possible_uses(page: &mut Page, listed: &[PossibleUse], total: usize) {
    let rows = listed.iter().map(|PossibleUse { file, line, message }| match message {
        Some(message) => located_message(file, *line, message),
        None => vec![code(place(file, Some(*line)))],
    });
    page.section("Possible uses", total, 5, rows);
}

pub(super) fn uncertainties(page: &mut Page, listed: &[Uncertainty], total: usize) {
    page.section(
        "What Nexus could not see",
        total,
        4,
        listed.iter().map(|uncertainty| vec![text(&uncertainty.message)]),
    );
}

impl Render for TestsReport {
    fn write(&self, page: &mut Page) {
        if self.total == 0 {
            page.line([text("No test is known to be affected.")]);
        } else {
            page.heading("Tests, likeliest to fail first", self.total);
        }
        for test in &self.tests {
            let why = match test.depth {
                Some(0) => "changed".into(),
                Some(1) => "uses it".into(),
                Some(depth) => format!("uses it at depth {depth}"),
                None => "only imports it".into(),
            };
            page.item([code(&test.file), Span::Column, text(why)]);
        }
        page.left_out(self.total - self.tests.len());
        if !self.commands.is_empty() {
            page.blank_line();
            page.line([text(format!(
                "To run {} from the root:",
                if self.tests.len() < self.total { "those listed" } else { "them" }
            ))]);
            page.block("sh", &self.commands.join("\n"));
        }
        page.section(
            "No runner was found for",
            self.without_runner.len(),
            3,
            self.without_runner.iter().map(|it| vec![code(it)]),
        );
        uncertainties(page, &self.uncertainties, self.uncertainties.len());
    }
}

impl Render for Findings {
    fn write(&self, page: &mut Page) {
        page.line([text(&self.summary)]);
        page.items(self.total, 20, self.problems.iter().map(defect));
        possible_uses(page, &self.possible, self.possible_total);
        uncertainties(page, &self.uncertainties, self.uncertainties.len());
    }
}

impl Render for Repo {
    fn write(&self, page: &mut Page) {
        let state = match self.state {
            _ if self.progress.is_some() => "indexing",
            RepoState::Loaded => "loaded",
            RepoState::Idle => "idle",
            RepoState::Off => "off",
            RepoState::Missing => "missing",
            RepoState::Removed => "removed",
        };
        page.line([text(format!("{state:<9}")), code(&self.root)]);
    }
}

impl Render for Repos {
    fn write(&self, page: &mut Page) {
        if self.repos.is_empty() {
            page.line([text("No repository is registered. The first question about one registers it.")]);
        }
        self.repos.iter().for_each(|repo| repo.write(page));
    }
}

impl Render for Written {
    fn write(&self, page: &mut Page) {
        page.line([text(format!("Wrote {}:", counted(self.files.len(), "file")))]);
        self.files.iter().for_each(|file| page.item([code(file)]));
    }
}

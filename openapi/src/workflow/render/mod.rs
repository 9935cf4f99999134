//! Renders the answers about plans, drift, gates, tasks and reviews.

mod drift;
mod plan;
mod review;
mod task;

use super::{DriftLevel, GateState, Grade, HandoffResult, NextStep};
use crate::Finding;
use crate::render::{Page, Render, Span, Style, code, styled, text};

fn text_section(page: &mut Page, title: &str, usual: usize, lines: &[String]) {
    page.section(title, lines.len(), usual, lines.iter().map(|line| vec![text(line)]));
}

/// Adds a list that is never shortened. An entry of several lines, such as fenced code, keeps its lines.
fn full_section(page: &mut Page, title: &str, entries: &[String]) {
    if !entries.is_empty() {
        page.heading(title, entries.len());
    }
    for entry in entries {
        if entry.contains('\n') && page.is_markdown {
            page.block("", entry);
        } else {
            entry.lines().for_each(|line| page.item([text(line.replace('\t', "    "))]));
        }
    }
}

fn finding_row(finding: &Finding) -> Vec<Span> {
    vec![code(format!("{}:{}", finding.file, finding.line)), text(format!(" {}", finding.message))]
}

fn findings_section(page: &mut Page, title: &str, usual: usize, findings: &[Finding]) {
    page.section(title, findings.len(), usual, findings.iter().map(finding_row));
}

fn write_next_step(page: &mut Page, next: Option<&NextStep>) {
    if let Some(next) = next {
        page.blank_line();
        next.write(page);
    }
}

impl DriftLevel {
    fn style(self) -> Style {
        match self {
            Self::None | Self::Low => Style::Good,
            Self::Medium => Style::Warning,
            Self::Unknown => Style::Unknown,
            Self::High => Style::Bad,
        }
    }

    fn span(self) -> Span {
        styled(self.style(), self.as_str())
    }
}

impl Grade {
    fn span(self) -> Span {
        let style = match self {
            Self::Verified => Style::Good,
            Self::Drifted => Style::Warning,
            Self::Regressed => Style::Bad,
        };
        styled(style, self.as_str())
    }
}

impl HandoffResult {
    fn span(self) -> Span {
        let style = match self {
            Self::Approved => Style::Good,
            _ if self.is_block() || self.is_rejection() => Style::Bad,
            _ => Style::Plain,
        };
        styled(style, self.as_str())
    }
}

impl GateState {
    fn style(self) -> Style {
        match self {
            Self::Passed => Style::Good,
            Self::NeedsReader | Self::NotRun => Style::Plain,
            Self::Stale => Style::Warning,
            Self::Failed => Style::Bad,
        }
    }
}

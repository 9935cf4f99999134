//! The text of the workflow's answers.

mod drift;
mod plan;
mod review;
mod task;

use crate::Finding;
use crate::render::{Page, Span, code, text};

fn sentences(page: &mut Page, title: &str, usual: usize, lines: &[String]) {
    page.section(title, lines.len(), usual, lines.iter().map(|line| vec![text(line)]));
}

/// A list of which nothing is cut. An entry of several lines, such as fenced code, keeps its lines.
fn whole(page: &mut Page, title: &str, entries: &[String]) {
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

fn findings(page: &mut Page, title: &str, usual: usize, list: &[Finding]) {
    let row = |it: &Finding| -> Vec<Span> {
        vec![code(format!("{}:{}", it.file, it.line)), text(format!(" {}", it.message))]
    };
    page.section(title, list.len(), usual, list.iter().map(row));
}

fn then(page: &mut Page, next: Option<&super::NextStep>) {
    if let Some(next) = next {
        page.gap();
        crate::render::Render::write(next, page);
    }
}

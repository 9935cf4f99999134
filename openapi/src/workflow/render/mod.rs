//! The text of the workflow's answers.

mod drift;
mod plan;
mod task;

use crate::Finding;
use crate::render::{Page, Span, code, text};

fn sentences(page: &mut Page, title: &str, usual: usize, lines: &[String]) {
    page.section(title, lines.len(), usual, lines.iter().map(|line| vec![text(line)]));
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

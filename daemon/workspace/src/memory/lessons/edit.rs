//! Adds and removes entries so that the others stay what they were.
//!
//! Where an entry ends depends on its neighbours. A rule ends any, so one is written where a neighbour was needed.

use super::{Span, heading, split};
use crate::saved::{normalised, with_lines, with_text, without_lines};

const HEADER: &str = "# Lessons\n";
const RULE: &str = "\n---\n";

/// The file with some rendered entries at its end.
pub fn with(saved: &[u8], entries: &str) -> Vec<u8> {
    let text = normalised(saved);
    // Such a heading would become the title of a section.
    let last = text.lines().rfind(|line| !line.trim().is_empty());
    let is_lone = last.and_then(heading).is_some_and(|(level, _)| level < 3)
        && split(&text).last().is_some_and(|span| span.bytes.end == text.trim_end().len());
    let start = if text.is_empty() {
        HEADER
    } else if is_lone {
        RULE
    } else {
        ""
    };
    with_lines(saved, &format!("{start}{entries}"))
}

/// `spans` are those of the file.
pub fn without(saved: &[u8], spans: &[Span], removed: usize) -> Vec<u8> {
    let lines = &spans[removed].lines;
    let shorter = without_lines(saved, |line| lines.contains(&line));
    let mut left = split(&normalised(&shorter)).into_iter();
    let mut others = spans[..removed].iter().chain(&spans[removed + 1..]);
    if others.all(|other| left.any(|span| span.hash == other.hash)) {
        return shorter;
    }
    let text = normalised(saved);
    let ruled = |(at, line)| {
        if at == lines.start {
            RULE
        } else if lines.contains(&at) {
            ""
        } else {
            line
        }
    };
    with_text(saved, &text.split_inclusive('\n').enumerate().map(ruled).collect::<String>())
}

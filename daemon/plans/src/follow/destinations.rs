//! Finds the files that took over code which could not be followed whole.
//!
//! Such code was split up, renamed as it moved, or replaced by a wrapper. The result is only a hint for the reader, and
//! never changes an anchor's state.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::lines::{is_blank_or_comment, words};
use super::{DISTINCTIVE_BYTES, LaterVersion, Source};
use crate::citation::Lines;

/// These limit the search: how many declarations are looked for, and how many lines of each.
const MAX_DECLARATIONS: usize = 12;
const MAX_PROBES: usize = 3;

impl Source {
    /// Returns the files that gained most of a declaration or member that overlaps `cited` and that this file has lost.
    pub(super) fn destinations(&self, cited: &Lines, later: &impl LaterVersion) -> BTreeSet<String> {
        let successor = later.successor(&self.path);
        let kept: FxHashSet<_> = successor.iter().flat_map(|new| new.slice(&new.all())).collect();
        let mut spans: Vec<_> = self.declarations().map(|(_, span)| span).collect();
        spans.retain(|span| span.start() <= cited.end() && cited.start() <= span.end());
        if spans.is_empty() {
            spans.push(cited);
        }
        let lost_code = |span: &Lines| {
            let mut code = self.slice(span);
            code.retain(|line| !is_blank_or_comment(line) && words(line).next().is_some());
            let total = code.len();
            code.retain(|line| !kept.contains(line));
            code.sort_by_key(|line| std::cmp::Reverse(line.len()));
            (2 * code.len() > total).then_some(code)
        };
        let mut files = BTreeSet::new();
        for lost in spans.into_iter().filter_map(lost_code).take(MAX_DECLARATIONS) {
            for candidate in lost.iter().take(MAX_PROBES).flat_map(|line| later.gaining(line)) {
                let shared: Vec<_> = lost.iter().copied().filter(|line| candidate.has_line(line)).collect();
                if 2 * shared.len() >= lost.len() && shared.concat().len() >= DISTINCTIVE_BYTES / 2 {
                    files.insert(candidate.path.clone());
                }
            }
        }
        files
    }
}

//! Adds the current change to the context.

use std::cmp::Reverse;

use nexus_api::memory::few;
use nexus_api::render::counted;
use nexus_graph::Path;
use nexus_graph::diff::ChangeKind;
use rustc_hash::FxHashMap;

use super::{Draft, Topic};
use crate::{Change, SymbolChange};

const LISTED_FILES: usize = 30;
const LISTED_PROBLEMS: usize = 20;

pub(super) fn add(outcome: &Change, draft: &mut Draft) {
    if outcome.files.is_empty() {
        return;
    }
    let (risk, files) = (outcome.level.as_str(), counted(outcome.files.len(), "file"));
    let since = &outcome.since;
    let reasons = outcome.reasons.iter().take(2).chain(&outcome.notes).map(|reason| format!("; {reason}"));
    draft.add(Topic::Risk, [format!("Risk {risk}: {files} changed since {since}{}", reasons.collect::<String>())]);

    let problems = outcome.problems.iter().take(LISTED_PROBLEMS);
    let problems = problems.map(|problem| format!("Broken: {}:{} {}", problem.file, problem.line, problem.message));
    draft.add_first(Topic::BrokenImports, outcome.problems.len(), problems);

    let mut by_file = FxHashMap::<&Path, Vec<&SymbolChange>>::default();
    for change in &outcome.symbols {
        by_file.entry(&change.file).or_default().push(change);
    }
    let changes_in = |file| by_file.get(file).into_iter().flatten().copied();
    let mut ranked: Vec<_> = outcome.files.iter().collect();
    ranked.sort_by_cached_key(|file| Reverse(changes_in(*file).map(|change| change.users).max()));
    let describe_file = |file| {
        let mut changes: Vec<_> = changes_in(file).collect();
        changes.sort_by_key(|change| (change.kind, Reverse(change.users)));
        let changes: Vec<_> = changes.into_iter().map(describe).collect();
        if changes.is_empty() { file.to_string() } else { format!("{file}: {}", few(&changes)) }
    };
    draft.add_first(Topic::ChangedFiles, ranked.len(), ranked.iter().copied().take(LISTED_FILES).map(describe_file));
}

fn describe(change: &SymbolChange) -> String {
    let what = match (&change.moved_from, &change.symbol, change.kind) {
        (Some(old), ..) => format!("moved from {old}"),
        (_, None, ChangeKind::Added) => "new".into(),
        (_, None, ChangeKind::Removed) => "deleted".into(),
        (_, None, _) => "edited".into(),
        (_, Some(symbol), ChangeKind::Added) => format!("added {symbol}"),
        (_, Some(symbol), ChangeKind::Removed) => format!("removed {symbol}"),
        (_, Some(symbol), ChangeKind::Signature) => format!("signature of {symbol}"),
        (_, Some(symbol), _) => format!("body of {symbol}"),
    };
    if change.users == 0 { what } else { format!("{what} ({})", counted(change.users, "user")) }
}

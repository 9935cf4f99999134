//! The change, as entries of the context.

use std::cmp::Reverse;

use nexus_api::memory::few;
use nexus_api::render::counted;
use nexus_graph::Path;
use nexus_graph::diff::ChangeKind;
use nexus_workspace::memory::context::{Draft, Topic};
use rustc_hash::FxHashMap;

use crate::blast::{Outcome, level};
use crate::change::finding;

const LISTED_FILES: usize = 30;
const LISTED_PROBLEMS: usize = 20;

pub(super) fn add(outcome: &Outcome, draft: &mut Draft) {
    if outcome.files.is_empty() {
        return;
    }
    let (risk, files) = (level(outcome.verdict.level).as_str(), counted(outcome.files.len(), "file"));
    let since = outcome.base.as_ref().map_or("", |base| &base.name);
    let reasons = outcome.verdict.reasons.iter().take(2).chain(&outcome.notes).map(|reason| format!("; {reason}"));
    draft.add(Topic::Risk, [format!("Risk {risk}: {files} changed since {since}{}", reasons.collect::<String>())]);

    let problems = outcome.problems.iter().take(LISTED_PROBLEMS).map(finding);
    let problems = problems.map(|it| format!("Broken: {}:{} {}", it.file, it.line, it.message));
    draft.add_first(Topic::BrokenImports, outcome.problems.len(), problems);

    let mut causes = FxHashMap::<&Path, Vec<u32>>::default();
    outcome.changes.iter().zip(0..).for_each(|(change, cause)| causes.entry(&change.file).or_default().push(cause));
    let causes_in = |file| causes.get(file).into_iter().flatten().copied();
    let users = |cause| outcome.radius.reach.users_of(cause);
    let mut ranked: Vec<_> = outcome.files.iter().collect();
    ranked.sort_by_cached_key(|file| Reverse(causes_in(*file).map(|cause| users(cause).len() + 1).max()));
    let describe = |file| {
        let mut causes: Vec<_> = causes_in(file).collect();
        causes.sort_by_key(|&cause| (outcome.changes[cause as usize].kind, Reverse(users(cause).len())));
        let changes: Vec<_> = causes.iter().map(|&cause| change(outcome, cause, users(cause).len())).collect();
        if changes.is_empty() { file.to_string() } else { format!("{file}: {}", few(&changes)) }
    };
    draft.add_first(Topic::ChangedFiles, ranked.len(), ranked.iter().copied().take(LISTED_FILES).map(describe));
}

fn change(outcome: &Outcome, cause: u32, users: usize) -> String {
    let change = &outcome.changes[cause as usize];
    let what = match (outcome.former_paths.get(&change.file).filter(|_| change.is_move()), &change.symbol, change.kind)
    {
        (Some(old), ..) => format!("moved from {old}"),
        (_, None, ChangeKind::Added) => "new".into(),
        (_, None, ChangeKind::Removed) => "deleted".into(),
        (_, None, _) => "edited".into(),
        (_, Some(symbol), ChangeKind::Added) => format!("added {symbol}"),
        (_, Some(symbol), ChangeKind::Removed) => format!("removed {symbol}"),
        (_, Some(symbol), ChangeKind::Signature) => format!("signature of {symbol}"),
        (_, Some(symbol), _) => format!("body of {symbol}"),
    };
    if users == 0 { what } else { format!("{what} ({})", counted(users, "user")) }
}

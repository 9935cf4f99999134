//! Summarises the changes to each file, so that uncertainties about the file can be weighed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Change, ChangeKind};
use crate::Graph;
use crate::blast::{Loss, Reach, Subject};
use crate::testing::Role;

/// Returns one subject for each changed file that still exists.
pub(super) fn subjects(graph: &Graph, changes: &[Change], reach: &Reach) -> Vec<Subject> {
    let direct = reach.users.iter().map(|(cause, _, role)| (*cause, *role));
    let all = direct.chain(reach.impacts.iter().map(|impact| (impact.cause, impact.role)));
    let used: FxHashSet<_> = all.filter(|(_, role)| *role == Role::Code).map(|(cause, _)| cause).collect();
    let mut subjects = FxHashMap::default();
    for (change, cause) in changes.iter().zip(0..) {
        let Some(file) = graph.find(&change.file) else { continue };
        let subject = subjects.entry(file).or_insert(Subject { is_harmless: true, ..file.into() });
        subject.is_harmless &= !change.exported || !change.obliges();
        if change.exported && change.symbol.is_some() && change.kind != ChangeKind::Added {
            subject.has_unused_symbol |= !used.contains(&cause);
            subject.loss = subject.loss.or((change.kind == ChangeKind::Removed).then_some(Loss::Export));
        }
    }
    subjects.into_values().collect()
}

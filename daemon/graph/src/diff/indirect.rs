//! Declarations that change without an edit of their own, because of another in their file.

use nexus_syntax::{DeclarationKind, Item};
use rustc_hash::{FxHashMap, FxHashSet};

use super::compare::Side;
use super::{Cause, Change, ChangeKind};
use crate::Files;
use crate::check::{Lack, Problem};

/// The owners of uses whose declaration went, with its name, or changed places with them. Top-level code has no name.
pub(super) type Stranded<'v> = FxHashMap<Option<&'v str>, Option<&'v str>>;

pub(super) fn stranded<'v>(before: &Side<'v>, after: &Side<'v>) -> Stranded<'v> {
    if before.outline.all_code == after.outline.all_code {
        return Stranded::default();
    }
    let is_gone = |name: &str| before.entries.contains_key(name) && !after.entries.contains_key(name);
    let bereft = before.view.facts.uses.iter().filter(|used| before.name_of(used.target).is_some_and(is_gone));
    let bereft =
        bereft.map(|it| (it.owner.map(Item::Declaration).and_then(|it| before.name_of(it)), before.name_of(it.target)));
    let was_early = early_uses(before);
    let moved = early_uses(after).into_iter().filter(|(used, is_early)| was_early.get(used) == Some(&!is_early));
    moved.map(|((owner, _), _)| (owner, None)).chain(bereft).collect()
}

/// Where a file still uses or exports a declaration that it has lost.
pub(super) fn problem_of(change: &Change, later: &dyn Files) -> Option<Problem> {
    let is_dangling = change.kind == ChangeKind::Removed && change.origin == Cause::Export;
    let name = change.lacks.as_ref().or(change.symbol.as_ref().filter(|_| is_dangling))?;
    // The name now means nothing, so the later facts do not say where it stands.
    let (bytes, first) = (later.read(&change.file).unwrap_or_default(), change.line.unwrap_or(1));
    let text = nexus_syntax::decode(&bytes);
    let spells =
        |line: &str| line.split(|it: char| !it.is_alphanumeric() && !"_$".contains(it)).any(|word| word == name);
    let found = text.lines().zip(1..).find(|&(line, number)| number >= first && spells(line));
    Some(Problem::in_code(&change.file, found.map_or(first, |(_, number)| number), name, Lack::Declaration))
}

/// For each use of a declaration by code that runs as the file loads: whether the use comes first.
fn early_uses<'v>(side: &Side<'v>) -> FxHashMap<(Option<&'v str>, &'v str), bool> {
    let facts = &side.view.facts;
    let uses = facts.uses.iter().filter(|used| !used.type_only && side.view.runs_in_order());
    let order = uses.filter_map(|used| {
        let Item::Declaration(index) = used.target else { return None };
        let (target, owner) =
            (&facts.declarations[index as usize], used.owner.map(|it| &facts.declarations[it as usize]));
        let is_early = used.owner.map_or(used.line < target.line, |owner| owner < index);
        let runs_at_once = owner.is_none_or(|it| it.kind != DeclarationKind::Function);
        runs_at_once.then_some(((owner.map(|it| it.name.as_str()), target.name.as_str()), is_early))
    });
    order.collect()
}

/// The exports that ask more of their users because a signature in their own does, as a type of props does.
pub(super) fn obliged_by_inputs<'v>(before: &Side, after: &Side<'v>) -> FxHashSet<&'v str> {
    let facts = &after.view.facts;
    let indices: FxHashMap<_, _> = facts.declarations.iter().map(|it| it.name.as_str()).zip(0u32..).collect();
    let kind = |name: &str| indices.get(name).map(|&index| facts.declarations[index as usize].kind);
    let is_exported = |name: &str| indices.get(name).is_some_and(|&it| after.exported.contains(&Item::Declaration(it)));
    let mut takers = FxHashMap::<_, Vec<_>>::default();
    let mut pending = Vec::new();
    for entry in &after.outline.entries {
        let (name, old) = (entry.name.as_str(), before.entries.get(entry.name.as_str()));
        let Some(old) = old else { continue };
        pending.extend(entry.fingerprint.broken_users_of(&old.fingerprint).map(|party| (name, party)));
        entry
            .inputs
            .iter()
            .for_each(|it| takers.entry((it.name.as_str(), it.cause)).or_default().push((name, it.effect)));
    }
    let mut obliged = FxHashSet::default();
    while let Some((input, party)) = pending.pop() {
        // Users of a class or an enum are handed its values, and do not write them.
        let is_written = kind(input).is_some_and(|it| it.is_type() || it == DeclarationKind::Function);
        for (taker, party) in takers.remove(&(input, party)).filter(|_| is_written).into_iter().flatten() {
            // An exported type is a change of its own, and the types that are built on it would only repeat that.
            if is_exported(taker) && !(is_exported(input) && kind(taker).is_some_and(DeclarationKind::is_type)) {
                obliged.insert(taker);
            }
            pending.push((taker, party));
        }
    }
    obliged
}

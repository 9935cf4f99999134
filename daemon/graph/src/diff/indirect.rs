//! Finds the declarations that were not edited, but are affected by a change to another declaration in the same file.

use nexus_syntax::{DeclarationKind, Item};
use rustc_hash::{FxHashMap, FxHashSet};

use super::compare::Side;
use super::{Cause, Change, ChangeKind};
use crate::Files;
use crate::check::{Lack, Problem};

/// The declarations that use something which was removed or moved past them. A key is the user's name, or `None` for
/// top-level code. A value is the removed name, or `None` if only the order changed.
pub(super) type BrokenLocalUses<'v> = FxHashMap<Option<&'v str>, Option<&'v str>>;

pub(super) fn broken_local_uses<'v>(before: &Side<'v>, after: &Side<'v>) -> BrokenLocalUses<'v> {
    if before.outline.all_code == after.outline.all_code {
        return BrokenLocalUses::default();
    }
    let is_gone = |name: &str| before.entries.contains_key(name) && !after.entries.contains_key(name);
    let orphaned = before.view.facts.uses.iter().filter(|used| before.name_of(used.target).is_some_and(is_gone));
    let orphaned = orphaned.map(|used| {
        (used.owner.map(Item::Declaration).and_then(|owner| before.name_of(owner)), before.name_of(used.target))
    });
    let was_early = early_uses(before);
    let moved = early_uses(after).into_iter().filter(|(used, is_early)| was_early.get(used) == Some(&!is_early));
    moved.map(|((owner, _), _)| (owner, None)).chain(orphaned).collect()
}

/// Returns a problem if the file still uses or exports a declaration that it no longer has.
pub(super) fn problem_of(change: &Change, later: &dyn Files) -> Option<Problem> {
    let is_dangling = change.kind == ChangeKind::Removed && change.origin == Cause::Export;
    let name = change.missing_declaration.as_ref().or(change.symbol.as_ref().filter(|_| is_dangling))?;
    // The name no longer resolves, so the new facts have no line for it. Search the text instead.
    let (bytes, first) = (later.read(&change.file).unwrap_or_default(), change.line.unwrap_or(1));
    let text = nexus_syntax::decode(&bytes);
    let spells = |line: &str| {
        line.split(|character: char| !character.is_alphanumeric() && !"_$".contains(character)).any(|word| word == name)
    };
    let found = text.lines().zip(1..).find(|&(line, number)| number >= first && spells(line));
    Some(Problem::in_code(&change.file, found.map_or(first, |(_, number)| number), name, Lack::Declaration))
}

/// For each use of a declaration by code that runs when the file loads, returns whether the use precedes the
/// declaration.
fn early_uses<'v>(side: &Side<'v>) -> FxHashMap<(Option<&'v str>, &'v str), bool> {
    let facts = &side.view.facts;
    let uses = facts.uses.iter().filter(|used| !used.type_only && side.view.runs_in_order());
    let order = uses.filter_map(|used| {
        let Item::Declaration(index) = used.target else { return None };
        let (target, owner) =
            (&facts.declarations[index as usize], used.owner.map(|owner| &facts.declarations[owner as usize]));
        let is_early = used.owner.map_or(used.line < target.line, |owner| owner < index);
        let runs_at_once = owner.is_none_or(|owner| owner.kind != DeclarationKind::Function);
        runs_at_once.then_some(((owner.map(|owner| owner.name.as_str()), target.name.as_str()), is_early))
    });
    order.collect()
}

/// Returns the exports whose signatures break because a type in them changed, such as a component whose props type
/// gained a required field.
pub(super) fn broken_by_signature_types<'v>(before: &Side, after: &Side<'v>) -> FxHashSet<&'v str> {
    let facts = &after.view.facts;
    let indices: FxHashMap<_, _> =
        facts.declarations.iter().map(|declaration| declaration.name.as_str()).zip(0u32..).collect();
    let kind = |name: &str| indices.get(name).map(|&index| facts.declarations[index as usize].kind);
    let is_exported =
        |name: &str| indices.get(name).is_some_and(|&index| after.exported.contains(&Item::Declaration(index)));
    let mut importers_of_names = FxHashMap::<_, Vec<_>>::default();
    let mut pending = Vec::new();
    for entry in &after.outline.entries {
        let (name, old) = (entry.name.as_str(), before.entries.get(entry.name.as_str()));
        let Some(old) = old else { continue };
        pending.extend(entry.fingerprint.broken_users_of(&old.fingerprint).map(|party| (name, party)));
        for input in &entry.inputs {
            importers_of_names.entry((input.name.as_str(), input.cause)).or_default().push((name, input.effect));
        }
    }
    let mut must_change = FxHashSet::default();
    while let Some((input, party)) = pending.pop() {
        // Only types and functions pass a break on. Users receive the values of a class or enum, and do not write them
        // out.
        let is_written = kind(input).is_some_and(|kind| kind.is_type() || kind == DeclarationKind::Function);
        for (taker, party) in importers_of_names.remove(&(input, party)).filter(|_| is_written).into_iter().flatten() {
            // An exported type is reported itself, so the types that are built on it would only repeat the report.
            if is_exported(taker) && !(is_exported(input) && kind(taker).is_some_and(DeclarationKind::is_type)) {
                must_change.insert(taker);
            }
            pending.push((taker, party));
        }
    }
    must_change
}

//! Finds which users of a change must follow it. The others are only reached through code that still fits them.

use std::cell::LazyCell;

use nexus_syntax::{DeclarationKind, Entry, Export, Facts, Item, Linking, Name};
use rustc_hash::{FxHashMap, FxHashSet};

use super::heirs::Class;
use super::{Cause, Change, ChangeKind, Diff, FileDiff, Version};
use crate::blast::Reach;
use crate::blast::places::{last_name, method_of};
use crate::members::{Member, Members};
use crate::symbols::{Origin, Symbols};
use crate::{FileId, Graph, Path, languages};

/// Who among its users a change can break. Broken imports are found apart.
enum Audience {
    Everyone,
    /// Those that name this private declaration.
    Namers(FileId, u32),
    /// Those that can call a private method of the file.
    Insiders,
    /// Those at any depth that spell a method which is gone.
    Callers {
        is_private: bool,
    },
    /// Those that could call a method before it became confined to its crate, or private.
    Outsiders {
        file: FileId,
        is_private: bool,
    },
}

/// A declaration on one side of a diff.
struct Declared<'v> {
    facts: &'v Facts,
    /// Outside JS/TS, in the order of the declarations.
    entries: &'v [Entry],
    export: &'v Export,
    index: u32,
    kind: DeclarationKind,
}

impl<'v> Declared<'v> {
    fn of(version: Option<&'v Version>, name: &str) -> Option<Self> {
        let (facts, entries) = (version?.facts()?, &version?.outline.as_deref()?.entries);
        facts.exports_named(name).iter().find_map(|export| {
            let Item::Declaration(index) = export.target else { return None };
            Some(Self { facts, entries, export, index, kind: facts.declarations[index as usize].kind })
        })
    }

    /// Whether a type may give out its members, as one that inherits or embeds it does.
    fn is_built_upon(&self) -> bool {
        matches!(self.kind, DeclarationKind::Class | DeclarationKind::Type | DeclarationKind::Interface)
            && self.facts.uses_of(Item::Declaration(self.index)).iter().any(|used| {
                used.owner.map(|it| &self.facts.declarations[it as usize]).is_some_and(|owner| {
                    owner.kind.is_type() || owner.kind == DeclarationKind::Class && owner.line == used.line
                })
            })
    }
}

/// Fills in [`Change::obliged`]. The graph must be at the later side.
pub(super) fn find(graph: &Graph, diff: &Diff, reach: &Reach, changes: &mut [Change]) {
    if changes.iter().all(|it| it.compatible || !matches!(it.kind, ChangeKind::Signature | ChangeKind::Removed)) {
        return;
    }
    let diffs: FxHashMap<_, _> = diff.files.iter().map(|file| (file.path(), file)).collect();
    let named = |kind| changes.iter().filter(move |it| it.kind == kind).filter_map(|it| it.symbol.as_deref());
    let added: FxHashSet<_> = named(ChangeKind::Added).map(last_name).collect();
    let reshaped: FxHashSet<_> = named(ChangeKind::Signature).collect();
    let audience = |change: &Change| {
        let (name, diff) = (change.symbol.as_deref()?, diffs.get(&change.file)?);
        // A method of a private class is called on the instances that its file gives out.
        if !change.exported && !change.is_of_a_member() || change.compatible {
            return None;
        }
        match (change.kind, &change.origin) {
            (ChangeKind::Signature, Cause::Visibility) => None,
            (ChangeKind::Signature, _) => of_signature(graph, diff, name),
            (ChangeKind::Removed, Cause::Export) => Some(Audience::Everyone),
            // What moved to another file or type is still there, and so is a trait that the type now derives.
            (ChangeKind::Removed, _) if added.contains(last_name(name)) => None,
            (ChangeKind::Removed, _) if name.rsplit_once(" for ").is_some_and(|it| reshaped.contains(it.1)) => None,
            (ChangeKind::Removed, _) => of_removal(&Declared::of(diff.before.as_ref(), name)?),
            _ => None,
        }
    };
    let audiences: Vec<_> = changes.iter().map(audience).collect();
    // An impact has only the first cause that reached it, which may be a method's new name.
    let mut reached = FxHashMap::<Path, Vec<_>>::default();
    for (impact, cause) in reach.impacts.iter().filter_map(|it| Some((it, changes.get(it.cause as usize)?))) {
        reached.entry(cause.file.clone()).or_default().push(impact);
    }
    let (symbols, mut members) = (Symbols::new(graph), FxHashMap::<Path, _>::default());
    let evaluator = Members::new(graph);
    let mut spells = |user: &Path, member: &str| {
        let read = || members_in(&nexus_syntax::decode(&diff.after.read(user).unwrap_or_default()));
        members.entry(user.clone()).or_insert_with(read).contains(member)
    };
    for (audience, cause) in audiences.into_iter().zip(0..) {
        let (Some(audience), change) = (audience, &changes[cause as usize]) else { continue };
        let direct = reach.users_of(cause).iter().map(|(_, user, role)| (user, *role));
        let is_spelled = matches!(audience, Audience::Callers { .. });
        let further = reached.get(&change.file).filter(|_| is_spelled).into_iter().flatten().filter(|it| it.depth > 1);
        let users = direct.chain(further.map(|it| (&it.file, it.role))).filter(|&(user, _)| match audience {
            Audience::Everyone => true,
            Audience::Callers { is_private } => {
                let method = last_name(change.symbol.as_deref().unwrap_or_default());
                (!is_private || languages::sees_private_methods(user, &change.file)) && spells(user, method)
            }
            Audience::Namers(file, index) => graph.find(user).is_some_and(|it| names(graph, &symbols, it, file, index)),
            Audience::Insiders => languages::sees_private_methods(user, &change.file),
            Audience::Outsiders { file, is_private } => {
                is_private && !languages::sees_private_methods(user, &change.file)
                    || graph
                        .find(user)
                        .is_some_and(|it| languages::crate_of(graph, it) != languages::crate_of(graph, file))
            }
        });
        // A method that nothing names reaches the users of its type, but obliges none of them.
        let namers = namers_of_method(graph, &evaluator, change);
        let users = users.filter(|(user, _)| namers.as_ref().is_none_or(|namers| namers.contains(user)));
        changes[cause as usize].obliged = users.map(|(user, role)| (user.clone(), role)).collect();
    }
    for change in changes.iter_mut().filter(|it| it.kind == ChangeKind::Signature && !it.compatible) {
        let Some((file, impacts)) = diffs.get(&change.file).zip(reached.get(&change.file)) else { continue };
        let Some(class) = Class::of(file, change) else { continue };
        let (heirs, edited) = (class.heirs(), LazyCell::new(|| class.edited_members(diff)));
        let users = impacts.iter().filter(|it| it.symbol.as_deref().is_some_and(|name| heirs.contains(name)));
        let users = users.filter(|it| edited.iter().any(|member| spells(&it.file, member)));
        change.obliged.extend(users.map(|it| (it.file.clone(), it.role)));
        change.obliged.sort_unstable();
        change.obliged.dedup();
    }
}

/// `None` unless the change is one of a method that is still there.
fn namers_of_method<'g>(graph: &'g Graph, members: &Members, change: &Change) -> Option<FxHashSet<&'g Path>> {
    let file = graph.find(&change.file)?;
    let symbols = match &change.origin {
        Cause::Member(symbols) => symbols.clone(),
        Cause::Declaration(index) => vec![method_of(graph[file].facts(), *index)?],
        _ => return None,
    };
    let uses = symbols.into_iter().flat_map(|symbol| members.uses(Member { file, symbol }));
    Some(uses.map(|used| &graph[used.file].path).collect())
}

/// The words that follow a `.` or a `::`. Go may break the line after a dot.
fn members_in(text: &str) -> FxHashSet<Name> {
    let rests = text.split('.').flat_map(|it| it.split("::")).skip(1).map(str::trim_start);
    rests.filter_map(|rest| rest.split(|it: char| !it.is_alphanumeric() && it != '_').next()).map(Name::from).collect()
}

fn of_signature(graph: &Graph, diff: &FileDiff, name: &str) -> Option<Audience> {
    let hides = |&id: &FileId| graph[id].language.is_some_and(|it| it.linking != Linking::Paths);
    let [old, new] = [&diff.before, &diff.after].map(|side| Declared::of(side.as_ref(), name));
    let (Some(file), Some(old), Some(new)) = (graph.find(diff.path()).filter(hides), old, new) else {
        return Some(Audience::Everyone);
    };
    let (was, is) =
        (&old.entries.get(old.index as usize)?.fingerprint, &new.entries.get(new.index as usize)?.fingerprint);
    let is_method = new.kind == DeclarationKind::Method;
    if is.terms.hide_more_than(&was.terms) && is.signature == was.signature && is.parameters == was.parameters {
        return is_method.then_some(Audience::Outsiders { file, is_private: new.export.private });
    }
    Some(match () {
        () if !old.export.private || new.kind == DeclarationKind::Extension || new.is_built_upon() => {
            Audience::Everyone
        }
        () if is_method => Audience::Insiders,
        () => Audience::Namers(file, new.index),
    })
}

/// A method or an `impl` is used without being named, so no import breaks when it goes.
fn of_removal(old: &Declared) -> Option<Audience> {
    match old.kind {
        // The uses that remain are problems, each with its line.
        DeclarationKind::Method if method_of(old.facts, old.index).is_some() => None,
        DeclarationKind::Method => Some(Audience::Callers { is_private: old.export.private }),
        DeclarationKind::Extension if !old.export.private => Some(Audience::Everyone),
        _ => None,
    }
}

fn names(graph: &Graph, symbols: &Symbols, user: FileId, file: FileId, index: u32) -> bool {
    let name = graph[file].facts().declarations[index as usize].name.as_str();
    graph[user].facts().bindings.iter().any(|binding| {
        let mut sources = graph[user].link(binding.import).sources(&binding.access);
        sources.any(|(source, taken)| source == file && taken.first() == Some(name))
            || symbols.origin_of(user, binding) == Origin::Declaration(file, index)
    })
}

//! Compares two versions of one file, declaration by declaration and export by export.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use nexus_syntax::{Entry, Export, ImportKind, Item, Name, Outline};
use rustc_hash::{FxHashMap, FxHashSet};

use super::change::note_renames;
use super::indirect::{Stranded, obliged_by_inputs, stranded};
use super::members::{Split, split};
use super::view::{Taken, View};
use super::{Cause, Change, ChangeKind, FileDiff};
use crate::{Content, Path};

pub(super) fn file(diff: &FileDiff, before: Option<&View>, after: Option<&View>, changes: &mut Vec<Change>) {
    let path = diff.path();
    let result = match diff.after.as_ref().map(|version| &version.content) {
        Some(Content::Parsed { hash, .. }) => *hash as u64,
        _ => 0,
    };
    let whole = |kind, origin| Change { result, ..Change::new(path, None, kind, origin) };
    let sides = (before.and_then(Side::of), after.and_then(Side::of));
    match (&diff.before, &diff.after, sides) {
        (_, None, (before, _)) => {
            changes.push(whole(ChangeKind::Removed, Cause::FormerFile));
            for export in before
                .iter()
                .flat_map(|side| side.view.facts.exports.iter().filter(|it| !side.view.is_incidental(&it.name)))
            {
                changes.push(Change::new(
                    path,
                    Some(&export.name),
                    ChangeKind::Removed,
                    Cause::FormerExport(export.name.clone()),
                ));
            }
        }
        (None, _, (_, after)) => {
            changes.push(whole(ChangeKind::Added, Cause::File));
            if let Some(side) = after {
                let declared =
                    (0..side.view.facts.declarations.len() as u32).map(|it| side.change(path, it, ChangeKind::Added));
                changes.extend(declared.filter(|change| change.exported));
            }
        }
        (_, _, sides) => {
            if diff.vacated().is_some() {
                changes.push(whole(ChangeKind::Module, Cause::FormerFile));
            }
            match sides {
                (Some(before), Some(after)) => Comparison { path, before, after, changes }.run(),
                _ if diff.is_edited => {
                    changes.push(whole(ChangeKind::Module, Cause::File));
                    // A component has no outline, but its facts tell its exports.
                    let Some((before, after)) = before.zip(after).filter(|it| it.1.facts.flaw.is_none()) else {
                        return;
                    };
                    let lost = before.facts.exports.iter().filter(|it| after.facts.export(&it.name).is_none());
                    changes.extend(lost.map(|it| {
                        Change::new(path, Some(&it.name), ChangeKind::Removed, Cause::FormerExport(it.name.clone()))
                    }));
                }
                _ => {}
            }
        }
    }
}

/// A version that parses.
pub(super) struct Side<'v> {
    pub view: &'v View,
    pub outline: &'v Outline,
    pub entries: FxHashMap<&'v str, &'v Entry>,
    taken: BTreeMap<Option<&'v str>, Taken<'v>>,
    pub exported: FxHashSet<Item>,
}

impl<'v> Side<'v> {
    fn of(view: &'v View) -> Option<Self> {
        let outline = view.outline.as_deref()?;
        let entries = outline.entries.iter().map(|entry| (entry.name.as_str(), entry)).collect();
        let exported = view.facts.exports.iter().map(|export| export.target).collect();
        Some(Self { view, outline, entries, taken: view.taken(), exported })
    }

    pub fn name_of(&self, item: Item) -> Option<&'v str> {
        let Item::Declaration(index) = item else { return None };
        Some(&self.view.facts.declarations[index as usize].name)
    }

    /// Whether an export names something that no statement declares.
    fn dangles(&self, item: Item) -> bool {
        self.name_of(item).is_some_and(|name| !self.entries.contains_key(name))
    }

    fn head(&self, name: &str) -> Option<String> {
        self.entries.get(name).map(|entry| entry.signature.clone())
    }

    fn change(&self, path: &Path, index: u32, kind: ChangeKind) -> Change {
        let declaration = &self.view.facts.declarations[index as usize];
        Change {
            line: Some(declaration.line),
            exported: self.exported.contains(&Item::Declaration(index)),
            after: self.head(&declaration.name).filter(|_| kind != ChangeKind::Body),
            result: self.entries.get(declaration.name.as_str()).map_or(0, |entry| entry.fingerprint.whole),
            ..Change::new(path, Some(&declaration.name), kind, Cause::Declaration(index))
        }
    }
}

struct Comparison<'c> {
    path: &'c Path,
    before: Side<'c>,
    after: Side<'c>,
    changes: &'c mut Vec<Change>,
}

impl Comparison<'_> {
    fn run(mut self) {
        let (module_code, start) = (self.after.outline.module_code, self.changes.len());
        let stranded = stranded(&self.before, &self.after);
        let became_unlisted = self.before.view.facts.surface != self.after.view.facts.surface
            && [&self.before, &self.after].iter().all(|side| !side.view.facts.exports.is_empty());
        let module = Change { result: module_code, ..Change::new(self.path, None, ChangeKind::Module, Cause::File) };
        if self.before.outline.module_code != module_code
            || self.imports_differ(None)
            || self.after.view.loads.differ_from(&self.before.view.loads)
            || stranded.contains_key(&None)
            || became_unlisted
        {
            let is_unedited = self.before.outline.module_code == module_code;
            let lacks = self.lacked_by(None, &stranded).filter(|_| is_unedited);
            self.changes.push(Change { lacks, ..module.clone() });
        }
        self.declarations(&stranded);
        // Where code changed too, the import is taken to have gone with the code that needed it.
        if self.changes.len() == start && self.before.view.loses_an_opener(self.after.view) {
            self.changes.push(module);
        }
        self.exports();
        self.stars();
        self.erased_exports();
        self.star_list();
        note_renames(&mut self.changes[start..]);
    }

    /// A name that leaves Python's `__all__` is gone for whoever takes it with a star.
    fn star_list(&mut self) {
        let (before, after) = (self.before.view, self.after.view);
        let list = before.facts.extras().star_list.as_ref();
        let public = before.facts.exports.iter().map(|it| &it.name).filter(|it| list.is_none() && !it.starts_with('_'));
        let starred = list.into_iter().flatten().chain(public);
        for name in starred.filter(|name| after.gives_out(name) && !after.facts.extras().stars(name)) {
            let change = Change::new(self.path, Some(name), ChangeKind::Removed, Cause::FormerExport(name.clone()));
            // What a first list leaves out was never promised, so it only counts if some file takes it.
            self.changes.push(Change { exported: list.is_some(), ..change });
        }
    }

    fn imports_differ(&self, owner: Option<&str>) -> bool {
        let nothing = Taken::default();
        let [before, after] = [&self.before, &self.after].map(|side| side.taken.get(&owner).unwrap_or(&nothing));
        before.differs_from(after)
    }

    fn swaps_an_import(&self, owner: &str) -> bool {
        let [before, after] = [&self.before, &self.after].map(|side| side.taken.get(&Some(owner)));
        before.zip(after).is_some_and(|(before, after)| before.is_swapped_in(after))
    }

    fn members(&self, name: &str, index: u32) -> Option<Split> {
        let [before, after] =
            [&self.before, &self.after].map(|it| Some((*it.entries.get(name)?, &it.view.facts.model)));
        split(self.path, before?, after?, index, self.after.exported.contains(&Item::Declaration(index)))
    }

    /// What `owner` used and is no longer declared, unless an import may have taken its place.
    fn lacked_by(&self, owner: Option<&str>, stranded: &Stranded) -> Option<Name> {
        (*stranded.get(&owner)?).filter(|_| !self.imports_differ(owner)).map(Name::from)
    }

    fn declarations(&mut self, stranded: &Stranded) {
        let obliged = obliged_by_inputs(&self.before, &self.after);
        for (declaration, index) in self.after.view.facts.declarations.iter().zip(0..) {
            let name = declaration.name.as_str();
            let Some(new) = self.after.entries.get(name).map(|entry| &entry.fingerprint) else { continue };
            let old = self.before.entries.get(name).map(|entry| &entry.fingerprint);
            let members = old.filter(|old| *old != new).and_then(|_| self.members(name, index));
            let rest = members.map(|Split { members, rest }| {
                self.changes.extend(members);
                // A name may have come to mean something else in a method that was not edited.
                let is_upset = stranded.contains_key(&Some(name)) || self.swaps_an_import(name);
                rest.or(is_upset.then_some((ChangeKind::Body, false)))
            });
            let own = match old {
                None => Some((ChangeKind::Added, false)),
                Some(_) if let Some(rest) = rest => rest,
                Some(old) if !new.has_signature_of(old) => Some((ChangeKind::Signature, new.only_extends(old))),
                Some(old) => {
                    let is_upset = self.imports_differ(Some(name)) || stranded.contains_key(&Some(name));
                    (old.whole != new.whole || is_upset).then_some((ChangeKind::Body, false))
                }
            };
            let breaking = Some((ChangeKind::Signature, false));
            let is_induced = old.is_some() && own != breaking && obliged.contains(name);
            let Some((kind, compatible)) = (if is_induced { breaking } else { own }) else { continue };
            let before = self.before.head(name).filter(|_| kind != ChangeKind::Body);
            let lacks = self.lacked_by(Some(name), stranded).filter(|_| old.is_some_and(|old| old.whole == new.whole));
            self.changes.push(Change {
                compatible,
                lacks,
                before,
                is_induced,
                ..self.after.change(self.path, index, kind)
            });
        }
        // An exported one is reported under the name that its users knew.
        for (declaration, index) in self.before.view.facts.declarations.iter().zip(0..) {
            let name = declaration.name.as_str();
            let is_private = !self.before.exported.contains(&Item::Declaration(index));
            if is_private && self.before.entries.contains_key(name) && !self.after.entries.contains_key(name) {
                self.changes.push(Change {
                    exported: false,
                    before: self.before.head(name),
                    ..Change::new(self.path, Some(name), ChangeKind::Removed, Cause::Nowhere)
                });
            }
        }
    }

    fn exports(&mut self) {
        let (before, after) = (self.before.view, self.after.view);
        for old in &before.facts.exports {
            let is_same = |new: Item| match (old.target, new) {
                (Item::Binding(old), Item::Binding(new)) => {
                    let (old, new) = (&before.bindings[old as usize], &after.bindings[new as usize]);
                    old.0 == new.0 || old.1 == new.1
                }
                _ => self.before.name_of(old.target) == self.after.name_of(new),
            };
            match after.facts.export(&old.name) {
                Some(new) if self.after.dangles(new.target) && !self.before.dangles(old.target) => {
                    self.export_change(&old.name, ChangeKind::Removed, Some(new.line));
                }
                _ if let Some(new) = after.facts.exports_named(&old.name).iter().find(|new| is_same(new.target)) => {
                    self.visibility(old, new);
                }
                None if !after.passes_on(&old.name) => self.removed(&old.name),
                // The name is still there, and now means a declaration elsewhere.
                new => self.export_change(&old.name, ChangeKind::Body, new.map(|export| export.line)),
            }
        }
        for new in after.facts.exports.iter().filter(|export| !before.gives_out(&export.name)) {
            let is_new_declaration =
                self.after.name_of(new.target).is_some_and(|name| !self.before.entries.contains_key(name));
            if !is_new_declaration {
                self.export_change(&new.name, ChangeKind::Added, Some(new.line));
            }
        }
    }

    /// That of a declaration is in its signature already.
    fn visibility(&mut self, old: &Export, new: &Export) {
        let (facts, Item::Binding(index)) = (&self.after.view.facts, new.target) else { return };
        let import = facts.bindings[index as usize].import;
        let origin = if facts.imports[import as usize].kind == ImportKind::Submodule {
            Cause::Submodule(import)
        } else {
            Cause::Visibility
        };
        let change = match (old.private, old.confined).cmp(&(new.private, new.confined)) {
            Ordering::Less => Change::new(self.path, Some(&new.name), ChangeKind::Signature, origin),
            Ordering::Greater => Change::new(self.path, Some(&new.name), ChangeKind::Added, origin),
            Ordering::Equal => return,
        };
        // One name can have a public statement and a private one.
        if self.before.view.facts.exports_named(&old.name).len() == 1 {
            self.changes.push(Change { line: Some(new.line), ..change });
        }
    }

    /// A value that became `export type` is gone at run time.
    fn erased_exports(&mut self) {
        let (before, after) = (self.before.view, self.after.view);
        let mut erased: Vec<_> = after
            .erased
            .iter()
            .filter(|(name, _)| before.gives_out(name) && !before.erased.contains_key(*name))
            .collect();
        erased.sort_unstable();
        for (name, is_value) in erased {
            let kind = match is_value {
                Some(true) => ChangeKind::Signature,
                Some(false) => continue,
                None => ChangeKind::Body,
            };
            self.export_change(name, kind, after.facts.export(name).map(|export| export.line));
        }
    }

    fn stars(&mut self) {
        for (ours, theirs, is_removal) in
            [(self.before.view, self.after.view, true), (self.after.view, self.before.view, false)]
        {
            let specifiers: FxHashSet<_> = theirs.stars.iter().map(|(specifier, ..)| specifier).collect();
            let modules: FxHashSet<_> = theirs.stars.iter().filter_map(|(_, module, _)| module.as_ref()).collect();
            for (specifier, module, names) in &ours.stars {
                if specifiers.contains(specifier) || module.as_ref().is_some_and(|module| modules.contains(module)) {
                    continue;
                }
                let Some(names) = names else {
                    if ours.is_incidental("*") {
                        continue;
                    }
                    self.changes.push(Change::new(self.path, None, ChangeKind::Module, Cause::File));
                    return;
                };
                for name in names.iter().filter(|name| ours.facts.export(name).is_none() && !theirs.gives_out(name)) {
                    if is_removal { self.removed(name) } else { self.export_change(name, ChangeKind::Added, None) }
                }
            }
        }
    }

    fn removed(&mut self, name: &Name) {
        let change = Change::new(self.path, Some(name), ChangeKind::Removed, Cause::FormerExport(name.clone()));
        let before = self.before.head(name);
        self.changes.push(Change { exported: !self.before.view.is_incidental(name), before, ..change });
    }

    fn export_change(&mut self, name: &str, kind: ChangeKind, line: Option<u32>) {
        let exported = !self.after.view.is_incidental(name);
        self.changes.push(Change { line, exported, ..Change::new(self.path, Some(name), kind, Cause::Export) });
    }
}

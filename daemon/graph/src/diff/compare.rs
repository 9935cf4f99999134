//! Compares two versions of one file, declaration by declaration and export by export.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use nexus_syntax::{Entry, Export, ImportKind, Item, Name, Outline};
use rustc_hash::{FxHashMap, FxHashSet};

use super::change::detect_renames;
use super::indirect::{BrokenLocalUses, broken_by_signature_types, broken_local_uses};
use super::members::{Split, split};
use super::view::{FileView, UsedImports};
use super::{Cause, Change, ChangeKind, FileDiff};
use crate::{Content, Path};

pub(super) fn file(diff: &FileDiff, before: Option<&FileView>, after: Option<&FileView>, changes: &mut Vec<Change>) {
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
                .flat_map(|side| side.view.facts.exports.iter().filter(|export| !side.view.is_incidental(&export.name)))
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
                let declared = (0..side.view.facts.declarations.len() as u32)
                    .map(|index| side.change(path, index, ChangeKind::Added));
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
                    // A Vue or Svelte component has no outline to compare, but its lost exports can still be listed.
                    let Some((before, after)) = before.zip(after).filter(|sides| sides.1.facts.flaw.is_none()) else {
                        return;
                    };
                    let lost = before.facts.exports.iter().filter(|export| after.facts.export(&export.name).is_none());
                    changes.extend(lost.map(|export| {
                        Change::new(
                            path,
                            Some(&export.name),
                            ChangeKind::Removed,
                            Cause::FormerExport(export.name.clone()),
                        )
                    }));
                }
                _ => {}
            }
        }
    }
}

/// One version of a file that parses, indexed for comparison.
pub(super) struct Side<'v> {
    pub view: &'v FileView,
    pub outline: &'v Outline,
    pub entries: FxHashMap<&'v str, &'v Entry>,
    used_imports: BTreeMap<Option<&'v str>, UsedImports<'v>>,
    pub exported: FxHashSet<Item>,
}

impl<'v> Side<'v> {
    fn of(view: &'v FileView) -> Option<Self> {
        let outline = view.outline.as_deref()?;
        let entries = outline.entries.iter().map(|entry| (entry.name.as_str(), entry)).collect();
        let exported = view.facts.exports.iter().map(|export| export.target).collect();
        Some(Self { view, outline, entries, used_imports: view.used_imports(), exported })
    }

    pub fn name_of(&self, item: Item) -> Option<&'v str> {
        let Item::Declaration(index) = item else { return None };
        Some(&self.view.facts.declarations[index as usize].name)
    }

    /// Whether an export refers to a name that the file does not declare.
    fn is_undeclared(&self, item: Item) -> bool {
        self.name_of(item).is_some_and(|name| !self.entries.contains_key(name))
    }

    fn signature(&self, name: &str) -> Option<String> {
        self.entries.get(name).map(|entry| entry.signature.clone())
    }

    fn change(&self, path: &Path, index: u32, kind: ChangeKind) -> Change {
        let declaration = &self.view.facts.declarations[index as usize];
        Change {
            line: Some(declaration.line),
            exported: self.exported.contains(&Item::Declaration(index)),
            after: self.signature(&declaration.name).filter(|_| kind != ChangeKind::Body),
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
        let broken_local_uses = broken_local_uses(&self.before, &self.after);
        let became_unlisted = self.before.view.facts.surface != self.after.view.facts.surface
            && [&self.before, &self.after].iter().all(|side| !side.view.facts.exports.is_empty());
        let module = Change { result: module_code, ..Change::new(self.path, None, ChangeKind::Module, Cause::File) };
        if self.before.outline.module_code != module_code
            || self.imports_differ(None)
            || self.after.view.loads.differ_from(&self.before.view.loads)
            || broken_local_uses.contains_key(&None)
            || became_unlisted
        {
            let is_unedited = self.before.outline.module_code == module_code;
            let missing_declaration = self.missing_declaration_of(None, &broken_local_uses).filter(|_| is_unedited);
            self.changes.push(Change { missing_declaration, ..module.clone() });
        }
        self.declarations(&broken_local_uses);
        // A dropped trait import counts as a change only if nothing else changed. Otherwise, assume that it went
        // together with the code that needed it.
        if self.changes.len() == start && self.before.view.loses_a_scope_import(self.after.view) {
            self.changes.push(module);
        }
        self.exports();
        self.stars();
        self.type_only_exports();
        self.star_list();
        detect_renames(&mut self.changes[start..]);
    }

    /// Reports the names that left Python's `__all__`, since `from module import *` no longer provides them.
    fn star_list(&mut self) {
        let (before, after) = (self.before.view, self.after.view);
        let list = before.facts.language_facts().export_list.as_ref();
        let public = before
            .facts
            .exports
            .iter()
            .map(|export| &export.name)
            .filter(|name| list.is_none() && !name.starts_with('_'));
        let starred = list.into_iter().flatten().chain(public);
        for name in
            starred.filter(|name| after.exports_name(name) && !after.facts.language_facts().star_import_takes(name))
        {
            let change = Change::new(self.path, Some(name), ChangeKind::Removed, Cause::FormerExport(name.clone()));
            // A name that a newly added `__all__` omits was never promised. It counts only if some file imports it.
            self.changes.push(Change { exported: list.is_some(), ..change });
        }
    }

    fn imports_differ(&self, owner: Option<&str>) -> bool {
        let nothing = UsedImports::default();
        let [before, after] = [&self.before, &self.after].map(|side| side.used_imports.get(&owner).unwrap_or(&nothing));
        before.differs_from(after)
    }

    fn swaps_an_import(&self, owner: &str) -> bool {
        let [before, after] = [&self.before, &self.after].map(|side| side.used_imports.get(&Some(owner)));
        before.zip(after).is_some_and(|(before, after)| before.is_replaced_in(after))
    }

    fn members(&self, name: &str, index: u32) -> Option<Split> {
        let [before, after] =
            [&self.before, &self.after].map(|side| Some((*side.entries.get(name)?, &side.view.facts.model)));
        split(self.path, before?, after?, index, self.after.exported.contains(&Item::Declaration(index)))
    }

    /// Returns the removed declaration that `owner` still uses, unless a new import may have replaced it.
    fn missing_declaration_of(&self, owner: Option<&str>, broken_local_uses: &BrokenLocalUses) -> Option<Name> {
        (*broken_local_uses.get(&owner)?).filter(|_| !self.imports_differ(owner)).map(Name::from)
    }

    fn declarations(&mut self, broken_local_uses: &BrokenLocalUses) {
        let must_change = broken_by_signature_types(&self.before, &self.after);
        for (declaration, index) in self.after.view.facts.declarations.iter().zip(0..) {
            let name = declaration.name.as_str();
            let Some(new) = self.after.entries.get(name).map(|entry| &entry.fingerprint) else { continue };
            let old = self.before.entries.get(name).map(|entry| &entry.fingerprint);
            let members = old.filter(|old| *old != new).and_then(|_| self.members(name, index));
            let rest = members.map(|Split { members, rest }| {
                self.changes.extend(members);
                // Even in a method that was not edited, a name may now refer to something else.
                let is_affected = broken_local_uses.contains_key(&Some(name)) || self.swaps_an_import(name);
                rest.or(is_affected.then_some((ChangeKind::Body, false)))
            });
            let own = match old {
                None => Some((ChangeKind::Added, false)),
                Some(_) if let Some(rest) = rest => rest,
                Some(old) if !new.has_signature_of(old) => Some((ChangeKind::Signature, new.only_extends(old))),
                Some(old) => {
                    let is_affected = self.imports_differ(Some(name)) || broken_local_uses.contains_key(&Some(name));
                    (old.whole != new.whole || is_affected).then_some((ChangeKind::Body, false))
                }
            };
            let breaking = Some((ChangeKind::Signature, false));
            let is_indirect = old.is_some() && own != breaking && must_change.contains(name);
            let Some((kind, compatible)) = (if is_indirect { breaking } else { own }) else { continue };
            let before = self.before.signature(name).filter(|_| kind != ChangeKind::Body);
            let missing_declaration = self
                .missing_declaration_of(Some(name), broken_local_uses)
                .filter(|_| old.is_some_and(|old| old.whole == new.whole));
            self.changes.push(Change {
                compatible,
                missing_declaration,
                before,
                is_indirect,
                ..self.after.change(self.path, index, kind)
            });
        }
        // Report removed private declarations. Exported ones are reported by `exports`, under their exported names.
        for (declaration, index) in self.before.view.facts.declarations.iter().zip(0..) {
            let name = declaration.name.as_str();
            let is_private = !self.before.exported.contains(&Item::Declaration(index));
            if is_private && self.before.entries.contains_key(name) && !self.after.entries.contains_key(name) {
                self.changes.push(Change {
                    exported: false,
                    before: self.before.signature(name),
                    ..Change::new(self.path, Some(name), ChangeKind::Removed, Cause::Private)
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
                Some(new) if self.after.is_undeclared(new.target) && !self.before.is_undeclared(old.target) => {
                    self.export_change(&old.name, ChangeKind::Removed, Some(new.line));
                }
                _ if let Some(new) = after.facts.exports_named(&old.name).iter().find(|new| is_same(new.target)) => {
                    self.visibility(old, new);
                }
                None if !after.star_exports_name(&old.name) => self.removed(&old.name),
                // The name is still exported, but now refers to another declaration.
                new => self.export_change(&old.name, ChangeKind::Body, new.map(|export| export.line)),
            }
        }
        for new in after.facts.exports.iter().filter(|export| !before.exports_name(&export.name)) {
            let is_new_declaration =
                self.after.name_of(new.target).is_some_and(|name| !self.before.entries.contains_key(name));
            if !is_new_declaration {
                self.export_change(&new.name, ChangeKind::Added, Some(new.line));
            }
        }
    }

    /// Reports a re-export whose visibility changed. A declaration's visibility is already part of its signature.
    fn visibility(&mut self, old: &Export, new: &Export) {
        let (facts, Item::Binding(index)) = (&self.after.view.facts, new.target) else { return };
        let import = facts.bindings[index as usize].import;
        let origin = if facts.imports[import as usize].kind == ImportKind::Submodule {
            Cause::Submodule(import)
        } else {
            Cause::Visibility
        };
        let change = match (old.private, old.package_private).cmp(&(new.private, new.package_private)) {
            Ordering::Less => Change::new(self.path, Some(&new.name), ChangeKind::Signature, origin),
            Ordering::Greater => Change::new(self.path, Some(&new.name), ChangeKind::Added, origin),
            Ordering::Equal => return,
        };
        // Skip a name with both a public and a private statement, since the wrong pair may have been compared.
        if self.before.view.facts.exports_named(&old.name).len() == 1 {
            self.changes.push(Change { line: Some(new.line), ..change });
        }
    }

    /// Reports the values that became `export type`, since they no longer exist at run time.
    fn type_only_exports(&mut self) {
        let (before, after) = (self.before.view, self.after.view);
        let mut erased: Vec<_> = after
            .erased
            .iter()
            .filter(|(name, _)| before.exports_name(name) && !before.erased.contains_key(*name))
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
                for name in names.iter().filter(|name| ours.facts.export(name).is_none() && !theirs.exports_name(name))
                {
                    if is_removal { self.removed(name) } else { self.export_change(name, ChangeKind::Added, None) }
                }
            }
        }
    }

    fn removed(&mut self, name: &Name) {
        let change = Change::new(self.path, Some(name), ChangeKind::Removed, Cause::FormerExport(name.clone()));
        let before = self.before.signature(name);
        self.changes.push(Change { exported: !self.before.view.is_incidental(name), before, ..change });
    }

    fn export_change(&mut self, name: &str, kind: ChangeKind, line: Option<u32>) {
        let exported = !self.after.view.is_incidental(name);
        self.changes.push(Change { line, exported, ..Change::new(self.path, Some(name), kind, Cause::Export) });
    }
}

//! A class whose members reach other files under another name: as a subclass or an instance from its own file.

use nexus_syntax::{DeclarationKind, Facts, Item, Member};
use rustc_hash::FxHashSet;

use super::{Cause, Change, Diff, FileDiff, Version};
use crate::Files;

pub(super) struct Class<'d> {
    file: &'d FileDiff,
    /// On the later side.
    facts: &'d Facts,
    index: u32,
}

impl<'d> Class<'d> {
    pub fn of(file: &'d FileDiff, change: &Change) -> Option<Self> {
        let (Cause::Declaration(index), facts) = (&change.origin, file.after.as_ref()?.facts()?) else { return None };
        let is_class = facts.declarations.get(*index as usize)?.kind == DeclarationKind::Class;
        is_class.then_some(Self { file, facts, index: *index })
    }

    /// The names under which its subclasses and instances are exported.
    pub fn heirs(&self) -> FxHashSet<&'d str> {
        let (mut pending, mut heirs) = (vec![self.index], FxHashSet::default());
        while let Some(index) = pending.pop() {
            for used in self.facts.uses_of(Item::Declaration(index)) {
                let is_heir = |&owner: &u32| {
                    let owner = &self.facts.declarations[owner as usize];
                    matches!(owner.kind, DeclarationKind::Class | DeclarationKind::Variable) && owner.line == used.line
                };
                pending.extend(used.owner.filter(is_heir).filter(|&owner| heirs.insert(Item::Declaration(owner))));
            }
        }
        self.facts.exports.iter().filter(|it| heirs.contains(&it.target)).map(|it| it.name.as_str()).collect()
    }

    /// The former members that are gone, or written otherwise.
    pub fn edited_members(&self, diff: &Diff) -> Vec<&'d str> {
        let later: FxHashSet<_> = self.texts(self.file.after.as_ref(), diff.after).into_iter().collect();
        let former = self.texts(self.file.before.as_ref(), diff.before).into_iter();
        former.filter(|member| !later.contains(member)).map(|(name, _)| name).collect()
    }

    fn texts(&self, version: Option<&'d Version>, files: &dyn Files) -> Vec<(&'d str, String)> {
        let name = &self.facts.declarations[self.index as usize].name;
        let Some((path, entry)) = version.and_then(|it| Some((&it.path, it.outline.as_ref()?.entry(name)?))) else {
            return Vec::new();
        };
        let bytes = files.read(path).unwrap_or_default();
        let text = nexus_syntax::decode(&bytes);
        let lines: Vec<_> = text.lines().collect();
        let written = |Member { name, span, .. }: &'d Member| {
            let own = lines.get(*span.start() as usize - 1..*span.end() as usize).unwrap_or_default();
            (name.as_str(), own.iter().flat_map(|line| line.split_whitespace()).collect())
        };
        entry.members.iter().map(written).collect()
    }
}

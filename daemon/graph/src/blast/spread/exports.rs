//! Marks the exports of a file that depend on an affected declaration or import.

use nexus_syntax::{Access, Item, Surface, WHOLE_EXPORT};

use super::{Provenance, Spread};
use crate::FileId;

impl<'g> Spread<'g> {
    /// Marks everything in `file` that uses `start`, directly or indirectly.
    pub(super) fn follow(&mut self, wave: usize, file: FileId, start: Item, provenance: Provenance) {
        let facts = self.graph[file].facts();
        let mut pending = vec![(start, provenance)];
        while let Some((item, provenance)) = pending.pop() {
            let followed = &mut self.visit(file).followed;
            if followed.get(&item).is_some_and(|&type_only| !type_only || provenance.type_only) {
                continue;
            }
            followed.insert(item, provenance.type_only);
            if item != start {
                self.mark_exports_of(wave, file, item, &[], provenance);
            }
            for used in facts.uses_of(item) {
                let provenance = Provenance { type_only: provenance.type_only || used.type_only, ..provenance };
                match used.owner {
                    Some(owner) => pending.push((Item::Declaration(owner), provenance)),
                    None if provenance.type_only => {}
                    // Top-level code can change anything that the file exports.
                    None => self.mark(wave, file, Access::WHOLE, provenance),
                }
            }
        }
    }

    pub(super) fn exported_as(&mut self, file: FileId, item: Item) -> Option<&'g str> {
        let exports = &self.visit(file).exports;
        Some(exports[exports.binary_search_by_key(&item, |(target, ..)| *target).ok()?].1)
    }

    /// Marks the exports of `item` as affected. Returns whether any of them is public.
    pub(super) fn mark_exports_of(
        &mut self,
        wave: usize,
        file: FileId,
        item: Item,
        members: &[&str],
        provenance: Provenance,
    ) -> bool {
        self.queue_extended_types(wave, file, Some(item), provenance);
        let (mut at, mut is_public) = (self.visit(file).exports.partition_point(|(target, ..)| *target < item), false);
        while let Some(&(_, name, private)) = self.visit(file).exports.get(at).filter(|(target, ..)| *target == item) {
            self.mark_export(wave, file, name, members, provenance);
            (at, is_public) = (at + 1, is_public || !private);
        }
        is_public
    }

    /// If `item` adds methods to a type, queues that type, since the methods are called without being imported. `None`
    /// stands for every item in the file.
    pub(super) fn queue_extended_types(
        &mut self,
        wave: usize,
        file: FileId,
        item: Option<Item>,
        provenance: Provenance,
    ) {
        let declaration = match item {
            Some(Item::Binding(_)) => return,
            Some(Item::Declaration(index)) => Some(index),
            None => None,
        };
        for (home, target) in self.graph.extended_by(file, declaration) {
            let cause = self.separate_cause(wave, provenance);
            if self.extended_before.insert((home, target, provenance.type_only, cause)) {
                self.extended[wave].push((home, target, provenance));
            }
        }
    }

    pub(super) fn mark_extended_types(&mut self) {
        while let Some((home, target, provenance)) = self.extended[0].pop() {
            let provenance = Provenance { step_id: self.step(home, Some(provenance.step_id)), ..provenance };
            let declaration = target.map(|index| &self.graph[home].facts().declarations[index as usize]);
            self.affect(
                home,
                self.depth + 1,
                declaration.map(|declaration| declaration.line),
                declaration.map(|declaration| declaration.name.clone()),
                provenance,
            );
            match target.map(Item::Declaration) {
                Some(item) => {
                    self.mark_exports_of(0, home, item, &[], provenance);
                    self.follow(1, home, item, provenance);
                }
                None => self.mark(0, home, Access::WHOLE, provenance),
            }
        }
    }

    /// Returns the cause if it must be tracked separately. It is for direct users, so that each cause gets its own
    /// list.
    fn separate_cause(&mut self, wave: usize, provenance: Provenance) -> Option<u32> {
        let is_direct = self.depth == 0 && wave == 0;
        self.has_merged_causes |= is_direct && provenance.cause > 0 && self.marked.len() > self.budget;
        (is_direct && !self.has_merged_causes).then_some(provenance.cause)
    }

    pub(super) fn mark_export(
        &mut self,
        wave: usize,
        file: FileId,
        name: &str,
        members: &[&str],
        provenance: Provenance,
    ) {
        let name = (name != WHOLE_EXPORT).then_some(name);
        let access = Access::WHOLE.then(name.into_iter().chain(members.iter().copied()));
        let (node, facts) = (&self.graph[file], self.graph[file].facts());
        if node.language.is_some() {
            let is_inline_test = name.is_some_and(|name| name.starts_with("tests::") || name.starts_with("test::"));
            let is_first = is_inline_test
                && node.holds_tests()
                && !std::mem::replace(&mut self.visit(file).has_affected_tests, true);
            self.tests_found += usize::from(is_first);
        } else if facts.surface != Surface::Declared && !access.is_whole() && facts.export("default").is_none() {
            // To an ES module, all of `module.exports` is also the default export.
            self.mark(wave, file, Access::named("default").then(access.names()), provenance);
        }
        self.mark(wave, file, access, provenance);
    }

    pub(super) fn mark(&mut self, wave: usize, file: FileId, access: Access, provenance: Provenance) {
        let cause = self.separate_cause(wave, provenance);
        if self.marked.insert((file, access.clone(), provenance.type_only, cause)) {
            if access.is_whole() {
                self.queue_extended_types(wave, file, None, provenance);
            }
            self.waves[wave].entry(file).or_default().push((access, provenance));
        }
    }
}

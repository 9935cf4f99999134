//! Turns an affected item into taints on what its file gives out.

use nexus_syntax::{Access, Item, Surface, WHOLE_EXPORT};

use super::{Mark, Spread};
use crate::FileId;

impl<'g> Spread<'g> {
    /// Taints whatever `start` feeds inside its own file.
    pub(super) fn follow(&mut self, wave: usize, file: FileId, start: Item, mark: Mark) {
        let facts = self.graph[file].facts();
        let mut pending = vec![(start, mark)];
        while let Some((item, mark)) = pending.pop() {
            let followed = &mut self.visit(file).followed;
            if followed.get(&item).is_some_and(|&type_only| !type_only || mark.type_only) {
                continue;
            }
            followed.insert(item, mark.type_only);
            if item != start {
                self.taint_exports_of(wave, file, item, &[], mark);
            }
            for used in facts.uses_of(item) {
                let mark = Mark { type_only: mark.type_only || used.type_only, ..mark };
                match used.owner {
                    Some(owner) => pending.push((Item::Declaration(owner), mark)),
                    None if mark.type_only => {}
                    // Top-level code can change anything that the file gives out.
                    None => self.taint(wave, file, Access::WHOLE, mark),
                }
            }
        }
    }

    pub(super) fn exported_as(&mut self, file: FileId, item: Item) -> Option<&'g str> {
        let exports = &self.visit(file).exports;
        Some(exports[exports.binary_search_by_key(&item, |(target, ..)| *target).ok()?].1)
    }

    /// Returns whether `item` is exported for every file to use.
    pub(super) fn taint_exports_of(
        &mut self,
        wave: usize,
        file: FileId,
        item: Item,
        members: &[&str],
        mark: Mark,
    ) -> bool {
        self.extend(wave, file, Some(item), mark);
        let (mut at, mut is_public) = (self.visit(file).exports.partition_point(|(target, ..)| *target < item), false);
        while let Some(&(_, name, private)) = self.visit(file).exports.get(at).filter(|(target, ..)| *target == item) {
            self.taint_export(wave, file, name, members, mark);
            (at, is_public) = (at + 1, is_public || !private);
        }
        is_public
    }

    /// A method is called without being named, so whatever affects it affects its type. `None` is all of the file.
    pub(super) fn extend(&mut self, wave: usize, file: FileId, item: Option<Item>, mark: Mark) {
        let declaration = match item {
            Some(Item::Binding(_)) => return,
            Some(Item::Declaration(index)) => Some(index),
            None => None,
        };
        for (home, target) in self.graph.extended_by(file, declaration) {
            let cause = self.cause_apart(wave, mark);
            if self.extended_before.insert((home, target, mark.type_only, cause)) {
                self.extended[wave].push((home, target, mark));
            }
        }
    }

    pub(super) fn taint_extended(&mut self) {
        while let Some((home, target, mark)) = self.extended[0].pop() {
            let mark = Mark { trail: self.step(home, Some(mark.trail)), ..mark };
            let declaration = target.map(|index| &self.graph[home].facts().declarations[index as usize]);
            self.affect(
                home,
                self.depth + 1,
                declaration.map(|it| it.line),
                declaration.map(|it| it.name.clone()),
                mark,
            );
            match target.map(Item::Declaration) {
                Some(item) => {
                    self.taint_exports_of(0, home, item, &[], mark);
                    self.follow(1, home, item, mark);
                }
                None => self.taint(0, home, Access::WHOLE, mark),
            }
        }
    }

    /// At depth 1 each cause travels apart, so that each has its own list of users.
    fn cause_apart(&mut self, wave: usize, mark: Mark) -> Option<u32> {
        let is_direct = self.depth == 0 && wave == 0;
        self.has_merged_causes |= is_direct && mark.cause > 0 && self.tainted.len() > self.budget;
        (is_direct && !self.has_merged_causes).then_some(mark.cause)
    }

    pub(super) fn taint_export(&mut self, wave: usize, file: FileId, name: &str, members: &[&str], mark: Mark) {
        let name = (name != WHOLE_EXPORT).then_some(name);
        let access = Access::WHOLE.then(name.into_iter().chain(members.iter().copied()));
        let (node, facts) = (&self.graph[file], self.graph[file].facts());
        if node.language.is_some() {
            let is_inline_test = name.is_some_and(|name| name.starts_with("tests::") || name.starts_with("test::"));
            let is_first = is_inline_test
                && node.holds_tests()
                && !std::mem::replace(&mut self.visit(file).has_tainted_tests, true);
            self.tests_found += usize::from(is_first);
        } else if facts.surface != Surface::Declared && !access.is_whole() && facts.export("default").is_none() {
            // To an ES module, all of `module.exports` is also the default export.
            self.taint(wave, file, Access::named("default").then(access.names()), mark);
        }
        self.taint(wave, file, access, mark);
    }

    pub(super) fn taint(&mut self, wave: usize, file: FileId, access: Access, mark: Mark) {
        let cause = self.cause_apart(wave, mark);
        if self.tainted.insert((file, access.clone(), mark.type_only, cause)) {
            if access.is_whole() {
                self.extend(wave, file, None, mark);
            }
            self.waves[wave].entry(file).or_default().push((access, mark));
        }
    }
}

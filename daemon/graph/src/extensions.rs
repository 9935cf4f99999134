//! Finds the types and headers that a file adds code to.
//!
//! Such code is used without being imported: a method through its type, and a C function through its header.

use nexus_syntax::{Item, Linking};

use crate::testing::Role;
use crate::{File, FileId, Graph, paths};

impl File {
    pub(crate) fn may_extend(&self) -> bool {
        self.language.is_some_and(|language| language.linking == Linking::Paths || !self.facts().extensions.is_empty())
    }
}

impl Graph {
    /// Returns the files and types that one declaration of a file extends, or that any does if `declaration` is `None`.
    /// A result without a type stands for its whole file.
    pub(crate) fn extended_by(&self, id: FileId, declaration: Option<u32>) -> Vec<(FileId, Option<u32>)> {
        let file = &self[id];
        let Some(language) = file.language.filter(|_| file.may_extend()) else { return Vec::new() };
        let mut extended = Vec::new();
        if language.linking == Linking::Paths {
            let is_header =
                |file: &File| file.path.rsplit('.').next().is_some_and(|extension| extension.starts_with('h'));
            let is_own = |&header: &FileId| {
                is_header(&self[header]) && paths::short_name(&self[header].path) == paths::short_name(&file.path)
            };
            extended.extend(
                self.imported(id).filter(|imported| !is_header(file) && is_own(imported)).map(|header| (header, None)),
            );
        }
        let all = &file.facts().extensions[..];
        let own = declaration.map_or(all, |index| {
            &all[all.partition_point(|extension| extension.0 < index)
                ..all.partition_point(|extension| extension.0 <= index)]
        });
        for candidates in own.chunk_by(|a, b| a.0 == b.0) {
            let homes = candidates.iter().map(|&(_, item)| self.declarations_behind(id, item));
            extended.extend(homes.into_iter().find(|homes| !homes.is_empty()).into_iter().flatten());
        }
        // A method that a test adds to a type is not part of the program.
        extended.retain(|&(home, _)| {
            (declaration.is_some() || home != id) && (file.role == Role::Code || self[home].role != Role::Code)
        });
        extended.sort_unstable_by_key(|&(home, target)| (&self[home].path, target));
        extended.dedup();
        extended
    }

    fn declarations_behind(&self, id: FileId, item: Item) -> Vec<(FileId, Option<u32>)> {
        let binding = match item {
            Item::Declaration(index) => return vec![(id, Some(index))],
            Item::Binding(index) => &self[id].facts().bindings[index as usize],
        };
        let sources = self[id].link(binding.import).sources(&binding.access);
        sources
            .filter_map(|(home, taken)| Some((home, Some(self[home].facts().declaration(taken.first()?)?))))
            .collect()
    }
}

//! The calls that no longer fit their function, and the uses of a member that can no longer be seen.

use nexus_syntax::Item;
use nexus_syntax::model::{Expr, Reference, SymbolKind};
use rustc_hash::FxHashSet;

use super::{Search, Suspect, is_typed};
use crate::check::Lack;
use crate::members::faults::Fit;
use crate::{File, FileId};

impl Search<'_> {
    pub(super) fn uses_of_the_hidden(&self) -> Vec<Suspect> {
        let (graph, mut suspects) = (self.graph, Vec::new());
        for (name, file) in
            self.reshaped.hidden.iter().flat_map(|name| self.spelling(name).map(move |file| (name, file)))
        {
            for reference in graph[file].facts().model.references_named(name) {
                if let Fit::Hidden(member) = self.members.fit(file, reference)
                    && !self.is_quoted(file, reference)
                {
                    let (home, declared) = (&graph[member.file], &graph[member.file].facts().model);
                    let lack = Lack::Visibility(home.path.clone());
                    suspects.push(self.suspect(file, reference, declared.full_name(member.symbol), lack));
                }
            }
        }
        suspects
    }

    /// TypeScript lets any code write `cart["items"]`.
    fn is_quoted(&self, file: FileId, reference: &Reference) -> bool {
        let bytes = self.later.read(&self.graph[file].path).unwrap_or_default();
        let text = nexus_syntax::decode(&bytes);
        let line = text.lines().nth(reference.line as usize - 1).unwrap_or_default();
        matches!(line.chars().take(reference.column as usize - 1).last(), Some('"' | '\''))
    }

    pub(super) fn misfits(&self) -> Vec<Suspect> {
        let graph = self.graph;
        let homes = self.reshaped.renameable.iter().filter_map(|path| graph.find(path));
        let near = graph.in_order(homes.flat_map(|home| graph.importers(home).chain([home])));
        let mut names: FxHashSet<_> = self.reshaped.callables.keys().copied().collect();
        for facts in near.iter().map(|&file| graph[file].facts()) {
            let model = &facts.model;
            // A subclass has the constructor of its base, and an import may give a function another name.
            let heirs = model
                .symbols()
                .filter(|&id| model[id].kind == SymbolKind::Class && !model[model[id].supertypes].is_empty());
            names.extend(heirs.map(|id| model.name(model[id].name)));
            let is_renamed = |reference: &&Reference| {
                let Expr::Call(callee, _) = model[reference.expr] else { return false };
                let Expr::Item { item: Item::Binding(index), name, .. } = model[callee] else { return false };
                let binding = &facts.bindings[index as usize];
                let specifier = &facts.imports[binding.import as usize].specifier;
                binding.access.names().last().unwrap_or(crate::blast::places::last_name(specifier)) != model.name(name)
            };
            names.extend(model.references().iter().filter(is_renamed).map(|it| model.name(it.name)));
        }
        let mut suspects = Vec::new();
        for (name, file) in names.into_iter().flat_map(|name| self.spelling(name).map(move |file| (name, file))) {
            let model = &graph[file].facts().model;
            let calls = model.references_named(name).iter().filter(|it| matches!(model[it.expr], Expr::Call(..)));
            for call in calls.filter(|_| counts_arguments(&graph[file])) {
                let Fit::Misfit { callee, mismatch } = self.members.fit(file, call) else { continue };
                let (home, declared) = (&graph[callee.file], &graph[callee.file].facts().model);
                if counts_arguments(home) && self.reshaped.has_callable(&home.path, declared, callee.symbol) {
                    let lack = Lack::Arguments(mismatch, home.path.clone());
                    suspects.push(self.suspect(file, call, declared.full_name(callee.symbol), lack));
                }
            }
        }
        suspects
    }
}

/// JavaScript takes any number.
fn counts_arguments(file: &File) -> bool {
    file.language.is_some() || is_typed(file)
}

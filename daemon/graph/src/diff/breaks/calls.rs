//! Finds the calls whose arguments no longer fit, and the uses of members that are no longer visible.

use nexus_syntax::Item;
use nexus_syntax::model::{Expr, Reference, SymbolKind};
use rustc_hash::FxHashSet;

use super::{Candidate, Search, is_type_checked};
use crate::check::Lack;
use crate::members::validity::Validity;
use crate::{File, FileId};

impl Search<'_> {
    pub(super) fn uses_of_hidden_members(&self) -> Vec<Candidate> {
        let (graph, mut candidates) = (self.graph, Vec::new());
        for (name, file) in
            self.api_changes.hidden.iter().flat_map(|name| self.files_mentioning(name).map(move |file| (name, file)))
        {
            for reference in graph[file].facts().model.references_named(name) {
                if let Validity::Hidden(member) = self.members.check_reference(file, reference)
                    && !self.is_quoted(file, reference)
                {
                    let (declaring_file, declared) = (&graph[member.file], &graph[member.file].facts().model);
                    let lack = Lack::Visibility(declaring_file.path.clone());
                    candidates.push(self.candidate(file, reference, declared.full_name(member.symbol), lack));
                }
            }
        }
        candidates
    }

    /// Whether the member's name is in quotes. TypeScript allows `cart["items"]` even if `items` is private.
    fn is_quoted(&self, file: FileId, reference: &Reference) -> bool {
        let bytes = self.after_files.read(&self.graph[file].path).unwrap_or_default();
        let text = nexus_syntax::decode(&bytes);
        let line = text.lines().nth(reference.line as usize - 1).unwrap_or_default();
        matches!(line.chars().take(reference.column as usize - 1).last(), Some('"' | '\''))
    }

    pub(super) fn mismatched_calls(&self) -> Vec<Candidate> {
        let graph = self.graph;
        let declaring_files = self.api_changes.importable_callables.iter().filter_map(|path| graph.find(path));
        let near = graph.in_order(
            declaring_files.flat_map(|declaring_file| graph.importers(declaring_file).chain([declaring_file])),
        );
        let mut names: FxHashSet<_> = self.api_changes.callables.keys().copied().collect();
        for facts in near.iter().map(|&file| graph[file].facts()) {
            let model = &facts.model;
            // A changed function can be called under other names: as a subclass's constructor, or through a renamed
            // import.
            let subtypes = model
                .symbols()
                .filter(|&id| model[id].kind == SymbolKind::Class && !model[model[id].supertypes].is_empty());
            names.extend(subtypes.map(|id| model.name(model[id].name)));
            let is_renamed = |reference: &&Reference| {
                let Expr::Call(callee, _) = model[reference.expr] else { return false };
                let Expr::Item { item: Item::Binding(index), name, .. } = model[callee] else { return false };
                let binding = &facts.bindings[index as usize];
                let specifier = &facts.imports[binding.import as usize].specifier;
                binding.access.names().last().unwrap_or(crate::blast::places::last_name(specifier)) != model.name(name)
            };
            names.extend(model.references().iter().filter(is_renamed).map(|reference| model.name(reference.name)));
        }
        let mut candidates = Vec::new();
        for (name, file) in names.into_iter().flat_map(|name| self.files_mentioning(name).map(move |file| (name, file)))
        {
            let model = &graph[file].facts().model;
            let calls =
                model.references_named(name).iter().filter(|reference| matches!(model[reference.expr], Expr::Call(..)));
            for call in calls.filter(|_| checks_argument_count(&graph[file])) {
                let Validity::ArgumentMismatch { callee, mismatch } = self.members.check_reference(file, call) else {
                    continue;
                };
                let (declaring_file, declared) = (&graph[callee.file], &graph[callee.file].facts().model);
                if checks_argument_count(declaring_file)
                    && self.api_changes.has_callable(&declaring_file.path, declared, callee.symbol)
                {
                    let lack = Lack::Arguments(mismatch, declaring_file.path.clone());
                    candidates.push(self.candidate(file, call, declared.full_name(callee.symbol), lack));
                }
            }
        }
        candidates
    }
}

/// Whether the file's language rejects a wrong number of arguments. Plain JavaScript does not.
fn checks_argument_count(file: &File) -> bool {
    file.language.is_some() || is_type_checked(file)
}

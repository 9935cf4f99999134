//! Resolves what Rust code uses without a path: macros in textual scope, and traits whose methods are called.

use nexus_syntax::{Access, DeclarationKind, Import};
use rustc_hash::FxHashSet;

use super::resolution::{Found, Resolution};
use super::tree::Module;
use super::{Resolver, is_extern_crate};
use crate::languages::search::{Provided, Search, provided};
use crate::link::Parts;
use crate::{File, FileId, Link};

/// Scopes for provider keys. The leading NUL keeps them apart from real paths.
const MACRO: &str = "\0macro";
const METHOD: &str = "\0method";

/// The most files that are tried when many traits have a method of the same name.
const MAX_TRAITS: usize = 32;

fn last_name(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or_default()
}

pub(super) fn provided_by(file: &File) -> impl Iterator<Item = Provided> {
    let facts = file.facts();
    let macros = facts.declarations.iter().filter(|declaration| declaration.kind == DeclarationKind::Macro);
    let members =
        facts.language_facts().members.iter().map(|(name, owner)| (name, &facts.declarations[*owner as usize]));
    let methods = members.filter(|(_, owner)| owner.kind == DeclarationKind::Interface);
    let methods = methods.map(|(name, owner)| provided(METHOD, name, &owner.name));
    macros.map(|declaration| provided(MACRO, last_name(&declaration.name), &declaration.name)).chain(methods)
}

impl<'g> Resolver<'g> {
    /// Links a method call to the traits in other files that are in scope and have that method. Without types, this is
    /// a guess.
    pub(super) fn traits_with_method(&mut self, search: &mut Search<'g>, method: &'g Import) -> Link {
        let from = Module { file: search.id, inner: search.file.facts().namespace(method.namespace) };
        let (mut parts, mut files) = (Parts::default(), search.providers(METHOD, &method.specifier).to_vec());
        if files.len() > MAX_TRAITS {
            files = search.nearest(files.into_iter());
        }
        for file in files.into_iter().filter(|&file| file != from.file).take(MAX_TRAITS) {
            for owner in search.owners_of(file, &method.specifier).collect::<Vec<_>>() {
                let in_scope =
                    self.lookup(search, from, from, last_name(&owner.name), false, &mut FxHashSet::default());
                if in_scope.found.contains(&Found::Item(file, &owner.name, DeclarationKind::Interface)) {
                    parts.add(file, Access::named(&owner.name), true);
                }
            }
        }
        Some(Link::from(parts).guessed(true)).filter(|link| !link.files().is_empty()).unwrap_or(Link::Nothing)
    }

    /// Finds the macros called `name` in the crate of `file`. With `is_bare`, it finds those in textual scope,
    /// including macros from an `extern crate`.
    pub(super) fn macros(
        &mut self,
        search: &mut Search<'g>,
        file: FileId,
        name: &str,
        is_bare: bool,
    ) -> Resolution<'g> {
        let (graph, declaring) = (search.graph, search.providers(MACRO, name));
        if declaring.is_empty() {
            return Resolution::open();
        }
        let own = self.tree.root(search, file).0;
        let mut roots = vec![own];
        for import in Self::facts(search, own).imports.iter().filter(|import| is_bare && is_extern_crate(import)) {
            let found =
                self.statement(search, own, import).map(|resolution| resolution.found.clone()).unwrap_or_default();
            for found in found {
                if let Found::Module(module) = found {
                    roots.push(module.file);
                }
            }
        }
        let above: Vec<_> = self.tree.lineage(search, Module::of(file)).iter().map(|module| module.file).collect();
        let is_in_scope = |&id: &FileId| {
            let root = self.tree.root(search, id).0;
            roots.contains(&root)
                && (!is_bare || root != own || above.contains(&id) || self.tree.shares_macros(search, id))
        };
        let in_scope: Vec<_> = declaring.iter().copied().filter(is_in_scope).collect();
        // A macro in the file itself shadows the others.
        let files = if in_scope.contains(&file) && is_bare { vec![file] } else { search.nearest(in_scope.into_iter()) };
        let item = |id: FileId| {
            let mut macros =
                graph[id].facts().declarations.iter().filter(|declaration| declaration.kind == DeclarationKind::Macro);
            Some(Found::Item(
                id,
                &macros.find(|declaration| last_name(&declaration.name) == name)?.name,
                DeclarationKind::Macro,
            ))
        };
        Resolution { is_open: true, has_other_source: true, ..Resolution::of(files.into_iter().filter_map(item)) }
    }
}

//! What code reaches by no path: a macro by where it is written, and a trait by calling its method.

use nexus_syntax::{Access, DeclarationKind, Import};
use rustc_hash::FxHashSet;

use super::meaning::{Found, Meaning};
use super::tree::Module;
use super::{Resolver, is_extern_crate};
use crate::languages::search::{Provided, Search, provided};
use crate::link::Parts;
use crate::{File, FileId, Link};

/// Keys that no path can be.
const MACRO: &str = "\0macro";
const METHOD: &str = "\0method";

/// How many files with a trait that has a method of one name are tried.
const MAX_TRAITS: usize = 32;

fn last_name(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or_default()
}

pub(super) fn provided_by(file: &File) -> impl Iterator<Item = Provided> {
    let facts = file.facts();
    let macros = facts.declarations.iter().filter(|it| it.kind == DeclarationKind::Macro);
    let members = facts.extras().members.iter().map(|(name, owner)| (name, &facts.declarations[*owner as usize]));
    let methods = members.filter(|(_, owner)| owner.kind == DeclarationKind::Interface);
    let methods = methods.map(|(name, owner)| provided(METHOD, name, &owner.name));
    macros.map(|it| provided(MACRO, last_name(&it.name), &it.name)).chain(methods)
}

impl<'g> Resolver<'g> {
    /// The traits of other files that are in sight and have the method. Without types, that is a guess.
    pub(super) fn traits_with(&mut self, search: &mut Search<'g>, method: &'g Import) -> Link {
        let from = Module { file: search.id, inner: search.file.facts().namespace(method.namespace) };
        let (mut parts, mut files) = (Parts::default(), search.providers(METHOD, &method.specifier).to_vec());
        if files.len() > MAX_TRAITS {
            files = search.nearest(files.into_iter());
        }
        for file in files.into_iter().filter(|&file| file != from.file).take(MAX_TRAITS) {
            for owner in search.owners_of(file, &method.specifier).collect::<Vec<_>>() {
                let in_sight =
                    self.lookup(search, from, from, last_name(&owner.name), false, &mut FxHashSet::default());
                if in_sight.found.contains(&Found::Item(file, &owner.name, DeclarationKind::Interface)) {
                    parts.add(file, Access::named(&owner.name), true);
                }
            }
        }
        Some(Link::from(parts).guessed(true)).filter(|link| !link.files().is_empty()).unwrap_or(Link::Nothing)
    }

    /// The macros of a name in the crate of `file`. A bare name means those in sight, from `extern crate` too.
    pub(super) fn macros(&mut self, search: &mut Search<'g>, file: FileId, name: &str, is_bare: bool) -> Meaning<'g> {
        let (graph, declaring) = (search.graph, search.providers(MACRO, name));
        if declaring.is_empty() {
            return Meaning::open();
        }
        let own = self.tree.root(search, file).0;
        let mut roots = vec![own];
        for import in Self::facts(search, own).imports.iter().filter(|it| is_bare && is_extern_crate(it)) {
            let found = self.statement(search, own, import).map(|meaning| meaning.found.clone()).unwrap_or_default();
            roots.extend(
                found.into_iter().filter_map(|it| if let Found::Module(it) = it { Some(it.file) } else { None }),
            );
        }
        let above: Vec<_> = self.tree.lineage(search, Module::of(file)).iter().map(|module| module.file).collect();
        let is_in_sight = |&id: &FileId| {
            let root = self.tree.root(search, id).0;
            roots.contains(&root)
                && (!is_bare || root != own || above.contains(&id) || self.tree.shares_macros(search, id))
        };
        let in_sight: Vec<_> = declaring.iter().copied().filter(is_in_sight).collect();
        // One in the file itself hides the others.
        let files = if in_sight.contains(&file) && is_bare { vec![file] } else { search.nearest(in_sight.into_iter()) };
        let item = |id: FileId| {
            let mut macros = graph[id].facts().declarations.iter().filter(|it| it.kind == DeclarationKind::Macro);
            Some(Found::Item(id, &macros.find(|it| last_name(&it.name) == name)?.name, DeclarationKind::Macro))
        };
        Meaning { is_open: true, has_other_source: true, ..Meaning::of(files.into_iter().filter_map(item)) }
    }
}

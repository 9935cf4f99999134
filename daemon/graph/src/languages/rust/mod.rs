//! Follows a Rust path through the module tree, `use` statements and globs, to the item that it names.

mod lookup;
mod meaning;
mod package;
mod tree;
mod unnamed;

use std::rc::Rc;

use nexus_syntax::{Access, DeclarationKind, Facts, Import, ImportKind, Item};
use rustc_hash::{FxHashMap, FxHashSet};

use self::meaning::{Found, Meaning};
pub(super) use self::package::{Package, Placed};
use self::tree::Module;
pub(super) use self::tree::Tree;
use super::Resolve;
use super::search::{Provided, Search, provided};
use crate::link::Parts;
use crate::{File, FileId, Link, paths};

/// A key that no path can be.
const SURFACE: &str = "\0rust";

/// How many `use` statements may lead one to the next.
const MAX_HOPS: usize = 48;

pub(super) fn provided_by(file: &File) -> Vec<Provided> {
    let facts = file.facts();
    let statement = |import: &Import| {
        (import.specifier.clone(), import.kind, import.private, import.is_nested, facts.namespace(import.namespace))
    };
    let exports = facts.exports.iter().map(|export| match export.target {
        Item::Declaration(at) => {
            (&export.name, export.private, export.confined, Ok(facts.declarations[at as usize].kind as u8))
        }
        Item::Binding(at) => {
            (&export.name, export.private, export.confined, Err(statement(&facts.imports[at as usize])))
        }
    });
    // No path ends in a method, so adding one relinks nothing.
    let is_named = |kind: &Result<u8, _>| {
        ![DeclarationKind::Method, DeclarationKind::Extension].iter().any(|it| *kind == Ok(*it as u8))
    };
    let exports: Vec<_> = exports.filter(|(.., kind)| is_named(kind)).collect();
    let globs: Vec<_> = facts.imports.iter().filter(|it| it.kind == ImportKind::Star).map(statement).collect();
    let surface = provided(SURFACE, &file.path, (exports, globs, facts.surface as u8));
    unnamed::provided_by(file).chain(tree::provided_by(file)).chain([surface]).collect()
}

#[derive(Default)]
pub(super) struct Resolver<'g> {
    tree: Tree<'g>,
    /// What each statement means; `None` while that is being worked out. Files of equal content share their facts.
    statements: FxHashMap<(FileId, *const Import), Option<Rc<Meaning<'g>>>>,
    hops: usize,
    /// The globs of each module, for the files whose globs have been read.
    globs: FxHashMap<Module<'g>, Rc<[&'g Import]>>,
    read_globs: FxHashSet<FileId>,
    lookups: usize,
}

impl<'g> Resolver<'g> {
    fn facts(search: &mut Search<'g>, file: FileId) -> &'g Facts {
        search.providers(SURFACE, &search.graph[file].path);
        search.graph[file].facts()
    }

    /// `None` for a statement that leads back to itself.
    fn statement(&mut self, search: &mut Search<'g>, file: FileId, import: &'g Import) -> Option<Rc<Meaning<'g>>> {
        let key = (file, std::ptr::from_ref(import));
        if let Some(known) = self.statements.get(&key) {
            return known.clone();
        }
        if self.hops == MAX_HOPS {
            return Some(Rc::new(Meaning::open()));
        }
        self.statements.insert(key, None);
        self.hops += 1;
        let meaning = Rc::new(match import.kind {
            ImportKind::Submodule => {
                let child = Tree::child(search, file, import);
                Meaning { is_open: child.is_none(), ..Meaning::of(child.map(Module::of).map(Found::Module)) }
            }
            _ => self.path(
                search,
                Module { file, inner: search.graph[file].facts().namespace(import.namespace) },
                import,
            ),
        });
        self.hops -= 1;
        self.statements.insert(key, Some(Rc::clone(&meaning)));
        Some(meaning)
    }

    fn path(&mut self, search: &mut Search<'g>, from: Module<'g>, import: &'g Import) -> Meaning<'g> {
        let names: Vec<_> = import.specifier.trim_end_matches('!').split("::").collect();
        let (is_global, names) = if names[0].is_empty() { (true, &names[1..]) } else { (false, &names[..]) };
        let goes_on = |at: usize| at + 1 < names.len() || import.kind == ImportKind::Star;
        let Some(&first) = names.first() else { return Meaning::open() };
        let mut meaning = match first {
            "crate" | "$crate" => Meaning::of([Found::Module(Module::of(self.tree.root(search, from.file).0))]),
            "self" | "super" => self.step(search, from, from, first, true),
            _ if is_global => self.outer_name(search, from, first),
            _ => {
                let near = self.step(search, from, from, first, goes_on(0));
                match near.found.is_empty() {
                    true if import.specifier.ends_with('!') => self.macros(search, from.file, first, true),
                    true if goes_on(0) || import.kind != ImportKind::Mention => {
                        let outer = self.outer_name(search, from, first);
                        Meaning { has_other_source: outer.has_other_source || near.has_other_source, ..outer }
                    }
                    _ => Meaning { is_lacking: false, ..near },
                }
            }
        };
        let is_foreign = meaning.is_other_crate;
        for (at, name) in names.iter().enumerate().skip(1) {
            // What follows a type is its member.
            if meaning.found.is_empty() || meaning.has_item() {
                meaning.inaccessible = meaning
                    .inaccessible
                    .or_else(|| import.kind.is_stated().then(|| missing_variant(search, &meaning.found, name))?);
                break;
            }
            let Meaning { is_open, has_other_source, inaccessible, .. } = meaning;
            let mut next = Meaning { is_open, has_other_source, inaccessible, ..Meaning::default() };
            for found in std::mem::take(&mut meaning.found) {
                let Found::Module(module) = found else { continue };
                let further = self.step(search, from, module, name, goes_on(at));
                next.inaccessible =
                    next.inaccessible.or(further.inaccessible).or(further.confined.filter(|_| is_foreign));
                next.merge(&further);
            }
            meaning = Meaning { is_lacking: true, ..next };
        }
        meaning
    }

    fn step(
        &mut self,
        search: &mut Search<'g>,
        from: Module<'g>,
        module: Module<'g>,
        name: &'g str,
        goes_on: bool,
    ) -> Meaning<'g> {
        match name {
            "self" => Meaning::of([Found::Module(module)]),
            "super" => {
                self.tree.parent(search, module).map_or_else(Meaning::open, |it| Meaning::of([Found::Module(it)]))
            }
            _ => {
                let mut meaning = self.lookup(search, from, module, name, goes_on, &mut FxHashSet::default());
                // `#[macro_export]` puts a macro at the root, wherever it is written.
                if meaning.found.is_empty() && !goes_on && module != from && self.tree.parent(search, module).is_none()
                {
                    meaning.found = self.macros(search, module.file, name, false).found;
                }
                meaning
            }
        }
    }

    /// A crate of the checkout, or what the crate's root makes known everywhere.
    fn outer_name(&mut self, search: &mut Search<'g>, from: Module<'g>, name: &'g str) -> Meaning<'g> {
        let (graph, root) = (search.graph, self.tree.root(search, from.file).0);
        let placed = Placed::around(graph, &graph[root].path);
        if let Some(library) = placed.crate_named(graph, name).and_then(|path| search.find(&path)) {
            return Meaning { is_other_crate: library != root, ..Meaning::of([Found::Module(Module::of(library))]) };
        }
        let facts = Self::facts(search, root);
        let is_crate = |target| matches!(target, Item::Binding(at) if is_extern_crate(&facts.imports[at as usize]));
        if placed.package.is_2015 || facts.exports_named(name).iter().any(|export| is_crate(export.target)) {
            let known = self.step(search, from, Module::of(root), name, false);
            let has_other_source = known.has_other_source || placed.may_depend_on(name);
            return Meaning { is_open: true, has_other_source, ..known };
        }
        Meaning { has_other_source: placed.may_depend_on(name), ..Meaning::open() }
    }
}

/// A variant that none of the enums has, if enums are all that was found.
fn missing_variant<'g>(search: &mut Search<'g>, found: &[Found<'g>], variant: &'g str) -> Option<(&'g str, FileId)> {
    let lacks = |found: &Found| match *found {
        Found::Item(file, name, DeclarationKind::Enum) => {
            search.owners_of(file, variant).all(|it| it.name != name).then_some(file)
        }
        _ => None,
    };
    Some((variant, *found.iter().map(lacks).collect::<Option<Vec<_>>>()?.first()?))
}

/// The programs that Cargo builds for an integration test to start.
fn programs_under_test(search: &mut Search) -> Option<Link> {
    let (graph, file) = (search.graph, search.file);
    let placed = Placed::around(graph, &file.path);
    paths::below(&file.path, &paths::child(placed.dir, "tests"))?;
    let usual: Vec<_> = search.files_below(&paths::child(placed.dir, "src/bin")).collect();
    let listed = placed.listed_paths().filter_map(|path| search.find(&path));
    let is_program = |id: &FileId| matches!(placed.target_at(&graph[*id].path), Some(("bin", _)));
    Link::to_files(graph.in_order(listed.chain(usual).filter(is_program)), true)
}

pub(super) fn is_extern_crate(import: &Import) -> bool {
    import.kind == ImportKind::Named && (import.specifier.starts_with("::") || import.specifier == "crate")
}

impl<'g> Resolve<'g> for Resolver<'g> {
    fn link(&mut self, search: &mut Search<'g>, import: &'g Import) -> Link {
        if import.kind == ImportKind::Implied {
            return programs_under_test(search).unwrap_or(Link::Nothing);
        }
        if import.kind == ImportKind::Method {
            return self.traits_with(search, import);
        }
        let meaning = (import.kind != ImportKind::Everywhere).then(|| self.statement(search, search.id, import));
        let Some(meaning) = meaning.flatten() else { return Link::Nothing };
        let first = import.specifier.trim_start_matches(':').split("::").next().unwrap_or_default();
        if meaning.found.is_empty() {
            return match import.kind {
                ImportKind::Submodule => Link::Unresolved,
                _ if matches!(first, "std" | "core" | "alloc") => Link::Nothing,
                _ if meaning.is_open && meaning.has_other_source => Link::External,
                _ if meaning.is_open => Link::Nothing,
                _ if meaning.is_lacking && import.kind.is_stated() && self.tree.root(search, search.id).1 => {
                    Link::Unresolved
                }
                _ => Link::Nothing,
            };
        }
        // A statement brings in a module and a function of one name, and a use means the function.
        let (mut parts, has_item) = (Parts::default(), meaning.has_item());
        for found in &meaning.found {
            match *found {
                Found::Item(file, name, _) => parts.add(file, Access::named(name), true),
                Found::Module(_) if has_item || import.kind == ImportKind::Mention => {}
                Found::Module(Module { file, inner }) => {
                    let access = if inner.is_empty() { Access::WHOLE } else { Access::named(inner) };
                    parts.add(file, access, import.kind == ImportKind::Submodule);
                }
            }
        }
        for (file, access) in meaning.through.iter().filter(|(file, _)| *file != search.id) {
            parts.add(*file, access.clone(), false);
        }
        // A file that is in no crate yet has no place from which to see.
        let inaccessible = meaning.inaccessible.filter(|_| self.tree.root(search, search.id).1);
        parts.inaccessible = inaccessible.map(|(name, file)| Box::new((name.into(), file)));
        parts.into()
    }
}

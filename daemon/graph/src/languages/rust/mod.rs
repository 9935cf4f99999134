//! Follows a Rust path through the module tree, `use` statements and globs, to the item that it names.

mod lookup;
mod macros_and_traits;
mod package;
mod resolution;
mod tree;

use std::rc::Rc;

use nexus_syntax::{Access, DeclarationKind, Facts, Import, ImportKind, Item};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use self::package::{Package, PackageInDir};
use self::resolution::{Found, Resolution};
use self::tree::Module;
pub(super) use self::tree::Tree;
use super::Resolve;
use super::search::{Provided, Search, provided};
use crate::link::Parts;
use crate::{File, FileId, Link, paths};

/// The scope of the key that covers a file's exports and globs. The leading NUL keeps it apart from real paths.
const SURFACE: &str = "\0rust";

/// The longest chain of `use` statements that is followed.
const MAX_HOPS: usize = 48;

pub(super) fn provided_by(file: &File) -> Vec<Provided> {
    let facts = file.facts();
    let statement = |import: &Import| {
        (import.specifier.clone(), import.kind, import.private, import.is_nested, facts.namespace(import.namespace))
    };
    let exports = facts.exports.iter().map(|export| match export.target {
        Item::Declaration(at) => {
            (&export.name, export.private, export.package_private, Ok(facts.declarations[at as usize].kind as u8))
        }
        Item::Binding(at) => {
            (&export.name, export.private, export.package_private, Err(statement(&facts.imports[at as usize])))
        }
    });
    // Methods and `impl` blocks are left out: no path resolves to them, so adding one need not relink anything.
    let is_named = |kind: &Result<u8, _>| {
        ![DeclarationKind::Method, DeclarationKind::Extension].iter().any(|skipped| *kind == Ok(*skipped as u8))
    };
    let exports: Vec<_> = exports.filter(|(.., kind)| is_named(kind)).collect();
    let globs: Vec<_> = facts.imports.iter().filter(|import| import.kind == ImportKind::Star).map(statement).collect();
    let surface = provided(SURFACE, &file.path, (exports, globs, facts.surface as u8));
    macros_and_traits::provided_by(file).chain(tree::provided_by(file)).chain([surface]).collect()
}

#[derive(Default)]
pub(super) struct Resolver<'g> {
    tree: Tree<'g>,
    /// The result for each statement, or `None` while it is being resolved. The key includes the file, because files
    /// with equal content share their `Import`s.
    statements: FxHashMap<(FileId, *const Import), Option<Rc<Resolution<'g>>>>,
    hops: usize,
    /// The glob imports of each module, for the files in `read_globs`.
    globs: FxHashMap<Module<'g>, Rc<[&'g Import]>>,
    read_globs: FxHashSet<FileId>,
    lookups: usize,
}

impl<'g> Resolver<'g> {
    fn facts(search: &mut Search<'g>, file: FileId) -> &'g Facts {
        search.providers(SURFACE, &search.graph[file].path);
        search.graph[file].facts()
    }

    /// Resolves a `use` or `mod` statement. Returns `None` if it leads back to itself.
    fn statement(&mut self, search: &mut Search<'g>, file: FileId, import: &'g Import) -> Option<Rc<Resolution<'g>>> {
        let key = (file, std::ptr::from_ref(import));
        if let Some(known) = self.statements.get(&key) {
            return known.clone();
        }
        if self.hops == MAX_HOPS {
            return Some(Rc::new(Resolution::open()));
        }
        self.statements.insert(key, None);
        self.hops += 1;
        let resolution = Rc::new(match import.kind {
            ImportKind::Submodule => {
                let child = Tree::child(search, file, import);
                Resolution { is_open: child.is_none(), ..Resolution::of(child.map(Module::of).map(Found::Module)) }
            }
            _ => self.path(
                search,
                Module { file, inner: search.graph[file].facts().namespace(import.namespace) },
                import,
            ),
        });
        self.hops -= 1;
        self.statements.insert(key, Some(Rc::clone(&resolution)));
        Some(resolution)
    }

    fn path(&mut self, search: &mut Search<'g>, from: Module<'g>, import: &'g Import) -> Resolution<'g> {
        let names: Vec<_> = import.specifier.trim_end_matches('!').split("::").collect();
        let (is_global, names) = if names[0].is_empty() { (true, &names[1..]) } else { (false, &names[..]) };
        let has_more_segments = |at: usize| at + 1 < names.len() || import.kind == ImportKind::Star;
        let Some(&first) = names.first() else { return Resolution::open() };
        let mut resolution = match first {
            "crate" | "$crate" => Resolution::of([Found::Module(Module::of(self.tree.root(search, from.file).0))]),
            "self" | "super" => self.step(search, from, from, first, true),
            _ if is_global => self.extern_name(search, from, first),
            _ => {
                let near = self.step(search, from, from, first, has_more_segments(0));
                match near.found.is_empty() {
                    true if import.specifier.ends_with('!') => self.macros(search, from.file, first, true),
                    true if has_more_segments(0) || import.kind != ImportKind::Mention => {
                        let outer = self.extern_name(search, from, first);
                        Resolution { has_other_source: outer.has_other_source || near.has_other_source, ..outer }
                    }
                    _ => Resolution { reached_repo_module: false, ..near },
                }
            }
        };
        let is_in_other_crate = resolution.is_other_crate;
        for (at, name) in names.iter().enumerate().skip(1) {
            // The segments after a type name its members, which are not resolved here.
            if resolution.found.is_empty() || resolution.has_item() {
                resolution.inaccessible = resolution
                    .inaccessible
                    .or_else(|| import.kind.is_stated().then(|| missing_variant(search, &resolution.found, name))?);
                break;
            }
            let Resolution { is_open, has_other_source, inaccessible, .. } = resolution;
            let mut next = Resolution { is_open, has_other_source, inaccessible, ..Resolution::default() };
            for found in std::mem::take(&mut resolution.found) {
                let Found::Module(module) = found else { continue };
                let further = self.step(search, from, module, name, has_more_segments(at));
                next.inaccessible = next
                    .inaccessible
                    .or(further.inaccessible)
                    .or(further.package_private.filter(|_| is_in_other_crate));
                next.merge(&further);
            }
            resolution = Resolution { reached_repo_module: true, ..next };
        }
        resolution
    }

    fn step(
        &mut self,
        search: &mut Search<'g>,
        from: Module<'g>,
        module: Module<'g>,
        name: &'g str,
        has_more_segments: bool,
    ) -> Resolution<'g> {
        match name {
            "self" => Resolution::of([Found::Module(module)]),
            "super" => self
                .tree
                .parent(search, module)
                .map_or_else(Resolution::open, |parent| Resolution::of([Found::Module(parent)])),
            _ => {
                let mut resolution =
                    self.lookup(search, from, module, name, has_more_segments, &mut FxHashSet::default());
                // `#[macro_export]` puts a macro at the crate's root, wherever it is defined.
                if resolution.found.is_empty()
                    && !has_more_segments
                    && module != from
                    && self.tree.parent(search, module).is_none()
                {
                    resolution.found = self.macros(search, module.file, name, false).found;
                }
                resolution
            }
        }
    }

    /// Resolves the first segment of a path as a crate in the repository, or as a name that the crate's root provides
    /// everywhere.
    fn extern_name(&mut self, search: &mut Search<'g>, from: Module<'g>, name: &'g str) -> Resolution<'g> {
        let (graph, root) = (search.graph, self.tree.root(search, from.file).0);
        let located = PackageInDir::around(graph, &graph[root].path);
        if let Some(library) = located.crate_named(graph, name).and_then(|path| search.find(&path)) {
            return Resolution {
                is_other_crate: library != root,
                ..Resolution::of([Found::Module(Module::of(library))])
            };
        }
        let facts = Self::facts(search, root);
        let is_crate = |target| matches!(target, Item::Binding(at) if is_extern_crate(&facts.imports[at as usize]));
        if located.package.is_2015 || facts.exports_named(name).iter().any(|export| is_crate(export.target)) {
            let known = self.step(search, from, Module::of(root), name, false);
            let has_other_source = known.has_other_source || located.may_depend_on(name);
            return Resolution { is_open: true, has_other_source, ..known };
        }
        Resolution { has_other_source: located.may_depend_on(name), ..Resolution::open() }
    }
}

/// If `found` holds only enums and none has `variant`, returns that name and the first enum's file.
fn missing_variant<'g>(search: &mut Search<'g>, found: &[Found<'g>], variant: &'g str) -> Option<(&'g str, FileId)> {
    let lacks = |found: &Found| match *found {
        Found::Item(file, name, DeclarationKind::Enum) => {
            search.owners_of(file, variant).all(|owner| owner.name != name).then_some(file)
        }
        _ => None,
    };
    Some((variant, *found.iter().map(lacks).collect::<Option<Vec<_>>>()?.first()?))
}

/// Links an integration test to its package's binaries, which Cargo builds for the test to run.
fn programs_under_test(search: &mut Search) -> Option<Link> {
    let (graph, file) = (search.graph, search.file);
    let located = PackageInDir::around(graph, &file.path);
    paths::below(&file.path, &paths::child(located.dir, "tests"))?;
    let usual: Vec<_> = search.files_below(&paths::child(located.dir, "src/bin")).collect();
    let listed = located.listed_paths().filter_map(|path| search.find(&path));
    let is_program = |id: &FileId| matches!(located.target_at(&graph[*id].path), Some(("bin", _)));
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
            return self.traits_with_method(search, import);
        }
        let resolution = (import.kind != ImportKind::Everywhere).then(|| self.statement(search, search.id, import));
        let Some(resolution) = resolution.flatten() else { return Link::Nothing };
        let first = import.specifier.trim_start_matches(':').split("::").next().unwrap_or_default();
        if resolution.found.is_empty() {
            return match import.kind {
                ImportKind::Submodule => Link::Unresolved,
                _ if matches!(first, "std" | "core" | "alloc") => Link::Nothing,
                _ if resolution.is_open && resolution.has_other_source => Link::External,
                _ if resolution.is_open => Link::Nothing,
                _ if resolution.reached_repo_module
                    && import.kind.is_stated()
                    && self.tree.root(search, search.id).1 =>
                {
                    Link::Unresolved
                }
                _ => Link::Nothing,
            };
        }
        // If a name is both a module and a function, the code that uses it means the function.
        let (mut parts, has_item) = (Parts::default(), resolution.has_item());
        for found in &resolution.found {
            match *found {
                Found::Item(file, name, _) => parts.add(file, Access::named(name), true),
                Found::Module(_) if has_item || import.kind == ImportKind::Mention => {}
                Found::Module(Module { file, inner }) => {
                    let access = if inner.is_empty() { Access::WHOLE } else { Access::named(inner) };
                    parts.add(file, access, import.kind == ImportKind::Submodule);
                }
            }
        }
        for (file, access) in resolution.reexports.iter().filter(|(file, _)| *file != search.id) {
            parts.add(*file, access.clone(), false);
        }
        // Visibility cannot be judged for a file that is not part of a crate yet.
        let inaccessible = resolution.inaccessible.filter(|_| self.tree.root(search, search.id).1);
        parts.inaccessible = inaccessible.map(|(name, file)| Box::new((name.into(), file)));
        parts.into()
    }
}

//! Follows a Rust path through the module tree, `use` statements and globs, to the item that it names.

mod package;
mod tree;

use std::rc::Rc;

use nexus_syntax::{Access, DeclarationKind, Facts, Import, ImportKind, Item, Surface};
use rustc_hash::FxHashMap;

pub(super) use self::package::{Package, Placed};
use self::tree::Module;
pub(super) use self::tree::Tree;
use super::Resolve;
use super::search::{Provided, Search, provided};
use crate::link::Parts;
use crate::{File, FileId, Link, paths};

/// Keys that no path can be.
const SURFACE: &str = "\0rust";
const MACRO: &str = "\0macro";

/// How many `use` statements may lead one to the next.
const MAX_HOPS: usize = 48;

pub(super) fn provided_by(file: &File) -> Vec<Provided> {
    let facts = file.facts();
    let statement =
        |import: &Import| (import.specifier.clone(), import.kind, import.private, facts.namespace(import.namespace));
    let exports = facts.exports.iter().map(|export| match export.target {
        Item::Declaration(at) => (&export.name, export.private, Ok(facts.declarations[at as usize].kind as u8)),
        Item::Binding(at) => (&export.name, export.private, Err(statement(&facts.imports[at as usize]))),
    });
    // No path ends in a method, so adding one relinks nothing.
    let is_named = |kind: &Result<u8, _>| {
        ![DeclarationKind::Method, DeclarationKind::Extension].iter().any(|it| *kind == Ok(*it as u8))
    };
    let exports: Vec<_> = exports.filter(|(.., kind)| is_named(kind)).collect();
    let globs: Vec<_> = facts.imports.iter().filter(|it| it.kind == ImportKind::Star).map(statement).collect();
    let macros = facts.declarations.iter().filter(|it| it.kind == DeclarationKind::Macro);
    let macros = macros.map(|it| provided(MACRO, it.name.rsplit("::").next().unwrap_or_default(), &it.name));
    let surface = provided(SURFACE, &file.path, (exports, globs, facts.surface as u8));
    macros.chain(tree::provided_by(file)).chain([surface]).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Found<'g> {
    Module(Module<'g>),
    Item(FileId, &'g str, DeclarationKind),
}

/// What a path means. A name can be a module and a function at once, or one thing on each platform.
#[derive(Clone, Default)]
struct Meaning<'g> {
    found: Vec<Found<'g>>,
    /// The files that pass an item on, each with the name that it has there.
    through: Vec<(FileId, Access)>,
    /// If nothing was found: it may be in another crate, or be made by a macro.
    is_open: bool,
    /// If nothing was found: a module of the checkout lacks it.
    is_lacking: bool,
}

impl<'g> Meaning<'g> {
    fn of(found: impl IntoIterator<Item = Found<'g>>) -> Self {
        Self { found: found.into_iter().collect(), ..Self::default() }
    }

    fn open() -> Self {
        Self { is_open: true, ..Self::default() }
    }

    fn merge(&mut self, other: &Self) {
        let new: Vec<_> = other.found.iter().filter(|it| !self.found.contains(it)).copied().collect();
        self.found.extend(new);
        let new: Vec<_> = other.through.iter().filter(|it| !self.through.contains(it)).cloned().collect();
        self.through.extend(new);
        self.is_open |= other.is_open;
    }

    fn has_item(&self) -> bool {
        self.found.iter().any(|found| matches!(found, Found::Item(..)))
    }

    /// Keeps what a longer path can go on from.
    fn containers(mut self) -> Self {
        use DeclarationKind::{Function, Macro, Variable};
        self.found.retain(|found| !matches!(found, Found::Item(.., Function | Macro | Variable)));
        self
    }
}

#[derive(Default)]
pub(super) struct Resolver<'g> {
    tree: Tree<'g>,
    /// What each statement means; `None` while that is being worked out. Files of equal content share their facts.
    statements: FxHashMap<(FileId, *const Import), Option<Rc<Meaning<'g>>>>,
    hops: usize,
}

fn qualified(module: Module, name: &str) -> String {
    if module.inner.is_empty() { name.to_owned() } else { [module.inner, "::", name].concat() }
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
                    true if goes_on(0) || import.kind != ImportKind::Mention => self.outer_name(search, from, first),
                    _ => Meaning { is_lacking: false, ..near },
                }
            }
        };
        for (at, name) in names.iter().enumerate().skip(1) {
            // What follows a type is its member.
            if meaning.found.is_empty() || meaning.has_item() {
                break;
            }
            let mut next = Meaning { is_open: meaning.is_open, ..Meaning::default() };
            for found in std::mem::take(&mut meaning.found) {
                let Found::Module(module) = found else { continue };
                next.merge(&self.step(search, from, module, name, goes_on(at)));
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
        name: &str,
        goes_on: bool,
    ) -> Meaning<'g> {
        match name {
            "self" => Meaning::of([Found::Module(module)]),
            "super" => {
                self.tree.parent(search, module).map_or_else(Meaning::open, |it| Meaning::of([Found::Module(it)]))
            }
            _ => {
                let mut meaning = self.lookup(search, from, module, name, goes_on, &mut Vec::new());
                // `#[macro_export]` puts a macro at the root, wherever it is written.
                if meaning.found.is_empty() && !goes_on && module != from && self.tree.parent(search, module).is_none()
                {
                    meaning.found = self.macros(search, module.file, name, false).found;
                }
                meaning
            }
        }
    }

    /// A name in one module: its own, or else one that a glob brings in. `globbed` lists the modules on the way.
    fn lookup(
        &mut self,
        search: &mut Search<'g>,
        from: Module<'g>,
        module: Module<'g>,
        name: &str,
        goes_on: bool,
        globbed: &mut Vec<Module<'g>>,
    ) -> Meaning<'g> {
        let (facts, full) = (Self::facts(search, module.file), qualified(module, name));
        let is_direct = globbed.is_empty();
        globbed.push(module);
        let sees = |this: &mut Self, search: &mut Search<'g>, private: bool| {
            !private || module == from || this.tree.lineage(search, from).contains(&module)
        };
        let (mut meaning, mut is_named) = (Meaning::default(), false);
        for export in facts.exports_named(&full) {
            if !is_direct && !sees(self, search, export.private) {
                continue;
            }
            match export.target {
                Item::Declaration(at) => meaning.found.push(match facts.declarations[at as usize].kind {
                    DeclarationKind::Namespace => Found::Module(Module { inner: &export.name, ..module }),
                    kind => Found::Item(module.file, &export.name, kind),
                }),
                Item::Binding(at) => {
                    let Some(further) = self.statement(search, module.file, &facts.imports[at as usize]) else {
                        continue;
                    };
                    meaning.merge(&further);
                    meaning.through.extend(further.has_item().then(|| (module.file, Access::named(&full))));
                    // A statement that leads nowhere answers for that itself.
                    is_named |= further.found.is_empty();
                }
            }
        }
        if goes_on {
            meaning = meaning.containers();
        }
        if is_named || !meaning.found.is_empty() && (goes_on || meaning.has_item()) {
            meaning.is_open |= is_named;
            return meaning;
        }
        for glob in
            facts.statements().filter(|it| it.kind == ImportKind::Star && facts.namespace(it.namespace) == module.inner)
        {
            let sources = sees(self, search, glob.private).then(|| self.statement(search, module.file, glob)).flatten();
            let Some(sources) = sources else { continue };
            // The variants of an enum are not listed.
            meaning.is_open |= sources.found.is_empty() || sources.has_item();
            for source in &sources.found {
                if let Found::Module(source) = *source
                    && !globbed.contains(&source)
                {
                    let further = self.lookup(search, from, source, name, goes_on, globbed);
                    meaning.merge(&further);
                    meaning.through.extend(further.has_item().then(|| (module.file, Access::named(&full))));
                }
            }
        }
        // A derive or an attribute names what it makes after what it is on, as `FooBuilder` for `Foo`.
        let is_derived = || {
            facts.declarations.iter().any(|it| {
                it.kind != DeclarationKind::Namespace
                    && full.len() > it.name.len()
                    && name.starts_with(char::is_uppercase)
                    && full.contains(it.name.as_str())
            })
        };
        meaning.is_open = meaning.is_open
            || facts.surface != Surface::Declared
            || meaning.found.is_empty() && module != from && is_derived();
        meaning
    }

    /// A crate of the checkout, or what the crate's root makes known everywhere.
    fn outer_name(&mut self, search: &mut Search<'g>, from: Module<'g>, name: &str) -> Meaning<'g> {
        let (graph, root) = (search.graph, self.tree.root(search, from.file).0);
        let placed = Placed::around(graph, &graph[root].path);
        if let Some(library) = placed.crate_named(graph, name).and_then(|path| search.find(&path)) {
            return Meaning::of([Found::Module(Module::of(library))]);
        }
        let facts = Self::facts(search, root);
        let is_crate = |target| matches!(target, Item::Binding(at) if is_extern_crate(&facts.imports[at as usize]));
        if placed.package.is_2015 || facts.exports_named(name).iter().any(|export| is_crate(export.target)) {
            return Meaning { is_open: true, ..self.step(search, from, Module::of(root), name, false) };
        }
        Meaning::open()
    }

    /// The macros of a name in the crate of `file`. A bare name means those in sight, from `extern crate` too.
    fn macros(&mut self, search: &mut Search<'g>, file: FileId, name: &str, is_bare: bool) -> Meaning<'g> {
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
            Some(Found::Item(
                id,
                &macros.find(|it| it.name.rsplit("::").next() == Some(name))?.name,
                DeclarationKind::Macro,
            ))
        };
        Meaning { is_open: true, ..Meaning::of(files.into_iter().filter_map(item)) }
    }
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

fn is_extern_crate(import: &Import) -> bool {
    import.kind == ImportKind::Named && (import.specifier.starts_with("::") || import.specifier == "crate")
}

impl<'g> Resolve<'g> for Resolver<'g> {
    fn link(&mut self, search: &mut Search<'g>, import: &'g Import) -> Link {
        if import.kind == ImportKind::Implied {
            return programs_under_test(search).unwrap_or(Link::Nothing);
        }
        let meaning = (import.kind != ImportKind::Everywhere).then(|| self.statement(search, search.id, import));
        let Some(meaning) = meaning.flatten() else { return Link::Nothing };
        let first = import.specifier.trim_start_matches(':').split("::").next().unwrap_or_default();
        if meaning.found.is_empty() {
            return match import.kind {
                ImportKind::Submodule => Link::Unresolved,
                _ if matches!(first, "std" | "core" | "alloc") => Link::Nothing,
                _ if meaning.is_open => Link::External,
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
        parts.into()
    }
}

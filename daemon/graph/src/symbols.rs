//! Follows an imported name through any re-exports to its declaration.

use std::cell::RefCell;
use std::rc::Rc;

use nexus_syntax::{Access, Binding, ImportKind, Item, Linking, Surface};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{File, FileId, Graph, Link};

/// What an imported name refers to.
#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    Declaration(FileId, u32),
    Module(FileId),
    /// `module` has no such export. This is not `certain` if the module may have exports that it does not list.
    Missing {
        module: FileId,
        name: String,
        certain: bool,
    },
    /// The name is declared outside the repository, or in a module whose exports cannot be listed.
    Unknown,
}

/// The names that a module re-exports with `export *`.
#[derive(Default)]
struct StarExports<'g> {
    declaring_files: FxHashMap<&'g str, FileId>,
    /// The least reliable export list among the re-exported modules, or `None` if all of them are complete.
    weakest_surface: Option<Surface>,
}

/// One step through a re-export: the module, the imported path, and how many of its names the original importer wrote.
type Hop = (FileId, Access, usize);

/// Only chains of re-exports longer than this are cached. Following a shorter one is faster than a lookup.
const LONG_CHAIN: usize = 8;

/// Resolves imported names. It caches star exports, so it is valid for one state of the graph.
pub struct Symbols<'g> {
    graph: &'g Graph,
    starred: RefCell<FxHashMap<FileId, Rc<StarExports<'g>>>>,
    /// The final origin of each step in a long chain of re-exports.
    ends: RefCell<FxHashMap<Hop, Origin>>,
}

impl<'g> Symbols<'g> {
    pub fn new(graph: &'g Graph) -> Self {
        Self { graph, starred: RefCell::default(), ends: RefCell::default() }
    }

    pub fn origin_of(&self, file: FileId, binding: &Binding) -> Origin {
        let importer = &self.graph[file];
        let kind = importer.facts().imports[binding.import as usize].kind;
        let names_module = kind != ImportKind::Glob;
        let is_excluded_from_star = |module: FileId, name: &str| {
            kind == ImportKind::Star && !self.graph[module].facts().language_facts().star_import_takes(name)
        };
        match importer.source(binding) {
            Some((module, taken)) if *taken == Access::LOAD => Origin::Module(module),
            Some((module, taken))
                if let Some(name) = taken.first().filter(|name| is_excluded_from_star(module, name)) =>
            {
                Origin::Missing { module, name: name.to_owned(), certain: false }
            }
            Some((module, taken)) if names_module => self.origin(module, taken.clone()),
            _ => Origin::Unknown,
        }
    }

    pub fn origin(&self, module: FileId, access: Access) -> Origin {
        let mut hops = Vec::new();
        let origin = self.follow(module, access, &mut hops);
        if hops.len() > LONG_CHAIN {
            self.ends.borrow_mut().extend(hops.into_iter().map(|hop| (hop, origin.clone())));
        }
        origin
    }

    fn follow(&self, mut module: FileId, mut access: Access, hops: &mut Vec<Hop>) -> Origin {
        let mut seen = FxHashSet::default();
        // Counts the names at the end of `access` that the importer wrote itself. Following a re-export can put other
        // names before them. If one of those is missing, the re-export is broken and this import is not.
        let mut own_names = access.names().count();
        loop {
            let Some(name) = access.first() else { return Origin::Module(module) };
            let home = match self.exporting_file(module, name) {
                Ok(home) => home,
                Err(Surface::Assigned) if name == "default" && self.graph[module].language.is_none() => {
                    access = Access::WHOLE.then(access.names().skip(1));
                    continue;
                }
                Err(surface) if surface == Surface::Open || access.names().count() > own_names => {
                    return Origin::Unknown;
                }
                Err(surface) => {
                    return Origin::Missing { module, name: name.to_owned(), certain: surface == Surface::Declared };
                }
            };
            let (file, facts) = (&self.graph[home], self.graph[home].facts());
            let binding = match facts.export(name).map(|export| export.target) {
                Some(Item::Declaration(index)) => return Origin::Declaration(home, index),
                Some(Item::Binding(index)) if seen.insert((home, index)) => &facts.bindings[index as usize],
                _ => return Origin::Unknown,
            };
            let Some((next, taken)) = file.source(binding) else { return Origin::Unknown };
            own_names = own_names.min(access.names().count() - 1);
            (module, access) = (next, taken.then(access.names().skip(1)));
            let hop = (module, access.clone(), own_names);
            if let Some(end) = self.ends.borrow().get(&hop) {
                return end.clone();
            }
            hops.push(hop);
        }
    }

    /// Returns the file whose export table gives `module` this name. If there is none, the error says how complete the
    /// export lists are.
    fn exporting_file(&self, module: FileId, name: &str) -> Result<FileId, Surface> {
        let (facts, own) = (self.graph[module].facts(), surface_of(&self.graph[module]));
        if facts.export(name).is_some() {
            return Ok(module);
        }
        if facts.star_exports.is_empty() || name == "default" && self.graph[module].language.is_none() {
            return Err(own);
        }
        let starred = self.starred(module);
        let surface = if own == Surface::Open { None } else { starred.weakest_surface };
        starred.declaring_files.get(name).copied().ok_or(surface.unwrap_or(own))
    }

    /// Returns every name that `export * from module` re-exports, or `None` if they cannot be listed.
    pub fn star_names(&self, module: FileId) -> Option<Vec<&'g str>> {
        let (facts, starred) = (self.graph[module].facts(), self.starred(module));
        let own = self.graph[module].starrable_names();
        let mut names: Vec<_> = own.chain(starred.declaring_files.keys().copied()).collect();
        names.retain(|name| facts.language_facts().star_import_takes(name));
        names.sort_unstable();
        names.dedup();
        (facts.surface != Surface::Open).then_some(names)
    }

    fn starred(&self, module: FileId) -> Rc<StarExports<'g>> {
        let mut known = self.starred.borrow_mut();
        if let Some(starred) = known.get(&module) {
            return Rc::clone(starred);
        }
        let mut starred = StarExports::default();
        let (mut pending, mut seen) = (vec![module], FxHashSet::from_iter([module]));
        while let Some(id) = pending.pop() {
            let (file, facts) = (&self.graph[id], self.graph[id].facts());
            if id != module {
                starred.note_surface(surface_of(file));
                starred.add(
                    file.starrable_names()
                        .filter(|name| facts.language_facts().star_import_takes(name))
                        .map(|name| (name, id)),
                );
            }
            if let Some(inner) = known.get(&id) {
                inner.weakest_surface.into_iter().for_each(|surface| starred.note_surface(surface));
                starred.add(
                    inner.declaring_files.iter().map(|(&name, &home)| (name, home)).filter(|entry| entry.1 != module),
                );
                continue;
            }
            for &import in facts.star_exports.iter().rev() {
                match file.starred(import) {
                    Some(source) => {
                        if seen.insert(source) {
                            pending.push(source);
                        }
                    }
                    // An external package may export any name, but a lost name is unlikely to have moved there.
                    None if *file.link(import) == Link::External => starred.note_surface(Surface::Assigned),
                    None => starred.note_surface(Surface::Open),
                }
            }
        }
        Rc::clone(known.entry(module).or_insert(Rc::new(starred)))
    }
}

impl File {
    /// Returns the names that a star import takes from this file. In JS/TS that excludes the default export.
    fn starrable_names(&self) -> impl Iterator<Item = &str> {
        let names = self.facts().exports.iter().map(|export| export.name.as_str());
        names.filter(|name| *name != "default" || self.language.is_some())
    }

    /// Whether this is a Python module that may create further names at run time, as with `__getattr__`.
    pub(crate) fn may_generate_names(&self) -> bool {
        self.language.is_some_and(|language| language.linking == Linking::Python)
            && self.facts().surface == Surface::Open
            && self.facts().flaw.is_none()
    }
}

fn surface_of(file: &File) -> Surface {
    if file.may_generate_names() { Surface::Assigned } else { file.facts().surface }
}

impl<'g> StarExports<'g> {
    fn add(&mut self, declaring_files: impl Iterator<Item = (&'g str, FileId)>) {
        declaring_files.for_each(|(name, home)| _ = self.declaring_files.entry(name).or_insert(home));
    }

    fn note_surface(&mut self, surface: Surface) {
        if surface != Surface::Declared && self.weakest_surface != Some(Surface::Open) {
            self.weakest_surface = Some(surface);
        }
    }
}

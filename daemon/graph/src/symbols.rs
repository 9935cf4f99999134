//! Follows an imported name forwards, through any re-exports, to its declaration.

use std::cell::RefCell;
use std::rc::Rc;

use nexus_syntax::{Access, Binding, ImportKind, Item, Surface};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{FileId, Graph, Link};

#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    Declaration(FileId, u32),
    Module(FileId),
    /// `module` has no such export. Where the language does not guarantee its list, that is not certain.
    Missing {
        module: FileId,
        name: String,
        certain: bool,
    },
    /// Outside the repository, or behind something that cannot be listed.
    Unknown,
}

/// What a module passes on with `export *`.
#[derive(Default)]
struct Starred<'g> {
    homes: FxHashMap<&'g str, FileId>,
    /// The least trustworthy surface on the way, if any is less than declared.
    doubt: Option<Surface>,
}

/// Lives for one question, and remembers each barrel that it has opened.
pub struct Symbols<'g> {
    graph: &'g Graph,
    starred: RefCell<FxHashMap<FileId, Rc<Starred<'g>>>>,
}

impl<'g> Symbols<'g> {
    pub fn new(graph: &'g Graph) -> Self {
        Self { graph, starred: RefCell::default() }
    }

    pub fn origin_of(&self, file: FileId, binding: &Binding) -> Origin {
        let importer = &self.graph[file];
        let names_module = importer.facts().imports[binding.import as usize].kind != ImportKind::Glob;
        match importer.source(binding) {
            Some((module, taken)) if *taken == Access::LOAD => Origin::Module(module),
            Some((module, taken)) if names_module => self.origin(module, taken.clone()),
            _ => Origin::Unknown,
        }
    }

    pub fn origin(&self, mut module: FileId, mut access: Access) -> Origin {
        let mut seen = FxHashSet::default();
        // A name that goes missing further along is the fault of the re-export that names it.
        let mut own_names = access.names().count();
        loop {
            let Some(name) = access.first() else { return Origin::Module(module) };
            let home = match self.home_of(module, name) {
                Ok(home) => home,
                Err(Surface::Assigned) if name == "default" => {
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
        }
    }

    /// The file whose own export table gives `module` this name, or else how sure its absence is.
    fn home_of(&self, module: FileId, name: &str) -> Result<FileId, Surface> {
        let facts = self.graph[module].facts();
        if facts.export(name).is_some() {
            return Ok(module);
        }
        if facts.star_exports.is_empty() || name == "default" && self.graph[module].language.is_none() {
            return Err(facts.surface);
        }
        let starred = self.starred(module);
        let surface = if facts.surface == Surface::Open { None } else { starred.doubt };
        starred.homes.get(name).copied().ok_or(surface.unwrap_or(facts.surface))
    }

    /// Every name that `export * from module` passes on, unless they cannot be listed.
    pub fn star_names(&self, module: FileId) -> Option<Vec<&'g str>> {
        let (facts, starred) = (self.graph[module].facts(), self.starred(module));
        let own = facts.exports.iter().map(|export| export.name.as_str()).filter(|name| *name != "default");
        let mut names: Vec<_> = own.chain(starred.homes.keys().copied()).collect();
        names.sort_unstable();
        names.dedup();
        (facts.surface != Surface::Open).then_some(names)
    }

    fn starred(&self, module: FileId) -> Rc<Starred<'g>> {
        let mut known = self.starred.borrow_mut();
        Rc::clone(known.entry(module).or_insert_with(|| {
            let mut starred = Starred::default();
            let mut doubt = |surface| match (surface, starred.doubt) {
                (Surface::Declared, _) | (_, Some(Surface::Open)) => {}
                _ => starred.doubt = Some(surface),
            };
            let (mut pending, mut seen) = (vec![module], FxHashSet::from_iter([module]));
            while let Some(id) = pending.pop() {
                let (file, facts) = (&self.graph[id], self.graph[id].facts());
                if id != module {
                    doubt(facts.surface);
                    for export in facts.exports.iter().filter(|export| export.name != "default") {
                        starred.homes.entry(&export.name).or_insert(id);
                    }
                }
                for &import in facts.star_exports.iter().rev() {
                    match file.starred(import) {
                        Some(source) => pending.extend(seen.insert(source).then_some(source)),
                        // An outside package may have any name, but is not where one of ours went.
                        None if *file.link(import) == Link::External => doubt(Surface::Assigned),
                        None => doubt(Surface::Open),
                    }
                }
            }
            Rc::new(starred)
        }))
    }
}

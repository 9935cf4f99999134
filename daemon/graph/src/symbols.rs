//! Follows an imported name forwards, through any re-exports, to its declaration.

use std::cell::RefCell;
use std::rc::Rc;

use nexus_syntax::{Access, Binding, ImportKind, Item, Linking, Surface};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{File, FileId, Graph, Link};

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

/// A module, what is taken from it, and how many of those names the first importer wrote itself.
type Hop = (FileId, Access, usize);

/// Shorter chains are followed again sooner than they are looked up.
const LONG_CHAIN: usize = 8;

/// Lives for one question, and remembers each barrel that it has opened.
pub struct Symbols<'g> {
    graph: &'g Graph,
    starred: RefCell<FxHashMap<FileId, Rc<Starred<'g>>>>,
    /// Where each step of a long chain of re-exports ends.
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
        let is_kept_back =
            |module: FileId, name: &str| kind == ImportKind::Star && !self.graph[module].facts().extras().stars(name);
        match importer.source(binding) {
            Some((module, taken)) if *taken == Access::LOAD => Origin::Module(module),
            Some((module, taken)) if let Some(name) = taken.first().filter(|it| is_kept_back(module, it)) => {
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
        // A name that goes missing further along is the fault of the re-export that names it.
        let mut own_names = access.names().count();
        loop {
            let Some(name) = access.first() else { return Origin::Module(module) };
            let home = match self.home_of(module, name) {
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

    /// The file whose own export table gives `module` this name, or else how sure its absence is.
    fn home_of(&self, module: FileId, name: &str) -> Result<FileId, Surface> {
        let (facts, own) = (self.graph[module].facts(), surface_of(&self.graph[module]));
        if facts.export(name).is_some() {
            return Ok(module);
        }
        if facts.star_exports.is_empty() || name == "default" && self.graph[module].language.is_none() {
            return Err(own);
        }
        let starred = self.starred(module);
        let surface = if own == Surface::Open { None } else { starred.doubt };
        starred.homes.get(name).copied().ok_or(surface.unwrap_or(own))
    }

    /// Every name that `export * from module` passes on, unless they cannot be listed.
    pub fn star_names(&self, module: FileId) -> Option<Vec<&'g str>> {
        let (facts, starred) = (self.graph[module].facts(), self.starred(module));
        let own = self.graph[module].starrable_names();
        let mut names: Vec<_> = own.chain(starred.homes.keys().copied()).collect();
        names.retain(|name| facts.extras().stars(name));
        names.sort_unstable();
        names.dedup();
        (facts.surface != Surface::Open).then_some(names)
    }

    fn starred(&self, module: FileId) -> Rc<Starred<'g>> {
        let mut known = self.starred.borrow_mut();
        if let Some(starred) = known.get(&module) {
            return Rc::clone(starred);
        }
        let mut starred = Starred::default();
        let (mut pending, mut seen) = (vec![module], FxHashSet::from_iter([module]));
        while let Some(id) = pending.pop() {
            let (file, facts) = (&self.graph[id], self.graph[id].facts());
            if id != module {
                starred.doubt(surface_of(file));
                starred.add(file.starrable_names().filter(|name| facts.extras().stars(name)).map(|name| (name, id)));
            }
            if let Some(inner) = known.get(&id) {
                inner.doubt.into_iter().for_each(|surface| starred.doubt(surface));
                starred.add(inner.homes.iter().map(|(&name, &home)| (name, home)).filter(|it| it.1 != module));
                continue;
            }
            for &import in facts.star_exports.iter().rev() {
                match file.starred(import) {
                    Some(source) => pending.extend(seen.insert(source).then_some(source)),
                    // An outside package may have any name, but is not where one of ours went.
                    None if *file.link(import) == Link::External => starred.doubt(Surface::Assigned),
                    None => starred.doubt(Surface::Open),
                }
            }
        }
        Rc::clone(known.entry(module).or_insert(Rc::new(starred)))
    }
}

impl File {
    /// A star passes on no default export, which only JS/TS has.
    fn starrable_names(&self) -> impl Iterator<Item = &str> {
        let names = self.facts().exports.iter().map(|export| export.name.as_str());
        names.filter(|name| *name != "default" || self.language.is_some())
    }

    /// Whether it is a Python module that may make up names as it runs, beside those that it lists.
    pub(crate) fn makes_up_names(&self) -> bool {
        self.language.is_some_and(|it| it.linking == Linking::Python)
            && self.facts().surface == Surface::Open
            && self.facts().flaw.is_none()
    }
}

fn surface_of(file: &File) -> Surface {
    if file.makes_up_names() { Surface::Assigned } else { file.facts().surface }
}

impl<'g> Starred<'g> {
    fn add(&mut self, homes: impl Iterator<Item = (&'g str, FileId)>) {
        homes.for_each(|(name, home)| _ = self.homes.entry(name).or_insert(home));
    }

    fn doubt(&mut self, surface: Surface) {
        if surface != Surface::Declared && self.doubt != Some(Surface::Open) {
            self.doubt = Some(surface);
        }
    }
}

//! Navigates Rust's module tree: finds the file for a `mod a;`, and the parent module of a file.

use nexus_syntax::{Import, ImportKind, Item, Name};
use rustc_hash::FxHashMap;

use super::package::PackageInDir;
use crate::languages::search::{Provided, Search, provided};
use crate::{File, FileId, paths};

/// Scopes for provider keys. The leading NUL keeps them apart from real paths.
const DECLARED: &str = "\0mod";
const RELOCATED: &str = "\0path";

/// The deepest module nesting that is followed, since `#[path]` attributes can form a loop.
const MAX_DEPTH: usize = 64;

/// A file module, or an inline module whose path within the file is `inner`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::languages) struct Module<'g> {
    pub file: FileId,
    pub inner: &'g str,
}

impl Module<'_> {
    pub fn of(file: FileId) -> Self {
        Self { file, inner: "" }
    }
}

/// Returns the two paths that a `mod a;` may mean, without `.rs` or `/mod.rs`: beside the file, and in the folder that
/// is named after it.
fn places(file: &File, import: &Import) -> [Option<String>; 2] {
    let inner = file.facts().namespace(import.namespace).replace("::", "/");
    let (beside, own) = (paths::parent(&file.path), file.path.trim_end_matches(".rs"));
    let is_from_folder = is_relocated(import) && inner.is_empty();
    [beside, if is_from_folder { beside } else { own }]
        .map(|dir| paths::join(dir, &format!("{inner}/{}", import.specifier)))
}

fn is_relocated(import: &Import) -> bool {
    import.specifier.contains('/')
}

fn has_macro_use(file: &File, module: &Import) -> bool {
    file.facts()
        .imports
        .iter()
        .any(|import| import.kind == ImportKind::Everywhere && import.specifier == module.specifier)
}

fn submodules(file: &File) -> impl Iterator<Item = &Import> {
    file.facts().imports.iter().filter(|import| import.kind == ImportKind::Submodule)
}

pub(super) fn provided_by(file: &File) -> impl Iterator<Item = Provided> {
    submodules(file).flat_map(move |import| {
        let scope = if is_relocated(import) { RELOCATED } else { DECLARED };
        let namespace = file.facts().namespace(import.namespace);
        places(file, import)
            .into_iter()
            .flatten()
            .map(move |place| provided(scope, &place, (namespace, has_macro_use(file, import))))
    })
}

#[derive(Default)]
pub(in crate::languages) struct Tree<'g> {
    parents: FxHashMap<FileId, Option<(Module<'g>, &'g Import)>>,
}

impl<'g> Tree<'g> {
    pub fn child(search: &mut Search<'g>, parent: FileId, import: &Import) -> Option<FileId> {
        let file = &search.graph[parent];
        let [beside, below] = places(file, import);
        let owns_folder = matches!(paths::name(&file.path), "mod.rs" | "lib.rs" | "main.rs")
            || PackageInDir::around(search.graph, &file.path).target_at(&file.path).is_some()
            || !search.providers(RELOCATED, &file.path).is_empty();
        let endings: &[_] = if is_relocated(import) { &[""] } else { &[".rs", "/mod.rs"] };
        beside.filter(|_| owns_folder).into_iter().chain(below).find_map(|place| {
            let found = endings.iter().find_map(|ending| search.find(&format!("{place}{ending}")));
            if found.is_none() {
                search.expected.push(format!("{place}{}", endings[0]));
            }
            found.filter(|&child| child != parent)
        })
    }

    /// Returns the module that declares a file, and its `mod` statement. If several do, the first by path wins.
    fn declaring(&mut self, search: &mut Search<'g>, id: FileId) -> Option<(Module<'g>, &'g Import)> {
        *self.parents.entry(id).or_insert_with(|| {
            let (graph, path) = (search.graph, &*search.graph[id].path);
            let place = path.strip_suffix("/mod.rs").or(path.strip_suffix(".rs"))?;
            // A library's root file has no parent, even if a test or build script includes it as a module.
            if matches!(PackageInDir::around(graph, path).target_at(path), Some(("lib", _))) {
                return None;
            }
            let candidates = [search.providers(DECLARED, place), search.providers(RELOCATED, path)].concat();
            candidates.into_iter().find_map(|file| {
                let mut named = submodules(&graph[file])
                    .filter(|import| is_relocated(import) || import.specifier == paths::name(place));
                let import = named.find(|import| Self::child(search, file, import) == Some(id))?;
                Some((Module { file, inner: graph[file].facts().namespace(import.namespace) }, import))
            })
        })
    }

    /// Whether `#[macro_use]` makes a file's macros visible outside it.
    pub fn shares_macros(&mut self, search: &mut Search<'g>, id: FileId) -> bool {
        self.declaring(search, id).is_some_and(|(parent, module)| has_macro_use(&search.graph[parent.file], module))
    }

    pub fn parent(&mut self, search: &mut Search<'g>, module: Module<'g>) -> Option<Module<'g>> {
        match module.inner {
            "" => self.declaring(search, module.file).map(|(parent, _)| parent),
            inner => Some(Module { inner: inner.rsplit_once("::").map_or("", |(outer, _)| outer), ..module }),
        }
    }

    /// Returns `module` and its ancestors, innermost first.
    pub fn lineage(&mut self, search: &mut Search<'g>, module: Module<'g>) -> Vec<Module<'g>> {
        std::iter::successors(Some(module), |&inner| self.parent(search, inner)).take(MAX_DEPTH).collect()
    }

    /// Returns the root file of the crate, and whether `id` is really part of it. A file that no module declares yet is
    /// assumed to belong to its package's library or binary.
    pub fn root(&mut self, search: &mut Search<'g>, id: FileId) -> (FileId, bool) {
        let top = self.lineage(search, Module::of(id)).last().map_or(id, |module| module.file);
        let path = &search.graph[top].path;
        let located = PackageInDir::around(search.graph, path);
        if located.target_at(path).is_some() || matches!(paths::name(path), "lib.rs" | "main.rs") {
            return (top, true);
        }
        let mut usual = [located.library(), paths::join(located.dir, "src/main.rs")].into_iter().flatten();
        let near = usual.find_map(|root| paths::below(path, paths::parent(&root)).and_then(|_| search.find(&root)));
        (near.unwrap_or(top), false)
    }

    /// Returns each `mod` statement from a file up to its crate's root.
    fn steps(&mut self, search: &mut Search<'g>, id: FileId) -> Vec<(Module<'g>, &'g Import)> {
        let first = self.declaring(search, id);
        std::iter::successors(first, |(parent, _)| self.declaring(search, parent.file)).take(MAX_DEPTH).collect()
    }

    /// Returns the features that must be on for a file, or for any test in it, to be compiled.
    pub fn features_of(&mut self, search: &mut Search<'g>, id: FileId) -> Vec<&'g str> {
        let graph = search.graph;
        let above = self.steps(search, id).into_iter().flat_map(|(parent, import)| {
            let facts = graph[parent.file].facts();
            let index = facts.imports.iter().position(|candidate| std::ptr::eq(candidate, import)).map(|at| at as u32);
            facts.language_facts().build_conditions_of(index).chain(facts.language_facts().build_conditions_of(None))
        });
        above.chain(graph[id].facts().language_facts().build_conditions_of(None)).map(Name::as_str).collect()
    }

    /// Returns the names of the modules from the crate's root down to a file.
    pub fn path_of(&mut self, search: &mut Search<'g>, id: FileId) -> Vec<Name> {
        let graph = search.graph;
        let name = |(parent, import): (Module, &Import)| {
            let facts = graph[parent.file].facts();
            let is_this_import =
                |target| matches!(target, Item::Binding(at) if std::ptr::eq(&facts.imports[at as usize], import));
            Some(facts.exports.iter().find(|export| is_this_import(export.target))?.name.clone())
        };
        let mut names: Vec<_> = self.steps(search, id).into_iter().filter_map(name).collect();
        names.reverse();
        names
    }
}

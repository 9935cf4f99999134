//! Defines the graph: the files of a work tree, and the imports between them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::{Arc, LazyLock};

use nexus_syntax::{Access, Binding, Facts, Import, Language, Runner};
use rustc_hash::FxHashMap;
use slab::Slab;
use smallvec::SmallVec;

use crate::edges::Edges;
use crate::js::Layout;
use crate::languages::{Manifests, Provided};
use crate::testing::{Role, TestSearchFlags};
use crate::{Link, paths};

pub type Path = Arc<str>;

/// Identifies a file in the graph. An id is valid only until the graph is next edited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(u32);

impl FileId {
    pub(crate) fn new(index: usize) -> Self {
        Self(index as u32)
    }

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Reads files for the graph, which does no I/O itself. It is used mainly for manifests and configs.
pub trait Files {
    fn read(&self, path: &str) -> Option<Vec<u8>>;
}

/// The content of one path, as far as the graph knows it.
#[derive(Clone, Debug)]
pub enum Content {
    /// A file that is not parsed.
    Opaque,
    /// A parsed source file. `hash` identifies the bytes that the facts came from.
    Parsed { hash: u128, facts: Arc<Facts> },
    /// A symbolic link, with its target as a path from the root.
    Symlink(Path),
}

/// A path and its new content, which is `None` if the path was deleted.
pub type Update = (Path, Option<Content>);

pub struct File {
    pub path: Path,
    pub role: Role,
    /// The file's language. It is `None` for JS/TS, and for files that are not source code.
    pub language: Option<&'static Language>,
    pub(crate) content: Content,
    /// Where each import leads, in the order of the imports in the facts.
    pub(crate) links: Vec<Link>,
    /// The keys of the paths and names that this file's imports looked up. See [`Graph::waiting`].
    pub(crate) probes: Vec<u64>,
    /// The keys of the names that this file declares. See [`Graph::providers`].
    pub(crate) provides: Vec<Provided>,
}

impl File {
    pub fn facts(&self) -> &Facts {
        static NONE: LazyLock<Facts> = LazyLock::new(Facts::default);
        match &self.content {
            Content::Parsed { facts, .. } => facts,
            _ => &NONE,
        }
    }

    pub fn content(&self) -> &Content {
        &self.content
    }

    pub fn imports(&self) -> impl Iterator<Item = (&Import, &Link)> {
        self.facts().imports.iter().zip(&self.links)
    }

    pub(crate) fn link(&self, import: u32) -> &Link {
        &self.links[import as usize]
    }

    /// Returns the first file that an imported name leads to, and the part of that file which is imported.
    pub(crate) fn source<'f>(&'f self, binding: &'f Binding) -> Option<(FileId, &'f Access)> {
        self.link(binding.import).sources(&binding.access).next()
    }

    /// Returns the module behind a star export, or `None` if the star names something smaller, such as an enum.
    pub(crate) fn starred(&self, import: u32) -> Option<FileId> {
        self.link(import).sources(&Access::WHOLE).next().filter(|(_, part)| part.is_whole()).map(|(module, _)| module)
    }

    /// Whether a test runner runs anything in this file. In Rust, ordinary source files can hold tests too.
    pub fn holds_tests(&self) -> bool {
        let keeps_tests_inline = self.language.is_some_and(|language| language.runner == Runner::Cargo);
        self.role == Role::Test
            || self.role == Role::Code
                && keeps_tests_inline
                && (self.facts().declares_tests || self.facts().language_facts().has_doctests)
    }
}

/// Counts of the graph's files, and of the imports that it could not follow. Every edit keeps them current.
#[derive(Default)]
pub struct Health {
    pub sources: usize,
    pub files_with_tests: usize,
    pub unresolved_imports: usize,
    pub computed_imports: usize,
    /// The source files that could not be fully parsed.
    pub flawed: BTreeSet<Path>,
}

#[derive(Default)]
pub struct Graph {
    pub(crate) nodes: Slab<File>,
    pub(crate) edges: Edges,
    /// The flags that the search for tests needs, indexed by file id.
    pub(crate) test_search_flags: Vec<TestSearchFlags>,
    pub(crate) ids: FxHashMap<Path, FileId>,
    pub(crate) sorted: BTreeMap<Path, FileId>,
    pub(crate) symlinks: BTreeMap<Path, Path>,
    /// Pairs the key of a path or name with each file that looked it up, and so must be relinked when it changes.
    pub(crate) waiting: BTreeSet<(u64, FileId)>,
    /// For the key of each name, the files that declare it, sorted by path.
    pub(crate) providers: FxHashMap<u64, SmallVec<[FileId; 2]>>,
    /// The files that have a `declare module` block.
    pub(crate) ambient: BTreeSet<FileId>,
    /// The schemas and grammars from which a build may generate Java classes.
    pub(crate) schemas: BTreeMap<Path, ()>,
    pub(crate) layout: Arc<Layout>,
    pub(crate) manifests: Arc<Manifests>,
    pub(crate) broken_configs: BTreeMap<Path, String>,
    pub(crate) health: Health,
    pub(crate) content_digest: u128,
}

impl std::ops::Index<FileId> for Graph {
    type Output = File;

    fn index(&self, id: FileId) -> &File {
        &self.nodes[id.index()]
    }
}

impl Graph {
    pub fn find(&self, path: &str) -> Option<FileId> {
        self.ids.get(path).copied()
    }

    /// Whether `dir` has a config of `tool`, such as `nuxt.config.ts`.
    pub(crate) fn has_config(&self, dir: &str, tool: &str) -> bool {
        self.files_starting(&paths::child(dir, &format!("{tool}.config."))).next().is_some()
    }

    /// Returns the files whose paths start with `prefix`, sorted by path.
    pub(crate) fn files_starting<'g>(&'g self, prefix: &'g str) -> impl Iterator<Item = FileId> {
        let from = self.sorted.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        from.take_while(move |(path, _)| path.starts_with(prefix)).map(|(_, &id)| id)
    }

    pub(crate) fn has(&self, dir: &str, name: &str) -> bool {
        self.find(&paths::child(dir, name)).is_some()
    }

    /// Returns every file, sorted by path.
    pub fn files(&self) -> impl Iterator<Item = FileId> {
        self.sorted.values().copied()
    }

    pub fn files_below(&self, dir: &str) -> impl Iterator<Item = FileId> + use<'_> {
        paths::range_below(&self.sorted, dir).map(|(_, &id)| id)
    }

    pub fn file_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn edge_count(&self) -> usize {
        self.edges.count()
    }

    pub fn health(&self) -> &Health {
        &self.health
    }

    /// Returns the configs and manifests that could not be parsed, each with the reason.
    pub fn broken_configs(&self) -> &BTreeMap<Path, String> {
        &self.broken_configs
    }

    /// Returns a hash that is equal for two graphs built from the same content.
    pub fn digest(&self) -> u128 {
        self.content_digest ^ self.layout.digest ^ self.manifests.digest()
    }

    /// Returns the files that import `id`, in no particular order.
    pub fn importers(&self, id: FileId) -> impl ExactSizeIterator<Item = FileId> {
        self.edges.importers(id).iter().map(|importer| importer.file)
    }

    /// Returns the files that `id` imports, in no particular order.
    pub fn imported(&self, id: FileId) -> impl ExactSizeIterator<Item = FileId> {
        self.edges.imported(id).map(|(imported, _)| imported)
    }

    /// Returns the importers of `id` that may import one of `names`, which is a bit set made with `name_bit`.
    pub(crate) fn importers_of_names(&self, id: FileId, names: u64) -> impl Iterator<Item = FileId> {
        let importers = self.edges.importers(id).iter();
        importers.filter(move |importer| names == u64::MAX || importer.names & names != 0).map(|importer| importer.file)
    }

    /// Sorts `ids` by path and removes duplicates.
    pub fn in_order(&self, ids: impl IntoIterator<Item = FileId>) -> Vec<FileId> {
        let mut ids: Vec<_> = ids.into_iter().collect();
        ids.sort_unstable();
        ids.dedup();
        let mut named: Vec<_> = ids.into_iter().map(|id| (&*self[id].path, id)).collect();
        named.sort_unstable();
        named.into_iter().map(|(_, id)| id).collect()
    }

    /// Returns the first line on which `importer` imports `imported`.
    pub fn import_line(&self, importer: FileId, imported: FileId) -> Option<u32> {
        let imports = self[importer].imports().filter(|(_, link)| link.files().contains(&imported));
        imports.map(|(import, _)| import.line).min()
    }

    /// Follows the symbolic links in `path`. Returns `None` if they form a loop.
    pub fn real_path(&self, path: &str) -> Option<String> {
        const MAX_HOPS: usize = 16;
        let mut path = path.to_owned();
        for _ in 0..MAX_HOPS {
            let link = paths::ancestors(&path).find_map(|link| Some((link, self.symlinks.get(link)?)));
            let Some((link, target)) = link else { return Some(path) };
            path = paths::join(target, paths::below(&path, link)?)?;
        }
        None
    }

    /// Returns the symbolic links that lead back to themselves or to a folder that contains them.
    pub fn looping_symlinks(&self) -> impl Iterator<Item = &Path> {
        self.symlinks.keys().filter(|link| self.real_path(link).is_none_or(|real| paths::below(link, &real).is_some()))
    }

    pub(crate) fn waiting_for(&self, key: u64) -> impl Iterator<Item = FileId> {
        self.waiting.range((key, FileId(0))..=(key, FileId(u32::MAX))).map(|&(_, id)| id)
    }
}

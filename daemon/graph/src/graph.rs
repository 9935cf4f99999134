//! The files of a work tree and the edges between them.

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
use crate::testing::{Role, Signs};
use crate::{Link, paths};

pub type Path = Arc<str>;

/// Holds only until the graph is next edited.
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

/// The one way in which the graph reads: it asks for the manifests and configs that it needs.
pub trait Files {
    fn read(&self, path: &str) -> Option<Vec<u8>>;
}

/// What is at a path.
#[derive(Clone, Debug)]
pub enum Content {
    /// A file that is not parsed.
    Opaque,
    /// `hash` identifies the bytes that the facts came from.
    Parsed { hash: u128, facts: Arc<Facts> },
    /// A symbolic link to this path from the root.
    Symlink(Path),
}

/// A path and what is now there, if anything.
pub type Update = (Path, Option<Content>);

pub struct File {
    pub path: Path,
    pub role: Role,
    /// `None` for JS/TS, and for what is no source.
    pub language: Option<&'static Language>,
    pub(crate) content: Content,
    /// One for each import.
    pub(crate) links: Vec<Link>,
    /// The keys under which this file waits in [`Graph::waiting`].
    pub(crate) probes: Vec<u64>,
    /// The keys under which it is found in [`Graph::providers`].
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

    /// The file that a binding leads to first, and the part of it that is taken.
    pub(crate) fn source<'f>(&'f self, binding: &'f Binding) -> Option<(FileId, &'f Access)> {
        self.link(binding.import).sources(&binding.access).next()
    }

    /// The module whose names a star export passes on, unless it names something smaller, such as an enum.
    pub(crate) fn starred(&self, import: u32) -> Option<FileId> {
        self.link(import).sources(&Access::WHOLE).next().filter(|(_, part)| part.is_whole()).map(|(module, _)| module)
    }

    /// Whether a runner runs something in it. Rust keeps tests beside the code.
    pub fn holds_tests(&self) -> bool {
        let keeps_tests_inline = self.language.is_some_and(|language| language.runner == Runner::Cargo);
        self.role == Role::Test
            || self.role == Role::Code
                && keeps_tests_inline
                && (self.facts().declares_tests || self.facts().extras().has_doctests)
    }
}

/// What the graph could not see, kept current with every edit.
#[derive(Default)]
pub struct Health {
    pub sources: usize,
    pub files_with_tests: usize,
    pub unresolved_imports: usize,
    pub computed_imports: usize,
    pub flawed: BTreeSet<Path>,
}

#[derive(Default)]
pub struct Graph {
    pub(crate) nodes: Slab<File>,
    pub(crate) edges: Edges,
    /// By file.
    pub(crate) signs: Vec<Signs>,
    pub(crate) ids: FxHashMap<Path, FileId>,
    pub(crate) sorted: BTreeMap<Path, FileId>,
    pub(crate) symlinks: BTreeMap<Path, Path>,
    /// Which files looked for something that was not there, by the key of what they looked for.
    pub(crate) waiting: BTreeSet<(u64, FileId)>,
    /// The files that declare something, by its key and then by path.
    pub(crate) providers: FxHashMap<u64, SmallVec<[FileId; 2]>>,
    /// The files that declare or augment a module by its name.
    pub(crate) ambient: BTreeSet<FileId>,
    /// The files from which a build may make Java classes.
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

    /// The files whose paths start with `prefix`, by path.
    pub(crate) fn files_starting<'g>(&'g self, prefix: &'g str) -> impl Iterator<Item = FileId> {
        let from = self.sorted.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        from.take_while(move |(path, _)| path.starts_with(prefix)).map(|(_, &id)| id)
    }

    pub(crate) fn has(&self, dir: &str, name: &str) -> bool {
        self.find(&paths::child(dir, name)).is_some()
    }

    /// Every file, by path.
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

    /// Configs and manifests that could not be used, each with the reason.
    pub fn broken_configs(&self) -> &BTreeMap<Path, String> {
        &self.broken_configs
    }

    /// Equal for two graphs that were built from the same content.
    pub fn digest(&self) -> u128 {
        self.content_digest ^ self.layout.digest ^ self.manifests.digest()
    }

    /// In no particular order.
    pub fn importers(&self, id: FileId) -> impl ExactSizeIterator<Item = FileId> {
        self.edges.importers(id).iter().map(|importer| importer.file)
    }

    /// In no particular order.
    pub fn imported(&self, id: FileId) -> impl ExactSizeIterator<Item = FileId> {
        self.edges.imported(id).map(|(imported, _)| imported)
    }

    /// The importers that may take one of `names`, which is a set of name bits.
    pub(crate) fn takers(&self, id: FileId, names: u64) -> impl Iterator<Item = FileId> {
        let importers = self.edges.importers(id).iter();
        importers.filter(move |it| names == u64::MAX || it.names & names != 0).map(|it| it.file)
    }

    /// Without repeats, by path.
    pub fn in_order(&self, ids: impl IntoIterator<Item = FileId>) -> Vec<FileId> {
        let mut ids: Vec<_> = ids.into_iter().collect();
        ids.sort_unstable();
        ids.dedup();
        let mut named: Vec<_> = ids.into_iter().map(|id| (&*self[id].path, id)).collect();
        named.sort_unstable();
        named.into_iter().map(|(_, id)| id).collect()
    }

    /// The first line of `importer` that leads to `imported`.
    pub fn import_line(&self, importer: FileId, imported: FileId) -> Option<u32> {
        let imports = self[importer].imports().filter(|(_, link)| link.files().contains(&imported));
        imports.map(|(import, _)| import.line).min()
    }

    /// `path` with the symbolic links in it followed, unless they go round in a loop.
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

    /// The links that lead back to themselves or to a folder that holds them.
    pub fn looping_symlinks(&self) -> impl Iterator<Item = &Path> {
        self.symlinks.keys().filter(|link| self.real_path(link).is_none_or(|real| paths::below(link, &real).is_some()))
    }

    pub(crate) fn waiting_for(&self, key: u64) -> impl Iterator<Item = FileId> {
        self.waiting.range((key, FileId(0))..=(key, FileId(u32::MAX))).map(|&(_, id)| id)
    }
}

//! The resolvers' only view of the graph, which notes each thing that they look for.

use std::hash::{BuildHasher, Hash};

use nexus_syntax::{Declaration, Language};
use rustc_hash::FxBuildHasher;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::linking::Probe;
use crate::{File, FileId, Graph, paths};

/// A key that a file can be found under, and a hash of whatever its finders then look at.
pub(crate) type Provided = (u64, u64);

fn key(scope: &str, name: &str) -> u64 {
    xxh3_64_with_seed(name.as_bytes(), xxh3_64(scope.as_bytes()))
}

pub(super) fn provided(scope: &str, name: &str, detail: impl Hash) -> Provided {
    (key(scope, name), FxBuildHasher.hash_one(detail))
}

/// The key of a file's members, apart from its other names so that a new member relinks few files.
const MEMBERS: &str = "\0members";

pub(super) fn provided_members(file: &File) -> Option<Provided> {
    let (facts, extras) = (file.facts(), file.facts().extras());
    let named = |index: &u32| &facts.declarations[*index as usize].name;
    let members: Vec<_> = extras.members.iter().map(|(name, owner)| (name, named(owner))).collect();
    let unlisted: Vec<_> = extras.unlisted.iter().map(named).collect();
    (!members.is_empty() || !unlisted.is_empty()).then(|| provided(MEMBERS, &file.path, (members, unlisted)))
}

pub(super) fn quotation_key(path: &str) -> u64 {
    key("\0quoted", path)
}

pub(super) struct Search<'g> {
    pub graph: &'g Graph,
    pub id: FileId,
    pub file: &'g File,
    pub dir: &'g str,
    pub language: &'static Language,
    /// Paths at which a file that git ignores would satisfy an import that failed.
    pub expected: Vec<String>,
    probes: Vec<u64>,
}

impl<'g> Search<'g> {
    pub fn new(graph: &'g Graph, id: FileId) -> Option<Self> {
        let (file, language) = (&graph[id], graph[id].language?);
        Some(Self {
            graph,
            id,
            file,
            dir: paths::parent(&file.path),
            language,
            expected: Vec::new(),
            probes: Vec::new(),
        })
    }

    fn note(&mut self, key: u64) {
        if self.probes.last() != Some(&key) {
            self.probes.push(key);
        }
    }

    pub fn find(&mut self, path: &str) -> Option<FileId> {
        self.note(Probe::File(path).key());
        self.graph.find(path).or_else(|| {
            let real = (!self.graph.symlinks.is_empty()).then(|| self.graph.real_path(path))??;
            self.note(Probe::File(&real).key());
            self.graph.find(&real)
        })
    }

    pub fn files_below(&mut self, dir: &str) -> impl Iterator<Item = FileId> + use<'g> {
        self.note(Probe::Below(dir).key());
        self.graph.files_below(dir)
    }

    /// By path.
    pub fn providers(&mut self, scope: &str, name: &str) -> &'g [FileId] {
        let key = key(scope, name);
        self.note(key);
        self.graph.providers.get(&key).map_or(&[], |files| files)
    }

    /// The declarations of a file that have a member of this name.
    pub fn owners_of(&mut self, id: FileId, member: &str) -> impl Iterator<Item = &'g Declaration> {
        self.note(key(MEMBERS, &self.graph[id].path));
        let facts = self.graph[id].facts();
        facts.extras().owners_of(member).map(|owner| &facts.declarations[owner as usize])
    }

    /// The declarations of a file that bring names which it does not spell.
    pub fn unlisted(&mut self, id: FileId) -> impl Iterator<Item = &'g Declaration> {
        self.note(key(MEMBERS, &self.graph[id].path));
        let facts = self.graph[id].facts();
        facts.extras().unlisted.iter().map(|&index| &facts.declarations[index as usize])
    }

    pub fn quote(&mut self, named: FileId) {
        self.note(quotation_key(&self.graph[named].path));
    }

    /// Those of `files` that share the most folders with the importer.
    pub fn nearest(&self, files: impl Iterator<Item = FileId> + Clone) -> Vec<FileId> {
        let shared =
            |id: FileId| self.dir.split('/').zip(self.graph[id].path.split('/')).take_while(|(a, b)| a == b).count();
        let most = files.clone().map(shared).max();
        files.filter(|&id| Some(shared(id)) == most).collect()
    }

    pub fn into_probes(mut self) -> Vec<u64> {
        self.probes.sort_unstable();
        self.probes.dedup();
        self.probes.shrink_to_fit();
        self.probes
    }
}

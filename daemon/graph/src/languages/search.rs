//! Gives the resolvers access to the graph, and records each lookup so that an import can be relinked when it changes.

use std::hash::{BuildHasher, Hash};

use nexus_syntax::{Declaration, Language};
use rustc_hash::FxBuildHasher;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::linking::Probe;
use crate::{File, FileId, Graph, paths};

/// The key of something that a file declares, and a hash of the details that resolvers read once they find it.
pub(crate) type Provided = (u64, u64);

fn key(scope: &str, name: &str) -> u64 {
    xxh3_64_with_seed(name.as_bytes(), xxh3_64(scope.as_bytes()))
}

pub(super) fn provided(scope: &str, name: &str, detail: impl Hash) -> Provided {
    (key(scope, name), FxBuildHasher.hash_one(detail))
}

/// The scope for a file's members. They have their own key, so that adding a member relinks few files.
const MEMBERS: &str = "\0members";

pub(super) fn provided_members(file: &File) -> Option<Provided> {
    let (facts, language_facts) = (file.facts(), file.facts().language_facts());
    let named = |index: &u32| &facts.declarations[*index as usize].name;
    let members: Vec<_> = language_facts.members.iter().map(|(name, owner)| (name, named(owner))).collect();
    let unlisted: Vec<_> = language_facts.with_unlisted_members.iter().map(named).collect();
    (!members.is_empty() || !unlisted.is_empty()).then(|| provided(MEMBERS, &file.path, (members, unlisted)))
}

pub(super) fn string_mention_key(path: &str) -> u64 {
    key("\0quoted", path)
}

/// The graph as seen while resolving the imports of one file.
pub(super) struct Search<'g> {
    pub graph: &'g Graph,
    pub id: FileId,
    pub file: &'g File,
    pub dir: &'g str,
    pub language: &'static Language,
    /// The paths at which a git-ignored file would satisfy an import that failed.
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

    /// Returns the files that provide `name` in `scope`, sorted by path.
    pub fn providers(&mut self, scope: &str, name: &str) -> &'g [FileId] {
        let key = key(scope, name);
        self.note(key);
        self.graph.providers.get(&key).map_or(&[], |files| files)
    }

    /// Returns the declarations in a file that have a member of this name.
    pub fn owners_of(&mut self, id: FileId, member: &str) -> impl Iterator<Item = &'g Declaration> {
        self.note(key(MEMBERS, &self.graph[id].path));
        let facts = self.graph[id].facts();
        facts.language_facts().owners_of(member).map(|owner| &facts.declarations[owner as usize])
    }

    /// Returns the declarations in a file that may have names which the file does not show, such as inherited or
    /// derived ones.
    pub fn unlisted(&mut self, id: FileId) -> impl Iterator<Item = &'g Declaration> {
        self.note(key(MEMBERS, &self.graph[id].path));
        let facts = self.graph[id].facts();
        facts.language_facts().with_unlisted_members.iter().map(|&index| &facts.declarations[index as usize])
    }

    pub fn note_string_mention(&mut self, named: FileId) {
        self.note(string_mention_key(&self.graph[named].path));
    }

    /// Returns the entries of `files` that share the most folders with the importer.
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

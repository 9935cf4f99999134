//! Finds files in git's trees by path, with a cache. libgit2 would inflate a large folder again for every file in it.

use std::cell::RefCell;
use std::collections::hash_map;

use git2::{ObjectType, Oid, Repository};
use nexus_syntax::Name;
use rustc_hash::FxHashMap;

use super::snapshot::{Blob, blob_of};

const MAX_REMEMBERED_ENTRIES: usize = 50_000;
/// Git's index takes about 80 bytes for each file, so this ratio allows about five versions of every folder.
const INDEX_BYTES_AN_ENTRY: usize = 16;

#[derive(Clone, Copy)]
enum Entry {
    File(Blob),
    Folder(Oid),
}

#[derive(Default)]
pub(super) struct Folders(RefCell<Opened>);

#[derive(Default)]
struct Opened {
    folders: FxHashMap<Oid, FxHashMap<Name, Entry>>,
    entries: usize,
}

impl Folders {
    pub fn blob(&self, repo: &Repository, tree: Oid, path: &str) -> Option<Blob> {
        let mut opened = self.0.borrow_mut();
        let descend = |entry, name| match entry {
            Entry::Folder(id) => opened.folder(repo, id)?.get(name).copied(),
            Entry::File(_) => None,
        };
        match path.split('/').try_fold(Entry::Folder(tree), descend)? {
            Entry::File(blob) => Some(blob),
            Entry::Folder(_) => None,
        }
    }

    /// Empties the cache if it is too large. It is called between questions, so that none opens a folder twice.
    ///
    /// The limit is proportional to `index_bytes`, so that a small repository does not grow to the full limit over
    /// hours.
    pub fn trim(&self, index_bytes: Option<u64>) {
        let in_proportion = index_bytes.map_or(usize::MAX, |bytes| bytes as usize / INDEX_BYTES_AN_ENTRY);
        if self.0.borrow().entries > MAX_REMEMBERED_ENTRIES.min(in_proportion) {
            self.0.take();
        }
    }
}

impl Opened {
    fn folder(&mut self, repo: &Repository, id: Oid) -> Option<&FxHashMap<Name, Entry>> {
        let unopened = match self.folders.entry(id) {
            hash_map::Entry::Occupied(opened) => return Some(opened.into_mut()),
            hash_map::Entry::Vacant(unopened) => unopened,
        };
        let tree = repo.find_tree(id).ok()?;
        let entries = tree.iter().filter_map(|entry| {
            let folder = (entry.kind() == Some(ObjectType::Tree)).then(|| Entry::Folder(entry.id()));
            Some((str::from_utf8(entry.name_bytes()).ok()?.into(), blob_of(&entry).map(Entry::File).or(folder)?))
        });
        self.entries += tree.len();
        Some(unopened.insert(entries.collect()))
    }
}

//! Loads the facts and outlines of both sides of a diff, and keeps them for the next question.

use std::sync::Arc;

use lru::LruCache;
use nexus_files::Root;
use nexus_git::renames::Side;
use nexus_git::{Blob, Difference, Git};
use nexus_graph::diff::{FileDiff, Version};
use nexus_graph::{Content, Graph, Path, Update, map_batch};
use nexus_syntax::{Dialect, FileClass, Flaw, Outline};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::index::cache::{Cache, content_key};
use crate::index::{link_content, parsed_content};

/// How many versions are kept beyond those of the change.
const SPARE_VERSIONS: usize = 32;

type Source = Result<Vec<u8>, Flaw>;

pub struct Versions {
    contents: LruCache<(Blob, Option<Dialect>), Content, FxBuildHasher>,
    /// The positions, signatures and fingerprints of each version's declarations, by the hash of its content.
    outlines: LruCache<u128, Option<Arc<Outline>>, FxBuildHasher>,
    /// The number of files in recent changes. It falls slowly, so one small question evicts little.
    changed_files: usize,
}

impl Default for Versions {
    fn default() -> Self {
        Self {
            contents: LruCache::unbounded_with_hasher(FxBuildHasher),
            outlines: LruCache::unbounded_with_hasher(FxBuildHasher),
            changed_files: 0,
        }
    }
}

pub struct Loader<'l> {
    known: &'l mut Versions,
    git: &'l Git,
    root: &'l Root,
    cache: &'l Cache,
}

impl Versions {
    pub fn loader<'l>(&'l mut self, git: &'l Git, root: &'l Root, cache: &'l Cache) -> Loader<'l> {
        Loader { known: self, git, root, cache }
    }

    /// Returns the outline of a file with a known content, or `None` if the file has changed again since.
    pub fn outline(&mut self, path: &str, content: &Content, read: impl Fn(&str) -> Source) -> Option<Arc<Outline>> {
        let (hash, dialect) = outline_key(path, content)?;
        let make = || read_outline(read(path), hash, dialect).map(|(_, outline)| outline).ok_or(());
        self.outlines.try_get_or_insert(hash, make).ok()?.clone()
    }

    /// Returns the outlines of many files, as [`Self::outline`] does, in parallel.
    pub fn outlines(
        &mut self,
        files: &[(&Path, &Content)],
        read: impl Fn(&str) -> Source + Sync,
    ) -> Vec<Option<Arc<Outline>>> {
        let keys = files.iter().filter_map(|(path, content)| Some((*path, outline_key(path, content)?)));
        let missing = keys.filter(|(_, (hash, _))| !self.outlines.contains(hash)).collect();
        let made = map_batch(missing, |(path, (hash, dialect)): (&Path, _)| read_outline(read(path), hash, dialect));
        for (hash, outline) in made.into_iter().flatten() {
            self.outlines.put(hash, outline);
        }
        files.iter().map(|(path, content)| self.outlines.get(&outline_key(path, content)?.0)?.clone()).collect()
    }

    /// Evicts old versions. It is called between questions, so that no question loses a version that it is using.
    pub fn trim(&mut self) {
        while self.contents.len() > SPARE_VERSIONS + self.changed_files {
            self.contents.pop_lru();
        }
        while self.outlines.len() > SPARE_VERSIONS + 2 * self.changed_files {
            self.outlines.pop_lru();
        }
    }
}

fn outline_key(path: &str, content: &Content) -> Option<(u128, Dialect)> {
    match content {
        Content::Parsed { hash, facts } if facts.flaw.is_none() => Some((*hash, Dialect::of(path)?)),
        _ => None,
    }
}

fn read_outline(source: Source, hash: u128, dialect: Dialect) -> Option<(u128, Option<Arc<Outline>>)> {
    let bytes = source.ok().filter(|bytes| content_key(bytes, dialect) == hash)?;
    Some((hash, nexus_syntax::outline(&bytes, dialect).map(Arc::new)))
}

impl Loader<'_> {
    /// Reads the content of some blobs from git. A link that leads out of the root gives `None`.
    pub fn contents(&mut self, files: &[(&Path, Blob)]) -> Vec<Option<Content>> {
        let key = |(path, blob): &(&Path, Blob)| (*blob, Dialect::of(path));
        let is_missing = |file: &&(&Path, Blob)| !file.1.is_symlink && !self.known.contents.contains(&key(file));
        let missing: Vec<_> = files.iter().filter(is_missing).collect();
        let mut unreadable = FxHashMap::default();
        let (cache, read) = (self.cache, self.git.blob_reader());
        let parse = |file: &(&Path, Blob)| {
            (key(file), parsed_content(file.0, || read(file.1), |bytes, dialect| cache.parse(bytes, dialect, |_| None)))
        };
        for (key, content) in map_batch(missing, parse) {
            // An unreadable blob is not cached, because a partial clone may fetch it later.
            if is_unreadable(&content) {
                unreadable.insert(key, content)
            } else {
                self.known.contents.put(key, content)
            };
        }
        let content = |file: &(&Path, Blob)| {
            if file.1.is_symlink {
                link_content(self.root, file.0, str::from_utf8(&self.git.read_blob(file.1).ok()?).ok()?)
            } else {
                self.known.contents.get(&key(file)).or(unreadable.get(&key(file))).cloned()
            }
        };
        files.iter().map(content).collect()
    }

    /// Returns the updates that take a graph to the later side of `differences`.
    pub fn updates(&mut self, differences: Vec<Difference>) -> Vec<Update> {
        let present: Vec<_> =
            differences.iter().filter_map(|difference| Some((&difference.path, difference.after?))).collect();
        let mut contents = self.contents(&present).into_iter();
        differences
            .iter()
            .map(|difference| (difference.path.clone(), difference.after.and_then(|_| contents.next()?)))
            .collect()
    }

    /// Loads both versions of each pair. `graph` must be at the later side, which is read from git unless `is_on_disk`.
    pub fn diffs(&mut self, graph: &Graph, pairs: Vec<[Side; 2]>, is_on_disk: bool) -> Vec<FileDiff> {
        let [earlier, later] = [0, 1]
            .map(|side| pairs.iter().flat_map(|pair| &pair[side]).map(|file| (&file.0, file.1)).collect::<Vec<_>>());
        let old_contents = self.contents(&earlier);
        let mut old = self.versions(&earlier, old_contents, false).into_iter();
        let new_contents = later.iter().map(|(path, _)| graph.content_at(path)).collect();
        let mut new = self.versions(&later, new_contents, is_on_disk).into_iter();
        let diffs: Vec<_> = pairs
            .iter()
            .map(|[was, is]| FileDiff {
                before: was.as_ref().and_then(|_| old.next()),
                after: is.as_ref().and_then(|_| new.next()),
                is_edited: was.as_ref().map(|(_, blob)| blob) != is.as_ref().map(|(_, blob)| blob),
            })
            .collect();
        self.known.changed_files = diffs.len().max(self.known.changed_files * 3 / 4);
        diffs
    }

    fn versions(&mut self, files: &[(&Path, Blob)], contents: Vec<Option<Content>>, is_on_disk: bool) -> Vec<Version> {
        let (root, read_blob) = (self.root, self.git.blob_reader());
        let blobs: FxHashMap<&str, Blob> = files.iter().map(|(path, blob)| (&***path, *blob)).collect();
        let read = |path: &str| if is_on_disk { root.read_source(path) } else { read_blob(blobs[path]) };
        let contents: Vec<_> = contents.into_iter().map(|content| content.unwrap_or(Content::Opaque)).collect();
        let sides: Vec<_> = files.iter().map(|(path, _)| *path).zip(&contents).collect();
        let outlines = self.known.outlines(&sides, read);
        let version = |((path, content), outline): ((&Path, &Content), _)| Version {
            path: path.clone(),
            content: content.clone(),
            outline,
        };
        sides.into_iter().zip(outlines).map(version).collect()
    }
}

fn is_unreadable(content: &Content) -> bool {
    matches!(content, Content::Parsed { facts, .. } if facts.flaw == Some(Flaw::Unreadable))
}

/// What of a diff git could not show.
pub(super) fn unknown(files: &[FileDiff]) -> impl Iterator<Item = String> {
    let lacks_before = files.iter().filter_map(|file| file.before.as_ref()).find(|old| is_unreadable(&old.content));
    let is_absent =
        |new: &&Version| matches!(new.content, Content::Opaque) && FileClass::of(&new.path) == FileClass::Source;
    let lacks_after = files.iter().filter_map(|file| file.after.as_ref()).find(is_absent);
    let partial =
        lacks_before.map(|old| format!("this clone lacks the earlier version of {} (`git diff` fetches it)", old.path));
    partial.into_iter().chain(lacks_after.map(|new| format!("{} changed, but is not checked out", new.path)))
}

//! Loads the facts and outlines of both sides of a diff, and keeps them for the next question.

use std::sync::Arc;

use nexus_graph::diff::{FileDiff, Version};
use nexus_graph::{Content, Graph, Path, Update};
use nexus_syntax::{Dialect, FileClass, Flaw, Outline};
use rustc_hash::FxHashMap;

use super::renames::Side;
use crate::cache::{Cache, content_key};
use crate::git::{Blob, Difference, Git, SnapshotFiles};
use crate::map_batch;
use crate::tree::Root;

/// Above this many entries, only what the present question needs is kept.
const MAX_REMEMBERED: usize = 1_000;
/// Bounds the bytes that are in memory at once.
const READ_BATCH: usize = 256;

#[derive(Default)]
pub struct Versions {
    contents: FxHashMap<(Blob, Option<Dialect>), Content>,
    /// By the hash of the content.
    outlines: FxHashMap<u128, Option<Arc<Outline>>>,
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

    /// The outlines of files whose content is known. One that has changed again meanwhile has none.
    pub fn outlines(
        &mut self,
        files: &[(&Path, &Content)],
        read: impl Fn(&str) -> Result<Vec<u8>, Flaw>,
    ) -> Vec<Option<Arc<Outline>>> {
        let key = |(path, content): &(&Path, &Content)| match content {
            Content::Parsed { hash, facts } if facts.flaw.is_none() => Some((*hash, Dialect::of(path)?)),
            _ => None,
        };
        let missing: Vec<_> = files
            .iter()
            .filter_map(|file| Some((file.0, key(file)?)))
            .filter(|(_, key)| !self.outlines.contains_key(&key.0))
            .collect();
        for batch in missing.chunks(READ_BATCH) {
            let sources = batch.iter().filter_map(|(path, key)| Some((read(path).ok()?, *key)));
            let current = sources.filter(|(bytes, (hash, dialect))| content_key(bytes, *dialect) == *hash);
            let outline =
                |(bytes, (hash, dialect)): (Vec<u8>, _)| (hash, nexus_syntax::outline(&bytes, dialect).map(Arc::new));
            self.outlines.extend(map_batch(current.collect(), outline));
        }
        files.iter().map(|file| self.outlines.get(&key(file)?.0)?.clone()).collect()
    }

    /// Forgets all but `wanted`, if too much has piled up.
    pub fn trim(&mut self, wanted: &[FileDiff]) {
        if self.contents.len() + self.outlines.len() > MAX_REMEMBERED + 4 * wanted.len() {
            *self = Self::default();
        }
    }
}

impl Loader<'_> {
    /// What git holds for each of some paths; nothing for a link that leaves the root.
    pub fn contents(&mut self, files: &[(&Path, Blob)]) -> Vec<Option<Content>> {
        let key = |(path, blob): &(&Path, Blob)| (*blob, Dialect::of(path));
        let is_missing = |file: &&(&Path, Blob)| !file.1.is_symlink && !self.known.contents.contains_key(&key(file));
        let missing: Vec<_> = files.iter().filter(is_missing).collect();
        let mut unreadable = FxHashMap::default();
        for batch in missing.chunks(READ_BATCH) {
            let read = |file: &&(&Path, Blob)| {
                (key(file), file.0.clone(), Dialect::of(file.0).map(|_| self.git.read_blob(file.1)))
            };
            let cache = self.cache;
            let parse = |(key, path, bytes): (_, Path, Option<_>)| {
                (key, Root::parsed(&path, || bytes.unwrap_or(Err(Flaw::Unreadable)), cache))
            };
            for (key, content) in map_batch(batch.iter().map(read).collect(), parse) {
                // A partial clone may fetch it later.
                if is_unreadable(&content) { &mut unreadable } else { &mut self.known.contents }.insert(key, content);
            }
        }
        let content = |file: &(&Path, Blob)| match file.1.is_symlink {
            true => self.root.link_content(file.0, str::from_utf8(&self.git.read_blob(file.1).ok()?).ok()?),
            false => self.known.contents.get(&key(file)).or(unreadable.get(&key(file))).cloned(),
        };
        files.iter().map(content).collect()
    }

    /// The updates that take a graph to the later side of `differences`.
    pub fn updates(&mut self, differences: Vec<Difference>) -> Vec<Update> {
        let present: Vec<_> = differences.iter().filter_map(|it| Some((&it.path, it.after?))).collect();
        let mut contents = self.contents(&present).into_iter();
        differences.iter().map(|it| (it.path.clone(), it.after.and_then(|_| contents.next()?))).collect()
    }

    /// `graph` must be at the later side.
    pub fn diffs(
        &mut self,
        graph: &Graph,
        pairs: Vec<[Side; 2]>,
        before: SnapshotFiles,
        after: SnapshotFiles,
    ) -> Vec<FileDiff> {
        let earlier: Vec<_> =
            pairs.iter().filter_map(|[old, _]| old.as_ref().map(|(path, blob)| (path, *blob))).collect();
        let old_contents = self.contents(&earlier);
        let later = pairs.iter().filter_map(|[_, new]| new.as_ref().map(|(path, _)| path));
        let mut versions = |sides: Vec<(&Path, Option<Content>)>, files: SnapshotFiles| {
            let sides: Vec<_> =
                sides.into_iter().map(|(path, content)| (path, content.unwrap_or(Content::Opaque))).collect();
            let outlines =
                self.known.outlines(&sides.iter().map(|(path, it)| (*path, it)).collect::<Vec<_>>(), |path| {
                    files.read_source(path)
                });
            let versions = sides.into_iter().zip(outlines).map(|((path, content), outline)| Version {
                path: path.clone(),
                content,
                outline,
            });
            versions.collect::<Vec<_>>().into_iter()
        };
        let mut old = versions(earlier.iter().map(|(path, _)| *path).zip(old_contents).collect(), before);
        let mut new = versions(later.map(|path| (path, graph.content_at(path))).collect(), after);
        let diffs: Vec<_> = pairs
            .iter()
            .map(|[was, is]| FileDiff {
                before: was.as_ref().and_then(|_| old.next()),
                after: is.as_ref().and_then(|_| new.next()),
                is_edited: was.as_ref().map(|(_, blob)| blob) != is.as_ref().map(|(_, blob)| blob),
            })
            .collect();
        self.known.trim(&diffs);
        diffs
    }
}

fn is_unreadable(content: &Content) -> bool {
    matches!(content, Content::Parsed { facts, .. } if facts.flaw == Some(Flaw::Unreadable))
}

/// What of a diff git could not show.
pub(super) fn unseen(files: &[FileDiff]) -> impl Iterator<Item = String> {
    let lacks_before = files.iter().filter_map(|file| file.before.as_ref()).find(|old| is_unreadable(&old.content));
    let is_absent =
        |new: &&Version| matches!(new.content, Content::Opaque) && FileClass::of(&new.path) == FileClass::Source;
    let lacks_after = files.iter().filter_map(|file| file.after.as_ref()).find(is_absent);
    let partial =
        lacks_before.map(|old| format!("this clone lacks the earlier version of {} (`git diff` fetches it)", old.path));
    partial.into_iter().chain(lacks_after.map(|new| format!("{} changed, but is not checked out", new.path)))
}
